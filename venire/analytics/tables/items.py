from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet

from venire.analytics.tables.base import NO_FILTERS, Filters, Row, StoredTable
from venire.annotation.models import Slot, Study
from venire.spec.study.items import image_columns, text_cells
from venire.tables.cells import IN_SAMPLE

if TYPE_CHECKING:
    import pandas as pd

FIRST_COLUMNS = ("item", "image", "prompt", "group")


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

    rows = list(map(_ItemCells(study), _records(study).order_by("pk").iterator(chunk_size=5000)))
    columns = dict.fromkeys(chain(FIRST_COLUMNS, *rows))
    if not rows:
        return pd.DataFrame(columns=list(columns))
    return pd.DataFrame({column: [row.get(column, "") for row in rows] for column in columns})


def _records(study: Study) -> QuerySet[Any, Any]:
    columns = "pk", "name", "group", "images_json", "image_files", "texts", "metadata"
    return study.items.values_list(*columns)


class _ItemCells:
    """Turns an item's record into its cells, by column."""

    def __init__(self, study: Study) -> None:
        self.study = study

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
        columns = image_columns(image.get("column", "") for image in images)
        cells = {"item": name, "group": group, **dict(zip(columns, files, strict=False))}
        cells |= text_cells(texts) | dict(sorted(metadata.items()))
        if self.study.spec.sample_share < 1:
            cells[IN_SAMPLE] = self._sample_marks.get(name, "")
        return cells
