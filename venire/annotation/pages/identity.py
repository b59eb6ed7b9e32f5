"""Recognises annotators by their cookies.

An annotator's pages live under their pseudonym, and a cookie for that path alone holds their
secret. So two people can share a browser, and a copied address gives nothing away.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache, wraps
from typing import Any

from django.core import signing
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from venire.annotation import statements
from venire.annotation.models import Annotator, Pool, Study
from venire.annotation.pages.responses import BACKGROUND_HEADER, refuse, render_message
from venire.annotation.people.erasure import pool_of_erased
from venire.annotation.people.panels import PanelReturn
from venire.annotation.people.withdrawal import try_to_erase

ANNOTATOR_COOKIE = "venire_annotator"
# An erased person's return code and address, which only their own device still knows.
ERASED_COOKIE = "venire_erased"
COOKIE_SECONDS = 180 * 24 * 3600

View = Callable[..., HttpResponseBase]


def find_by_secret(secret: str) -> Annotator | None:
    found = statements.ANNOTATOR_BY_SECRET.records(secret=secret) if secret else []
    for annotator, pool, study in found:
        if annotator.source == Annotator.Source.BROWSER:
            pool.study, annotator.pool = study, pool
            return annotator
    return None


def _study_cookie(study: Study) -> str:
    return f"venire_study_{study.pk}"


def _cookie(request: HttpRequest, name: str) -> str:
    return request.COOKIES.get(name, "").replace("\0", "")


def annotator_path(annotator: Annotator, page: str = "rate", *args: int | str) -> str:
    return _path_for_anyone(page, *args).replace("/-/", f"/{annotator.pseudonym}/", 1)


@lru_cache(maxsize=1024)  # `reverse` is slow, and every screen needs several paths
def _path_for_anyone(page: str, *args: int | str) -> str:
    return reverse(f"annotation:{page}", args=["-", *args])


def last_annotator(request: HttpRequest, study: Study) -> Annotator | None:
    """Returns whoever last joined the study in this browser."""
    known = find_by_secret(_cookie(request, _study_cookie(study)))
    return known if known and known.pool.study_id == study.pk else None


def personal_path(annotator: Annotator) -> str:
    """Returns the path that lets this person in on any device."""
    return reverse("annotation:personal", args=[annotator.secret])


def secret_sent(request: HttpRequest) -> str:
    return _cookie(request, ANNOTATOR_COOKIE)


def sign_in(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    """Sets the annotator's cookies, and sends them to their own page."""
    home = annotator_path(annotator)
    response = redirect(home)
    for name, path in ((ANNOTATOR_COOKIE, home), (_study_cookie(annotator.pool.study), "/join/")):
        _set_cookie(request, response, name, annotator.secret, path)
    return response


def redirect_erased(
    request: HttpRequest, annotator: Annotator, back: PanelReturn, *, is_owed: bool
) -> HttpResponse:
    """Sends someone who has just withdrawn to a page that says so, and can be reloaded."""
    home = annotator_path(annotator)
    response = redirect(home)
    _set_cookie(request, response, ERASED_COOKIE, signing.dumps([asdict(back), is_owed]), home)
    return response


def _set_cookie(
    request: HttpRequest, response: HttpResponse, name: str, value: str, path: str
) -> None:
    options: dict[str, Any] = {"secure": request.is_secure(), "httponly": True, "samesite": "Lax"}
    response.set_cookie(name, value, max_age=COOKIE_SECONDS, path=path, **options)


def erased_page(
    request: HttpRequest, pool: Pool, pseudonym: str = "", *, is_done: bool = True
) -> HttpResponse:
    """Says that the person has been erased, or else that they are about to be."""
    try:
        back, is_owed = signing.loads(_cookie(request, ERASED_COOKIE))
    except signing.BadSignature:
        back, is_owed = {}, False
    facts: dict[str, Any] = {"panel_return": PanelReturn(**back), "is_owed": is_owed}
    key = "withdrawn" if is_done else "withdrawing"
    page = render_message(request, pool, key, erased=pseudonym, **facts)
    return refuse(request, "withdrawn", page)


def _unknown_page(request: HttpRequest, pool: Pool) -> HttpResponse:
    return refuse(request, "unknown", render_message(request, pool, "unknown", status=403))


def annotator_required(view: View) -> View:
    """Calls the view with the annotator in place of the pseudonym."""

    @wraps(view)
    def checked(request: HttpRequest, pseudonym: str, **arguments: Any) -> HttpResponseBase:
        annotator = find_by_secret(secret_sent(request))
        if annotator and annotator.pseudonym == pseudonym:
            if annotator.withdrawal:
                is_done = try_to_erase(annotator)
                return erased_page(request, annotator.pool, pseudonym, is_done=is_done)
            with suppress(Annotator.DoesNotExist):  # they withdrew in another tab this instant
                return view(request, annotator, **arguments)
        people = Annotator.objects.filter(source=Annotator.Source.BROWSER)
        if stranded := people.filter(pseudonym=pseudonym).first():
            return _unknown_page(request, stranded.pool)
        if pool := pool_of_erased(pseudonym):
            return erased_page(request, pool, pseudonym)
        if BACKGROUND_HEADER in request.headers:  # the study has been deleted
            return refuse(request, "removed", HttpResponse())
        raise Http404

    return checked


def cookies_missing(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Answers a form that came without its cookie, to annotators in their own language."""
    named = request.resolver_match.kwargs if request.resolver_match else {}
    pools = Pool.objects.select_related("study")
    pool = (
        pools.filter(entry_key=named.get("entry_key")).first()
        or pools.filter(annotators__pseudonym=named.get("pseudonym", "")).first()
    )
    if pool:
        return _unknown_page(request, pool)
    if pool := pool_of_erased(named.get("pseudonym", "")):
        return erased_page(request, pool, named["pseudonym"])
    return render(request, "403.html", status=403)
