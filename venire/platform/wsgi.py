import os

from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application

from venire.platform.static_files import StaticFiles

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venire.platform.settings")

application = StaticFiles(get_wsgi_application())

from venire.annotation.locks import limit_lock_waits  # noqa: E402 (it needs the models)

request_started.connect(limit_lock_waits)
