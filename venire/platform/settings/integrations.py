"""The webhook and Prolific. They belong to the installation, so no study file can set them."""

import base64
import os
import re
from urllib.parse import urlsplit


def _address(variable: str, default: str = "") -> str:
    url = os.environ.get(variable, "").strip() or default
    if url and not re.fullmatch(r"https?://[^\s/?#]+\S*", url):
        raise ValueError(f"{variable} must be an address that starts with https://")
    return url


def _webhook_key() -> bytes:
    secret = os.environ.get("VENIRE_WEBHOOK_SECRET", "").strip().removeprefix("whsec_")
    if not re.fullmatch(r"(?:[A-Za-z0-9+/]{4}){8,}(?:[A-Za-z0-9+/]{2,3}={0,2})?", secret):
        raise ValueError(
            "VENIRE_WEBHOOK_URL needs a VENIRE_WEBHOOK_SECRET of at least 24 bytes in base64."
            " `venire webhook secret` makes one"
        )
    return base64.b64decode(f"{secret}==")


WEBHOOK_URL = _address("VENIRE_WEBHOOK_URL")
WEBHOOK_KEY = _webhook_key() if WEBHOOK_URL else b""

PROLIFIC_TOKEN = os.environ.get("VENIRE_PROLIFIC_TOKEN", "").strip()
PROLIFIC_PROJECT = os.environ.get("VENIRE_PROLIFIC_PROJECT", "").strip()
PROLIFIC_URL = _address("VENIRE_PROLIFIC_URL", "https://api.prolific.com")
if not re.fullmatch(r"[!-~]*", PROLIFIC_TOKEN):
    raise ValueError("VENIRE_PROLIFIC_TOKEN must be the token alone, with no spaces")
_prolific = urlsplit(PROLIFIC_URL)
if _prolific.scheme != "https" and _prolific.hostname not in ("127.0.0.1", "localhost"):
    raise ValueError("VENIRE_PROLIFIC_URL must start with https://, since it is sent the token")
