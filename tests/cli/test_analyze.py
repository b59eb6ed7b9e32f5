import csv
import io
import json
import os
import subprocess
import sys

import krippendorff
import pytest
from click.testing import CliRunner
from PIL import Image

from venire.cli import analyze as analyze_module
from venire.cli import venire

HEADER = "item,rater,pool,question,value\n"
SCORES = [[1, 2, 3, 3, 1, 2], [1, 3, 3, 2, 1, 2], [2, 2, 3, 3, 1, 1]]  # a row per rater
KEYS = ("question", "metric", "pool", "versus", "judge")
REAL_SETS = [
    "memes",
    "silhouettes",
    "generated-images",
    "offensiveness",
    "review-stars",
    "prompt-quality",
]


def lines(spell=str):
    return "".join(
        f"i{item},r{rater},us,q,{spell(score)}\n"
        for rater, scores in enumerate(SCORES)
        for item, score in enumerate(scores)
    )


@pytest.fixture
def save(tmp_path):
    def save(content, name="ratings.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def run(*arguments):
    arguments = ["analyze", "--resamples", "20", *map(str, arguments)]
    return CliRunner().invoke(venire, arguments, catch_exceptions=False)


def results(*arguments):
    outcome = run(*arguments, "--format", "csv")
    assert outcome.exit_code == 0, outcome.stderr
    return list(csv.DictReader(io.StringIO(outcome.stdout)))


def alpha(*arguments):
    return next(row for row in results(*arguments) if row["metric"] == "krippendorff_alpha")


def reference_alpha(level):
    return pytest.approx(krippendorff.alpha(SCORES, level_of_measurement=level))


@pytest.mark.parametrize("name", REAL_SETS)
def test_real_ratings_give_the_reference_figures(real_data, name):
    folder = real_data / name
    expected = json.loads((folder / "expected.json").read_text())
    arguments = [folder / "ratings.csv", "--level", expected["level"]]
    for table in ("judges", "items"):
        if (folder / f"{table}.csv").exists():
            arguments += [f"--{table}", folder / f"{table}.csv"]
    figures = {tuple(map(row.get, KEYS)): row["value"] for row in results(*arguments)}
    assert expected["results"]
    for row in expected["results"]:
        assert float(figures[tuple(map(row.get, KEYS))]) == pytest.approx(row["value"], abs=1e-6)


def test_published_norms_give_the_correlations_of_their_means(real_data):
    expected = json.loads((real_data / "silhouettes" / "expected.json").read_text())["results"]
    rows = results(real_data / "silhouettes" / "norms.csv", "--level", "interval")
    figures = {tuple(map(row.get, KEYS)): row["value"] for row in rows}
    for row in expected:
        assert float(figures[tuple(map(row.get, KEYS))]) == pytest.approx(row["value"], abs=1e-6)


def test_labels_take_the_order_that_is_given(save):
    path = save(HEADER + lines({1: "meh", 2: "fine", 3: "ace"}.get))
    assert float(alpha(path, "--labels", "meh,fine,ace")["value"]) == reference_alpha("ordinal")
    assert float(alpha(path, "--labels", "q=meh,fine,ace")["value"]) == reference_alpha("ordinal")
    assert float(alpha(path)["value"]) == reference_alpha("nominal")


def test_a_level_leaves_unordered_labels_nominal_beside_numbers(save):
    labelled = lines({1: "soup", 2: "cake", 3: "rice"}.get).replace(",q,", ",dish,")
    rows = results(save(HEADER + lines() + labelled), "--level", "interval")
    alphas = {r["question"]: float(r["value"]) for r in rows if r["metric"] == "krippendorff_alpha"}
    assert alphas == {"q": reference_alpha("interval"), "dish": reference_alpha("nominal")}


def test_reading_options_reach_the_reader(save):
    content = "图片;评分人;国家;问题;分数\n" + lines(lambda score: f"{score}#0").replace(",", ";")
    path = save((content.replace("#", ",") + "i0;r9;us;q;99\n").encode("gb18030"))
    columns = "item=图片,rater=评分人,pool=国家,question=问题,value=分数"
    row = alpha(path, "--columns", columns, "--encoding", "gb18030", "--missing", "99")
    assert float(row["value"]) == reference_alpha("ordinal")


def test_several_surveys_are_analysed_as_one(save):
    header = 'Timestamp,"Soup, hot",Rice,Pie,Tea,Bun,"Ice, cold"\n'
    paths = [
        str(save(header + "1/2/2025 10:00," + ",".join(map(str, scores)), f"r{rater}.csv"))
        for rater, scores in enumerate(SCORES)
    ]
    columns = "item=header,rater=file,value=Soup, hot..Ice, cold"
    assert float(alpha(*paths, "--columns", columns)["value"]) == reference_alpha("ordinal")
    mistyped = CliRunner().invoke(venire, ["analyze", *paths, "--columns", "r9.csv:item=header"])
    assert '"r9.csv" should be ratings, judges' in mistyped.output


def test_means_between_a_scales_points_can_be_analysed(save):
    path = save(HEADER + lines(lambda score: score + 0.5))
    row = alpha(path, "--scale", "1-5", "--level", "interval")
    assert float(row["value"]) == reference_alpha("interval")


def test_a_further_column_slices(save):
    rows = [f"{line},{'odd' if int(line[1]) % 2 else 'even'}\n" for line in lines().splitlines()]
    path = save("item,rater,pool,question,value,Kind\n" + "".join(rows))
    assert {row["slice"] for row in results(path, "--by", "kind")} == {"", "Kind=odd", "Kind=even"}


@pytest.mark.parametrize("report_format", ["text", "csv", "json", "html"])
def test_notices_go_to_standard_error_and_the_report_to_out(save, tmp_path, report_format):
    path = save(HEADER + lines() + "i0,r9,us,q,\n")
    outcome = run(path, "--format", report_format, "--out", tmp_path / "report")
    assert (outcome.exit_code, outcome.stdout) == (0, "")
    assert "row 20" in outcome.stderr
    report = (tmp_path / "report").read_text(encoding="utf-8")
    assert "ippendorff" in report
    assert str(tmp_path) not in report


@pytest.mark.parametrize(
    "content", ["a,r,us,q,1\nb,r,us,q,2\n", "a,r,us,q,4\na,s,us,q,4\nb,r,us,q,4\nb,s,us,q,4\n"]
)
def test_one_rater_or_constant_answers_give_a_reason_in_place_of_alpha(save, content):
    row = alpha(save(HEADER + content))
    assert row["value"] == ""
    assert row["note"]


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("", [], "is empty"),
        (HEADER, [], "has no ratings"),
        (HEADER + "a,r,us,q,7\n", ["--scale", "1-5"], "row 2"),
        (HEADER + "a,r,us,q,meh\n", ["--level", "ordinal"], "cannot be analysed"),
        (HEADER + lines(), ["--scale", "5-1"], "rising points"),
        (HEADER + lines(), ["--scale", "other=1-5"], 'no question "other"'),
        (HEADER + lines(), ["--scale", "1-3", "--labels", "a,b"], "do not fit"),
        (HEADER + lines(), ["--columns", "rater"], "rater=WorkerId"),
        (HEADER + lines(), ["--by", "colour"], 'No column "colour"'),
    ],
)
def test_a_mistake_is_a_message(save, content, arguments, message):
    outcome = run(save(content), *arguments)
    assert outcome.exit_code != 0
    assert message in outcome.stderr


