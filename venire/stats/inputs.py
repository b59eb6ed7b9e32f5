"""Checks the tables that come in, and gives them one shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from venire.stats.dependence import ItemLinks
from venire.stats.errors import DataError
from venire.stats.names import as_text
from venire.stats.uncertainty.rows import are_distinct
from venire.tables.cells import TRUE

MAX_POOLS = 100  # as many as a study may have
ANSWERED = "answered"
ABSTAINED = "abstained"  # neither a score nor a failure
# The `model`, in the judges table, of a judge that could have abstained even if it never did.
ENSEMBLE = "ensemble"


@dataclass(frozen=True)
class Tables:
    """The checked tables. The ratings are by far the longest, so their names are categoricals."""

    ratings: pd.DataFrame
    judgments: pd.DataFrame
    items: pd.DataFrame
    raters: pd.DataFrame
    judges: pd.DataFrame
    norms: pd.DataFrame
    #: What `items` share. The tables of each question and slice take it over from the whole.
    links: ItemLinks = field(default_factory=lambda: ItemLinks(pd.DataFrame()))

    def __post_init__(self) -> None:
        if self.links.table is not self.items:
            object.__setattr__(self, "links", ItemLinks(self.items))

    @property
    def with_answers(self) -> dict[str, pd.DataFrame]:
        """The tables whose rows have an item and a question, by name."""
        return {"ratings": self.ratings, "judgments": self.judgments, "norms": self.norms}

    @property
    def pools(self) -> set[str]:
        return {*self.ratings["pool"].unique(), *self.norms["pool"].unique()}


def check_tables(ratings: pd.DataFrame | None, **others: pd.DataFrame | None) -> Tables:
    """Returns checked copies of the tables, with an empty one for each that is not given."""
    given = {"ratings": ratings, **others}
    checked: dict[str, Any] = {name: check_table(given.get(name), name) for name in CHECKS}
    tables = Tables(**checked)
    if tables.ratings.empty and tables.norms.empty and tables.judgments.empty:
        raise DataError("there are no ratings")
    if (pools := len(tables.pools)) > MAX_POOLS:
        raise DataError(f"there are {pools:,} pools and the limit is {MAX_POOLS}")
    return tables


def only_pools(tables: Tables, names: set[str]) -> Tables:
    """Returns the tables without the other pools' rows, or whole if no pool is named."""
    if not names:
        return tables
    if unknown := sorted(names - tables.pools, key=str):
        known = ", ".join(sorted(tables.pools)) or "none"
        raise DataError(f"the pool {unknown[0]!r} has no ratings to compare; these have: {known}")
    ratings, norms = (table[table["pool"].isin(names)] for table in (tables.ratings, tables.norms))
    return replace(tables, ratings=ratings, norms=norms)


def check_table(table: pd.DataFrame | None, name: str) -> pd.DataFrame:
    """Returns a checked copy of the table of this name. Raises `DataError` for a wrong row."""
    if table is not None and not isinstance(table, pd.DataFrame):
        raise DataError(f"{name} must be a pandas DataFrame, not {type(table).__name__}")
    return _empty_table(name) if table is None or len(table) == 0 else CHECKS[name](table)


