"""The set-up page, and what is done to a study as a whole."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from venire.accounts.access import Access, Right, may_create_studies
from venire.annotation.models import Study
from venire.hooks import hooks
from venire.jobs.views import redirect_to_job
from venire.problems import InputError
from venire.spec.questions import QUESTION_TYPES
from venire.spec.study.schema import QUESTION_LISTS
from venire.spec.text import translate
from venire.studies import services
from venire.studies.cloning import clone_study
from venire.studies.states import PILOT_ITEMS, set_state
from venire.studies.translations import stored_gaps
from venire.studies.uploads.services import MAX_UPLOAD_BYTES, pending_upload
from venire.studies.views.review import signed_base
from venire.web.pages import current_user, render_study_page, study_view


@study_view(Right.EDIT)
def overview(request: HttpRequest, access: Access) -> HttpResponse:
    spec, types = access.study.spec, sorted(QUESTION_TYPES.items())
    gaps = stored_gaps(access.study)
    may_delete = access.allows(Right.OWN) and not services.holds_work(access.study)
    context = {
        "questions": {
            kind: [(question, translate(question.text, "en")) for question in getattr(spec, kind)]
            for kind in QUESTION_LISTS
        },
        "types": [(name, kind.label) for name, kind in types],
        "types_for_people": [(name, kind.label) for name, kind in types if not kind.is_about_items],
        "pools": [
            (pool, sum(len(gap.items) or 1 for gap in gaps if gap.language == pool.language))
            for pool in spec.pools
        ],
        "lacks_translations": any(gap.blocks(spec) for gap in gaps),
        "upload": pending_upload(access.study),
        "upload_limit": MAX_UPLOAD_BYTES,
        "base": signed_base(request, access.study),
        "may_clone": may_create_studies(current_user(request)),
        "may_delete": may_delete,
        "deletion_refusal": may_delete and _deletion_refusal(access.study),
    }
    return render_study_page(request, access, "studies/setup/overview.html", context)


def _deletion_refusal(study: Study) -> str:
    """Returns why a feature would refuse to let the study be deleted now, if one would."""
    try:
        for before_deletion in hooks("before_deletion"):
            before_deletion(study)
    except InputError as error:
        return str(error)
    return ""


class StateForm(forms.Form):
    state = forms.CharField()
    pilot_items = forms.IntegerField(min_value=1, max_value=1_000_000, required=False)


@study_view(post=Right.EDIT)
def state(request: HttpRequest, access: Access) -> HttpResponse:
    form = StateForm(request.POST)
    if not form.is_valid():
        raise InputError("A pilot has 1 to 1,000,000 items.")
    pilot_items = form.cleaned_data["pilot_items"] or access.study.pilot_items or PILOT_ITEMS
    set_state(access, form.cleaned_data["state"], pilot_items)
    return redirect("dashboard:study", access.study.name)


@study_view(post=Right.EDIT)
def clone(request: HttpRequest, access: Access) -> HttpResponse:
    return redirect_to_job(clone_study(access, request.POST.get("name", "").strip()))


@study_view(post=Right.OWN)
def delete(request: HttpRequest, access: Access) -> HttpResponse:
    if request.POST.get("name", "").strip() != (name := access.study.name):
        raise InputError(f"To delete the study, type its name: {name}")
    services.delete_study(access)
    messages.info(request, f"The study {name} is deleted.")
    return redirect("dashboard:studies")


@study_view(Right.EDIT)
def download(request: HttpRequest, access: Access) -> HttpResponseBase:
    return services.study_download(access)
