"""How many items, raters and ratings a wanted precision or power takes.

A figure's variance is close to A / items + B / raters. A and B depend on the ratings per item,
and are measured on studies simulated from the design.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from venire.stats.claims import claim_level
from venire.stats.correlation import pearson
from venire.stats.errors import DataError
from venire.stats.inputs import check_tables
from venire.stats.judges.lean import tilt
from venire.stats.metrics import NULLS
from venire.stats.pools.alpha import krippendorff_alpha
from venire.stats.pools.reliability import disattenuated, pool_scores
from venire.stats.pools.taste import orientation, taste_correlation
from venire.stats.pools.verdict import DIFFERENT_BELOW
from venire.stats.pools.within import FEW_ITEMS, FEW_RATERS
from venire.stats.question import build_question
from venire.stats.scale import Coding
from venire.stats.simulation.design import Design, require_within
from venire.stats.simulation.study import simulate
from venire.stats.simulation.truth import QUESTION, true_figures
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.intervals import TAIL, rater_components
from venire.stats.uncertainty.resampling import Resampler

TASTE = "taste_correlation"
# Each takes the two pools' scores and the judge's.
ESTIMATORS: dict[str, Callable[..., Estimate]] = {
    "orientation": lambda a, b, judge: orientation(judge, a, b),
    "tilt": lambda a, b, judge: tilt(judge, a, b),
    "pearson": lambda a, b, judge: pearson(a, b),
    "pearson_disattenuated": lambda a, b, judge: disattenuated(a, b),
    "mean_difference": lambda a, b, judge: a.mean - b.mean,
    "krippendorff_alpha": lambda a, b, judge: krippendorff_alpha(a.pool, a.sample, "ordinal"),
}
# The tests that the report's sentence about a figure rests on, where that is not the figure's own.
RESTS_ON = {
    "orientation": ("orientation", TASTE),
    "pearson_disattenuated": (TASTE,),
}
ABOUT_A_JUDGE = ("orientation", "tilt")
RATINGS_PER_ITEM = (2, 3, 5, 7, 10)
MAX_ITEMS = 100_000
MAX_RATERS = 5_000
MAX_COST = 1e9
MIN_EFFECT = 0.01  # the truth is itself simulated, so a smaller effect may be none
TRIAL_GROUPS, TRIAL_RATERS, TRIALS = 1000, 50, 16
TASTE_SHARE = 0.2
CLEARLY_DIFFERENT = 0.6  # any planned study shows that tastes which correlate less are not one


@dataclass(frozen=True)
class _Variance:
    of_items: float
    of_raters: np.ndarray  # by pool
    group_size: int

    def error(self, items: np.ndarray, raters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns the standard error, and its degrees of freedom."""
        by_items = self.of_items / items
        total = by_items + self.of_raters.sum() / raters
        unsteadiness = by_items**2 / np.maximum(items / self.group_size - 1, 1)
        unsteadiness += (self.of_raters**2).sum() / raters**2 / (raters - 1)
        return np.sqrt(total), total**2 / unsteadiness

    def half_width(self, items: np.ndarray, raters: np.ndarray) -> np.ndarray:
        error, freedom = self.error(items, raters)
        return scipy.special.stdtrit(freedom, 1 - TAIL) * error


@dataclass(frozen=True)
class _Test:
    """A test that needs a p-value under `level`, and an estimate of `least` or more in size."""

    variance: _Variance
    effect: float
    level: float
    least: float

    def power(self, items: np.ndarray, raters: np.ndarray) -> np.ndarray:
        error, freedom = self.variance.error(items, raters)
        bar = scipy.special.stdtrit(freedom, 1 - self.level / 2)
        # The normal approximation to the noncentral t distribution.
        margin = self.effect / error - bar * (1 - 0.25 / freedom)
        margin = margin / np.sqrt(1 + bar**2 / 2 / freedom)
        return scipy.special.ndtr(np.minimum(margin, (self.effect - self.least) / error))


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
    questions: int = 1,
) -> pd.DataFrame:
    """Finds the cheapest study that meets the goals, for each number of ratings per item.

    Args:
        design: The assumptions, with two pools. Its numbers of items and raters are not used.
        metric: One of `ESTIMATORS`. It concerns the first judge, and α the first pool.
        half_width: The goal for half the width of the figure's 95% interval.
        power: The goal for the chance that the report claims the effect, if the design is true.
        cost_per_rating, cost_per_annotator, cost_per_item: Prices, in any one currency.
        items_per_annotator: The most items that one annotator rates.
        questions: How many the report covers. More questions and judges need more evidence.

    Returns a row for each plan, cheapest first. Raises `DataError` if no study meets the goals.

    >>> plans = plan(Design(correlation=0), "pearson", half_width=0.1)
    >>> plans[["items", "ratings_per_item"]].round({"items": -2}).head(1)
       items  ratings_per_item
    0    500                 2
    """
    _check_goal(design, metric, half_width, power)
    require_within("the cost per rating", cost_per_rating, 0, MAX_COST)
    require_within("the cost per annotator", cost_per_annotator, 0, MAX_COST)
    require_within("the cost per item", cost_per_item, 0, MAX_COST)
    require_within("the most items per annotator", items_per_annotator, 1, MAX_ITEMS)
    require_within("the number of questions", questions, 1, 1000)
    design, rows = with_assumptions(design), []
    tested = RESTS_ON.get(metric, (metric,))
    level = _significance_level(tested[0], design, questions)
    tested = tested if power else ()
    for ratings_per_item in RATINGS_PER_ITEM:
        trial = _trial_design(design, metric, ratings_per_item)
        variances = _measure_variances(trial, {metric, *tested})
        if variances is None:
            continue
        effects = _effects(trial, tested)
        tests = [
            _Test(variances[name], effect, level, _least_effect(name, metric))
            for name, effect in effects.items()
        ]
        variance = variances[metric]
        raters = np.arange(max(FEW_RATERS, ratings_per_item), MAX_RATERS + 1)
        items = _fewest_items(variance, tests, raters, half_width, power)
        possible = (items <= MAX_ITEMS) & (items * ratings_per_item <= raters * items_per_annotator)
        if not possible.any():
            continue
        items, raters = items[possible], raters[possible]
        ratings = 2 * items * ratings_per_item
        costs = ratings * cost_per_rating + 2 * raters * cost_per_annotator + items * cost_per_item
        best = np.lexsort((ratings, costs))[0]
        size = items[best], raters[best]
        expected = variance.half_width(*size), _power(tests, *size) if power else np.nan
        rows.append((*size, ratings_per_item, ratings[best], *map(float, expected), costs[best]))
    if not rows:
        raise DataError(
            f"no study of up to {MAX_ITEMS:,} items and {MAX_RATERS:,} annotators a pool meets "
            "that goal; ask for less precision or power"
        )
    columns = ["items", "annotators_per_pool", "ratings_per_item", "ratings", "half_width", "power"]
    return pd.DataFrame(rows, columns=[*columns, "cost"]).sort_values("cost", ignore_index=True)


