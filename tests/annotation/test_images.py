import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from venire.annotation.images import BadImageError, open_clean, store_image


def both_copies(path):
    stored = store_image(path, "digest")
    return [Image.open(io.BytesIO(c)) for c in (stored.read_display(), stored.read_for_model())]


def assert_colour(picture, at, colour):
    assert picture.convert("RGB").getpixel(at) == pytest.approx(colour, abs=8)


@pytest.mark.parametrize("name", ["a.jpg", "IMG_0001.HEIC", "a.png", "a.tif", "a.webp", "a.avif"])
def test_a_phone_photo_is_turned_upright_and_loses_its_metadata(tmp_path, name):
    sideways = Image.new("RGB", (80, 40), "blue")
    sideways.paste("red", (0, 0, 40, 40))
    exif = Image.Exif()
    exif[0x0112] = 6  # the stored left edge is the top
    exif[0x013B] = "Photographer Name"
    sideways.save(tmp_path / name, exif=exif.tobytes(), comment="Photographer Name")
    if name == "a.jpg":
        sideways.save(tmp_path / name, exif=exif, comment="Photographer", xmp=b"Photographer")
        with (tmp_path / name).open("ab") as file:
            file.write(b"A phone's trailing video, by Photographer")
    for picture in both_copies(tmp_path / name):
        assert picture.size == (40, 80)
        assert_colour(picture, (20, 10), (255, 0, 0))
        assert not picture.getexif()
    for stored in (tmp_path / "media").rglob("*.*"):
        assert b"Photographer" not in stored.read_bytes()


@pytest.mark.parametrize(
    ("source", "name", "options", "colour"),
    [
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "a.jpg", {}, (255, 0, 0)),
        (Image.new("RGBA", (9, 9), (0, 0, 0, 0)), "a.png", {}, (255, 255, 255)),
        (Image.new("CMYK", (9, 9), (0, 255, 255, 0)), "a.tif", {}, (255, 0, 0)),
        (Image.new("RGBA", (64, 64), (0, 0, 0, 0)), "a.heic", {}, (255, 255, 255)),
        (Image.new("LA", (9, 9), (0, 128)), "a.png", {}, (127, 127, 127)),
        (Image.new("P", (9, 9), 0), "a.gif", {"transparency": 0}, (255, 255, 255)),
        (Image.fromarray(np.full((9, 9), 0x4000, np.uint16)), "a.png", {}, (64, 64, 64)),
    ],
)
def test_people_and_judges_see_the_same_colours_on_white(tmp_path, source, name, options, colour):
    source.save(tmp_path / name, **options)
    for picture in both_copies(tmp_path / name):
        assert_colour(picture, (4, 4), colour)


@pytest.mark.parametrize(
    ("white", "kind"),
    [(1, "f4"), (1.1, "f4"), (255, "f4"), (4095, "u2"), (65535, "u2"), (255, "i4"), (2**30, "i4")],
)
def test_a_ramp_of_more_than_8_bits_runs_from_black_to_white(tmp_path, white, kind):
    ramp = np.tile(np.linspace(0, white, 256), (16, 1)).astype(kind)
    Image.fromarray(ramp).save(tmp_path / "a.tif")
    for x in (0, 128, 255):
        assert_colour(open_clean(tmp_path / "a.tif"), (x, 8), (x, x, x))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_photo_of_108_megapixels_is_accepted(tmp_path):
    Image.new("L", (12032, 9024), 200).save(tmp_path / "a.jpg")
    assert [p.size for p in both_copies(tmp_path / "a.jpg")] == [(1280, 960), (1024, 768)]


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
def test_an_embedded_colour_profile_is_applied(tmp_path, name):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    # With its red and blue primaries exchanged, the profile says that stored red is blue.
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    Image.new("RGB", (9, 9), "red").save(tmp_path / name, icc_profile=swapped)
    for picture in both_copies(tmp_path / name):
        assert "icc_profile" not in picture.info
        assert_colour(picture, (4, 4), (0, 0, 255))


@pytest.mark.parametrize("name", ["a.jpg", "a.tif"])
def test_a_large_picture_gets_a_display_size_and_a_model_size(tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (1000, 4000)).save(tmp_path / name, exif=exif)
    assert [p.size for p in both_copies(tmp_path / name)] == [(1280, 320), (1024, 256)]


@pytest.mark.parametrize("name", ["a.jpg", "a.heic"])
def test_a_cut_off_file_is_refused(tmp_path, name):
    Image.effect_noise((200, 200), 50).save(path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(BadImageError, match="corrupt"):
        store_image(path, "digest")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11000, 14000, 60000])
def test_too_many_pixels_are_refused_before_decoding(tmp_path, side):
    Image.new("L", (1, 1)).save(path := tmp_path / "a.png")
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(BadImageError, match="more than 120 megapixels"):
        store_image(path, "digest")


@pytest.mark.parametrize("size", [(2600, 1300), (1300, 2600), (2559, 3), (5200, 3)])
def test_a_jpeg_decoded_at_reduced_size_still_fills_the_display_size(tmp_path, size):
    Image.radial_gradient("L").resize(size).convert("RGB").save(path := tmp_path / "a.jpg")
    quick, whole = open_clean(path, quick=True), open_clean(path)
    assert (quick.size, max(quick.size)) == (whole.size, 1280)
    if min(size) > 8:
        assert np.abs(np.asarray(quick, float) - np.asarray(whole)).mean() < 1
