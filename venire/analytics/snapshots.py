"""Computing a snapshot and storing it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from functools import cache, partial
from typing import Any

import pandas as pd
from django.utils import timezone

from venire.analytics.fingerprint import data_state
from venire.analytics.gaps import gaps_table
from venire.analytics.models import Snapshot, SnapshotPart
from venire.analytics.report.build import Report, ReportInput, build_report
from venire.analytics.report.folds import split_folds
from venire.analytics.report.render import HtmlReport
from venire.analytics.study_report import report_input, slicing_columns
from venire.analytics.tables.rating_arrays import read_ratings
from venire.annotation.locks import lock_changes, lock_study
from venire.annotation.models import Study
from venire.annotation.people.withdrawal import erased_count
from venire.annotation.transactions import write_transaction
from venire.hooks import hooks
from venire.progress import Progress
from venire.stats import DataError

MAX_VARIANTS = 10
STEPS = ("Reading the ratings", "Computing the figures", "Drawing the report", "Summing up items")


@dataclass(frozen=True)
class Variant:
    """The options of a report: columns to slice by, whether the excluded count, and its pools."""

    by: tuple[str, ...] = ()
    with_excluded: bool = False
    compare: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        options = json.dumps(asdict(self)).encode()
        return "" if self == PLAIN else hashlib.sha256(options).hexdigest()


PLAIN = Variant()


def stored_snapshot(study: Study, variant: Variant = PLAIN) -> Snapshot | None:
    return study.snapshots.filter(variant=variant.key).first()


def take_snapshot(
    study: Study, variant: Variant = PLAIN, progress: Progress = lambda *_: None
) -> Snapshot | None:
    """Computes a study's report and stores it.

    Returns None and stores nothing if someone withdrew meanwhile, since it holds their answers.
    """
    with lock_study(study.pk):
        study = Study.objects.get(pk=study.pk)
        as_of, state, withdrawn = timezone.now(), data_state(study), erased_count(study)
    parts, error = _compute_parts(
        study, variant, as_of, lambda n: progress(STEPS[n], n, len(STEPS))
    )
    contents = {name: _encode(part) for name, part in parts.items()}
    with lock_changes(study.pk), write_transaction():  # erasures wait, but annotators go on
        if erased_count(study) != withdrawn:
            return None
        if (other := stored_snapshot(study, variant)) and other.as_of > as_of:
            return other
        facts = {"fingerprint": state.fingerprint, "ratings": state.ratings, "error": error}
        snapshot, _ = study.snapshots.update_or_create(
            variant=variant.key, defaults=facts | {"as_of": as_of, "finished_at": timezone.now()}
        )
        snapshot.parts.all().delete()
        for name, content in contents.items():
            SnapshotPart.objects.create(snapshot=snapshot, name=name, content=content)
        variants = study.snapshots.exclude(variant="").order_by("-finished_at")
        study.snapshots.filter(pk__in=[old.pk for old in variants[MAX_VARIANTS:]]).delete()
    return snapshot


def _compute_parts(
    study: Study, variant: Variant, as_of: datetime, begin: Callable[[int], None]
) -> tuple[dict[str, Any], str]:
    """Returns the snapshot's parts by name, and the error if the data could not be analysed."""
    begin(0)
    inputs, parts = _read_study(study, variant)
    begin(1)
    try:
        report, error = build_report(inputs), ""
    except DataError as refusal:
        report, error = Report(inputs, None), str(refusal)
    begin(2)
    parts |= {} if error else _report_parts(study, report, as_of)
    parts["slicing_columns"] = columns = slicing_columns(study)
    if variant == PLAIN:
        begin(3)
        gaps = gaps_table(study)
        parts["gaps"] = gaps.astype(object).where(gaps.notna(), None).to_dict("records")
        for more_parts in hooks("snapshot_parts"):
            parts |= more_parts(study, report, columns)
    return parts, error


def _read_study(study: Study, variant: Variant) -> tuple[ReportInput, dict[str, Any]]:
    """Returns the report's input, and the parts that come from the same reading of the ratings."""
    ratings, parts = read_ratings(study), dict[str, Any]()
    for more_parts in hooks("rating_parts") if variant == PLAIN else ():
        parts |= more_parts(ratings)
    return report_input(study, stored=ratings, **asdict(variant)), parts


def _report_parts(study: Study, report: Report, as_of: datetime) -> dict[str, Any]:
    inputs = replace(report.inputs, item_url=cache(partial(_item_url, study)))
    html = HtmlReport(replace(report, inputs=inputs))
    body, folds = split_folds(html.body())
    return {
        "results": report.results,
        "decisions": report.decisions,
        "body": body.encode(),
        **{f"fold/{name}": fold.encode() for name, fold in folds.items()},
        "file": html.file(f"From the data as of {as_of:%Y-%m-%d %H:%M:%S} UTC.").encode(),
    }


def _item_url(study: Study, name: str) -> str:
    """Returns the address of an item's page, relative to the report's."""
    pk = study.items.filter(name=name).values_list("pk", flat=True).first()
    return f"../items/{pk}/" if pk else ""


def _encode(part: Any) -> bytes:
    if isinstance(part, pd.DataFrame):
        return part.to_parquet()
    return part if isinstance(part, bytes) else json.dumps(part).encode()
