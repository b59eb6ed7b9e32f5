"""Asks the judges that a fitted judge needs, in the words that its file holds."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from pydantic import ValidationError

from venire.annotation.models import Item, Study
from venire.fitting.features import Content, Judged
from venire.fitting.file import JudgeFile
from venire.judges.batches import Batch
from venire.judges.calls import CallSteps
from venire.judges.estimates import Estimate, likely_tokens, planned_calls
from venire.judges.evaluator import Evaluator
from venire.judges.models import Judge, Judgment
from venire.judges.pending import topics_of
from venire.judges.prompts import WORDING_VERSION
from venire.problems import InputError
from venire.progress import Progress
from venire.spec.study.items import images_in


class _FileEvaluator(Evaluator):
    """Judges items that no study holds."""

    def __init__(self, judge: Judge, contents: Sequence[Content]) -> None:
        super().__init__(judge)
        self._readers = {content.name: content.images for content in contents}

    def _images(self, item: Item) -> list[bytes]:
        readers = images_in(self._readers[item.name], self._spec.language)
        return [read() for read in readers if self._spec.images]


class Asking:
    """The calls for the judgments that are needed, and are not among those `given`."""

    def __init__(self, file: JudgeFile, contents: Sequence[Content], given: Judged) -> None:
        self._contents, self._given = contents, given
        self._needed = {
            column
            for pool in file.pools.values()
            for judge in pool.questions.values()
            for columns in judge.columns.values()
            for column in columns
        }
        study, with_scores = Study(spec_json=json.dumps(file.study)), {judge for judge, _ in given}
        self._judges = []
        for name, stored in file.judges.items():
            judge = Judge(study=study, name=name, recipe=stored.recipe, notes=stored.notes)
            if not (obstacle := _obstacle(judge)):
                self._judges.append(judge)
            elif name not in with_scores:
                raise InputError(f"{name!r} cannot be asked from the file: {obstacle}.")

    def estimate(self) -> Estimate:
        estimate = Estimate()
        for judge in self._judges:
            for task in self._tasks(judge):
                estimate.add(planned_calls(task), likely_tokens(judge.spec))
        return estimate

    def run(self, batch: Batch, progress: Progress) -> Judged:
        judged: dict[Any, dict[str, Any]] = defaultdict(dict)
        for judge in self._judges:
            tasks = list(self._tasks(judge))
            show = partial(_show, progress, judge.name, len(tasks))
            for judgments in batch.results(judge.name, tasks, judge.spec.calls_at_once, show):
                for each in judgments:
                    judged[judge.name, each.question][each.item.name] = (
                        each.value,
                        each.probabilities,
                    )
        for column, given in self._given.items():
            judged[column] |= given
        return judged

    def _tasks(self, judge: Judge) -> Iterator[CallSteps[list[Judgment]]]:
        evaluator = _FileEvaluator(judge, self._contents)
        topics = topics_of(judge.spec, judge.study.spec.form)
        for content in self._contents:
            item = Item(name=content.name, texts=content.texts, metadata=content.metadata)
            for topic in topics:
                columns = self._needed & {(judge.name, field.name) for field in topic}
                if any(content.name not in self._given.get(column, ()) for column in columns):
                    yield evaluator.evaluate(item, topic, {})


def _show(progress: Progress, name: str, total: int, done: int) -> None:
    progress(name, done, total)


def _obstacle(judge: Judge) -> str:
    if not judge.recipe:
        return "its judgments were imported. Give them with --judges"
    if judge.recipe.get("wording") != WORDING_VERSION:
        return "this version of Venire words its prompts differently. Fit the judge again"
    try:
        if judge.spec.demonstrations:
            return "its demonstrations are in the study. Give its judgments with --judges"
    except (ValidationError, StopIteration):
        return "its settings are damaged"
    return (
        "" if {"template", "context", "demonstrations"} <= judge.recipe.keys() else "it is damaged"
    )
