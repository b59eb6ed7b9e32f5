"""Reads tables as people save them, and writes tables that read back exactly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from venire.spec.tables.options import ANY_QUESTION, Answers, ReadOptions
from venire.spec.tables.writing import FORMATS, write_table

if TYPE_CHECKING:
    from venire.spec.tables.dataset import Dataset, read_dataset
    from venire.spec.tables.descriptions import read_items, read_raters
    from venire.spec.tables.judgments import JudgmentsFile, read_judgments
    from venire.spec.tables.ratings import RatingsFile, read_ratings
    from venire.spec.tables.table import Table, read_table

__all__ = [
    "ANY_QUESTION",
    "FORMATS",
    "Answers",
    "Dataset",
    "JudgmentsFile",
    "RatingsFile",
    "ReadOptions",
    "Table",
    "read_dataset",
    "read_items",
    "read_judgments",
    "read_raters",
    "read_ratings",
    "read_table",
    "write_table",
]


def __getattr__(name: str) -> Any:
    """The readers need pandas, which would double the start-up time of whatever only writes."""
    if name in __all__:
        for reader in ("table", "ratings", "judgments", "descriptions", "dataset"):
            if name in vars(module := import_module(f"{__name__}.{reader}")):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
