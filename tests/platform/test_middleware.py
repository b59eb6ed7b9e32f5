import pytest
from django.db import OperationalError

from venire.annotation.models import Pool

pytestmark = pytest.mark.django_db


def test_rating_pages_skip_sessions_accounts_and_messages(client):
    def added_to(path):
        request = client.get(path).wsgi_request
        return [hasattr(request, name) for name in ("session", "user", "_messages")]

    assert added_to("/rate/nobody/") == added_to("/join/nothing/") == [False] * 3
    assert added_to("/sign-in/") == [True] * 3


def test_a_page_asks_for_its_own_address_again_after_an_outage(client, load, monkeypatch):
    def fail(_):
        raise OperationalError("disk full")

    address = load().pools.first().entry_path + "?PROLIFIC_PID=5"
    monkeypatch.setattr(Pool, "spec", property(fail))
    assert client.get(address)["Refresh"] == f"5; url={address}"
    assert "Refresh" not in client.post(address)
