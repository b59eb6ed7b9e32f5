"""Do the intervals of `score_systems` cover the truth? `python -m benchmarks.system_scores`

Everything is simulated. A prompt has two responses, which share its difficulty. Raters differ in
leniency, and three rate each response. The truth is the figure of one very large study with a
new rater for each rating. CIDEr depends on the number of items, so its truth is its mean.
"""

import sys
import time

import numpy as np
import pandas as pd
from scipy.special import expit

from venire.stats import Scale, score_systems

CASES = [(20, 6), (100, 20)]  # prompts and raters
WORDS = np.array([f"{a}{b}{c}" for a in "bdklmnst" for b in "aeiou" for c in "gprvz"])
FREQUENCY = 1 / np.arange(1, len(WORDS) + 1) / (1 / np.arange(1, len(WORDS) + 1)).sum()
FIVE = Scale("ordinal", (1, 2, 3, 4, 5))
SCALES = {
    "quality": FIVE,
    "culture": Scale("nominal", ("fine", "offensive")),
    "culture.category": Scale("nominal", ("food", "dress")),
    "culture.severity": FIVE,
    "errors.omission": Scale("nominal", ("no", "yes")),
    "correct": Scale("nominal", ("no", "yes")),
}
KEYS = ["system", "question", "label", "metric"]


def responses(draw: np.random.Generator, prompts: int) -> pd.DataFrame:
    """`writer` is overconfident; `chooser` answers in a word and is perfectly calibrated."""
    rows = []
    for prompt in range(prompts):
        ease, reference = draw.normal(), draw.choice(WORDS, draw.integers(6, 16), p=FREQUENCY)
        for _ in range(2):
            merit = ease + draw.normal(0, 0.5)
            kept = draw.random(len(reference)) < expit(1.2 + merit)
            said = np.where(kept, reference, draw.choice(WORDS, len(reference), p=FREQUENCY))
            texts = " ".join(said[: len(said) - draw.binomial(2, 0.2)]), " ".join(reference)
            rows.append(("writer", prompt, *texts, expit(1 + merit), merit))
            choice = "a" if draw.random() < expit(merit) else "b"
            rows.append(("chooser", prompt, choice, "a", expit(merit), merit))
    columns = ["system", "group", "response", "reference", "confidence", "merit"]
    return pd.DataFrame(rows, columns=columns).reset_index(names="item")


def rate(draw: np.random.Generator, items: pd.DataFrame, raters: int | None) -> pd.DataFrame:
    items = items[items["system"] == "writer"]
    rater = np.arange(3 * len(items))
    if raters:
        rater = draw.random((len(items), raters)).argsort(axis=1)[:, :3].ravel()
    seen = items["merit"].repeat(3).to_numpy() + draw.normal(0, 0.4, rater.max() + 1)[rater]

    def felt() -> np.ndarray:
        return seen + draw.normal(0, 0.7, len(rater))

    offensive = felt() < -1.8
    answers = {
        "quality": np.clip(np.round(3.4 + 0.8 * felt()), 1, 5),
        "culture": np.where(offensive, "offensive", "fine"),
        "culture.category": np.where(offensive, draw.choice(["food", "dress"], len(rater)), None),
        "errors.omission": np.where(felt() < -0.7, "yes", "no"),
        "correct": np.where(felt() > 0, "yes", "no"),
    }
    forms = pd.DataFrame({"item": items["item"].repeat(3), "rater": rater, "pool": "p", **answers})
    return forms.melt(["item", "rater", "pool"], var_name="question").dropna()


def study(seed: int, prompts: int, raters: int | None, resamples: int) -> pd.DataFrame:
    draw = np.random.default_rng(seed)
    items = responses(draw, prompts)
    ratings = rate(draw, items, raters)
    results = score_systems(items, ratings, scales=SCALES, resamples=resamples, seed=seed)
    is_shown = (results["system"] == "writer") | (results["metric"] == "calibration_error")
    return results[is_shown].set_index(KEYS)


def main(studies: int) -> None:
    start, truth = time.process_time(), study(10**6, 12_000, None, 0)["value"]
    truth["chooser"] = 0  # by construction; an estimate would be a little above
    table = {"truth": truth.round(3)}
    for prompts, raters in CASES:
        runs = pd.concat(study(seed, prompts, raters, 300) for seed in range(studies))
        target = truth.reindex(runs.index).to_numpy(copy=True)
        is_cider = runs.index.get_level_values("metric") == "cider"
        target[is_cider] = runs["value"][is_cider].mean()
        covered = (runs["low"] <= target) & (target <= runs["high"])
        table[f"{prompts} prompts, {raters} raters"] = 100 * covered.groupby(KEYS).mean().round(3)
    print(pd.DataFrame(table).to_string())
    print(f"{studies} studies a case, {time.process_time() - start:.0f} CPU seconds")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
