"""The checks of the services themselves are in tests/end_to_end/test_deployment.py."""

import runpy
from datetime import timedelta

import pytest
from django.utils import timezone

from venire.platform.operations.doctor import run_checks
from venire.platform.operations.heartbeats import send_heartbeat
from venire.platform.operations.models import Heartbeat


def verdict(part):
    (finding,) = run_checks((part,))
    return f"{finding.verdict}: {finding.detail}"


@pytest.mark.django_db
def test_a_silent_worker_counts_as_dead():
    send_heartbeat()
    assert verdict("workers") == "ok: 1 running"
    Heartbeat.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    assert verdict("workers").startswith("failed")


@pytest.mark.django_db
def test_a_store_without_the_images_is_noticed(load, settings, tmp_path):
    load(images=True)
    assert verdict("storage").startswith("ok")
    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    assert verdict("storage").startswith("failed: The images are not here")


def test_trusting_a_proxy_that_is_not_there_is_noticed(live_server, settings, monkeypatch):
    monkeypatch.setenv("VENIRE_URL", live_server.url)
    assert verdict("proxy").startswith("ok")
    settings.PROXIES = 1
    assert verdict("proxy").startswith("failed: Clients can choose their own address")


@pytest.mark.django_db
def test_strangers_learn_only_whether_it_is_up(client):
    assert client.get("/healthz", headers={"Venire-Doctor": "x:y:z"}).json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("module", "variable", "value", "message"),
    [
        ("services", "VENIRE_S3_URL", "http://127.0.0.1/bucket", "needs VENIRE_S3_ACCESS_KEY"),
        ("services", "VENIRE_S3_URL", "s3://bucket", "must be an address"),
        ("security", "VENIRE_URL", "rate.example.org", "must be an address"),
        ("security", "VENIRE_PROXIES", "yes", "must be the number"),
        ("logs", "VENIRE_LOG_LEVEL", "loud", "must be info"),
        ("integrations", "VENIRE_WEBHOOK_URL", "hooks.example.org", "must be an address"),
        ("integrations", "VENIRE_WEBHOOK_URL", "http://127.0.0.1/", "needs a VENIRE_WEBHOOK_SEC"),
        ("integrations", "VENIRE_PROLIFIC_TOKEN", "Token abc", "must be the token alone"),
        ("integrations", "VENIRE_PROLIFIC_URL", "http://prolific.example", "must start with https"),
    ],
)
def test_a_wrong_variable_is_named(settings, monkeypatch, module, variable, value, message):
    monkeypatch.setenv(variable, value)
    with pytest.raises(ValueError, match=f"{variable} {message}"):
        runpy.run_path(settings.PACKAGE / "platform" / "settings" / f"{module}.py")
