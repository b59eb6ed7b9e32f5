"""Aligns a judge with one pool: checks, estimates, searches, tests, and stores the new judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from venire.accounts.access import Access
from venire.alignment.answers import ErrorMeasure, PoolAnswers, aligned_fields, read_pool_answers
from venire.alignment.comparison import Comparison, compare, correct_tests
from venire.alignment.privacy import forget_reflections
from venire.alignment.reflection import Attempt, Reflection
from venire.alignment.search import EXAMPLES_PER_ROUND, Search
from venire.alignment.split import MIN_GROUPS, split_items
from venire.alignment.storing import add_aligned_judge, store_judgments
from venire.alignment.trials import Trials, answers_in, judging_steps
from venire.annotation.locks import lock_study
from venire.annotation.lookups import find_pool
from venire.annotation.models import Item, Pool, Study
from venire.judges.batches import Batch
from venire.judges.conditions.demonstrations import freeze_examples
from venire.judges.conditions.held_out import content_digest, held_out_items
from venire.judges.current import runnable_judges
from venire.judges.estimates import Estimate, likely_tokens, planned_calls
from venire.judges.models import Judge, Judgment
from venire.judges.providers.base import SetupError
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.questions import Question
from venire.spec.study.judges import GuidanceSpec

# Stands in for guidance that is not written yet, in the estimate.
TYPICAL_GUIDANCE = "A rule. " * 200
REFLECTION_TOKENS = 1500


@dataclass(frozen=True)
class AlignOptions:
    pool: str
    questions: Sequence[str] = ()
    """By default, all that can be aligned."""
    reflection_model: str | None = None
    rounds: int = 8
    rationales: bool = True
    seed: int = 0


@dataclass
class AlignResult:
    judge: str = ""
    """The new judge's name. It is empty if no guidance was better in training."""
    guidance: dict[str, str] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)
    unchanged: dict[str, str] = field(default_factory=dict)
    """For each question that got no guidance, a sentence that says why."""


