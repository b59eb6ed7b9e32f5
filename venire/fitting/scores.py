"""The rows of the scores table: each prediction, and whether people should be asked instead."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from venire.fitting.features import Judged, score_block
from venire.fitting.file import QuestionJudge
from venire.fitting.targets import Target
from venire.stats.fitting.limits import End, LabelSets, groups_needed


class Status(StrEnum):
    PREDICTED = "predicted"
    DOUBTFUL = "doubtful"
    RATED = "rated"
    PENDING = "pending"


@dataclass
class Score:
    item: str
    question: str
    pool: str
    value: float | str | None = None
    low: float | None = None
    high: float | None = None
    status: str = Status.DOUBTFUL.value
    answer: int | str | None = None
    labels: str | None = None
    probabilities: str | None = None
    simulated: bool = False
    note: str = ""


@dataclass(frozen=True)
class QuestionScorer:
    """Scores items for one pool on one question."""

    judge: QuestionJudge
    question: str
    pool: str
    targets: Mapping[str, Target]
    confidence: float
    max_width: float | None = None

    def scores(
        self,
        names: Sequence[str],
        judged: Judged,
        embeddings: Mapping[str, np.ndarray],
        unlike: Sequence[str] = (),
    ) -> Iterator[Score]:
        """Yields a row for each item. `unlike` says for each how it differs from the rated ones."""
        judge, target = self.judge, self.targets[self.question]
        blocks = {b: score_block(names, c, judged, self.targets) for b, c in judge.columns.items()}
        features = {**embeddings, **blocks, "": np.empty((len(names), 0))}
        estimates = judge.predictor.predict(features)
        is_narrow = judge.predictor.is_narrow(estimates.bounds, self.max_width)
        known = [~np.isnan(features[block]).all(axis=1) for block in judge.predictor.model.terms]
        has_features = np.any(known, axis=0) if known else np.ones(len(names), bool)
        odd_scores = self._odd_scores(blocks)
        columns = [column for each in judge.columns.values() for column in each]
        for place, name in enumerate(names):
            row = Score(name, self.question, self.pool)
            odd = (unlike[place] if unlike else "") or odd_scores.get(place, "")
            if columns and not any(name in judged.get(column, ()) for column in columns):
                row.status, row.note = (
                    Status.PENDING.value,
                    f"{columns[0][0]} has not judged it yet",
                )
            elif not has_features[place]:
                row.note = odd or (f"{columns[0][0]} gave no score" if columns else "it is empty")
            else:
                values, bounds = estimates.values[place], estimates.bounds[place]
                if odd:  # nothing is known of the errors on such items
                    bounds = np.ones_like(bounds) if bounds.dtype == bool else np.array(target.span)
                _fill(row, target, values, int(estimates.labels[place]), bounds)
                if odd or not judge.beats_control:
                    row.note = odd or "the judge does not beat the control"
                elif is_narrow[place]:
                    row.status = Status.PREDICTED.value
                else:
                    row.note = self._why_wide(estimates.scores[place], values, bounds)
            yield row

    def _odd_scores(self, blocks: Mapping[str, np.ndarray]) -> dict[int, str]:
        """Says, by the item's place, which judge's score is unlike those of the rated items."""
        notes = {}
        for block, scores in blocks.items():
            columns = self.judge.columns[block]
            owners = [name for name, asked in columns for _ in range(self.targets[asked].outputs)]
            for place, column in np.argwhere(self.judge.ranges[block].excludes(scores)).tolist():
                is_missing = np.isnan(scores[place, column])
                fault = "gave no score" if is_missing else "gave no rated item such a score"
                notes[place] = f"{owners[column]} {fault}"
        return notes

    def _why_wide(self, scores: np.ndarray, values: np.ndarray, bounds: np.ndarray) -> str:
        """Names the answer that cannot be ruled out, if that is why an item does not pass."""
        target, limits = self.targets[self.question], self.judge.predictor.limits
        if isinstance(limits, LabelSets):
            rival = max(np.flatnonzero(bounds), key=lambda label: -values[label])
            end, is_possible = limits.ends[rival], limits.ends[rival].is_possible(values[rival])
            reason = self._why_possible(target.values[rival], end) if is_possible else ""
            return reason or "it is not sure enough of one answer"
        width = np.ptp(target.span) / 2 if self.max_width is None else self.max_width
        reaches = np.abs(values[0] - np.array(target.span))
        for is_high in np.argsort(-reaches).tolist():
            if reaches[is_high] > width / 2 and limits.ends[is_high].is_possible(scores[0]):
                return self._why_possible(target.values[-is_high], limits.ends[is_high])
        return f"the interval is wider than {width:g}"

    def _why_possible(self, answer: int | str, end: End) -> str:
        if end.groups >= (needed := groups_needed(self.confidence)):
            return f"its score does not rule out the answer {answer}"
        return (
            f"the answer {answer} cannot be ruled out until {needed} independent items are rated"
            f" on its side; there are {end.groups}"
        )


def _fill(row: Score, target: Target, values: np.ndarray, label: int, bounds: np.ndarray) -> None:
    row.answer, chances = target.answer(values, label), target.probabilities(values)
    row.probabilities = json.dumps(chances, ensure_ascii=False) if chances else None
    if target.kind == "labels":
        possible = [value for value, is_in in zip(target.values, bounds, strict=True) if is_in]
        row.value, row.labels = str(row.answer), json.dumps(possible, ensure_ascii=False)
    else:
        row.value, row.low, row.high = (np.append(values, bounds) + target.offset).tolist()
