from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import path

from venire.accounts.access import Access, Right
from venire.analytics.services import current_report, report_table
from venire.analytics.tables.base import Filters
from venire.analytics.views import redirects_while_computing
from venire.exports.serializers import FilterQuery, to_filters
from venire.exports.services import (
    allowed_filters,
    dataset_download,
    open_table,
    required_right,
    table_download,
)
from venire.exports.table_names import FROM_REPORT, HUGGING_FACE, TABLE_NAMES
from venire.problems import InputError
from venire.tables.writing import FORMATS
from venire.web.pages import render_study_page, study_view
from venire.web.tabs import Tab

FORMAT_LABELS = {"xlsx": "Excel", "csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}
OTHER_TABLES = {
    "items": "What was shown, with the columns of the item table.",
    "raters": "Each annotator by pseudonym, with their conduct and questionnaire.",
    "checks": "The answers to practice items, attention checks and repeats.",
    "judgments": "Each answer of each judge, with its prompt and reply.",
    "decisions": "Which judge to use for which pool, and why.",
    "results": "Every figure of the report, with its interval.",
    "gaps": "Contested items, measured again with extra ratings.",
    "norms": "Published means that were imported in place of ratings.",
    "ensembles": "The answers of ensembles of judges.",
    "predictions": "What the calibrated judge expects each pool to say.",
}


@study_view(Right.SEE_POOL)
def export_page(request: HttpRequest, access: Access) -> HttpResponse:
    tables = {t: text for t, text in OTHER_TABLES.items() if access.allows(required_right(t))}
    context = {
        "tables": tables.items(),
        "formats": FORMAT_LABELS,
        "questions": list(access.study.spec.form.fields),
        "has_ratings": access.study.ratings.exists(),
    }
    return render_study_page(request, access, "exports/export.html", context)


@study_view(Right.SEE_POOL)
@redirects_while_computing
def table_file(
    request: HttpRequest, access: Access, table: str, file_format: str
) -> HttpResponseBase:
    if table not in TABLE_NAMES or file_format not in FORMATS:
        raise Http404
    filters = allowed_filters(access, table, _filters(request))
    if table not in FROM_REPORT:
        opened = open_table(access.study, table, filters)
    else:
        stored = current_report(access, allow_stale=True)
        opened = report_table(stored, table).filtered(filters)
        if not stored.is_current:
            table = f"{table}-as-of-{stored.as_of:%Y-%m-%d-%H%M}-UTC"
    return table_download(access, table, opened, filters, file_format)


def _filters(request: HttpRequest) -> Filters:
    """Reads the filters of the export form, less the fields that were left empty."""
    filled = request.GET.copy()
    for name in request.GET:
        if not any(map(str.strip, filled.getlist(name))):
            del filled[name]
    query = FilterQuery(data=filled)
    if not query.is_valid():
        raise InputError(f"The filter `{next(iter(query.errors))}` cannot be read.")
    return to_filters(query.validated_data)


@study_view(Right.SEE_ALL)
def dataset(request: HttpRequest, access: Access) -> HttpResponseBase:
    return dataset_download(access)


TABS = [Tab(100, "Export", "export", Right.SEE_POOL)]
urlpatterns = [
    path("tables/", export_page, name="export"),
    path(f"tables/{HUGGING_FACE}.zip", dataset, name=HUGGING_FACE),
    path("tables/<slug:table>.<slug:file_format>", table_file, name="table"),
]
