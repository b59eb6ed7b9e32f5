"""Runs the statistics for a report."""

from dataclasses import dataclass

import pandas as pd

from venire.analytics.report.source import ReportInput
from venire.stats import Analysis, analyze_in_full
from venire.stats.results import RESULT_COLUMNS


@dataclass(frozen=True)
class Report:
    source: ReportInput
    #: None while the study has nothing to analyse.
    analysis: Analysis | None

    @property
    def results(self) -> pd.DataFrame:
        if self.analysis is None:
            return pd.DataFrame(columns=list(RESULT_COLUMNS))
        return self.analysis.results


def build_report(source: ReportInput) -> Report:
    """Raises `venire.stats.DataError` for tables that cannot be analysed."""
    tables = (source.ratings, source.judgments, source.norms)
    if all(table is None or table.empty for table in tables):
        return Report(source, None)
    analysis = analyze_in_full(
        source.ratings,
        source.judgments,
        items=source.items,
        raters=source.raters,
        judges=source.judges,
        norms=source.norms,
        scales=source.scales,
        level=source.level,
        by=source.by,
        resamples=source.resamples,
        seed=source.seed,
        epsilon=source.epsilon,
    )
    return Report(source, analysis)
