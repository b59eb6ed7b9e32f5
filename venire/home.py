"""The installation's folder: its database, images, queue and secret key."""

import os
import secrets
from pathlib import Path

DEFAULT_URL = "http://127.0.0.1:8000"


def home_path() -> Path:
    """Returns where the folder is or would be, and does not make it."""
    return Path(os.environ.get("VENIRE_HOME") or "~/.venire").expanduser().resolve()


def home() -> Path:
    folder = home_path()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key() -> str:
    """Returns `VENIRE_SECRET_KEY`, or else the key that the first start made."""
    if key := os.environ.get("VENIRE_SECRET_KEY"):
        return key
    path = home() / "secret-key"
    if not path.exists():
        draft = path.with_suffix(f".{os.getpid()}")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(50))
        try:
            os.link(draft, path)  # fails if another process got there first, and its key stands
        except FileExistsError:
            pass
        except OSError:
            draft.replace(path)  # a file system without links
        draft.unlink(missing_ok=True)
    return path.read_text().strip()


def public_url() -> str:
    """Returns where links point: `VENIRE_URL`, or else the address that was last served."""
    served = home() / "served-at"
    url = os.environ.get("VENIRE_URL") or (served.read_text() if served.exists() else DEFAULT_URL)
    return url.strip().rstrip("/")


def remember_served_at(url: str) -> None:
    (home() / "served-at").write_text(url)
