"""A small study to release, and what a reader or a forger does to the bundle."""

import csv
import hashlib
import zipfile
from dataclasses import replace
from unittest.mock import patch

import pandas as pd

from venire.accounts.access import Access
from venire.analytics.study_report import report_input
from venire.imports.judgments import import_judgments
from venire.imports.ratings import import_ratings
from venire.releases import frozen_study
from venire.releases.making import ReleaseDetails, make_release
from venire.releases.storage import open_stored

# For each pool, each annotator's answers to the items i0 to i5.
ANSWERS = {
    "us": [[1, 2, 4, 5, 3, 2], [2, 2, 5, 5, 3, 1], [1, 3, 4, 4, 2, 2]],
    "cn": [[5, 2, 4, 1, 3, 3], [4, 1, 4, 2, 3, 4], [5, 2, 5, 1, 2, 3]],
}
JUDGED = [1.25, 2.5, 4.5, 1.5, 2.75, 2.0]


def fill(study, *, simulated=False):
    """For a study of six items with the question `appeal`."""
    rows = [
        (f"i{item}", f"{pool}-worker-{rater}", pool, "appeal", value)
        for pool, annotators in ANSWERS.items()
        for rater, values in enumerate(annotators)
        for item, value in enumerate(values)
    ]
    ratings = pd.DataFrame(rows, columns=["item", "rater", "pool", "question", "value"])
    import_ratings(study, ratings.assign(simulated=simulated), "ratings.csv")
    judged = pd.DataFrame({"item": [f"i{n}" for n in range(6)], "value": JUDGED})
    import_judgments(study, judged.assign(judge="model", question="appeal"), "judgments.csv")
    return study


def few_resamples():
    def quick(study, **options):
        return replace(report_input(study, **options), resamples=20)

    return patch.object(frozen_study, "report_input", quick)


def released(study, folder, **details):
    """Makes the next release, and returns its unpacked folder."""
    with few_resamples():
        release = make_release(Access.of_command_line(study), ReleaseDetails(**details))
    with open_stored(release) as stored, zipfile.ZipFile(stored) as archive:
        archive.extractall(folder)
    return folder / f"{study.name}-v{release.version}"


def rows_of(bundle, file):
    with (bundle / file).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream))


def edit_row(bundle, file, where, **cells):
    """Changes the first such row, in the Parquet copy too. Returns the row as it was."""
    rows = rows_of(bundle, file)
    index = next(n for n, row in enumerate(rows) if where.items() <= row.items())
    before, rows[index] = rows[index], rows[index] | cells
    with (bundle / file).open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, list(before))
        writer.writeheader()
        writer.writerows(rows)
    if (copy := (bundle / file).with_suffix(".parquet")).exists():
        table = pd.read_parquet(copy)
        table.loc[index, list(cells)] = list(cells.values())
        table.to_parquet(copy)
    return before


def rewrite_checksums(bundle):
    files = sorted(p for p in bundle.rglob("*") if p.is_file() and p.name != "SHA256SUMS")
    lines = (
        f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.relative_to(bundle).as_posix()}\n"
        for p in files
    )
    (bundle / "SHA256SUMS").write_text("".join(lines))
