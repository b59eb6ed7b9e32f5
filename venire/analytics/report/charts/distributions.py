"""How often each answer was given: a small bar chart per pool or judge, in aligned columns."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from venire.analytics.report.blocks import Chart
from venire.analytics.report.charts.canvas import LINE_CELLS, Canvas
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.text import bidi_safe, display_width, shortened
from venire.tables.messages import plural

MAX_ANSWERS = 11
BAR = 34


class Distribution(NamedTuple):
    label: str
    detail: str
    colour: str
    shares: Sequence[float]


def draw_distributions(answers: Sequence[str], rows: Sequence[Distribution]) -> Canvas:
    canvas, column = Canvas(), 1 / len(answers)
    # Labels that are too long for their columns move to a key.
    keyed = any(display_width(answer) > (LINE_CELLS + 6) * column for answer in answers)
    marks = [chr(ord("A") + index) for index in range(len(answers))] if keyed else answers
    bar = min(0.76 * column, 0.2)
    tallest = max(share for row in rows for share in row.shares) or 1
    for row in rows:
        top = canvas.height
        label = shortened(row.label, LINE_CELLS - display_width(row.detail))
        canvas.text(0, top + 13, label, bold=True)
        canvas.text(1, top + 13, row.detail, anchor="end", tone="muted", size=11)
        base = top + 30 + BAR * max(row.shares) / tallest
        for index, (mark, share) in enumerate(zip(marks, row.shares, strict=True)):
            middle, height = (index + 0.5) * column, BAR * share / tallest
            if share:
                height = max(height, 1)
                canvas.box(middle - bar / 2, base - height, bar, height, row.colour)
                printed = f"{share:.0%}" if share > 0.005 else "<1%"
                canvas.text(middle, base - height - 3, printed, anchor="middle", size=11)
            canvas.text(middle, base + 13, mark, anchor="middle", tone="muted", size=11)
        canvas.line((0, base), (1, base), "line")
        canvas.height = base + 26
    if keyed:
        for mark, answer in zip(marks, answers, strict=True):
            canvas.height += 16
            canvas.text(0, canvas.height - 4, mark, bold=True)
            canvas.text(0, canvas.height - 4, shortened(answer, LINE_CELLS - 3), dx=18)
    return canvas


def answers_chart(
    question: Question, title: str, pools: Sequence[PoolOrJudge], judges: Sequence[PoolOrJudge] = ()
) -> list[Chart]:
    table = question.table("distributions")
    keys = {(pool.name, ""): pool for pool in pools} | {("", j.name): j for j in judges}
    counts: dict[tuple[str, str], dict[str, int]] = {key: {} for key in keys}
    for pool, judge, answer, count in table[["pool", "judge", "answer", "count"]].to_numpy():
        if (pool, judge) in keys:
            counts[pool, judge][answer] = int(count)
    counts = {key: row for key, row in counts.items() if any(row.values())}
    if not counts or (judges and not any(judge for _, judge in counts)):
        return []
    columns = _columns(question, list(counts.values()))
    rows = []
    for key, row in counts.items():
        total, party = sum(row.values()), keys[key]
        shares = [sum(row.get(answer, 0) for answer in answers) / total for _, answers in columns]
        rows.append(Distribution(party.label, plural(total, "answer"), party.colour, shares))
    draw = partial(draw_distributions, [label for label, _ in columns], rows)
    explanation = f"The share of each answer.{_named_points(question)}"
    if judges:
        explanation += " A judge counts by its likeliest answer, or the one nearest its score."
    return [Chart(question.name, title, explanation, draw, [keys[key] for key in counts])]


def _columns(question: Question, counts: list[dict[str, int]]) -> list[tuple[str, list[str]]]:
    """Groups the answers into labelled columns, since a phone has room for only so many."""
    answers = list(dict.fromkeys(answer for row in counts for answer in row))
    label = bidi_safe if _is_numbered(question) else question.answer_label
    if len(answers) <= MAX_ANSWERS:
        return [(label(answer), [answer]) for answer in answers]
    if question.scale.level == "nominal":
        answers.sort(key=lambda answer: -sum(row.get(answer, 0) for row in counts))
        common, rare = answers[: MAX_ANSWERS - 1], answers[MAX_ANSWERS - 1 :]
        return [*((label(a), [a]) for a in common), (plural(len(rare), "other answer"), rare)]
    step = -(-len(answers) // MAX_ANSWERS)
    runs = [answers[start : start + step] for start in range(0, len(answers), step)]
    return [("–".join(map(label, dict.fromkeys([run[0], run[-1]]))), run) for run in runs]


def _is_numbered(question: Question) -> bool:
    values = question.scale.values
    return question.scale.level != "nominal" and not (values and isinstance(values[0], str))


def _named_points(question: Question) -> str:
    if not _is_numbered(question):
        return ""
    points = [f"{float(value):g}" for value in question.scale.values or ()]
    ends = [point for point in points[:1] + points[-1:] if question.answer_label(point) != point]
    named = ", ".join(f"{point} is “{question.answer_label(point)}”" for point in ends)
    return f" {named}." if named else ""
