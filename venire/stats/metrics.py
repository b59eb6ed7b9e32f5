"""What is known of a metric by its name: its range, and the value that means "no effect"."""

import math

FALSE_DISCOVERY_RATE = 0.05
MAX_WORTH = 100  # stands for this many annotators or more
LABEL_METRICS = ("recall", "precision", "f1", "roc_auc", "average_precision")
FAILURE_GAPS = ("failure_mean_gap", "failure_spread_gap", "failure_error_gap")
# In the results, a dot and the attribute's name follow these.
OF_ATTRIBUTES = ("variance_attribute_leniency", "variance_attribute_taste")
VARIANCE_SHARES = (
    *("variance_item", "variance_pool_leniency", "variance_pool_taste", *OF_ATTRIBUTES),
    *("variance_scale_use", "variance_annotator", "variance_noise"),
)

# Shares that depend on raters and are often near 0 or 1, where a symmetric interval fits badly.
RATES = {
    "conflict_matching_rate",
    "label_rate",
    "pluralistic_accuracy",
    "tradeoff_sensitivity",
    "violation_rate",
    *LABEL_METRICS,
    *(f"human_{metric}" for metric in LABEL_METRICS),
    *(f"{metric}_at_threshold" for metric in ("recall", "precision", "flagged")),
}

SHARES = RATES | {
    "accuracy",
    "alt_test_advantage",
    "control_accuracy",
    "coverage",
    "exact_match",
    "failure_rate",
    "flip_rate",
    "human_accuracy",
    "modal_share",
    "raw_agreement",
    "self_agreement",
    "top_two_share",
    "verdict_flip_rate",
}

RANGES = {
    **dict.fromkeys(SHARES | {"calibration_error", "pearson_ceiling"}, (0.0, 1.0)),
    **dict.fromkeys(["bleu", "chrf"], (0.0, 100.0)),
    "cider": (0.0, 10.0),
    **dict.fromkeys(VARIANCE_SHARES, (0.0, 1.0)),
    **dict.fromkeys(
        ["overall_taste_correlation", "taste_within_groups", "taste_between_groups"], (-1.0, 1.0)
    ),
    **dict.fromkeys(["length_bias", "position_bias", "rare_recall_over_human"], (-1.0, 1.0)),
    **dict.fromkeys(
        ["cohen_kappa", "human_kappa", "human_pearson", "icc", "pearson", "spearman"], (-1.0, 1.0)
    ),
    **dict.fromkeys(["cronbach_alpha", "gwet_ac", "xrr"], (-math.inf, 1.0)),
    **dict.fromkeys(["krippendorff_alpha", "taste_correlation"], (-1.0, 1.0)),
    **dict.fromkeys(
        [
            "compression",
            "control_mae",
            "human_mae",
            "mae",
            "mae_isotonic",
            "mae_linear",
            "mae_temperature",
            "sd",
            "spread_ratio",
            "within_item_sd",
        ],
        (0.0, math.inf),
    ),
}

NULLS = {
    **dict.fromkeys(
        [
            "annotators_worth",
            "compression",
            "overall_taste_correlation",
            "risk_ratio",
            "spread_ratio",
            "taste_correlation",
            "xrr_normalized",
        ],
        1.0,
    ),
    **dict.fromkeys(
        [
            "accuracy_change",
            "accuracy_tilt",
            "bias",
            "bias_change",
            "cohen_kappa",
            "compression_change",
            "failure_error_gap",
            "failure_mean_gap",
            "failure_spread_gap",
            "gap_to_best",
            "krippendorff_alpha",
            "length_bias",
            "length_bias_over_human",
            "mae_change",
            "mae_over_human",
            "mean_difference",
            "orientation",
            "orientation_change",
            "origin_orientation",
            "origin_orientation_gap",
            "origin_tilt",
            "origin_tilt_gap",
            "pearson",
            "pearson_change",
            "position_bias",
            "tilt",
            "tilt_calibration",
            "tilt_change",
            "tilt_orientation",
            "tilt_stretched",
            "top_two_share_change",
            "variance_attribute_taste",
            "variance_pool_taste",
        ],
        0.0,
    ),
}