def rows_by(table: pd.DataFrame, column: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yields a column's values in order, with their rows. Unlike `groupby` it copies lazily."""
    if len(table) == 0:
        return
    codes, names = pd.factorize(table[column], sort=True)
    for code, name in enumerate(names):
        yield name, table if len(names) == 1 else table.take(np.flatnonzero(codes == code))


def _as_categories(column: pd.Series) -> pd.Series:
    """Returns the column as a categorical of strings, which sorts as they do."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = column.cat.categories
        if names.dtype == "str" and names.is_monotonic_increasing:
            return column
    return as_text(column).astype("category")


@cache
def _empty_table(name: str) -> pd.DataFrame:
    """Returns a table without rows. Checking one takes milliseconds, so it is done once."""
    return CHECKS[name](pd.DataFrame())


def _check_keys(
    table: pd.DataFrame,
    name: str,
    keys: list[str],
    values: tuple[str, ...] = (),
    as_names: Callable[[pd.Series], pd.Series] = as_text,
) -> pd.DataFrame:
    if len(table) == 0:
        table = pd.DataFrame(columns=[*keys, *values])
    if missing := [column for column in (*keys, *values) if column not in table]:
        raise DataError(
            f"{name}: these columns are missing: {', '.join(missing)}; give yours those names "
            "with .rename(), or add them with .assign()"
        )
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise DataError(f"{name}: two columns are named {twice!r}")
    table = table.reset_index(drop=True)
    for key in keys:
        if table[key].dtype.kind == "f" and (table[key].abs() % 1 == 0).all():
            table[key] = table[key].map(int)  # pandas turns the id 1 into 1.0 at a mere merge
        table[key] = as_names(table[key])
        _refuse(_is_blank(table[key]), name, f"has no {key}")
    _refuse(_repeats(table[keys]), name, f"repeats the {', '.join(keys)} of an earlier row")
    return table


def _repeats(keys: pd.DataFrame) -> pd.Series:
    """Marks the rows that repeat an earlier one."""
    if all(isinstance(dtype, pd.CategoricalDtype) for dtype in keys.dtypes):
        numbers = np.zeros(len(keys), np.int64)  # equal for equal rows, even if they overflow
        for _, names in keys.items():
            numbers = numbers * len(names.cat.categories) + names.cat.codes.to_numpy()
        if are_distinct(numbers):
            return pd.Series(False, keys.index)
    return keys.duplicated()


def _refuse(wrong: pd.Series | np.ndarray, name: str, cause: str) -> None:
    rows = np.flatnonzero(wrong)
    if len(rows):
        more = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        raise DataError(f"{name}: row {rows[0] + 1} {cause}{more}")


def _is_blank(values: pd.Series) -> np.ndarray:
    return np.asarray(values.array.isna()) | (values == "").to_numpy(bool, na_value=False)


def _simulated(table: pd.DataFrame) -> pd.Series | bool:
    if "simulated" not in table:
        return False
    if table["simulated"].dtype == bool:
        return table["simulated"]
    return as_text(table["simulated"]).str.lower().isin(TRUE)


def _check_ratings(ratings: pd.DataFrame) -> pd.DataFrame:
    keys = ["item", "rater", "pool", "question"]
    table = _check_keys(ratings, "ratings", keys, ("value",), _as_categories)
    _refuse(_is_blank(table["value"]), "ratings", "has no value")
    return table.assign(simulated=_simulated(table))


def _check_judgments(judgments: pd.DataFrame) -> pd.DataFrame:
    table = _check_keys(judgments, "judgments", ["item", "judge", "question"], ("value",))
    status = as_text(table["status"]) if "status" in table else pd.Series("", index=table.index)
    blank = _is_blank(table["value"])
    _refuse(blank & (status == ANSWERED), "judgments", "is answered but has no value")
    status = status.mask(status == "", np.where(blank, "unreadable", ANSWERED))
    return table.assign(status=status, simulated=_simulated(table))


def _check_judges(judges: pd.DataFrame) -> pd.DataFrame:
    table = _check_keys(judges, "judges", ["judge"])
    for column in ("origin", "persona", "baseline"):
        table[column] = as_text(table[column]) if column in table else ""
    _refuse(table["baseline"] == table["judge"], "judges", "names itself as its baseline")
    if "cost" in table:
        stated = ~_is_blank(table["cost"])
        table["cost"] = pd.to_numeric(table["cost"], errors="coerce").astype(float)
        is_amount = np.isfinite(table["cost"]) & (table["cost"] >= 0)
        _refuse(stated & ~is_amount, "judges", "has a cost that is not a number of 0 or more")
    return table


def _check_norms(norms: pd.DataFrame) -> pd.DataFrame:
    table = _check_keys(norms, "norms", ["item", "pool", "question"], ("mean", "sd", "n"))
    for column in ("mean", "sd", "n"):
        table[column] = pd.to_numeric(table[column], errors="coerce").astype(float)
    count = table["n"]
    _refuse(~np.isfinite(table["mean"]), "norms", "has a mean that is not a number")
    _refuse(~((count >= 1) & (count % 1 == 0)), "norms", "has an n that is not a count above 0")
    usable_sd = np.isfinite(table["sd"]) & (table["sd"] >= 0)
    _refuse((count > 1) & ~usable_sd, "norms", "has an sd that is not a number of 0 or more")
    return table.assign(simulated=_simulated(table))


CHECKS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "ratings": _check_ratings,
    "judgments": _check_judgments,
    "items": lambda table: _check_keys(table, "items", ["item"]),
    "raters": lambda table: _check_keys(table, "raters", ["rater", "pool"]),
    "judges": _check_judges,
    "norms": _check_norms,
}
