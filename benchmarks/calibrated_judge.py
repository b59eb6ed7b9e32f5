"""The calibrated judge on held-out items of public rating sets.

    python -m benchmarks.calibrated_judge FOLDER

Each set is a subfolder with ratings.csv, judges.csv and perhaps items.csv. Groups of items are
split into five folds, twenty times over, and every figure is on the fold that was not fitted on.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from venire.stats.prediction import fit_predictor

FOLDS, SPLITS = 5, 20
CONFIDENCE = 0.9


def held_out(table: pd.DataFrame, span: tuple[float, float], two_labels: bool) -> dict[str, float]:
    scores, means = table["score"].to_numpy(), table["mean"].to_numpy()
    group, names = pd.factorize(table["group"])
    value, low, high, constant = np.empty((4, SPLITS, len(table)))
    for split in range(SPLITS):
        fold = np.random.default_rng(split + 1).permutation(len(names))[group] % FOLDS
        for held in (fold == each for each in range(FOLDS)):
            predictor = fit_predictor(
                scores[~held],
                means[~held],
                group[~held],
                span=span,
                two_labels=two_labels,
                confidence=CONFIDENCE,
            )
            value[split, held], low[split, held], high[split, held] = predictor.predict(
                scores[held]
            )
            constant[split, held] = np.median(means[~held])
    covered = (low - 1e-9 <= means) & (means <= high + 1e-9)
    narrow = high - low <= (span[1] - span[0]) / 2 + 1e-9  # the default `max_width`
    reach = (span[1] - span[0]) * (1 / 2 if two_labels else 1 / 8)
    at_low, at_high = means <= span[0] + reach, means >= span[1] - reach
    too_high, too_low = narrow & (low - 1e-9 > means), narrow & (high + 1e-9 < means)
    return {
        "items": len(table),
        "coverage": covered.mean(),
        "mae": np.abs(value - means).mean(),
        "raw_mae": np.abs(scores - means).mean(),
        "no_judge_mae": np.abs(constant - means).mean(),
        "taken_off": narrow.mean(),
        "coverage_there": covered[narrow].mean() if narrow.any() else np.nan,
        "low_end_missed": too_high[:, at_low].mean() if at_low.any() else np.nan,
        "high_end_missed": too_low[:, at_high].mean() if at_high.any() else np.nan,
    }


def measure(folder: Path) -> pd.DataFrame:
    ratings = pd.read_csv(folder / "ratings.csv", dtype={"item": str})
    judged = pd.read_csv(folder / "judges.csv", dtype={"item": str})
    means = ratings.groupby(["question", "pool", "item"])["value"].mean().rename("mean")
    table = means.reset_index().merge(judged.rename(columns={"value": "score"}))
    table["group"] = table["item"]
    if (folder / "items.csv").exists():
        items = pd.read_csv(folder / "items.csv", dtype=str).set_index("item")
        table["group"] = table["item"].map(items["group"])
    span = float(ratings["value"].min()), float(ratings["value"].max())
    two_labels = ratings["value"].nunique() == 2
    keys = ["question", "pool", "judge"]
    return pd.DataFrame(
        {"set": folder.name, **dict(zip(keys, names, strict=True))}
        | held_out(rows, span, two_labels)
        for names, rows in table.groupby(keys)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    sets = sorted(path.parent for path in parser.parse_args().folder.glob("*/judges.csv"))
    if not sets:
        parser.error("no subfolder has a judges.csv")
    results = pd.concat(map(measure, sets))
    print(results.round(3).to_string(index=False))
    passing = results["coverage_there"].dropna()
    missed = results[["low_end_missed", "high_end_missed"]].max(axis=None)
    print(
        f"\nOf {len(results)} cases, {(results['mae'] < results['raw_mae']).sum()} beat the raw"
        f" judge's MAE, and {len(passing)} pass some items. On those items,"
        f" {(passing >= CONFIDENCE).sum()} cover {CONFIDENCE:.0%} or more."
        f" At most {missed:.1%} of the items at an end are missed."
    )


if __name__ == "__main__":
    main()
