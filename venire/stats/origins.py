"""Does a judge's lean follow where its model was made?"""

from collections import defaultdict

import numpy as np

from venire.stats.estimate import Estimate, combine
from venire.stats.judge_fit import judge_scores
from venire.stats.pool import Pool
from venire.stats.question import Judge, Question
from venire.stats.reliability import pool_scores
from venire.stats.results import Sheet
from venire.stats.tilt import lean

THESE_JUDGES = "holds for these judges, not for all models of an origin"


def compare_origins(sheet: Sheet, question: Question, first: Pool, second: Pool) -> None:
    by_origin = defaultdict(list)
    for judge in question.judges:
        if judge.origin and not (judge.baseline or judge.persona) and judge.answered.any():
            by_origin[judge.origin].append(judge)
    for origin, judges in sorted(by_origin.items()):
        ((tilt, orientation),) = _mean_leans(question, first, second, judges)
        page = _about(sheet, judges).about(judge=f"origin={origin}")
        page.add("origin_tilt", tilt)
        page.add("origin_orientation", orientation)
    home, away = (
        [
            judge
            for origin, judges in by_origin.items()
            if _is_named(origin, pool)
            for judge in judges
        ]
        for pool in (first, second)
    )
    if home and away:
        at_home, abroad = _mean_leans(question, first, second, home, away)
        page = _about(sheet, home + away)
        page.add("origin_tilt_gap", at_home[0] - abroad[0])
        page.add("origin_orientation_gap", at_home[1] - abroad[1])


def _is_named(origin: str, pool: Pool) -> bool:
    return origin.casefold() == pool.name.casefold()


def _about(sheet: Sheet, judges: list[Judge]) -> Sheet:
    names = ", ".join(judge.name for judge in judges)
    simulated = any(judge.simulated for judge in judges)
    return sheet.about(simulated=simulated, caveat=f"over {names}").about(caveat=THESE_JUDGES)


def _mean_leans(
    question: Question, first: Pool, second: Pool, *panels: list[Judge]
) -> list[tuple[Estimate, Estimate]]:
    """Each panel's mean tilt and orientation, on the items that every judge answered."""
    answered = np.all([judge.answered for panel in panels for judge in panel], axis=0)
    sample = question.sample(first.rated & second.rated & answered)
    pools = pool_scores(first, sample), pool_scores(second, sample)
    means = []
    for panel in panels:
        leans = (lean(judge_scores(judge, sample), *pools) for judge in panel)
        tilts, orientations = zip(*((each.tilt, each.orientation) for each in leans), strict=True)
        means.append((combine(_average, *tilts), combine(_average, *orientations)))
    return means


def _average(*parts: np.ndarray) -> np.ndarray:
    return np.mean(parts, axis=0)
