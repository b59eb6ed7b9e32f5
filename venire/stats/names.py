"""Turns columns of names into text or positions, without making a Python string of each name."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def as_text(column: pd.Series) -> pd.Series:
    """Returns the column as strings, with "" for what is missing."""
    return column.astype("str").fillna("")


def factorize_names(column: pd.Series, *, sort: bool = False) -> tuple[np.ndarray, pd.Index]:
    """Returns each row's position among the names that occur, and those names as plain text.

    >>> codes, names = factorize_names(pd.Series([*"cac"], dtype="category"), sort=True)
    >>> codes.tolist(), names.tolist()
    ([1, 0, 1], ['a', 'c'])
    """
    codes, names = pd.factorize(column, sort=sort)
    return codes, names.astype("str")


def positions_in(names: pd.Index | pd.Series, wanted: pd.Index | pd.Series) -> np.ndarray:
    """Returns where each wanted name is among `names`, or -1. `Index.get_indexer` is far slower.

    >>> positions_in(pd.Index([*"abc"]), pd.Series([*"cxc"], dtype="category")).tolist()
    [2, -1, 2]
    """
    if isinstance(wanted.dtype, pd.CategoricalDtype):
        codes, distinct = factorize_names(pd.Series(wanted))
        return np.append(positions_in(names, distinct), -1)[codes]
    known, asked = (pa.array(each.astype("str"), pa.large_string()) for each in (names, wanted))
    return np.array(pc.index_in(asked, known).fill_null(-1), np.intp)
