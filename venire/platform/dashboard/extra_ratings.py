from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import path

from venire.analytics.analysed import analysed_fields
from venire.platform.accounts.access import Access, Right
from venire.platform.dashboard.jobs import job_page
from venire.platform.dashboard.pages import needs, study_page
from venire.platform.use_cases.extra_ratings import (
    MAX_EXTRA_ITEMS,
    MAX_EXTRA_RATINGS,
    start_extra_ratings,
)
from venire.platform.use_cases.reports import latest_figures
from venire.spec.problems import InputError

PAGE_SIZE = 50


class ExtraRatingsForm(forms.Form):
    question = forms.CharField()
    items = forms.IntegerField(min_value=1, max_value=MAX_EXTRA_ITEMS)
    ratings = forms.IntegerField(min_value=2, max_value=MAX_EXTRA_RATINGS)


@needs(Right.SEE_ALL, post=Right.EDIT)
def extra_ratings(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        form = ExtraRatingsForm(request.POST)
        if not form.is_valid():
            raise InputError(
                f"Ask for 1 to {MAX_EXTRA_ITEMS:,} items,"
                f" and 2 to {MAX_EXTRA_RATINGS:,} ratings of each."
            )
        return job_page(start_extra_ratings(access, **form.cleaned_data))
    figures = latest_figures(access)
    gaps = figures.snapshot.read_json("gaps") if figures.snapshot else []
    page = Paginator(gaps, PAGE_SIZE).get_page(request.GET.get("page"))
    named = access.study.items.filter(name__in=[row["item"] for row in page])
    ids = dict(named.values_list("name", "pk"))
    context = {
        "figures": figures,
        "questions": list(analysed_fields(access.study)),
        "page": page,
        "gaps": [(row, ids[row["item"]]) for row in page if row["item"] in ids],
    }
    return study_page(request, access, "dashboard/extra_ratings.html", context)


urlpatterns = [path("extra/", extra_ratings, name="extra")]
