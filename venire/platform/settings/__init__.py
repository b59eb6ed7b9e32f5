"""Settings come from environment variables; `docs/commands.md` lists them."""

from pathlib import Path

from venire.home import home
from venire.platform.settings.database import *  # noqa: F403
from venire.platform.settings.integrations import *  # noqa: F403
from venire.platform.settings.logs import *  # noqa: F403
from venire.platform.settings.security import *  # noqa: F403
from venire.platform.settings.services import *  # noqa: F403

PACKAGE = Path(__file__).resolve().parents[2]
HOME = home()

INSTALLED_APPS = [
    "venire.platform",
    "venire.platform.operations",
    "venire.alignment",
    "venire.exports",
    "venire.judge_browser",
    "venire.prolific",
    "venire.releases",
    "venire.taxonomy",
    "venire.webhooks",
    "venire.authoring",
    "venire.crowd",
    "venire.extra_ratings",
    "venire.fitting",
    "venire.imports",
    "venire.item_browser",
    "venire.perception",
    "venire.studies",
    "venire.systems",
    "venire.teams",
    "venire.analytics",
    "venire.judges",
    "venire.web",
    "venire.accounts",
    "venire.jobs",
    "venire.annotation",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
ROOT_URLCONF = "venire.platform.urls"
WSGI_APPLICATION = "venire.platform.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "dashboard:studies"
PASSWORD_RESET_TIMEOUT = 24 * 3600  # how long a sign-in link works
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]
FILE_UPLOAD_HANDLERS = [
    "venire.studies.uploads.services.SizeLimit",
    "django.core.files.uploadhandler.MemoryFileUploadHandler",
    "django.core.files.uploadhandler.TemporaryFileUploadHandler",
]
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000  # a question's options, each in many languages
CSRF_FAILURE_VIEW = "venire.annotation.pages.identity.cookies_missing"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["venire.web.authentication.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "EXCEPTION_HANDLER": "venire.web.api_errors.handle_exception",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "venire.web.api_schema.SchemaByApp",
    "URL_FORMAT_OVERRIDE": None,  # `format` is our own parameter
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Venire",
    "DESCRIPTION": (
        "Make a token on your [account page](/account/), and send it with every request as"
        " `Authorization: Token YOUR_TOKEN`.\n\nLists come as `{next, results}`. Long work answers"
        " 202 with a `JobStatus` to follow. Every error is an `Error`."
    ),
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [
        "venire.web.api_schema.describe_errors",
        "venire.web.api_schema.describe_sections",
    ],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "docExpansion": "none"},
}

USE_I18N = False  # annotators' languages are in `locale/`
TIME_ZONE = "UTC"
