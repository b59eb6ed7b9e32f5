"""The tables about annotators. They go by pseudonym, and never hold a panel's id."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from django.db.models import QuerySet

from venire.analytics.reviews import review_pools
from venire.analytics.tables.base import NO_FILTERS, Filters, Row, StoredTable, json_text
from venire.analytics.tables.rating_arrays import read_ratings
from venire.annotation.models import Annotator, CheckAnswer, Study
from venire.annotation.people.checks import has_passed
from venire.spec.questions import Field
from venire.tables.exported import RATER_COLUMNS


def attribute_fields(study: Study) -> dict[str, Field]:
    questions = (*study.spec.screening, *study.spec.questionnaire)
    return {field.name: field for question in questions for field in question.fields}


def rater_attributes(study: Study) -> pd.DataFrame:
    """Returns `rater`, `pool`, and each person's answers about themselves."""
    names = list(attribute_fields(study))
    people = Annotator.objects.filter(pool__study=study)
    rows = []
    for rater, pool, screening, questionnaire in people.values_list(
        "pseudonym", "pool__name", "screening", "questionnaire"
    ):
        answers = (screening or {}) | (questionnaire or {})
        rows.append((rater, pool, *(str(answers.get(name, "")) for name in names)))
    return pd.DataFrame(rows, columns=["rater", "pool", *names])


def raters_table(study: Study, pools: Sequence[str] = ()) -> pd.DataFrame:
    rows = []
    wanted = [pool for pool in study.pools_in_order() if not pools or pool.name in pools]
    ratings = study.ratings.filter(slot__pool__in=wanted) if pools else None
    for reviewed in review_pools(read_ratings(study, ratings=ratings), wanted):
        for review in reviewed.reviews:
            person, conduct = review.annotator, review.conduct
            rows.append(
                (
                    *(person.pseudonym, reviewed.pool.name, person.source, person.outcome),
                    *(person.rated_count, conduct.skipped, conduct.median_seconds),
                    *(review.attention_missed, len(conduct.attention)),
                    *(review.gold_missed, len(conduct.gold)),
                    *(len(conduct.repeat_distances), conduct.repeat_distance),
                    *(" ".join(review.flags), bool(person.excluded_at), person.exclusion_reason),
                    person.consent_version,
                )
            )
    return pd.DataFrame(rows, columns=RATER_COLUMNS).merge(rater_attributes(study), how="left")


class ChecksTable(StoredTable):
    columns = ("item", "rater", "pool", "kind", "answers", "passed", "created_at")

    def __init__(self, study: Study, filters: Filters = NO_FILTERS) -> None:
        super().__init__(study, filters)
        self._pools = {pool.name: pool for pool in study.pools.all()}

    def records(self) -> QuerySet[Any, Any]:
        names = {
            "item": "assignment__item__name",
            "rater": "assignment__annotator__pseudonym",
            "pool": "assignment__slot__pool__name",
        }
        return CheckAnswer.objects.filter(
            self.filters.condition(**names), assignment__item__study=self.study
        ).values_list("pk", *names.values(), "assignment__kind", "answers", "created_at")

    def row(self, record: Any) -> Row:
        _, item, rater, pool, kind, answers, created_at = record
        passed = has_passed(self._pools[pool], kind, item, answers)
        return (item, rater, pool, kind, json_text(answers), passed, created_at)
