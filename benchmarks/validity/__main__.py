"""Do the intervals and tests keep their promises? Run: python -m benchmarks.validity"""

import sys
from pathlib import Path

import click
import pandas as pd

from benchmarks.validity.cases import CASES
from benchmarks.validity.plans import check_plans
from benchmarks.validity.trials import run

COVERAGE_TARGET = (0.92, 0.98)
COVERED = {
    "α": "krippendorff_alpha/a//",
    "`pearson`": "pearson/a/b/",
    "`mean_difference`": "mean_difference/a/b/",
    "`mae`": "mae/a//leaning",
    "`bias`": "bias/a//leaning",
    "`tilt`": "tilt/a/b/leaning",
    "`orientation`": "orientation/a/b/leaning",
}
BY_JUDGE = ("venire", "interval alone", "naive tilt", "naive tilt_stretched", "naive orientation")
BY_POOLS = (
    *("called different", "permutation test rejects", "called alike"),
    *("any item contested", "false-discovery rate", "planted items found"),
)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*CASES, "plans"]))
@click.option("--studies", default=500, show_default=True, help="Simulated studies for each case.")
@click.option("--out", type=click.Path(path_type=Path), help="Save every share as CSV.")
def main(names: tuple[str, ...], studies: int, out: Path | None) -> None:
    """Run the named cases, or all of them."""
    shares = {}
    for name in CASES:
        if name in names or not names:
            print(f"Running {name}", file=sys.stderr)
            shares[name] = run(CASES[name], studies, with_few_ratings=name == "close")
    if shares:
        table = pd.concat(shares, names=["case"])
        if out:
            table.round(4).to_csv(out)
        report(table["share"])
    if "plans" in names or not names:
        show("Plans", check_plans(studies))


def report(shares: pd.Series) -> None:
    def cell(case: str, check: str, method: str = "") -> str:
        """One method's share, or Venire's with the naive one in brackets."""
        if (ours := shares.get((case, check, method or "venire"))) is None:
            return ""
        naive = None if method else shares.get((case, check, "naive"))
        return f"{100 * ours:.1f}" + ("" if naive is None else f" ({100 * naive:.1f})")

    def table(title: str, columns: dict[str, tuple[str, ...]]) -> None:
        rows = [
            [case.title, *(cell(name, *keys) for keys in columns.values())]
            for name, case in CASES.items()
        ]
        show(f"{title}, %", [["case", *columns], *(row for row in rows if any(row[1:]))])

    table("Coverage", {title: (f"covers {key}",) for title, key in COVERED.items()})
    for check in ("neutral called oriented", "leaning found"):
        table(check.capitalize(), {method: (check, method) for method in BY_JUDGE})
    table("Identical pools", {check: (check,) for check in BY_POOLS})
    show("Coverage of every figure, %", _every_figure(shares))


def _every_figure(shares: pd.Series) -> list[list[str]]:
    rows = [["case", "figures", "mean", "within 92-98", "outside (worst of each metric)"]]
    ours = shares.xs("venire", level="method").reset_index()
    ours = ours[ours["check"].str.startswith("covers ")]
    ours["metric"] = ours["check"].str.extract(r"covers (\w+)")
    for name, figures in ours.groupby("case", sort=False):
        missed = figures[~figures["share"].round(4).between(*COVERAGE_TARGET)]
        worst = missed.sort_values("share", key=lambda share: -abs(share - 0.95))
        listed = (
            f"`{row.metric}` {100 * row.share:.1f}"
            for row in worst.drop_duplicates("metric").itertuples()
        )
        counts = len(figures), f"{100 * figures['share'].mean():.1f}", len(figures) - len(missed)
        rows.append([CASES[name].title, *map(str, counts), ", ".join(listed)])
    return rows


def show(title: str, rows: list[list[str]]) -> None:
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


if __name__ == "__main__":
    main()
