"""Builds the study's folder from a copy of the BASS silhouettes; see README.md."""

import argparse
import random
import shutil
from pathlib import Path

import pandas as pd


def build(source: Path, folder: Path, images: int) -> None:
    items = pd.read_csv(source / "items.csv", dtype=str, keep_default_na=False)
    chosen = random.Random(0).sample(sorted(items["item"]), min(images, len(items)))
    # The authors' keywords give the valence away, so a judge gets the image alone.
    items = items[items["item"].isin(chosen)].drop(columns="prompt")
    # `abuse` and `abuse2` show the same subject, so one is never an example for the other.
    items["group"] = items["item"].str.rstrip("0123456789")
    for image in items["image"]:
        (folder / image).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / image, folder / image)
    items.to_csv(folder / "items.csv", index=False)
    norms = pd.read_csv(source / "norms.csv", dtype=str, keep_default_na=False)
    norms[norms["item"].isin(chosen)].to_csv(folder / "norms.csv", index=False)
    shutil.copyfile(Path(__file__).with_name("study.yaml"), folder / "study.yaml")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="holds items.csv, norms.csv and images/")
    parser.add_argument("folder", type=Path, help="where the study is written")
    parser.add_argument("--images", type=int, default=100, help="how many to draw at random")
    build(**vars(parser.parse_args()))
