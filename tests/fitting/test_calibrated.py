"""The judge says 2 where both pools answer 1 or 2, and 5 where us answers 5 and cn 2 to 5."""

import base64
import csv
import io
import json

import pandas as pd
import pytest
from click.testing import CliRunner
from PIL import Image

from tests.support.model_server import completion, failure
from tests.support.rating import join, rate
from tests.support.studies import APPEAL, KIND, pools
from venire.accounts.access import Access
from venire.accounts.credentials import get_or_create_owner, issue_token
from venire.cli import venire
from venire.fitting.predictions import calibrate, predict
from venire.imports.judgments import import_judgments
from venire.imports.ratings import import_ratings
from venire.judges.services import stop_runs
from venire.problems import InputError

pytestmark = pytest.mark.django_db

BASE = "/api/v1/studies/taste/"
CALIBRATED = {
    "pools": pools(quota=1),
    "judges": [{"name": "j", "model": "openai/m"}],
    "calibration": [{"question": "appeal", "judge": "j"}],
}


def table(values, **keys):
    rows = {"item": [f"i{n}" for n in range(len(values))], "value": values}
    return pd.DataFrame(rows).assign(question="appeal", **keys)


def answer(body):
    asked = json.dumps(body)
    return completion("no idea" if "odd" in asked else "5" if "rich" in asked else "2")


@pytest.fixture
def study(load, model_server, run):
    model_server.answer = answer
    items = [{"item": f"i{n}", "prompt": "plain" if n < 50 else "rich"} for n in range(100)]
    study = load(items=items, **CALIBRATED)
    run(study)
    for pool, values in {"us": [1] * 50 + [5] * 50, "cn": [2] * 50 + [2, 3, 4, 4, 4] * 10}.items():
        import_ratings(study, table(values, rater="r", pool=pool), "ratings.csv")
    return study


@pytest.fixture
def post(client):
    client.defaults["HTTP_AUTHORIZATION"] = f"Token {issue_token(get_or_create_owner())}"
    return lambda **body: client.post(f"{BASE}predict/", body, content_type="application/json")


def figures(response, *keys):
    assert response.status_code == 200, response.json()
    return {row["pool"]: tuple(row[key] for key in keys) for row in response.json()["results"]}


def test_a_pipeline_gets_predictions_and_only_the_pool_in_doubt_is_asked(study, post, run, client):
    png = io.BytesIO()
    Image.new("RGB", (8, 8)).save(png, "PNG")
    encoded = base64.b64encode(png.getvalue()).decode()
    plain = {"item": "new1", "prompt": "plain", "images": [encoded]}
    rich, odd = {"item": "new2", "prompt": {"en": "rich"}}, {"item": "new3", "prompt": "odd"}
    assert [post(**item).status_code for item in (plain, rich, odd)] == [202] * 3
    assert study.judges.get().is_wanted
    run(study)

    keys = ("status", "value", "low", "high", "pools_differ", "queued")
    assert figures(post(**plain), *keys) == {
        "us": ("predicted", 1, 1, 1, False, False),
        "cn": ("predicted", 2, 1, 2, False, False),
    }
    assert figures(post(**rich), *keys) == {
        "us": ("predicted", 5, 5, 5, False, False),
        "cn": ("doubtful", 4, 1, 5, False, True),
    }
    assert figures(post(**odd), *keys)["us"] == ("doubtful", None, None, None, None, True)
    assert rate(join(study, "us")) == ["new3"]
    assert sorted(rate(join(study, "cn"), appeal=3)) == ["new2", "new3"]
    assert figures(post(**rich), *keys)["cn"] == ("rated", 3, None, None, True, False)
    assert len(client.get(f"{BASE}predictions/").json()["results"]) == 2 * 103


