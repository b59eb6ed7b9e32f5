"""The pools and judges of a study: their names, colours, sizes, and whether they are simulated."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from venire.analytics.report.build import ReportInput
from venire.analytics.report.text import bidi_safe, shortened
from venire.palette import JUDGE_COLOUR, pool_colour
from venire.tables.cells import TRUE
from venire.tables.messages import plural

SIMULATED_NOTE = "†\u00a0Simulated, wholly or in part."


@dataclass(frozen=True)
class PoolOrJudge:
    """A pool or a judge."""

    name: str
    colour: str = JUDGE_COLOUR
    #: A pool's ratings or a judge's judgments: each is all its answers on one item.
    count: int = 0
    simulated: int = 0
    raters: int = 0
    has_norms: bool = False

    def __str__(self) -> str:
        return bidi_safe(self.name)

    @cached_property
    def label(self) -> str:
        """The name in a chart or a table, which then carries `SIMULATED_NOTE`."""
        return f"{self}\u00a0†" if self.simulated else str(self)

    @property
    def simulation(self) -> str:
        if not self.simulated:
            return ""
        return "simulated" if self.simulated >= self.count else "partly simulated"

    @property
    def size(self) -> str:
        """A pool's size in words."""
        if self.has_norms and self.raters <= 1:
            return "published norms"
        if not self.count:
            return "no ratings yet"
        return f"{plural(self.raters, 'annotator')}, {plural(self.count, 'rating')}"


def pair_label(first: PoolOrJudge, second: PoolOrJudge, word: str = "and") -> str:
    """Names two pools briefly enough for one line of a chart."""
    return f"{shortened(first.label, 17)} {word} {shortened(second.label, 17)}"


def find_pools(inputs: ReportInput) -> dict[str, PoolOrJudge]:
    """Returns the pools by name: first in the study's order, then alphabetically."""
    ratings, simulated = _count(inputs.ratings, "pool", "rater", "item")
    norms, simulated_norms = _count(inputs.norms, "pool", "item")
    raters = _tally(inputs.ratings[["pool", "rater"]].dropna()) if ratings else Counter()
    names = dict.fromkeys([*inputs.pools, *sorted({*ratings, *norms})])
    return {
        name: PoolOrJudge(
            name,
            pool_colour(inputs.colours.get(name, index)),
            ratings[name],
            simulated[name] + simulated_norms[name],
            raters[name],
            name in norms,
        )
        for index, name in enumerate(names)
        if name in (inputs.compare or names)
    }


def chosen_pools_notice(inputs: ReportInput) -> str:
    """Says that the report leaves some pools out, if it does."""
    tables = (table for table in (inputs.ratings, inputs.norms) if table is not None and len(table))
    pools = {str(name) for table in tables for name in table["pool"].unique()}
    if not inputs.compare or pools <= set(inputs.compare):
        return ""
    return (
        f"Only {len(set(inputs.compare))} of the {len(pools)} pools are analysed here. If they "
        "were picked for how alike or unlike they looked, these figures overstate that."
    )


def find_judges(inputs: ReportInput) -> dict[str, PoolOrJudge]:
    judged, simulated = _count(inputs.judgments, "judge", "item")
    return {j: PoolOrJudge(j, count=judged[j], simulated=simulated[j]) for j in sorted(judged)}


def _count(table: pd.DataFrame | None, *keys: str) -> tuple[Counter[str], Counter[str]]:
    """Counts distinct keys by the first of them: in all the rows, and in the simulated ones."""
    if table is None or table.empty:
        return Counter(), Counter()
    rows = table[list(keys)]
    if "simulated" not in table:
        return _tally(rows), Counter()
    marks = table["simulated"]
    true = [mark for mark in marks.unique() if str(mark).lower() in TRUE]
    counts, is_simulated = _tally(rows), marks.isin(true)
    return counts, counts if is_simulated.all() else _tally(rows[is_simulated])


def _tally(rows: pd.DataFrame) -> Counter[str]:
    names = rows.drop_duplicates().iloc[:, 0]
    return Counter({str(name): int(n) for name, n in names.value_counts().items() if n})
