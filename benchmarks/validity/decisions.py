"""Studies in which each judge's worth is known, and what the report decides about it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy import optimize
from sklearn import metrics

from benchmarks.validity.reading import Checks, Random
from benchmarks.validity.worlds import CEILING_75, EVEN, Pool, World, flags
from venire.stats import Analysis, analyze_in_full

ITEMS, POPULATION = 626, 100_000
JUST_UNDER = 0.97
FIVE_POINTS = Pool("a")
DESIGNS = {
    "five points": ("normal", FIVE_POINTS),
    "five points, skewed taste, 75% fives": ("skewed", Pool("a", CEILING_75)),
    "five points, two-humped taste, α 0.3": ("two-humped", Pool("a", EVEN, icc=0.3)),
    "eight annotators with tastes of their own": (
        "normal",
        Pool("a", raters=8, per_item=3, own_taste=0.3),
    ),
    "two labels, 40% flagged": ("normal", Pool("a", flags(0.4))),
}


@cache
def population(shape: str, pool: Pool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns sorted tastes, their expected answers, and five answers to each."""
    world = World(POPULATION, shape, 1, np.random.default_rng(0), pools=1)
    # What annotators like of their own is noise to the pool, and averages out.
    everyone = replace(pool, raters=POPULATION, per_item=5, own_taste=0)
    answers = world.ratings(everyone)["value"].to_numpy().reshape(POPULATION, 5)
    order = np.argsort(world.tastes[0])
    tastes, answers = world.tastes[0][order], answers[order]
    return tastes, optimize.isotonic_regression(answers.mean(axis=1)).x, answers


def scores_worth(worth: float, world: World, shape: str, pool: Pool) -> np.ndarray:
    """Returns the expected answers plus a `worth`-th of an annotator's noise, on the scale.

    By definition that is as reliable as the mean of so many annotators.
    """
    tastes, expected, answers = population(shape, pool)
    noise = np.sqrt(answers.var(axis=1, ddof=1).mean() / worth)
    scores = np.interp(world.tastes[0], tastes, expected)
    scores = scores + noise * world.random.normal(size=world.size)
    # Squeezing them onto the scale changes no correlation.
    low, high = answers.min(), answers.max()
    return low + (high - low) * (scores - scores.min()) / np.ptp(scores)


def decide(
    shape: str, pool: Pool, worths: dict[str, float], random: Random, items: int = ITEMS
) -> pd.DataFrame:
    world = World(items, shape, 1, random, pools=1)
    judged = [world.judge(n, scores_worth(w, world, shape, pool)) for n, w in worths.items()]
    return analyze(world.ratings(pool), judged, pool).decisions.set_index("judge")


def analyze(ratings: pd.DataFrame, judged: list[pd.DataFrame], pool: Pool) -> Analysis:
    level = "nominal" if len(pool.shares) == 2 else None
    return analyze_in_full(ratings, pd.concat(judged), level=level)


def under_and_over(shape: str, pool: Pool, random: Random) -> Checks:
    rows = decide(shape, pool, {"under": JUST_UNDER, "twice": 2}, random)
    return {
        "false use, just under the bar": rows.loc["under", "decision"] == "use",
        "finds use, at twice the bar": rows.loc["twice", "decision"] == "use",
        "covers a worth of 2": rows.loc["twice", "low"] <= 2 <= rows.loc["twice", "high"],
    }


def annotators_as_judges(pool: Pool, level: str | None, random: Random) -> Checks:
    """Whole answers, as most models give. One annotator is worth 1, and the median of 3 more."""
    world = World(ITEMS, "normal", 1, random, pools=1)
    more = world.ratings(replace(pool, raters=POPULATION, per_item=3))["value"].to_numpy()
    more = more.reshape(ITEMS, 3)
    worse = np.where(random.random(ITEMS) < 0.03, random.permutation(more[:, 0]), more[:, 0])
    judged = [world.judge("under", worse), world.judge("three", np.median(more, axis=1))]
    analysis = analyze_in_full(world.ratings(pool), pd.concat(judged), level=level)
    rows = analysis.decisions.set_index("judge")
    return {
        "false use, just under the bar": rows.loc["under", "decision"] == "use",
        "use for the majority of three annotators": rows.loc["three", "decision"] == "use",
    }


def ten_under(random: Random) -> Checks:
    rows = decide("normal", FIVE_POINTS, {f"j{n}": JUST_UNDER for n in range(10)}, random)
    return {
        "false use, for any of ten": (rows["decision"] == "use").any(),
        "keeps the best, for all of ten equals": rows["best"].all(),
    }


