"""Runs one case many times. Each trial yields (check, method, outcome) records."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.validity import naive
from benchmarks.validity.cases import Case, both_pools
from venire.stats import Analysis, Design, SimulatedStudy, analyze, analyze_in_full, simulate

KEYS = ["metric", "pool", "versus", "judge"]
POPULATION = 200_000
DIFFERENT = {"differ", "differ_in_scale_use", "rank_differently"}
PLANTED_SHARE = 0.1
RATED_SHARE = 0.25

Records = Iterator[tuple[str, str, float]]


@dataclass(frozen=True)
class Population:
    """The true figures, and for each judge its scores beside both pools' item means."""

    figures: dict[tuple, float]
    scores: dict[str, np.ndarray]

    def figures_for(self, study: SimulatedStudy) -> dict[tuple, float]:
        """`tilt_stretched` is about a study's own stretch, so its truth changes with the study."""
        figures = dict(self.figures)
        for judge, (score, a, b) in self.scores.items():
            seen = study.judgments["value"][study.judgments["judge"] == judge]
            stretch = (study.design.points - 1) / (seen.max() - seen.min())
            stretched = 1 + (score - seen.min()) * stretch
            tilt = np.mean(abs(stretched - b) - abs(stretched - a))
            figures["tilt_stretched", "a", "b", judge] = tilt
        return figures


def population(case: Case) -> Population:
    """The simulator's own truth where it has one, else the figure in one very large study."""
    design = replace(both_pools(case.design, annotators=POPULATION), items=POPULATION)
    study = _draw(case, design, 2**32)
    results = analyze(study.ratings, study.judgments, judges=study.judges, **_fixed(case, 0))
    figures = results.set_index(KEYS)["value"].dropna().to_dict()
    truth = simulate(case.design).truth.set_index(KEYS)["value"].to_dict()
    if case.level == "nominal":
        truth = {key: value for key, value in truth.items() if key[0] != "krippendorff_alpha"}
    figures |= {key: value for key, value in truth.items() if key in figures}
    for judge in design.judges:
        key = "failure_rate", "", "", judge.name
        figures[key] = judge.failure_rate or np.nan  # a rate of 0 is always covered
    scores = {}
    if case.has_orientation:
        means = study.ratings.groupby(["item", "pool"])["value"].mean().unstack()
        for name, rows in study.judgments.dropna(subset="value").groupby("judge"):
            scores[name] = np.vstack([rows["value"], means.loc[rows["item"]].to_numpy().T])
    return Population({key: value for key, value in figures.items() if np.isfinite(value)}, scores)


def _draw(case: Case, design: Design, seed: int) -> SimulatedStudy:
    """Unordered labels have no expected value, so there a judge gives its likeliest."""
    study = simulate(design, seed)
    if case.level != "nominal":
        return study
    return replace(study, judgments=study.judgments.assign(value=study.judgments["answer"]))


def _fixed(case: Case, resamples: int = 1000) -> dict:
    return {"level": case.level, "resamples": resamples}


def trial(case: Case, everyone: Population, seed: int) -> Records:
    study = _draw(case, case.design, seed)
    truth = everyone.figures_for(study)
    analysis = analyze_in_full(
        study.ratings,
        study.judgments,
        items=study.items,
        judges=study.judges,
        seed=seed,
        **_fixed(case),
    )
    with_intervals = analysis.results.dropna(subset="low").set_index(KEYS)[["low", "high"]]
    ours = dict(zip(with_intervals.index, with_intervals.to_numpy(), strict=True))
    theirs = naive.intervals(study, case.level, seed)
    for method, intervals in (("venire", ours), ("naive", theirs)):
        for key, (low, high) in intervals.items():
            if key in truth:
                yield f"covers {'/'.join(key)}", method, low <= truth[key] <= high
    if case.has_orientation:
        yield from _orientation(analysis, ours, theirs)
    if case.pools_are_identical:
        yield "called different", "venire", analysis.verdicts["verdict"].item() in DIFFERENT
        yield "called different", "naive", naive.calls_pools_different(study, case.level)
        yield "called alike", "venire", analysis.verdicts["verdict"].item() == "agree"
        test = analysis.tests.query("metric == 'permutation_p'")
        yield "permutation test rejects", "venire", test["p"].item() <= 0.05
        yield "any item contested", "venire", len(analysis.contested) > 0
        yield "any item contested", "naive", naive.contested(study).any()
        yield from _planted_items(case, study)
    else:
        verdict = analysis.verdicts["verdict"].item()
        yield "called rank_differently", "venire", verdict == "rank_differently"


