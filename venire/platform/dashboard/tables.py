from django.contrib import messages
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import path

from venire.analytics.exports import open_table
from venire.analytics.table_names import TABLE_NAMES
from venire.platform.accounts.access import Access, Right
from venire.platform.dashboard.pages import needs
from venire.platform.downloads import download
from venire.spec.problems import InputError
from venire.spec.tables import FORMATS


@needs(Right.SEE_ALL)
def table(request: HttpRequest, access: Access, table: str, file_format: str) -> HttpResponseBase:
    if table not in TABLE_NAMES or file_format not in FORMATS:
        raise Http404
    found = access.study
    opened = open_table(found, table, everything=request.GET.get("status") == "all")
    try:
        return download(opened, f"{access.study.name}-{table}", file_format)
    except InputError as error:
        messages.error(request, str(error))
        return redirect("dashboard:study", access.study.name)


urlpatterns = [path("tables/<slug:table>.<slug:file_format>", table, name="table")]
