"""Every error of the API has one shape."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django.core import exceptions as django_errors
from django.http import Http404, JsonResponse
from rest_framework import exceptions

from venire.problems import InputError, Problem

if TYPE_CHECKING:
    from rest_framework.response import Response

CODES = {
    400: "invalid",
    401: "not_authenticated",
    403: "forbidden",
    404: "not_found",
    405: "method_not_allowed",
    409: "conflict",
    413: "too_large",
    415: "unsupported_media_type",
    429: "too_many_requests",
    500: "server_error",
    503: "unavailable",
}


class ConflictError(exceptions.APIException):
    status_code = 409


class TooLargeError(exceptions.APIException):
    status_code = 413


def error_body(status: int, problems: list[Problem]) -> dict[str, Any]:
    # A message may quote the request, which may hold what UTF-8 cannot.
    def plain(text: str) -> str:
        return text.encode(errors="replace").decode()

    error = InputError(problems)
    listed = [{k: plain(text) for k, text in asdict(p).items()} for p in error.first_problems()]
    message = plain(str(error))
    return {"error": {"code": CODES.get(status, "error"), "message": message, "problems": listed}}


def json_error(status: int, message: str) -> JsonResponse:
    """Returns the API's error shape for what goes wrong outside one of its views."""
    return JsonResponse(error_body(status, [Problem(message)]), status=status)


def handle_exception(error: Exception, context: Any) -> "Response | None":
    """Answers an error in a view of the API. A bug is left to Django."""
    # Slow to import, and commands need only the classes above.
    from rest_framework.response import Response
    from rest_framework.views import exception_handler

    if isinstance(error, InputError):
        return Response(error_body(400, error.problems), 400)
    if isinstance(error, django_errors.RequestDataTooBig | django_errors.TooManyFilesSent):
        error = TooLargeError("The request is too large.")
    elif isinstance(error, Http404):
        error = exceptions.NotFound(*error.args[:1])
    elif isinstance(error, django_errors.PermissionDenied):
        error = exceptions.PermissionDenied(*error.args[:1])
    response = exception_handler(error, context)
    if response and isinstance(error, exceptions.APIException):
        response.data = error_body(response.status_code, list(_problems(error.detail, ())))
    return response


def _problems(detail: Any, path: tuple[object, ...]) -> Iterator[Problem]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _problems(inner, path if key == "non_field_errors" else (*path, key))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from _problems(inner, path if isinstance(inner, str) else (*path, index))
    else:
        yield Problem(str(detail), place=".".join(map(str, path)))
