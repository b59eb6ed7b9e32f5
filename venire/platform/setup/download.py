from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from venire.annotation.loading.stored import study_zip
from venire.platform.accounts.access import Access


def study_download(access: Access) -> StreamingHttpResponse:
    access.record("downloaded the study")
    attachment = content_disposition_header(True, f"{access.study.name}.zip") or ""
    return StreamingHttpResponse(
        study_zip(access.study),
        content_type="application/zip",
        headers={"Content-Disposition": attachment},
    )
