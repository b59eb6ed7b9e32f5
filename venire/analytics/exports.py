"""The tables that a study can be asked for, by name."""

from collections.abc import Callable, Sequence

from venire.analytics.extra_ratings import gaps_table
from venire.analytics.people import ChecksTable, raters_table
from venire.analytics.predictions import predictions_table
from venire.analytics.study_report import study_report
from venire.analytics.tables import (
    ComputedTable,
    ItemsTable,
    JudgmentsTable,
    NormsTable,
    RatingsTable,
    Table,
)
from venire.annotation.models import Study
from venire.judges.ensembles import ensemble_judgments

_PLAIN: dict[str, Callable[[Study], Table]] = {
    "judgments": JudgmentsTable,
    "items": ItemsTable,
    "raters": lambda study: ComputedTable(raters_table(study)),
    "checks": ChecksTable,
    "gaps": lambda study: ComputedTable(gaps_table(study)),
    "norms": NormsTable,
    "ensembles": lambda study: ComputedTable(ensemble_judgments(study)),
    "predictions": predictions_table,
}


def open_table(
    study: Study, name: str, *, everything: bool = False, by: Sequence[str] = ()
) -> Table:
    """`everything` is for the ratings, and `by` for the results."""
    if name == "ratings":
        return RatingsTable(study, everything=everything)
    if name == "results":
        return ComputedTable(study_report(study, by=by).results)
    return _PLAIN[name](study)
