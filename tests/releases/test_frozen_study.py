from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.storage import default_storage
from django.db import connection

from tests.support.rating import join, rate
from tests.support.releases import few_resamples, released, rows_of
from tests.support.services import wait_until
from venire.accounts.access import Access
from venire.analytics.study_report import report_input
from venire.annotation.locks import lock_changes
from venire.annotation.people.erasure import erase, stored_marks
from venire.annotation.people.withdrawal import record_withdrawal
from venire.problems import InputError
from venire.releases import frozen_study
from venire.releases.making import ReleaseDetails, make_release


@pytest.mark.django_db(transaction=True)
def test_a_rating_given_meanwhile_is_stored_at_once_and_is_in_no_table(load, monkeypatch):
    study = load(items=2)
    rate(join(study))

    def someone_rates():
        try:
            return rate(join(study, "cn"))
        finally:
            connection.close()

    def read_and_be_overtaken(study, **options):
        inputs = report_input(study, **options)
        assert len(elsewhere.submit(someone_rates).result(timeout=20)) == 2
        return inputs

    monkeypatch.setattr(frozen_study, "report_input", read_and_be_overtaken)
    with ThreadPoolExecutor(1) as elsewhere:
        taken = frozen_study.FrozenStudy(study.pk)
    assert (len(taken.inputs.ratings), len(taken.ratings), len(taken.people)) == (2, 2, 1)
    assert study.ratings.count() == 4


@pytest.mark.django_db(transaction=True)
def test_a_release_waits_for_the_erasure_of_someone_who_withdrew_during_an_edit(load, tmp_path):
    def release():
        try:
            return released(study, tmp_path)
        finally:
            connection.close()

    study = load(items=2)
    rate(join(study), appeal=1)
    rate(leaver := join(study), appeal=5)
    record_withdrawal(leaver, keep_pay=True)
    with ThreadPoolExecutor(1) as elsewhere, lock_changes(study.pk):
        bundle = elsewhere.submit(release)
        wait_until(stored_marks)  # the erasure has begun, and now waits for the lock
    assert [row["value"] for row in rows_of(bundle.result(), "data/ratings.csv")] == ["1", "1"]


@pytest.mark.django_db
@pytest.mark.parametrize("leave", [erase, record_withdrawal])
def test_a_release_is_not_kept_if_someone_withdraws_while_it_is_made(load, leave):
    def progress(step, *_):
        if step == "Storing the release":
            leave(leaver, keep_pay=True)

    study = load(items=2)
    rate(leaver := join(study))
    with few_resamples(), pytest.raises(InputError, match="has just withdrawn"):
        make_release(Access.of_command_line(study), ReleaseDetails(), progress)
    assert not study.releases.exists()
    assert default_storage.listdir("releases")[1] == []
