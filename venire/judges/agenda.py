"""The calls that a run needs next. Replies come back in any order, and lead to further calls."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from venire.judges.calls import Ask, Outcome
from venire.judges.examiner import Examination, Examiner
from venire.judges.models import Judge, Judgment
from venire.judges.work import Sheet, topics_of, unfinished_sheets

# Bounds memory where many items wait on one and the same call.
MAX_OPEN = 2000


@dataclass
class _Open:
    sheet: Sheet
    examination: Examination
    wanted: set[str]
    asks: list[Ask] = field(default_factory=list)
    outcomes: dict[str, Outcome] = field(default_factory=dict)


class Agenda:
    def __init__(self, judge: Judge) -> None:
        self.asks: deque[Ask] = deque()
        """No two alike."""
        self.judgments: list[Judgment] = []
        """Finished and unsaved."""
        self._examiner = Examiner(judge)
        self._topics = topics_of(judge.spec, judge.study.spec.form)
        self._sheets: Iterator[Sheet] = unfinished_sheets(judge)
        self._waiting: dict[str, list[_Open]] = {}
        self._open = 0

    def fill(self, size: int) -> None:
        while len(self.asks) < size and self._open < MAX_OPEN:
            if (sheet := next(self._sheets, None)) is None:
                return
            self._begin_what_is_due(sheet)

    def deliver(self, key: str, outcome: Outcome) -> None:
        for each in self._waiting.pop(key):
            each.outcomes[key] = outcome
            if all(ask.key in each.outcomes for ask in each.asks):
                self._go_on(each)

    def _begin_what_is_due(self, sheet: Sheet) -> None:
        for topic in sheet.due(self._topics):
            wanted = {asked.name for asked in topic} - sheet.taken
            sheet.taken |= wanted
            examination = self._examiner.examine(sheet.item, topic, dict(sheet.answers))
            self._open += 1
            self._wait_for(next(examination), _Open(sheet, examination, wanted))

    def _wait_for(self, asks: list[Ask], each: _Open) -> None:
        each.asks = asks
        for key, ask in {ask.key: ask for ask in asks}.items():
            if key not in self._waiting:
                self.asks.append(ask)
            self._waiting.setdefault(key, []).append(each)

    def _go_on(self, each: _Open) -> None:
        try:
            self._wait_for(each.examination.send([each.outcomes[a.key] for a in each.asks]), each)
        except StopIteration as end:
            self._open -= 1
            judgments = [judgment for judgment in end.value if judgment.question in each.wanted]
            self.judgments += judgments
            each.sheet.answers |= {j.question: j.answer for j in judgments if j.answer is not None}
            self._begin_what_is_due(each.sheet)
