from typing import Any

from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from venire.analytics.exports import open_table
from venire.analytics.table_names import TABLE_NAMES
from venire.annotation.models import Study
from venire.platform.accounts.access import Right
from venire.platform.api.base import StudyView
from venire.platform.api.serializers import RatingsQuery, ResultsQuery, TableQuery, table_page
from venire.platform.downloads import download
from venire.spec.tables import FORMATS


def table_view(table_name: str) -> Any:
    query_class = {"ratings": RatingsQuery, "results": ResultsQuery}.get(table_name, TableQuery)

    class TableView(StudyView):
        rights = {"GET": Right.SEE_ALL}

        @extend_schema(
            operation_id=table_name,
            description=f"The study's {table_name} table.",
            parameters=[query_class],
            responses={
                (200, "application/json"): table_page(table_name),
                **{(200, media): OpenApiTypes.BINARY for media in FORMATS.values()},
            },
        )
        def get(self, request: Request, name: str) -> HttpResponseBase:
            return _serve_table(request, self.access.study, table_name, self.query(query_class))

    return TableView.as_view()


def _serve_table(request: Request, study: Study, name: str, query: Any) -> HttpResponseBase:
    everything = query.get("status") == "all"
    table = open_table(study, name, everything=everything, by=query.get("by", ()))
    if query["format"] != "json":
        return download(table, f"{study.name}-{name}", query["format"])
    page = table.page(query["cursor"], query["page_size"])
    following = page.next and replace_query_param(
        request.build_absolute_uri(), "cursor", "-".join(map(str, page.next))
    )
    rows = [dict(zip(table.columns, row, strict=True)) for row in page.rows]
    return Response({"next": following, "results": rows})


urlpatterns = [path(f"{table}/", table_view(table), name=table) for table in TABLE_NAMES]
