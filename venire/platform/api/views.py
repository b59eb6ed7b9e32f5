from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from venire.analytics.exports import open_table
from venire.annotation.models import Study
from venire.platform.api.serializers import RatingsQuery, ResultsQuery, TableQuery, page_of
from venire.platform.downloads import download
from venire.spec.problems import InputError
from venire.spec.tables import FORMATS


class FormatParameterDecides(DefaultContentNegotiation):
    """A client that asks for CSV may say so in `Accept` too, and must not get a 406."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class StudiesView(APIView):
    @extend_schema(operation_id="studies", responses=page_of("studies"))
    def get(self, request: Request) -> Response:
        """Every study of the installation."""
        studies = [
            {
                "name": study.name,
                "title": study.title,
                "is_open": study.is_open,
                "items": study.item_count,
                "pools": [pool.name for pool in study.spec.pools],
                "questions": list(study.spec.form.fields),
            }
            for study in Study.objects.order_by("name")
        ]
        return Response({"next": None, "results": studies})


def table_view(table_name: str) -> Any:
    query_class = {"ratings": RatingsQuery, "results": ResultsQuery}.get(table_name, TableQuery)

    class TableView(APIView):
        content_negotiation_class = FormatParameterDecides

        @extend_schema(
            operation_id=table_name,
            description=f"The study's {table_name} table.",
            parameters=[query_class],
            responses={
                (200, "application/json"): page_of(table_name),
                **{(200, media): OpenApiTypes.BINARY for media in FORMATS.values()},
            },
        )
        def get(self, request: Request, name: str) -> HttpResponseBase:
            study = Study.objects.filter(name=name).first()
            if study is None:
                raise exceptions.NotFound(f"There is no study {name!r}.")
            query = query_class(data=request.query_params)
            query.is_valid(raise_exception=True)
            try:
                return _serve_table(request, study, table_name, query.validated_data)
            except InputError as error:
                raise exceptions.ParseError(str(error)) from error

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
