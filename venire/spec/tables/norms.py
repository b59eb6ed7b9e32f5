"""Published norms: a mean, sd and n per item, pool and question, with no raters."""

import re

import numpy as np
import pandas as pd

from venire.spec.tables.grid import name_key
from venire.spec.tables.messages import Findings, quote
from venire.spec.tables.numbers import read_numbers
from venire.spec.tables.options import Answers, AnswersByQuestion, ReadOptions
from venire.spec.tables.values import NO_ANSWER, read_values

COLUMNS = ["item", "pool", "question", "mean", "sd", "n"]

# A count has no decimals, so 1,200 and 1.200 are both 1200. Only 1.000 could be either.
THOUSANDS = re.compile(r"\s*[1-9]\d{0,2}(?![.,]000\s*$)([., \xa0\u202f]\d{3})+\s*")


def read_norm_values(
    frame: pd.DataFrame, answers: AnswersByQuestion, options: ReadOptions, findings: Findings
) -> tuple[pd.DataFrame, dict[str, Answers | None]]:
    means, known = read_values(frame, "mean", answers, options, findings, averages=True)
    if means.dtype == object:
        labels = means[means.map(lambda mean: isinstance(mean, str))]
        findings.problem(f"the mean {quote(labels.iloc[0])} is not a number.", labels.index)
    frame = frame.assign(mean=means)[means.notna()]
    counts = frame["n"].map(lambda n: re.sub(r"\D", "", n) if THOUSANDS.fullmatch(n) else n)
    n, sd = _numbers(counts, options), _numbers(frame["sd"], options)
    unsure = counts.str.fullmatch(r"[1-9]\d{0,2}\.000") if len(n) and not options.decimal else False
    if len(wrong := frame["n"][~((n >= 1) & (n % 1 == 0)) | unsure]):
        message = f"n is {quote(wrong.iloc[0])}. Write the number of annotators in plain digits."
        findings.problem(message, wrong.index)
    alone = (n == 1) & frame["sd"].map(name_key).isin(["", *NO_ANSWER])  # one rating has no sd
    if len(wrong := frame["sd"][~(sd >= 0) & ~alone]):
        findings.problem(
            f"sd is {quote(wrong.iloc[0])}. Write a number of 0 or more; if it is one, name its "
            "decimal mark with --decimal.",
            wrong.index,
        )
    findings.raise_problems()
    return frame.assign(sd=sd, n=n.astype("int64")), known


def _numbers(cells: pd.Series, options: ReadOptions) -> pd.Series:
    numbers, _ = read_numbers(cells.unique(), options.decimal)
    return cells.map(lambda text: numbers.get(text, np.nan)).astype(float)
