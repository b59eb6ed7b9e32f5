"""Entry links. Opening one stores nothing, since chat apps open links to preview them."""

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import salted_hmac
from django.views.decorators.http import require_http_methods

from venire.annotation.assignment import has_places
from venire.annotation.models import Annotator, Pool, Study, new_secret
from venire.annotation.pages.identity import erased_page, find_by_secret, last_annotator, sign_in
from venire.annotation.pages.onboarding import consent_page
from venire.annotation.pages.responses import render_message, render_page
from venire.annotation.people.annotators import join_pool
from venire.annotation.people.erasure import erased_among, pool_of_erased
from venire.annotation.people.onboarding import (
    give_consent,
    mark_instructions_read,
    opens_with_instructions,
)
from venire.annotation.people.panels import (
    Arrival,
    find_by_panel_id,
    join_from_panel,
    panel_return,
    read_arrival,
)
from venire.annotation.statements import POOL_BY_ENTRY_KEY


@require_http_methods(["GET", "HEAD", "POST"])
def entry(request: HttpRequest, entry_key: str) -> HttpResponse:
    """A pool's link. It lets a newcomer join, and anyone else go on."""
    if not (found := POOL_BY_ENTRY_KEY.records(entry_key=entry_key)):
        raise Http404
    [[pool, study]] = found
    pool.study = study
    panel = pool.spec.panel
    if panel is None:
        known = None if "_someone_else" in request.POST else last_annotator(request, pool.study)
        if known:
            return _resume(request, pool, known, may_be_another=True)
        return _admit(request, pool)
    arrival = read_arrival(panel, request.GET.dict()) if panel.kind != "invitation" else None
    if arrival is None:
        return render_message(request, pool, "no_id", status=400)
    known = find_by_panel_id(pool, panel.name, arrival.panel_id)
    if known and known.pool_id != pool.pk:
        return render_message(request, pool, "already_joined", status=403)
    if known:
        return _resume(request, pool, known)
    if erased_among(pool, panel.name, [arrival.panel_id]):
        return erased_page(request, pool)
    return _admit(request, pool, arrival)


@require_http_methods(["GET", "HEAD", "POST"])
def personal(request: HttpRequest, secret: str) -> HttpResponse:
    """An invitation, or the link that someone took to another device."""
    if annotator := find_by_secret(secret):
        return _resume(request, annotator.pool, annotator)
    if pool := pool_of_erased(secret):
        return erased_page(request, pool)
    raise Http404


def _resume(
    request: HttpRequest, pool: Pool, known: Annotator, may_be_another: bool = False
) -> HttpResponse:
    if request.method == "POST" or (known.withdrawal and not may_be_another):
        return sign_in(request, known)
    return render_page(
        request,
        pool,
        "returning",
        has_begun=known.screens_given > 0,
        returning=known,
        in_other_pool=known.pool_id != pool.pk,
        may_be_another=may_be_another,
        visit=new_secret(),
    )


def _admit(request: HttpRequest, pool: Pool, arrival: Arrival | None = None) -> HttpResponse:
    if pool.study.state in (Study.State.DRAFT, Study.State.PAUSED):
        return render_message(
            request, pool, "paused", panel_return=panel_return(pool, "full", arrival)
        )
    # Someone who was let onto the page is let in, even if the last place has just gone.
    if not pool.study.is_open or not (request.method == "POST" or has_places(pool)):
        key = "full" if pool.study.is_open else "closed"
        return render_message(request, pool, key, panel_return=panel_return(pool, "full", arrival))
    if request.method != "POST":
        if pool.study.spec.consent:
            return consent_page(request, pool, visit=new_secret())
        page = "instructions" if opens_with_instructions(pool) else "returning"
        return render_page(request, pool, page, visit=new_secret())
    if "_decline" in request.POST:  # nothing is stored about someone who does not agree
        back = panel_return(pool, "no_consent", arrival)
        return render_message(request, pool, "no_consent", panel_return=back)

    if arrival and pool.spec.panel:
        annotator = join_from_panel(pool, pool.spec.panel.name, arrival)
    else:
        visit = f"{pool.pk}:{request.POST.get('_visit') or new_secret()}"
        secret = salted_hmac("venire.join", visit, algorithm="sha256").hexdigest()[:32]
        if pool_of_erased(secret):  # they went back to this page after withdrawing
            return erased_page(request, pool)
        annotator = join_pool(pool=pool, secret=secret)
    if "_consent" in request.POST:
        give_consent(annotator, request.POST["_consent"].replace("\0", ""))
    if request.POST.get("_step") == "instructions":
        mark_instructions_read(annotator)
    return sign_in(request, annotator)
