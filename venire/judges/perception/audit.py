"""Putting cases to a judge, with the image and without, through the examiner of every study."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from venire.annotation.models import Item, Study
from venire.judges.examiner import Examiner, carry_out
from venire.judges.models import Judge, Judgment
from venire.judges.perception.caller import Caller
from venire.judges.perception.cases import RANKS, Case
from venire.judges.perception.questions import CHOICE, SCORE, item_of
from venire.spec.progress import Progress
from venire.spec.study import JudgeSpec, PoolSpec, StudySpec
from venire.spec.study.schema import FORMAT_VERSION
from venire.stats.perception import PAIRS, VERDICT_COLUMNS

PAIRWISE, POINTWISE = "pairs", "scores"

# The credit with the better response shown first, that with it shown second, and its lead.
Verdict = tuple[float | None, float | None, float | None]


@dataclass(frozen=True)
class Auditee:
    """A model and how it is asked, less what belongs to one study's questions and items."""

    spec: JudgeSpec
    pools: Sequence[PoolSpec] = (PoolSpec(name="audit"),)
    template: str = ""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_model(cls, model: str) -> "Auditee":
        return cls(JudgeSpec(name="model", model=model).model_copy(update={"name": model}))

    @classmethod
    def of_judge(cls, judge: Judge) -> "Auditee":
        study = judge.study
        spec = judge.spec.model_copy(update={"name": f"{study.name}/{judge.name}"})
        return cls(spec, study.spec.pools, judge.recipe["template"], judge.notes)

    def calls_for(self, cases: int, asking: str) -> int:
        spec = self.spec
        draws = spec.samples if spec.reading == "samples" else 1
        return cases * (2 * len(PAIRS) if asking == PAIRWISE else len(RANKS)) * 2 * draws

    def as_judge(self) -> Judge:
        """Of a study that is never stored."""
        unused: dict[str, Any] = {"demonstrations": None, "context": [], "models": {}, "grid": []}
        spec = self.spec.model_copy(update=unused | {"name": "auditee", "both_orders": True})
        study = StudySpec(
            venire=FORMAT_VERSION,
            name="audit",
            questions=[SCORE, CHOICE],
            pools=list(self.pools),
            judges=[spec],
        )
        return Judge(
            study=Study(spec_json=study.model_dump_json()),
            name=spec.name,
            recipe=unused | {"template": self.template},
            notes=self.notes,
        )


def verdicts_of(
    auditee: Auditee,
    cases: Sequence[Case],
    asking: str,
    on_progress: Progress,
) -> pd.DataFrame:
    """The table of verdicts that `venire.stats.perception` reads."""
    spec, judge = auditee.spec, auditee.as_judge()
    caller = Caller(1 if spec.is_local else spec.concurrency)

    def rows_of(case: Case) -> list[tuple[object, ...]]:
        rows: list[tuple[object, ...]] = []
        for is_shown in (True, False):
            images = [case.image.for_model()] if is_shown and spec.images else []
            hearing = _Hearing(judge, case, images, caller)
            verdicts = hearing.by_pairs() if asking == PAIRWISE else hearing.by_scores()
            for pair, verdict in zip(PAIRS, verdicts, strict=True):
                rows.append((spec.name, case.name, case.group, case.kind, pair, is_shown, *verdict))
        return rows

    rows = []
    for done, of_case in enumerate(caller.each(rows_of, cases), 1):
        rows += of_case
        on_progress(spec.name, done, len(cases))
    verdicts = pd.DataFrame(rows, columns=list(VERDICT_COLUMNS))
    return verdicts.astype(dict.fromkeys(VERDICT_COLUMNS[-3:], float))


class _Hearing(Examiner):
    def __init__(self, judge: Judge, case: Case, images: list[bytes], caller: Caller) -> None:
        super().__init__(judge)
        self._case, self._shown, self._caller = case, images, caller

    def by_pairs(self) -> Iterator[Verdict]:
        credit = {"a": 1.0, "b": 0.0}
        for better, worse in PAIRS.values():
            judgment = self._judgment(CHOICE.name, better, worse)
            first, second = credit.get(judgment.answer_ab), credit.get(judgment.answer_ba)
            if first is None or second is None:
                yield None, None, None
            else:
                share = (judgment.probabilities or {}).get("a", (first + second) / 2)
                yield first, second, 2 * share - 1

    def by_scores(self) -> Iterator[Verdict]:
        scores = {variant: self._judgment(SCORE.name, variant).value for variant in RANKS}
        for better, worse in PAIRS.values():
            high, low = scores[better], scores[worse]
            if high is None or low is None:
                yield None, None, None
            else:
                lead = high - low
                credit = 0.5 if abs(lead) < 1e-9 else float(lead > 0)
                yield credit, credit, lead

    def _judgment(self, question: str, *variants: str) -> Judgment:
        item = item_of(self._case.prompt, *(self._case.responses[each] for each in variants))
        examination = self.examine(item, (self._study.form.fields[question],), {})
        return carry_out(examination, lambda asks: list(map(self._caller.answer, asks)))[0]

    def _images(self, item: Item) -> list[bytes]:
        return self._shown
