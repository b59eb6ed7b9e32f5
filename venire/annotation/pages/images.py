"""Serves an annotator the images of the items that they were given, and no others.

An image's address is signed together with the annotator's secret. So it works only with their
cookie, and serving it asks nothing of the database.
"""

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare, salted_hmac
from django.views.decorators.http import require_safe

from venire.annotation.images import StoredImage
from venire.annotation.models import Annotator
from venire.annotation.pages.identity import annotator_path, secret_sent


def image_path(annotator: Annotator, image: StoredImage) -> str:
    folder = annotator_path(annotator, "image", "-", "-").removesuffix("-/-")  # so it is cached
    return f"{folder}{image.key}/{_signature(annotator.secret, image.key)}"


@require_safe
def image(request: HttpRequest, pseudonym: str, key: str, signature: str) -> HttpResponse:
    if not constant_time_compare(signature, _signature(secret_sent(request), key)):
        raise Http404
    stored = StoredImage(key, digest="", width=0, height=0)
    try:
        content = stored.read_display()
    except FileNotFoundError as error:  # the researcher has removed the item
        raise Http404 from error
    headers = {"Cache-Control": "private, max-age=3600"}
    return HttpResponse(content, content_type=stored.media_type, headers=headers)


def _signature(secret: str, key: str) -> str:
    return salted_hmac("venire.image", f"{key}:{secret}", algorithm="sha256").hexdigest()[:32]
