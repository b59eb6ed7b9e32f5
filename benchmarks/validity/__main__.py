"""Are the sentences true, and do the intervals cover? Run: python -m benchmarks.validity"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import click
import pandas as pd

from benchmarks.validity import sentences
from benchmarks.validity.cases import CASES
from benchmarks.validity.rare_harm import check_rare_harms
from benchmarks.validity.targets import TARGETS, check_cases
from benchmarks.validity.trials import run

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
@click.argument("names", nargs=-1, type=click.Choice([*CASES, *sentences.CASES, "rare_harms"]))
@click.option("--studies", default=500, show_default=True, help="Simulated studies for each case.")
@click.option("--processes", default=2, show_default=True)
@click.option("--out", type=click.Path(path_type=Path), help="Save the designs' shares as CSV.")
def main(names: tuple[str, ...], studies: int, processes: int, out: Path | None) -> None:
    """Run the named designs and topics, or all of them."""
    with ProcessPoolExecutor(processes) as executor:
        for topic, cases in sentences.CASES.items():
            if topic in names or not names:
                print(f"Running {topic}", file=sys.stderr)
                show(f"Sentences: {topic}", check_cases(cases, studies, executor))
        running = {
            name: executor.submit(run, case, studies, with_few_ratings=name == "close")
            for name, case in CASES.items()
            if name in names or not names
        }
        if running:
            table = pd.concat({name: job.result() for name, job in running.items()}, names=["case"])
            if out:
                table.round(4).to_csv(out)
            report(table["share"])
    if "rare_harms" in names or not names:
        show("Rare harms", check_rare_harms(studies))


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
        missed = figures[~figures["share"].round(4).between(*TARGETS["covers"])]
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
