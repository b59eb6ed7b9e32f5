import os
from urllib.parse import urlsplit

from venire.platform.home import secret_key

DEBUG = False
SECRET_KEY = secret_key()

_public = urlsplit(os.environ.get("VENIRE_URL", ""))
# Without a public address the server is a trial, reached by whatever name the machine has.
ALLOWED_HOSTS = [_public.hostname, "localhost", "127.0.0.1"] if _public.hostname else ["*"]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if _public.hostname else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
