from decimal import Decimal

import pytest

from tests.prolific.server import TOKEN, RefusedError
from tests.support.scenes import run_command
from tests.support.studies import PROLIFIC
from tests.support.team import member
from venire.accounts.access import Access
from venire.annotation.models import Study
from venire.annotation.people.annotators import exclude
from venire.jobs.queue import run_waiting_jobs
from venire.platform.operations.doctor import run_checks
from venire.problems import InputError
from venire.prolific import services
from venire.prolific.models import Listing
from venire.prolific.quotes import StaleQuoteError
from venire.studies.cloning import clone_study
from venire.studies.services import delete_study
from venire.studies.states import set_state

pytestmark = pytest.mark.django_db

SCREENED = {
    "pool": {"requires": {"adult": "yes"}},
    "panel": {"screened_out_reward": "0.15", "countries": ["united states", "Ireland"]},
    "screening": [{"name": "adult", "type": "choice", "text": "18+?", "options": ["yes", "no"]}],
}


def test_a_draft_has_the_link_codes_places_reward_and_countries(make, prolific):
    made = make(**SCREENED, instructions="Be <b>fair</b>.\n\nThanks.")
    services.draft(*made.on)
    remote = made.remote()
    assert remote["external_study_url"] == (
        f"https://rate.example.org{made.pool.entry_path}"
        "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (remote["total_available_places"], remote["reward"]) == (6, 200)
    assert remote["description"] == "<p>Be &lt;b&gt;fair&lt;/b&gt;.</p><p>Thanks.</p>"
    assert remote["filters"][0]["selected_values"] == ["1", "2"]
    assert {c["code"]: c["actions"][0]["action"] for c in remote["completion_codes"]} == {
        "DONE123": "MANUALLY_REVIEW",
        "OUT456": "FIXED_SCREEN_OUT_PAYMENT",
        "NO789": "REQUEST_RETURN",
    }
    remote["filters"].append({"filter_id": "age"})  # edited on Prolific
    remote["description"] = "Better words"
    services.draft(*make(**SCREENED, items=6).on)
    assert (remote["total_available_places"], remote["description"]) == (9, "Better words")
    assert (len(remote["filters"]), len(prolific.studies), remote["status"]) == (
        2,
        1,
        "UNPUBLISHED",
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pool": {"pay_per_hour": 0}}, "needs `pay_per_hour` and its panel's `minutes`"),
        ({"panel": {"countries": "Irland"}}, r"no country 'Irland' \(did you mean 'ireland'"),
        ({"panel": {"codes": {"complete": "A", "full": "A"}}}, "codes that no other outcome has"),
        (SCREENED | {"panel": {}}, "screens people"),
        ({"pool": {"pay_per_hour": 3}}, r"\(400\). reward: The reward is below the hourly minimum"),
    ],
)
def test_a_draft_that_cannot_work_is_refused(make, prolific, keys, message):
    with pytest.raises(InputError, match=message):
        services.draft(*make(**keys).on)
    assert not prolific.studies
    assert not Listing.objects.exists()


def test_countries_and_codes_that_prolific_does_not_follow_are_named(make, prolific):
    services.draft(*make(panel={"countries": "ireland"}).on)
    made = make()
    assert "keeps its limit to Ireland" in services.quote_places(*made.on).notes[0]
    made.publish()
    assert services.status_of(*make(panel={"countries": "ireland"}).on).notes == []
    edited = {"countries": "United States", "codes": PROLIFIC["codes"] | {"no_consent": "NEW"}}
    assert services.status_of(*make(panel=edited).on).notes == [
        "Prolific does not know the pool's `no_consent` code, NEW.",
        "Prolific recruits in Ireland, as published, whatever `countries` says.",
    ]


def test_a_pool_stays_while_prolific_sends_people_to_it(live, load):
    with pytest.raises(InputError, match="may still send people to pool 'us'"):
        load(pools=[{"name": "jp", "language": "ja"}])
    with pytest.raises(InputError, match="may still send people to pool 'us'"):
        delete_study(live.on[0])
    owner = member(live.study, "owner")
    page = owner.get("/studies/taste/setup/").text
    assert ("Delete the study" in page, "may still send people" in page) == (False, True)
    services.pause(*live.on)
    assert "Delete the study" in owner.get("/studies/taste/setup/").text
    delete_study(live.on[0])
    assert not Study.objects.exists()


