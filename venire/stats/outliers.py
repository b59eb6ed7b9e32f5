"""Names the one annotator on whom a pool's agreement turns, if there is one."""

import numpy as np

from venire.stats.alpha import krippendorff_alpha
from venire.stats.estimate import Estimate
from venire.stats.pool import Pool
from venire.stats.question import Question
from venire.stats.results import Sheet

MIN_RATERS = 4
MIN_ITEMS = 20
MIN_RISE = 0.05  # in α
MIN_SHARE = 0.65  # of the jackknife's variance


def warn_of_outlier(sheet: Sheet, question: Question, pool: Pool, alpha: Estimate) -> None:
    ratings = pool.ratings
    if ratings is None or alpha.reason or len(ratings.rater_names) < MIN_RATERS:
        return
    rater = ratings.assignments.rater
    shifts = np.bincount(rater, alpha.influence[ratings.assignments])
    worst = int(shifts.argmax())
    items = int((rater == worst).sum())
    if items < MIN_ITEMS or shifts[worst] ** 2 <= MIN_SHARE * (shifts @ shifts):
        return
    rest = ratings.only(rater != worst).as_pool(pool.name, pool.simulated, pool.ends)
    without = krippendorff_alpha(rest, question.sample(rest.rated), question.coding.level)
    if without.value - alpha.value >= MIN_RISE:
        sheet.warn(
            "outlying_rater",
            f"Annotator {ratings.rater_names[worst]} of {pool.name} agrees far less than the rest: "
            f"α is {alpha.value:.2f} with their {items:,} ratings and {without.value:.2f} without. "
            "That widens the intervals. Check whether it is careless work or a view of their own.",
        )
