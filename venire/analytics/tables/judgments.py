from typing import Any

from django.db.models import QuerySet

from venire.analytics.tables.base import Row, RowPerRecordTable, json_text
from venire.analytics.tables.filters import NO_FILTERS, Filters
from venire.annotation.models import Study
from venire.judges.current import current_judges, current_judgments
from venire.judges.models import Judge

_ABOUT_JUDGE = ("model", "origin", "persona", "baseline")


class JudgmentsTable(RowPerRecordTable):
    columns = (
        *("item", "judge", "question", "value", "status", "simulated", "answer", "probabilities"),
        *("valid_mass", "method", "version", *_ABOUT_JUDGE, "prompt", "reply", "created_at"),
        *("answer_ab", "answer_ba", "answered_by", "instructions"),
    )

    def __init__(self, study: Study, filters: Filters = NO_FILTERS) -> None:
        super().__init__(study, filters)
        self._judges = {judge.pk: judge for judge in current_judges(study)}

    def records(self) -> QuerySet[Any, Any]:
        wanted = self.filters.condition(
            item="item__name", judge="judge__name", question="question", status="status"
        )
        return (
            current_judgments(self.study)
            .filter(wanted, judge__in=self._judges)
            .values_list(
                *("pk", "item__name", "judge", "question", "value", "status", "answer"),
                *("probabilities", "valid_mass", "method", "prompt", "reply", "created_at"),
                *("answer_ab", "answer_ba", "answered_by"),
                named=True,
            )
        )

    def row(self, record: Any) -> Row:
        judge = self._judges[record.judge]
        shares = record.probabilities and json_text(record.probabilities)
        return (
            *(record.item__name, judge.name, record.question, record.value, record.status),
            *(judge.source == Judge.Source.SIMULATED, record.answer, shares or None),
            *(record.valid_mass, record.method, judge.version),
            *(judge.attributes.get(key, "") for key in _ABOUT_JUDGE),
            *(record.prompt, record.reply, record.created_at),
            *(record.answer_ab or None, record.answer_ba or None),
            *(record.answered_by or None, judge.had_instructions),
        )
