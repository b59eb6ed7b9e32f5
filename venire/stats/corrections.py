"""The estimators that have changed since releases were first made.

Whoever changes how a figure is computed adds an entry at the end, and never removes one. Verifying
an older release then reports that figure as corrected, with the reason, instead of failing it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Correction:
    reason: str
    """A sentence for researchers, which says which versions of Venire had the fault."""
    figures: tuple[str, ...] = ()
    """Metrics, or for a table without a metric column its name, such as `contested`. Empty: any."""
    columns: tuple[str, ...] = ()
    """The columns that move. Empty: any."""

    def explains(self, figure: str, column: str) -> bool:
        return figure in (self.figures or [figure]) and column in (self.columns or [column])


CORRECTIONS = [
    Correction(
        "Venire 0.1.0 took a pool's use of the scale for its taste. Orientation is now measured on "
        "a latent scale, with each pool's own thresholds.",
        (
            *("orientation", "orientation_change", "origin_orientation", "origin_orientation_gap"),
            *("tilt_calibration", "tilt_orientation"),
        ),
    ),
    Correction(
        "Venire 0.1.0 could say that pools with one taste rank items differently, and that pools "
        "agree when one flags far more often. Verdicts now rest on the correlation of latent "
        "tastes and on the risk ratio.",
        ("verdicts", "pools_differ"),
    ),
    Correction(
        "Venire 0.1.0 called items contested on which pools only use the scale differently. An "
        "item's gap must now exceed what one shared taste would give.",
        ("contested", "contested_items"),
    ),
    Correction(
        "The permutation test of Venire 0.1.0 rejected too often between a small pool and a large "
        "one. Its statistic is now studentised, and it is not run on too few annotators to pass.",
        ("permutation_p",),
        ("value", "p"),
    ),
    Correction(
        "Venire 0.1.0 could fit a calibration map and test it on items that share an image, a "
        "prompt or a source item. Such items now stay in one fold.",
        ("mae_isotonic", "mae_linear", "mae_temperature"),
    ),
    Correction(
        "Venire 0.1.0 compared pools on ratings that were added to break ties, which makes like "
        "pools seem to differ. Such ratings are now left out of these figures.",
        (
            *("pearson_ceiling", "pearson_disattenuated", "xrr_normalized"),
            *("mean_difference", "spread_ratio"),
        ),
        ("value",),
    ),
    Correction(
        "On an undeclared scale, Venire 0.1.0 could take a judge's fractions for further points, "
        "which lowered its agreement. The annotators' answers now set the step.",
        (
            *("accuracy", "accuracy_change", "cohen_kappa", "gwet_ac", "top_two_share"),
            *("top_two_share_change", "distributions", "item_means"),
        ),
        ("value", "n", "majority", "count", "share"),
    ),
    Correction(
        "Venire 0.1.0 resampled related items apart, and let one unusual annotator widen both "
        "sides of an interval. Intervals and their p-values have moved, but not these estimates.",
        columns=("low", "high", "p"),
    ),
    Correction(
        "Venire 0.1.0 corrected each metric's tests apart, so a report often had a false "
        "headline. All its sentences are now one family.",
        columns=("q",),
    ),
    Correction(
        "Venire 0.1.0 fitted a prediction-powered mean to the very ratings that correct it, which "
        "understates its error with few rated items. The fit now leaves each group out in turn.",
        ("ppi_mean",),
    ),
]
