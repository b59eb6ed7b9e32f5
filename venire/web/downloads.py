"""Responses that send a file."""

from collections.abc import Iterable

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from venire.annotation.images import StoredImage


def attachment(chunks: Iterable[bytes], file_name: str, media: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, file_name)
    return StreamingHttpResponse(
        chunks, content_type=media, headers={"Content-Disposition": disposition}
    )


def image_response_for_team(image: StoredImage) -> HttpResponse:
    """Sends an image as annotators see it, cached briefly: an edit may replace it."""
    headers = {"Cache-Control": "private, max-age=60"}
    return HttpResponse(image.read_display(), image.media_type, headers=headers)