def with_assumptions(design: Design) -> Design:
    """Fills in cautious values for what a design leaves out: real studies are not the easy case."""
    pools = [
        replace(pool, taste_share=round(min(TASTE_SHARE, 1 - pool.leniency_share), 10))
        if pool.taste_share is None
        else pool
        for pool in design.pools
    ]
    judges = [replace(j, whole_answers=j.whole_answers is not False) for j in design.judges]
    return replace(design, pools=tuple(pools), judges=tuple(judges))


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


@np.errstate(all="ignore")
def _measure_variances(design: Design, metrics: set[str]) -> dict[str, _Variance] | None:
    """Simulates each figure's variance. Returns None if so few ratings leave one undefined."""
    resampler = Resampler(1000, 0)
    coding = Coding(QUESTION, "ordinal", np.arange(1.0, design.points + 1), None, 1, design.points)
    estimators = dict(ESTIMATORS)
    estimators[TASTE] = lambda a, b, judge: taste_correlation(a, b)
    totals = {metric: np.zeros(3) for metric in metrics}  # of items, and of each pool's raters
    for seed in range(TRIALS):
        study = simulate(design, seed)
        judgments = study.judgments.drop(columns="probabilities")
        tables = check_tables(study.ratings, judgments=judgments, items=study.items)
        question = build_question(tables, coding, resampler)
        judges = question.judges
        sample = question.sample(judges[0].answered if judges else question.pools[0].rated)
        scores = {pool.name: pool_scores(pool, sample) for pool in question.pools}
        judge = judges[0].scores_on(sample) if judges else None
        for metric, total in totals.items():
            estimate = estimators[metric](*(scores[pool.name] for pool in design.pools), judge)
            if not np.isfinite(estimate.value):
                return None
            total[0] += np.nanvar(estimate.replicates) * design.items / TRIALS
            for pool, (index, shifts) in enumerate(estimate.influence.items(), start=1):
                total[pool] += rater_components(index, shifts)[0].variance * TRIAL_RATERS / TRIALS
    return {name: _Variance(each[0], each[1:], design.group_size) for name, each in totals.items()}


def _effects(design: Design, metrics: tuple[str, ...]) -> dict[str, float]:
    """Returns how far each figure's true value is from "no effect"."""
    if not metrics:
        return {}
    truth = true_figures(design).groupby("metric")["value"].first()
    effects = {metric: abs(truth[metric] - NULLS[metric]) for metric in metrics}
    for metric, effect in effects.items():
        if not effect >= MIN_EFFECT:
            raise DataError(
                f"these assumptions put {metric} at {NULLS[metric]:g}, so there is no effect "
                "to find"
            )
    return effects


def _significance_level(metric: str, design: Design, questions: int) -> float:
    if metric == "pearson":  # the report gives its interval, and makes no claim about it
        return 2 * TAIL
    judges = len(design.judges)
    tests = judges if metric in ABOUT_A_JUDGE else 2  # a sentence on the pools has about two
    certain = ["krippendorff_alpha", *["pearson"] * bool(judges)]
    if design.correlation < CLEARLY_DIFFERENT:
        certain.append(TASTE)
    return claim_level(metric, tests, questions, judges > 0, certain)


def _least_effect(tested: str, metric: str) -> float:
    """Returns the least effect that is claimed: tastes must be far apart to rank differently."""
    return 1 - DIFFERENT_BELOW if (tested, metric) == (TASTE, "pearson_disattenuated") else 0


def _power(tests: list[_Test], items: np.ndarray, raters: np.ndarray) -> np.ndarray:
    return np.prod([test.power(items, raters) for test in tests], axis=0)


def _fewest_items(
    variance: _Variance,
    tests: list[_Test],
    raters: np.ndarray,
    half_width: float | None,
    power: float | None,
) -> np.ndarray:
    """Bisects for the fewest items for each number of raters; over `MAX_ITEMS` if none will do."""
    too_few = np.full(len(raters), FEW_ITEMS * variance.group_size - 1)
    enough = np.full(len(raters), MAX_ITEMS + 1)
    while (enough - too_few > 1).any():
        middle = (too_few + enough + 1) // 2
        meets = variance.half_width(middle, raters) <= (half_width or np.inf)
        meets &= _power(tests, middle, raters) >= (power or 0)
        too_few, enough = np.where(meets, too_few, middle), np.where(meets, middle, enough)
    return -(-enough // variance.group_size) * variance.group_size
