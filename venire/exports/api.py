from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.http.response import HttpResponseBase
from django.urls import path
from django.utils.crypto import salted_hmac
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right
from venire.analytics.api import StoredReportView
from venire.analytics.services import checked_variant, report_table
from venire.analytics.tables.base import Filters, Row, StudyTable
from venire.exports import changes
from venire.exports.models import Restore
from venire.exports.serializers import (
    ChangesQuery,
    FilterQuery,
    ResultsQuery,
    TableQuery,
    changes_serializer,
    row_serializer,
    to_filters,
)
from venire.exports.services import (
    allowed_filters,
    dataset_download,
    open_table,
    record_paged_export,
    required_right,
    table_download,
)
from venire.exports.table_names import FILTERS, FROM_REPORT, HUGGING_FACE, TABLE_NAMES
from venire.jobs.api import JobStatus
from venire.tables.writing import FORMATS
from venire.web.api import StudyView, list_response, page_schema
from venire.web.api_errors import ConflictError
from venire.web.paging import page_at


def _table_schema(table: str, query: Any, **more: Any) -> Any:
    lacking = set(FilterQuery().fields) - set(FILTERS[table])
    return extend_schema(
        operation_id=table,
        parameters=[query, *(OpenApiParameter(name, exclude=True) for name in sorted(lacking))],
        **more,
    )


def _table_responses(table: str) -> dict[Any, Any]:
    files = {(200, media): OpenApiTypes.BINARY for media in FORMATS.values()}
    return {(200, "application/json"): page_schema(row_serializer(table)), **files}


class TableView(StudyView):
    table: str

    def parse_query(self, serializer: Any) -> tuple[dict[str, Any], Filters]:
        query = self.query(serializer)
        filters = to_filters(query)
        return query, allowed_filters(self.access, self.table, filters)

    def respond(
        self, table: StudyTable, query: dict[str, Any], filters: Filters
    ) -> HttpResponseBase:
        if query["format"] != "json":
            return table_download(self.access, self.table, table, filters, query["format"])
        page = table.page(query["cursor"], query["page_size"])
        record_paged_export(self.access, self.table, filters)
        following = page.next and page_at(self.request, _cursor_text(page.next))
        return list_response(_row_dicts(table.columns, page.rows), next_url=following)


def _cursor_text(cursor: tuple[int, int]) -> str:
    return "-".join(map(str, cursor))


def _row_dicts(columns: Sequence[str], rows: Iterable[Row]) -> list[dict[str, object]]:
    return [dict(zip(columns, row, strict=True)) for row in rows]


def plain_table_view(table_name: str) -> Any:
    class PlainTableView(TableView):
        table = table_name
        rights = {"GET": required_right(table_name)}

        @_table_schema(
            table_name,
            TableQuery,
            description=f"The study's {table_name} table.",
            responses=_table_responses(table_name),
        )
        def get(self, request: Request, name: str) -> HttpResponseBase:
            query, filters = self.parse_query(TableQuery)
            return self.respond(open_table(self.access.study, self.table, filters), query, filters)

    return PlainTableView.as_view()


def report_table_view(table_name: str) -> Any:
    class ReportTableView(TableView, StoredReportView):
        table = table_name
        rights = {"GET": required_right(table_name)}

        @_table_schema(
            table_name,
            ResultsQuery,
            description=f"The report's {table_name}. A large study may give a job to wait for.",
            responses={**_table_responses(table_name), 202: JobStatus},
        )
        def get(self, request: Request, name: str) -> HttpResponseBase:
            query, filters = self.parse_query(ResultsQuery)
            variant = checked_variant(query.get("by", ()), compare=query.get("compare", ()))
            stored = self.stored_report(query["allow_stale"], variant)
            return self.respond(report_table(stored, self.table).filtered(filters), query, filters)

    return ReportTableView.as_view()


class RatingChangesView(TableView):
    table = "ratings"
    rights = {"GET": required_right(table)}

    @extend_schema(
        operation_id="rating_changes",
        parameters=[ChangesQuery],
        responses=changes_serializer(),
    )
    def get(self, request: Request, name: str) -> Response:
        """Each new rating, later status and withdrawal since the cursor, once and in order.

        `page_size` counts changes. A change has a row for each of its rating's answers.
        """
        query, filters = self.parse_query(ChangesQuery)
        restore = Restore.objects.last()
        restored_at = restore.created_at if restore else None
        valid = {self._signed_cursor(query["cursor"], filters, restored_at)}
        rating, change = query["cursor"]
        if restore and rating <= restore.last_rating and change <= restore.last_change:
            # The backup has all that this cursor saw, if it is from the backup's own database.
            valid.add(self._signed_cursor(query["cursor"], filters, restore.previous_at))
        if query["cursor"] != (0, 0) and request.query_params.get("cursor") not in valid:
            raise ConflictError(
                "This cursor is from another study, installation or choice of pools, or from before"
                " a restore, so following it would miss changes. Start again without a cursor."
            )
        found = changes.changes_since(
            self.access.study, query["cursor"], query["page_size"], filters.pool
        )
        if found.rows:
            record_paged_export(self.access, "changes to the ratings", filters)
        cursor = self._signed_cursor(found.cursor, filters, restored_at)
        following = page_at(self.request, cursor) if found.has_more else None
        rows = _row_dicts(changes.COLUMNS, found.rows)
        return Response({"next": following, "cursor": cursor, "results": rows})

    def _signed_cursor(
        self, cursor: tuple[int, int], filters: Filters, restored_at: datetime | None
    ) -> str:
        meant_for = f"{self.access.study.pk} {sorted(set(filters.pool))} {cursor}"
        meant_for += f" {restored_at.timestamp()}" if restored_at else ""
        signature = salted_hmac("venire.changes", meant_for, algorithm="sha256").hexdigest()[:12]
        return f"{_cursor_text(cursor)}-{signature}"


class DatasetView(StudyView):
    rights = {"GET": Right.SEE_ALL}

    @extend_schema(
        operation_id=HUGGING_FACE, responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """A zip of a folder that Hugging Face `datasets` loads, with the images."""
        return dataset_download(self.access)


urlpatterns = [
    *(path(f"{t}/", plain_table_view(t), name=t) for t in TABLE_NAMES if t not in FROM_REPORT),
    *(path(f"{t}/", report_table_view(t), name=t) for t in FROM_REPORT),
    path("ratings/changes/", RatingChangesView.as_view(), name="rating-changes"),
    path(f"{HUGGING_FACE}/", DatasetView.as_view(), name=HUGGING_FACE),
]
