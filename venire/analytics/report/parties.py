"""The pools and judges of a study: their names, colours, sizes, and whether they are simulated."""

from dataclasses import dataclass

import pandas as pd

from venire.analytics.report.palette import JUDGE_COLOUR, pool_colour
from venire.analytics.report.source import ReportInput
from venire.analytics.report.text import counted, quoted, shortened

SIMULATED_NOTE = "†\u00a0Simulated, wholly or in part."


@dataclass(frozen=True)
class Party:
    """A pool or a judge."""

    name: str
    colour: str = JUDGE_COLOUR
    answers: int = 0
    simulated: int = 0
    raters: int = 0
    has_norms: bool = False

    def __str__(self) -> str:
        return quoted(self.name)

    @property
    def label(self) -> str:
        """The name in a chart or a table, which then carries `SIMULATED_NOTE`."""
        return f"{self}\u00a0†" if self.simulated else str(self)

    @property
    def simulation(self) -> str:
        if not self.simulated:
            return ""
        return "simulated" if self.simulated >= self.answers else "partly simulated"

    @property
    def size(self) -> str:
        """A pool's, in words."""
        if self.has_norms and self.raters <= 1:
            return "published norms"
        if not self.answers:
            return "no ratings yet"
        return f"{counted(self.raters, 'annotator')}, {counted(self.answers, 'rating')}"


def pair_label(first: Party, second: Party, word: str = "and") -> str:
    """Short enough for one line of a chart."""
    return f"{shortened(first.label, 17)} {word} {shortened(second.label, 17)}"


def find_pools(source: ReportInput) -> dict[str, Party]:
    """In the study's order, then by name."""
    # A rating is all of one annotator's answers on one item.
    answers, simulated = _count(source.ratings.drop_duplicates(["pool", "rater", "item"]), "pool")
    norms, simulated_norms = _count(source.norms, "pool")
    sizes = {}
    if answers:
        raters = source.ratings.groupby("pool", observed=True)["rater"].nunique()
        sizes = {str(name): int(count) for name, count in raters.items()}
    names = dict.fromkeys([*source.pools, *sorted({*answers, *norms})])
    return {
        name: Party(
            name,
            pool_colour(source.colours.get(name, index)),
            answers.get(name, 0),
            simulated.get(name, 0) + simulated_norms.get(name, 0),
            sizes.get(name, 0),
            name in norms,
        )
        for index, name in enumerate(names)
    }


def find_judges(source: ReportInput) -> dict[str, Party]:
    answers, simulated = _count(source.judgments, "judge")
    return {
        name: Party(name, answers=answers[name], simulated=simulated.get(name, 0))
        for name in sorted(answers)
    }


def _count(table: pd.DataFrame | None, column: str) -> tuple[dict[str, int], dict[str, int]]:
    """Rows by name: all of them, and the simulated ones."""
    if table is None or table.empty:
        return {}, {}
    names = table[column]
    if "simulated" not in table:
        return _tally(names), {}
    marks = table["simulated"]
    true = [mark for mark in marks.unique() if str(mark).lower() in ("true", "1", "1.0", "yes")]
    return _tally(names), _tally(names[marks.isin(true)])


def _tally(names: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in names.value_counts().items() if count}
