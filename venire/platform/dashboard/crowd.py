"""Reviewing, excluding, inviting and paying annotators, and ordering extra ratings."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.http import content_disposition_header, urlencode

from venire.analytics.analysed import analysed_fields
from venire.analytics.extra_ratings import gaps_table, order_extra_ratings
from venire.analytics.tables import ComputedTable
from venire.annotation.annotators import exclude, reinstate
from venire.annotation.crowd.panels import invite
from venire.annotation.crowd.payments import LISTS, payments_of, write_list
from venire.annotation.crowd.review import reported_problems, review_pool
from venire.annotation.models import Pool
from venire.platform.accounts.access import Access, Right
from venire.platform.dashboard.pages import needs, study_page
from venire.platform.studies import find_annotator, personal_link
from venire.spec.problems import InputError

PAGE_SIZE = 100


@needs(Right.SEE_POOL)
def annotators_page(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    pools = access.pools
    pool = next((pool for pool in pools if pool.name == request.GET.get("pool")), pools[0])
    reviewed, payments = review_pool(pool), payments_of(pool)
    flagged_first = sorted(reviewed.reviews, key=lambda review: -len(review.flags))
    invited = [
        p for p in payments if p.identity.panel == "invitation" and access.allows(Right.RUN_POOL)
    ]
    context = {
        "study": study,
        "pools": pools,
        "pool": pool,
        "page": Paginator(flagged_first, PAGE_SIZE).get_page(request.GET.get("page")),
        "flagged": sum(bool(review.flags) for review in reviewed.reviews),
        "disputed_gold": reviewed.disputed_gold,
        "to_approve": sum(payment.is_approved for payment in payments),
        "has_payments": bool(payments),
        "invited": [(p.identity.panel_id, personal_link(p.annotator)) for p in invited],
        "problems": reported_problems(study).filter(annotator__pool=pool),
    }
    return study_page(request, access, "dashboard/annotators.html", context)


@needs(post=Right.RUN_POOL)
def exclusion(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    found = access.pool(pool)
    try:
        annotator = find_annotator(found, request.POST.get("rater", "").replace("\0", ""))
        if "undo" in request.POST:
            reinstate(annotator)
            messages.info(request, f"{annotator} counts again, where the quota still has room.")
        else:
            exclude(annotator, reason=request.POST.get("reason", ""))
            messages.info(request, f"{annotator} is excluded, and their places are open again.")
    except InputError as error:
        messages.error(request, str(error))
    return _back_to(found)


@needs(post=Right.RUN_POOL)
def invitations(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    found = access.pool(pool)
    try:
        invite(found, [line for line in request.POST.get("names", "").splitlines() if line.strip()])
    except InputError as error:
        messages.error(request, str(error))
    return _back_to(found)


@needs(Right.RUN_POOL)
def payments(request: HttpRequest, access: Access, pool: str, which: str) -> HttpResponse:
    if which not in LISTS:
        raise Http404
    ending, media_type = ("csv", "text/csv") if which == "everyone" else ("txt", "text/plain")
    attachment = content_disposition_header(True, f"{access.study.name}-{pool}-{which}.{ending}")
    return HttpResponse(
        write_list(access.pool(pool), which),
        content_type=f"{media_type}; charset=utf-8",
        headers={"Content-Disposition": attachment},
    )


class ExtraRatingsForm(forms.Form):
    question = forms.CharField()
    items = forms.IntegerField(min_value=1, max_value=10_000)
    ratings = forms.IntegerField(min_value=2, max_value=1000)


@needs(Right.EDIT, post=Right.EDIT)
def extra_ratings(request: HttpRequest, access: Access) -> HttpResponse:
    study = access.study
    if request.method == "POST":
        form = ExtraRatingsForm(request.POST)
        try:
            if not form.is_valid():
                raise InputError("Ask for 1 to 10,000 items, and 2 to 1,000 ratings of each.")
            picked = order_extra_ratings(study, **form.cleaned_data)
            messages.info(request, f"Items newly opened for extra ratings: {len(picked):,}.")
        except InputError as error:
            messages.error(request, str(error))
        return redirect(request.path)
    table = ComputedTable(gaps_table(study))
    gaps = [dict(zip(table.columns, row, strict=True)) for row in table.rows()]
    context = {"study": study, "questions": list(analysed_fields(study)), "gaps": gaps}
    return study_page(request, access, "dashboard/extra_ratings.html", context)


def _back_to(pool: Pool) -> HttpResponse:
    page = reverse("dashboard:annotators", args=[pool.study.name])
    return redirect(f"{page}?{urlencode({'pool': pool.name})}")


urlpatterns = [
    path("annotators/", annotators_page, name="annotators"),
    path("pools/<name:pool>/exclusion/", exclusion, name="exclusion"),
    path("pools/<name:pool>/invitations/", invitations, name="invite"),
    path("pools/<name:pool>/pay/<slug:which>", payments, name="payments"),
    path("extra/", extra_ratings, name="extra"),
]
