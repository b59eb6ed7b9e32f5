from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from tests.support.rating import join, rate
from venire.analytics.study_report import report_input
from venire.releases import frozen_study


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
