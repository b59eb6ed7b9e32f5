import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection
from django.db.models import F

from tests.prolific.server import RefusedError
from tests.support.forms import inputs_of
from tests.support.panel import from_panel, listed
from tests.support.rating import rate
from tests.support.scenes import run_command
from tests.support.team import member
from venire.annotation.models import Annotator, Payment, Study
from venire.annotation.people.annotators import exclude
from venire.annotation.people.erasure import erase
from venire.crowd import payments
from venire.platform.operations.backup.restoring import restore_backup
from venire.platform.operations.backup.taking import write_backup
from venire.platform.operations.doctor import run_checks
from venire.problems import InputError
from venire.prolific import client, paying, services
from venire.prolific.models import Listing
from venire.prolific.quotes import StaleQuoteError

pytestmark = pytest.mark.django_db

PAGE, ORDER = "/studies/taste/prolific/", "/studies/taste/prolific/us/"


def paid(prolific):
    """Everyone's status and bonuses on Prolific, in cents."""
    people = prolific.submissions.values()
    return {s["participant_id"]: (s["status"], s["bonus_payments"]) for s in people}


def an_hour_passes(hours=1):
    Payment.objects.update(created_at=F("created_at") - timedelta(hours=hours))
    Listing.objects.update(record_doubted_at=F("record_doubted_at") - timedelta(hours=hours))


def states():
    return list(Payment.objects.order_by("pk").values_list("state", flat=True))


def test_only_what_is_due_is_paid_and_the_rest_is_named(live, prolific, monkeypatch):
    monkeypatch.setattr(paying, "BATCH_SIZE", 2)
    live.takes_part("ann"), live.takes_part("bo")
    live.takes_part("early", 1, "RETURNED")
    exclude(live.takes_part("careless"), reason="careless")
    live.takes_part("rejected", status="REJECTED")
    Annotator.objects.filter(pk=live.takes_part("simulated").pk).update(source="simulated")
    rate(from_panel(live.study, "stranger"))
    quote = services.quote_payment(*live.on)
    assert [(row.label, str(row.amount)) for row in quote.rows] == [
        ("2 approvals at 2.00 USD", "4.00"),
        ("3 bonuses of up to 0.25 USD", "0.63"),
        ("Prolific's fees and VAT", "1.56"),  # a third of 4.00, of 0.50 and of 0.13, rounded up
    ]
    named = [note.rpartition(": ")[2] for note in quote.notes]
    assert named == ["stranger.", "rejected.", "careless and simulated."]
    assert not Payment.objects.exists()
    services.confirm(*live.on, quote)
    assert paid(prolific) == {
        **dict.fromkeys(("ann", "bo"), ("APPROVED", [25])),
        **dict.fromkeys(("careless", "simulated"), ("AWAITING REVIEW", [])),
        **{"early": ("RETURNED", [13]), "rejected": ("REJECTED", [])},
    }
    services.watch_listings()
    assert states() == ["paid"] * 3
    assert not services.quote_payment(*live.on).charges


@pytest.mark.parametrize(
    ("answer", "is_slow"),
    [(None, False), (None, True), ((500, "Oops"), True)],
    ids=["time-out", "time-out, shown late", "500, shown late"],
)
def test_a_pay_call_that_fails_after_the_server_took_it_pays_once(
    live, prolific, monkeypatch, answer, is_slow
):
    live.takes_part("ann", status="APPROVED")
    prolific.is_slow, prolific.faults["/pay/"] = is_slow, lambda call: call() and answer
    send = client.Prolific._send

    def impatient(self, method, path, **request):
        return send(self, method, path, **request, timeout=0.5 if "/pay/" in path else 20)

    monkeypatch.setattr(client.Prolific, "_send", impatient)
    if is_slow:
        with pytest.raises(InputError, match="may have been made, so it will not be sent again"):
            live.pay()
        assert not services.quote_payment(*live.on).charges
        assert listed(live.study, "bonus") == ""
        prolific.catch_up()
        services.watch_listings()
    else:
        live.pay()
    live.pay()
    assert (paid(prolific)["ann"][1], prolific.count("/pay/")) == ([25], 1)
    assert states() == ["found", "paid"]


def test_a_payment_cut_off_by_a_kill_is_held_for_a_person(live, prolific, monkeypatch):
    def killed(*_):
        raise SystemExit

    ann = live.takes_part("ann", 1, "ACTIVE")
    with monkeypatch.context() as patch:
        patch.setattr(client.Prolific, "pay_bonuses", killed)
        with pytest.raises(SystemExit):
            live.pay()
    rate(ann)
    number = Payment.objects.get(state="sending").pk
    with pytest.raises(InputError, match="may still be making"):
        services.settle(*live.on, number, was_paid=False)
    an_hour_passes()
    services.watch_listings()
    live.pay()
    assert prolific.count("/pay/") == 0
    assert "wait for you to settle them, in: taste" in next(run_checks(("prolific",))).detail
    services.settle(*live.on, number, was_paid=False)
    live.pay()
    assert paid(prolific)["ann"][1] == [25]


