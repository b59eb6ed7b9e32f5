"""From an empty installation to a verified release. The ratings that it imports are simulated.

VENIRE_URL=http://127.0.0.1:8000 VENIRE_TOKEN=$(venire token) python run.py
"""

import random
from pathlib import Path

import pandas as pd

from venire.client import Client

FOLDER = Path(__file__).parent.parent / "two-culture-ratings"

items = pd.read_csv(FOLDER / "items.csv", dtype=str)
items["image"] = [FOLDER / path for path in items["image"]]
pools = [{"name": "us", "language": "en"}, {"name": "cn", "language": "zh-Hans"}]
study = Client().create_study("through-the-api", items, form="cultural_rating", pools=pools)
study.set_state("open")
print(study.entry_links())

# In a real study, people follow the entry links instead.
draw, rows = random.Random(0), []
for item in items["item"]:
    for pool in ("us", "cn"):
        liking = draw.randint(2, 4)
        rows += [(item, f"sim-{n}", pool, liking + draw.choice((-1, 0, 0, 1))) for n in range(3)]
ratings = pd.DataFrame(rows, columns=["item", "rater", "pool", "appeal"]).assign(simulated=True)
print(f"Simulated ratings: {study.import_ratings(ratings).added}")

study.set_state("closed")
made = study.request("POST", "releases/", json={"licence": "CC0-1.0", "authors": ["Venire"]})
print(study.request("POST", f"releases/{made['version']}/verify/")["summary"])
Path("release.zip").write_bytes(study.request("GET", f"releases/{made['version']}/bundle/"))
print("Wrote release.zip")
