"""The report of a stored study: the same tables and statistics as for a bare ratings file."""

from collections.abc import Iterator, Sequence

import pandas as pd
from django.db.models import Count

from venire.analytics.report import Report, ReportInput, build_report
from venire.analytics.tables import ItemsTable, JudgmentsTable, NormsTable, RatingsTable
from venire.annotation.models import Rating, Study
from venire.judges.importing import ATTRIBUTES
from venire.spec.problems import InputError
from venire.spec.questions import Field
from venire.spec.text import translate
from venire.stats import DataError, Scale

MAX_SLICES_OFFERED = 30
RATING_COLUMNS = ["item", "rater", "pool", "question", "value", "simulated"]
JUDGMENT_COLUMNS = [
    *("item", "judge", "question", "value"),
    *("status", "simulated", "answer", "probabilities"),
]


def study_report(
    study: Study, *, by: Sequence[str] = (), resamples: int = 1000, seed: int = 0
) -> Report:
    fields = {name: field for name, field in study.spec.form.fields.items() if field.level}
    ratings, judgments, norms = (
        frame[frame["question"].isin(list(fields))]
        for frame in (
            RatingsTable(study).frame(),
            JudgmentsTable(study).frame(),
            NormsTable(study).frame(),
        )
    )
    source = ReportInput(
        title=study.title,
        ratings=ratings[RATING_COLUMNS],
        judgments=_unless_empty(judgments[JUDGMENT_COLUMNS]),
        judges=_unless_empty(judgments[["judge", *ATTRIBUTES]].drop_duplicates()),
        norms=_unless_empty(norms),
        items=ItemsTable(study).frame(),
        scales={name: _scale(field, ratings) for name, field in fields.items()},
        question_texts={name: translate(field.text, "en") for name, field in fields.items()},
        answer_labels={
            name: {o.value: translate(o.label, "en") for o in field.options if o.label}
            for name, field in fields.items()
        },
        pools=tuple(pool.name for pool in study.spec.pools),
        notices=tuple(_notices(study)),
        picture=lambda item: _picture(study, item),
        by=tuple(by),
        resamples=resamples,
        seed=seed,
    )
    try:
        return build_report(source)
    except DataError as error:
        raise InputError(str(error)) from error


def uncounted_ratings(study: Study) -> str:
    """Such as "2 surplus and 14 excluded"; empty if every current rating counts."""
    others = study.ratings.filter(status__in=[Rating.Status.SURPLUS, Rating.Status.EXCLUDED])
    counts = others.values_list("status").annotate(Count("pk")).order_by("-status")
    return " and ".join(f"{count:,} {status}" for status, count in counts)


def _notices(study: Study) -> Iterator[str]:
    if uncounted := uncounted_ratings(study):
        yield f"Ratings on record but left out of every figure: {uncounted}."
    versions = study.ratings.values_list("form_version__number", flat=True).distinct()
    if len(versions) > 1:
        numbers = ", ".join(map(str, sorted(versions)))
        yield f"The form was edited during the study. Ratings of versions {numbers} count together."


def _scale(field: Field, ratings: pd.DataFrame) -> Scale:
    """Imported means lie between a scale's points, and make it continuous."""
    if not ratings["value"][ratings["question"] == field.name].isin(field.values).all():
        return Scale("interval")
    values = tuple(value if isinstance(value, str) else float(value) for value in field.values)
    return Scale(field.level or "nominal", values)


def _unless_empty(frame: pd.DataFrame) -> pd.DataFrame | None:
    return None if frame.empty else frame


def _picture(study: Study, name: str) -> bytes | None:
    item = study.items.filter(name=name).first()
    return item.images[0].read_display() if item and item.images else None


def slicing_columns(study: Study) -> list[str]:
    """The item columns that divide the items into a few slices."""
    values = pd.DataFrame(list(study.items.values_list("metadata", flat=True))).nunique()
    return sorted(values.index[values.between(2, min(MAX_SLICES_OFFERED, study.item_count // 2))])
