"""A release as a folder: where its files are, and what the statistics take from them."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import IO

import pandas as pd
import pyarrow as pa

from venire.analytics.report.build import ReportInput, none_if_empty
from venire.problems import InputError, Problem
from venire.releases.checksums import CHECKSUMS, files_in
from venire.releases.manifest import MANIFEST, Manifest
from venire.releases.table_files import read_csv
from venire.spec.archives import unpack_zip
from venire.stats import Scale
from venire.tables.cells import CANNOT_JUDGE

# The study file, the item table and the images share this folder, so that it loads as a study.
DATA = "data"
REQUIRED_COLUMNS = {
    "ratings": ("item", "rater", "pool", "question", "value", "status", "simulated"),
    "judgments": ("item", "judge", "question", "value", "status", "simulated", "answer"),
    "judges": ("judge",),
    "items": ("item", "image"),
    "raters": ("rater", "pool"),
    "norms": ("item", "pool", "question", "mean", "sd", "n"),
    "picked_items": ("question", "item", "pool", "versus", "label", "selected_gap"),
}
_NOT_TEXT = ("simulated", "mean", "sd", "n", "selected_gap")


def data_file(table: str, ending: str = "csv") -> str:
    return f"{DATA}/{table}.{ending}"


def figures_file(table: str) -> str:
    return f"figures/{table}.csv"


@dataclass(frozen=True)
class Bundle:
    folder: Path
    manifest: Manifest

    @cached_property
    def data(self) -> dict[str, pa.Table]:
        entries = self.manifest.data
        for name, columns in REQUIRED_COLUMNS.items():
            types = entries[name].columns if name in entries else {}
            for column in columns:
                is_text = types.get(column) in ("text", "answer")
                if column not in types or not (is_text or column in _NOT_TEXT):
                    message = f"the table {name} lacks its column {column}, or has it mistyped"
                    raise InputError(Problem(message, MANIFEST))
        return {name: read_csv(self.folder, data_file(name), e) for name, e in entries.items()}

    def frame(self, table: str) -> pd.DataFrame:
        return self.data[table].to_pandas()

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return {
            name: Scale(question.level, None if question.values is None else (*question.values,))
            for name, question in self.manifest.analysis.questions.items()
            if question.level
        }

    def scores(self, *statuses: str) -> pd.DataFrame:
        """Returns the ratings of these statuses that are neither free text nor "cannot judge"."""
        table = self.frame("ratings")[list(REQUIRED_COLUMNS["ratings"])]
        is_score = table["question"].isin(list(self.scales)) & (table["value"] != CANNOT_JUDGE)
        table = table[is_score & table["status"].isin(statuses)]
        table = table.assign(value=self.answers(table, "value"))
        return table[["item", "rater", "pool", "question", "value", "simulated"]]

    def answers(self, table: pd.DataFrame, column: str) -> pd.Series:
        """Reads a column as numbers, as labels where the question has them, and None if empty."""
        labelled = [n for n, s in self.scales.items() if s.values and isinstance(s.values[0], str)]
        codes, distinct = pd.factorize(table[column])
        numbers = pd.Series([_number(text) for text in distinct], dtype=object).to_numpy()[codes]
        is_label = table["question"].isin(labelled) & (table[column] != "")
        return table[column].astype(object).where(is_label, pd.Series(numbers, table.index, object))

    @cached_property
    def inputs(self) -> ReportInput:
        analysis = self.manifest.analysis
        judgments = self.frame("judgments").drop(columns=["prompt", "reply"], errors="ignore")
        judgments = judgments.assign(**{c: self.answers(judgments, c) for c in ("value", "answer")})
        items = self.frame("items")
        images = dict(zip(items["item"], first_images(items), strict=True))
        ratings, norms, compare = self.scores("counted"), self.frame("norms"), analysis.compare
        raters = self.frame("raters")
        if compare is None:
            # An older release compared every pair, and used an attribute only to slice by.
            compare = sorted({*ratings["pool"].unique(), *norms["pool"].unique()})
            keys = ["rater", "pool"]
            ratings, raters = ratings.merge(raters, "left", keys), raters[keys]
        return ReportInput(
            title=f"{self.manifest.title}, version {self.manifest.version}",
            ratings=ratings,
            judgments=none_if_empty(judgments),
            judges=none_if_empty(self.frame("judges")),
            norms=none_if_empty(norms),
            items=items,
            raters=raters,
            scales=self.scales,
            question_texts={name: each.text for name, each in analysis.questions.items()},
            answer_labels={name: dict(each.labels) for name, each in analysis.questions.items()},
            image=lambda item: self._read(f"{DATA}/{images.get(item)}"),
            compare=compare,
            **analysis.model_dump(exclude={"questions", "compare"}),
        )

    def _read(self, file: str) -> bytes | None:
        return self._files[file].read_bytes() if file in self._files else None

    @cached_property
    def _files(self) -> dict[str, Path]:
        return files_in(self.folder)


def first_images(items: pd.DataFrame) -> pd.Series:
    """Returns each item's first image: the plain one, or else the English one, or any other."""
    files = items["image"]
    for column in sorted(items.filter(regex=r"^image\."), key=lambda name: name != "image.en"):
        files = files.mask((files == "") & items[column].str.startswith("images/"), items[column])
    return files


def _number(text: str) -> float | str | None:
    """Reads a number. Anything else stays text, for the statistics to refuse by name."""
    try:
        number = float(text)
    except ValueError:
        return text or None
    return int(number) if number.is_integer() else number


def write_zip(folder: Path, stream: IO[bytes], name: str, day: date) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for file, path in files_in(folder).items():
            entry = zipfile.ZipInfo(f"{name}/{file}", (day.year, day.month, day.day, 0, 0, 0))
            entry.file_size, entry.external_attr = path.stat().st_size, 0o100644 << 16
            is_packed = path.suffix in (".jpg", ".webp", ".parquet")
            entry.compress_type = zipfile.ZIP_STORED if is_packed else zipfile.ZIP_DEFLATED
            with path.open("rb") as content, archive.open(entry, "w") as packed:
                copyfileobj(content, packed)


@contextmanager
def open_bundle(path: Path) -> Iterator[Path]:
    """Yields the folder of a release, given a zip, that folder, or the folder around it."""
    with TemporaryDirectory() as scratch:
        folder = path
        if not path.is_dir():
            folder = Path(scratch)
            unpack_zip(path, folder, name=path.name)
        found = [each.parent for each in (*folder.glob(MANIFEST), *folder.glob(f"*/{MANIFEST}"))]
        if not found or not (found[0] / CHECKSUMS).is_file() or not (found[0] / MANIFEST).is_file():
            message = f"is not a Venire release, which has a {MANIFEST} and a {CHECKSUMS}"
            raise InputError(Problem(message, path.name))
        if len(found) > 1 and found[0] != folder:
            raise InputError(Problem("holds several releases; name one of them", path.name))
        yield found[0]
