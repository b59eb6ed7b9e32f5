import io
import os
import shutil
from types import SimpleNamespace

import pytest
from PIL import Image

from tests.support.rating import join, rate
from tests.support.studies import write_study
from venire.annotation import images
from venire.platform.operations.scheduled import clean_up
from venire.problems import InputError
from venire.studies.loading import conversions
from venire.studies.loading.services import load_study

pytestmark = pytest.mark.django_db


@pytest.fixture
def kept(settings, tmp_path):
    settings.HOME = tmp_path
    return lambda: sorted(tmp_path.glob("converted-images/*"))


@pytest.fixture
def converted(monkeypatch):
    """The content of each file that is converted."""
    contents = []
    monkeypatch.setattr(
        conversions, "make_copies", lambda file: contents.append(file) or images.make_copies(file)
    )
    return contents


@pytest.fixture
def failed_load(tmp_path, kept):
    """Returns a function that fails to load four images at the last, and then mends that one."""

    def fail():
        path = write_study(tmp_path / "study", images=True)
        (path.parent / "i3.png").write_bytes(b"")
        with pytest.raises(InputError):
            load_study(path)
        return write_study(tmp_path / "study", images=True)

    return fail


def test_another_try_converts_only_what_is_missing_or_damaged(failed_load, kept, converted):
    path = failed_load()
    clean_up()
    cut_off, _, _ = kept()
    cut_off.write_bytes(cut_off.read_bytes()[:-100])
    converted.clear()
    study = load_study(path).study
    assert len(converted) == 2
    assert kept() == []
    for item in study.items.all():
        [image] = item.images
        afresh = images.make_copies((path.parent / f"{item.name}.png").read_bytes())
        assert (image.read_display(), image.read_for_model()) == (afresh.display, afresh.for_model)
        assert (image.width, image.height) == (64, 48)


@pytest.mark.parametrize("width", [64, 1100])
def test_a_jpeg_is_kept_as_it_was_converted(kept, width):
    Image.effect_noise((width, 8), 50).save(file := io.BytesIO(), "JPEG")
    (first := conversions.Conversions()).expect(1)
    assert first.convert(file.getvalue()) == conversions.Conversions().find(file.getvalue())


def test_the_conversions_of_a_load_that_was_given_up_go_after_a_week(failed_load, kept):
    failed_load()
    old, *recent = kept()
    os.utime(old, (old.stat().st_mtime - 8 * 86_400,) * 2)
    clean_up()
    assert kept() == recent != []


def test_nothing_is_kept_on_a_disk_that_is_nearly_full(failed_load, kept, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    failed_load()
    assert kept() == []


def test_an_image_stored_with_another_encoding_stays_as_it_is(load, monkeypatch, converted):
    with monkeypatch.context() as earlier:
        earlier.setattr(images, "WEBP_ENCODING", {"quality": 82, "method": 3})
        rate(join(study := load(images=True)))
    before = [(item.images, item.images[0].read_for_model()) for item in study.items.all()]
    converted.clear()
    load(images=True)
    assert [(item.images, item.images[0].read_for_model()) for item in study.items.all()] == before
    assert converted == []
