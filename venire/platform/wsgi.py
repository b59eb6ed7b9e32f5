import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venire.platform.settings")


def _without_accounts() -> WSGIHandler:
    """Annotators have no account, session or messages, which is all that `contrib` adds."""
    everything = settings.MIDDLEWARE
    settings.MIDDLEWARE = [name for name in everything if not name.startswith("django.contrib.")]
    try:
        return WSGIHandler()
    finally:
        settings.MIDDLEWARE = everything


_for_anyone, _for_annotators = get_wsgi_application(), _without_accounts()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    is_annotator = environ.get("PATH_INFO", "").startswith("/rate/")
    return (_for_annotators if is_annotator else _for_anyone)(environ, start_response)
