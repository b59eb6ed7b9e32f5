"""Runs the studies that the planner proposes, to see whether the report then prints the sentence.

The planner is told only what `venire plan` assumes by default. The studies come from `worlds`.
"""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks.validity import reading as says
from benchmarks.validity.reading import Checks, Random, Reading
from benchmarks.validity.worlds import SHAPES, Pool, World, blur
from venire.stats import Design, JudgeDesign, PoolDesign, plan

ICC = 0.66  # gives an ordinal α of 0.6
GAP = 0.25


def shares(mean: float) -> tuple[float, ...]:
    """Of five answers that have about this mean, and a standard deviation of 1.1."""
    below = stats.norm.cdf(np.arange(1.5, 5), 3 + (mean - 3) * 1.08, 1.15)
    return tuple(np.diff(below, prepend=0, append=1))


@cache
def planned(metric: str, judges: int, correlation: float, row: int, **goal: float) -> pd.Series:
    gap = GAP * (metric == "mean_difference")
    design = Design(
        correlation=correlation,
        pools=(PoolDesign(name="a", mean=3 + gap / 2), PoolDesign(name="b", mean=3 - gap / 2)),
        judges=tuple(JudgeDesign(name=f"j{n}", favours="a" * (n == 0)) for n in range(judges)),
    )
    return plan(design, metric, **goal).iloc[row]


def run_plan(
    metric: str,
    random: Random,
    *,
    shape: str = "normal",
    judges: int = 5,
    correlation: float = 0.5,
    row: int = 0,
    **goal: float,
) -> Reading:
    """Annotators have tastes of their own. The judges give whole answers, and the first leans."""
    sizes = planned(metric, judges, correlation, row, **goal)
    world = World(int(sizes["items"]), shape, correlation, random)
    raters, per_item = int(sizes["annotators_per_pool"]), int(sizes["ratings_per_item"])
    gap = GAP * (metric == "mean_difference")
    a = Pool("a", shares(3 + gap / 2), ICC, raters, per_item, own_taste=0.2)
    opinions = (blur(world.blend(0.5 if n else 0.65), 0.7, random) for n in range(judges))
    scores = (np.clip(4.2 + 0.5 * opinion, 1, 5).round() for opinion in opinions)
    return Reading(
        world.ratings(a, replace(a, name="b", shares=shares(3 - gap / 2))),
        *(world.judge(f"j{n}", each) for n, each in enumerate(scores)),
    )


def lean(random: Random, **settings: object) -> Checks:
    read = run_plan("orientation", random, **settings)
    found = read.says("tracks? the a pool") and read.is_claimed("orientation", "a", "b", "j0")
    return {f"planned {settings['power']:.0%}": found}


def pools_part(metric: str, random: Random, **settings: object) -> Checks:
    read = run_plan(metric, random, **settings)
    found = read.says(says.RANK_DIFFERENTLY)
    if metric == "mean_difference":
        found = "On average a scores" in read.text
    return {f"planned {settings['power']:.0%}": found}


def precision(metric: str, half_width: float, random: Random) -> Checks:
    read = run_plan(metric, random, judges=0, half_width=half_width)
    figure = read.figure(metric, "a", "b" * (metric == "pearson"))
    return {
        "half-width, as a share of the planned": (figure["high"] - figure["low"]) / 2 / half_width
    }


CASES = {
    **{f"a lean, five judges, {shape}": partial(lean, shape=shape, power=0.9) for shape in SHAPES},
    "a lean, five judges, the third plan": partial(lean, row=2, power=0.9),
    "a lean, one judge": partial(lean, judges=1, power=0.8),
    "a gap of 0.25 between the means": partial(pools_part, "mean_difference", power=0.8),
    "tastes that correlate 0.8": partial(
        pools_part, "pearson_disattenuated", correlation=0.8, power=0.9
    ),
    "`pearson` to within 0.1": partial(precision, "pearson", 0.1),
    "α to within 0.05": partial(precision, "krippendorff_alpha", 0.05),
}
