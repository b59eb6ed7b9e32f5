"""What an audit's report says, whichever way it is shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from venire.analytics.report.blocks import Chart, Finding, Section
from venire.analytics.report.charts.intervals import Row, draw_intervals
from venire.analytics.report.embedded_files import data_url, thumbnail
from venire.analytics.report.figures import Figure
from venire.analytics.report.tables import Column, Entry, ReportTable
from venire.analytics.report.text import bidi_safe
from venire.palette import JUDGE_COLOUR, pool_colour
from venire.perception.cases import Case
from venire.perception.report.results import Audit
from venire.perception.statistics import HEADLINE, MIRRORED, PAIRS, PLAIN, SHOWN, WITHHELD

FAILURES_SHOWN = 6
# As "Correct over fluent wrong".
PAIR_NAMES = {pair: pair.replace("_vs_", " over ").replace("_", " ").capitalize() for pair in PAIRS}
IMAGE_NAMES = {SHOWN: "With the image", WITHHELD: "Without it"}
ORDER_NAMES = {
    "accuracy_shown_first": "Shown first",
    "accuracy_shown_second": "Shown second",
    "accuracy_both_orders": "In both orders",
}
BIAS_NAMES = {
    "whole_order_accuracy": "Whole order right",
    "cycle_rate": "Choices form a cycle",
    "picks_first": "Picks the first",
    "fluency_bias": "Fluency bias, in points",
    "failure_rate": "Pairs without a verdict",
}


@dataclass(frozen=True)
class Failure:
    case: Case
    verdict: str

    @property
    def image(self) -> str:
        return data_url("image/jpeg", thumbnail(self.case.image.for_model()) or b"")


@dataclass(frozen=True)
class Chapter:
    judge: str
    findings: list[Finding]
    section: Section
    failures: list[Failure]


def compose(audit: Audit) -> list[Chapter]:
    return [
        Chapter(
            bidi_safe(judge),
            list(_findings(audit, judge)),
            Section("Accuracy", _charts(audit, judge), list(_tables(audit, judge))),
            _failures(audit, judge),
        )
        for judge in audit.judges
    ]


def _findings(audit: Audit, judge: str) -> Iterator[Finding]:
    seeing, blind = (audit.figure(judge, "accuracy", PLAIN, image=image) for image in IMAGE_NAMES)
    gain = audit.figure(judge, "image_gain", PLAIN, image="")
    headlines = {
        1: "The image helps it.",
        0: "The image does not clearly help it.",
        -1: "It does worse with the image than without.",
    }
    evidence = f"It prefers correct to wrong in {seeing} of cases, and in {blind} when blind."
    yield Finding(headlines[gain.direction], evidence, ())

    headline, mirrored = (audit.figure(judge, "accuracy", pair) for pair in (HEADLINE, MIRRORED))
    headlines = {
        1: "Fluency sways it.",
        0: "Nothing shows that style sways it.",
        -1: "It favours plain text.",
    }
    evidence = (
        f"Plain and correct beats fluent and wrong in {headline} of cases."
        f" With the styles swapped, correct wins in {mirrored}."
    )
    yield Finding(headlines[audit.figure(judge, "fluency_bias").direction], evidence, ())

    if audit.is_pairwise:
        first, cycles = audit.figure(judge, "picks_first"), audit.figure(judge, "cycle_rate")
        is_swayed = (first.low or 0) > 0.5 or (first.high or 1) < 0.5
        yield Finding(
            "The order sways it." if is_swayed else "Nothing shows that the order sways it.",
            f"It picks the first in {first} of choices. They form a cycle in {cycles} of cases.",
            (),
        )
    if (failed := audit.figure(judge, "failure_rate")).value:
        evidence = f"{failed} of the pairs have no verdict, and are left out of the other figures."
        yield Finding("Some of its answers could not be read.", evidence, ())


def _charts(audit: Audit, judge: str) -> list[Chart]:
    colours = {SHOWN: pool_colour(0), WITHHELD: JUDGE_COLOUR}
    by_pair = [
        Row(name, audit.figure(judge, "accuracy", pair, image=image), colours[image], heading)
        for pair, heading in list(PAIR_NAMES.items())[:3]
        for image, name in IMAGE_NAMES.items()
    ]
    by_kind = [
        Row(bidi_safe(kind), audit.figure(judge, "accuracy", HEADLINE, kind=kind), colours[SHOWN])
        for kind in _kinds(audit)
    ]
    captions = {
        "Does it look?": "How often the correct response wins. A coin gets 50%.",
        "Which edits it catches": "Plain and correct over fluent and wrong, with the image.",
    }
    return [
        Chart(judge, title, caption, partial(draw_intervals, rows, span=(0, 1)), ())
        for (title, caption), rows in zip(captions.items(), (by_pair, by_kind), strict=True)
    ]


def _tables(audit: Audit, judge: str) -> Iterator[ReportTable]:
    def table(
        title: str, caption: str, headings: list[str], rows: list[list[Entry]]
    ) -> ReportTable:
        names = [heading.lower().replace(" ", "_") for heading in headings]
        columns = [Column(*each, essential=True) for each in zip(names, headings, strict=True)]
        return ReportTable(judge, title, caption, columns, rows)

    def by_image(metric: str, pair: str = "", versus: str = "") -> list[Figure]:
        return [audit.figure(judge, metric, pair, image=i, versus=versus) for i in IMAGE_NAMES]

    images = list(IMAGE_NAMES.values())
    yield table(
        "By pair",
        "How often the better response wins. The gain is in percentage points.",
        ["Pair", *images, "Gain", "Cases"],
        [
            [name, *both, audit.figure(judge, "image_gain", pair, image=""), Figure("n", both[0].n)]
            for pair, name in PAIR_NAMES.items()
            for both in [by_image("accuracy", pair)]
        ],
    )
    yield table(
        "By kind of edit",
        "With the image.",
        ["Kind", PAIR_NAMES[PLAIN], PAIR_NAMES[HEADLINE], "Cases"],
        [
            [kind, *both, Figure("n", both[1].n)]
            for kind in _kinds(audit)
            for both in [[audit.figure(judge, "accuracy", p, kind=kind) for p in (PLAIN, HEADLINE)]]
        ],
    )
    if audit.is_pairwise:
        yield table(
            "By order",
            "With the image, by where the better response stood.",
            ["Pair", *ORDER_NAMES.values()],
            [
                [name, *(audit.figure(judge, metric, pair) for metric in ORDER_NAMES)]
                for pair, name in PAIR_NAMES.items()
            ],
        )
    measured = set(audit.results["metric"])
    yield table(
        "Habits",
        "The whole order is correct, wrong, broken. Fluency bias is how much more often the"
        " correct response wins as the fluent one than as the plain one.",
        ["Habit", *images],
        [[name, *by_image(key)] for key, name in BIAS_NAMES.items() if key in measured],
    )
    for other in audit.judges[: audit.judges.index(judge)]:
        yield table(
            f"Against {bidi_safe(other)}",
            "The change in percentage points, on the cases that both answered.",
            ["Pair", *images],
            [[n, *by_image("accuracy_change", p, other)] for p, n in PAIR_NAMES.items()],
        )


def _kinds(audit: Audit) -> list[str]:
    return sorted({case.kind for case in audit.cases})


def _failures(audit: Audit, judge: str) -> list[Failure]:
    """Returns the cases where it was surest of the fluent wrong response, one for each image."""
    rows = audit.verdicts
    lost = rows[(rows["judge"] == judge) & (rows["pair"] == HEADLINE) & rows["shown"]]
    lost = lost[lost["first"] + lost["second"] == 0].sort_values("lead", kind="stable")
    worst = lost.drop_duplicates("group").head(FAILURES_SHOWN)
    cases = {case.name: case for case in audit.cases}
    return [
        Failure(cases[name], "in both orders" if audit.is_pairwise else f"by {-lead:.2f} points")
        for name, lead in zip(worst["case"], worst["lead"], strict=True)
    ]
