"""Figures on public rating sets, against other libraries' values and published ones."""

import json

import pandas as pd
import pytest

from venire.stats import analyze, analyze_in_full

KEYS = ["question", "metric", "pool", "versus", "judge"]
SETS = [
    "generated-images",
    "memes",
    "offensiveness",
    "prompt-quality",
    "review-stars",
    "silhouettes",
]


def read(path):
    if not path.exists():
        return None
    return pd.read_csv(path, dtype={"item": str, "rater": str, "pool": str})


@pytest.mark.parametrize("name", SETS)
def test_reference_figures_are_reproduced(real_data, name):
    folder = real_data / name
    expected = json.loads((folder / "expected.json").read_text())
    published = expected.get("published", {})
    results = analyze(
        read(folder / "ratings.csv"),
        read(folder / "judges.csv"),
        items=read(folder / "items.csv"),
        level=expected["level"],
        resamples=200,
        epsilon=published.pop("epsilon", 0.1),
    )
    found = results.set_index(KEYS).sort_index()
    for row in expected["results"]:
        figure = found.loc[tuple(row[key] for key in KEYS)].squeeze()
        assert figure["value"] == pytest.approx(row["value"], abs=1e-8), row
        assert figure["low"] < figure["value"] < figure["high"], row
    for metric, by_judge in published.items():
        values = results[results["metric"] == metric].set_index("judge")["value"]
        assert values.to_dict() == pytest.approx(by_judge, abs=0.00501), metric
    assert (results["note"][results["value"].isna()] != "").all()


def test_published_norms_agree_on_valence_and_not_on_arousal(real_data):
    analysis = analyze_in_full(None, norms=read(real_data / "silhouettes" / "norms.csv"))
    pearson = analysis.results.query("metric == 'pearson'").set_index("question")["value"]
    assert pearson.to_dict() == pytest.approx({"valence": 0.94, "arousal": 0.28}, abs=0.005)
    verdicts = analysis.verdicts.set_index("question")["verdict"]
    assert verdicts["arousal"] == "rank_differently"
    assert verdicts["valence"] in {"agree", "differ_in_scale_use"}