class Alignment:
    """One judge's alignment. Making it checks the request, and calls no model."""

    def __init__(self, access: Access, judge: str, options: AlignOptions) -> None:
        self._access, self._options, study = access, options, access.study
        self._pool, self._revised_at = find_pool(study, options.pool), study.revised_at
        self.judge = _find_judge(study, judge)
        questions = _find_questions(study, options.questions)
        self._answers = [
            answers if options.rationales else replace(answers, rationales={})
            for answers in read_pool_answers(study, options.pool, questions)
        ]
        rated = set().union(*(answers.items for answers in self._answers))
        seen = held_out_items(study, {self.judge.name: self.judge}).get(self.judge.name, ())
        self.split = split_items(study, rated, seen)
        for answers in self._answers:
            if not self.split.only(answers.items).is_large_enough:
                raise InputError(
                    f"Pool {options.pool!r} has answered {answers.question!r} about"
                    f" {len(answers.items):,} items. Aligning needs {MIN_GROUPS} unrelated items to"
                    f" learn from and {MIN_GROUPS} others to test on, and does better with 100 in"
                    " all. Collect or import more ratings first."
                )

    @property
    def reads_rationales(self) -> bool:
        examples = self.split.examples
        return any(item.name in each.rationales for each in self._answers for item in examples)

    def estimate(self) -> Estimate:
        """Returns the most calls that it can take. Each guidance is tried on an item only once."""
        estimate, study, rounds = Estimate(), self.judge.study.spec, self._options.rounds
        for answers in self._answers:
            split = self.split.only(answers.items)
            for guidance, items, times in (
                (self._old_guidance(answers), [*split.training, *split.test], 1),
                (TYPICAL_GUIDANCE, split.training, rounds),
                (TYPICAL_GUIDANCE, split.test, 1),
            ):
                for steps in judging_steps(self.judge, answers, guidance, items):
                    calls = list(planned_calls(steps))
                    for _ in range(times):
                        estimate.seen.clear()
                        estimate.add(calls, likely_tokens(self.judge.spec), study)
            attempts = [Attempt(item, {}, 0) for item in split.examples[:EXAMPLES_PER_ROUND]]
            call = self._reflection(answers).call(TYPICAL_GUIDANCE, attempts)
            for _ in range(rounds):
                estimate.seen.clear()
                estimate.add([(call, False)], REFLECTION_TOKENS, study)
        return estimate

    def run(self, batch: Batch, progress: Progress) -> AlignResult:
        """Searches and tests. The study changes only at the end, and in one transaction."""
        trials, result = Trials(self.judge, batch), AlignResult()
        if self.judge.spec.demonstrations:  # a resumed search must show the same ones
            Judge.objects.filter(pk=self.judge.pk).update(examples=self.judge.examples)
        new, old = list[Judgment](), list[Judgment]()
        for answers in self._answers:
            search, guidance = self._search(trials, answers, progress)
            if guidance == self._old_guidance(answers):
                result.unchanged[answers.question] = _why_unchanged(search)
                continue
            test, step = self.split.only(answers.items).test, f"{answers.question}: testing"
            made = []
            for number, text in enumerate([guidance, self._old_guidance(answers)]):
                progress(step, number, 2)
                made.append(trials.judgments(answers, text, test))
            progress(step, 2, 2)
            new, old = new + made[0], old + made[1]
            result.guidance[answers.question] = guidance
            result.comparisons.append(compare(answers, self.split.group_of, *map(answers_in, made)))
        if result.guidance:
            correct_tests(result.comparisons)
            result.judge = self._store(result.guidance, new, old).name
        return result

    def _search(
        self, trials: Trials, answers: PoolAnswers, progress: Progress
    ) -> tuple[Search, str]:
        split, options = self.split.only(answers.items), self._options
        reflection, step = self._reflection(answers), f"{answers.question}: searching"

        def reflect(guidance: str, attempts: Sequence[Attempt]) -> str:
            progress(step, search.rounds_done, options.rounds)
            self._stop_after_an_erasure()
            reply = trials.reflect(reflection.call(guidance, attempts))
            self._stop_after_an_erasure()
            return reflection.read(reply)

        names = [item.name for item in split.training]
        search = Search(
            lambda guidance, items: answers_in(trials.judgments(answers, guidance, items)),
            reflect,
            ErrorMeasure(answers, names, np.arange(len(names))),
            options.rounds,
        )
        progress(step, 0, options.rounds)
        best = search.run(
            self._old_guidance(answers), split.examples, split.selection, options.seed
        )
        progress(step, options.rounds, options.rounds)
        return search, best

    def _store(self, texts: dict[str, str], new: list[Judgment], old: list[Judgment]) -> Judge:
        study, earlier = self._access.study, self.judge.spec.guidance or GuidanceSpec(questions={})
        guidance = GuidanceSpec(
            questions=earlier.questions | texts,
            learned_from=earlier.learned_from | _digests(self.split.training),
        )
        with lock_study(study.pk):
            self._stop_after_an_erasure()
            if Study.objects.get(pk=study.pk).revised_at != self._revised_at:
                raise InputError(
                    "The study was edited during the search, so no judge was added. Run the same"
                    " command again. It pays only for what the edit has changed."
                )
            aligned = add_aligned_judge(self._access, self.judge, self._pool.name, guidance)
            store_judgments(aligned, new)
            store_judgments(self.judge, old)
            detail = f"{self.judge.name} with pool {self._pool.name}, as {aligned.name}"
            self._access.record("aligned a judge", detail)
        return aligned

    def _stop_after_an_erasure(self) -> None:
        """Stops if someone has withdrawn meanwhile, because their words are still in memory."""
        unchanged = Pool.objects.filter(
            pk=self._pool.pk, withdrawn_count=self._pool.withdrawn_count
        )
        if self.reads_rationales and not unchanged.exists():
            forget_reflections(self._pool.study_id)
            raise InputError(
                f"An annotator of pool {self._pool.name!r} was erased during the search. Run the"
                " same command again, to search without their words."
            )

    def _old_guidance(self, answers: PoolAnswers) -> str:
        return self.judge.spec.guidance_for(answers.question)

    def _reflection(self, answers: PoolAnswers) -> Reflection:
        spec = self.judge.spec
        model = self._options.reflection_model or spec.model_for(answers.question)
        return Reflection(self.judge.study, spec, answers, model)


def _digests(items: Sequence[Item]) -> dict[str, str]:
    return {item.name: content_digest(item) for item in sorted(items, key=lambda item: item.pk)}


def _why_unchanged(search: Search) -> str:
    if not search.rounds_done:
        return "The judge missed none of the examples that it was tried on."
    if search.rounds_lost == search.rounds_done:
        return (
            "Each reply of the reflecting model was refused, cut off, too long or a quotation of an"
            " annotator. Try another --reflection-model."
        )
    return "No guidance did better than the judge as it is, even on the training items."


def _find_judge(study: Study, name: str) -> Judge:
    judge, *others = runnable_judges(study, name)
    if others:
        raise InputError(f"{name!r} matches {len(others) + 1} judges. Align one at a time.")
    if shown := judge.spec.demonstrations:
        try:
            judge.examples = freeze_examples(study, shown, judge.examples)
        except SetupError as error:
            raise InputError(str(error)) from error
    return judge


def _find_questions(study: Study, names: Sequence[str]) -> list[Question]:
    possible = {each.name: each for each in study.spec.questions if aligned_fields(each)}
    unknown = [name for name in names if name not in possible]
    if unknown or not possible:
        what = f"The question {unknown[0]!r} cannot" if unknown else "No question can"
        choices = f" Choose from: {', '.join(possible)}." * bool(possible)
        raise InputError(
            f"{what} be aligned. That takes a scale or options, asked about every item.{choices}"
        )
    return [question for name, question in possible.items() if name in names or not names]
