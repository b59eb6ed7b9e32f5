"""Checks the tables that come in, and gives them one shape."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire.stats.errors import DataError

MAX_POOLS = 20
ANSWERED = "answered"


@dataclass(frozen=True)
class Tables:
    ratings: pd.DataFrame
    judgments: pd.DataFrame
    items: pd.DataFrame
    raters: pd.DataFrame
    judges: pd.DataFrame
    norms: pd.DataFrame


def check_tables(
    ratings: pd.DataFrame | None,
    judgments: pd.DataFrame | None = None,
    items: pd.DataFrame | None = None,
    raters: pd.DataFrame | None = None,
    judges: pd.DataFrame | None = None,
    norms: pd.DataFrame | None = None,
) -> Tables:
    tables = Tables(
        _check_ratings(ratings),
        _check_judgments(judgments),
        _keyed(items, "items", ["item"]),
        _keyed(raters, "raters", ["rater", "pool"]),
        _check_judges(judges),
        _check_norms(norms),
    )
    if tables.ratings.empty and tables.norms.empty and tables.judgments.empty:
        raise DataError("there are no ratings")
    pools = {*tables.ratings["pool"].unique(), *tables.norms["pool"].unique()}
    if len(pools) > MAX_POOLS:
        raise DataError(f"there are {len(pools):,} pools and the limit is {MAX_POOLS}")
    return tables


def as_text(column: pd.Series) -> pd.Series:
    """The column as strings, with "" for what is missing."""
    return column.astype("str").fillna("")


def _keyed(
    table: pd.DataFrame | None, name: str, keys: list[str], values: tuple[str, ...] = ()
) -> pd.DataFrame:
    if table is not None and not isinstance(table, pd.DataFrame):
        raise DataError(f"{name} must be a pandas DataFrame, not {type(table).__name__}")
    if table is None or len(table) == 0:
        table = pd.DataFrame(columns=[*keys, *values])
    if missing := [column for column in (*keys, *values) if column not in table]:
        raise DataError(f"{name}: these columns are missing: {', '.join(missing)}")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise DataError(f"{name}: two columns are named {twice!r}")
    table = table.reset_index(drop=True)
    for key in keys:
        table[key] = as_text(table[key])
        _refuse(table[key] == "", name, f"has no {key}")
    _refuse(table.duplicated(keys), name, f"repeats the {', '.join(keys)} of an earlier row")
    return table


def _refuse(wrong: pd.Series, name: str, cause: str) -> None:
    rows = np.flatnonzero(wrong)
    if len(rows):
        more = f" (and {len(rows) - 1:,} more)" if len(rows) > 1 else ""
        raise DataError(f"{name}: row {rows[0] + 1} {cause}{more}")


def _is_blank(values: pd.Series) -> pd.Series:
    return values.isna() | (values == "")


def _simulated(table: pd.DataFrame) -> pd.Series | bool:
    if "simulated" not in table:
        return False
    return as_text(table["simulated"]).str.lower().isin(["true", "1", "1.0", "yes"])


def _check_ratings(ratings: pd.DataFrame | None) -> pd.DataFrame:
    table = _keyed(ratings, "ratings", ["item", "rater", "pool", "question"], ("value",))
    _refuse(_is_blank(table["value"]), "ratings", "has no value")
    return table.assign(simulated=_simulated(table))


def _check_judgments(judgments: pd.DataFrame | None) -> pd.DataFrame:
    table = _keyed(judgments, "judgments", ["item", "judge", "question"], ("value",))
    status = as_text(table["status"]) if "status" in table else pd.Series("", index=table.index)
    blank = _is_blank(table["value"])
    _refuse(blank & (status == ANSWERED), "judgments", "is answered but has no value")
    status = status.mask(status == "", np.where(blank, "unreadable", ANSWERED))
    return table.assign(status=status, simulated=_simulated(table))


def _check_judges(judges: pd.DataFrame | None) -> pd.DataFrame:
    table = _keyed(judges, "judges", ["judge"])
    for column in ("origin", "persona", "baseline"):
        table[column] = as_text(table[column]) if column in table else ""
    _refuse(table["baseline"] == table["judge"], "judges", "names itself as its baseline")
    return table


def _check_norms(norms: pd.DataFrame | None) -> pd.DataFrame:
    table = _keyed(norms, "norms", ["item", "pool", "question"], ("mean", "sd", "n"))
    for column in ("mean", "sd", "n"):
        table[column] = pd.to_numeric(table[column], errors="coerce").astype(float)
    count = table["n"]
    _refuse(~np.isfinite(table["mean"]), "norms", "has a mean that is not a number")
    _refuse(~((count >= 1) & (count % 1 == 0)), "norms", "has an n that is not a count above 0")
    usable_sd = np.isfinite(table["sd"]) & (table["sd"] >= 0)
    _refuse((count > 1) & ~usable_sd, "norms", "has an sd that is not a number of 0 or more")
    return table.assign(simulated=_simulated(table))
