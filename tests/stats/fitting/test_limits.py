"""What a fit from one judge predicts, and the promises of every fit's intervals and label sets."""

import numpy as np
import pytest

from benchmarks.validity.rare_harm import NEW_ITEMS, Case, run_study
from venire.stats.fitting.learning import Examples, Settings, fit_pools

SPAN = (1.0, 9.0)


def draw(generator, size):
    """A lenient, compressed judge, whose high scores say much more than its low ones."""
    scores = generator.uniform(6, 9, size)
    noise = generator.normal(0, np.where(scores > 7.5, 0.2, 1.0))
    return scores, (2 * scores - 10 + noise).clip(*SPAN)


def fit(scores, means, groups=None, kind="scale", span=SPAN, **keys):
    """Returns a function that gives the values, low ends and high ends for some scores."""
    groups = np.arange(len(scores)) if groups is None else groups
    pools = {"us": Examples({"judge": 1.0 * scores[:, None]}, 1.0 * means[:, None])}
    settings = Settings(kind, span, with_learning_curve=False, **keys)
    predictor = fit_pools(pools, groups, settings)["us"].predictor

    def predict(new):
        estimates = predictor.predict({"judge": new[:, None]})
        return estimates.values[:, 0], *estimates.bounds.T

    return predict


def test_it_finds_the_planted_line_and_the_planted_noise():
    predict = fit(*draw(np.random.default_rng(0), 4000))
    value, low, high = predict(np.array([7.0, 8.5]))
    assert value == pytest.approx([4, 7], abs=0.15)
    assert (high - low) / 2 == pytest.approx([1.645 * 1.0, 1.645 * 0.2], rel=0.25)


@pytest.mark.parametrize(("size", "confidence"), [(30, 0.9), (400, 0.9), (400, 0.7)])
def test_intervals_cover_new_items_as_often_as_they_say_in_nearly_every_study(size, confidence):
    generator, covered = np.random.default_rng(1), []
    for _ in range(20):
        predict = fit(*draw(generator, size), confidence=confidence)
        scores, means = draw(generator, 300)
        _, low, high = predict(scores)
        covered.append((low <= means) & (means <= high))
    assert np.quantile(np.mean(covered, axis=1), 0.05) > confidence


def test_a_judge_with_one_score_predicts_the_median():
    predict = fit(np.full(41, 9.0), np.repeat([2.0, 3.0, 9.0], [10, 21, 10]))
    assert np.concatenate(predict(np.array([9.0]))).tolist() == [3, 1, 9]


def test_items_of_one_group_count_once_and_more_confidence_needs_more_items():
    means = np.repeat([1.0, 9.0], 60)  # Wilks's sizes for 95% assurance are 29, and 299 at 0.99
    highest = [
        fit(means, means, **keys)(np.array([1.0]))[2].item()
        for keys in ({}, {"groups": np.arange(120) // 4}, {"confidence": 0.99})
    ]
    assert highest == [1, 9, 9]


@pytest.mark.parametrize("slope", [1, 2, -0.5])
def test_a_judge_on_a_line_gets_round_predictions_without_solver_noise(slope):
    scores = np.tile([3.0, 4.0, 5.0, 6.0, 7.0], 100)
    means = 5 + slope * (scores - 5)
    means[:2] = 8, 2
    value, low, high = fit(scores, means)(np.array([3.0, 5.0, 7.0]))
    assert value.tolist() == [5 - 2 * slope, 5, 5 + 2 * slope]
    assert (low[1], high[1]) == ((5, 5) if slope > 0 else SPAN)


def fit_labels(scores, shares, groups=None):
    return fit(scores, shares, groups, "two labels", (0, 1))


def test_two_labels_get_a_probability_and_a_few_flagged_items_are_not_swallowed():
    """The judge flags 24 of 1,000 items. Of those 16 are unsafe, and 14 of the rest."""
    flagged, unsafe = np.repeat([[1, 1, 0, 0], [1, 0, 1, 0]], [16, 8, 14, 962], axis=1)
    value, low, high = fit_labels(flagged, unsafe)(np.array([0.0, 1.0]))
    assert value == pytest.approx([14 / 976, 16 / 24], rel=0.05)
    assert (low.tolist(), high.tolist()) == ([0, 0], [1, 1])


@pytest.mark.parametrize("rare", [0, 1])
@pytest.mark.parametrize(
    ("seen", "missed", "group_size", "passes"),
    [
        *((0, 0, 1, False), (28, 0, 1, False), (29, 0, 1, True), (56, 0, 2, False)),
        # The one-sided 90/95 tolerance limit allows one miss from 46 items on.
        *((45, 1, 1, False), (46, 1, 1, True)),
    ],
)
def test_a_rare_label_is_ruled_out_only_on_enough_evidence(rare, seen, missed, group_size, passes):
    item = np.arange(1000)
    scores, shares = (np.where(item < count, rare, 1 - rare) for count in (seen - missed, seen))
    _, low, high = fit_labels(scores, shares, item // group_size)(np.array([1.0 - rare]))
    assert (high - low <= 0.5).item() == passes


def test_a_rare_extreme_that_the_judge_misses_is_not_hidden_by_the_answers_next_to_it():
    scores, means = np.repeat([[1.0, 6.0, 1.0], [1.0, 7.0, 9.0]], [670, 300, 30], axis=1)
    assert np.concatenate(fit(scores, means)(np.array([1.0]))).tolist() == [1, 1, 9]


@pytest.mark.parametrize(
    ("case", "least_passed"),
    [
        (Case("yes or no", recall=0.55), 0),
        (Case("probabilities", "skewed", items=2000, harm_is_low=True), 0.7),
        (Case("one rating", "two-humped", items=2000, ratings=1), 0.3),
        (Case("scale", points=5), 0.4),
        (Case("several, yes or no", recall=0.55, judges=3, items=2000), 0),
        (Case("embedding", embedded=True, items=2000), 0.5),
        (Case("labels", embedded=True, labels=3, items=2000), 0.2),
    ],
)
def test_simulated_studies_keep_both_promises_and_a_good_judge_saves_work(case, least_passed):
    seeds = range(5 if case.judges == 1 and not case.embedded else 3)
    passed, covered, harmful, missed = np.mean([run_study(case, seed) for seed in seeds], axis=0)
    assert missed <= 0.1 * harmful
    assert covered >= 0.9 * passed
    assert passed >= least_passed * NEW_ITEMS
