"""How many items, raters and ratings a wanted precision or power takes.

A figure's variance is close to A / items + B / raters. A and B depend on the ratings per item,
and are measured on studies simulated from the design.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from venire.stats.alpha import krippendorff_alpha
from venire.stats.correlation import pearson
from venire.stats.errors import DataError
from venire.stats.estimate import Estimate
from venire.stats.inputs import check_tables
from venire.stats.intervals import TAIL, rater_part
from venire.stats.judge_fit import judge_scores
from venire.stats.question import build_question
from venire.stats.reliability import disattenuated, pool_scores
from venire.stats.resampling import Resampler
from venire.stats.scale import Coding
from venire.stats.simulation.design import Design, require_within
from venire.stats.simulation.study import simulate
from venire.stats.simulation.truth import QUESTION, true_figures
from venire.stats.tilt import lean
from venire.stats.within import FEW_ITEMS, FEW_RATERS

# Each takes the two pools' scores and the judge's.
ESTIMATORS: dict[str, Callable[..., Estimate]] = {
    "orientation": lambda a, b, judge: lean(judge, a, b).orientation,
    "tilt": lambda a, b, judge: lean(judge, a, b).tilt,
    "pearson": lambda a, b, judge: pearson(a, b),
    "pearson_disattenuated": lambda a, b, judge: disattenuated(a, b),
    "mean_difference": lambda a, b, judge: a.mean - b.mean,
    "krippendorff_alpha": lambda a, b, judge: krippendorff_alpha(a.pool, a.sample, "ordinal"),
}
ABOUT_A_JUDGE = ("orientation", "tilt")
RATINGS_PER_ITEM = (2, 3, 5, 7, 10)
MAX_ITEMS = 100_000
MAX_RATERS = 5_000
MIN_EFFECT = 0.01  # the truth is itself simulated, so a smaller effect may be none
TRIAL_GROUPS, TRIAL_RATERS, TRIALS = 1000, 50, 16


@dataclass(frozen=True)
class _Variance:
    of_items: float
    of_raters: np.ndarray  # by pool
    group_size: int

    def error(self, items: np.ndarray, raters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standard error, and the half-width of the 95% interval."""
        by_items = self.of_items / items
        total = by_items + self.of_raters.sum() / raters
        unsteadiness = by_items**2 / np.maximum(items / self.group_size - 1, 1)
        unsteadiness += (self.of_raters**2).sum() / raters**2 / (raters - 1)
        return np.sqrt(total), scipy.special.stdtrit(total**2 / unsteadiness, 1 - TAIL) * np.sqrt(
            total
        )


def plan(
    design: Design,
    metric: str = "orientation",
    *,
    half_width: float | None = None,
    power: float | None = None,
    cost_per_rating: float = 0.05,
    cost_per_annotator: float = 0.5,
    cost_per_item: float = 0.0,
    items_per_annotator: int = 200,
) -> pd.DataFrame:
    """The cheapest study that meets the goals, for each number of ratings per item.

    `half_width` is that of the 95% interval. `power` is the chance that the interval leaves out
    0 (1 for `pearson_disattenuated`) when the design is true. The figure concerns the design's
    two pools and its first judge; α is the first pool's. The design's own sizes are not used.
    """
    _check_goal(design, metric, half_width, power)
    for what, cost in (
        ("rating", cost_per_rating),
        ("annotator", cost_per_annotator),
        ("item", cost_per_item),
    ):
        require_within(f"the cost per {what}", cost, 0, 1e9)
    require_within("the most items per annotator", items_per_annotator, 1, MAX_ITEMS)
    rows = []
    for ratings_per_item in RATINGS_PER_ITEM:
        trial = _trial_design(design, metric, ratings_per_item)
        with np.errstate(all="ignore"):
            variance = _measure(trial, metric)
        if variance is None:
            continue
        effect = _effect(trial, metric) if power else np.nan
        raters = np.arange(max(FEW_RATERS, ratings_per_item), MAX_RATERS + 1)
        items = _fewest_items(variance, raters, effect, half_width, power)
        possible = (items <= MAX_ITEMS) & (items * ratings_per_item <= raters * items_per_annotator)
        if not possible.any():
            continue
        items, raters = items[possible], raters[possible]
        ratings = 2 * items * ratings_per_item
        costs = ratings * cost_per_rating + 2 * raters * cost_per_annotator + items * cost_per_item
        best = np.lexsort((ratings, costs))[0]
        error, width = variance.error(items[best], raters[best])
        sizes = items[best], raters[best], ratings_per_item, ratings[best]
        rows.append((*sizes, width, _power(effect, error, width), costs[best]))
    if not rows:
        raise DataError(
            f"no study of up to {MAX_ITEMS:,} items and {MAX_RATERS:,} annotators a pool meets "
            "that goal; ask for less precision or power"
        )
    columns = ["items", "annotators_per_pool", "ratings_per_item", "ratings", "half_width", "power"]
    return pd.DataFrame(rows, columns=[*columns, "cost"]).sort_values("cost", ignore_index=True)


