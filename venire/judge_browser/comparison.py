"""What one judge or version mended and broke, beside another, for each pool."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from venire.analytics.models import Snapshot
from venire.analytics.scores import analysed_fields
from venire.annotation.models import Study
from venire.judge_browser.listing import read_outline
from venire.judge_browser.summaries import is_comparable
from venire.judges.conditions.held_out import held_out_items
from venire.judges.models import Judge, Judgment, TrialItem
from venire.judges.versions import find_version
from venire.problems import InputError
from venire.spec.questions import ScaleField
from venire.stats.claims import holm
from venire.stats.dependence import Dependence
from venire.stats.judges.mending import mending_p_value
from venire.stats.metrics import FALSE_DISCOVERY_RATE
from venire.tables.messages import plural

# In points of a scale: the least move that mends or breaks, and the furthest that is no miss.
MIN_MOVE = 0.5
MAX_RIGHT = 1.0
# Neither a call that got no reply nor an abstention says anything about a prompt.
COMPARED = set(Judgment.Status) - {Judgment.Status.ERROR, Judgment.Status.ABSTAINED}

VERDICTS = {
    "better": "{after} mends more than it breaks, by more than chance explains.",
    "worse": "{after} breaks more than it mends, by more than chance explains.",
    "promising": "{winner} does better here, but a prompt can fit just the items that it was tried"
    " on, and no other items show it yet.",
    "mixed": "{winner} does better on more items, but {but}.",
    "unclear": "{items} cannot show that either is better.",
    "unchanged": "Nothing was mended or broken on {items}.",
    "no_items": "They have not both judged any item on which this pool has an answer.",
}


@dataclass(frozen=True, eq=False)
class PoolComparison:
    question: str
    pool: str
    rows: pd.DataFrame
    """By item: the answers `people`, `before` and `after`, the two errors, and the `change`."""
    verdict: str
    sentence: str
    simulated: bool

    @property
    def items(self) -> int:
        return len(self.rows)

    @cached_property
    def mended(self) -> list[str]:
        return self._ranked(self.rows["change"] > 0, "error_before")

    @cached_property
    def broke(self) -> list[str]:
        return self._ranked(self.rows["change"] < 0, "error_after")

    @cached_property
    def still_missed(self) -> list[str]:
        return self._ranked(self.rows["is_missed"] & (self.rows["change"] == 0), "error_after")

    def _ranked(self, chosen: pd.Series, error: str) -> list[str]:
        return list(self.rows[chosen].sort_values(error, ascending=False, kind="stable").index)


class Comparison:
    """Two judges on one question. Their answers are read now, and people's from the snapshot."""

    def __init__(
        self, study: Study, snapshot: Snapshot, before: str, after: str, question: str = ""
    ) -> None:
        self.study, self._outline = study, read_outline(snapshot)
        derived, fields = self._outline["derived"], analysed_fields(study)
        self.names = before, after
        #: None for a judge that is derived from others.
        self.judges = [None if n in derived else find_version(study, n) for n in self.names]
        if before == after or (self.judges[0] and self.judges[0] == self.judges[1]):
            raise InputError("Choose two different judges or versions.")
        self.questions = [name for name in self._outline["questions"] if name in fields]
        if not self.questions:
            raise InputError("There are no ratings to compare them on yet.")
        if question and question not in self.questions:
            raise InputError(f"Choose one of the questions {', '.join(self.questions)}.")
        self.field = fields[question or self._first_question()]
        self.is_scale = isinstance(self.field, ScaleField)
        self._stored = snapshot.read_frame(f"judges/answers/{self.field.name}").set_index("item")
        self._related = snapshot.read_frame("judges/related")
        self.pools = self._compare_pools()

    def _first_question(self) -> str:
        """Returns the first question that both are asked. A reworded judge gets only some."""
        asked = [j.recipe["questions"] for j in self.judges if j and "questions" in j.recipe]
        shared = (name for name in self.questions if all(name in each for each in asked))
        return next(shared, self.questions[0])

    def _compare_pools(self) -> list[PoolComparison]:
        held_out = held_out_items(self.study, {j.label: j for j in self.judges if j})
        before, after = (
            self._answers(judge).drop(list(held_out.get(judge.label, ())), errors="ignore")
            if judge
            else self._stored_answers("judge", name)
            for name, judge in zip(self.names, self.judges, strict=True)
        )
        names = [pool.name for pool in self.study.spec.pools]
        tables = [self._rows(self._stored_answers("pool", name), before, after) for name in names]
        tried = TrialItem.objects.filter(item__study=self.study)
        tried_on = list(tried.values_list("item__name", flat=True))
        claims = self._claims([rows["change"] for rows in tables])
        on_others = self._claims(
            [rows["change"].drop(tried_on, errors="ignore") for rows in tables]
        )
        return [
            self._conclude(*each) for each in zip(names, tables, claims, on_others, strict=True)
        ]

    def _answers(self, judge: Judge) -> pd.Series:
        """Returns a version's scores or labels by item, with NaN where it gave none."""
        if not is_comparable(judge, self.field):
            raise InputError(f"{judge.label} had other answers to choose for {self.field.name!r}.")
        own = judge.judgments.filter(is_current=True, question=self.field.name, status__in=COMPARED)
        rows = own.values_list("item__name", "value")
        return pd.Series(dict(rows), dtype=float if self.is_scale else object)

    def _stored_answers(self, kind: str, name: str) -> pd.Series:
        """Returns means, or commonest labels. An item on which a pool is tied has none."""
        rows = self._stored[self._stored[kind] == name]
        return rows["mean"] if self.is_scale else rows["majority"][rows["majority"] != ""]

    def _rows(self, people: pd.Series, before: pd.Series, after: pd.Series) -> pd.DataFrame:
        answers = {"people": people, "before": before, "after": after}
        rows = pd.concat(answers, axis="columns", join="inner")
        old, new = (
            (rows[side] - rows["people"]).abs().round(9)
            if self.is_scale
            else (rows[side] != rows["people"]).astype(float).where(rows[side].notna())
            for side in ("before", "after")
        )
        was_right, is_right = (error <= MAX_RIGHT * self.is_scale for error in (old, new))
        moved = (old - new).round(9)
        change = (moved >= MIN_MOVE).astype(int) - (moved <= -MIN_MOVE).astype(int)
        # Where one gave no answer, it counts whether the other's is right.
        change = change.where(moved.notna(), is_right.astype(int) - was_right.astype(int))
        return rows.assign(
            error_before=old, error_after=new, change=change, is_missed=~(was_right | is_right)
        )

    def _claims(self, changes: list[pd.Series]) -> np.ndarray:
        """Returns for each pool 1 or -1 if its changes go one way beyond chance, and else 0.

        All the pools and questions together have a false claim at most 5% of the time.
        """
        levels = [(str(name), column.to_numpy()) for name, column in self._related.items()]
        dependence = Dependence(levels[0][1], crossed=tuple(levels[1:]))
        by_item = (each.reindex(self._related.index).to_numpy(float) for each in changes)
        p = np.array([mending_p_value(each, dependence) for each in by_item])
        tested = np.array([len(each) > 0 for each in changes])
        p[tested] = holm(p[tested], np.ones(tested.sum())) * len(self.questions)
        return np.sign([each.sum() for each in changes]) * (p <= FALSE_DISCOVERY_RATE)

    def _conclude(
        self, pool: str, rows: pd.DataFrame, claim: int, on_others: int
    ) -> PoolComparison:
        side = int(claim > 0)
        winner, but = self.judges[side], self._reservation(rows, claim)
        is_edited = winner and winner.source == Judge.Source.MODEL and winner.version > 1
        if not claim:
            verdict = (
                "no_items" if rows.empty else "unclear" if rows["change"].any() else "unchanged"
            )
        elif but:
            verdict = "mixed"
        elif is_edited and on_others != claim:
            verdict = "promising"
        else:
            verdict = "better" if side else "worse"
        sentence = VERDICTS[verdict].format(
            after=self.names[1], winner=self.names[side], but=but, items=plural(rows, "item")
        )
        simulated = pool in self._outline["simulated_pools"] or any(
            judge and judge.source == Judge.Source.SIMULATED for judge in self.judges
        )
        decided = (row for name in self.names for row in self._outline["decisions"].get(name, ()))
        simulated |= any(row["simulated"] for row in decided if row["pool"] == pool)  # if derived
        return PoolComparison(self.field.name, pool, rows, verdict, sentence, simulated)

    def _reservation(self, rows: pd.DataFrame, claim: int) -> str:
        """Says how a count of items misleads, as when a judge stops giving the rare answer."""
        if not claim:
            return ""
        if self.is_scale:
            gain = claim * (rows["error_before"] - rows["error_after"]).mean()
            return "its average error is larger" if gain < 0 else ""
        gains = claim * rows["change"].groupby(rows["people"]).mean()
        return f"worse on those that people call “{gains.idxmin()}”" if gains.mean() <= 0 else ""
