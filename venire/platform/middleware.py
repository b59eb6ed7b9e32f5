"""What every request passes through. None of it asks the database or the broker anything."""

import errno
import logging
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.exceptions import MiddlewareNotUsed
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from venire.platform.operations.logs import first_line, route_of
from venire.platform.operations.metrics import meter
from venire.platform.operations.rate_limits import seconds_to_wait
from venire.web.api_errors import json_error
from venire.web.pages import reload_after

Handler = Callable[[HttpRequest], HttpResponseBase]

OUTAGE_RETRY_SECONDS = 5

request_log = logging.getLogger("venire.requests")


class RequestRecorder:
    """Counts requests and logs them, if either is asked for."""

    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response
        self._counts = bool(settings.METRICS_TOKEN)
        self._logs = request_log.isEnabledFor(logging.INFO)
        if not (self._counts or self._logs):
            raise MiddlewareNotUsed

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        start = time.perf_counter()
        response = self._get_response(request)
        seconds, status = time.perf_counter() - start, response.status_code
        if self._counts:
            match = request.resolver_match
            view = match.view_name if match else "none"
            meter.count("admin" if view.startswith("admin:") else view, status, seconds)
            meter.keep_flushing()
        if self._logs:
            facts = {"request": request, "status_code": status, "seconds": round(seconds, 4)}
            request_log.info("Answered", extra=facts)
        return response


class RequestGuard:
    """Applies the rate limits and the content-security policy, and tells an outage from a bug."""

    def __init__(self, get_response: Handler) -> None:
        self._get_response = get_response
        self._policy = settings.CONTENT_SECURITY_POLICY

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method == "POST" and (wait := seconds_to_wait(request)):
            response: HttpResponseBase = _retry_later(429, wait)
        else:
            response = self._get_response(request)
        response.headers.setdefault("Content-Security-Policy", self._policy)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        if not (is_full or isinstance(error, OperationalError | InterfaceError | ConnectionError)):
            return None
        cause = first_line(error)
        request_log.error("Unavailable: %s", cause, extra={"request": request, "status_code": 503})
        if route_of(request).startswith("/api/"):
            message = "The database or the file store is unavailable. Try again shortly."
            response: HttpResponse = json_error(503, message)
            response["Retry-After"] = OUTAGE_RETRY_SECONDS
        else:
            response = _retry_later(503, OUTAGE_RETRY_SECONDS)
        if request.method == "GET":
            reload_after(request, response, OUTAGE_RETRY_SECONDS)
        response._has_been_logged = True  # type: ignore[attr-defined]
        return response


def _retry_later(status: int, seconds: int) -> HttpResponse:
    page = render_to_string("retry_later.html", {"is_limited": status == 429})
    headers = {"Retry-After": seconds, "Cache-Control": "no-store"}
    return HttpResponse(page, status=status, headers=headers)


class SkippedForAnnotators(MiddlewareMixin):
    """Keeps a middleware out of annotators' pages, which have no account, session or messages."""

    def __call__(self, request: HttpRequest) -> Any:
        if request.path_info.startswith(("/rate/", "/join/")):
            return self.get_response(request)
        return super().__call__(request)


class ResearcherSessions(SkippedForAnnotators, SessionMiddleware):
    pass


class ResearcherAuthentication(SkippedForAnnotators, AuthenticationMiddleware):
    pass


class ResearcherMessages(SkippedForAnnotators, MessageMiddleware):
    pass
