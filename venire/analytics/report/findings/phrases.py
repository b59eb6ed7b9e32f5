"""Wording that several findings share."""

from venire.analytics.report.figures import Figure
from venire.analytics.report.parties import Party
from venire.analytics.report.question import Question
from venire.analytics.report.text import listed


def judges_do(judges: list[Party], question: Question, verb: str) -> str:
    """`a leans`, `a and b lean`, `3 of 6 judges lean` or `All 6 judges lean`."""
    total = len(question.judges)
    if len(judges) <= 2:
        return f"{listed([str(judge) for judge in judges])} {verb}{'s' * (len(judges) == 1)}"
    who = f"All {total}" if len(judges) == total else f"{len(judges)} of {total}"
    return f"{who} judges {verb}"


def unconfirmed(figure: Figure) -> str:
    """Explains a figure whose interval leaves out zero and that is still not claimed."""
    if figure.direction or figure.low is None or figure.high is None:
        return ""
    if figure.low <= 0 <= figure.high:
        return ""
    return " Among so many comparisons, that could be chance."
