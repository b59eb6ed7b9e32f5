"""Marks a downloaded image, so that loading it again gives the very same stored image.

A download is the display copy with one more chunk at its end: the source's digest, and a checksum.
"""

import hashlib
import re
import struct

_CHUNK = b"VNIR" + struct.pack("<I", 96)
_JPEG_START = b"\xff\xd8\xff\xe0\x00\x10JFIF\x00"
_JPEG_TABLES_AND_FRAME = (b"\xff\xdb", b"\xff\xc4", b"\xff\xc0")
_JPEG_SCAN, _JPEG_END = b"\xff\xda", b"\xff\xd9"
_JPEG_MARKER = re.compile(rb"\xff[^\x00]")


def is_jpeg(content: bytes) -> bool:
    return content.startswith(b"\xff\xd8\xff")


def as_download(display: bytes, digest: str) -> bytes:
    checksum = hashlib.sha256(display + digest.encode()).digest()
    return _with_length(display + _CHUNK + digest.encode() + checksum)


def parse_download(content: bytes) -> tuple[bytes, str] | None:
    """Returns the display copy and the digest, if this is an unedited download.

    Anyone can work out the checksum, so the copy must also hold nothing but the picture.
    """
    if content[-104:-96] != _CHUNK:
        return None
    display, digest = _with_length(content[:-104]), content[-96:-32]
    is_bare = _is_bare_jpeg(display) or _is_bare_webp(display)
    if is_bare and digest.isalnum() and hashlib.sha256(display + digest).digest() == content[-32:]:
        return display, digest.decode()
    return None


def _with_length(content: bytes) -> bytes:
    """Corrects the length that a WebP file begins with. A JPEG file has none."""
    if is_jpeg(content):
        return content
    return b"RIFF" + struct.pack("<I", len(body := content[8:])) + body


def _is_bare_webp(content: bytes) -> bool:
    return content[8:20] == b"WEBPVP8 " + struct.pack("<I", max(len(content) - 20, 0))


def _is_bare_jpeg(content: bytes) -> bool:
    """Tells whether only tables, a frame and one scan lie between the file's start and end."""
    if not content.startswith(_JPEG_START):
        return False
    place = len(_JPEG_START) + 9
    while content.startswith(_JPEG_TABLES_AND_FRAME, place):
        place += 2 + int.from_bytes(content[place + 2 : place + 4])
    after_scan = _JPEG_MARKER.search(content, place + 2)
    if not (after_scan and content.startswith(_JPEG_SCAN, place)):
        return False
    return content[after_scan.start() :] == _JPEG_END
