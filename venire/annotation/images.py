"""Stores images as people and judges get them: upright, in sRGB, on white, with no metadata."""

import hashlib
import io
import secrets
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from venire.annotation.image_downloads import as_download, is_jpeg, parse_download
from venire.spec.study.items import image_columns

MAX_BYTES = 50_000_000
MAX_PIXELS = 120_000_000  # a phone's "108 megapixels" are 12,032 by 9,024
DISPLAY_SIDE = 1280
MODEL_SIDE = 1024
MEDIA_TYPES = {".jpg": "image/jpeg", ".webp": "image/webp"}
# The next method up takes over twice as long, for a file that is as good and a tenth smaller.
WEBP_ENCODING = {"quality": 84, "method": 2}
# These steps rise more gently with frequency than the usual ones. A photograph then comes out as
# small and as faithful as in WebP, several times as fast. Drawings and text are better in WebP.
_STEPS = [round(7 + 1.5 * (row + column)) for row in range(8) for column in range(8)]
JPEG_ENCODING = {"qtables": [_STEPS, _STEPS], "optimize": True}
# Named, so that Pillow never hands a file to an outside program, as it does for EPS.
FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF"]
_JPEG_KEY = "-j"

# MAX_PIXELS is the limit here, and Pillow warns of less.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


class BadImageError(Exception):
    """A file that cannot be used. The message follows its name: "is corrupt"."""


@dataclass(frozen=True)
class StoredImage:
    key: str
    """Random, so that a file's name says nothing of the item."""
    digest: str
    """Of the source file, to recognise it when a study is loaded again."""
    width: int
    height: int

    @property
    def ending(self) -> str:
        """Of the display copy. The key tells it, because an image's address holds only that."""
        return ".jpg" if self.key.endswith(_JPEG_KEY) else ".webp"

    @property
    def media_type(self) -> str:
        return MEDIA_TYPES[self.ending]

    @property
    def display_name(self) -> str:
        return f"images/{self.key[:2]}/{self.key}{self.ending}"

    @property
    def model_name(self) -> str:
        """A JPEG display copy that is small enough is the copy for models too."""
        is_second_jpeg = self.ending == ".jpg" and max(self.width, self.height) > MODEL_SIDE
        return f"images/{self.key[:2]}/{self.key}{'-small' if is_second_jpeg else ''}.jpg"

    def read_display(self) -> bytes:
        return _read(self.display_name)

    def read_for_model(self) -> bytes:
        return _read(self.model_name)

    def download(self) -> tuple[str, bytes]:
        """Returns an extension, with its dot, and a file that loads anywhere as this very image."""
        return self.ending, as_download(self.read_display(), self.digest)

    @property
    def file_names(self) -> set[str]:
        return {self.display_name, self.model_name}

    def delete(self) -> None:
        for name in self.file_names:
            default_storage.delete(name)


@dataclass(frozen=True)
class Copies:
    """What is stored of an image: a JPEG or WebP file for people, and a JPEG file for models."""

    display: bytes
    for_model: bytes
    size: tuple[int, int]
    """Of the display copy."""

    def store(self, digest: str) -> StoredImage:
        key = secrets.token_hex(16) + (_JPEG_KEY if is_jpeg(self.display) else "")
        image = StoredImage(key, digest, *self.size)
        try:
            default_storage.save(image.display_name, ContentFile(self.display))
            if image.model_name != image.display_name:
                default_storage.save(image.model_name, ContentFile(self.for_model))
        except BaseException:
            image.delete()
            raise
        return image


def as_images_json(images: Sequence[StoredImage], columns: Sequence[str]) -> list[dict[str, Any]]:
    """Writes an item's images as they are stored. `columns` are those of `ImageSource`."""
    return [
        asdict(image) | ({"column": column} if column else {})
        for image, column in zip(images, columns or [""] * len(images), strict=True)
    ]


def stored_by_column(images_json: Sequence[Mapping[str, Any]]) -> dict[str, StoredImage]:
    """Reads an item's stored images, by their columns in an item table."""
    columns = image_columns(image.get("column", "") for image in images_json)
    return {
        column: StoredImage(image["key"], image["digest"], image["width"], image["height"])
        for column, image in zip(columns, images_json, strict=True)
    }


def _read(name: str) -> bytes:
    with default_storage.open(name) as stream:
        content: bytes = stream.read()
    return content


def read_source(file: Path | BinaryIO) -> bytes:
    """Returns an image file's content, unless it is too large."""
    try:
        if isinstance(file, Path):
            with file.open("rb") as stream:
                return read_source(stream)
        size = file.seek(0, io.SEEK_END)
        if size > MAX_BYTES:
            raise BadImageError(f"is larger than {MAX_BYTES // 1_000_000} MB")
        file.seek(0)
        return file.read(size)
    except OSError as error:
        raise BadImageError(f"cannot be read: {error.strerror}") from error


def digest_of(file: Path | BinaryIO) -> str:
    """Returns the source file's digest, which a downloaded image carries with it."""
    content = read_source(file)
    downloaded = parse_download(content)
    return downloaded[1] if downloaded else hashlib.sha256(content).hexdigest()


def store_image(file: Path | BinaryIO, digest: str) -> StoredImage:
    """Saves a display copy and a copy for models."""
    return make_copies(read_source(file)).store(digest)


