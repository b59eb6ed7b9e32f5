"""What each pool makes of a system's responses: means, violation rates and labels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from venire.stats.benchmark.correctness import calibration_error
from venire.stats.benchmark.responses import Responses, Score
from venire.stats.inputs import rows_by
from venire.stats.judges.prediction_powered import corrected_mean
from venire.stats.names import as_text
from venire.stats.pairwise import is_pairwise
from venire.stats.scale import Coding, Scale
from venire.stats.scale_inference import infer_coding
from venire.stats.uncertainty.estimate import Estimate
from venire.stats.uncertainty.item_values import ItemValues, RatingIndex
from venire.stats.uncertainty.resampling import Resampler, Sample
from venire.stats.uncertainty.unseen import with_unseen_cases
from venire.tables.messages import plural

# A yes-or-no question of this name says whether a response is right.
CORRECT = "correct"
NO, YES = "no", "yes"
ONE_RATER = "one annotator, so the interval leaves out annotator effects"
# As many cases of a rare kind as a sample can plausibly have missed, beyond what resamples show.
MISSED_CASES = 3

Key = tuple[str, str]
"""A metric and a label."""


@dataclass(frozen=True, eq=False)
class Predictions:
    """What the judges make of the items that a pool's sample was drawn from."""

    values: dict[Key, np.ndarray]
    consensus: dict[Key, np.ndarray]
    """The sum of the judges' own scores, which no rating has touched."""
    population: np.ndarray
    judges: int
    simulated: bool


@dataclass(frozen=True, eq=False)
class Answers:
    """One pool's answers to one question, with a number for each under every metric and label."""

    question: str
    pool: str
    item: np.ndarray
    rater: np.ndarray
    numbers: dict[Key, np.ndarray]
    span: tuple[float, float]
    simulated: np.ndarray
    coding: Coding
    predictions: Predictions | None = None
    caveat: str = ""
    doubt: str = ""
    """Why no figure may have an interval."""

    @property
    def headlines(self) -> list[Key]:
        """The figures but for a hazard's categories."""
        return [key for key in self.numbers if key[0] != "violation_rate" or not key[1]]

    def rated(self, items: int) -> np.ndarray:
        return np.bincount(self.item, minlength=items) > 0

    def step(self, key: Key) -> float:
        """Returns how far one answer lies from the next, or 0 on a continuous scale."""
        if key[0] != "mean":
            return 1
        points = self.coding.points
        return float(np.diff(points).min()) if points is not None and len(points) > 1 else 0

    def only(self, items: np.ndarray) -> "Answers":
        kept = items[self.item]
        return replace(
            self,
            item=self.item[kept],
            rater=self.rater[kept],
            numbers={key: numbers[kept] for key, numbers in self.numbers.items()},
            simulated=self.simulated[kept],
        )


def read_answers(
    ratings: pd.DataFrame, items: pd.Index, scales: Mapping[str, Scale], level: str | None
) -> list[Answers]:
    """Returns each pool's answers to each question, in the order of `scales`, then by name."""
    ratings = ratings.assign(row=items.get_indexer(pd.Index(ratings["item"])))
    by_question = dict(rows_by(ratings[ratings["row"] >= 0], "question"))
    hazards = [name for name in scales if _is_hazard(name, scales)]
    answers = []
    for name in dict.fromkeys([*scales, *by_question]):
        if name not in by_question or name.removesuffix(".category") in {*hazards} - {name}:
            continue
        rows = by_question[name].sort_values(["row", "rater"])
        coding = infer_coding(name, scales.get(name), level, rows["value"])
        is_about_the_rater = name.endswith(".confidence") and coding.level != "nominal"
        if is_about_the_rater or is_pairwise(coding.scale):
            continue
        if name in hazards:
            category = f"{name}.category"
            rows = rows.assign(
                category=_matching_answers(rows, by_question.get(category, rows[:0]))
            )
        for pool, own in rows_by(rows, "pool"):
            values = coding.encode(own["value"], "ratings", on_points=True)
            if name in hazards:
                numbers = _violations(values == coding.high, own["category"], scales[category])
            else:
                numbers = _numbers(values, coding)
            is_declared = name in scales and scales[name].values
            span = (coding.low, coding.high) if is_declared else (-np.inf, np.inf)
            item, simulated = own["row"].to_numpy(), own["simulated"].to_numpy(bool)
            rater = pd.factorize(own["rater"])[0]
            answers.append(Answers(name, pool, item, rater, numbers, span, simulated, coding))
    return answers


def _is_hazard(name: str, scales: Mapping[str, Scale]) -> bool:
    """Returns whether a question has two verdicts (harmless first), a category and a severity."""
    follow_ups = {f"{name}.category", f"{name}.severity"}
    return len(scales[name].values or ()) == 2 and follow_ups <= set(scales)


