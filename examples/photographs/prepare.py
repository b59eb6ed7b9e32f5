"""Copies the photographs that ship in scikit-image and scikit-learn next to their captions."""

import csv
import shutil
import sys
from importlib.resources import files
from pathlib import Path

CAPTIONS = Path(__file__).with_name("items.csv")
SOURCES = (files("skimage") / "data", files("sklearn") / "datasets" / "images")


def prepare(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(CAPTIONS, folder)
    with CAPTIONS.open(encoding="utf-8") as stream:
        for name in {row["image"] for row in csv.DictReader(stream)}:
            source = next(each / name for each in SOURCES if (each / name).is_file())
            (folder / name).write_bytes(source.read_bytes())


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python prepare.py FOLDER")
    prepare(Path(sys.argv[1]))
