"""The options that describe files of ratings and judgments, and a report's input from them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import pandas as pd

from venire.analytics.report.build import Report, ReportInput
from venire.analytics.report.text import and_list
from venire.cli.console import ANY_PATH, refuse_overwriting, say
from venire.cli.options import split_list
from venire.problems import InputError, Problem
from venire.spec.paths import file_inside
from venire.stats import DataError, Scale
from venire.stats.scale import LEVELS, MAX_POINTS, answer_text
from venire.tables.dataset import Dataset, read_dataset
from venire.tables.grid import name_key
from venire.tables.messages import quote
from venire.tables.options import ANY_QUESTION, Answers, ReadOptions

MAX_IMAGE_BYTES = 50_000_000
WIDEST_SCALE = 10_000

_FILE_OPTIONS = (
    click.option("--judges", type=ANY_PATH, multiple=True, help="A table of the judges' answers."),
    click.option(
        "--items", type=ANY_PATH, help="A table of the items' groups, images and metadata."
    ),
    click.option("--raters", type=ANY_PATH, help="A table of the annotators' attributes, by pool."),
    click.option(
        "--level",
        type=click.Choice(LEVELS),
        help="The level of measurement.  [default: ordinal for numbers, nominal for labels]",
    ),
    click.option(
        "--scale",
        "scales",
        multiple=True,
        metavar="[QUESTION=]POINTS",
        help="The possible answers, as in 1-5 or 0,0.5,1.",
    ),
    click.option(
        "--labels",
        multiple=True,
        metavar="[QUESTION=]LABEL,...",
        help="The labels in order, lowest first, as in bad,okay,good.",
    ),
    click.option(
        "--flagged",
        multiple=True,
        metavar="[QUESTION=]ANSWER",
        help="The harmful one of two answers.  [default: the second]",
    ),
    click.option(
        "--cost",
        "costs",
        multiple=True,
        metavar="JUDGE=DOLLARS",
        help="What a judge costs for a thousand items, as in gpt=0.40.",
    ),
)


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options above, for `read_report_input`."""
    for option in reversed(_FILE_OPTIONS):
        option(command)
    return command


def read_report_input(
    *,
    ratings: tuple[Path, ...],
    judges: tuple[Path, ...],
    items: Path | None,
    raters: Path | None,
    level: str | None,
    scales: tuple[str, ...],
    labels: tuple[str, ...],
    flagged: tuple[str, ...],
    costs: tuple[str, ...],
    out: Path | None,
    options: ReadOptions,
    by: tuple[str, ...] = (),
    **analysis: Any,
) -> tuple[ReportInput, Dataset]:
    refuse_overwriting(out, *ratings, *judges, items, raters)
    _check_scopes(options, [*ratings, *judges, *filter(None, (items, raters))])
    answers = _declared_answers(scales, labels)
    dataset = read_dataset(
        ratings, options, judgments=judges, items=items, raters=raters, answers=answers, by=by
    )
    try:
        known_scales = _scales(dataset, level)
    except DataError as error:
        raise InputError(f"{dataset.file} cannot be analysed: {error}") from error
    source = ReportInput(
        title=Path(dataset.file).name,
        ratings=dataset.ratings,
        judgments=dataset.judgments,
        items=dataset.items,
        raters=dataset.raters,
        judges=_with_costs(dataset.judges, costs),
        norms=dataset.norms,
        scales=known_scales,
        level=level,
        by=dataset.by,
        flagged=_flagged_answers(dataset, flagged),
        answer_labels={name: _point_labels(known) for name, known in dataset.answers.items()},
        image=_image_reader(dataset, items.parent) if items else None,
        **{name: value for name, value in analysis.items() if value is not None},
    )
    return source, dataset


def short_notices(notices: Iterable[Problem]) -> list[str]:
    """Names the notices' files without their folders, since reports get passed around."""
    return [str(replace(notice, file=Path(notice.file).name)) for notice in notices]


def _with_costs(judges: pd.DataFrame | None, texts: Iterable[str]) -> pd.DataFrame | None:
    known, costs = [] if judges is None else judges["judge"].tolist(), {}
    for name, _, amount in (text.rpartition("=") for text in texts):
        if name not in known or not re.fullmatch(r"\d{0,9}\.?\d{1,9}", amount):
            message = f"give it as in gpt=0.40. The judges are: {and_list(known, 20) or 'none'}."
            raise click.BadParameter(message, param_hint="--cost")
        costs[name] = float(amount)
    return judges if judges is None or not costs else judges.assign(cost=judges["judge"].map(costs))


def _flagged_answers(dataset: Dataset, texts: Iterable[str]) -> dict[str, float | str]:
    """Returns the flagged answer by question. Without a question, it is for each that has it."""
    flagged: dict[str, float | str] = {}
    for wanted, word in map(_split_question, texts):
        found = {}
        for question, values in dataset.ratings.groupby("question")["value"].unique().items():
            known = dataset.answers.get(str(question), Answers(tuple(values)))
            names = {answer_text(value): value for value in known.values} | dict(known.labels)
            answer = {name_key(name): value for name, value in names.items()}.get(name_key(word))
            if wanted in (question, ANY_QUESTION) and answer is not None and len(known.values) <= 2:
                found[str(question)] = answer
        if not found:
            asked = "no question has" if wanted == ANY_QUESTION else f"{quote(wanted)} lacks"
            message = f"{asked} two answers of which one is {quote(word)}."
            raise click.BadParameter(message, param_hint="--flagged")
        flagged |= found
    return flagged


