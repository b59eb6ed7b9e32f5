from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import path

from venire.accounts.access import Access, Right
from venire.analytics.scores import analysed_fields
from venire.analytics.services import latest_report
from venire.annotation.models import Study
from venire.extra_ratings.services import MAX_EXTRA_ITEMS, MAX_EXTRA_RATINGS, start_extra_ratings
from venire.jobs.views import redirect_to_job
from venire.problems import InputError
from venire.web.pages import render_study_page, study_view
from venire.web.tabs import Tab

PAGE_SIZE = 50


class ExtraRatingsForm(forms.Form):
    question = forms.CharField()
    items = forms.IntegerField(min_value=1, max_value=MAX_EXTRA_ITEMS)
    ratings = forms.IntegerField(min_value=2, max_value=MAX_EXTRA_RATINGS)


@study_view(Right.SEE_ALL, post=Right.EDIT)
def extra_ratings(request: HttpRequest, access: Access) -> HttpResponse:
    if request.method == "POST":
        form = ExtraRatingsForm(request.POST)
        if not form.is_valid():
            raise InputError(
                f"Ask for 1 to {MAX_EXTRA_ITEMS:,} items,"
                f" and 2 to {MAX_EXTRA_RATINGS:,} ratings of each."
            )
        return redirect_to_job(start_extra_ratings(access, **form.cleaned_data))
    stored = latest_report(access)
    gaps = stored.snapshot.read_json("gaps") if stored.snapshot else []
    page = Paginator(gaps, PAGE_SIZE).get_page(request.GET.get("page"))
    named = access.study.items.filter(name__in=[row["item"] for row in page])
    ids = dict(named.values_list("name", "pk"))
    context = {
        "stored": stored,
        "questions": list(analysed_fields(access.study)),
        "page": page,
        "gaps": [(row, ids[row["item"]]) for row in page if row["item"] in ids],
    }
    return render_study_page(request, access, "extra_ratings/extra_ratings.html", context)


def _has_pools_to_compare(study: Study) -> bool:
    return len(study.spec.pools) > 1 and study.state != Study.State.DRAFT


TABS = [Tab(85, "Extra ratings", "extra", Right.SEE_ALL, _has_pools_to_compare)]
urlpatterns = [path("extra/", extra_ratings, name="extra")]
