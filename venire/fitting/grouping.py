"""Finds the items that must be held out together."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from venire.annotation.models import Item
from venire.judges.related_items import find_related_items
from venire.stats.dependence import Dependence, find_dependence, link_groups
from venire.stats.fitting.similarity import near_duplicates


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
    groups, shared = related.groups, {*dict(related.crossed), *related.fixed} - {"source item"}
    # Languages that show the same share their arrays.
    for blocks in {tuple(map(id, own.values())): own for own in embeddings.values()}.values():
        alike = {block: _alike(rows, len(parts[block])) for block, rows in blocks.items()}
        # A fit cannot tell such items apart at all, so they are one, however few groups remain.
        if alike and not has_scores:
            rows = np.hstack([*alike.values()])
            same = np.unique(rows, axis=0, return_inverse=True)[1].ravel()
            groups = link_groups(groups, [np.where((rows >= 0).any(axis=1), same, -1)])
        for block in sorted(alike, key=lambda block: -alike[block].max()):
            near = _link(groups, alike[block])
            groups = near.groups
            if near.crossed or near.fixed:
                shared.add(block.removesuffix("s"))
    return groups, sorted(shared)


def _alike(rows: np.ndarray, parts: int) -> np.ndarray:
    """Numbers each item's parts together, since one item's response may be another's second."""
    return near_duplicates(rows.reshape(len(rows) * parts, -1)).reshape(len(rows), parts)


def _link(groups: np.ndarray, numbers: np.ndarray) -> Dependence:
    """Joins the groups that share a number, by the report's rule for those that share an image."""
    table = pd.DataFrame(np.where(numbers >= 0, numbers.astype(str), "")).add_prefix("image.")
    return find_dependence(table.index, table.assign(item=table.index, group=groups.astype(str)))