def test_a_payment_that_shows_late_cannot_be_called_unpaid(live, prolific):
    live.takes_part("ann", 1, "ACTIVE")
    prolific.is_slow = True
    live.pay()
    an_hour_passes()
    prolific.catch_up()
    assert "settled already" in services.settle(*live.on, Payment.objects.get().pk, was_paid=False)


def test_a_refused_payment_stays_due(live, prolific):
    def no_funds(call):
        raise RefusedError(400, ["Insufficient funds."])

    erase(live.takes_part("ann"))
    prolific.faults["/pay/"] = no_funds
    with pytest.raises(InputError, match=r"took 2.67 USD.*Insufficient funds.*still due"):
        live.pay()
    live.pay()
    assert paid(prolific) == {"ann": ("APPROVED", [25])}


def test_bonuses_that_prolific_reads_in_another_unit_are_not_paid(live, prolific):
    live.takes_part("ann")
    batch = {"id": "b", "amount": 2500, "total_amount": 3334}
    prolific.faults["bonus-payments/"] = lambda call: (201, batch)
    with pytest.raises(InputError, match=r"read bonuses of 0\.25 as 25\.00"):
        live.pay()


def test_a_confirmation_pays_what_it_showed_and_only_once(live, prolific):
    ann, bo = live.takes_part("ann", 1, "ACTIVE"), live.takes_part("bo", 1, "ACTIVE")
    before_the_exclusion = services.quote_payment(*live.on)
    exclude(bo, reason="careless")
    quote = services.quote_payment(*live.on)
    old = quote.model_copy(update={"made_at": quote.made_at - timedelta(hours=1)})
    Annotator.objects.filter(pk=ann.pk).update(rated_count=4)  # she goes on, and earns much more
    for stale in (before_the_exclusion, old):
        with pytest.raises(StaleQuoteError):
            services.confirm(*live.on, stale)
    services.confirm(*live.on, quote)
    with pytest.raises(StaleQuoteError):
        services.confirm(*live.on, quote)
    assert paid(prolific) == {"ann": ("ACTIVE", [13]), "bo": ("ACTIVE", [])}


@pytest.mark.django_db(transaction=True)
def test_two_people_who_pay_at_once_pay_once(live, prolific, monkeypatch):
    live.takes_part("ann")
    both_have_checked, record = threading.Barrier(2, timeout=60), paying._record_intent

    def in_step(access, listing, batch, last_payment):
        if batch.kind == "approve":
            both_have_checked.wait()
        return record(access, listing, batch, last_payment)

    def confirm(quote):
        try:
            return services.confirm(*live.on, quote)
        finally:
            connection.close()

    monkeypatch.setattr(paying, "_record_intent", in_step)
    with ThreadPoolExecutor(2) as threads:
        runs = [threads.submit(confirm, services.quote_payment(*live.on)) for _ in range(2)]
    assert {type(run.exception()) for run in runs} == {StaleQuoteError, type(None)}
    assert (prolific.count("bulk-approve/"), paid(prolific)["ann"]) == (1, ("APPROVED", [25]))


def test_nobody_is_paid_both_by_a_list_and_by_venire(live, prolific):
    live.takes_part("listed")
    for kind in ("approve", "bonus"):
        payments.record(*live.on, kind)
    live.takes_part("pasted-unrecorded", status="APPROVED")
    prolific.of("pasted-unrecorded")["bonus_payments"].append(10)
    live.takes_part("sent")
    assert services.status_of(*live.on).notes == [
        "Given a bonus on Prolific that the record lacked, which now counts as paid:"
        " pasted-unrecorded.",
        "Recorded as approved, but still awaiting review on Prolific: listed.",
    ]
    live.pay()
    assert paid(prolific) == {
        "listed": ("AWAITING REVIEW", []),
        "pasted-unrecorded": ("APPROVED", [10, 15]),
        "sent": ("APPROVED", [25]),
    }
    assert payments.record(*live.on, "bonus") is None
    number = Payment.objects.latest("pk").pk
    with pytest.raises(InputError, match="no list and no undo"):
        payments.undo(*live.on, number)
    with pytest.raises(InputError, match="no list and no undo"):
        payments.payment_list(*live.on, "bonus", number)


