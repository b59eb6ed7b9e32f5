"""From an empty installation to a verified release, through the REST API alone.

    VENIRE_URL=http://127.0.0.1:8000 VENIRE_TOKEN=$(venire token) python run.py

The ratings that it imports are simulated. It needs `requests`, and nothing of Venire.
"""

import csv
import io
import os
import random
import sys
import time
import zipfile
from pathlib import Path
from typing import Any

import requests

FOLDER = Path(__file__).parent.parent / "two-culture-ratings"
API = os.environ["VENIRE_URL"].rstrip("/") + "/api/v1"
STUDY = f"{API}/studies/through-the-api"
HEADERS = {"Authorization": f"Token {os.environ['VENIRE_TOKEN']}"}


def call(method: str, url: str, **options: Any) -> requests.Response:
    response = requests.request(method, url, headers=HEADERS, timeout=60, **options)
    if not response.ok:
        sys.exit(response.json()["error"]["message"])
    return response


def result_of(accepted: requests.Response) -> dict[str, Any]:
    """Waits for long work."""
    job = accepted.json()
    while job["state"] in ("waiting", "running"):
        time.sleep(0.5)
        job = call("GET", job["url"]).json()
    if job["state"] == "failed":
        sys.exit(str(job["problems"]))
    return job["result"]


def set_up() -> None:
    pools = [{"name": "us", "language": "en"}, {"name": "cn", "language": "zh-Hans"}]
    study = {"venire": 1, "name": "through-the-api", "form": "cultural_rating", "pools": pools}
    call("POST", f"{API}/studies/", json=study)

    with zipfile.ZipFile(images := io.BytesIO(), "w") as archive:
        for path in (FOLDER / "pictures").iterdir():
            archive.write(path, path.relative_to(FOLDER))
    files = {"items.csv": (FOLDER / "items.csv").read_bytes(), "images.zip": images.getvalue()}
    result_of(call("POST", f"{STUDY}/upload/", files=[("file", file) for file in files.items()]))
    upload = call("GET", f"{STUDY}/upload/").json()
    if upload["findings"]["problems"]:
        sys.exit(str(upload["findings"]["problems"]))
    print(result_of(call("POST", f"{STUDY}/upload/{upload['id']}/store/"))["message"])

    call("PUT", f"{STUDY}/state/", json={"state": "open"})
    for pool in call("GET", f"{STUDY}/progress/").json()["results"]:
        print(f"Entry link for {pool['pool']}: {pool['entry_link']}")


def import_simulated_ratings() -> None:
    """In a real study, people follow the entry links instead."""
    draw, table = random.Random(0), io.StringIO()
    writer = csv.writer(table)
    writer.writerow(["item", "rater", "pool", "question", "value", "simulated"])
    for item in call("GET", f"{STUDY}/items/").json()["results"]:
        for pool in ("us", "cn"):
            liking = draw.randint(2, 4)
            for rater in ("sim-1", "sim-2", "sim-3"):
                value = liking + draw.choice((-1, 0, 0, 1))
                writer.writerow([item["item"], rater, pool, "appeal", value, "true"])
    files = {"file": ("ratings.csv", table.getvalue())}
    print(
        f"Simulated ratings: {result_of(call('POST', f'{STUDY}/imports/', files=files))['added']}"
    )


def release() -> None:
    call("PUT", f"{STUDY}/state/", json={"state": "closed"})
    made = call("POST", f"{STUDY}/releases/", json={"licence": "CC0-1.0", "authors": ["Venire"]})
    url = f"{STUDY}/releases/{result_of(made)['version']}"
    print(result_of(call("POST", f"{url}/verify/"))["summary"])
    Path("release.zip").write_bytes(call("GET", f"{url}/bundle/").content)
    print("Wrote release.zip")


if __name__ == "__main__":
    set_up()
    import_simulated_ratings()
    release()
