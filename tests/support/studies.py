"""Small studies, written as a researcher would write them."""

import csv

import yaml
from PIL import Image

APPEAL = {"name": "appeal", "type": "likert", "text": {"en": "Appealing?", "zh-Hans": "吸引人吗？"}}
KIND = {"name": "kind", "type": "choice", "text": "What is it?", "options": ["food", "art", "toy"]}


PROLIFIC = {
    "kind": "prolific",
    "codes": {"complete": "DONE123", "screened_out": "OUT456", "no_consent": "NO789"},
}


def pools(quota=3, **more):
    return [
        {"name": "us", "language": "en", "ratings_per_item": quota, **more},
        {"name": "cn", "language": "zh-Hans", "ratings_per_item": quota, **more},
    ]


def write_study(folder, items=4, images=False, **keys):
    """`items` is a count or a list of rows. Item `i2` has the prompt `Prompt 2`."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(items, int):
        items = [{"item": f"i{n}", "prompt": f"Prompt {n}"} for n in range(items)]
    if images:
        for n, row in enumerate(items):
            row["image"] = f"{row['item']}.png"
            colour = (n * 83 % 256, 200 - n * 47 % 200, n * 131 % 256)
            Image.new("RGB", (64, 48), colour).save(folder / row["image"])
    with (folder / "items.csv").open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list({key: None for row in items for key in row}))
        writer.writeheader()
        writer.writerows(items)
    study = {"venire": 1, "name": "taste", "questions": [APPEAL], "pools": pools()} | keys
    study = {key: value for key, value in study.items() if value is not None}
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump(study, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return path
