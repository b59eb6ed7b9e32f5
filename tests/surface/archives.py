"""The installations that released versions made. `store.py` says what one holds."""

import tarfile
from pathlib import Path

STORED = Path(__file__).with_name("stored")
FIRST = STORED / "0.1.0.tar.xz"


def unpack(archive, folder):
    with tarfile.open(archive) as packed:
        for entry in packed:
            (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / entry.name).write_bytes(packed.extractfile(entry).read())
    return folder


def bundle_in(folder):
    [bundle] = (folder / "home" / "files" / "releases").rglob("*.zip")
    return bundle
