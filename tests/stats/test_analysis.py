import inspect

import pandas as pd

from venire.stats import analyze, analyze_in_full


def test_analyze_is_the_results_table_of_the_full_analysis(ratings_of, judgments_of):
    tables = ratings_of(a=[[1, 2, 3, 4, 5], [2, 2, 3, 5, 4]]), judgments_of(j=[1, 3, 3, 4, 4])
    options = {"level": "interval", "resamples": 30, "seed": 7}
    full = analyze_in_full(*tables, **options)
    pd.testing.assert_frame_equal(analyze(*tables, **options), full.results)
    assert inspect.signature(analyze).parameters == inspect.signature(analyze_in_full).parameters