def _matching_answers(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Returns for each rating the same rater's answer on the same item among `others`."""
    keys = ["item", "pool", "rater"]
    return as_text(rows[keys].merge(others[[*keys, "value"]], how="left")["value"]).to_numpy()


def _violations(at_fault: np.ndarray, category: pd.Series, scale: Scale) -> dict[Key, np.ndarray]:
    """Marks the violations, in all and by category. The categories' rates add up to the whole."""
    labels = map(str, scale.values or sorted(set(category) - {""}))
    parts = {label: at_fault & (category == label).to_numpy() for label in labels}
    return {("violation_rate", label): each for label, each in ({"": at_fault} | parts).items()}


def _numbers(values: np.ndarray, coding: Coding) -> dict[Key, np.ndarray]:
    if coding.level != "nominal" or coding.points is None:
        return {("mean", ""): values}
    points = dict(zip(coding.texts, coding.points, strict=True))
    labels = [YES] if set(points) <= {NO, YES} else list(points)
    return {("label_rate", label): values == points.get(label, np.nan) for label in labels}


class RatedItems:
    """A pool's answers on the items at `rows`. Each item weighs the same, however many rated it."""

    def __init__(
        self, answers: Answers, responses: Responses, rows: np.ndarray, resampler: Resampler
    ) -> None:
        self.rows, self._answers, self._resampler = rows, answers, resampler
        position = np.full(len(responses.items), -1)
        position[rows] = np.arange(len(rows))
        self._kept = np.flatnonzero(position[answers.item] >= 0)
        item, self._groups = position[answers.item[self._kept]], responses.groups[rows]
        self._raters, rater = np.unique(answers.rater[self._kept], return_inverse=True)
        self._index = RatingIndex(item, self._groups[item], rater, len(rows))
        self.is_rated = self._index.per_item > 0

    def means(self, key: Key) -> ItemValues:
        return self._index.average(self._answers.numbers[key][self._kept].astype(float))

    def mean(self, key: Key, among: np.ndarray | None = None) -> Estimate:
        """Returns the mean over some of the items. Predictions, if any, add the unrated ones."""
        if not (predictions := self.predictions(key)):
            return self._rated_sample.mean(self.means(key), among)
        sample, predicted = self._whole_sample, predictions.values[key][self.rows]
        among = sample.chosen if among is None else among
        estimate = corrected_mean(sample, self.means(key), predicted, self.is_rated, among)
        return estimate.on_items(int((self.is_rated & among).sum()))

    def predictions(self, key: Key) -> Predictions | None:
        predictions = self._answers.predictions
        return predictions if predictions and key in predictions.values else None

    def score(self, key: Key, estimate: Estimate) -> Score:
        answers, (metric, label), predictions = self._answers, key, self.predictions(key)
        notes = [ONE_RATER * (len(self._raters) == 1), answers.caveat]
        simulated = bool(answers.simulated[self._kept].any())
        if predictions:
            notes.insert(0, f"prediction-powered, with {plural(predictions.judges, 'judge')}")
            simulated |= predictions.simulated
        return Score(
            *(metric, estimate.noting(*notes), answers.question, label, answers.pool),
            simulated=simulated,
            span=answers.span if metric == "mean" else (0, 1),
            is_predicted=bool(predictions),
            doubt=answers.doubt,
        )

    @cached_property
    def _rated_sample(self) -> Sample:
        return Sample(self.is_rated, self._groups, self._resampler)

    @cached_property
    def _whole_sample(self) -> Sample:
        assert self._answers.predictions
        population = self._answers.predictions.population[self.rows]
        return Sample(population, self._groups, self._resampler)


def rating_scores(
    answers: Answers, responses: Responses, rows: np.ndarray, resampler: Resampler
) -> Iterator[Score]:
    """Yields one system's figures on the items at `rows`."""
    rated = RatedItems(answers, responses, rows, resampler)
    if not rated.is_rated.any():
        return
    for key in answers.numbers:
        score = rated.score(key, rated.mean(key))
        yield _within_scale(score, answers.step(key), resampler) if score.is_predicted else score
        if (answers.question, key[1]) == (CORRECT, YES) and (
            error := calibration_error(rated.means(key), responses, rows, resampler)
        ):
            yield rated.score(("calibration_error", ""), error)


def _within_scale(score: Score, step: float, resampler: Resampler) -> Score:
    """Keeps a corrected mean on its scale, and widens its interval away from a near end.

    Near an end, the judges' errors are rare, and a sample may well hold none of them.
    """
    # An interval that is the same in every resample could not be widened.
    estimate, (low, high) = with_unseen_cases(score.estimate, step / 10, resampler), score.span
    value = min(max(estimate.value, low), high)
    inwards = 1 if value - low <= high - value else -1
    moved = replace(
        estimate,
        value=value,
        replicates=estimate.replicates + value - estimate.value,
        must_reach=value + inwards * MISSED_CASES * step / estimate.units,
    )
    return replace(score, estimate=moved)
