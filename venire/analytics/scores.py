"""Picks out the answers that the statistics can score, and their scales."""

from collections.abc import Collection

import pandas as pd

from venire.analytics.tables.base import where
from venire.annotation.models import Study
from venire.spec.questions import CANNOT_JUDGE, Field
from venire.stats import Scale


def analysed_fields(study: Study) -> dict[str, Field]:
    return {name: field for name, field in study.spec.form.fields.items() if field.level}


def score_rows(table: pd.DataFrame, questions: Collection[str]) -> pd.DataFrame:
    """Returns the ratings or judgments on these questions, less the "cannot judge" answers."""
    return where(table, table["question"].isin(list(questions)) & (table["value"] != CANNOT_JUDGE))


def scale_of(field: Field, ratings: pd.DataFrame) -> Scale:
    """Returns a field's scale. Imported means, which lie between its points, make it interval."""
    if not ratings["value"][ratings["question"] == field.name].isin(field.values).all():
        return Scale("interval")
    values = tuple(value if isinstance(value, str) else float(value) for value in field.values)
    return Scale(field.level or "nominal", values)
