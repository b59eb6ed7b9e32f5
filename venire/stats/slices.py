"""Parts of a study, by a column of its items, raters or ratings."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from venire.stats.errors import DataError
from venire.stats.inputs import Tables
from venire.stats.names import as_text

MAX_SLICES = 100
NOT_SLICEABLE = ("pool", "question", "value")


def check_slices(tables: Tables, by: tuple[str, ...]) -> None:
    sources = [table for table in (tables.items, tables.raters, tables.ratings) if len(table)]
    offered = {str(name) for table in sources for name in table} - set(NOT_SLICEABLE)
    for column in by:
        if column not in offered:
            choices = ", ".join(sorted(offered - {"item", "rater", "simulated"})) or "none"
            raise DataError(f"cannot slice by {column!r}; the columns to slice by are: {choices}")
        source = next(table for table in sources if column in table)
        if (count := source[column].nunique()) > MAX_SLICES:
            raise DataError(
                f"cannot slice by {column!r}: it has {count:,} values and the limit is {MAX_SLICES}"
            )


def split(tables: Tables, by: Iterable[str]) -> Iterator[tuple[str, Tables]]:
    """Yields each slice's `column=value` and its rows. Rows without a value are in no slice."""
    for column in by:
        if len(tables.items) and column in tables.items:
            parts = _by_item(tables, as_text(tables.items.set_index("item")[column]))
        elif len(tables.raters) and column in tables.raters:
            raters = tables.raters[["pool", "rater"]].assign(label=as_text(tables.raters[column]))
            joined = tables.ratings[["pool", "rater"]].merge(raters, how="left")
            parts = _by_rating(tables, as_text(joined["label"]).set_axis(tables.ratings.index))
        else:
            parts = _by_rating(tables, as_text(tables.ratings[column]))
        yield from ((f"{column}={value}", part) for value, part in parts)


def _by_item(tables: Tables, labels: pd.Series) -> Iterator[tuple[str, Tables]]:
    sources = tables.with_answers
    rows = {name: as_text(table["item"].map(labels)) for name, table in sources.items()}
    for value in sorted({each for column in rows.values() for each in column.unique()} - {""}):
        parts = {name: table[rows[name] == value] for name, table in sources.items()}
        yield value, replace(tables, **parts)


def _by_rating(tables: Tables, labels: pd.Series) -> Iterator[tuple[str, Tables]]:
    """Splits the ratings. Judges keep the items that a slice covers, and norms are left out."""
    for value in sorted(set(labels.unique()) - {""}):
        ratings = tables.ratings[labels == value]
        judgments = tables.judgments[tables.judgments["item"].isin(ratings["item"].unique())]
        yield value, replace(tables, ratings=ratings, judgments=judgments, norms=tables.norms[:0])