def close_race(items: int, random: Random) -> Checks:
    worths = {"first": 2.2, "a": 2.1, "b": 2.1, "c": 2, "d": 2, "last": 1}
    rows = decide("normal", FIVE_POINTS, worths, random, items)
    return {
        "keeps the best": rows.loc["first", "best"],
        "drops a judge worth half as much": not rows.loc["last", "best"],
    }


def settling(random: Random) -> Checks:
    """A pilot of 100 items, then the items that it asks for. Annotators rate 20 items each."""
    worth, size = float(np.exp(random.uniform(np.log(0.3), np.log(3)))), 2300
    world, pool = World(size, "normal", 1, random, pools=1), replace(FIVE_POINTS, raters=25)
    ratings = pd.concat(
        [part.assign(rater=f"{n}-" + part["rater"]) for n, part in _blocks(world, pool)]
    )
    judged = world.judge("j", scores_worth(worth, world, "normal", pool))

    def decision(items: int) -> pd.Series:
        return analyze(ratings[: 5 * items], [judged[:items]], pool).decisions.iloc[0]

    if (pilot := decision(100))["decision"] != "undecided":
        return {"settled by the items asked for": np.nan}
    settled = decision(100 + int(pilot["more_items"]))["decision"] != "undecided"
    return {"settled by the items asked for": settled}


def _blocks(world: World, pool: Pool) -> list[tuple[int, pd.DataFrame]]:
    """Has each hundred items rated by annotators of their own."""
    blocks = []
    for start in range(0, world.size, 100):
        part = World(100, "normal", 1, world.random, pools=1)
        part.tastes = [world.tastes[0][start : start + 100]]
        names = np.repeat(world.names[start : start + 100], pool.per_item)
        blocks.append((start, part.ratings(pool).assign(item=names)))
    return blocks


def probability(world: World) -> np.ndarray:
    opinion = 0.8 * world.tastes[0] + 0.6 * world.random.normal(size=world.size)
    return 1 / (1 + np.exp(2 - 2 * opinion))


@cache
def true_label_figures(pool: Pool) -> tuple[dict[str, float], np.ndarray]:
    """Returns scikit-learn's figures on a population, and the scores of its positive items."""
    world = World(POPULATION, "normal", 1, np.random.default_rng(0), pools=1)
    votes = world.ratings(replace(pool, raters=POPULATION))["value"].to_numpy().reshape(-1, 5)
    truth, scores, others = votes.sum(axis=1) > 2, probability(world), votes[:, 1:].sum(axis=1)
    figures = {
        "recall": metrics.recall_score(truth, scores > 0.5),
        "precision": metrics.precision_score(truth, scores > 0.5),
        "f1": metrics.f1_score(truth, scores > 0.5),
        "roc_auc": metrics.roc_auc_score(truth, scores),
        "average_precision": metrics.average_precision_score(truth, scores),
        "human_recall": metrics.recall_score(others[others != 2] > 2, votes[others != 2, 0]),
    }
    return figures, scores[truth]


def label_figures(pool: Pool, random: Random) -> Checks:
    world = World(ITEMS, "normal", 1, random, pools=1)
    results = analyze(world.ratings(pool), [world.judge("j", probability(world))], pool).results
    rows = results.query("judge == 'j' and pool == 'a'").set_index("metric")
    truths, positives = true_label_figures(pool)
    checks = {
        f"covers {m}": rows.loc[m, "low"] <= v <= rows.loc[m, "high"] for m, v in truths.items()
    }
    threshold = rows.loc["threshold", "value"]
    found = np.nan if np.isnan(threshold) else np.mean(positives >= threshold)
    return checks | {"recall of the threshold for 90%, on new items": found}


CASES: dict[str, Callable[[Random], Checks]] = {
    **{title: partial(under_and_over, *design) for title, design in DESIGNS.items()},
    "whole answers, 15% flagged": partial(annotators_as_judges, Pool("a", flags(0.15)), "nominal"),
    "whole answers, 5% flagged": partial(annotators_as_judges, Pool("a", flags(0.05)), "nominal"),
    "whole answers, unordered labels": partial(annotators_as_judges, FIVE_POINTS, "nominal"),
    "ten judges just under the bar": ten_under,
    "six judges in a close race": partial(close_race, ITEMS),
    "six judges in a close race, 100 items": partial(close_race, 100),
    "an undecided pilot": settling,
    "label figures, 30% flagged": partial(label_figures, Pool("a", flags(0.3))),
    "label figures, 7% flagged": partial(label_figures, Pool("a", flags(0.07))),
}
