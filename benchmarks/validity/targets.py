"""Runs the cases of one topic many times, and sets each check's share against its target."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np
import pandas as pd

from benchmarks.validity.reading import Checks, Random

# By the start of a check's name. The first that fits applies.
TARGETS = {
    "false headline": (0, 0.05),
    "false use": (0, 0.03),
    "false": (0, 0.07),
    "finds use": (0.8, 1),
    "keeps the best": (0.95, 1),
    "covers": (0.92, 0.98),
    "finds the lean, unrelated": (0.9, 1),
    "finds the lean, related": (0.8, 1),
    "planned 80%": (0.75, 0.85),
    "planned 90%": (0.85, 0.95),
}

Case = Callable[[Random], Checks]


def run_case(case: Case, studies: int) -> pd.Series:
    """Each check's mean. A study in which a figure has no interval is left out of its coverage."""
    trials = [case(np.random.default_rng([seed, 2026])) for seed in range(studies)]
    return pd.DataFrame(trials).astype(float).mean()


def check_cases(cases: dict[str, Case], studies: int, executor: Executor) -> list[list[str]]:
    rows = [["case", "check", "%", "target missed"]]
    results = executor.map(run_case, cases.values(), [studies] * len(cases))
    for title, shares in zip(cases, results, strict=True):
        for check, share in shares.items():
            low, high = next((t for name, t in TARGETS.items() if check.startswith(name)), (0, 9))
            missed = "" if low <= round(share, 4) <= high else "under" if share < low else "over"
            rows.append([title, check, f"{100 * share:.1f}", missed])
    return rows
