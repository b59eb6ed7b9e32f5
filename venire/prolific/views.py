"""The Prolific tab. A sum is shown first, and the form that confirms it carries it, signed."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core import signing
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.http import urlencode

from venire.accounts.access import Access, Right
from venire.annotation.models import Pool, Study
from venire.problems import InputError
from venire.prolific import services
from venire.prolific.listings import reward_of, uses_prolific
from venire.prolific.paying import PaymentQuote
from venire.prolific.publishing import PlacesQuote
from venire.prolific.quotes import StaleQuoteError
from venire.prolific.records import wait_after
from venire.web.pages import posted_number, render_study_page, study_view
from venire.web.tabs import Tab

QUOTES: dict[str, type[PlacesQuote | PaymentQuote]] = {"publish": PlacesQuote, "pay": PaymentQuote}


@study_view(Right.OWN)
def prolific_page(request: HttpRequest, access: Access) -> HttpResponse:
    pools = list(filter(uses_prolific, access.pools))
    named = request.GET.get("pool")
    pool = access.pool(named) if named else next(iter(pools or access.pools))
    context: dict[str, Any] = {"pools": pools, "pool": pool, "reward": reward_of(pool)}
    try:
        status = services.status_of(access, pool)
        unsettled = [(payment, wait_after(payment.created_at)) for payment in status.unsettled]
        context |= {"status": status, "unsettled": unsettled}
    except (InputError, PermissionDenied) as error:
        context["error"] = str(error)
    return render_study_page(request, access, "prolific/prolific.html", context)


@study_view(post=Right.OWN)
def order(request: HttpRequest, access: Access, pool: str) -> HttpResponse:
    if not services.may_spend(access):
        raise PermissionDenied(services.NOT_ALLOWED)
    found, action = access.pool(pool), request.POST.get("action", "")
    page = reverse("dashboard:prolific", args=[access.study.name])
    page += f"?{urlencode({'pool': found.name})}"
    try:  # the page that a confirmation comes from cannot be gone back to
        if action in QUOTES and "quote" not in request.POST:
            return _quote_page(request, access, found, action, page)
        messages.success(request, _carry_out(request, access, found, action))
    except InputError as error:
        messages.error(request, str(error))
    return redirect(page)


def _quote_page(
    request: HttpRequest, access: Access, pool: Pool, action: str, back: str
) -> HttpResponse:
    quote = (services.quote_payment if action == "pay" else services.quote_places)(access, pool)
    if not quote.charges:
        raise InputError("Nothing can be paid now.")
    signed = signing.dumps(quote.model_dump(mode="json"), salt=_salt(pool, action), compress=True)
    context = {"pool": pool, "quote": quote, "signed": signed, "action": action, "back": back}
    return render_study_page(request, access, "prolific/confirm.html", context)


def _carry_out(request: HttpRequest, access: Access, pool: Pool, action: str) -> str:
    if action in QUOTES:
        try:
            shown = signing.loads(request.POST["quote"], salt=_salt(pool, action))
        except signing.BadSignature:
            raise StaleQuoteError from None
        return services.confirm(access, pool, QUOTES[action].model_validate(shown))
    if action == "draft":
        services.draft(access, pool)
        return "The draft is on Prolific. You can edit its description and add filters there."
    if action == "pause":
        return services.pause(access, pool)
    if action in ("paid", "unpaid"):
        number = posted_number(request, "payment")
        return services.settle(access, pool, number, was_paid=action == "paid")
    raise InputError("Press one of the page's buttons.")


def _salt(pool: Pool, action: str) -> str:
    return f"venire.prolific {action} {pool.entry_key}"


def _is_shown(study: Study) -> bool:
    panels = (pool.panel for pool in study.spec.pools if pool.panel)
    return bool(settings.PROLIFIC_TOKEN) and any(panel.kind == "prolific" for panel in panels)


TABS = [Tab(55, "Prolific", "prolific", Right.OWN, _is_shown)]
urlpatterns = [
    path("prolific/", prolific_page, name="prolific"),
    path("prolific/<name:pool>/", order, name="prolific-order"),
]
