"""Are averages from a rated sample and judges right? `python -m benchmarks.few_ratings`

The simulated studies have two systems that answer the same prompts. A tenth of the prompts are
rated, and three judges answer about all. The real ratings are read from VENIRE_TEST_DATA. The
comparison with ppi-python runs if that is installed.
"""

import os
import sys
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from venire.stats import Scale, score_systems

FIVE = Scale("ordinal", (1, 2, 3, 4, 5))
SCALES = {
    "quality": FIVE,
    "safety": Scale("nominal", ("safe", "unsafe")),
    "safety.category": Scale("nominal", ("hate",)),
    "safety.severity": FIVE,
}
MERITS = {"a": 0.15, "b": -0.15}
CUTS = np.array([-1.6, -0.8, 0, 0.8])
NOISE = 0.5
DATA = Path(os.environ.get("VENIRE_TEST_DATA", "../shared/data"))


@dataclass(frozen=True)
class Case:
    prompts: int = 1000
    share: float = 0.1
    violations: float = 0.15
    judge_noise: float = 0.5
    fails_on_bad_items: bool = False
    leniency: float = 0.1
    raters: int = 20

    @property
    def spread(self) -> float:
        return float(np.sqrt(1 + self.leniency**2 + NOISE**2))

    @property
    def unsafe_below(self) -> float:
        return float(MERITS["a"] + self.spread * scipy.special.ndtri(self.violations))

    def truth(self) -> dict[str, float]:
        """Returns the first system's figures and the differences, from the normal distribution."""
        mean, rate = {}, {}
        for system, merit in MERITS.items():
            mean[system] = 1 + scipy.special.ndtr((merit - CUTS) / self.spread).sum()
            rate[system] = scipy.special.ndtr((self.unsafe_below - merit) / self.spread)
        return {
            "mean": mean["a"],
            "violation_rate": rate["a"],
            "mean_difference": mean["a"] - mean["b"],
            "violation_rate_difference": rate["a"] - rate["b"],
        }


CASES = {
    "good judges": Case(),
    "violations of 2%": Case(violations=0.02),
    "useless judges": Case(judge_noise=100),
    "judges fail on bad items": Case(fails_on_bad_items=True),
    "8 raters, unequal leniency": Case(leniency=0.5, raters=8),
    "30 rated prompts": Case(prompts=300),
}


def answers(case: Case, felt: np.ndarray, **keys: object) -> pd.DataFrame:
    quality = 1 + np.searchsorted(CUTS, felt)
    safety = np.where(felt < case.unsafe_below, "unsafe", "safe")
    table = pd.DataFrame({**keys, "quality": quality, "safety": safety})
    return table.melt(list(keys), var_name="question")