def check_image(file: Path | BinaryIO) -> None:
    """Raises `BadImageError` for a file that could not be stored."""
    open_clean(io.BytesIO(read_source(file)), quick=True)


def for_models(file: Path | BinaryIO) -> bytes:
    """Returns the copy that models would get if a study held this file."""
    return make_copies(read_source(file)).for_model


def make_copies(content: bytes) -> Copies:
    """Converts an image file's content into the copies that are stored. A JPEG stays a JPEG."""
    pixels = open_clean(io.BytesIO(content), quick=True)
    downloaded = parse_download(content)
    if downloaded and Image.open(io.BytesIO(content)).size == pixels.size:
        display = downloaded[0]
    elif is_jpeg(content):
        display = _encode(pixels, "JPEG", **JPEG_ENCODING)
    else:
        display = _encode(pixels, "WEBP", **WEBP_ENCODING)
    if is_jpeg(display) and max(pixels.size) <= MODEL_SIDE:
        return Copies(display, display, pixels.size)
    # Made from what people see, so that a downloaded study shows judges the same pixels too.
    shown = Image.open(io.BytesIO(display))
    shown.thumbnail((MODEL_SIDE, MODEL_SIDE), Image.Resampling.LANCZOS)
    return Copies(display, _encode(shown, "JPEG", quality=95, subsampling=0), pixels.size)


@cache
def _register_heif() -> None:
    import pillow_heif  # most processes never open an upload, and are smaller without it

    pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


def open_clean(file: Path | BinaryIO, *, quick: bool = False) -> Image.Image:
    """Returns the image at display size. It is decoded whole: `verify()` passes a cut-off file.

    With `quick`, a JPEG is decoded at the smallest scale that still fills that size. It is not for
    pixels that go straight into a request, whose stored reply is found by their digest.
    """
    _register_heif()
    try:
        with Image.open(file, formats=FORMATS) as source:
            if source.width * source.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            least = (DISPLAY_SIDE, 1) if source.width > source.height else (1, DISPLAY_SIDE)
            source.draft(None, least if quick else (DISPLAY_SIDE, DISPLAY_SIDE))
            if source.mode in ("RGB", "RGBA", "CMYK") and "transparency" not in source.info:
                # At once, since each step below copies the whole image.
                source.load()
                source.thumbnail((DISPLAY_SIDE, DISPLAY_SIDE), Image.Resampling.LANCZOS)
            pixels = _flatten_to_srgb(ImageOps.exif_transpose(source))
    except Image.DecompressionBombError as error:
        raise BadImageError(f"has more than {MAX_PIXELS // 1_000_000} megapixels") from error
    except UnidentifiedImageError as error:
        raise BadImageError(
            "is corrupt, or is not a JPEG, PNG, WebP, GIF, BMP, TIFF, AVIF or HEIC image"
        ) from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, ImageCms.PyCMSError) as error:
        raise BadImageError(f"is corrupt: {error}") from error
    pixels.thumbnail((DISPLAY_SIDE, DISPLAY_SIDE), Image.Resampling.LANCZOS)
    return pixels


def _flatten_to_srgb(source: Image.Image) -> Image.Image:
    profile = source.info.get("icc_profile")
    if source.mode == "RGB" and not source.has_transparency_data:  # spares a photograph four copies
        pixels = _apply_profile(source, profile) if profile else source
        pixels.info = {}
        return pixels
    if source.mode.startswith(("I", "F")):  # Pillow would clip these to black or white
        source = _to_8_bits(source)
    opacity = source.convert("RGBA").getchannel("A") if source.has_transparency_data else None
    mode = {"CMYK": "CMYK", "L": "L", "LA": "L", "1": "L"}.get(source.mode, "RGB")
    colours = (source.convert("RGBA") if opacity else source).convert(mode)
    if profile:
        colours = _apply_profile(colours, profile)
    canvas = Image.new("RGB", source.size, "white")  # a new image carries no metadata
    canvas.paste(colours.convert("RGB"), mask=opacity)
    return canvas


def _to_8_bits(grey: Image.Image) -> Image.Image:
    """Scales to 8 bits. White is the top of the smallest usual range that holds the values."""
    import numpy as np  # every command imports this file, and few need NumPy

    values = np.nan_to_num(np.array(grey, dtype=np.float32), copy=False, posinf=0, neginf=0)
    low, high = min(float(values.min()), 0), float(values.max())
    usual = (1, 255, 4095, 65535)[grey.mode != "F" :]
    white = next((top for top in usual if high <= top), high)
    if grey.mode == "F" and 1 < high < 16:  # highlights that overshoot 1
        white = high
    values -= low
    values *= 255 / (white - low)
    return Image.fromarray(values.round().astype(np.uint8))


def _apply_profile(pixels: Image.Image, profile: bytes) -> Image.Image:
    try:
        srgb = ImageCms.createProfile("sRGB")
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        return ImageCms.profileToProfile(pixels, embedded, srgb, outputMode="RGB") or pixels
    except (OSError, ImageCms.PyCMSError):
        return pixels  # browsers, too, ignore a profile that is broken or does not fit


def _encode(pixels: Image.Image, file_format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    pixels.save(buffer, file_format, **options)
    return buffer.getvalue()
