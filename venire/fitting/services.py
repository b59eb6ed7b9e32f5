"""Making, fetching and removing a study's fitted judges, for pages, the API and commands."""

from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet, Sum
from django.http import Http404, StreamingHttpResponse
from django.urls import reverse
from pydantic import ValidationError

from venire.accounts.access import Access
from venire.annotation.locks import lock_study
from venire.annotation.models import Annotator, Study
from venire.encoders.sources import check_model_name
from venire.fitting.file import ENDING, parse_judge_file
from venire.fitting.models import Fit
from venire.fitting.scoring import FittedJudge
from venire.fitting.sources import FitOptions, check_options
from venire.fitting.storing import delete_judges, read_basis, refuse_taken_names, store_fit
from venire.fitting.training import train
from venire.jobs.models import Job
from venire.jobs.queue import job, start_job
from venire.problems import InputError
from venire.progress import Progress
from venire.web.api_errors import ConflictError
from venire.web.downloads import attachment

ATTEMPTS = 3


def fit_options(access: Access, **given: Any) -> FitOptions:
    """Returns the options, or refuses them before any work is done."""
    try:
        options = FitOptions(**given)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{first['loc'][0]}: {cause}.") from error
    for name in options.encoders:
        check_model_name(name)
    check_options(access.study, options)
    refuse_taken_names(access.study, options.name)
    return options


def fit_judges(access: Access, options: FitOptions, progress: Progress) -> Fit:
    """Fits a judge for each pool, in place of any earlier fit of that name."""
    for _ in range(ATTEMPTS):
        with lock_study(access.study.pk):
            study = Study.objects.get(pk=access.study.pk)
            before, basis = _edits_and_erasures(study), read_basis(study)
        trained = train(study, options, progress)
        with lock_study(study.pk):
            if _edits_and_erasures(study) == before:
                access.record("fitted judges", options.name)
                return store_fit(study, options, trained, basis)
    raise InputError("The study kept changing while the judges were fitted. Try again.")


def _edits_and_erasures(study: Study) -> tuple[Any, int]:
    revised = Study.objects.values_list("revised_at", flat=True).get(pk=study.pk)
    return revised, study.pools.aggregate(count=Sum("withdrawn_count"))["count"]


def start_fit(access: Access, options: FitOptions) -> Job:
    return start_job(access, fit_job, options=options.model_dump())


def start_refit(access: Access, fit: Fit) -> Job:
    # The version keeps this apart from a run that is ending, and has just stored the fit.
    return start_job(access, refit_job, fit=fit.name, version=fit.version)


@job("fit", "Fitting a judge for each pool")
def fit_job(access: Access, progress: Progress, options: dict[str, Any]) -> dict[str, Any]:
    fit = fit_judges(access, FitOptions(**options), progress)
    page = reverse("dashboard:fits", args=[access.study.name])
    return {"fit": fit.name, "url": page, "message": "The judges are fitted."}


@job("refit", "Fitting the judges again")
def refit_job(access: Access, progress: Progress, fit: str, version: int) -> dict[str, Any]:
    if not (found := list_fits(access).filter(name=fit).first()):
        raise InputError(f"The fit {fit!r} has been removed.")
    return fit_job(access, progress, found.options)


def forget(annotator: Annotator) -> None:
    """Deletes what was learned from a person who is being erased, and has it fitted again.

    Weights can give away the answers that they were fitted on.
    """
    access = Access.of_command_line(annotator.pool.study)
    for fit in list_fits(access):
        if fit.card and annotator.ratings.filter(pk__lte=fit.basis["last"]).exists():
            delete_judges(fit)
            Fit.objects.filter(pk=fit.pk).update(card={}, file="")
            start_refit(access, fit)


def list_fits(access: Access) -> QuerySet[Fit]:
    return access.study.fits.defer("file").order_by("-fitted_at", "-pk")


def find_fit(access: Access, name: str) -> Fit:
    if found := list_fits(access).filter(name=name).first():
        return found
    raise Http404(f"{access.study.name} has no fit {name!r}.")


def remove_fit(access: Access, fit: Fit) -> None:
    with lock_study(access.study.pk):
        delete_judges(fit)
        Fit.objects.filter(pk=fit.pk).delete()
        access.record("removed fitted judges", fit.name)


def download_fit(access: Access, fit: Fit) -> StreamingHttpResponse:
    content = _file(fit.pk)
    access.record("downloaded a fitted judge", fit.name)
    return attachment([content], f"{access.study.name}-{fit.name}{ENDING}", "application/json")


def open_fit(fit: Fit) -> FittedJudge:
    return _open(fit.pk, fit.version, fit.fitted_at, bool(fit.card))


@lru_cache(maxsize=4)
def _open(pk: int, version: int, fitted_at: datetime, has_file: bool) -> FittedJudge:
    """Keeps a judge with its encoders for the next request. The arguments say when it is stale."""
    return FittedJudge(parse_judge_file(_file(pk), "The stored judge"))


def _file(pk: int) -> bytes:
    if text := Fit.objects.filter(pk=pk).values_list("file", flat=True).first():
        return text.encode()
    raise ConflictError("An annotator was erased, and the judge has yet to be fitted again.")
