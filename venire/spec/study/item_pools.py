"""The item table's column `pools`: which pools rate an item, where not all do."""

import re
from collections.abc import Iterable, Mapping

POOLS = "pools"
NO_POOL = "(none)"


def pools_named(metadata: Mapping[str, str]) -> set[str] | None:
    """None for every pool."""
    for column, cell in metadata.items():
        if column.lower() == POOLS:
            return set(re.findall(r"[^\s,;，、]+", cell)) - {NO_POOL}
    return None


def is_for_pool(metadata: Mapping[str, str], pool: str) -> bool:
    named = pools_named(metadata)
    return named is None or pool in named


def pools_cell(pools: Iterable[str]) -> str:
    return " ".join(sorted(pools)) or NO_POOL
