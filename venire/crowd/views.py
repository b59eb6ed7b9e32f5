"""Reviewing, excluding, inviting and paying annotators."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.http import urlencode

from venire.accounts.access import Access, Right
from venire.analytics.services import latest_report
from venire.annotation.lookups import personal_link
from venire.annotation.models import PanelIdentity, PaymentKind, Pool
from venire.annotation.people.review import reported_problems
from venire.crowd import payments
from venire.crowd import services as crowd
from venire.crowd.payments import LISTS, payments_due, recorded_payments
from venire.crowd.reviews import StoredReviews
from venire.web.pages import MAX_DIGITS, posted_number, render_study_page, study_view
from venire.web.tabs import Tab

PAGE_SIZE = 50
ANNOTATORS_PER_PAGE = 20  # so that payment and invitations, below them, are near on a phone


@study_view(Right.SEE_POOL)
def annotators_page(request: HttpRequest, access: Access) -> HttpResponse:
    given, stored = request.GET, latest_report(access)
    pool = access.pool(given["pool"]) if given.get("pool") else access.pools[0]
    reviews = StoredReviews(pool, stored.snapshot)
    people = crowd.annotators_in(access, pool, given.get("search", "").replace("\0", "").strip())
    ids = sorted(people.values_list("pk", flat=True), key=lambda pk: -reviews.flagged.get(pk, 0))
    page = Paginator(ids, ANNOTATORS_PER_PAGE).get_page(given.get("page"))
    listed = pool.annotators.select_related("identity").in_bulk(list(page))
    context: dict[str, Any] = {
        "stored": stored,
        "pool": pool,
        "page": page,
        "rows": [(listed[pk], reviews.get(listed[pk])) for pk in page if pk in listed],
        "reviews": reviews,
        "problems": Paginator(reported_problems(pool), PAGE_SIZE).get_page(given.get("problems")),
    }
    if access.allows(Right.RUN_POOL):
        invited = Paginator(crowd.invited_to(pool).order_by("-pk"), PAGE_SIZE)
        invitations = invited.get_page(given.get("invitations"))
        context |= _payment_context(pool) | {
            "invitations": invitations,
            "links": [(one.identity.panel_id, personal_link(one)) for one in invitations],
        }
    return render_study_page(request, access, "crowd/annotators.html", context)


def _payment_context(pool: Pool) -> dict[str, Any]:
    bonuses = payments_due(pool, PaymentKind.BONUS)
    with_ids = PanelIdentity.objects.filter(annotator__pool=pool)
    return {
        "has_ids": with_ids.exists() or pool.payment_lines.exists(),
        "approvals_due": len(payments_due(pool, PaymentKind.APPROVE)),
        "bonuses_due": len(bonuses),
        "bonus_total": sum(line.amount for line in bonuses),
        "unapproved": payments.count_unapproved(pool),
        "payments": recorded_payments(pool)[:PAGE_SIZE],
    }


@study_view(post=Right.OWN)
def erasure(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    found, rater = access.pool(pool), request.POST.get("rater", "").replace("\0", "").strip()
    messages.info(request, crowd.erase_annotator(access, found, rater))
    return redirect(_annotators_url(found))


@study_view(post=Right.RUN_POOL, typed=["reason"])
def exclusion(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    found, rater = access.pool(pool), request.POST.get("rater", "").replace("\0", "")
    if "undo" in request.POST:
        annotator = crowd.reinstate_annotator(access, found, rater)
        messages.info(request, f"{annotator} counts again, where the quota still has room.")
    else:
        annotator = crowd.exclude_annotator(access, found, rater, request.POST.get("reason", ""))
        messages.info(request, f"{annotator} is excluded, and their places are open again.")
    page = posted_number(request, "page") or 1
    return redirect(_annotators_url(found) + f"&page={page}" * (page > 1))


@study_view(post=Right.RUN_POOL, typed=["names"])
def invitations(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    found, lines = access.pool(pool), request.POST.get("names", "").splitlines()
    crowd.invite_people(access, found, [line for line in lines if line.strip()])
    return redirect(f"{_annotators_url(found)}#invitations")


@study_view(Right.RUN_POOL)
def payment_list(request: HttpRequest, access: Access, pool: str, which: str) -> HttpResponseBase:
    if which not in LISTS:
        raise Http404
    typed = request.GET.get("payment", "")
    number = int(typed) if typed.isdecimal() and len(typed) <= MAX_DIGITS else None
    return payments.download(access, access.pool(pool), which, number)


@study_view(post=Right.RUN_POOL)
def payment(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    found, kind = access.pool(pool), request.POST.get("kind", "")
    if number := posted_number(request, "undo"):
        if found.payments.filter(pk=number).exists():  # or this is a second click
            payments.undo(access, found, number)
    elif kind in PaymentKind.values:
        payments.record(access, found, kind)
    return redirect(f"{_annotators_url(found)}#payment")


def _annotators_url(pool: Pool) -> str:
    page = reverse("dashboard:annotators", args=[pool.study.name])
    return f"{page}?{urlencode({'pool': pool.name})}"


TABS = [Tab(50, "Annotators", "annotators", Right.SEE_POOL)]
urlpatterns = [
    path("annotators/", annotators_page, name="annotators"),
    path("pools/<name:pool>/exclusion/", exclusion, name="exclusion"),
    path("pools/<name:pool>/invitations/", invitations, name="invite"),
    path("pools/<name:pool>/pay/<slug:which>", payment_list, name="payments"),
    path("pools/<name:pool>/payment/", payment, name="payment"),
    path("pools/<name:pool>/erasure/", erasure, name="erasure"),
]
