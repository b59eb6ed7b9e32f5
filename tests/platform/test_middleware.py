import pytest

pytestmark = pytest.mark.django_db


def test_rating_pages_skip_sessions_accounts_and_messages(client):
    def added_to(path):
        request = client.get(path).wsgi_request
        return [hasattr(request, name) for name in ("session", "user", "_messages")]

    assert added_to("/rate/nobody/") == added_to("/join/nothing/") == [False] * 3
    assert added_to("/sign-in/") == [True] * 3
