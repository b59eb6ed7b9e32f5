from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import path

from venire.accounts.access import Access, Right
from venire.encoders import is_installed
from venire.fitting import services
from venire.fitting.file import ENDING, Card
from venire.fitting.models import Fit
from venire.fitting.sources import FITTED, USUAL_ENCODERS, is_fitted
from venire.fitting.storing import changes_since, judge_name
from venire.jobs.views import redirect_to_job
from venire.judges.current import current_judges
from venire.problems import InputError
from venire.web.api_errors import ConflictError
from venire.web.pages import render_study_page, study_view
from venire.web.tabs import Tab


@study_view(Right.SEE_ALL, post=Right.EDIT)
def fits_page(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        encoders = [name for name in USUAL_ENCODERS if name in request.POST.getlist("encoders")]
        if not ((judges := request.POST.getlist("judges")) or encoders):
            raise InputError("Tick what the judges are to learn from.")
        name = request.POST.get("name", "").strip() or FITTED
        options = services.fit_options(access, name=name, encoders=encoders, judges=judges)
        return redirect_to_job(services.start_fit(access, options))
    items, known = access.study.items, current_judges(access.study)
    context = {
        "fits": [_shown(fit) for fit in services.list_fits(access)],
        "can_embed": is_installed(),
        "has_images": items.exclude(images_json=[]).exists(),
        "has_texts": items.exclude(texts={}).exists(),
        "judges": [j for j in known if not is_fitted(j) and j.judgments.exists()],
        "usual_name": FITTED,
    }
    return render_study_page(request, access, "fitting/fits.html", context)


def _shown(fit: Fit) -> dict[str, Any]:
    card = Card.model_validate(fit.card) if fit.card else None
    return {
        "name": fit.name,
        "card": card,
        "judges": [judge_name(fit.name, pool) for pool in card.pools] if card else [],
        "file_name": f"{fit.study.name}-{fit.name}{ENDING}",
        "changes": list(changes_since(fit)),
    }


@study_view(post=Right.EDIT)
def change_fit(request: HttpRequest, access: Access, fit: str) -> HttpResponse:
    found = services.find_fit(access, fit)
    if "remove" not in request.POST:
        return redirect_to_job(services.start_refit(access, found))
    services.remove_fit(access, found)
    messages.info(request, f"The judges of {fit} are removed.")
    return redirect("dashboard:fits", access.study.name)


@study_view(Right.SEE_ALL)
def download(request: HttpRequest, access: Access, fit: str) -> StreamingHttpResponse:
    try:
        return services.download_fit(access, services.find_fit(access, fit))
    except ConflictError as error:
        raise InputError(str(error)) from error


TABS = [Tab(75, "Fit", "fits", Right.SEE_ALL)]
urlpatterns = [
    path("fits/", fits_page, name="fits"),
    path("fits/<str:fit>/", change_fit, name="fit"),
    path("fits/<str:fit>/file/", download, name="fit-file"),
]
