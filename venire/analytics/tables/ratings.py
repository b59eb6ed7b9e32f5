import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain, repeat
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.functions import Cast

from venire.analytics.tables.base import (
    NO_FILTERS,
    Filters,
    NumberedRows,
    StoredTable,
    where,
)
from venire.analytics.tables.reading import raw_batches
from venire.analytics.tables.relations import ItemRelations
from venire.annotation.models import Annotator, FormVersion, Rating, Slot, Study
from venire.spec.questions import ScaleField
from venire.tables.exported import scale_cell
from venire.tables.writing.batches import Batch, Times

if TYPE_CHECKING:
    import pandas as pd

# The status, in tables, of a counted rating that was ordered for a contested item.
EXTRA = "extra"
# The same for an item that a pipeline added, which people rate only if it is doubtful.
DOUBTFUL = "doubtful"
RATING_STATUSES = (*Rating.Status.values, EXTRA, DOUBTFUL)
_FRAME_COLUMNS = (
    *("item", "rater", "pool", "question", "value"),
    *("status", "simulated", "language", "form_version", "shown_first"),
)
_SHOWN_FIRST = {None: "", False: "a", True: "b"}


class RatingsTable(StoredTable):
    """A row per answer. It is by far the longest table, so it works on whole columns."""

    columns = (
        *("item", "rater", "pool", "question", "value"),
        *("status", "simulated", "language", "form_version", "seconds", "created_at"),
        *("shown_first", "scale", "related_by"),
    )

    def __init__(
        self,
        study: Study,
        filters: Filters = NO_FILTERS,
        *,
        everything: bool = False,
        with_excluded: bool = False,
    ) -> None:
        """Takes the counted ratings, or with `everything` those of every status."""
        super().__init__(study, filters)
        usual = [Rating.Status.COUNTED, *[Rating.Status.EXCLUDED] * with_excluded]
        self._statuses = set(RATING_STATUSES if everything else filters.status or usual)
        fields = study.spec.form.fields
        self._questions = [name for name in fields if name in (filters.question or fields)]
        are_numbers = all(
            isinstance(fields[name], ScaleField) and not fields[name].allows_cannot_judge
            for name in self._questions
        )
        value = float if are_numbers else str
        self.types = (*[str] * 4, value, str, bool, str, int, float, datetime, *[str] * 3)
        self._scales = {name: scale_cell(each.level, each.values) for name, each in fields.items()}
        self._relations = ItemRelations(study)

    @cached_property
    def _pipeline_items(self) -> set[str]:
        return set(self.study.pipeline_items().values_list("name", flat=True))

    def shown_status(self, status: str, extra_for: str, item: object) -> str:
        """Returns a rating's status in tables, which also says why the rating was asked for."""
        if status != Rating.Status.COUNTED:
            return status
        return EXTRA if extra_for else DOUBTFUL if item in self._pipeline_items else status

    def _ratings(self) -> QuerySet[Rating]:
        names = self.filters.condition(
            item="slot__item__name", rater="annotator__pseudonym", pool="slot__pool__name"
        )
        return self.study.ratings.filter(names, self._status_condition())

    def records(self) -> QuerySet[Any, Any]:
        return self._ratings().values_list(
            *("pk", "slot__item__name", "annotator__pseudonym", "slot__pool__name"),
            *("status", "slot__extra_for", "annotator__source"),
            *("language", "form_version__number", "seconds", Cast("created_at", TextField())),
            *("swapped", Cast("answers", TextField())),
        )

    def _status_condition(self) -> Q:
        counted, ordinary = Rating.Status.COUNTED, Q(slot__extra_for="")
        if self._statuses == set(RATING_STATUSES):
            return Q()
        if not self.filters.status:
            return Q(status__in=self._statuses) & ordinary
        wanted = Q(status__in=self._statuses - {counted, EXTRA, DOUBTFUL})
        from_pipeline = Q(slot__item__in=self.study.pipeline_items())
        if counted in self._statuses:
            wanted |= Q(status=counted) & ordinary & ~from_pipeline
        if DOUBTFUL in self._statuses:
            wanted |= Q(status=counted) & ordinary & from_pipeline
        if EXTRA in self._statuses:
            wanted |= Q(status=counted) & ~ordinary
        return wanted

    def batches(self) -> Iterator[Batch]:
        return (batch for _, batch in self._batches_of(self.records().order_by("pk")))

    def frame(self, columns: Sequence[str] = _FRAME_COLUMNS) -> "pd.DataFrame":
        """Reads the columns that analyses need. Names are looked up afterwards, which is faster."""
        import numpy as np  # an export starts sooner without these
        import pandas as pd

        ids, kinds, questions, values = self._read_by_id()
        if not values:
            return pd.DataFrame(columns=list(columns))
        slots, people = self._slots(), self._annotators()
        slot, person, kind = np.concatenate(ids).T
        slot, person = slots.index.get_indexer(slot), people.index.get_indexer(person)
        table = pd.DataFrame({"question": questions, "value": pd.Series(values)})
        for source, rows in ((slots, slot), (people, person), (self._kinds(kinds), kind)):
            for name in source.columns.intersection(list(columns)):
                table[name] = source[name].array.take(rows, allow_fill=source.empty)
        if "status" in table and (slots["counted"] != Rating.Status.COUNTED).any():
            is_counted = table["status"] == Rating.Status.COUNTED
            shown = slots["counted"].array.take(slot, allow_fill=slots.empty)
            table["status"] = table["status"].mask(is_counted, pd.Series(shown))
        is_there = (slot >= 0) & (person >= 0)  # someone may have been erased meanwhile
        return where(table[list(columns)], is_there).reset_index(drop=True)

    def _read_by_id(self) -> tuple[list[Any], list[tuple[Any, ...]], list[str], list[object]]:
        """Returns each answer's slot, annotator and kind, the kinds, and questions and values.

        A kind is a status, a language, a version of the form and an order of responses.
        """
        import numpy as np

        answers_in = lru_cache(2000)(self._answers_in)
        kinds: dict[tuple[Any, ...], int] = defaultdict(lambda: len(kinds))
        ids, questions, values = [], list[str](), list[object]()
        records = self._ratings().values_list(
            *("slot", "annotator", "status", "language", "form_version", "swapped"),
            Cast("answers", TextField()),
        )
        for stored in raw_batches(records.order_by("pk")):
            slot, annotator, *kind, texts = zip(*stored, strict=True)
            answers = list(map(answers_in, texts))
            numbers = slot, annotator, list(map(kinds.__getitem__, zip(*kind, strict=True)))
            ids.append(np.array(numbers).T.repeat(list(map(len, answers)), axis=0))
            questions += map(itemgetter(0), chain.from_iterable(answers))
            values += map(itemgetter(1), chain.from_iterable(answers))
        return ids, list(kinds), questions, values

    def _slots(self) -> "pd.DataFrame":
        slots = Slot.objects.filter(pool__study=self.study)
        batches = raw_batches(slots.values_list("pk", "item__name", "pool__name", "extra_for"))
        counted = Rating.Status.COUNTED.value
        rows = (
            (pk, item, pool, self.shown_status(counted, extra_for, item))
            for pk, item, pool, extra_for in chain.from_iterable(batches)
        )
        return _frame_of(rows, "id", "item", "pool", "counted").set_index("id")

    def _annotators(self) -> "pd.DataFrame":
        people = Annotator.objects.filter(pool__study=self.study)
        rows = (
            (pk, pseudonym, source == Annotator.Source.SIMULATED)
            for pk, pseudonym, source in people.values_list("pk", "pseudonym", "source")
        )
        return _frame_of(rows, "id", "rater", "simulated").set_index("id")

    def _kinds(self, kinds: Sequence[tuple[Any, ...]]) -> "pd.DataFrame":
        numbers = dict(FormVersion.objects.filter(study=self.study).values_list("pk", "number"))
        rows = (
            (status, language, numbers.get(version), _SHOWN_FIRST[swapped])
            for status, language, version, swapped in kinds
        )
        return _frame_of(rows, "status", "language", "form_version", "shown_first")

    def rows_of(self, records: QuerySet[Any, Any]) -> NumberedRows:
        for ids, batch in self._batches_of(records):
            cells = [map(datetime.fromisoformat, c) if isinstance(c, Times) else c for c in batch]
            yield from zip(ids, zip(*cells, strict=True), strict=True)

    def _batches_of(self, records: QuerySet[Any, Any]) -> Iterator[tuple[Sequence[int], Batch]]:
        answers_in = lru_cache(2000)(self._answers_in)  # most ratings repeat one another
        for stored in raw_batches(records):
            answers = list(map(answers_in, map(itemgetter(-1), stored)))
            if not any(answers):
                continue
            question, value = zip(*chain.from_iterable(answers), strict=True)
            per_answer = chain.from_iterable(map(repeat, stored, map(len, answers)))
            ids, item, rater, pool, status, extra_for, *rest = zip(*per_answer, strict=True)
            source, language, version, seconds, times, swapped, _ = rest
            if any(extra_for) or self._pipeline_items:
                status = tuple(map(self.shown_status, status, extra_for, item))
            simulated = list(map(Annotator.Source.SIMULATED.value.__eq__, source))
            shown_first = list(map(_SHOWN_FIRST.__getitem__, swapped))
            details = (
                status,
                simulated,
                language,
                version,
                seconds,
                _iso_times(times),
                shown_first,
            )
            scale = list(map(self._scales.__getitem__, question))
            related_by = self._relations.cells(item)
            yield ids, (item, rater, pool, question, value, *details, scale, related_by)

    def _answers_in(self, text: str) -> list[tuple[str, object]]:
        answers = json.loads(text)
        return [(name, answers[name]) for name in self._questions if name in answers]


def _frame_of(rows: Iterable[Sequence[object]], *columns: str) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(rows, columns=list(columns))


def uncounted_ratings(study: Study, *, with_excluded: bool = False) -> str:
    """Describes the ratings that do not count, such as "2 surplus, 14 excluded"."""
    statuses = [Rating.Status.SURPLUS, *([] if with_excluded else [Rating.Status.EXCLUDED])]
    others = study.ratings.filter(status__in=statuses).values_list("status")
    counts = dict(others.annotate(Count("pk")).order_by("-status"))
    slots = Slot.objects.filter(pool__study=study, extra_for__gt="")
    extra = Rating.objects.filter(status=Rating.Status.COUNTED, slot__in=slots)
    counts["extra (see the gaps table)"] = extra.count()
    return ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)


def _iso_times(stored: Sequence[str]) -> Times:
    """Converts both databases' UTC texts, which lack the T and trailing zeros, to ISO 8601."""
    bare = "|".join(stored).replace("+00", "").replace(" ", "T").split("|")
    return Times([f"{t}Z" if len(t) == 26 else f"{t[:19]}.{t[20:]:0<6}Z" for t in bare])
