"""Handing out a study's tables: only the rows that someone may see, and always on record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from django.http import StreamingHttpResponse
from django.utils import timezone

from venire.accounts.access import Access, Right
from venire.analytics.tables.base import NO_FILTERS, ComputedTable, Filters, StudyTable
from venire.analytics.tables.items import ItemsTable
from venire.analytics.tables.judgments import JudgmentsTable
from venire.analytics.tables.norms import NormsTable
from venire.analytics.tables.ratings import RATING_STATUSES, RatingsTable
from venire.annotation.models import Study
from venire.exports.table_names import FILTERS, HUGGING_FACE
from venire.judges.models import Judgment
from venire.problems import InputError
from venire.tables.writing import FORMATS
from venire.tables.writing.pipe import Files, as_zip
from venire.web.downloads import attachment

ANY_STATUS = "all"
STATUSES = {"ratings": RATING_STATUSES, "judgments": tuple(Judgment.Status.values)}
# Reading pages is one export, and is recorded again only after this long.
PAGED_EXPORT_WINDOW = timedelta(minutes=10)

_PER_POOL_TABLES = ("ratings", "items", "raters", "checks", "norms")
_STORED_TABLES: dict[str, Callable[[Study, Filters], StudyTable]] = {
    "ratings": RatingsTable,
    "judgments": JudgmentsTable,
    "items": ItemsTable,
    "norms": NormsTable,
}


def open_table(study: Study, name: str, filters: Filters = NO_FILTERS) -> StudyTable:
    """Returns one of a study's tables by its name."""
    if name in _STORED_TABLES:
        return _STORED_TABLES[name](study, filters)

    # These take longer to import than an export of ratings may take to start.
    from venire.analytics.gaps import gaps_table
    from venire.analytics.study_report import study_report
    from venire.analytics.tables.annotators import ChecksTable, raters_table
    from venire.fitting.predictions import predictions_table
    from venire.judges.ensembles import ensemble_judgments

    if name == "checks":
        return ChecksTable(study, filters)
    frames = {
        "raters": lambda: raters_table(study, filters.pool),
        "decisions": lambda: study_report(study).decisions,
        "results": lambda: study_report(study).results,
        "gaps": lambda: gaps_table(study),
        "ensembles": lambda: ensemble_judgments(study),
        "predictions": lambda: predictions_table(study).frame(),
    }
    return ComputedTable(frames[name]()).filtered(filters)


def required_right(table: str) -> Right:
    return Right.SEE_POOL if table in _PER_POOL_TABLES else Right.SEE_ALL


def allowed_filters(access: Access, table: str, asked: Filters) -> Filters:
    """Checks the filters, and limits a regional lead to their own pool.

    A wrong filter is refused, since it would silently give no rows, or all of them.
    """
    access.require(required_right(table))
    if unknown := [name for name in asked.given() if name not in FILTERS[table]]:
        known = ", ".join(FILTERS[table])
        raise InputError(f"The {table} table has no filter `{unknown[0]}`. It has: {known}.")
    _check_names("pool", asked.pool, [pool.name for pool in access.pools])
    _check_names("status", asked.status, [*STATUSES.get(table, ()), ANY_STATUS])
    if table != "results":  # which also has rows for a question's criteria together
        _check_names("question", asked.question, list(access.study.spec.form.fields))
    if ANY_STATUS in asked.status:
        asked = replace(asked, status=STATUSES[table])
    if access.own_pool and "pool" in FILTERS[table]:
        asked = replace(asked, pool=[access.own_pool.name])
    return asked


def _check_names(kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"There is no {kind} {name!r} here. Choose from: {', '.join(known)}.")


def export_table(
    access: Access, name: str, table: StudyTable, filters: Filters, file_format: str
) -> Iterable[bytes]:
    chunks = table.write(file_format)
    access.record(f"exported {name}", _log_detail(file_format, filters))
    return chunks


def record_paged_export(access: Access, name: str, filters: Filters) -> None:
    """Records a run of pages once. More would flood the log, and on SQLite delay annotators."""
    action, detail = f"exported {name}", _log_detail("json", filters)
    lately = access.study.activity.filter(created_at__gt=timezone.now() - PAGED_EXPORT_WINDOW)
    user = access.user.username if access.user else ""
    if not lately.filter(user=user, action=action, detail=detail).exists():
        access.record(action, detail)


def _log_detail(file_format: str, filters: Filters) -> str:
    return "; ".join(filter(None, [file_format, str(filters)]))


def export_dataset(access: Access) -> Files:
    from venire.exports.hugging_face import dataset_files  # Arrow is slow to import

    access.require(Right.SEE_ALL)
    access.record("exported the study", HUGGING_FACE)
    return dataset_files(access.study)


def table_download(
    access: Access, name: str, table: StudyTable, filters: Filters, file_format: str
) -> StreamingHttpResponse:
    chunks = export_table(access, name, table, filters, file_format)
    return attachment(chunks, f"{access.study.name}-{name}.{file_format}", FORMATS[file_format])


def dataset_download(access: Access) -> StreamingHttpResponse:
    chunks = as_zip(export_dataset(access), access.study.name)
    return attachment(chunks, f"{access.study.name}-{HUGGING_FACE}.zip", "application/zip")
