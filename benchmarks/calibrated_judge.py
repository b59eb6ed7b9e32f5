"""Judges fitted from other judges' scores, on held-out items of public rating sets.

    python -m benchmarks.calibrated_judge FOLDER

Each set is a subfolder with ratings.csv, judges.csv and perhaps items.csv. Groups of items are
split into five folds, five times over, and every figure is on the fold that was not fitted on.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from venire.stats.fitting.held_out import correlation
from venire.stats.fitting.learning import Examples, Settings, fit_pools

FOLDS, SPLITS = 5, 5
CONFIDENCE = 0.9
ALL = "all together"


def held_out(table: pd.DataFrame, span: tuple[float, float], two_labels: bool) -> dict[str, float]:
    """`table` has a row for each item, and a column of scores for each judge."""
    scores, means = table.drop(columns=["mean", "group"]).to_numpy(), table["mean"].to_numpy()
    group, names = pd.factorize(table["group"])
    kind = "two labels" if two_labels else "scale"
    settings = Settings(kind, span, CONFIDENCE, with_learning_curve=False)
    value, low, high, constant = np.empty((4, SPLITS, len(table)))
    narrow = np.empty(value.shape, bool)
    for split in range(SPLITS):
        fold = np.random.default_rng(split + 1).permutation(len(names))[group] % FOLDS
        for held in (fold == each for each in range(FOLDS)):
            examples = Examples({"scores": scores[~held]}, means[~held, None])
            fit = fit_pools({"pool": examples}, group[~held], settings)["pool"]
            new = fit.predictor.predict({"scores": scores[held]})
            value[split, held], (low[split, held], high[split, held]) = new.values.T, new.bounds.T
            narrow[split, held] = fit.predictor.is_narrow(new.bounds) & fit.figures.beats_control
            constant[split, held] = np.median(means[~held])
    covered = (low - 1e-9 <= means) & (means <= high + 1e-9)
    reach = (span[1] - span[0]) * (1 / 2 if two_labels else 1 / 8)
    at_low, at_high = means <= span[0] + reach, means >= span[1] - reach
    too_high, too_low = narrow & (low - 1e-9 > means), narrow & (high + 1e-9 < means)
    return {
        "items": len(table),
        "coverage": covered.mean(),
        "mae": np.abs(value - means).mean(),
        "raw_mae": np.abs(np.nanmean(scores, axis=1) - means).mean(),
        "r": np.mean([correlation(each[:, None], means[:, None]) for each in value]),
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
    results = []
    for (question, pool), rows in table.groupby(["question", "pool"]):
        wide = rows.pivot(index=["item", "group", "mean"], columns="judge", values="score")
        chosen = {judge: [judge] for judge in wide} | ({ALL: [*wide]} if wide.shape[1] > 1 else {})
        for name, judges in chosen.items():
            own = wide[judges].dropna(how="all").reset_index(["group", "mean"])
            keys = {"set": folder.name, "question": question, "pool": pool, "judge": name}
            results.append(keys | held_out(own, span, two_labels))
    return pd.DataFrame(results)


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
