"""Finds the items that must be held out together."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from venire.annotation.models import Item
from venire.fitting.features import IMAGES
from venire.judges.related_items import find_related_items
from venire.stats.dependence import find_dependence, link_groups
from venire.stats.fitting.similarity import near_duplicates

# The columns under which `find_dependence` is told of each block's near-duplicates.
_COLUMNS = {IMAGES: "image.{}", "prompts": "prompt.{}", "responses": "source_item"}


def find_groups(
    items: Sequence[Item],
    embeddings: Mapping[str, Mapping[str, np.ndarray]],
    parts: Mapping[str, Sequence[str]],
    *,
    has_scores: bool,
) -> tuple[np.ndarray, list[str]]:
    """Returns each item's group, and what so many items share that it cannot be held out.

    Items are grouped as the report groups them, and then also by nearly equal embeddings.
    """
    related = find_related_items(items)
    groups, table = related.groups, pd.DataFrame({"item": [item.name for item in items]})
    # Languages that show the same share their arrays.
    for blocks in {tuple(map(id, own.values())): own for own in embeddings.values()}.values():
        alike = [
            (block, near_duplicates(rows))
            for block, whole in blocks.items()
            for rows in np.split(whole, len(parts[block]), axis=1)
        ]
        for block, numbers in alike:
            cells = [f"{table.shape[1]} {number}" if number >= 0 else "" for number in numbers]
            table[_COLUMNS[block].format(table.shape[1])] = cells
        # A fit cannot tell such items apart at all, so they are one, however few groups remain.
        if alike and not has_scores:
            rows = np.transpose([numbers for _, numbers in alike])
            same = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
            groups = link_groups(groups, [np.where((rows >= 0).any(axis=1), same, -1)])
    near = find_dependence(pd.Index(table["item"]), table.assign(group=groups.astype(str)))
    shared = [name for each in (related, near) for name in (*dict(each.crossed), *each.fixed)]
    return near.groups, sorted(set(shared) - {"source item"})
