"""Asks a judge with other guidance, and asks the reflecting model, through the one engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from venire.alignment.answers import PoolAnswers
from venire.alignment.privacy import REFLECTION_PAYER
from venire.annotation.models import Item
from venire.judges.batches import Batch, StoppedError
from venire.judges.calls import CallSteps, ModelCall, Outcome
from venire.judges.costs import with_cost
from venire.judges.evaluator import Evaluator
from venire.judges.models import Judge, Judgment
from venire.judges.pending import topics_of
from venire.judges.providers.base import Reply
from venire.spec.questions import Answers
from venire.spec.study.judges import GuidanceSpec

JUDGING_PAYER = "(align: judging)"


def judging_steps(
    judge: Judge, answers: PoolAnswers, guidance: str, items: Sequence[Item]
) -> list[CallSteps[list[Judgment]]]:
    """Returns the tasks that put one question to the judge, as a run with that guidance would."""
    texts = GuidanceSpec(questions={answers.question: guidance} if guidance else {})
    evaluator = Evaluator(judge, judge.spec.model_copy(update={"guidance": texts}))
    study, names = judge.study.spec, {field.name for field in answers.fields}
    topics = [topic for topic in topics_of(judge.spec, study.form) if topic[0].name in names]
    tasks = (evaluator.evaluate(item, topic, {}) for item in items for topic in topics)
    return [with_cost(task, study) for task in tasks]


def answers_in(judgments: Sequence[Judgment]) -> dict[str, Answers]:
    """Returns each item's answers, without the fields that the judge failed on."""
    said: dict[str, Answers] = {judgment.item.name: {} for judgment in judgments}
    for judgment in judgments:
        if judgment.value is not None:
            said[judgment.item.name][judgment.question] = judgment.value
    return said


@dataclass
class Trials:
    """A search's calls. They count against the study's budget, and in no judge's own cost."""

    judge: Judge
    batch: Batch

    def judgments(
        self, answers: PoolAnswers, guidance: str, items: Sequence[Item]
    ) -> list[Judgment]:
        """Returns unsaved judgments. It raises `StoppedError` if no call was answered."""
        judge, steps = self.judge, judging_steps(self.judge, answers, guidance, items)
        results = self.batch.results(
            judge.name, steps, judge.spec.calls_at_once, lambda _: None, payer=self._judging_payer
        )
        judgments = [judgment for made in results for judgment in made]
        if all(judgment.status == Judgment.Status.ERROR for judgment in judgments):
            raise StoppedError(judge.name, f"The calls failed. {judgments[-1].reply}")
        return judgments

    def reflect(self, call: ModelCall) -> Reply:
        def steps() -> CallSteps[Outcome]:
            return (yield [call])[0]

        payer = self._payer(REFLECTION_PAYER)
        [outcome] = self.batch.results(call.model, [steps()], 1, lambda _: None, payer=payer)
        if not isinstance(outcome, Reply):
            advice = "--reflection-model names another model to write the guidance."
            raise StoppedError(call.model, f"The reflection failed. {outcome} {advice}")
        return outcome

    @cached_property
    def _judging_payer(self) -> Judge:
        return self._payer(JUDGING_PAYER)

    def _payer(self, name: str) -> Judge:
        """Returns a row that only holds calls and their cost. No study file can name it."""
        return self.judge.study.judges.get_or_create(name=name, version=0, is_current=False)[0]
