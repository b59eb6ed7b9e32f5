"""The tables' parameters, and the shapes that the OpenAPI schema states for their rows."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from typing import Any

from drf_spectacular.utils import inline_serializer
from rest_framework import serializers as s

from venire.analytics import gaps
from venire.analytics.api import COMPARE_HELP, StaleQuery
from venire.analytics.tables.annotators import ChecksTable
from venire.analytics.tables.base import Filters
from venire.analytics.tables.items import FIRST_COLUMNS
from venire.analytics.tables.judgments import JudgmentsTable
from venire.analytics.tables.norms import NormsTable
from venire.analytics.tables.ratings import RATING_STATUSES, RatingsTable
from venire.annotation.models.work import WITHDRAWN
from venire.fitting.api import PredictionsRow
from venire.judges.ensembles import COLUMNS as ENSEMBLE_COLUMNS
from venire.judges.models import Judgment
from venire.stats.decisions import ASSIST, AVOID, DECISION_COLUMNS, UNDECIDED, USE
from venire.stats.results import RESULT_COLUMNS
from venire.tables.exported import RATER_COLUMNS
from venire.tables.writing import FORMATS
from venire.web.api import ValueField

MAX_NAMES = 200
RELATED_BY = "What the item may share with others, such as its group, as a query string."


def _names(help_text: str = "") -> s.ListField:
    return s.ListField(
        child=s.CharField(max_length=200),
        max_length=MAX_NAMES,
        required=False,
        help_text=f"{help_text} Repeat the parameter for several.".strip(),
    )


class FilterQuery(s.Serializer):
    pool = _names()
    question = _names()
    item = _names()
    rater = _names()
    judge = _names("For judgments, `gpt@2` names a version, which may be an earlier one.")
    status = _names("Or `all`. Without it, ratings are those that are `counted` or `doubtful`.")
    since = s.DateTimeField(required=False, help_text="Made at this time or later.")
    until = s.DateTimeField(required=False, help_text="Made before this time.")


def to_filters(query: dict[str, Any]) -> Filters:
    return Filters(**{name: query[name] for name in FilterQuery().get_fields() if name in query})


class PageQuery(s.Serializer):
    cursor = s.RegexField(
        r"^[0-9]{1,18}-[0-9]{1,18}(-[0-9a-f]{12})?$",
        default="0-0",
        help_text="From an earlier answer.",
        error_messages={"invalid": "Give a cursor from an earlier answer, or leave it out."},
    )
    page_size = s.IntegerField(min_value=1, max_value=10_000, default=1000)

    def validate_cursor(self, cursor: str) -> tuple[int, int]:
        first, second, *_ = cursor.split("-")
        return int(first), int(second)


class ChangesQuery(PageQuery):
    pool = _names("A cursor holds only for the pools that it was made for.")


class TableQuery(FilterQuery, PageQuery):
    format = s.ChoiceField(
        ["json", *FORMATS], default="json", help_text="JSON comes in pages; the rest come whole."
    )


class ResultsQuery(TableQuery, StaleQuery):
    by = _names("A column to slice by.")
    compare = _names(COMPARE_HELP)


_TEXT = s.CharField(allow_blank=True)
_NUMBERS = (
    *("seconds", "valid_mass", "median_seconds", "repeat_distance", "selected_gap", "gap"),
    *("value", "low", "high", "mean", "sd"),
)
_INTEGERS = (
    *("form_version", "version", "ratings", "skipped", "attention_missed", "attention_seen"),
    *("gold_missed", "gold_seen", "repeats_seen", "n", "n_pool", "n_versus", "agreeing"),
)
# By column name. Every other column is text.
_FIELDS: dict[str, Any] = {
    **dict.fromkeys(_NUMBERS, s.FloatField(allow_null=True)),
    **dict.fromkeys(_INTEGERS, s.IntegerField()),
    **dict.fromkeys(("simulated", "excluded"), s.BooleanField()),
    "created_at": s.DateTimeField(),
    "passed": s.BooleanField(allow_null=True),
    "scale": s.CharField(help_text="The question's level and answers, or `text`."),
    "related_by": s.CharField(allow_blank=True, help_text=RELATED_BY),
    "answer": ValueField(allow_null=True),
    "probabilities": s.CharField(allow_null=True, help_text="JSON text, by answer."),
    "answer_ab": s.CharField(allow_null=True, help_text="With `response` shown first."),
    "answer_ba": s.CharField(allow_null=True, help_text="With `response_b` shown first."),
    "answered_by": s.CharField(allow_null=True, help_text="The model, as its server names it."),
    "instructions": s.BooleanField(
        allow_null=True, help_text="Whether the judge read the study's instructions."
    ),
    "in_report": s.BooleanField(help_text="False for checks and demonstrations, for example."),
}


def _row(columns: Sequence[str], **own: Any) -> dict[str, Any]:
    """Returns a field for each column. They are copies, since DRF orders fields by creation."""
    return {name: deepcopy((_FIELDS | own).get(name, _TEXT)) for name in columns}


ROWS: dict[str, dict[str, Any]] = {
    "ratings": _row(
        RatingsTable.columns, value=ValueField(), status=s.ChoiceField(RATING_STATUSES)
    ),
    "judgments": _row(
        JudgmentsTable.columns,
        value=ValueField(allow_null=True),
        status=s.ChoiceField(Judgment.Status.values),
    ),
    "items": _row(FIRST_COLUMNS),
    "raters": _row(RATER_COLUMNS),
    "checks": _row(ChecksTable.columns),
    "gaps": _row(gaps.COLUMNS),
    "norms": _row(NormsTable.columns, n=s.IntegerField(allow_null=True)),
    "ensembles": _row(
        ENSEMBLE_COLUMNS,
        value=ValueField(allow_null=True),
        status=s.CharField(help_text="`answered` or `abstained`."),
    ),
    "predictions": PredictionsRow().get_fields(),
    "decisions": _row(
        list(DECISION_COLUMNS),
        decision=s.ChoiceField([USE, ASSIST, AVOID, UNDECIDED]),
        best=s.BooleanField(help_text="Whether it cannot be told from the best judge."),
        worth=s.FloatField(allow_null=True, help_text="How many annotators the judge is worth."),
        recommended=s.BooleanField(help_text="Whether the report says to use this one."),
        more_items=s.FloatField(allow_null=True, help_text="To settle an undecided judge."),
        cost=s.FloatField(allow_null=True, help_text="In US dollars for a thousand items."),
    ),
    "results": _row(RESULT_COLUMNS),
}


@cache
def row_serializer(table: str) -> type[s.Serializer]:
    if table == "predictions":
        return PredictionsRow
    # A copy, because making the class takes the fields out of the dictionary.
    return type(f"{table.title()}Row", (s.Serializer,), dict(ROWS[table]))


def changes_serializer() -> s.Serializer:
    """Describes a page of changes. A withdrawal has only the rating's number and the status."""
    row: dict[str, Any] = {"rating": s.IntegerField(help_text="The same in each of its changes.")}
    for name, field in ROWS["ratings"].items():
        row[name] = type(field)(*field._args, **field._kwargs | {"allow_null": True})
    row["status"] = s.ChoiceField([*RATING_STATUSES, WITHDRAWN])
    page = {
        "next": s.URLField(allow_null=True, help_text="Null once there is nothing more for now."),
        "cursor": s.CharField(help_text="Keep it, and send it next time."),
        "results": inline_serializer("RatingChangesRow", row, many=True),
    }
    return inline_serializer("RatingChangesPage", page)
