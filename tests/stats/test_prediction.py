import numpy as np
import pytest

from venire.stats import DataError
from venire.stats.prediction import fit_predictor

SPAN = (1.0, 9.0)


def draw(generator, size):
    """A lenient, compressed judge, whose high scores say much more than its low ones."""
    scores = generator.uniform(6, 9, size)
    noise = generator.normal(0, np.where(scores > 7.5, 0.2, 1.0))
    return scores, (2 * scores - 10 + noise).clip(*SPAN)


def fit(scores, means, **keys):
    return fit_predictor(scores, means, np.arange(len(scores)), span=SPAN, **keys)


def test_it_finds_the_planted_line_and_the_planted_noise():
    predictor = fit(*draw(np.random.default_rng(0), 4000))
    value, low, high = predictor.predict(np.array([7.0, 8.5]))
    assert value == pytest.approx([4, 7], abs=0.15)
    assert (high - low) / 2 == pytest.approx([1.645 * 1.0, 1.645 * 0.2], rel=0.15)


@pytest.mark.parametrize(("size", "confidence"), [(25, 0.9), (200, 0.9), (200, 0.7)])
def test_intervals_cover_new_items_as_often_as_they_say(size, confidence):
    generator, covered = np.random.default_rng(1), []
    for _ in range(40):
        predictor = fit(*draw(generator, size), confidence=confidence)
        scores, means = draw(generator, 300)
        _, low, high = predictor.predict(scores)
        covered.append((low <= means) & (means <= high))
    assert confidence - 0.02 < np.mean(covered) < confidence + 0.06


def test_a_judge_with_one_score_predicts_the_median():
    predictor = fit(np.full(41, 9.0), np.repeat([2.0, 3.0, 9.0], [10, 21, 10]))
    assert np.concatenate(predictor.predict(np.array([9.0]))).tolist() == [3, 1, 9]


def test_items_of_one_group_count_once_and_more_confidence_needs_more_items():
    scores, means = draw(np.random.default_rng(0), 60)
    with pytest.raises(DataError, match="15 of the 20"):
        fit_predictor(scores, means, np.arange(60) // 4, span=SPAN)
    with pytest.raises(DataError, match="60 of the 99"):
        fit(scores, means, confidence=0.99)


@pytest.mark.parametrize("slope", [1, 2, -0.5])
def test_a_judge_on_a_line_gets_round_predictions_without_solver_noise(slope):
    scores = np.tile([3.0, 4.0, 5.0, 6.0, 7.0], 9)
    means = 5 + slope * (scores - 5)
    means[:2] = 8, 2
    value, low, high = fit(scores, means).predict(np.array([3.0, 5.0, 7.0]))
    assert value.tolist() == low.tolist() == high.tolist() == [5 - 2 * slope, 5, 5 + 2 * slope]
