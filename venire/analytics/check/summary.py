"""What a check found, and its summary in Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from venire.analytics.report import markdown
from venire.analytics.report.figures import Figure


class CheckRow(NamedTuple):
    passed: bool
    question: str
    pool: str
    requirement: str
    found: str


@dataclass(frozen=True)
class CheckResult:
    judge: str
    against: str
    rows: Sequence[CheckRow]
    notes: Sequence[str]

    @property
    def passed(self) -> bool:
        return all(row.passed for row in self.rows)

    def as_markdown(self) -> str:
        failed = sum(not row.passed for row in self.rows)
        who = self.judge + f" against {self.against}" * bool(self.against)
        rows = sorted(self.rows, key=lambda row: row.passed)
        return markdown.document(
            [
                f"## {'Passed' if self.passed else 'Failed'}: {markdown.escape(who)}",
                f"Checks: {len(rows) - failed:,} passed, {failed:,} failed. Parentheses hold 95% "
                "intervals, and a figure passes only if its whole interval clears the bar.",
                markdown.table(
                    ["Result", "Question", "Pool", "Requirement", "Found"],
                    [["passed" if row.passed else "FAILED", *row[1:]] for row in rows],
                ),
                *map(markdown.escape, self.notes),
            ]
        )


def in_words(figure: Figure) -> str:
    """Prints a figure without brackets, which Markdown would have to escape."""
    if not figure.interval:
        return str(figure) if lacks_interval(figure) else figure.number
    return f"{figure.number} ({figure.interval[1:-1].replace(', ', ' to ')})"


def lacks_interval(figure: Figure) -> bool:
    return figure.value is None or "no interval" in figure.note