def test_it_is_refitted_as_ratings_arrive_and_labels_count_as_shares(load):
    question = {"name": "appeal", "type": "choice", "text": "Good?", "options": ["no", "yes"]}
    study = load(items=81, questions=[question], **CALIBRATED | {"judges": []})
    shares = [json.dumps({"no": 0.4 - n % 2 / 4, "yes": 0.6 + n % 2 / 4}) for n in range(81)]
    judged = table(["yes"] * 81, judge="j", probabilities=shares, simulated=True)
    import_judgments(study, judged, "judges.csv")

    def last_item_after(ratings):
        import_ratings(study, table(ratings, rater="r", pool="us"), "ratings.csv")
        return predict(study, calibrate(study))[-2]

    early = last_item_after(["no", "yes"] * 5)
    assert (early.status, early.value) == ("doubtful", None)
    assert early.note.startswith("the pool has only 10 of the 20 rated items")
    few = last_item_after(["no", "yes"] * 20)
    assert (few.status, few.low, few.high) == ("doubtful", 0, 1)
    assert few.note.startswith("the answer yes cannot be ruled out until 29")
    late = last_item_after(["no", "yes"] * 40)
    assert (late.item, late.pool, late.status, late.simulated) == ("i80", "us", "predicted", True)
    assert (late.score, late.value) == pytest.approx((0.6, 0), abs=0.02)


@pytest.mark.django_db(transaction=True)
def test_the_command_adds_items_and_sends_only_when_told(study, run, tmp_path):
    def rows(*options):
        done = CliRunner().invoke(venire, ["predict", "taste", *options], catch_exceptions=False)
        assert done.exit_code == 0, done.stderr
        assert "MAE 0.00 on 100 items (the raw judge: 0.50)" in done.stderr
        found = csv.DictReader(io.StringIO(done.stdout))
        return [row["status"] for row in found if row["item"] == "new"]

    (tmp_path / "new.csv").write_text("item,prompt,town\nnew,rich,Győr\n", "cp1250")
    assert rows("--add", str(tmp_path / "new.csv"), "--encoding=cp1250") == ["pending", "pending"]
    run(study)
    assert rows() == ["predicted", "doubtful"]
    assert rate(join(study, "cn")) == []
    rows("--send")
    assert (rate(join(study, "us")), rate(join(study, "cn"))) == ([], ["new"])


def test_added_items_keep_the_studys_metadata_columns(load, tmp_path):
    items = [{"item": "old", "prompt": "plain", "messages": "2"}]
    study = load(items=items, metadata_columns=["messages"], **CALIBRATED)
    (tmp_path / "new.csv").write_text("item,prompt,messages\nnew,rich,3\n")
    CliRunner().invoke(venire, ["predict", "taste", "--add", str(tmp_path / "new.csv")])
    assert study.items.get(name="new").metadata["messages"] == "3"


def test_a_pipeline_does_not_restart_a_judge_that_was_stopped_by_hand(load, post):
    study = load(**CALIBRATED)
    assert post(item="new", prompt="plain").status_code == 202
    stop_runs(Access.of_command_line(study), study.judges.all())
    assert post(item="new", prompt="plain").status_code == 409


def test_a_pipeline_does_not_restart_a_stopped_judge(load, post, run, model_server):
    model_server.answer = lambda body: failure(401, "Incorrect API key")
    run(study := load(**CALIBRATED))
    response = post(item="new", prompt="plain")
    assert response.status_code == 409
    assert "j is stopped" in response.json()["error"]["message"]
    assert not study.judges.get().is_wanted


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"item": "new"}, "nothing to show"),
        ({"item": "new", "promt": "x"}, "The keys are"),
        ({"item": "new", "prompt": [1]}, "new"),
        ({"item": "new", "prompt": "\ud800"}, "surrogate"),
        ({"item": "new", "images": ["?"]}, "base64"),
        ({"item": "new", "images": ["AAAA"]}, "corrupt"),
        ({"item": "i0", "prompt": "Something else"}, "different item"),
    ],
)
def test_a_bad_item_is_refused_and_not_stored(load, post, body, cause):
    study = load(**CALIBRATED)
    response = post(**body)
    assert (response.status_code, study.items.count()) == (400, 4)
    assert cause in response.content.decode()


@pytest.mark.parametrize(("name", "cause"), [("apeal", "mean 'appeal'"), ("kind", "has no mean")])
def test_a_question_that_cannot_be_calibrated_is_refused_with_its_line(load, name, cause):
    with pytest.raises(InputError, match=rf"line \d+: .*{cause}"):
        load(questions=[APPEAL, KIND], calibration=[{"question": name, "judge": "j"}])
