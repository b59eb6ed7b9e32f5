"""From an empty installation to a verified release: in Chromium, and from Python."""

import csv
import io
import os
import re
import runpy
import zipfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

from tests.support.scenes import run_command
from tests.support.visitor import Visitor

ROOT = Path(__file__).parents[2]
APPEAL = {"us": {"007": 5, "面条": 2, "pie": 4}, "no": {"007": 1, "面条": 5, "pie": 3}}


def write_items_and_images(folder):
    with zipfile.ZipFile(folder / "images.zip", "w") as archive:
        for name, colour in zip(APPEAL["us"], ("red", "green", "blue"), strict=True):
            Image.new("RGB", (64, 48), colour).save(image := io.BytesIO(), "JPEG")
            archive.writestr(f"照片/{name}.jpg", image.getvalue())
    rows = "".join(f"{name};{name}.jpg;Dish {name}\r\n" for name in APPEAL["us"])
    (folder / "items.csv").write_text(f"item;image;prompt\r\n{rows}", "utf-16")


def rate_everything(link, pool):
    page = (visitor := Visitor()).join(link)
    while page.is_item:
        appeal = APPEAL[pool][re.search(r"Dish (\w+)", page.text)[1]]
        page = visitor.submit(page, appeal=appeal, appropriateness=3)


def ratings_in(bundle):
    with zipfile.ZipFile(bundle) as archive:
        [name] = [name for name in archive.namelist() if name.endswith("/ratings.csv")]
        return list(csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig"))))


def test_in_the_browser(installation, browser, tmp_path):
    server = installation.serve("serve")
    write_items_and_images(tmp_path)
    page = browser.new_page()
    page.set_default_timeout(120_000)
    page.on("dialog", lambda dialog: dialog.accept())

    def press(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    page.goto(re.search(r"http\S+/sign-in/\S+", server.log.read_text())[0])
    press("New study", "link")
    page.get_by_label("Title").fill("Street food")
    page.get_by_label("Pool 1", exact=True).fill("us")
    page.get_by_label("Pool 2", exact=True).fill("no")
    page.get_by_label("Language of pool 2").select_option(label="Urdu")
    press("Create the study")
    press("Edit relevance", "link")
    press("Remove")
    press("Store it")
    page.get_by_label("Spreadsheet").set_input_files(tmp_path / "items.csv")
    page.get_by_label("Zip of images").set_input_files(tmp_path / "images.zip")
    press("Upload and check")
    press("Store it")
    press("Preview as no", "link")
    page.wait_for_selector("html[lang=ur][dir=rtl]")
    press("Leave the preview", "link")
    page.get_by_label("Items in the pilot").fill("1")
    press("Pilot")
    page.wait_for_selector("text=A pilot is running")
    links = dict(zip(APPEAL, page.locator("a[href*='/join/']").all_inner_texts(), strict=True))
    rate_everything(links["us"], "us")
    press("Open in full")
    page.wait_for_selector("text=The study is open")
    for pool in (*APPEAL, *APPEAL):
        rate_everything(links[pool], pool)
    press("Close")
    page.wait_for_selector("text=The study is closed")

    press("Releases", "link")
    page.click("a[href$='/releases/new/']")
    page.get_by_label("Licence").select_option("CC0-1.0")
    page.get_by_label("Authors").fill("The street food study")
    page.click("main form .button")
    page.click("form[action$='/1/verify/'] button")
    page.wait_for_selector(".good:has-text('Verified')")
    with page.expect_download() as download:
        page.click("a[href$='/1/bundle/']")
    appeal = [row for row in ratings_in(download.value.path()) if row["question"] == "appeal"]
    assert len(appeal) == 1 + 2 * 2 * 3
    assert all(int(row["value"]) == APPEAL[row["pool"]][row["item"]] for row in appeal)


def test_from_python(installation, model_server, tmp_path, monkeypatch, capsys):
    """The notebook and the script share one server, since starting it is much of their cost."""
    installation.environment |= {"OPENAI_BASE_URL": model_server.url, "OPENAI_API_KEY": "sk-test"}
    monkeypatch.setenv("VENIRE_URL", installation.serve("serve").url)
    monkeypatch.setenv("VENIRE_TOKEN", installation.run("token").stdout.strip())
    monkeypatch.chdir(tmp_path)

    notebook = nbformat.read(ROOT / "examples/notebook/conversations.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in cells)
    environment = installation.environment | {"IPYTHONDIR": str(tmp_path / "ipython")}
    environment |= {name: os.environ[name] for name in ("VENIRE_URL", "VENIRE_TOKEN")}
    NotebookClient(notebook, timeout=600).execute(env=environment)
    shown = [out.data["text/html"] for cell in cells[-4:] for out in cell.outputs if "data" in out]
    decisions, report, _, judged = shown
    assert re.search(r">us</td>\s*<td>sim-follows-us</td>\s*<td>use<", decisions)
    assert not re.search(r">(india</td>\s*<td>sim-follows-us|sim-noisy)</td>\s*<td>use<", decisions)
    assert "<iframe" in report
    assert "simulated" in (tmp_path / "cooking-chats.html").read_text("utf-8").lower()
    assert judged.count("<td>3.0</td>") == 5
    assert "About an hour." in str(model_server.requests[0])
    assert os.environ["VENIRE_TOKEN"] not in nbformat.writes(notebook)

    runpy.run_path(str(ROOT / "examples/through-the-api/run.py"))
    assert "Verified" in capsys.readouterr().out
    assert {row["simulated"].lower() for row in ratings_in(tmp_path / "release.zip")} == {"true"}
    run_command("verify", tmp_path / "release.zip")
