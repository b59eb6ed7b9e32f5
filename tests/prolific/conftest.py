from types import SimpleNamespace

import pytest

from tests.prolific.server import TOKEN, running_prolific
from tests.support.rating import rate
from tests.support.studies import PROLIFIC
from venire.accounts.access import Access
from venire.annotation.people.outcomes import finish_for_lack_of_work
from venire.annotation.people.panels import Arrival, join_from_panel
from venire.prolific import services


@pytest.fixture
def prolific(settings, monkeypatch):
    monkeypatch.setenv("VENIRE_URL", "https://rate.example.org")  # only links are made of it
    with running_prolific() as account:
        settings.PROLIFIC_URL, settings.PROLIFIC_TOKEN = account.url, TOKEN
        yield account


@pytest.fixture
def make(load, prolific):
    """Loads a study whose pool needs 6 people, each paid 2.00 and 0.25 in bonuses."""

    def make_study(panel=None, pool=None, **keys):
        own = {"name": "us", "ratings_per_item": 3, "items_per_annotator": 2, "pay_per_hour": 12}
        own |= {"bonus_per_item": "0.125", "panel": PROLIFIC | {"minutes": 10} | (panel or {})}
        study = load(pools=[own | (pool or {})], **keys)
        made = SimpleNamespace(study=study, pool=study.pools.get())
        made.on = (Access.of_command_line(study), made.pool)
        made.remote = lambda: prolific.studies[study.pools.get().listing.prolific_id]
        made.publish = lambda: services.confirm(*made.on, services.quote_places(*made.on))
        made.pay = lambda: services.confirm(*made.on, services.quote_payment(*made.on))
        made.takes_part = lambda *args, **options: _takes_part(prolific, made, *args, **options)
        return made

    return make_study


@pytest.fixture
def live(make):
    made = make()
    made.publish()
    return made


def _takes_part(prolific, made, name, ratings=2, status="AWAITING REVIEW"):
    prolific.arrive(study_id := made.remote()["id"], name, status)
    person = join_from_panel(made.pool, "prolific", Arrival(name, {"STUDY_ID": study_id}))
    rate(person, ratings)
    if ratings == 2:
        finish_for_lack_of_work(person)
    return person
