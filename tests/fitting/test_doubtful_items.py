"""People rate a pipeline's items only when they are doubtful, which must bias nothing."""

import pandas as pd
import pytest

from tests.support.releases import fill, released, rows_of
from tests.support.studies import pools
from venire.analytics.snapshots import take_snapshot
from venire.analytics.study_report import study_report
from venire.analytics.tables.base import Filters
from venire.analytics.tables.ratings import RatingsTable
from venire.annotation.added_items import add_item
from venire.annotation.models import Annotator
from venire.annotation.people.annotators import exclude
from venire.exports.changes import changes_since
from venire.fitting.pipeline import send_doubtful
from venire.fitting.predictions import calibrate, predict
from venire.imports.judgments import import_judgments
from venire.imports.ratings import import_ratings
from venire.releases.verifying import Outcome, verify_bundle
from venire.tables.ratings import read_ratings

pytestmark = pytest.mark.django_db(transaction=True)


def add_judged(study, scores):
    for name in scores:
        add_item(study, name=name, texts={"prompt": name}, images=[])
    judged = pd.DataFrame(scores.items(), columns=["item", "value"])
    import_judgments(study, judged.assign(judge="model", question="appeal"), "judgments.csv")


def rate(study, answers, rater="r"):
    ratings = pd.DataFrame(answers.items(), columns=["item", "value"])
    import_ratings(study, ratings.assign(rater=rater, pool="us", question="appeal"), "ratings.csv")


def add_doubtful(study):
    add_judged(study, {"passed": 1, "sent": 5})
    rate(study, {"sent": 1})
    return study


def test_the_report_and_its_snapshot_are_as_if_no_item_had_been_added(load):
    study = fill(load(items=6))
    before = study_report(study, resamples=20).results
    report = study_report(add_doubtful(study), resamples=20)
    pd.testing.assert_frame_equal(report.results, before)
    [notice] = report.inputs.notices
    assert "leaves out 2 items added for the calibrated judge, with 1 rating," in notice
    stored = take_snapshot(study).read_frame("results")
    means = stored.query("metric == 'mean' and pool == 'us' and judge == ''")["value"]
    assert means.tolist() == [pytest.approx(51 / 18)]  # tests/support/releases.py has the answers


def test_their_ratings_are_exported_with_a_status_that_analyze_leaves_out(load, tmp_path):
    study = add_doubtful(fill(load(items=6)))

    def statuses(*wanted):
        return RatingsTable(study, Filters(status=wanted)).frame()["status"].tolist()

    assert statuses() == ["counted"] * 36 + ["doubtful"]
    assert (statuses("counted"), statuses("doubtful")) == (["counted"] * 36, ["doubtful"])
    assert "doubtful" in changes_since(study, (0, 0), 100).rows[-1]
    (export := tmp_path / "ratings.csv").write_bytes(b"".join(RatingsTable(study).write("csv")))
    assert len(read_ratings(export).ratings) == 36


def test_a_release_holds_their_ratings_but_no_figure_of_them(load, tmp_path):
    study = add_doubtful(fill(load(items=6)))
    rate(study, {"sent": 2, "i0": 2}, rater="careless")
    exclude(Annotator.objects.get(identity__panel_id="careless"), reason="A test.")
    bundle = released(study, tmp_path)
    ratings = rows_of(bundle, "data/ratings.csv")
    assert [row["status"] for row in ratings if row["item"] == "sent"] == ["doubtful"]
    assert {row["item"] for row in rows_of(bundle, "figures/item_means.csv")} == {
        f"i{n}" for n in range(6)
    }
    assert verify_bundle(bundle).outcome == Outcome.VERIFIED


def test_it_learns_from_a_pipeline_only_while_every_item_goes_to_people(load):
    question = {"name": "appeal", "type": "choice", "text": "Unsafe?", "options": ["no", "yes"]}
    calibration = [{"question": "appeal", "judge": "model"}]
    study = load(questions=[question], pools=pools(quota=1)[:1], calibration=calibration)

    def sent_and_fitted(answers):
        add_judged(study, answers)
        rows = predict(study, calibrate(study))
        send_doubtful(study, rows)
        sent = {row.item: answers[row.item] for row in rows if row.queued and row.item in answers}
        rate(study, sent)
        return len(sent), calibrate(study)[0].result.fit.figures.items

    # After the first batch it passes a "no", while 30 of "yes" are too few for an interval.
    assert sent_and_fitted({f"a{n}": "yes" if n < 30 else "no" for n in range(80)}) == (80, 80)
    assert sent_and_fitted({f"b{n}": "yes" if n % 2 else "no" for n in range(20)}) == (10, 80)
