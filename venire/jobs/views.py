from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.http import url_has_allowed_host_and_scheme

from venire.accounts.access import Access, Right
from venire.jobs.models import Job
from venire.jobs.queue import find_job
from venire.web.pages import reload_after, render_study_page, study_view

REFRESH_SECONDS = 1


def redirect_to_job(job: Job) -> HttpResponse:
    return redirect("dashboard:job", job.study.name, job.pk)


@study_view(Right.VISIT)
def job_page(request: HttpRequest, access: Access, job_id: int) -> HttpResponse:
    job = find_job(access, job_id)
    if job.state == Job.State.DONE and "url" in job.result:
        if "message" in job.result:
            messages.info(request, job.result["message"])
        return redirect(job.result["url"])
    came_from = request.GET.get("next", "")
    is_ours = came_from.startswith("/") and url_has_allowed_host_and_scheme(came_from, None)
    if job.state == Job.State.DONE and is_ours:
        return redirect(came_from)
    response = render_study_page(request, access, "jobs/job.html", {"job": job})
    if not job.is_finished:
        reload_after(request, response, REFRESH_SECONDS)
    return response


urlpatterns = [path("jobs/<int:job_id>/", job_page, name="job")]
