from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, parsers
from rest_framework import serializers as s
from rest_framework.request import Request
from rest_framework.response import Response

from venire.annotation.loading.stored import study_document
from venire.annotation.models import Study
from venire.annotation.states import PILOT_ITEMS
from venire.platform.accounts.access import Right
from venire.platform.api.base import StudyView
from venire.platform.api.errors import ConflictError
from venire.platform.api.jobs import JobStatus, Problem, job_accepted
from venire.platform.api.studies import EXAMPLE, StudySummary, document_in
from venire.platform.setup import editing, uploads
from venire.platform.use_cases.downloads import study_download


def _names(**options: str) -> s.ListField:
    return s.ListField(child=s.CharField(), **options)  # type: ignore[arg-type]


class Revised(s.Serializer):
    notices = _names(help_text="What is allowed, but may not be what was meant.")


class NewState(s.Serializer):
    state = s.ChoiceField([state for state in Study.State.values if state != Study.State.DRAFT])
    pilot_items = s.IntegerField(min_value=1, max_value=1_000_000, default=PILOT_ITEMS)


class Clone(s.Serializer):
    name = s.CharField()


class UploadFiles(s.Serializer):
    file = s.ListField(
        source="files",
        child=s.FileField(),
        max_length=3,
        default=list,
        help_text="Once for each of a spreadsheet, a zip and a study file.",
    )
    encoding = s.CharField(default="", allow_blank=True, help_text="If it cannot be told.")


class UploadFindings(s.Serializer):
    items = s.IntegerField()
    images = s.IntegerField()
    groups = s.IntegerField()
    texts = _names(help_text="The columns that annotators read.")
    metadata = _names(help_text="The columns that they do not see.")
    questions = _names()
    pools = _names()
    added = s.IntegerField()
    changed = s.IntegerField()
    removed = s.IntegerField()
    notices = _names()
    problems = Problem(many=True)


class PendingUpload(s.Serializer):
    id = s.IntegerField()
    files = _names(source="file_names")
    findings = UploadFindings(allow_null=True, help_text="Null until it has been checked.")


class OneStudyView(StudyView):
    rights = {"GET": Right.VISIT, "DELETE": Right.OWN}

    @extend_schema(operation_id="study", responses=StudySummary)
    def get(self, request: Request, name: str) -> Response:
        """One study."""
        return Response(StudySummary(self.access.study).data)

    @extend_schema(operation_id="delete_study", responses={204: None})
    def delete(self, request: Request, name: str) -> Response:
        """Deletes a study that has no annotators, ratings or judgments."""
        editing.delete_study(self.access)
        return Response(status=204)


class StudyFileView(StudyView):
    rights = {"GET": Right.EDIT, "PUT": Right.EDIT}

    @extend_schema(operation_id="study_file", responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, name: str) -> Response:
        """The study file, as JSON."""
        study = self.access.study
        return Response(study_document(study), headers={"ETag": f'"{editing.version_of(study)}"'})

    @extend_schema(
        operation_id="revise_study",
        request=OpenApiTypes.OBJECT,
        responses=Revised,
        examples=[EXAMPLE],
    )
    def put(self, request: Request, name: str) -> Response:
        """Replaces the study file, and keeps the items. `If-Match` guards against a lost edit."""
        version = request.headers.get("If-Match", "").removeprefix("W/").strip('"*')
        try:
            loaded = editing.revise_study(self.access, document_in(request), version=version)
        except editing.EditedMeanwhileError as error:
            raise ConflictError(str(error)) from error
        return Response({"notices": loaded.notices})


class StudyZipView(StudyView):
    rights = {"GET": Right.EDIT}

    @extend_schema(
        operation_id="study_zip", responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    def get(self, request: Request, name: str) -> HttpResponseBase:
        """The study file, the item table and the images. Loading them gives the same study."""
        return study_download(self.access)


class StateView(StudyView):
    rights = {"PUT": Right.EDIT}

    @extend_schema(operation_id="set_state", request=NewState, responses=StudySummary)
    def put(self, request: Request, name: str) -> Response:
        """Pilots, opens, pauses or closes the study."""
        editing.set_state(self.access, **self.parsed(NewState))
        return Response(StudySummary(self.access.study).data)


class CloneView(StudyView):
    rights = {"POST": Right.EDIT}

    @extend_schema(operation_id="clone_study", request=Clone, responses={202: JobStatus})
    def post(self, request: Request, name: str) -> Response:
        """Starts a draft with the same study file and items."""
        self.require_every_study()
        try:
            return job_accepted(editing.clone_study(self.access, **self.parsed(Clone)))
        except editing.NameTakenError as error:
            raise ConflictError(str(error)) from error


class UploadView(StudyView):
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


urlpatterns = [
    path("", OneStudyView.as_view(), name="study"),
    path("study-file/", StudyFileView.as_view(), name="study-file"),
    path("study.zip", StudyZipView.as_view(), name="study-zip"),
    path("state/", StateView.as_view(), name="state"),
    path("clone/", CloneView.as_view(), name="clone"),
    path("upload/", UploadView.as_view(), name="upload"),
    path("upload/<int:upload_id>/store/", StoreUploadView.as_view(), name="store-upload"),
]
