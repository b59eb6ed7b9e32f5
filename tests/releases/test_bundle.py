import hashlib
import json
from dataclasses import fields, replace

import krippendorff
import mlcroissant
import pandas as pd
import pytest
import sacrebleu
import yaml
from django.core.files.storage import default_storage
from django.db.models import ProtectedError
from PIL import Image

from tests.support.rating import join, rate
from tests.support.releases import ANSWERS, fill, released, rows_of
from tests.support.studies import APPEAL, KIND, pools
from venire.accounts.access import Access
from venire.analytics.gaps import gaps_table
from venire.analytics.report.build import ReportInput, build_report
from venire.analytics.study_report import report_input
from venire.annotation.people.annotators import exclude
from venire.extra_ratings.services import order_extra_ratings
from venire.problems import InputError
from venire.releases.bundle import Bundle
from venire.releases.making import ReleaseDetails, make_release
from venire.releases.manifest import AnalysisEntry, read_manifest
from venire.releases.verifying import verify_bundle
from venire.studies.loading.services import load_study

pytestmark = pytest.mark.django_db

DOI = "https://doi.org/10.5281/zenodo.1234"


def items(**changes):
    rows = {f"i{n}": {"item": f"i{n}", "prompt": f"Prompt {n}"} for n in range(6)}
    return [rows.get(name, {"item": name}) | cells for name, cells in (rows | changes).items()]


def test_a_release_has_the_figures_of_the_study_and_its_documents(load, tmp_path):
    provenance = {"image_kind": "synthetic", "image_licence": "CC0-1.0"}
    study = fill(load(items=items(i0=provenance), images=True, instructions="Be frank."))
    bundle = released(study, tmp_path, licence="CC-BY-4.0", authors=["A. One", "王 二"], note="Hi")

    results = pd.read_csv(bundle / "figures/results.csv").set_index(["metric", "pool"])["value"]
    for pool, answers in ANSWERS.items():
        alpha = krippendorff.alpha(answers, level_of_measurement="ordinal")
        assert results.sort_index()["krippendorff_alpha", pool].item() == pytest.approx(alpha)
    for line in (bundle / "SHA256SUMS").read_text().splitlines():
        digest, name = line.split("  ")
        assert hashlib.sha256((bundle / name).read_bytes()).hexdigest() == digest
    card = (bundle / "README.md").read_text()
    assert "| us |  | en | 3 | 18 | 0 |" in card
    assert "| Licence of the image | not stated (5) and CC0-1.0 (1) |" in card
    assert "simulated data" not in card
    assert "Be frank." in (bundle / "instructions.md").read_text()
    assert "Krippendorff" in (bundle / "method.md").read_text()
    cited = yaml.safe_load((bundle / "CITATION.cff").read_text())
    assert (cited["authors"][1], cited["license"]) == ({"name": "王 二"}, "CC-BY-4.0")
    # The judge says 1.5 of i3, where the us pool's mean is 14/3.
    failures = (bundle / "examples.md").read_text().split("furthest from us")[1]
    assert failures.split("#### ")[1].startswith("i3\n\n![The item's image](data/images/")

    study_file = bundle / "data/study.yaml"
    study_file.write_text(study_file.read_text().replace("name: taste", "name: again"))
    again = load_study(study_file).study
    assert again.spec.questions == study.spec.questions
    assert [i.images[0].digest for i in again.items.order_by("name")] == [
        i.images[0].digest for i in study.items.order_by("name")
    ]


def test_the_bundle_gives_what_the_study_gives_whatever_was_left_out(load, tmp_path):
    unsure = APPEAL | {"cannot_judge": True}
    digits = KIND | {"name": "size", "options": ["1", "2", "=3"]}
    study = load(items=3, questions=[unsure, digits], pools=pools(2))
    for pool, appeal, size in (("us", 1, "1"), ("us", 2, "2"), ("cn", 5, "=3"), ("cn", 4, "1")):
        rate(last := join(study, pool), appeal=appeal, size=size)
    exclude(last, reason="too fast")
    rate(join(study, "cn"), appeal="cannot_judge", size="2")
    order_extra_ratings(Access.of_command_line(study), question="appeal", items=1, ratings=2)
    for pool, appeal in (("us", 2), ("us", 3), ("cn", 5), ("cn", 3)):
        rate(join(study, pool), appeal=appeal, size="1")

    folder = released(study, tmp_path)
    frozen = Bundle(folder, read_manifest(folder)).inputs
    live = replace(report_input(study), resamples=frozen.resamples)
    pd.testing.assert_frame_equal(build_report(frozen).results, build_report(live).results)
    statuses = {row["status"] for row in rows_of(folder, "data/ratings.csv")}
    assert statuses == {"counted", "excluded", "extra"}
    [gap] = rows_of(folder, "figures/gaps.csv")
    assert float(gap["gap"]) == gaps_table(study)["gap"].item() == 1.5
    means = pd.read_csv(folder / "figures/with_excluded.csv").query("metric == 'mean'")
    assert means.query("question == 'appeal' and pool == 'cn'")["value"].item() == 4.5