def _check_goal(design: Design, metric: str, half_width: float | None, power: float | None) -> None:
    if metric not in ESTIMATORS:
        raise DataError(f"cannot plan for {metric!r}; choose from {', '.join(ESTIMATORS)}")
    if half_width is None and power is None:
        raise DataError("give a half-width, a power or both")
    require_within("the half-width", half_width, 1e-4, 100)
    require_within("the power", power, 0.5, 0.999)
    if len(design.pools) != 2:
        raise DataError(f"a plan compares two pools, and there are {len(design.pools)}")
    if metric in ABOUT_A_JUDGE and not design.judges:
        raise DataError(f"a plan for {metric} needs a judge in the design")


def _trial_design(design: Design, metric: str, ratings_per_item: int) -> Design:
    sizes = {"annotators": TRIAL_RATERS, "ratings_per_item": ratings_per_item}
    judges = design.judges[:1] if metric in ABOUT_A_JUDGE else ()
    return replace(
        design,
        items=TRIAL_GROUPS * design.group_size,
        pools=tuple(replace(pool, **sizes) for pool in design.pools),  # type: ignore[arg-type]
        judges=tuple(replace(judge, baseline="") for judge in judges),
    )


def _measure(design: Design, metric: str) -> _Variance | None:
    """None when so few ratings leave the figure undefined."""
    resampler = Resampler(1000, 0)
    coding = Coding(QUESTION, "ordinal", np.arange(1.0, design.points + 1), None, 1, design.points)
    of_items, of_raters = 0.0, np.zeros(2)
    for seed in range(TRIALS):
        study = simulate(design, seed)
        tables = check_tables(
            study.ratings, study.judgments.drop(columns="probabilities"), study.items
        )
        question = build_question(tables, coding, resampler)
        judges = question.judges
        sample = question.sample(judges[0].answered if judges else question.pools[0].rated)
        scores = {pool.name: pool_scores(pool, sample) for pool in question.pools}
        judge = judge_scores(judges[0], sample) if judges else None
        estimate = ESTIMATORS[metric](*(scores[pool.name] for pool in design.pools), judge)
        if not np.isfinite(estimate.value):
            return None
        of_items += np.nanvar(estimate.replicates) * design.items / TRIALS
        for pool, (assignments, shifts) in enumerate(estimate.influence.items()):
            of_raters[pool] += rater_part(assignments, shifts).variance * TRIAL_RATERS / TRIALS
    return _Variance(of_items, of_raters, design.group_size)


def _effect(design: Design, metric: str) -> float:
    truth = true_figures(design)
    rows = truth[truth["metric"] == metric]
    null = 1 if metric == "pearson_disattenuated" else 0
    effect = abs(rows["value"].iloc[0] - null)
    if not effect >= MIN_EFFECT:
        raise DataError(f"these assumptions put {metric} at {null}, so there is no effect to find")
    return float(effect)


def _power(effect: float, error: np.ndarray, half_width: np.ndarray) -> np.ndarray:
    return scipy.special.ndtr((effect - half_width) / error)


def _fewest_items(
    variance: _Variance,
    raters: np.ndarray,
    effect: float,
    half_width: float | None,
    power: float | None,
) -> np.ndarray:
    """For each number of raters, by bisection; over `MAX_ITEMS` where no number is enough."""
    too_few = np.full(len(raters), FEW_ITEMS * variance.group_size - 1)
    enough = np.full(len(raters), MAX_ITEMS + 1)
    while (enough - too_few > 1).any():
        middle = (too_few + enough + 1) // 2
        error, width = variance.error(middle, raters)
        meets = width <= (half_width or np.inf)
        if power:
            meets &= _power(effect, error, width) >= power
        too_few, enough = np.where(meets, too_few, middle), np.where(meets, middle, enough)
    return -(-enough // variance.group_size) * variance.group_size
