import gzip

import pytest
from django.templatetags.static import static


def test_a_style_sheet_is_compressed_and_cached_under_its_version(client, settings):
    source = (settings.STATICFILES_DIRS[0] / "venire" / "base.css").read_bytes()
    packed = client.get(static("venire/base.css"), headers={"Accept-Encoding": "gzip, br"})
    assert gzip.decompress(packed.content) == source
    assert "immutable" in packed["Cache-Control"]
    assert client.get(static("venire/base.css")).content == source
    assert client.get(static("admin/js/core.js"))["Content-Type"].startswith("text/javascript")


def test_a_page_from_before_an_upgrade_still_gets_its_files(client):
    response = client.get("/static/0123456789ab/venire/base.css")
    assert (response.status_code, response["Cache-Control"]) == (200, "no-cache")


@pytest.mark.parametrize("name", ["../platform/home.py", "venire/", "venire/none.css", "%00"])
def test_nothing_else_is_served(client, settings, name):
    assert client.get(settings.STATIC_URL + name).status_code == 404
