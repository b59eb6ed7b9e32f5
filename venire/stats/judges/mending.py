"""Whether one judge mends more of another's misses than it breaks, beyond chance."""

import numpy as np
import scipy

from venire.stats.dependence import Dependence
from venire.stats.uncertainty import intervals
from venire.stats.uncertainty.item_values import ItemValues
from venire.stats.uncertainty.resampling import Resampler

RESAMPLES = 1000


def mending_p_value(changes: np.ndarray, dependence: Dependence) -> float:
    """Returns the two-sided p of a sign test, which is exact however few the items are.

    `changes` is 1 for each item that was mended, -1 if broken, 0 if neither and NaN if it was not
    compared. Related items cast one vote together. Where systems or prompts cut across the groups,
    the change must also stand out from how much those differ.

    >>> eight_to_one = np.array([1.0] * 8 + [-1] + [0] * 21)
    >>> round(mending_p_value(eight_to_one, Dependence(np.arange(30))), 3)
    0.039
    >>> mending_p_value(eight_to_one, Dependence(np.arange(30) // 4))
    1.0
    """
    votes = np.bincount(dependence.groups, np.nan_to_num(changes))
    fewer, more = sorted([int((votes > 0).sum()), int((votes < 0).sum())])
    if ((votes > 0).sum() - (votes < 0).sum()) * votes.sum() <= 0:
        return 1.0  # most groups point one way, and most items the other
    p = min(2 * float(scipy.special.bdtr(fewer, fewer + more, 0.5)), 1.0)
    if dependence.crossed:
        sample = dependence.sample(~np.isnan(changes), Resampler(RESAMPLES, 0), "")
        with np.errstate(all="ignore"):
            net = sample.mean(ItemValues(changes))
            if not intervals.why_no_interval(net):
                p = max(p, intervals.standard_errors(net).p_value(net.value, 0))
    return p
