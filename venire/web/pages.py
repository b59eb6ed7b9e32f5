"""What every page of a study has in common."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.functional import SimpleLazyObject
from django.utils.http import url_has_allowed_host_and_scheme

from venire.accounts.access import Access, Right, find_access
from venire.palette import pool_colour
from venire.problems import InputError
from venire.web.double_submit import View, prevent_double_submit
from venire.web.tabs import tabs_for

MAX_DIGITS = 18  # more would overflow a database's integer


def study_view(
    get: Right | None = None, *, post: Right | None = None, typed: Sequence[str] = ()
) -> Callable[[View], View]:
    """Hands the view an `Access` in place of the study's name. A method with no right is refused.

    A user's mistake becomes a message on the page that they came from, with what they had
    `typed` into those inputs.
    """
    rights = {"GET": get, "HEAD": get, "POST": post}

    def guard(view: View) -> View:
        @login_required
        @prevent_double_submit
        @wraps(view)
        def guarded(request: HttpRequest, name: str, **arguments: Any) -> HttpResponseBase:
            access = find_access(name, current_user(request))
            if (right := rights.get(request.method or "")) is None:
                return HttpResponseNotAllowed([method for method in rights if rights[method]])
            access.require(right)
            try:
                return view(request, access, **arguments)
            except InputError as error:
                messages.error(request, str(error))
                for text in filter(None, map(request.POST.get, typed)):
                    messages.warning(request, f"This is what you typed:\n{text}")
                return _redirect_back(request)

        return guarded

    return guard


def current_user(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def render_study_page(
    request: HttpRequest,
    access: Access,
    template: str,
    context: Mapping[str, Any] | None = None,
    *,
    status: int = 200,
) -> HttpResponse:
    frame = {
        "study": access.study,
        "access": access,
        "may": {right.value: access.allows(right) for right in Right},
        "tabs": tabs_for(access, request.path),
        "colours": SimpleLazyObject(lambda: _colours(access)),
    }
    return render(request, template, {**frame, **(context or {})}, status=status)


def reload_after(request: HttpRequest, response: HttpResponse, seconds: int) -> None:
    """Has the browser ask for this page again. Without the address, one with a # only scrolls."""
    response["Refresh"] = f"{seconds}; url={request.get_full_path()}"


def _colours(access: Access) -> dict[str, str]:
    return {name: pool_colour(place) for name, place in access.study.pool_colours().items()}


def _redirect_back(request: HttpRequest) -> HttpResponse:
    came_from = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(came_from, {request.get_host()})
    would_loop = request.method != "POST" and came_from == request.build_absolute_uri()
    return redirect(came_from if is_ours and not would_loop else "dashboard:studies")


def posted_numbers(request: HttpRequest, key: str) -> list[int]:
    typed = request.POST.getlist(key)
    return [int(text) for text in typed if text.isdecimal() and len(text) <= MAX_DIGITS]


def posted_number(request: HttpRequest, key: str) -> int:
    """Returns the posted number, or else 0, which is no row's id."""
    return next(iter(posted_numbers(request, key)), 0)
