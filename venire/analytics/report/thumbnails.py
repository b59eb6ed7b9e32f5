"""Small copies of items' images, to embed in the page."""

import io

from PIL import Image, ImageOps

SIZE = (320, 240)


def thumbnail(content: bytes | None) -> bytes | None:
    """An upright JPEG on white, as annotators saw it; None for what cannot be read as an image."""
    if not content:
        return None
    try:
        with Image.open(io.BytesIO(content)) as image:
            image.draft("RGB", SIZE)
            small = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    small.thumbnail(SIZE)
    flat = Image.new("RGB", small.size, "white")
    flat.paste(small, mask=small)
    saved = io.BytesIO()
    flat.save(saved, "JPEG", quality=80)
    return saved.getvalue()
