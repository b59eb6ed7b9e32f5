"""What is claimed of a search, and what is kept out of its guidance."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

from benchmarks.alignment import CASES, LABELS, SCALE, verdict
from venire.alignment.answers import ErrorMeasure, PoolAnswers
from venire.alignment.comparison import compare, correct_tests
from venire.alignment.privacy import QuoteFilter


def pool(field, values):
    index = pd.MultiIndex.from_product([[*said(values)], ["r"]], names=["item", "rater"])
    return PoolAnswers("q", [field], pd.DataFrame({"q": values}, index), {}, False)


def said(values):
    return {str(n): {} if value is None else {"q": value} for n, value in enumerate(values)}


def sentence(truth, new, old, others=()):
    groups = {str(n): n for n in range(len(truth))}
    found = compare(pool(SCALE, truth), groups, said(new), said(old))
    correct_tests([found, *others])
    return found, found.describe("cn", "new", "old")


def test_luck_in_training_is_seldom_called_a_gain():
    found = [verdict(CASES["the same, 30 items"], seed) for seed in range(40)]
    assert found.count("no_gain") > 20
    assert found.count("gain") + found.count("no_better_than_constant") <= 2


@pytest.mark.parametrize(
    ("new", "old", "words"),
    [
        ([1, 5] * 20, [2, 4] * 20, "new is closer to cn than old is. On 40 items"),
        ([2, 4] * 20, [1, 5] * 20, "Keep to old."),
        ([3, 3] * 20, [5, 1] * 20, "not clearly closer than always giving one answer"),
        ([1, 5] * 15 + [None] * 10, [2, 4] * 20, "new fails on more items than old"),
        ([None] * 40, [2, 4] * 20, "gave no answer on 40, and old on 0"),
        ([1, 5] * 20, [2, 4] * 2 + [1, 5] * 18, "no clear gain"),  # a sign test gives p = 0.125
    ],
)
def test_the_sentence_says_no_more_than_the_test_shows(new, old, words):
    assert words in sentence([1, 5] * 20, new, old)[1]


def test_each_further_question_raises_the_bar():
    truth, old = [1, 5] * 20, [2, 4] * 4 + [1, 5] * 16
    assert sentence(truth, truth, old)[0].verdict == "gain"
    others = [sentence(truth, truth, truth)[0]] * 30
    assert "chance could give that much" in sentence(truth, truth, old, others)[1]


def test_the_error_on_labels_is_the_balanced_error_rate():
    truth, judged = np.random.default_rng(0).choice(LABELS.values, (2, 50), p=[0.8, 0.2])
    measure = ErrorMeasure(pool(LABELS, truth), list(said(truth)), np.arange(50))
    expected = 1 - balanced_accuracy_score(truth, judged)
    assert measure.errors(said(judged)).values.mean() == pytest.approx(expected)


def test_only_one_persons_own_words_are_dropped():
    shared, item = "the portion is far too small for a guest", "steamed buns with red bean paste"
    reasons = [
        ("a", f"I have had diabetes. Since May, so {shared}"),
        ("b", f"{shared}, even of {item}"),
        ("c", "我在武汉第三医院上班所以不吃这个"),
    ]
    kept = f"Mark down if {shared}.\nPrefer {item}.\n"
    written = f"{kept}One says: I HAVE had diabetes! Since May, so no.\n"
    written += "有人在武汉第三医院上班所以不吃。少盐。"
    assert QuoteFilter(reasons, [item])(written) == f"{kept}\n少盐。"
