"""Finds the stored items that are not independent of each other."""

from collections.abc import Sequence

import pandas as pd

from venire.annotation.models import Item
from venire.spec.study.items import text_cells
from venire.stats.dependence import Dependence, find_dependence


def find_related_items(items: Sequence[Item]) -> Dependence:
    """Groups the items by their `group`, and by the images, prompts and sources that they share."""
    table = pd.DataFrame(map(_cells, items))
    return find_dependence(pd.Index([item.name for item in items]), table.fillna(""))


def _cells(item: Item) -> dict[str, str]:
    # A digest finds the same picture under another file name.
    images = {column: image.digest for column, image in item.images_by_column.items()}
    names = {"item": item.name, "group": item.group}
    return {**item.metadata, **text_cells(item.texts), **images, **names}
