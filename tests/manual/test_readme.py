import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from tests.analytics.report.studies import Document
from tests.support.manual import ROOT, Reader
from tests.support.services import free_port, wait_until
from tests.support.visitor import Visitor


def test_a_study_is_loaded_and_served_and_bare_files_are_analysed(installation):
    reader, folder = Reader("README.md", installation), installation.folder
    # The test below runs the first, and .ci/run calls the second.
    reader.follow("Venire", elsewhere=["make demo", "make test"])
    # It takes minutes and data that are not ours. benchmarks/fitted_judge.py does the same.
    assert reader.unread.pop(0).heading == "A judge for each pool"

    example = ROOT / "examples/two-culture-ratings"
    shutil.copytree(example, folder, ignore=shutil.ignore_patterns("*.yaml"), dirs_exist_ok=True)
    reader.follow("Your own study")
    (researcher := Visitor()).open(re.search(r"Sign in: (\S+)", reader.printed)[1])
    progress = researcher.open(f"{reader.server.url}/studies/street-food/")
    assert len({link for link in progress.links if "/join/" in link}) == 2
    assert "gpt" in researcher.open(f"{reader.server.url}/studies/street-food/judges/").text
    installation.stop()

    ratings = [
        f"i{n},{who},{pool},appeal,{n}" for n in "1234" for who in "ab" for pool in ("us", "cn")
    ]
    judgments = [f"i{n},gpt,appeal,{n + 1}" for n in range(1, 5)]
    (folder / "ratings.csv").write_text("\n".join(["item,rater,pool,question,value", *ratings]))
    (folder / "judgments.csv").write_text("\n".join(["item,judge,question,value", *judgments]))
    reader.follow("Ratings that you already have")
    assert re.search(r"us +gpt .* 1\.00 ", reader.printed), "the judge is always one point higher"
    # tests/client/test_manual.py makes the same calls.
    assert [block.heading for block in reader.unread] == ["From a notebook"]


@contextmanager
def making(target, port, installation):
    """The checkout's .venv is taken as it is, so that a test installs nothing."""
    log = installation.folder / "make.log"
    command = ["make", target, f"PORT={port}", "--old-file=.venv/installed-base"]
    with log.open("wb") as stream:
        make = subprocess.Popen(
            command,
            cwd=ROOT,
            env=installation.environment,
            stdout=stream,
            stderr=stream,
            process_group=0,
        )
    try:
        wait_until(lambda: make.poll() is not None or "Serving at" in log.read_text(), 120)
        yield log.read_text()
    finally:
        if make.poll() is None:
            os.killpg(make.pid, signal.SIGTERM)  # a run in the background ignores Ctrl-C
            make.wait(60)


@pytest.mark.skipif(not (ROOT / ".venv/bin/venire").exists(), reason="the checkout has no .venv")
def test_make_demo_prints_links_that_lead_to_the_report_and_to_an_item(installation):
    port = free_port()
    with making("demo", port, installation) as printed:
        assert "Serving at" in printed, printed
        sign_in, *entry_links = re.findall(r"^  (http\S+)", printed, re.MULTILINE)
        (researcher := Visitor()).open(sign_in)
        report = researcher.open(f"http://127.0.0.1:{port}/studies/demo/report/")
        quoted = re.findall(r"^> (.*)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)
        shown = Document(report.text).text
        assert " ".join(quoted).replace("*", "") in shown
        assert [Visitor().join(link).is_item for link in entry_links] == [True, True]
