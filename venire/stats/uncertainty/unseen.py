"""Allows for a kind of case that is too rare to be in the sample, and so in any resample."""

from dataclasses import replace

from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.resampling import Resampler


def with_unseen_cases(estimate: Estimate, step: float, resampler: Resampler) -> Estimate:
    """Adds the variance of one more item, whose value is `step` away from the others'.

    Without it, two judges or systems that differ on no rated item would seem surely equal. It
    fades with the square of the sample's size, so it hardly widens any other interval.
    """
    if estimate.reason:
        return estimate
    noise = resampler.normals[0] * step / estimate.units
    return replace(estimate, replicates=estimate.replicates + noise)
