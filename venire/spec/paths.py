"""Paths that users type into a study file or a table."""

import re
import unicodedata
from pathlib import Path


def file_inside(folder: Path, typed: str) -> Path:
    """The file that a study names. A study can open nothing outside its own folder."""
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]+://", typed):
        raise ValueError("is an address; download the file into the study's folder")
    # Windows writes backslashes, and macOS stores accents apart from their letters.
    slashed = typed.replace("\\", "/")
    for spelling in (slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))):
        try:
            path = (folder / spelling).resolve()
            if not path.is_relative_to(folder.resolve()):
                raise ValueError("is outside the study file's folder; move the file into it")
            if path.is_file():
                return path
        except (OSError, RuntimeError):
            break
    raise ValueError("was not found; paths start from the study file's folder")
