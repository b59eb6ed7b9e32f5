from dataclasses import replace

import pandas as pd

from venire.stats import TWO_CULTURES, analyze, memo, simulate
from venire.stats.memo import Memo


def test_a_memo_forgets_what_was_used_longest_ago():
    kept, computed = Memo(2), []
    for key in "abacab":
        assert kept.get(key, lambda key=key: computed.append(key) or key.upper()) == key.upper()
    assert computed == list("abcb")


def test_no_figure_depends_on_what_was_kept(monkeypatch):
    study = simulate(replace(TWO_CULTURES, items=60, judges=TWO_CULTURES.judges[-4:]))
    tables = {"ratings": study.ratings, "judgments": study.judgments, "judges": study.judges}
    shared = analyze(**tables, resamples=40)
    monkeypatch.setattr(memo, "MAX_RESULTS", 0)
    pd.testing.assert_frame_equal(analyze(**tables, resamples=40), shared, check_exact=True)
