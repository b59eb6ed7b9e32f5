import csv
import io
from pathlib import Path

import pytest
from PIL import Image

from tests.support.rating import join, rate
from tests.support.studies import write_study
from venire.annotation.image_downloads import as_download
from venire.annotation.images import digest_of, store_image
from venire.annotation.pages.identity import ANNOTATOR_COOKIE
from venire.annotation.pages.images import image_path
from venire.spec.study.items import ImageSource, ItemSpec, ItemTable
from venire.studies.loading.images import ImageLoader
from venire.studies.loading.services import load_study
from venire.studies.study_files import stored_images, study_files, write_files


@pytest.fixture(params=["PNG", "JPEG"])
def photo(request, tmp_path):
    Image.effect_noise((1301, 90), 60).save(path := tmp_path / "photo", request.param)
    return store_image(path, digest_of(path))


def test_a_download_is_stored_elsewhere_as_the_same_image(photo, tmp_path):
    ending, content = photo.download()
    expected = {"PNG": (".webp", "WEBP"), "JPEG": (".jpg", "JPEG")}
    with Image.open(tmp_path / "photo") as source:
        assert (ending, Image.open(io.BytesIO(content)).format) == expected[source.format]
    again = store_image(io.BytesIO(content), digest_of(io.BytesIO(content)))
    assert (again.digest, again.width, again.height) == (photo.digest, 1280, 89)
    assert again.read_display() == photo.read_display()
    assert again.read_for_model() == photo.read_for_model()
    assert again.download() == photo.download()


def test_an_edited_download_is_another_image(photo):
    content = bytearray(photo.download()[1])
    content[500] ^= 1
    assert digest_of(io.BytesIO(content)) != photo.digest


@pytest.mark.parametrize("place", [2, 20, -2, None])
def test_a_jpeg_that_only_claims_to_be_a_download_loses_its_metadata(tmp_path, place):
    Image.effect_noise((40, 40), 60).convert("RGB").save(file := io.BytesIO(), "JPEG")
    bare, comment = file.getvalue(), b"\xff\xfe\x00\x08secret"
    hiding = bare[:place] + comment + (bare[place:] if place else b"\xff\xd9")
    assert store_image(io.BytesIO(as_download(bare, "0" * 64)), "d").read_display() == bare
    stored = store_image(io.BytesIO(as_download(hiding, "0" * 64)), "d")
    assert b"secret" not in stored.read_display() + stored.read_for_model()


@pytest.mark.django_db
def test_photographs_are_served_and_downloaded_as_jpeg(load, tmp_path, client):
    typed = ["us/a.jpg", "images/a.jpg"]  # the first must not be downloaded as the second
    for path, width in zip(typed, (40, 1100), strict=True):
        (tmp_path / "study" / path).parent.mkdir(parents=True)
        Image.effect_noise((width, 8), 60).save(tmp_path / "study" / path)
    study = load(items=[{"item": f"i{n}", "image": path} for n, path in enumerate(typed)])
    images = [item.images[0] for item in study.items.order_by("pk")]
    assert len([*tmp_path.glob("media/images/*/*.jpg")]) == 3  # a small one is stored once

    rate(annotator := join(study))
    client.cookies[ANNOTATOR_COOKIE] = annotator.secret
    sent = client.get(image_path(annotator, images[1]))
    assert (sent["Content-Type"], sent.content) == ("image/jpeg", images[1].read_display())

    write_files(study_files(study), folder := tmp_path / "downloaded")
    assert load_study(folder / "study.yaml").plan.changes == []
    rows = csv.DictReader((folder / "items.csv").read_text("utf-8-sig").splitlines())
    found = [stored_images(study).find(row["image"]) for row in rows]
    assert found == [image.digest for image in images]


@pytest.mark.django_db
def test_loading_downloaded_images_changes_no_rated_item(load, tmp_path):
    study = load(items=2, images=True)
    rate(join(study))
    (folder := tmp_path / "downloaded").mkdir()
    rows = []
    for item in study.items.all():
        ending, content = item.images[0].download()
        (folder / f"{item.name}{ending}").write_bytes(content)
        rows.append({"item": item.name, **item.texts_in("en"), "image": f"{item.name}{ending}"})
    assert load_study(write_study(folder, rows)).plan.changes == []


def test_an_item_keeps_its_stored_image_without_a_file(photo, tmp_path):
    twin = store_image(tmp_path / "photo", photo.digest)
    kept = ItemSpec("kept", 2, images=[ImageSource(Path(), "a.png", stored=photo.digest)])
    lost = ItemSpec("lost", 3, images=[ImageSource(Path(), "b.png", stored="0" * 64)])
    loader = ImageLoader([photo, twin], check_only=False)
    problems = loader.load(ItemTable("t", [kept, lost]), print)
    assert [str(p) for p in problems] == [
        "t, row 3: image 'b.png' is no longer stored; upload it again"
    ]
    assert loader.images_of(kept, before=[photo]) == [photo]
    assert loader.images_of(kept) == [twin]