def test_every_input_of_the_report_is_frozen():
    """A new field of ReportInput needs a place in the manifest, or in a table."""
    tables = {"ratings", "judgments", "items", "raters", "judges", "norms", "image"}
    by_question = {"scales", "level", "question_texts", "answer_labels"}
    frozen = {"title", *tables, *by_question, *AnalysisEntry.model_fields}
    on_the_dashboard_only = {"item_url"}
    assert {field.name for field in fields(ReportInput)} <= frozen | on_the_dashboard_only


def test_mlcroissant_loads_awkward_text_as_it_was_typed(load, tmp_path):
    awkward = '=1+1 <script>"x"</script>\n| ![a](b) \u202e'
    rows = [
        {"item": name, "prompt": awkward, "prompt.zh-Hans": "好", "菜 系": "NA", "response": "-1"}
        for name in ("007", "1e3")
    ]
    (tmp_path / "study").mkdir()
    for row, name in zip(rows, ("a.png", "b.jpg"), strict=True):
        row["image"] = name
        Image.new("RGB", (8, 8)).save(tmp_path / "study" / name)
    study = load(items=rows, pools=[{"name": "NA"}], title=awkward)
    for value in (2, 4):
        rate(join(study, "NA"), appeal=value)
    bundle = released(study, tmp_path, note=awkward, authors=["<b>{A}</b>"], url=DOI)

    dataset = mlcroissant.Dataset(bundle / "croissant.json")
    assert (dataset.metadata.ctx.issues.errors, dataset.metadata.url) == (set(), DOI)
    patterns = [each.includes[0] for each in dataset.metadata.file_sets]
    assert [len([*bundle.glob(pattern)]) for pattern in patterns] == [1, 1]
    loaded = {each.id: list(dataset.records(each.id)) for each in dataset.metadata.record_sets}
    assert {name: len(records) for name, records in loaded.items()} == {
        "items": 2,
        "ratings": 4,
        "raters": 2,
    }
    given = {(r["ratings/item"], r["ratings/pool"], r["ratings/value"]) for r in loaded["ratings"]}
    assert given == {(item, b"NA", value) for item in (b"007", b"1e3") for value in (b"2", b"4")}
    assert loaded["items"][0]["items/prompt"].decode() == awkward
    assert rows_of(bundle, "data/items.csv")[0]["prompt"] == "'" + awkward
    for name in ("README.md", "examples.md", "instructions.md", "report.html"):
        prose = [line for line in (bundle / name).read_text().split("\n") if line[:4] != "    "]
        assert not [line for line in prose if "<script>" in line or "<b>{A}" in line]
    assert verify_bundle(bundle).outcome == "verified"


def test_simulated_data_is_marked_in_every_document(load, tmp_path):
    bundle = released(fill(load(items=6), simulated=True), tmp_path)
    for name in ("README.md", "examples.md", "method.md", "report.html", "CITATION.cff"):
        assert "simulated" in (bundle / name).read_text().lower(), name
    croissant = json.loads((bundle / "croissant.json").read_text())
    assert ("simulated" in croissant["description"], croissant["url"]) == (True, "README.md")
    assert {row["simulated"] for row in rows_of(bundle, "data/ratings.csv")} == {"true"}
    assert json.loads((bundle / "manifest.json").read_text())["simulated"] is True


def test_a_benchmark_is_released_and_recomputed_and_item_changes_are_listed(load, tmp_path):
    said, meant = ["the cat sat on a mat", "we eat rice every day"], "the cat sat on the mat"
    rows = [
        {"item": f"i{n}", "prompt": "Translate", "response": text, "reference": meant}
        | {"system": "mt", "task": "translation", "language": "en"}
        for n, text in enumerate(said)
    ]
    first = released(load(items=rows), tmp_path)
    bleu = next(row for row in rows_of(first, "figures/benchmark.csv") if row["metric"] == "bleu")
    assert float(bleu["value"]) == pytest.approx(sacrebleu.corpus_bleu(said, [[meant] * 2]).score)
    assert verify_bundle(first).outcome == "verified"

    study = load(items=[rows[0] | {"reference": "a cat"}, rows[1] | {"item": "new"}])
    second = released(study, tmp_path)
    assert [list(row.values()) for row in rows_of(second, "data/item_changes.csv")] == [
        ["i0", "changed", "reference", meant, "a cat"],
        ["i1", "removed", "", "", ""],
        ["new", "added", "", "", ""],
    ]
    assert "since version 1: 1 added, 1 changed, 1 removed." in (second / "README.md").read_text()
    earlier = study.releases.get(version=1)
    assert read_manifest(second).previous.fingerprint == earlier.fingerprint
    with pytest.raises(ValueError, match="never changes"):
        earlier.save()
    with pytest.raises(ProtectedError):
        study.delete()

    default_storage.delete(study.releases.get(version=2).file.name)
    assert "Version 2 could not be read" in (released(study, tmp_path) / "README.md").read_text()


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({}, "nothing to release"),
        ({"by": ["rater"]}, "cannot be sliced by 'rater'"),
        ({"licence": "mine"}, "no licence 'mine'"),
        ({"authors": ["a\0b"]}, "control characters"),
        ({"note": "\ud800"}, "control characters"),
    ],
)
def test_a_refused_release_leaves_nothing(load, settings, details, message):
    study = load()
    with pytest.raises(InputError, match=message):
        make_release(Access.of_command_line(study), ReleaseDetails(**details))
    assert not study.releases.exists()
    assert not list(settings.MEDIA_ROOT.glob("releases/*"))
