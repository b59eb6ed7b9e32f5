from typing import Any

from django.db.models import QuerySet

from venire.analytics.tables.base import NO_FILTERS, Filters, Row, StoredTable
from venire.annotation.models import Study
from venire.spec.study.items import image_columns, text_cells

FIRST_COLUMNS = ("item", "image", "prompt", "group")


class ItemsTable(StoredTable):
    """A study's items, with the columns of the item table that was loaded."""

    def __init__(self, study: Study, filters: Filters = NO_FILTERS) -> None:
        super().__init__(study, filters)
        used: dict[str, None] = dict.fromkeys(FIRST_COLUMNS)
        for record in self.records().order_by("pk").iterator(chunk_size=5000):
            used.update(dict.fromkeys(self._cells(record)))
        self.columns = list(used)
        self.types = [str] * len(used)

    def records(self) -> QuerySet[Any, Any]:
        return self.study.items.filter(self.filters.condition(item="name")).values_list(
            "pk", "name", "group", "images_json", "image_files", "texts", "metadata"
        )

    def row(self, record: Any) -> Row:
        cells = self._cells(record)
        return [cells.get(column, "") for column in self.columns]

    @staticmethod
    def _cells(record: Any) -> dict[str, str]:
        _, name, group, images, files, texts, metadata = record
        columns = image_columns(image.get("column", "") for image in images)
        cells = {"item": name, "group": group, **dict(zip(columns, files, strict=False))}
        return cells | text_cells(texts) | dict(sorted(metadata.items()))