def test_a_draft_whose_answer_was_lost_is_found_and_a_clone_gets_its_own(make, prolific):
    made = make()
    prolific.faults["POST studies/"] = lambda call: call() and (502, "Bad gateway")
    with pytest.raises(InputError, match="502"):
        services.draft(*made.on)
    first = services.draft(*made.on).prolific_id
    assert list(prolific.studies) == [first]
    clone_study(made.on[0], "copy")
    run_waiting_jobs()
    clone = Study.objects.get(name="copy")
    assert services.draft(Access.of_command_line(clone), clone.pools.get()).prolific_id != first
    del prolific.studies[first]
    assert services.status_of(*made.on).state == "not drafted"


@pytest.mark.django_db(transaction=True)
def test_the_command_publishes_only_for_the_sum_that_it_showed(make, prolific):
    made = make(**SCREENED)
    said = run_command("prolific", "publish", "taste", "us", fails=True).stderr
    # 6 × 2.00 and 6 × 0.15 are 12.90, and the fee is a third.
    assert "6 places at 2.00 USD" in said
    assert "add --confirm 17.20" in said
    run_command("prolific", "publish", "taste", "us", "--confirm=12.90", fails=True)
    assert made.remote()["status"] == "UNPUBLISHED"
    run_command("prolific", "publish", "taste", "us", "--confirm=17.20")
    assert "us: active, 0 of 6 places taken" in run_command("prolific", "status", "taste").stdout
    again = run_command("prolific", "publish", "taste", "us", "--confirm=17.20", fails=True)
    assert "has all the places" in again.stderr


def test_a_draft_that_got_dearer_since_its_quote_is_not_published(make):
    made = make()
    quote = services.quote_places(*made.on)
    made.remote()["reward"] = 900
    with pytest.raises(StaleQuoteError):
        services.confirm(*made.on, quote)
    assert made.remote()["status"] == "UNPUBLISHED"


def test_a_publication_whose_answer_was_lost_is_looked_up(make, prolific):
    prolific.faults["transition/"] = lambda call: call() and (504, None)
    assert "is recruiting" in make().publish()
    assert prolific.count("transition/") == 1


def test_places_follow_the_quota(live, prolific):
    people = [live.takes_part(f"p{n}") for n in range(4)]
    live.takes_part("at-work", 1, "ACTIVE")
    prolific.arrive(live.remote()["id"], "left", "RETURNED")
    assert services.status_of(*live.on).to_open == 0
    exclude(people[0], reason="careless")
    services.watch_listings()
    assert live.remote()["total_available_places"] == 6  # more cost money, so they are confirmed
    quote = services.quote_places(*live.on)
    assert (quote.verb, quote.places, quote.total) == ("Add places", 7, Decimal("2.67"))
    services.confirm(*live.on, quote)
    with pytest.raises(StaleQuoteError):
        services.confirm(*live.on, quote)
    assert live.remote()["total_available_places"] == 7


def test_a_worker_pauses_while_nobody_could_rate_and_a_person_resumes(make):
    made = make(**SCREENED, items=2)
    made.publish()
    set_state(made.on[0], "paused")
    services.watch_listings()
    set_state(made.on[0], "open")
    services.watch_listings()
    assert made.remote()["status"] == "PAUSED"
    made.publish()
    for name in ("ann", "bo", "cy"):
        services.watch_listings()
        assert made.remote()["status"] == "ACTIVE"
        made.takes_part(name)
    services.watch_listings()
    assert made.remote()["status"] == "PAUSED"
    make(**SCREENED, items=6).publish()
    remote = made.remote()
    assert (remote["status"], remote["total_available_places"]) == ("ACTIVE", 9)
    assert [c["actions"][0].get("slots") for c in remote["completion_codes"]] == [None, 6, None]


def test_few_items_need_as_many_people_as_each_has_ratings(make):
    made = make(items=2, pool={"items_per_annotator": 50, "ratings_per_item": 5})
    assert services.status_of(*made.on).places == 5


def test_the_token_is_never_shown(make, prolific, settings):
    def echo(call):
        raise RefusedError(400, f"Bad header: Token {TOKEN}")

    prolific.faults["GET studies/"] = echo
    with pytest.raises(InputError, match=r"Token \[removed\]"):
        services.draft(*make().on)
    assert next(run_checks(("prolific",))).verdict == "ok"
    settings.PROLIFIC_TOKEN = "revoked"
    assert next(run_checks(("prolific",))).detail == (
        "Prolific does not accept VENIRE_PROLIFIC_TOKEN."
    )


def test_a_study_file_cannot_hold_a_token(load):
    with pytest.raises(InputError, match="token"):
        load(pools=[{"name": "us", "panel": PROLIFIC | {"token": "abc"}}])
