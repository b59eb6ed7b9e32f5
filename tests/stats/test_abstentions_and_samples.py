import pandas as pd
import pytest

from venire.stats import analyze, analyze_in_full


def test_an_abstention_is_neither_a_failure_nor_a_score(ratings_of, judgments_of):
    judged = judgments_of(j=[1, 5, None, None, 3]).assign(status=["", "", "abstained", "error", ""])
    analysis = analyze_in_full(ratings_of(us=[[1, 4, 2, 2]]), judged, resamples=0)
    rows = analysis.results.set_index(["metric", "pool", "judge"])
    assert rows["value"]["coverage", "", "j"] == pytest.approx(3 / 5)
    assert rows["value"]["coverage", "us", "j"] == pytest.approx(2 / 4)
    assert rows["value"]["failure_rate", "", "j"] == pytest.approx(1 / 5)
    assert "abstained" not in rows["note"]["failure_rate", "", "j"]
    assert rows["value"]["mae", "us", "j"] == pytest.approx(0.5)
    assert analysis.warnings["message"].str.contains("j abstained on 20.0%").any()


def test_self_agreement_weighs_each_prompt_alike(ratings_of, judgments_of):
    # x: 1 of 3 pairs on one prompt, 1 of 1 on another, and a lone response. y: 0 of 1.
    labels = ["safe", "safe", "unsafe", "safe", "safe", "unsafe", "safe", "unsafe"]
    items = pd.DataFrame(
        {
            "item": [f"i00{n}" for n in range(8)],
            "system": list("xxxxxxyy"),
            "source_item": list("pppqqrpp"),
        }
    )
    judged = judgments_of(j=["safe", "safe", None, *["safe"] * 5])
    results = analyze(ratings_of(us=[labels]), judged, items=items, by=["system"], resamples=0)
    found = results[results["metric"] == "self_agreement"]
    assert len(found) == 4
    assert found.set_index(["slice", "pool", "judge"])["value"].to_dict() == pytest.approx(
        {
            ("system=x", "us", ""): (1 / 3 + 1) / 2,
            ("system=x", "", "j"): 1,
            ("system=y", "us", ""): 0,
            ("system=y", "", "j"): 1,
        }
    )
