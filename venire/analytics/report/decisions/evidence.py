"""What a cell of the grid opens: the figures behind a decision, and the judge's worst misses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from venire.analytics.report.build import ReportInput
from venire.analytics.report.decisions.advice import Decision, describe_cost
from venire.analytics.report.embedded_files import data_url, thumbnail
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.robustness import Flips, flips_in_words
from venire.analytics.report.question import Question
from venire.analytics.report.text import bidi_safe
from venire.tables.messages import plural

MAX_IMAGES = 60
IMAGE_SIZE = (220, 165)

# Each figure that also has a counterpart for one annotator, with its name in plain words.
OF_FLAGS = {
    "recall": "Finds this share of the “{}” items (recall)",
    "precision": "Is right when it says “{}” (precision)",
}
OF_SCORES = {
    "mae": "Misses the pool's average by (MAE)",
    "pearson": "Correlates with the pool (Pearson r)",
}
OF_LABELS = {"accuracy": "Gives the majority's answer (accuracy)"}


class Fact(NamedTuple):
    name: str
    judge: Figure
    annotator: Figure


@dataclass
class Miss:
    item: str
    name: str
    url: str
    excerpt: str
    people: str
    judge: str
    #: The id of its image in the page, if that is there.
    image: str = ""


@dataclass(frozen=True)
class Evidence:
    anchor: str
    facts: Sequence[Fact]
    remarks: Sequence[str]
    misses: Sequence[Miss]


def evidence_for(
    question: Question, row: Decision, flips: Sequence[Flips], anchor: str
) -> Evidence:
    def figure(metric: str) -> Figure:
        return question.figure(metric, row.pool, judge=row.judge)

    flagged = question.flagged
    names = OF_SCORES if figure("mae").computed else OF_LABELS
    names = OF_FLAGS | OF_LABELS if figure("recall").computed else names
    facts = [
        Fact(name.format(flagged), figure(metric), figure(f"human_{metric}"))
        for metric, name in names.items()
        if figure(metric).defined
    ]
    misses = question.misses.get((row.pool.name, row.judge.name), [])
    remarks = list(_remarks(question, row))
    remarks += [f"{flips_in_words(question, f)}." for f in flips if f.baseline == row.judge]
    return Evidence(anchor, facts, remarks, [_miss(question, each) for each in misses])


def _remarks(question: Question, row: Decision) -> Iterator[str]:
    def figure(metric: str) -> Figure:
        return question.figure(metric, row.pool, judge=row.judge)

    yield f"This rests on {plural(row.n, 'item')}."
    if not math.isnan(row.cost):
        yield f"It costs {describe_cost(row.cost)}."
    if (gap := figure("gap_to_best")).interval:
        leader = gap.remark.partition("minus ")[2].partition("; ")[0]
        yield f"It {'cannot be told from' if row.best else 'is behind'} {leader}, which leads."
    wanted = f"{100 * question.inputs.recall:g}% of the “{question.flagged}” items"
    if (threshold := figure("threshold")).value == 0:
        yield f"No threshold on its scores finds {wanted}, short of flagging every item."
    elif threshold.defined:
        recall, precision = figure("recall_at_threshold"), figure("precision_at_threshold")
        yield (
            f"To find {wanted}, flag each that it gives a probability of {threshold.number} or "
            f"more. On items that the threshold was not chosen on, that found {recall.compact}, "
            f"and {precision.compact} of the flags were right."
        )


def _miss(question: Question, row: dict[str, Any]) -> Miss:
    people, judge = (Figure("", each).number for each in (row["mean"], row["score"]))
    if math.isnan(row["mean"]) or (question.flagged and row["majority"]):
        people, judge = (f"“{question.answer_label(row[key])}”" for key in ("majority", "answer"))
    item = row["item"]
    url, excerpt = question.inputs.item_url(item), question.excerpt(item)
    return Miss(item, bidi_safe(item), url, excerpt, people, judge)


def attach_images(inputs: ReportInput, panels: Sequence[Evidence]) -> dict[str, str]:
    """Gives misses their images, every panel's worst first, and returns each image once by id."""
    images: dict[str, str] = {}
    ids: dict[str, str] = {}
    for rank in zip_longest(*(panel.misses for panel in panels)) if inputs.image else ():
        for miss in filter(None, rank):
            if miss.item not in ids and len(images) < MAX_IMAGES and inputs.image:
                ids[miss.item] = ""
                if small := thumbnail(inputs.image(miss.item), IMAGE_SIZE):
                    ids[miss.item] = f"missed-image-{len(images) + 1}"
                    images[ids[miss.item]] = data_url("image/jpeg", small)
            miss.image = ids.get(miss.item, "")
    return images
