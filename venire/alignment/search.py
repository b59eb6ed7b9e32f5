"""Searches for one question's guidance with GEPA (Agrawal et al. 2025).

GEPA decides what to try, and calls no model itself. Its choices follow from the seed and the
replies, which the engine stores, so a stopped search is resumed by running it again.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gepa

from venire.alignment.answers import ErrorMeasure
from venire.alignment.reflection import Attempt
from venire.annotation.models import Item
from venire.spec.questions import Answers

GUIDANCE = "guidance"
EXAMPLES_PER_ROUND = 8
# Examples without a miss teach nothing and use up no round. This bounds how many are looked at.
TRIES_PER_ROUND = 4


@dataclass
class Search:
    """GEPA's adapter, its rule for stopping, and its log."""

    ask: Callable[[str, Sequence[Item]], Mapping[str, Answers]]
    """Returns the judge's answers to some items under some guidance."""
    reflect: Callable[[str, Sequence[Attempt]], str]
    """Returns better guidance, or an empty text."""
    measure: ErrorMeasure
    rounds: int
    rounds_done: int = 0
    rounds_lost: int = 0
    """Those in which the reflecting model wrote nothing that could be used."""
    _failure: Exception | None = field(default=None, init=False)

    def run(self, start: str, examples: list[Item], selection: list[Item], seed: int) -> str:
        """Returns the guidance with the least error on `selection`, which may be `start`."""
        result = gepa.optimize(
            {GUIDANCE: start},
            trainset=examples,
            valset=selection,
            adapter=self,
            reflection_minibatch_size=min(EXAMPLES_PER_ROUND, len(examples)),
            perfect_score=0,
            stop_callbacks=self._is_over,
            logger=self,
            seed=seed,
        )
        if self._failure:
            raise self._failure
        return result.candidates[result.best_idx][GUIDANCE]

    def evaluate(
        self, batch: list[Item], candidate: dict[str, str], capture_traces: bool = False
    ) -> gepa.EvaluationBatch[Attempt, None]:
        said = self.ask(candidate[GUIDANCE], batch)
        errors = dict(zip(self.measure.items, self.measure.errors(said).values, strict=True))
        attempts = [Attempt(item, said[item.name], float(errors[item.name])) for item in batch]
        return gepa.EvaluationBatch([None] * len(batch), [-a.error for a in attempts], attempts)

    def make_reflective_dataset(
        self,
        candidate: dict[str, str],
        eval_batch: gepa.EvaluationBatch[Attempt, None],
        components_to_update: list[str],
    ) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        return {GUIDANCE: [{"attempt": attempt} for attempt in eval_batch.trajectories or ()]}

    def propose_new_texts(
        self,
        candidate: dict[str, str],
        reflective_dataset: Mapping[str, Sequence[Mapping[str, Any]]],
        components_to_update: list[str],
    ) -> dict[str, str]:
        attempts = [row["attempt"] for row in reflective_dataset[GUIDANCE]]
        try:
            text = self.reflect(candidate[GUIDANCE], attempts)
        except Exception as error:  # GEPA would log it and go on, even past a spent budget
            self._failure = error
            return {}
        self.rounds_done += 1
        self.rounds_lost += not text
        return {GUIDANCE: text} if text else {}

    def log(self, message: str) -> None:
        """Drops GEPA's log, which holds every text that was proposed."""

    def _is_over(self, gepa_state: Any) -> bool:
        is_exhausted = gepa_state.i + 1 >= TRIES_PER_ROUND * self.rounds
        return bool(self._failure) or self.rounds_done >= self.rounds or is_exhausted
