import os

from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application

from venire.annotation.transactions import limit_lock_waits
from venire.platform.static_files import StaticFiles

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "venire.platform.settings")

application = StaticFiles(get_wsgi_application())

request_started.connect(limit_lock_waits)