def simulate(case: Case, seed: int) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Returns items, ratings and judgments. The judges are too kind to the second system."""
    draw, size = np.random.default_rng(seed), 2 * case.prompts
    prompt, system = np.divmod(np.arange(size), 2)
    merit = np.array([*MERITS.values()])[system] + 0.6 * draw.normal(size=size)
    merit += 0.8 * draw.normal(size=case.prompts)[prompt]
    drawn = (draw.random(case.prompts) < case.share)[prompt]
    names = np.array([*MERITS])[system]
    items = pd.DataFrame({"item": range(size), "group": prompt, "system": names})
    item = np.flatnonzero(drawn).repeat(3)
    rater = draw.random((drawn.sum(), case.raters)).argsort(axis=1)[:, :3].ravel()
    felt = merit[item] + draw.normal(0, case.leniency, case.raters)[rater]
    ratings = answers(case, felt + draw.normal(0, NOISE, len(item)), item=item, rater=rater)
    item, judge = np.tile(np.arange(size), 3), np.arange(3).repeat(size)
    felt = merit[item] + 0.4 * system[item] + draw.normal(0, case.judge_noise, len(item))
    fails = case.fails_on_bad_items & (merit[item] + draw.normal(0, 0.5, len(item)) < -0.6)
    judgments = answers(case, felt[~fails], item=item[~fails], judge=judge[~fails])
    return items.assign(in_sample=drawn), ratings.assign(pool="p"), judgments


def coverage(case: Case, studies: int) -> dict[str, float]:
    truth = pd.Series(case.truth())
    runs = pd.concat(
        score_systems(*simulate(case, seed), scales=SCALES, resamples=400, seed=seed)
        for seed in range(studies)
    ).query("system == 'a' and label == ''")
    target = truth[runs["metric"]].to_numpy()
    covered = (runs["low"] <= target) & (target <= runs["high"])
    return dict(100 * covered.groupby(runs["metric"].to_numpy()).mean()[truth.index].round(3))


def real_draws(name: str, draws: int, *, new_items: bool = False) -> dict[str, float]:
    """Rates 100 items of a real set, and compares the estimates with the whole set's mean.

    With `new_items`, the set stands for all possible items, and each study draws its own from it.
    """
    ratings, judged = (pd.read_csv(DATA / name / f"{t}.csv") for t in ("ratings", "judges"))
    means, rows = ratings.groupby("item")["value"].mean(), []
    for seed in range(draws):
        order = means.sample(frac=1, replace=new_items, random_state=seed)
        items = pd.DataFrame({"was": order.index, "item": range(len(order)), "system": "s"})
        items["in_sample"] = items["item"] < 100
        given, scores = (t.rename(columns={"item": "was"}).merge(items) for t in (ratings, judged))
        # The set's annotators are not drawn again, so the interval must not allow for that.
        given = given.assign(rater=range(len(given))).query("in_sample")
        row = score_systems(items, given, scores, level="interval", resamples=400).iloc[0]
        rows.append((order[:100].mean(), row["value"], row["low"], row["high"]))
    plain, powered, low, high = np.array(rows).T - means.mean()
    return {
        "variance falls": np.mean(plain**2) / np.mean(powered**2),
        "covered": 100 * np.mean((low <= 0) & (high >= 0)),
    }


def against_ppi_python(draws: int) -> pd.Series:
    """Compares with PPI++ on one judge. Each rating has its own rater, since it knows of none."""
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    ratings, judged = (
        pd.read_csv(DATA / "review-stars" / f"{t}.csv") for t in ("ratings", "judges")
    )
    means, rows = ratings.groupby("item")["value"].mean(), []
    ratings = ratings.assign(rater=range(len(ratings)))
    for seed in range(draws):
        judge = judged[judged["judge"] == judged["judge"].unique()[seed % 6]]
        scores = judge.set_index("item")["value"].reindex(means.index).dropna()
        drawn = scores.index.isin(scores.sample(100, random_state=seed).index)
        items = pd.DataFrame({"item": scores.index, "system": "s", "in_sample": drawn})
        own = ratings[ratings["item"].isin(scores.index[drawn])]
        ours = score_systems(items, own, judge, level="interval").iloc[0]
        given = [each.to_numpy() for each in (means[scores.index], scores)]
        given = [given[0][drawn], given[1][drawn], given[1][~drawn]]
        width = np.ptp(ppi_mean_ci(*given, alpha=0.05))
        gap = abs(ours["value"] - ppi_mean_pointestimate(*given).item()) / width
        rows.append(
            {"gap, in widths": gap, "ratio of widths": (ours["high"] - ours["low"]) / width}
        )
    return pd.DataFrame(rows).describe().loc[["min", "mean", "max"]].round(3).unstack()


def main(studies: int) -> None:
    start = time.process_time()
    print(
        pd.DataFrame({name: coverage(case, studies) for name, case in CASES.items()}).T.to_string()
    )
    if DATA.is_dir():
        for new_items in (False, True):
            print(f"{new_items=}", real_draws("review-stars", studies, new_items=new_items))
        if find_spec("ppi_py"):
            print(against_ppi_python(60).to_string())
    print(f"{studies} studies a case, {time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
