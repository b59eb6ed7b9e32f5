"""The item table's column `pools`: which pools rate an item, where not all do."""

from collections.abc import Iterable, Mapping

from venire.tables.cells import names_in

POOLS = "pools"
NO_POOL = "(none)"


def pools_named(metadata: Mapping[str, str]) -> set[str] | None:
    """Returns the pools that an item is for, or None if it is for every pool."""
    if POOLS not in metadata:
        return None
    return names_in(metadata[POOLS]) - {NO_POOL}


def is_for_pool(metadata: Mapping[str, str], pool: str) -> bool:
    named = pools_named(metadata)
    return named is None or pool in named


def pools_cell(pools: Iterable[str]) -> str:
    return " ".join(sorted(pools)) or NO_POOL
