"""A design's assumptions, measured on a pilot."""

import numpy as np
import pandas as pd

from venire.stats.errors import DataError
from venire.stats.inputs import check_tables
from venire.stats.pool import Pool
from venire.stats.pools.alpha import krippendorff_alpha
from venire.stats.pools.reliability import disattenuated, pool_scores
from venire.stats.question import Question, build_question
from venire.stats.scale import Scale
from venire.stats.scale_inference import infer_coding
from venire.stats.simulation.design import Design, PoolDesign
from venire.stats.uncertainty.intervals import rater_components
from venire.stats.uncertainty.resampling import Resampler


@np.errstate(all="ignore")
def design_from_pilot(ratings: pd.DataFrame, scale: Scale | None = None) -> Design:
    """Returns a design without judges that has a pilot's agreement, means and correlation.

    `ratings` has two pools' answers to one question, in the columns that `analyze` takes. `scale`
    declares the possible answers. Raises `DataError` if the pilot cannot show those figures.

    >>> from venire.stats import simulate
    >>> design = design_from_pilot(simulate(Design(points=7, correlation=0.8)).ratings)
    >>> design.points, round(design.correlation, 1)
    (7, 0.8)
    """
    tables = check_tables(ratings)
    questions, pools = (sorted(tables.ratings[key].unique()) for key in ("question", "pool"))
    if len(questions) != 1:
        raise DataError(f"a pilot has one question; choose from {', '.join(questions)}")
    if len(pools) != 2:
        raise DataError(f"a pilot has two pools, and this has {', '.join(pools)}")
    coding = infer_coding(questions[0], scale, None, tables.ratings["value"])
    points = coding.points
    if points is None or not coding.has_means or (points % 1).any():
        raise DataError(
            "a pilot's answers must be whole numbers on an ordered scale, or two labels"
        )
    question = build_question(tables, coding, Resampler(0, 0))
    first, second = question.pools
    designs = _pool_design(question, first), _pool_design(question, second)
    sample = question.sample(first.rated & second.rated)
    correlation = disattenuated(pool_scores(first, sample), pool_scores(second, sample))
    if correlation.reason:
        raise DataError(f"the pilot cannot say how the pools correlate: {correlation.reason}")
    return Design(
        points=int(coding.high - coding.low) + 1,
        correlation=float(np.clip(correlation.value, -0.99, 1)),
        pools=designs,
    )


def _pool_design(question: Question, pool: Pool) -> PoolDesign:
    sample, values = question.sample(pool.rated), pool.raw_ratings.value
    alpha = krippendorff_alpha(pool, sample, "ordinal")
    if alpha.reason:
        raise DataError(f"the pilot cannot say how well {pool.name} agrees: {alpha.reason}")
    # Raters add (the variance of their leniency) / (their number) to the variance of the mean.
    index = pool.raw_ratings.index
    added = rater_components(index, sample.mean(pool.mean).influence[index])[0].variance
    raters = index.effective_raters(np.ones(len(values)))
    noise = np.nanmean(pool.variance.values)
    return PoolDesign(
        name=pool.name,
        alpha=float(np.clip(alpha.value, 0.01, 0.98)),
        mean=float(values.mean() - question.coding.low + 1),
        sd=float(values.std()),
        leniency_share=float(min(added * raters / noise, 1)) if noise else 0.0,
    )
