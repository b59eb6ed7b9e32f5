"""Reviewing, excluding, inviting and paying annotators, and ordering extra ratings."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header, urlencode
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from venire.analytics.analysed import analysed_fields
from venire.analytics.extra_ratings import gaps_table, order_extra_ratings
from venire.analytics.tables import ComputedTable
from venire.annotation.annotators import exclude, reinstate
from venire.annotation.crowd.panels import invite
from venire.annotation.crowd.payments import LISTS, payments_of, write_list
from venire.annotation.crowd.review import reported_problems, review_pool
from venire.annotation.models import Pool, Study
from venire.platform.accounts.views import researcher_required
from venire.platform.studies import find_annotator, personal_link
from venire.spec.problems import InputError

PAGE_SIZE = 100


@require_safe
@researcher_required
def annotators_page(request: HttpRequest, name: str) -> HttpResponse:
    study = get_object_or_404(Study, name=name)
    pools = study.pools_in_order()
    pool = next((pool for pool in pools if pool.name == request.GET.get("pool")), pools[0])
    reviewed, payments = review_pool(pool), payments_of(pool)
    flagged_first = sorted(reviewed.reviews, key=lambda review: -len(review.flags))
    invited = [p for p in payments if p.identity.panel == "invitation"]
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
    return render(request, "dashboard/annotators.html", context)


@require_POST
@researcher_required
def exclusion(request: HttpRequest, name: str, pool: str) -> HttpResponse:
    found = _pool(name, pool)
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


@require_POST
@researcher_required
def invitations(request: HttpRequest, name: str, pool: str) -> HttpResponse:
    found = _pool(name, pool)
    try:
        invite(found, [line for line in request.POST.get("names", "").splitlines() if line.strip()])
    except InputError as error:
        messages.error(request, str(error))
    return _back_to(found)


@require_safe
@researcher_required
def payments(request: HttpRequest, name: str, pool: str, which: str) -> HttpResponse:
    if which not in LISTS:
        raise Http404
    ending, media_type = ("csv", "text/csv") if which == "everyone" else ("txt", "text/plain")
    attachment = content_disposition_header(True, f"{name}-{pool}-{which}.{ending}")
    return HttpResponse(
        write_list(_pool(name, pool), which),
        content_type=f"{media_type}; charset=utf-8",
        headers={"Content-Disposition": attachment},
    )


class ExtraRatingsForm(forms.Form):
    question = forms.CharField()
    items = forms.IntegerField(min_value=1, max_value=10_000)
    ratings = forms.IntegerField(min_value=2, max_value=1000)


@require_http_methods(["GET", "POST"])
@researcher_required
def extra_ratings(request: HttpRequest, name: str) -> HttpResponse:
    study = get_object_or_404(Study, name=name)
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
    return render(request, "dashboard/extra_ratings.html", context)


def _pool(study: str, pool: str) -> Pool:
    return get_object_or_404(Pool, study__name=study, name=pool)


def _back_to(pool: Pool) -> HttpResponse:
    page = reverse("dashboard:annotators", args=[pool.study.name])
    return redirect(f"{page}?{urlencode({'pool': pool.name})}")