def test_a_bonus_list_is_not_handed_out_unrecorded(live, prolific, settings):
    live.takes_part("ann")
    for token in (settings.PROLIFIC_TOKEN, ""):
        settings.PROLIFIC_TOKEN = token
        with pytest.raises(InputError, match="could be paid twice"):
            payments.payment_list(*live.on, "bonus", None)
    assert not live.study.activity.filter(action="exported a payment list").exists()
    assert b"".join(payments.payment_list(*live.on, "approve", None)) == b"ann\n"


def test_a_list_that_was_pasted_and_undone_is_not_paid_again(live, prolific):
    live.takes_part("pasted", 1, "ACTIVE"), live.takes_part("missed", 1, "ACTIVE")
    earlier = services.quote_payment(*live.on)
    payments.undo(*live.on, payments.record(*live.on, "bonus").pk)
    with pytest.raises(StaleQuoteError):
        services.confirm(*live.on, earlier)
    with pytest.raises(InputError, match="Bonuses wait until"):
        payments.record(*live.on, "bonus")
    live.pay()
    prolific.of("pasted")["bonus_payments"].append(13)  # Prolific shows it only now
    an_hour_passes()
    live.pay()
    assert paid(prolific) == dict.fromkeys(("pasted", "missed"), ("ACTIVE", [13]))


def test_erased_people_get_what_they_are_owed_and_no_more(live, prolific):
    ann = live.takes_part("ann", 1, "ACTIVE")
    live.pay()
    services.watch_listings()
    an_hour_passes(24 * 40)  # so long that her first payment would lose her id
    rate(ann)
    erase(ann)
    erase(live.takes_part("generous"), keep_pay=False)
    live.pay()
    assert paid(prolific) == {"ann": ("ACTIVE", [13, 12]), "generous": ("AWAITING REVIEW", [])}


def test_a_study_that_was_made_by_hand_is_found_by_its_people(live, prolific):
    live.takes_part("ann")
    live.remote()["internal_name"] = None
    Listing.objects.all().delete()
    live.pay()
    assert paid(prolific)["ann"] == ("APPROVED", [])  # a list may just have been pasted
    an_hour_passes()
    live.pay()
    assert paid(prolific)["ann"] == ("APPROVED", [25])


@pytest.mark.django_db(transaction=True)
def test_a_restore_does_not_pay_again_what_was_paid_since(live, prolific, tmp_path, monkeypatch):
    live.takes_part("ann")
    write_backup(tmp_path / "b.zip", lambda *_: None)
    prolific.is_slow = True
    run_command("prolific", "pay", "taste", "us", "--confirm=3.01")
    monkeypatch.setattr("venire.platform.operations.backup.restoring._is_in_use", lambda: False)
    restore_backup(tmp_path / "b.zip", lambda *_: None)
    assert (Study.objects.count(), states()) == (1, [])
    assert [batch.kind for batch in services.quote_payment(*live.on).batches] == ["approve"]
    with pytest.raises(InputError, match="Bonuses wait until"):
        payments.record(*live.on, "bonus")
    prolific.catch_up()
    an_hour_passes()
    assert payments.record(*live.on, "bonus") is None
    assert "Nothing can be paid" in run_command("prolific", "pay", "taste", "us").stderr
    assert (paid(prolific), states()) == ({"ann": ("APPROVED", [25])}, ["found", "found"])


def test_the_page_shows_the_sum_first_and_only_to_those_who_may_spend(live, prolific):
    live.takes_part("ann")
    owner, editor, calls = member(live.study, "owner"), member(live.study, "editor"), prolific.calls
    editor.user.is_staff = True
    editor.user.save()
    calls.clear()
    assert "Only a superuser may use it" in owner.get(PAGE).text
    assert [each.post(ORDER, {"action": "pay"}).status_code for each in (owner, editor)] == [
        403
    ] * 2
    assert not calls
    owner.user.is_staff = True
    owner.user.save()
    assert "Due: 1 approval, and 0.25 USD in bonuses." in owner.get(PAGE).text
    review = owner.post(ORDER, {"action": "pay"})
    assert "Pay 3.01 USD" in review.text
    form = inputs_of(review)
    assert "out of date" in owner.post(ORDER, form | {"action": "publish"}, follow=True).text
    for _ in range(2):  # a double click
        assert "took the payment of 3.01 USD" in owner.post(ORDER, form, follow=True).text
    del form["csrfmiddlewaretoken"]  # so it is not taken for the same click
    assert "out of date" in owner.post(ORDER, form, follow=True).text
    assert paid(prolific) == {"ann": ("APPROVED", [25])}
    assert "Paid by Venire" in owner.get("/studies/taste/annotators/").text
    assert Payment.objects.get(kind="bonus").lines.get().amount == Decimal("0.25")
