"""Draws the fitted judges' held-out judgments of arousal against each country's means.

venire export silhouettes --table judgments --out judgments.csv
python examples/silhouettes/picture.py judgments.csv silhouettes/norms.csv fitted-judges.png
"""

import argparse
import io
from itertools import product
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from PIL import Image

from venire.palette import pool_colour

PEOPLE = {"US": "the US", "CN": "China"}
CREDIT = (
    "Arousal of 583 silhouettes, each judged by a fit that had not seen it."
    " Ratings: BASS, Kawai, Lukács and Ansorge (2021), CC BY 4.0."
)


def draw(judgments: Path, norms: Path, out: Path) -> None:
    said, felt = (pd.read_csv(path).query("question == 'arousal'") for path in (judgments, norms))
    said = said.pivot(index="item", columns="judge", values="value")
    felt = felt.pivot(index="item", columns="pool", values="mean").loc[said.index]
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    figure.get_layout_engine().set(wspace=0.08)
    panels = figure.subplots(1, 4, sharex=True, sharey=True)
    for axes, (judge, pool) in zip(panels, product(PEOPLE, PEOPLE), strict=True):
        x, y, is_own = said[f"fitted-{judge}"], felt[pool], judge == pool
        colour = pool_colour(list(PEOPLE).index(pool)) if is_own else "#8a9099"
        axes.axline((5, 5), slope=1, color="#c9ced6", linewidth=1, zorder=0)
        axes.scatter(x, y, s=9, color=colour, alpha=0.55, linewidths=0)
        axes.set_title(f"r = {x.corr(y):.2f}", fontsize=14, weight="bold" if is_own else "normal")
        axes.set(xlabel=f"The judge for {PEOPLE[judge]}", ylabel=f"People in {PEOPLE[pool]}")
        axes.set(xlim=(2, 8), ylim=(2, 8), xticks=[3, 5, 7], yticks=[3, 5, 7], aspect="equal")
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(CREDIT, fontsize=9, color="#555c66")
    figure.savefig(drawn := io.BytesIO(), dpi=140)
    Image.open(drawn).convert("RGB").quantize(64).save(out, optimize=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("judgments", "norms", "out"):
        parser.add_argument(name, type=Path)
    draw(**vars(parser.parse_args()))
