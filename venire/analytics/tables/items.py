from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from venire.analytics.tables.base import NO_FILTERS, Filters, Row, StoredTable
from venire.analytics.tables.reading import parse_json_column, raw_batches
from venire.annotation.models import Slot, Study
from venire.spec.study.items import image_columns, text_cells
from venire.tables.cells import IN_SAMPLE

if TYPE_CHECKING:
    import pandas as pd

FIRST_COLUMNS = ("item", "image", "prompt", "group")
_JSON_FIELDS = ("images_json", "image_files", "texts", "metadata")


class ItemsTable(StoredTable):
    """A study's items, with the columns of the item table that was loaded."""

    def __init__(self, study: Study, filters: Filters = NO_FILTERS) -> None:
        super().__init__(study, filters)
        self._cells = _ItemCells(study)
        used: dict[str, None] = dict.fromkeys(FIRST_COLUMNS)
        for record in self.records().order_by("pk").iterator(chunk_size=5000):
            used.update(dict.fromkeys(self._cells(record)))
        self.columns = list(used)
        self.types = [str] * len(used)

    def records(self) -> QuerySet[Any, Any]:
        return _records(self.study).filter(self.filters.condition(item="name"))

    def row(self, record: Any) -> Row:
        cells = self._cells(record)
        return [cells.get(column, "") for column in self.columns]


def items_frame(study: Study) -> "pd.DataFrame":
    """Returns the whole `ItemsTable` in one pass, where that takes one more to find its columns."""
    import pandas as pd  # an export starts sooner without it

    in_json = (Cast(name, TextField()) for name in _JSON_FIELDS)
    records = study.items.values_list("pk", "name", "group", *in_json).order_by("pk")
    cells_of, size = _ItemCells(study), 0
    columns: dict[str, list[str]] = {name: [] for name in FIRST_COLUMNS}
    for batch in raw_batches(records):
        pk, name, group, *texts = zip(*batch, strict=True)
        rows = list(
            map(cells_of, zip(pk, name, group, *map(parse_json_column, texts), strict=True))
        )
        columns |= {new: [""] * size for new in dict.fromkeys(chain(*rows)) if new not in columns}
        for column, cells in columns.items():
            cells += [row.get(column, "") for row in rows]
        size += len(rows)
    return pd.DataFrame(columns) if size else pd.DataFrame(columns=list(columns))


def _records(study: Study) -> QuerySet[Any, Any]:
    return study.items.values_list("pk", "name", "group", *_JSON_FIELDS)


class _ItemCells:
    """Turns an item's record into its cells, by column."""

    def __init__(self, study: Study) -> None:
        self.study, self._is_sampled = study, study.spec.sample_share < 1

    @cached_property
    def _sample_marks(self) -> dict[str, str]:
        """Whether each item was drawn for people to rate. Checks and added items are in no draw."""
        checks = [check.item for check in self.study.spec.checks]
        listed = self.study.items.filter(in_study_file=True).exclude(name__in=checks)
        slots = Slot.objects.filter(item__in=listed, quota__gt=0, extra_for="")
        drawn = dict.fromkeys(slots.values_list("item__name", flat=True).distinct(), "true")
        return dict.fromkeys(listed.values_list("name", flat=True), "false") | drawn

    def __call__(self, record: Any) -> dict[str, str]:
        _, name, group, images, files, texts, metadata = record
        cells = {"item": name, "group": group}
        if images:
            columns = image_columns(image.get("column", "") for image in images)
            cells.update(zip(columns, files, strict=False))
        cells |= text_cells(texts)
        cells.update(sorted(metadata.items()))
        if self._is_sampled:
            cells[IN_SAMPLE] = self._sample_marks.get(name, "")
        return cells
