"""The API's parameters, and the shapes that its OpenAPI schema states."""

from typing import Any

from drf_spectacular.utils import extend_schema_field, inline_serializer
from rest_framework import serializers as s

from venire.analytics.tables import EXTRA, Position
from venire.annotation.models import Rating
from venire.judges.models import Judgment
from venire.spec.tables import FORMATS


class TableQuery(s.Serializer):
    format = s.ChoiceField(
        ["json", *FORMATS], default="json", help_text="JSON comes in pages; the rest come whole."
    )
    cursor = s.RegexField(r"^[0-9]{1,18}-[0-9]{1,6}$", default="0-0", help_text="From `next`.")
    page_size = s.IntegerField(min_value=1, max_value=10_000, default=1000)

    def validate_cursor(self, cursor: str) -> Position:
        record, row = cursor.split("-")
        return int(record), int(row)


class RatingsQuery(TableQuery):
    status = s.ChoiceField(
        ["counted", "all"],
        default="counted",
        help_text="`all` adds the surplus, excluded, extra and superseded ratings.",
    )


class ResultsQuery(TableQuery):
    by = s.ListField(child=s.CharField(), default=list, help_text="Item columns to slice by.")


@extend_schema_field({"oneOf": [{"type": "number"}, {"type": "string"}]})
class ValueField(s.Field):
    pass


def _texts(*names: str) -> dict[str, Any]:
    return {name: s.CharField(allow_blank=True) for name in names}


def _numbers(*names: str) -> dict[str, Any]:
    return {name: s.FloatField(allow_null=True) for name in names}


ROWS: dict[str, dict[str, Any]] = {
    "ratings": {
        **_texts("item", "rater", "pool", "question"),
        "value": ValueField(),
        "status": s.ChoiceField([*Rating.Status.values, EXTRA]),
        "simulated": s.BooleanField(),
        **_texts("language"),
        "form_version": s.IntegerField(),
        **_numbers("seconds"),
        "created_at": s.DateTimeField(),
        **_texts("shown_first"),
    },
    "judgments": {
        **_texts("item", "judge", "question"),
        "value": ValueField(allow_null=True),
        "status": s.ChoiceField(Judgment.Status.values),
        "simulated": s.BooleanField(),
        "answer": ValueField(allow_null=True),
        "probabilities": s.CharField(allow_null=True, help_text="JSON text, by answer."),
        **_numbers("valid_mass"),
        **_texts("method"),
        "version": s.IntegerField(),
        **_texts("model", "origin", "persona", "baseline", "prompt", "reply"),
        "created_at": s.DateTimeField(),
        "answer_ab": s.CharField(allow_null=True, help_text="With `response` shown first."),
        "answer_ba": s.CharField(allow_null=True, help_text="With `response_b` shown first."),
    },
    "items": _texts("item", "image", "prompt", "group"),
    "raters": {
        **_texts("rater", "pool", "source", "outcome"),
        **_numbers("ratings", "skipped", "median_seconds", "attention_missed", "attention_seen"),
        **_numbers("gold_missed", "gold_seen", "repeats_seen", "repeat_distance"),
        **_texts("flags"),
        "excluded": s.BooleanField(),
        **_texts("exclusion_reason", "consent_version"),
    },
    "checks": {
        **_texts("item", "rater", "pool", "kind", "answers"),
        "passed": s.BooleanField(allow_null=True),
        "created_at": s.DateTimeField(),
    },
    "gaps": {
        **_texts("question", "item", "pool", "versus", "label"),
        **_numbers("selected_gap", "gap", "low", "high", "n_pool", "n_versus"),
        "simulated": s.BooleanField(),
    },
    "norms": _texts("item", "pool", "question") | _numbers("mean", "sd", "n"),
    "ensembles": {
        **_texts("item", "judge", "question"),
        "value": ValueField(allow_null=True),
        "status": s.CharField(help_text="`answered` or `abstained`."),
        "simulated": s.BooleanField(),
        **_texts("model"),
        "agreeing": s.IntegerField(),
    },
    "predictions": {
        **_texts("item", "question", "pool"),
        "status": s.CharField(help_text="`predicted`, `doubtful`, `rated` or `pending`."),
        **_numbers("value", "low", "high"),
        "pools_differ": s.BooleanField(allow_null=True),
        "queued": s.BooleanField(),
        "ratings": s.IntegerField(),
        **_numbers("score"),
        "simulated": s.BooleanField(),
        **_texts("note"),
    },
    "results": {
        **_texts("question", "metric", "pool", "versus", "judge", "slice"),
        **_numbers("value", "low", "high", "n"),
        **_texts("note"),
    },
}


def table_page(table: str) -> s.Serializer:
    rows = inline_serializer(f"{table.title()}Row", ROWS[table], many=True)
    return inline_serializer(
        f"{table.title()}Page", {"next": s.URLField(allow_null=True), "results": rows}
    )
