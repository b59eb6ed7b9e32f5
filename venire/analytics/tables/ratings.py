import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain, repeat
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from django.db.models import Count, Q, QuerySet, TextField
from django.db.models.functions import Cast

from venire.analytics.tables.base import NO_FILTERS, Filters, NumberedRows, StoredTable
from venire.analytics.tables.reading import raw_batches
from venire.analytics.tables.relations import ItemRelations
from venire.annotation.models import Annotator, Rating, Slot, Study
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
FRAME_COLUMNS = (
    *("item", "rater", "pool", "question", "value"),
    *("status", "simulated", "language", "form_version", "shown_first"),
)
SHOWN_FIRST = {None: "", False: "a", True: "b"}


def shown_status(status: str, is_extra: bool, is_from_pipeline: bool) -> str:
    """Returns a rating's status in tables, which also says why the rating was asked for."""
    if status != Rating.Status.COUNTED:
        return status
    return EXTRA if is_extra else DOUBTFUL if is_from_pipeline else status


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
    ) -> None:
        """Takes the counted ratings, or with `everything` those of every status."""
        super().__init__(study, filters)
        usual = [Rating.Status.COUNTED]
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
        return shown_status(status, bool(extra_for), item in self._pipeline_items)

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

    def frame(self) -> "pd.DataFrame":
        """Reads the columns that analyses need."""
        # An export starts sooner without NumPy and pandas.
        from venire.analytics.tables.rating_arrays import read_ratings, with_plain_names

        ratings = read_ratings(self.study, self._questions, self._ratings())
        return with_plain_names(ratings.frame(FRAME_COLUMNS))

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
            shown_first = list(map(SHOWN_FIRST.__getitem__, swapped))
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


def uncounted_ratings(study: Study, *, with_excluded: bool = False) -> str:
    """Describes the ratings that do not count, such as "2 surplus, 14 excluded"."""
    statuses = [Rating.Status.SURPLUS, *([] if with_excluded else [Rating.Status.EXCLUDED])]
    uncounted = study.ratings.exclude(status=Rating.Status.COUNTED)  # as their index has it
    others = uncounted.filter(status__in=statuses).values_list("status")
    counts = dict(others.annotate(Count("pk")).order_by("-status"))
    slots = Slot.objects.filter(pool__study=study, extra_for__gt="")
    extra = Rating.objects.filter(status=Rating.Status.COUNTED, slot__in=slots)
    counts["extra (see the gaps table)"] = extra.count()
    return ", ".join(f"{count:,} {status}" for status, count in counts.items() if count)


def _iso_times(stored: Sequence[str]) -> Times:
    """Converts both databases' UTC texts, which lack the T and trailing zeros, to ISO 8601."""
    bare = "|".join(stored).replace("+00", "").replace(" ", "T").split("|")
    return Times([f"{t}Z" if len(t) == 26 else f"{t[:19]}.{t[20:]:0<6}Z" for t in bare])
