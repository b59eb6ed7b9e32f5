import sys
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from venire.analytics.tables.base import (
    NO_FILTERS,
    Filters,
    NumberedRows,
    Row,
    StoredTable,
    json_text,
)
from venire.analytics.tables.reading import parse_json_column, raw_batches
from venire.analytics.tables.relations import ItemRelations
from venire.annotation.models import Study
from venire.judges.current import current_judges, unreported_items
from venire.judges.models import Judge, Judgment
from venire.judges.versions import find_version

if TYPE_CHECKING:
    import pandas as pd

ROWS_AT_ONCE = 2000
_ABOUT_JUDGE = ("model", "origin", "persona", "baseline")


class JudgmentsTable(StoredTable):
    """The current versions' judgments, or those of the judges that the filter names.

    A version is named like `gpt@2`, and the column `judge` then has that name.
    """

    columns = (
        *("item", "judge", "question", "value", "status", "simulated", "answer", "probabilities"),
        *("valid_mass", "method", "version", *_ABOUT_JUDGE, "prompt", "reply", "created_at"),
        *("answer_ab", "answer_ba", "answered_by", "instructions", "in_report", "related_by"),
    )

    def __init__(
        self, study: Study, filters: Filters = NO_FILTERS, *, with_relations: bool = True
    ) -> None:
        """Without relations, which are slow to read, the column `related_by` is empty."""
        super().__init__(study, filters)
        current = {judge.name: judge for judge in current_judges(study)}
        self._judges = {
            name: current.get(name) or find_version(study, name)
            for name in filters.judge or current
            if name in current or "@" in name
        }
        self._names = {judge.pk: name for name, judge in self._judges.items()}
        self._relations = ItemRelations(study) if with_relations else None

    @cached_property
    def held_out(self) -> dict[str, set[str]]:
        """The items that each judge was shown people's answers to, and is not scored on."""
        if not any(judge.has_learned_from_items for judge in self._judges.values()):
            return {}
        from venire.judges.conditions.held_out import held_out_items  # slow to import

        return held_out_items(self.study, self._judges)

    @cached_property
    def _unreported(self) -> set[str]:
        return set(unreported_items(self.study).values_list("name", flat=True))

    def records(self) -> QuerySet[Any, Any]:
        wanted = self.filters.condition(item="item__name", question="question", status="status")
        asked = list(self.study.spec.form.judged_fields)
        return (
            Judgment.objects.filter(wanted, judge__in=self._names, is_current=True)
            .filter(question__in=asked)
            .values_list(
                *("pk", "item__name", "judge", "question", "value", "status", "answer"),
                *("probabilities", "valid_mass", "method", "prompt", "reply", "created_at"),
                *("answer_ab", "answer_ba", "answered_by"),
                named=True,
            )
        )

    def scores(self) -> "pd.DataFrame":
        """Reads the columns that analyses need, and so neither prompts nor replies."""
        import pandas as pd  # an export starts sooner without it

        plain = ("item__name", "judge", "question", "status", "answer_ab", "answer_ba")
        in_json = ("value", "answer", "probabilities")
        records = self.records().values_list(*plain, *(Cast(c, TextField()) for c in in_json))
        cells: dict[str, list[Any]] = {name: [] for name in (*plain, *in_json)}
        for batch in raw_batches(records.order_by("pk")):
            read = dict(zip(cells, zip(*batch, strict=True), strict=True))
            for name in ("question", "status", "item__name"):  # most are said many times
                cells[name] += map(sys.intern, read[name])
            for name in ("answer_ab", "answer_ba"):
                cells[name] += (side or None for side in read[name])
            for name in ("value", "answer"):
                cells[name] += parse_json_column(read[name])
            shares = parse_json_column(read["probabilities"])
            cells["probabilities"] += (json_text(each) if each else None for each in shares)
            cells["judge"] += read["judge"]
        columns = ["judge", "simulated", *_ABOUT_JUDGE]
        if not (ids := cells.pop("judge")):
            return pd.DataFrame(columns=["item", *list(cells)[1:], *columns])
        about = [(name, *_about(self._judges[name])) for name in self._names.values()]
        judges = pd.DataFrame(about, list(self._names), columns).loc[ids].reset_index(drop=True)
        return pd.DataFrame({"item": cells.pop("item__name"), **cells}).join(judges)

    def rows_of(self, records: QuerySet[Any, Any]) -> NumberedRows:
        rest = records.iterator(chunk_size=ROWS_AT_ONCE)
        while batch := list(islice(rest, ROWS_AT_ONCE)):
            items = [record.item__name for record in batch]
            relations = self._relations.cells(items) if self._relations else [""] * len(items)
            for record, related_by in zip(batch, relations, strict=True):
                yield record.pk, (*self._row(record), related_by)

    def _row(self, record: Any) -> Row:
        name, item = self._names[record.judge], record.item__name
        judge = self._judges[name]
        in_report = item not in self._unreported and item not in self.held_out.get(name, ())
        shares = record.probabilities and json_text(record.probabilities)
        simulated, *about = _about(judge)
        return (
            *(item, name, record.question, record.value, record.status),
            *(simulated, record.answer, shares or None),
            *(record.valid_mass, record.method, judge.version),
            *about,
            *(record.prompt, record.reply, record.created_at),
            *(record.answer_ab or None, record.answer_ba or None),
            *(record.answered_by or None, judge.had_instructions, in_report),
        )


def _about(judge: Judge) -> Row:
    """Returns whether a judge is simulated, and then its cells of `_ABOUT_JUDGE`."""
    attributes = (judge.attributes.get(key, "") for key in _ABOUT_JUDGE)
    return judge.source == Judge.Source.SIMULATED, *attributes
