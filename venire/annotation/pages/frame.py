"""What every annotator page has around it: the pool's language, whatever the browser asks for."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from venire.annotation.models import Pool
from venire.spec.strings import strings_in
from venire.spec.text import direction


def render_page(
    request: HttpRequest, pool: Pool, page: str, status: int = 200, **context: Any
) -> HttpResponse:
    language = pool.spec.language
    frame = {
        "language": language,
        "direction": direction(language),
        "title": pool.study.title_in(language),
        "strings": strings_in(language, {}),
    }
    response = render(request, f"annotation/{page}.html", frame | context, status=status)
    response["Content-Language"] = language
    response["Cache-Control"] = "private, no-cache"
    return response
