"""Runs the studies that the planner proposes, to see whether they keep its promise."""

from dataclasses import replace

import numpy as np

from benchmarks.validity.cases import LEANING, A, B, both_pools
from venire.stats import Design, analyze, plan, simulate

ASSUMED = Design(judges=(replace(LEANING, baseline=""),))
GOALS = (
    ("orientation", ASSUMED, {"power": 0.8}),
    ("mean_difference", Design(pools=(A, replace(B, mean=3.25))), {"power": 0.8}),
    ("pearson", Design(), {"half_width": 0.1}),
    ("krippendorff_alpha", Design(), {"half_width": 0.05}),
)


def check_plans(studies: int) -> list[list[str]]:
    rows = [["figure", "goal", "items", "annotators a pool", "ratings an item", "achieved"]]
    for metric, design, goal in GOALS:
        best = plan(design, metric, **goal).iloc[0]
        sizes = [int(best[name]) for name in ("items", "annotators_per_pool", "ratings_per_item")]
        planned = replace(
            both_pools(design, annotators=sizes[1], ratings_per_item=sizes[2]), items=sizes[0]
        )
        low, high = np.array([_interval(planned, metric, seed) for seed in range(studies)]).T
        if "power" in goal:
            promise = f"power {goal['power']:.0%}", f"{np.mean((low > 0) | (high < 0)):.1%}"
        else:
            promise = f"half-width {goal['half_width']}", f"{np.mean(high - low) / 2:.3f}"
        rows.append([f"`{metric}`", promise[0], *map(str, sizes), promise[1]])
    return rows


def _interval(design: Design, metric: str, seed: int) -> tuple[float, float]:
    study = simulate(design, 1000 + seed)  # not the seeds that the planner tried
    results = analyze(study.ratings, study.judgments, seed=seed)
    first = results[results["metric"] == metric].iloc[0]
    return first["low"], first["high"]
