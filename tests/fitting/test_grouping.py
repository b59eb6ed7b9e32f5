"""Which items are held out together, from made-up embeddings."""

import numpy as np
import pytest

from venire.annotation.models import Item
from venire.fitting.grouping import find_groups

RESPONSES = np.random.default_rng(0).normal(size=(160, 64))


def groups_of(first, second, has_scores):
    noise = np.random.default_rng(1).normal(0, 0.01, (len(first), 128))
    embedded = {"us": {"responses": np.hstack([RESPONSES[first], RESPONSES[second]]) + noise}}
    items = [Item(name=f"i{n}") for n in range(len(first))]
    parts = {"responses": ["response", "response_b"]}
    return find_groups(items, embedded, parts, has_scores=has_scores)


@pytest.mark.parametrize("has_scores", [False, True])
def test_pairs_that_share_a_response_on_either_side_are_held_out_together(has_scores):
    common, own = np.arange(40), np.arange(40, 160).reshape(3, 40)
    first, second = np.r_[common, common, own[0]], np.r_[own[1], own[2], common]
    groups, shared = groups_of(first, second, has_scores)
    assert (groups.tolist(), shared) == ([*common] * 3, [])


def test_responses_that_recur_too_often_to_be_held_out_are_named():
    first, second = np.random.default_rng(2).integers(30, size=(2, 200))
    assert groups_of(first, second, has_scores=False)[1] == ["response"]
