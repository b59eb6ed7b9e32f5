"""Reads a judge's probabilities over the scale."""

import json

import numpy as np
import pandas as pd

from venire.stats.errors import DataError
from venire.stats.inputs import as_text
from venire.stats.scale import Coding


def read_probabilities(texts: pd.Series, coding: Coding, judge: str) -> np.ndarray:
    """A row for each text and a column for each point, summing to 1; NaN for an empty text."""
    assert coding.points is not None
    try:
        parsed = [json.loads(text or "{}") for text in as_text(texts).tolist()]
        answers = pd.Series([answer for each in parsed for answer in each], dtype=object)
        masses = np.array([mass for each in parsed for mass in each.values()], float)
        if masses.ndim != 1 or not (np.isfinite(masses) & (masses >= 0)).all():
            raise ValueError
    except (ValueError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise DataError(
            f"judgments: the probabilities of {judge!r} on {coding.question!r} must be JSON "
            'objects such as {"1": 0.2, "2": 0.8}'
        ) from error
    codes, distinct = pd.factorize(answers)
    # What is given to an answer off the scale is left out, not moved to the nearest point.
    column = pd.Index(coding.points).get_indexer(pd.Index(coding.lookup(pd.Series(distinct))))[
        codes
    ]
    row = np.repeat(np.arange(len(parsed)), [len(each) for each in parsed])
    table = np.zeros((len(parsed), len(coding.points)))
    np.add.at(table, (row, column), masses * (column >= 0))
    return table / table.sum(axis=1, keepdims=True)