def _orientation(analysis: Analysis, ours: dict, theirs: dict) -> Records:
    """The neutral judge counts as called on its interval alone; the other must also pass on q."""
    key = ("orientation", "a", "b", "neutral")
    yield "neutral called oriented", "venire", key in ours and not ours[key][0] <= 0 <= ours[key][1]
    tested = analysis.tests.query("metric == 'orientation' and judge == 'leaning' and q <= 0.05")
    found = len(tested) > 0 and ours["orientation", "a", "b", "leaning"][0] > 0
    yield "leaning found", "venire", found
    low, _ = ours.get(("orientation", "a", "b", "leaning"), (0, 0))
    yield "leaning found", "interval alone", low > 0
    for metric in ("tilt", "tilt_stretched", "orientation"):
        if (metric, "a", "b", "neutral") not in theirs:
            continue
        low, high = theirs[metric, "a", "b", "neutral"]
        yield "neutral called oriented", f"naive {metric}", not low <= 0 <= high
        yield "leaning found", f"naive {metric}", theirs[metric, "a", "b", "leaning"][0] > 0


def _planted_items(case: Case, study: SimulatedStudy) -> Records:
    """Turn one pool's answers upside down on the first items, and see which items are called."""
    ratings, names = study.ratings, study.items["item"]
    planted = np.arange(len(names)) < PLANTED_SHARE * len(names)
    turned = ratings["item"].isin(names[planted]) & (ratings["pool"] == "b")
    values = ratings["value"].mask(turned, case.design.points + 1 - ratings["value"])
    changed = replace(study, ratings=ratings.assign(value=values))
    contested = analyze_in_full(changed.ratings, **_fixed(case, 0)).contested
    calls = {"venire": names.isin(contested["item"]), "naive": naive.contested(changed)}
    for method, called in calls.items():
        yield "false-discovery rate", method, (called & ~planted).sum() / max(called.sum(), 1)
        yield "planted items found", method, called[planted].mean()


def few_ratings_trial(case: Case, everyone: Population, seed: int) -> Records:
    """Only some items are rated. The naive estimate of the pool's mean is the judge's own."""
    design = replace(case.design, judges=case.design.judges[:1])
    study = simulate(design, seed)
    rated = study.items["item"][: int(RATED_SHARE * design.items)]
    ratings = study.ratings[study.ratings["item"].isin(rated) & (study.ratings["pool"] == "a")]
    results = analyze(ratings, study.judgments, items=study.items, seed=seed, **_fixed(case))
    mean = everyone.figures["mean", "a", "", ""]
    for method, query in (
        ("venire", "metric == 'ppi_mean'"),
        ("naive", "metric == 'mean' and pool == ''"),
    ):
        row = results.query(query).squeeze()
        yield "covers ppi_mean/a//neutral", method, row["low"] <= mean <= row["high"]


def run(case: Case, studies: int, *, with_few_ratings: bool) -> pd.DataFrame:
    everyone = population(case)
    kinds = (trial, few_ratings_trial) if with_few_ratings else (trial,)
    records = [
        each for seed in range(studies) for kind in kinds for each in kind(case, everyone, seed)
    ]
    table = pd.DataFrame(records, columns=["check", "method", "outcome"]).astype({"outcome": float})
    return table.groupby(["check", "method"])["outcome"].agg(share="mean", studies="size")