def _check_scopes(options: ReadOptions, paths: list[Path]) -> None:
    """Refuses an option that names a file which was not given, since it would be ignored."""
    known = {"", "ratings", "judges", "items", "raters"}
    known |= {name.lower() for path in paths for name in (str(path), path.name)}
    for scoped in (*options.columns, *(options.encoding or "").split(",")):
        if (scope := scoped.strip().rpartition(":")[0]).lower() not in known:
            choices = "ratings, judges, items, raters or the name of a file given"
            raise InputError(f"In {quote(scoped)}, {quote(scope)} should be {choices}.")


def _declared_answers(scales: Iterable[str], labels: Iterable[str]) -> dict[str, Answers]:
    """Returns each question's possible answers, from `--scale` and `--labels`."""
    points = {question: _parse_points(text) for question, text in map(_split_question, scales)}
    answers = {question: Answers(values) for question, values in points.items()}
    words = {question: split_list(text) for question, text in map(_split_question, labels)}
    for question, names in words.items():
        values = points.get(question) or tuple(map(float, range(1, len(names) + 1)))
        if len(names) < 2 or len({name.casefold() for name in names}) < len(names):
            raise click.BadParameter("give two or more different labels.", param_hint="--labels")
        if len(values) != len(names):
            message = f"{len(names)} labels do not fit a --scale of {len(values)} points."
            raise click.BadParameter(message, param_hint="--labels")
        answers[question] = Answers(values, dict(zip(names, values, strict=True)))
    return answers


def _split_question(text: str) -> tuple[str, str]:
    question, equals, rest = text.partition("=")
    return (question.strip(), rest) if equals else (ANY_QUESTION, text)


def _parse_points(text: str) -> tuple[float, ...]:
    points = []
    if ends := re.fullmatch(r"\s*(-?\d{1,9})\s*(?:-|–|\.\.)\s*\+?(-?\d{1,9})\s*", text):
        if int(ends[2]) - int(ends[1]) <= WIDEST_SCALE:
            points = [float(point) for point in range(int(ends[1]), int(ends[2]) + 1)]
    elif all(re.fullmatch(r"[-+]?\d{0,9}\.?\d{1,9}", part) for part in split_list(text)):
        points = [float(part) for part in split_list(text)]
    if len(points) < 2 or points != sorted(set(points)):
        message = f"give rising points, as in 1-5, -3..3 or 0,0.5,1; at most {WIDEST_SCALE:,}."
        raise click.BadParameter(message, param_hint="--scale")
    return tuple(points)


def _scales(dataset: Dataset, level: str | None) -> dict[str, Scale]:
    """Returns the scales that the options or the files settle. The analysis guesses the rest."""
    by_question = dataset.ratings.groupby("question")["value"]
    given = {str(question): set(values.unique()) for question, values in by_question}
    scales = {
        question: Scale(_level_of(known, level), known.values)
        for question, known in dataset.answers.items()
        # A slider, or a scale with ratings between its points, is analysed as continuous.
        if (len(known.values) <= MAX_POINTS or known.labels or known.level)
        and given.get(question, set()) <= set(known.values)
    }
    stated = [name for name, known in dataset.answers.items() if known.level]
    unordered = [name for name, values in given.items() if isinstance(next(iter(values)), str)]
    if len(unordered) < len(given):  # then --level is meant for the other questions
        scales |= {name: Scale("nominal") for name in unordered if name not in stated}
    return dict.fromkeys(stated, Scale(level or "interval")) | scales


def _level_of(answers: Answers, level: str | None) -> str:
    has_labels = isinstance(answers.values[0], str)
    return (None if has_labels else level) or answers.level or "ordinal"


def guessed_scales(report: Report, dataset: Dataset) -> list[Problem]:
    """Returns a notice of the numeric scales that were guessed. Labels have one of their own."""
    guesses = []
    for name, scale in report.analysis.scales.items() if report.analysis else ():
        points = scale.values or ()
        if name not in dataset.answers and not any(isinstance(point, str) for point in points):
            ends = (
                f"{len(points)} points, {points[0]:g} to {points[-1]:g}" if points else "continuous"
            )
            guesses.append(f"{quote(name)} ({scale.level}, {ends})")
    message = (
        f"the scale was guessed for {and_list(guesses)}. Some figures depend on it, so give it as "
        "in --scale 1-5 --level ordinal."
    )
    return [Problem(message, dataset.file)] if guesses else []


def _point_labels(answers: Answers) -> dict[float | str, str]:
    return {point: label for label, point in reversed(list(answers.labels.items()))}


def _image_reader(dataset: Dataset, folder: Path) -> Callable[[str], bytes | None] | None:
    if dataset.items is None or "image" not in dataset.items:
        return None
    paths = dict(zip(dataset.items["item"], dataset.items["image"], strict=True))

    def image(item: str) -> bytes | None:
        if not (typed := paths.get(item)):
            return None
        if typed in dataset.images:
            return dataset.images[typed]
        try:
            path = file_inside(folder, typed)
            if path.stat().st_size <= MAX_IMAGE_BYTES:
                return path.read_bytes()
        except (ValueError, OSError):
            pass
        say(f"The image {quote(typed)} is not shown: it must be a readable image inside {folder}.")
        return None

    return image
