"""Makes a report with the default settings, and reads it as a user would."""

import re

import numpy as np
import pandas as pd

from venire.analytics.report.build import ReportInput, build_report
from venire.analytics.report.decisions.advice import advise, decisions_by_pool
from venire.analytics.report.findings import findings
from venire.analytics.report.page import questions_of
from venire.analytics.report.pools_and_judges import find_judges, find_pools

Random = np.random.Generator
Checks = dict[str, float]

# Headlines, by what they claim. Those that start with "No judge" claim nothing.
LEAN = r"tracks? the \w+ pool more closely|agrees? more with|runs? against the \w+ pool"
RANK_DIFFERENTLY = r"ranks? the items differently"
POOLS_DIFFER = rf"{RANK_DIFFERENTLY}|answers? differently|differs? mainly"
POOLS_AGREE = r"pools agree\."
FOLLOWS = r"follows? .* beyond chance"
USE = r"^Use "
AS_GOOD_AS_A_PERSON = rf"passes the test|comes? closer to|{USE}"
SOME_ARE_BETTER = r"is behind the best"
SELECTIVE = r"unlike the rest"
DENIAL = re.compile(r"^(Leaving .* aside, n|N)o judge|^The data cannot tell")


class Reading:
    def __init__(
        self, ratings: pd.DataFrame | None, *judgments: pd.DataFrame, **tables: object
    ) -> None:
        source = ReportInput(
            title="A simulated study",
            ratings=pd.DataFrame() if ratings is None else ratings,
            judgments=pd.concat(judgments) if judgments else None,
            **tables,
        )
        report = build_report(source)
        self.analysis = report.analysis
        questions = questions_of(report, find_pools(source), find_judges(source))
        found = [finding for question in questions for finding in findings(question)]
        self.headlines = [each.headline for each in found if not DENIAL.match(each.headline)]
        for question in questions:
            self.headlines += [each.headline for each in advise(decisions_by_pool(question), 1)]
        # The grid says this by leaving out a star.
        self.headlines += [f"{j} is behind the best" for j in report.decisions.query("~best").judge]
        self.text = " ".join(f"{each.headline} {each.evidence}" for each in found)

    def says(self, *patterns: str) -> bool:
        return any(re.search("|".join(patterns), each) for each in self.headlines)

    def figure(self, metric: str, pool: str = "a", versus: str = "", judge: str = "") -> pd.Series:
        results = self.analysis.results
        keys = results[["metric", "pool", "versus", "judge"]]
        return results[(keys == [metric, pool, versus, judge]).all(axis=1)].iloc[0]

    def is_claimed(self, metric: str, pool: str, versus: str, judge: str) -> bool:
        tests = self.analysis.tests.set_index(["metric", "pool", "versus", "judge"])
        return bool(tests["q"].get((metric, pool, versus, judge), 1) <= 0.05)

    def covers(self, truth: float, metric: str, *keys: str) -> float:
        """NaN where the figure has no interval."""
        row = self.figure(metric, *keys)
        return float("nan") if pd.isna(row["low"]) else float(row["low"] <= truth <= row["high"])
