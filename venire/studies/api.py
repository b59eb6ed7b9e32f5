"""The API's routes for creating, editing and following a study."""

from dataclasses import replace
from typing import Any

from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiExample, extend_schema
from rest_framework import exceptions, parsers
from rest_framework.request import Request
from rest_framework.response import Response

from venire.accounts.access import Right, visible_studies
from venire.accounts.models import Scope, Via
from venire.jobs.api import JobStatus, job_accepted
from venire.problems import InputError
from venire.studies import services
from venire.studies.cloning import clone_study
from venire.studies.loading.edit import LoadOptions
from venire.studies.loading.plan import StalePlanError
from venire.studies.progress import pool_progress
from venire.studies.serializers import (
    Clone,
    HowToRevise,
    LoadFiles,
    NewState,
    PendingUpload,
    Plan,
    PoolStatus,
    StudySummary,
    UploadFiles,
)
from venire.studies.states import set_state
from venire.studies.study_files import editable_document
from venire.studies.uploads import services as uploads
from venire.studies.uploads.direct import start_load
from venire.web.api import StudyView, TokenView, body_of, list_response, page_schema
from venire.web.api_errors import ConflictError

EXAMPLE = OpenApiExample(
    "Two countries",
    request_only=True,
    value={
        "venire": 1,
        "name": "street-food",
        "form": "cultural_rating",
        "pools": [{"name": "us", "language": "en"}, {"name": "cn", "language": "zh-Hans"}],
    },
)


def _document_in(request: Request) -> dict[str, Any]:
    document = body_of(request)
    if not isinstance(document, dict):
        raise InputError("Send the keys of a study file, as a JSON object.")
    return document


class StudiesView(TokenView):
    @extend_schema(operation_id="studies", responses=page_schema(StudySummary))
    def get(self, request: Request) -> Response:
        """The studies that you are a member of."""
        studies = visible_studies(self.user, self.token).order_by("name")
        return list_response(studies, StudySummary)

    @extend_schema(
        operation_id="create_study",
        request=OpenApiTypes.OBJECT,
        responses={201: StudySummary},
        examples=[EXAMPLE],
    )
    def post(self, request: Request) -> Response:
        """Starts a study, as a draft with no items. The body has the keys of a study file."""
        self.require_every_study()
        try:
            access = services.create_study(self.user, Via.API, _document_in(request))
        except services.NameTakenError as error:
            raise ConflictError(str(error)) from error
        return Response(StudySummary(access.study).data, 201)