def test_judgments_given_as_ratings_are_pointed_to_their_option(save):
    outcome = run(save("item,judge,question,value\na,gpt,appeal,3\n"))
    assert "analyse them with --judges" in outcome.stderr


def test_the_report_never_overwrites_its_ratings(save):
    path = save(HEADER + lines())
    assert "would overwrite" in run(path, "--out", path).stderr
    assert path.read_text() == HEADER + lines()


def test_images_come_only_from_the_item_tables_folder(save, tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    for name in ("outside.png", "study/inside.png"):
        Image.new("RGB", (4, 4)).save(tmp_path / name)
    table = f"item,image\ni0,inside.png\ni1,../outside.png\ni2,{tmp_path / 'outside.png'}\n"
    sources, build = [], analyze_module.build_report
    monkeypatch.setattr(analyze_module, "build_report", lambda s: sources.append(s) or build(s))
    results(save(HEADER + lines()), "--items", save(table, "study/items.csv"))
    images = [sources[0].image(f"i{n}") for n in range(4)]
    assert images == [(tmp_path / "study/inside.png").read_bytes(), None, None, None]


def test_it_needs_no_installation_and_no_utf8_locale(save, tmp_path):
    home = tmp_path / "home"
    environment = {"VENIRE_HOME": str(home), "LC_ALL": "C", "PYTHONUTF8": "0"}
    path = save(HEADER + lines().replace("us", "中国"))
    command = [sys.executable, "-m", "venire", "analyze", path, "--resamples", "20"]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)
    assert "中国" in done.stdout.decode()
    assert not home.exists()


def test_a_guessed_scale_is_said_until_it_is_given(save):
    path = save(HEADER + lines())
    assert 'guessed for "q" (ordinal, 3 points, 1 to 3)' in run(path, "--format", "csv").stderr
    assert "guessed" in run(path).stdout
    assert "guessed" not in run(path, "--scale", "1-5").output
