"""Judges fitted to the US and Chinese ratings of the silhouettes, from the images alone.

    python -m benchmarks.fitted_judge SOURCE HOME [--only fit|promises|speed]

SOURCE is the folder that examples/silhouettes/README.md describes. HOME becomes VENIRE_HOME. The
first run embeds the images there, which takes minutes, and later runs find them in the cache.
"""

import argparse
import io
import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from examples.silhouettes.build import build
from venire.annotation.images import for_models
from venire.encoders import IMAGE_ENCODER, EmbeddingCache, Encoder
from venire.fitting import load_judge
from venire.stats import analyze_in_full
from venire.stats.dependence import link_groups
from venire.stats.fitting.learning import Examples, PoolFit, Settings, fit_pools
from venire.stats.fitting.similarity import fit_region, near_duplicates

DRAWS, SHUFFLES, TIMED_IMAGES, ROUNDS = 10, 20, 16, 2
PICTURES = sorted((Path(__file__).parents[1] / "venire/demo/pictures").glob("*.webp"))


def venire(home: Path, *arguments: object) -> str:
    command = [sys.executable, "-m", "venire", *map(str, arguments)]
    variables = os.environ | {"VENIRE_HOME": str(home)}
    return subprocess.run(
        command, env=variables, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def prepare(source: Path, home: Path) -> None:
    if not (home / "judge.venire").exists():
        build(source, home / "study", 583)
        venire(home, "load", home / "study/study.yaml")
        venire(home, "import", "silhouettes", home / "study/norms.csv")
        venire(home, "fit", "silhouettes", "--encoder", "images", "--out", home / "judge.venire")


def fit(home: Path) -> None:
    """Times the whole command with the embeddings cached, and reads the study's report."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    print(venire(home, "fit", "silhouettes", "--encoder", "images", "--out", home / "judge.venire"))
    print(f"CPU seconds: {sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before:.1f}")
    results = pd.read_csv(io.StringIO(venire(home, "report", "silhouettes", "--format", "csv")))
    shown = results[results["metric"].isin(["pearson", "orientation", "annotators_worth"])]
    print(
        shown.dropna(subset="judge").drop(columns=["slice", "note"]).round(3).to_string(index=False)
    )


def promises(home: Path) -> None:
    """Tries the intervals, the forecast and shuffled ratings on items that no fit has seen."""
    items, norms = (pd.read_csv(home / f"study/{name}.csv") for name in ("items", "norms"))
    encoder = Encoder.named(IMAGE_ENCODER, cache=EmbeddingCache.in_home(home))

    def embed(paths: list[Path]) -> np.ndarray:
        return encoder.embed_images([lambda path=path: for_models(path) for path in paths])

    x = embed([home / "study" / image for image in items["image"]])
    declared = pd.factorize(items["group"])[0]
    groups = link_groups(np.arange(len(x)), [declared, near_duplicates(x) + len(x)])
    means = norms.pivot(index="item", columns=["question", "pool"], values="mean").loc[
        items["item"]
    ]

    def fit_on(rows: np.ndarray, y: np.ndarray, curve: bool = False) -> PoolFit:
        settings = Settings("scale", (1, 9), embeddings=("x",), with_learning_curve=curve)
        return fit_pools({"": Examples({"x": x[rows]}, y[rows, None])}, groups[rows], settings)[""]

    rng = np.random.default_rng(0)
    orders = [np.argsort(rng.random(len(x))[groups], kind="stable") for _ in range(DRAWS)]
    fold = rng.permutation(len(x))[groups] % 5
    regions = [fit_region(x[fold != each], groups[fold != each]) for each in range(5)]
    is_unlike = np.array([region.excludes(x) for region in regions])[fold, np.arange(len(x))]
    for name, column in means.items():
        y, passed, covered = column.to_numpy(), *np.zeros((2, len(x)), bool)
        on_cards = []
        for new in (fold == each for each in range(5)):
            predictor = (fitted := fit_on(~new, y)).predictor
            on_cards.append(fitted.figures.passed)
            bounds = predictor.predict({"x": x[new]}).bounds
            passed[new] = predictor.is_narrow(bounds) & ~is_unlike[new]
            covered[new] = (bounds[:, 0] <= y[new]) & (y[new] <= bounds[:, 1])
        early = [fit_on(order[:100], y, curve=True).figures for order in orders]
        now, told = np.mean([(e.r or 0, e.r_with_100_more or e.r or 0) for e in early], axis=0)
        later = np.mean([fit_on(order[:200], y).figures.r or 0 for order in orders])
        print(
            f"{name}: {passed.mean():.0%} pass, where the cards say {np.mean(on_cards):.0%},"
            f" and {covered[passed].mean():.1%} of those are covered."
            f" r from 100 items {now:.2f}, foretold for 200 {told:.2f}, found {later:.2f}."
        )
    other = np.mean([region.excludes(embed(PICTURES)) for region in regions])
    print(f"Called unlike: {is_unlike.mean():.1%} of new silhouettes, {other:.0%} of the demo's.")

    own, found = norms.query("question == 'valence' and pool == 'US'").set_index("item"), []
    for _ in range(SHUFFLES):
        shuffled = own.iloc[rng.permutation(len(own))].assign(item=items["item"].to_numpy())
        result = fit_on(np.arange(len(x)), shuffled["mean"].to_numpy())
        judged = items[["item"]].assign(judge="fitted", question="valence", value=result.values)
        tables = {"norms": shuffled.reset_index(drop=True), "items": items[["item", "group"]]}
        decided = (
            analyze_in_full(None, judged, **tables, resamples=200).decisions["decision"].item()
        )
        found.append((decided, result.figures.beats_control))
    print(
        "Shuffled, by decision and whether it beats the control:", pd.Series(found).value_counts()
    )


def speed(home: Path) -> None:
    """Compares scoring with embedding alone by plain transformers, in batches of 16."""
    import torch
    import transformers

    paths = sorted((home / "study/images").iterdir())[:TIMED_IMAGES]
    model = transformers.AutoModel.from_pretrained(IMAGE_ENCODER).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(IMAGE_ENCODER)
    judge = load_judge(home / "judge.venire")

    @torch.inference_mode()
    def plain(some: list[Path]) -> None:
        images = [Image.open(path).convert("RGB") for path in some]
        model.get_image_features(**processor(images=images, return_tensors="pt"))

    ways: dict[str, Callable[[list[Path]], object]] = {
        "plain transformers": plain,
        "Venire": lambda some: judge.score([{"image": path} for path in some]),
    }
    for run in ways.values():
        run(paths[:1])
    for _ in range(ROUNDS):
        for name, run in ways.items():
            start = time.process_time()
            run(paths)
            print(f"{name}: {len(paths) / (time.process_time() - start):.2f} images a CPU second")


def main() -> None:
    parts = {each.__name__: each for each in (fit, promises, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("home", type=Path)
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    prepare(given.source, given.home)
    for name, part in parts.items():
        if given.only in (None, name):
            part(given.home)


if __name__ == "__main__":
    main()
