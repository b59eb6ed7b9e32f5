"""Builds the study's folder from a copy of the BASS silhouettes; see README.md."""

import argparse
import random
import shutil
from pathlib import Path

import pandas as pd

QUESTIONS, POOLS = {"val": "valence", "aro": "arousal"}, {"us": "US", "ch": "CN"}


def read_tables(source: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Returns the items and the norms, from the authors' one table or from Venire's two."""

    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(source / name, dtype=str, keep_default_na=False)

    if not (source / "BASS_data.csv").exists():
        return read("items.csv"), read("norms.csv")
    data = read("BASS_data.csv")
    named = pd.DataFrame({"item": data["file_name"].str.removesuffix(".png")})
    norms = [
        named.assign(pool=POOLS[pool], question=QUESTIONS[question]).assign(
            **{figure: data[f"{question}_{figure}_{pool}"] for figure in ("mean", "sd", "n")}
        )
        for question in QUESTIONS
        for pool in POOLS
    ]
    items = named.assign(image="images/" + data["file_name"], prompt=data["keywords"])
    return items.assign(source=data["source"]), pd.concat(norms)


def build(source: Path, folder: Path, images: int) -> None:
    items, norms = read_tables(source)
    chosen = random.Random(0).sample(sorted(items["item"]), min(images, len(items)))
    # The authors' keywords give the valence away, so a judge gets the image alone.
    items = items[items["item"].isin(chosen)].drop(columns="prompt")
    # `abuse` and `abuse2` show the same subject, so one is never an example for the other.
    items["group"] = items["item"].str.rstrip("0123456789")
    for image in items["image"]:
        (folder / image).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / image, folder / image)
    items.to_csv(folder / "items.csv", index=False)
    norms[norms["item"].isin(chosen)].to_csv(folder / "norms.csv", index=False)
    shutil.copyfile(Path(__file__).with_name("study.yaml"), folder / "study.yaml")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a copy of the data; see README.md")
    parser.add_argument("folder", type=Path, help="where the study is written")
    parser.add_argument("--images", type=int, default=100, help="how many to draw at random")
    build(**vars(parser.parse_args()))
