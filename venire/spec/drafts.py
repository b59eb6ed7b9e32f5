"""A file that must appear whole is written beside its place, and then renamed."""

import secrets
from pathlib import Path


def draft_of(path: Path) -> Path:
    """Each writer has a name of its own, or one could publish what another has half written."""
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
