"""`venire plan`: the size and cost of a study that meets a goal."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import pandas as pd

from venire.cli.console import open_output, out_option, refuse_overwriting, say
from venire.cli.options import file_pool_option, reading_options
from venire.problems import InputError, Problem
from venire.stats import DataError, Design, JudgeDesign, PoolDesign, Scale, design_from_pilot, plan
from venire.stats.simulation.design import MAX_JUDGES
from venire.stats.simulation.planning import ESTIMATORS, TASTE_SHARE, with_assumptions
from venire.tables.dataset import read_dataset
from venire.tables.messages import plural
from venire.tables.options import ReadOptions
from venire.tables.writing import write_table

DEFAULT_POWER = 0.9
DECIMALS = {"half_width": 3, "power": 3, "cost": 2}


@click.command("plan")
@click.option(
    "--metric",
    type=click.Choice(list(ESTIMATORS)),
    default="orientation",
    help="The figure that the study is for.",
)
@click.option("--half-width", type=float, help="Aim for a 95% interval of this half-width.")
@click.option(
    "--power",
    type=float,
    help=f"Aim for this chance of a claim.  [default: {DEFAULT_POWER}, if no half-width]",
)
@click.option(
    "--pilot",
    type=click.Path(path_type=Path),
    help="Ratings of one question by two pools, to take the assumptions from.",
)
@click.option("--points", type=int, help=f"The scale's points.  [default: {Design.points}]")
@click.option("--alpha", type=float, help=f"Each pool's alpha.  [default: {PoolDesign.alpha}]")
@click.option(
    "--correlation",
    type=float,
    help=f"How the pools' tastes correlate.  [default: {Design.correlation}]",
)
@click.option(
    "--gap", type=float, help="The gap between the pools' means, in scale points.  [default: 0]"
)
@click.option(
    "--leniency-share",
    type=float,
    help=f"The part of noise that is annotators' leniency.  [default: {PoolDesign.leniency_share}]",
)
@click.option(
    "--taste-share",
    type=float,
    help=f"The part of noise that is annotators' own taste.  [default: {TASTE_SHARE}]",
)
@click.option("--group-size", default=1, help="How many related items form a group.")
@click.option("--lean", default=JudgeDesign.lean, help="The judge's weight on one pool.")
@click.option(
    "--accuracy",
    default=JudgeDesign.accuracy,
    help="The judge's correlation with its blend of the pools.",
)
@click.option(
    "--probabilities",
    is_flag=True,
    help="The judge is read through token probabilities, not as whole answers.",
)
@click.option(
    "--judge-count",
    type=click.IntRange(0, MAX_JUDGES),
    default=5,
    help="How many judges the report has. One of them leans.",
)
@click.option("--question-count", default=1, help="How many questions the report has.")
@click.option("--cost-per-rating", default=0.05, help="The cost of one rating.")
@click.option("--cost-per-annotator", default=0.5, help="The cost of joining and reading.")
@click.option("--cost-per-item", default=0.0, help="The cost of making and judging an item.")
@click.option("--items-per-annotator", default=200, help="The most that one person rates.")
@click.option(
    "--format",
    "table_format",
    type=click.Choice(["text", "csv", "json"]),
    default="text",
    help="The output's format.",
)
@out_option
@file_pool_option
@reading_options
def command(
    *,
    metric: str,
    half_width: float | None,
    power: float | None,
    pilot: Path | None,
    points: int | None,
    alpha: float | None,
    correlation: float | None,
    gap: float | None,
    leniency_share: float | None,
    taste_share: float | None,
    group_size: int,
    lean: float,
    accuracy: float,
    probabilities: bool,
    judge_count: int,
    question_count: int,
    table_format: str,
    out: Path | None,
    options: ReadOptions,
    **costs: Any,
) -> None:
    """Say how many items, annotators and ratings a precision or a power takes, and the cost."""
    if pilot and points:
        raise InputError("--points is for a plan without a pilot, whose ratings fix the scale.")
    refuse_overwriting(out, pilot)
    try:
        design = _from_pilot(pilot, options) if pilot else Design(**_given(points=points))
        raters = _given(alpha=alpha, leniency_share=leniency_share, taste_share=taste_share)
        pools = tuple(replace(pool, **raters) for pool in _with_gap(design, gap))
        judge = JudgeDesign(
            name="judge", lean=lean, accuracy=accuracy, whole_answers=not probabilities
        )
        others = [replace(judge, name=f"judge-{n}") for n in range(1, judge_count)]
        design = replace(
            design,
            pools=pools,
            judges=(replace(judge, favours=pools[0].name), *others)[:judge_count],
            group_size=group_size,
            **_given(correlation=correlation),
        )
        table = plan(
            design,
            metric,
            half_width=half_width,
            power=DEFAULT_POWER if power is None and half_width is None else power,
            questions=question_count,
            **costs,
        )
    except DataError as error:
        raise InputError(f"No plan can be made: {error}.") from error
    assumed = _assumptions(with_assumptions(design), question_count)
    say(f"Plans for {metric}, cheapest first, from simulated studies. {assumed}")
    with open_output(out) as stream:
        stream.write(_render(table.dropna(axis="columns").round(DECIMALS), table_format))


def _given(**values: float | None) -> dict:
    return {name: value for name, value in values.items() if value is not None}


def _from_pilot(path: Path, options: ReadOptions) -> Design:
    dataset = read_dataset(path, options)
    for notice in dataset.notices:
        say(notice)
    if dataset.ratings.empty:
        raise InputError(Problem("has norms, and a pilot needs single ratings.", str(path)))
    questions = sorted(dataset.ratings["question"].unique())
    if len(questions) > 1:
        message = f"has the questions {', '.join(questions)}. Choose one with --questions."
        raise InputError(Problem(message, str(path)))
    known = dataset.answers.get(questions[0])
    return design_from_pilot(dataset.ratings, Scale("ordinal", known.values) if known else None)


def _with_gap(design: Design, gap: float | None) -> tuple[PoolDesign, ...]:
    """Returns the pools, with their means set `gap` apart around where they were."""
    if gap is None:
        return design.pools
    centre = sum(pool.mean or (design.points + 1) / 2 for pool in design.pools) / 2
    first, second = design.pools
    return replace(first, mean=centre + gap / 2), replace(second, mean=centre - gap / 2)


def _assumptions(design: Design, questions: int) -> str:
    parts = [f"{design.points} points", f"the pools' tastes correlate {design.correlation:.2f}"]
    for pool in design.pools:
        mean = "" if pool.mean is None else f", mean {pool.mean:.2f}"
        parts.append(
            f"{pool.name} has α {pool.alpha:.2f}{mean}, leniency share {pool.leniency_share:.2f} "
            f"and taste share {pool.taste_share:.2f}"
        )
    judges = plural(len(design.judges), "judge")
    parts.append(f"the report has {plural(questions, 'question')} and {judges}")
    for judge in design.judges[:1]:
        read = "whole answers" if judge.whole_answers else "probabilities"
        parts.append(f"one judge has lean {judge.lean:g}, accuracy {judge.accuracy:g} and {read}")
    return f"Assumed: {'; '.join(parts)}."


def _render(table: pd.DataFrame, table_format: str) -> bytes:
    if table_format == "csv":
        rows = table.itertuples(index=False, name=None)
        return b"".join(write_table(list(table.columns), rows, "csv"))
    text = (
        table.to_json(orient="records") if table_format == "json" else table.to_string(index=False)
    )
    return f"{text}\n".encode()