class OneStudyView(StudyView):
    rights = {"GET": Right.VISIT, "DELETE": Right.OWN}

    @extend_schema(operation_id="study", responses=StudySummary)
    def get(self, request: Request, name: str) -> Response:
        """One study."""
        return Response(StudySummary(self.access.study).data)

    @extend_schema(operation_id="delete_study", responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Deletes a study that has no annotators, ratings or judgments."""
        services.delete_study(self.access)
        return Response(status=204)


class ProgressView(StudyView):
    rights = {"GET": Right.SEE_POOL}

    @extend_schema(operation_id="progress", responses=page_schema(PoolStatus))
    def get(self, request: Request, name: str) -> Response:
        """How far each pool has come, and the time and cost that are left."""
        pools = pool_progress(self.access.study, self.access.pools)
        context = {"may_run": self.access.allows(Right.RUN_POOL)}
        return list_response(PoolStatus(pools, many=True, context=context).data)


class _CompletionCodesView(StudyView):
    """A view that shows completion codes. They are as good as pay, so `read` is not enough."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        panels = [pool.panel for pool in self.access.study.spec.pools if pool.panel]
        if any(p.codes or p.return_urls for p in panels) and Scope.WRITE not in self.token.scopes:
            self.require_scope(Scope.PEOPLE)


class StudyFileView(_CompletionCodesView):
    rights = {"GET": Right.EDIT, "PUT": Right.EDIT}

    @extend_schema(operation_id="study_file", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, name: str) -> Response:
        """The study file, as JSON."""
        headers = {"ETag": f'"{services.version_of(self.access.study)}"'}
        return Response(editable_document(self.access.study.spec), headers=headers)

    @extend_schema(
        operation_id="revise_study",
        request=OpenApiTypes.OBJECT,
        parameters=[HowToRevise],
        responses=Plan,
        examples=[EXAMPLE],
    )
    def put(self, request: Request, name: str) -> Response:
        """Replaces the study file, keeps the items, and gives the plan of what that changes.

        `If-Match` guards against a lost edit.
        """
        version = request.headers.get("If-Match", "").removeprefix("W/").strip('"*')
        how, document = self.query(HowToRevise), _document_in(request)
        options = LoadOptions(keep_translations=how["keep_translations"])
        try:
            if how["dry_run"]:
                services.require_version(self.access.study, version)
                return Response(services.plan_revision(self.access, document, options).as_data())
            options = replace(options, plan_id=how.get("plan"))
            loaded = services.revise_study(self.access, document, options, version=version)
        except (services.EditedMeanwhileError, StalePlanError) as error:
            raise ConflictError(str(error)) from error
        return Response(loaded.plan.as_data())


class StudyZipView(_CompletionCodesView):
    rights = {"GET": Right.EDIT}

    @extend_schema(
        operation_id="study_zip", responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The study file, the item table and the images. Loading them gives the same study."""
        return services.study_download(self.access)


class StateView(StudyView):
    rights = {"PUT": Right.EDIT}

    @extend_schema(operation_id="set_state", request=NewState, responses=StudySummary)
    def put(self, request: Request, name: str) -> Response:
        """Pilots, opens, pauses or closes the study."""
        set_state(self.access, **self.parsed(NewState))
        return Response(StudySummary(self.access.study).data)


class CloneView(StudyView):
    rights = {"POST": Right.EDIT}

    @extend_schema(operation_id="clone_study", request=Clone, responses={202: JobStatus})
    def post(self, request: Request, name: str) -> Response:
        """Starts a draft with the same study file and items, and new completion codes."""
        self.require_every_study()
        try:
            return job_accepted(clone_study(self.access, **self.parsed(Clone)))
        except services.NameTakenError as error:
            raise ConflictError(str(error)) from error


class UploadView(_CompletionCodesView):
    rights = {"GET": Right.EDIT, "POST": Right.EDIT, "DELETE": Right.EDIT}
    parser_classes = [parsers.MultiPartParser]
    max_body_bytes = uploads.MAX_UPLOAD_BYTES

    @extend_schema(operation_id="upload", responses=PendingUpload)
    def get(self, request: Request, name: str) -> Response:
        """What was understood of the waiting upload, and what is wrong with it."""
        if upload := uploads.pending_upload(self.access.study):
            return Response(PendingUpload(upload).data)
        raise exceptions.NotFound("No upload is waiting.")

    @extend_schema(operation_id="upload_items", request=UploadFiles, responses={202: JobStatus})
    def post(self, request: Request, name: str) -> Response:
        """Has files checked. Nothing changes in the study until the upload is stored."""
        return job_accepted(uploads.receive_upload(self.access, **self.parsed(UploadFiles)))

    @extend_schema(operation_id="discard_upload", responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Throws the waiting upload away."""
        uploads.discard_upload(self.access.study)
        return Response(status=204)


class StoreUploadView(StudyView):
    rights = {"POST": Right.EDIT}

    @extend_schema(operation_id="store_upload", request=None, responses={202: JobStatus})
    def post(self, request: Request, name: str, upload_id: int) -> Response:
        """Stores an upload that was checked and has no problems."""
        return job_accepted(uploads.accept_upload(self.access, upload_id))


class LoadView(StudyView):
    rights = {"POST": Right.EDIT}
    parser_classes = [parsers.MultiPartParser]
    max_body_bytes = uploads.MAX_UPLOAD_BYTES

    @extend_schema(operation_id="load_study", request=LoadFiles, responses={202: JobStatus})
    def post(self, request: Request, name: str) -> Response:
        """Checks and stores items and a study file in one job, all or none.

        The job's result has `added`, `changed`, `removed` and `notices`.
        """
        return job_accepted(start_load(self.access, **self.parsed(LoadFiles)))


site_urlpatterns = [path("studies/", StudiesView.as_view(), name="studies")]
urlpatterns = [
    path("", OneStudyView.as_view(), name="study"),
    path("progress/", ProgressView.as_view(), name="progress"),
    path("study-file/", StudyFileView.as_view(), name="study-file"),
    path("study.zip", StudyZipView.as_view(), name="study-zip"),
    path("state/", StateView.as_view(), name="state"),
    path("clone/", CloneView.as_view(), name="clone"),
    path("load/", LoadView.as_view(), name="load"),
    path("upload/", UploadView.as_view(), name="upload"),
    path("upload/<int:upload_id>/store/", StoreUploadView.as_view(), name="store-upload"),
]
