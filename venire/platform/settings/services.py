"""Stored files, static files and the broker."""

import os
from pathlib import Path
from typing import Any

from venire.platform.home import home

STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = home() / "files"  # no URL leads here: views hand out images
STATIC_URL = "/static/"
STATICFILES_DIRS = [Path(__file__).resolve().parents[2] / "static"]
WHITENOISE_USE_FINDERS = True  # straight from the package, with no collectstatic step

CELERY_BROKER_URL = os.environ.get("REDIS_URL") or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = {"socket_connect_timeout": 2, "max_retries": 1}
if not os.environ.get("REDIS_URL"):
    (home() / "queue").mkdir(exist_ok=True)
    _folders = ("data_folder_in", "data_folder_out", "control_folder")
    CELERY_BROKER_TRANSPORT_OPTIONS = dict.fromkeys(_folders, str(home() / "queue"))
    CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
