"""Judges are computed together, and each must get the figures that it gets alone."""

import numpy as np
import pandas as pd
import pytest

from venire.stats import Design, JudgeDesign, PoolDesign, analyze_in_full, simulate

# These compare judges with each other.
OF_SEVERAL = ["gap_to_best", "tied_for_best", "failure_error_gap"]


def awkward_study():
    """Judges that are constant, constant on one pool's items, tied, or without some answers."""
    judges = tuple(JudgeDesign(name=name) for name in ("flat", "half", "holes", "local", "plain"))
    pools = tuple(PoolDesign(name=name, annotators=6) for name in "ab")
    study = simulate(Design(items=48, pools=pools, judges=judges), 3)
    ratings, judgments = study.ratings, study.judgments[["item", "judge", "question", "value"]]
    unrated = ratings["item"].unique()[:8]
    judge, value = judgments["judge"], judgments["value"]
    only_b = judgments["item"].isin(unrated)
    value = value.mask(judge == "half", (2 * value).round() / 2)
    value = value.mask((judge == "flat") | ((judge == "local") & ~only_b), 3)
    judgments = judgments.assign(value=value)[(judge != "holes") | (judgments.index % 4 > 0)]
    ratings = ratings[(ratings["pool"] == "b") | ~ratings["item"].isin(unrated)]
    return ratings, judgments


@pytest.mark.parametrize("level", ["ordinal", "nominal"])
@pytest.mark.parametrize("names", [["half", "holes", "plain"], ["flat", "half", "local"]])
def test_a_judge_has_the_same_figures_alone_as_among_others(level, names):
    ratings, judgments = awkward_study()
    if level == "nominal":
        judgments = judgments.assign(value=judgments["value"].round())

    def figures(*names):
        chosen = judgments[judgments["judge"].isin(names)]
        analysis = analyze_in_full(ratings, chosen, level=level, resamples=40)
        rows = analysis.results.query("judge != '' and metric not in @OF_SEVERAL")
        # The q of a test depends on how many there are.
        notes = rows["note"].str.replace(r"(; )?q [<=] [\d.]+", "", regex=True)
        return rows.assign(note=notes).sort_values(
            "judge", kind="stable"
        ), analysis.calibration_maps

    together = figures(*names)
    alone = [pd.concat(tables) for tables in zip(*map(figures, names), strict=True)]

    assert np.isfinite(together[0]["low"]).sum() > 30
    for ours, theirs in zip(together, alone, strict=True):
        pd.testing.assert_frame_equal(
            ours.reset_index(drop=True), theirs.reset_index(drop=True), rtol=1e-6, atol=1e-9
        )
