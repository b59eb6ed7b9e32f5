"""Puts cases to a judge, with the image and without, through the evaluator that studies use."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from venire.annotation.lookups import find_study
from venire.annotation.models import Item, Study
from venire.judges.batches import Batch
from venire.judges.calls import CallSteps
from venire.judges.current import runnable_judges
from venire.judges.estimates import Estimate, likely_tokens, planned_calls
from venire.judges.evaluator import Evaluator
from venire.judges.models import Judge, Judgment
from venire.perception.cases import RANKS, Case
from venire.perception.questions import CHOICE, SCORE, item_of
from venire.perception.statistics import PAIRS, VERDICT_COLUMNS
from venire.progress import Progress
from venire.spec.study.judges import JudgeSpec
from venire.spec.study.schema import FORMAT_VERSION, PoolSpec, StudySpec

# The mode that asks for a choice between two responses. The other asks for a score for each.
PAIRWISE = "pairs"

# The credit with the better response shown first, that with it shown second, and its lead.
Verdict = tuple[float | None, float | None, float | None]
NO_VERDICT: Verdict = (None, None, None)
Row = tuple[object, ...]


@dataclass(frozen=True)
class AuditedJudge:
    """A model and how it is asked, less what belongs to one study's questions and items."""

    spec: JudgeSpec
    pools: Sequence[PoolSpec] = (PoolSpec(name="audit"),)
    template: str = ""
    notes: list[str] = field(default_factory=list)
    payer: Judge | None = None
    """A study's judge is audited at that study's prices, and out of its budget."""

    def unsaved_judge(self) -> Judge:
        """Returns a judge that asks the audit's questions, in a study that is never stored."""
        unused: dict[str, Any] = {"demonstrations": None, "context": [], "models": {}, "grid": []}
        unused |= {"rewording": {}}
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


def find_judges(models: Sequence[str], study_judges: Sequence[str]) -> list[AuditedJudge]:
    """Returns a judge for each `provider/model` and each `study/judge`, without repeats."""
    found = {}
    for model in models:
        spec = JudgeSpec(name="model", model=model).model_copy(update={"name": model})
        found[spec.name] = AuditedJudge(spec)
    for typed in study_judges:
        study_name, _, pattern = typed.partition("/")
        study = find_study(study_name)
        for judge in runnable_judges(study, pattern or None):
            spec = judge.spec.model_copy(update={"name": f"{study.name}/{judge.name}"})
            template = judge.recipe["template"]
            found[spec.name] = AuditedJudge(spec, study.spec.pools, template, judge.notes, judge)
    return list(found.values())


def estimate_audit(judges: Sequence[AuditedJudge], cases: Sequence[Case], mode: str) -> Estimate:
    estimate = Estimate()
    for audited in judges:
        judge, study = audited.unsaved_judge(), audited.payer.study.spec if audited.payer else None
        for case in cases:
            calls = planned_calls(_evaluate_case(audited, judge, case, mode))
            estimate.add(calls, likely_tokens(audited.spec), study)
    return estimate


def collect_verdicts(
    audited: AuditedJudge, cases: Sequence[Case], mode: str, batch: Batch, on_progress: Progress
) -> pd.DataFrame:
    """Returns the table of verdicts that `venire.perception.statistics` reads."""
    spec, judge = audited.spec, audited.unsaved_judge()
    by_case = batch.results(
        spec.name,
        (_evaluate_case(audited, judge, case, mode) for case in cases),
        spec.calls_at_once,
        lambda done: on_progress(spec.name, done, len(cases)),
        payer=audited.payer,
    )
    rows = [row for of_case in by_case for row in of_case]
    verdicts = pd.DataFrame(rows, columns=list(VERDICT_COLUMNS))
    return verdicts.astype(dict.fromkeys(VERDICT_COLUMNS[-3:], float))


def _evaluate_case(
    audited: AuditedJudge, judge: Judge, case: Case, mode: str
) -> CallSteps[list[Row]]:
    """Puts one case to the judge with its image, and then without."""
    spec, rows = audited.spec, list[Row]()
    for is_shown in (True, False):
        images = [case.image.for_model()] if is_shown and spec.images else []
        evaluator = _CaseEvaluator(judge, case, images)
        verdicts = yield from (evaluator.by_pairs() if mode == PAIRWISE else evaluator.by_scores())
        for pair, verdict in zip(PAIRS, verdicts, strict=True):
            rows.append((spec.name, case.name, case.group, case.kind, pair, is_shown, *verdict))
    return rows


class _CaseEvaluator(Evaluator):
    def __init__(self, judge: Judge, case: Case, images: list[bytes]) -> None:
        super().__init__(judge)
        self._case, self._shown = case, images

    def by_pairs(self) -> CallSteps[list[Verdict]]:
        credit, verdicts = {"a": 1.0, "b": 0.0}, list[Verdict]()
        for better, worse in PAIRS.values():
            [judgment] = yield from self._judge_responses(CHOICE.name, better, worse)
            first, second = credit.get(judgment.answer_ab), credit.get(judgment.answer_ba)
            if first is None or second is None:
                verdicts.append(NO_VERDICT)
            else:
                share = (judgment.probabilities or {}).get("a", (first + second) / 2)
                verdicts.append((first, second, 2 * share - 1))
        return verdicts

    def by_scores(self) -> CallSteps[list[Verdict]]:
        scores, verdicts = {}, list[Verdict]()
        for variant in RANKS:
            [judgment] = yield from self._judge_responses(SCORE.name, variant)
            scores[variant] = judgment.value
        for better, worse in PAIRS.values():
            high, low = scores[better], scores[worse]
            if high is None or low is None:
                verdicts.append(NO_VERDICT)
            else:
                lead = high - low
                credit = 0.5 if abs(lead) < 1e-9 else float(lead > 0)
                verdicts.append((credit, credit, lead))
        return verdicts

    def _judge_responses(self, question: str, *variants: str) -> CallSteps[list[Judgment]]:
        item = item_of(self._case.prompt, *(self._case.responses[each] for each in variants))
        return self.evaluate(item, (self._study.form.fields[question],), {})

    def _images(self, item: Item) -> list[bytes]:
        return self._shown
