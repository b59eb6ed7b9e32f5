"""Position bias and length bias in verdicts on two responses."""

import numpy as np
import pandas as pd

from venire.stats.errors import DataError
from venire.stats.names import as_text
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question
from venire.stats.results import Recorder
from venire.stats.scale import Scale
from venire.stats.uncertainty.item_values import ItemValues

# How far each verdict favours `a`, the item's `response`.
SIDES = {"a": 1.0, "b": -1.0, "tie": 0.0}
ORDERS = ("answer_ab", "answer_ba")
SAME_LENGTH = "no pair of responses differs in length"


def is_pairwise(scale: Scale) -> bool:
    return bool(scale.values) and all(str(v).lower() in SIDES for v in scale.values or ())


def describe_orders(out: Recorder, question: Question, judge: Judge) -> None:
    """Records a judge's flip rate and position bias, from its verdicts in both orders."""
    rows = question.rows.judgments
    if not (is_pairwise(question.coding.scale) and set(ORDERS) <= set(rows)):
        return
    rows = rows[rows["judge"] == judge.name].set_index("item").reindex(question.items)
    a_first, b_first = (_sides(rows[column]) for column in ORDERS)
    # Both are in the item's terms, so a judge that ignores position repeats itself.
    both = ~np.isnan(a_first + b_first)
    if both.any():
        sample = question.sample(both)
        out.add("flip_rate", sample.mean(ItemValues(1.0 * (a_first != b_first))))
        out.add("position_bias", sample.mean(ItemValues((a_first - b_first) / 2)))


def _sides(verdicts: pd.Series) -> np.ndarray:
    texts = as_text(verdicts).str.lower()
    if len(odd := texts[~texts.isin([*SIDES, ""])]):
        raise DataError(f"judgments: {verdicts.name} must be a, b or tie, not {odd.iloc[0]!r}")
    return texts.map(SIDES).to_numpy(float)


def longer_side(question: Question) -> np.ndarray | None:
    """Returns 1 where `a` has more characters, -1 where `b` has, else 0; None without texts."""
    table = question.rows.items
    if not is_pairwise(question.coding.scale):
        return None
    columns = {str(column).lower(): column for column in table}
    endings = [name.removeprefix("response_b") for name in columns if name.startswith("response_b")]
    endings = [ending for ending in endings if f"response{ending}" in columns]
    if not endings:
        return None
    table = table.set_index("item").reindex(question.items)
    side = np.full(len(table), np.nan)
    # Lengths compare only within a language: untagged, else English, else the first by name.
    for ending in sorted(endings, key=lambda ending: (ending != "", ending != ".en", ending)):
        a, b = (
            as_text(table[columns[part + ending]]).str.len().to_numpy(float)
            for part in ("response", "response_b")
        )
        side = np.where(np.isnan(side) & (a > 0) & (b > 0), np.sign(a - b), side)
    return np.nan_to_num(side)


def describe_length(
    out: Recorder, question: Question, longer: np.ndarray, pool: Pool | None, judge: Judge | None
) -> None:
    """Records a pool's or a judge's length bias or, given both, the judge's minus the pool's."""
    favour = np.array([SIDES[text.lower()] for text in question.coding.texts])
    chosen, leanings = longer != 0, []
    if judge is not None:
        chosen &= judge.label >= 0
        leanings.append(ItemValues(favour[judge.label] * longer))
    if pool is not None:
        if pool.ratings is None:
            return
        chosen &= pool.rated
        leanings.append(pool.ratings.index.average(favour[pool.ratings.label]) * longer)
    sample = question.sample(chosen, "no items in common" if longer.any() else SAME_LENGTH)
    if len(leanings) == 1:
        out.add("length_bias", sample.mean(leanings[0]))
    else:
        # A longer response may be the better one, so people's preference is taken off.
        out.add("length_bias_over_human", sample.mean(leanings[0] - leanings[1]))
