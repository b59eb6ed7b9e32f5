"""The grid of judges by pools, with the sentences that go with it."""

import math
from dataclasses import dataclass

from venire.analytics.report.decisions.advice import (
    Decision,
    advise,
    decisions_by_pool,
    unfinished_note,
)
from venire.analytics.report.decisions.evidence import Evidence, evidence_for
from venire.analytics.report.findings.robustness import flips_in_words, variant_flips
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question
from venire.analytics.report.text import bidi_safe
from venire.stats.decisions import ASSIST, AVOID, UNDECIDED, USE
from venire.stats.judges.worth_in_words import worth_text

SHOWN_JUDGES = 12
POOLS_ACROSS = 8  # with more, each pool gets a row instead
MANY_FLIPS = 0.1
NOTED_FLIPS = 3
BEST_FIRST = (USE, UNDECIDED, ASSIST, AVOID)


@dataclass
class GridCell:
    row: Decision
    #: Whether it is marked as best or tied for best, which says little of a judge to avoid.
    is_starred: bool
    evidence: Evidence | None = None

    @property
    def word(self) -> str:
        return self.row.decision.capitalize()

    @property
    def worth(self) -> str:
        return "" if math.isnan(self.row.worth) else worth_text(self.row.worth)


class Grid:
    """One question's decisions. Up to `panels` cells open their evidence, the best ones first."""

    def __init__(self, question: Question, anchor: str, panels: int) -> None:
        by_pool = decisions_by_pool(question)
        everything = [row for rows in by_pool.values() for row in rows]
        everything.sort(key=lambda row: (not row.recommended, BEST_FIRST.index(row.decision)))
        flips = [each for each in variant_flips(question) if each.condition]
        # A variant that only tests robustness shows in its baseline's evidence.
        probes = {each.variant for each in flips} - {r.judge for r in everything if r.recommended}
        judges = list(dict.fromkeys(row.judge for row in everything if row.judge not in probes))
        cells = {
            (row.judge, row.pool): GridCell(row, _is_starred(row, len(judges)))
            for row in everything
            if row.judge in judges[:SHOWN_JUDGES]
        }
        for number, cell in enumerate(list(cells.values())[:panels], 1):
            cell.evidence = evidence_for(question, cell.row, flips, f"{anchor}-cell-{number}")
        self.is_follow_up = question.is_follow_up
        # Every hazard's category and severity are asked in the same words.
        is_unclear = self.is_follow_up and question.name in question.inputs.question_texts
        self.text = question.text + f" ({bidi_safe(question.name)})" * is_unclear
        rivals = {p: [r for r in rows if r.judge not in probes] for p, rows in by_pool.items()}
        self.advice = advise(rivals, question.inputs.bar)
        named = {row.judge for row in everything if row.recommended}
        shaky = [each for each in flips if each.baseline in named and each.rate.size > MANY_FLIPS]
        notes = [f"{flips_in_words(question, each)}." for each in shaky[:NOTED_FLIPS]]
        self.note = " ".join([*notes, unfinished_note(question, judges[:SHOWN_JUDGES])]).strip()
        self.cells = list(cells.values())
        self.judges_left_out = max(len(judges) - SHOWN_JUDGES, 0)
        self.has_judges_across = len(by_pool) > POOLS_ACROSS
        judges, pools = judges[:SHOWN_JUDGES], list(by_pool)
        self.columns: list[PoolOrJudge] = pools
        self.rows = [(judge, [cells[judge, pool] for pool in pools]) for judge in judges]
        if self.has_judges_across:
            self.columns = judges
            self.rows = [(pool, [cells[judge, pool] for judge in judges]) for pool in pools]


def _is_starred(row: Decision, judges: int) -> bool:
    return row.best and judges > 1 and row.decision != AVOID and row.worth > 0 and row.low >= 0
