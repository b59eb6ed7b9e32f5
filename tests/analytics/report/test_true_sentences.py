"""A few studies from the validity benchmark, on each of which a careless report errs mostly."""

from collections import Counter

import numpy as np
import pytest

from benchmarks.validity.sentences import CASES

STUDIES = 4


@pytest.mark.parametrize(
    ("topic", "title"),
    [
        ("controls", "a judge of pure noise, α 0.27, skewed"),
        ("controls", "a judge that never flags, 3% harmful"),
        ("controls", "a judge with 13% recall, 3% harmful"),
        ("controls", "annotators as judges, five points"),
        ("controls", "annotators as judges, unordered labels"),
        ("one-taste", "one pool gives 75% fives, skewed"),
        ("one-taste", "pools flag 3% and 15%, two-humped"),
        ("one-taste", "75% fives, items that differ in ambiguity by 0.5"),
        ("one-taste", "flags of 7% and 50%, items that differ in ambiguity by 0.5, no judge"),
        ("one-taste", "norms of 60, 75% fives, skewed"),
        ("one-taste", "tie-breaks in one pool, 30% flagged"),
        ("decisions", "five points"),
        ("judges", "two like judges, one has no rows for the hard 8%"),
        ("few-and-rare", "three labels, one of them at 2% and 5%"),
        ("two-tastes", "one pool gives 75% fives, normal"),
        ("two-tastes", "the judge sees only what the pools share"),
        ("related-items", "60 images, ten items each, one prompt for all"),
        ("judges", "two like judges, one fails on the hard 30%"),
        ("judges", "two like judges, one fails on a random 30%"),
        ("judges", "ten judges of pure noise"),
        ("few-and-rare", "five annotators against a crowd of 200"),
        ("few-and-rare", "pools flag 3% and 5%"),
        ("leans", "unrelated pools, two-humped"),
    ],
)
def test_false_sentences_are_rare_and_true_ones_are_printed(topic, title):
    """Each check may go wrong in one study, so the last is needed only once one has."""
    mistakes = Counter()
    for seed in range(STUDIES):
        if seed == STUDIES - 1 and not any(mistakes.values()):
            break
        for check, outcome in CASES[topic][title](np.random.default_rng([seed, 2026])).items():
            mistakes[check] += outcome != (not check.startswith("false"))
    assert max(mistakes.values()) <= 1, mistakes
