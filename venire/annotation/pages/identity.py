"""Who is asking.

An annotator's pages live under their pseudonym, and a cookie for that path alone holds their
secret. So two people can share a browser, and a copied address gives nothing away.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from venire.annotation import statements
from venire.annotation.models import Annotator, Pool, Study
from venire.annotation.pages.frame import render_message

ANNOTATOR_COOKIE = "venire_annotator"
COOKIE_SECONDS = 180 * 24 * 3600

View = Callable[..., HttpResponseBase]


def _find(secret: str) -> Annotator | None:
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
    return reverse(f"annotation:{page}", args=[annotator.pseudonym, *args])


def last_annotator(request: HttpRequest, study: Study) -> Annotator | None:
    """Whoever last joined the study in this browser."""
    known = _find(_cookie(request, _study_cookie(study)))
    return known if known and known.pool.study_id == study.pk else None


def personal_path(annotator: Annotator) -> str:
    """Lets this person in on any device."""
    return reverse("annotation:personal", args=[annotator.secret])


def annotator_with(secret: str) -> Annotator:
    if annotator := _find(secret):
        return annotator
    raise Http404


def secret_sent(request: HttpRequest) -> str:
    return _cookie(request, ANNOTATOR_COOKIE)


def enter_as(request: HttpRequest, annotator: Annotator) -> HttpResponse:
    home = annotator_path(annotator)
    response = redirect(home)
    for name, path in ((ANNOTATOR_COOKIE, home), (_study_cookie(annotator.pool.study), "/join/")):
        response.set_cookie(
            name,
            annotator.secret,
            max_age=COOKIE_SECONDS,
            path=path,
            secure=request.is_secure(),
            httponly=True,
            samesite="Lax",
        )
    return response


def annotator_required(view: View) -> View:
    """Calls the view with the annotator in place of the pseudonym."""

    @wraps(view)
    def checked(request: HttpRequest, pseudonym: str, **arguments: Any) -> HttpResponseBase:
        annotator = _find(secret_sent(request))
        if annotator and annotator.pseudonym == pseudonym:
            with suppress(Annotator.DoesNotExist):  # they withdrew in another tab this instant
                return view(request, annotator, **arguments)
        people = Annotator.objects.filter(source=Annotator.Source.BROWSER)
        if stranded := people.filter(pseudonym=pseudonym).first():
            return render_message(request, stranded.pool, "unknown", status=403)
        raise Http404

    return checked


def cookies_missing(request: HttpRequest, reason: str = "") -> HttpResponse:
    """A form came without its cookie. Annotators are told so in their own language."""
    named = request.resolver_match.kwargs if request.resolver_match else {}
    pools = Pool.objects.select_related("study")
    pool = (
        pools.filter(entry_key=named.get("entry_key")).first()
        or pools.filter(annotators__pseudonym=named.get("pseudonym", "")).first()
    )
    if pool is None:
        return render(request, "403.html", status=403)
    return render_message(request, pool, "unknown", status=403)
