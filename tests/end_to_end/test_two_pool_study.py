import json
import re

import krippendorff
import numpy as np
import pytest
from scipy import stats

from tests.support.small_images import link_with_small_images
from tests.support.studies import pools, write_study
from tests.support.visitor import Visitor

# Each annotator's answers to items 0 to 3.
ANSWERS = {"us": [[5, 4, 2, 1], [4, 4, 1, 2]], "cn": [[1, 3, 5, 2], [2, 2, 5, 3]]}


def rate_in_chromium(browser, link, answers, javascript):
    page = browser.new_context(java_script_enabled=javascript).new_page()
    page.goto(link)
    page.click("form button")
    for _ in answers:
        item = int(page.inner_text(".prompt").split()[1])
        page.check(f'[name=appeal][value="{answers[item]}"]')
        page.click("#answers button")
        page.get_by_text(f"Prompt {item}").wait_for(state="hidden")
    page.wait_for_url("**/finish/")
    page.context.close()


@pytest.mark.usefixtures("postgres_url", "redis_url")
def test_people_rate_a_model_judges_and_the_report_compares_them(
    installation, browser, local_model
):
    link_with_small_images(local_model, installation.folder / "home" / "models" / "smol")
    judges = [{"name": "smol", "model": "local/smol"}]
    installation.run(
        "load", write_study(installation.folder, images=True, pools=pools(2), judges=judges)
    )
    server, worker = installation.serve(), installation.start("worker")
    for pool, link in installation.links().items():
        for answers in ANSWERS[pool]:
            rate_in_chromium(browser, link, answers, javascript=pool == "us")

    page = browser.new_page()
    page.goto(re.search(r"Sign in: (\S+)", server.log.read_text())[1])
    page.goto(f"{server.url}/studies/taste/judges/")
    page.get_by_role("button", name="Run on all items").click()
    engineer = Visitor({"Authorization": f"Token {installation.run('token').stdout.strip()}"})

    def table(name):
        response = engineer.open(f"{server.url}/api/v1/studies/taste/{name}/")
        return json.loads(response.text)["results"]

    page.get_by_text("4 of 4 answers").wait_for(timeout=240_000)
    assert worker.poll() is None

    by_annotator = {}
    for row in sorted(table("ratings"), key=lambda row: row["item"]):
        by_annotator.setdefault((row["pool"], row["rater"]), []).append(row["value"])
    assert sorted((pool, values) for (pool, _), values in by_annotator.items()) == sorted(
        (pool, values) for pool in ANSWERS for values in ANSWERS[pool]
    )

    judgments = sorted(table("judgments"), key=lambda row: row["item"])
    for row in judgments:
        shares = json.loads(row["probabilities"])
        assert row["value"] == pytest.approx(sum(int(point) * p for point, p in shares.items()))
        assert (row["method"], row["simulated"]) == ("logits", False)
        assert row["valid_mass"] > 0.5
        assert "Appealing?" in row["prompt"]
    model = np.array([row["value"] for row in judgments])

    means = {pool: np.mean(answers, axis=0) for pool, answers in ANSWERS.items()}
    expected = {("pearson", "cn", "us", ""): stats.pearsonr(means["cn"], means["us"])[0]}
    for pool, answers in ANSWERS.items():
        alpha = krippendorff.alpha(answers, level_of_measurement="ordinal")
        expected["krippendorff_alpha", pool, "", ""] = alpha
        expected["mae", pool, "", "smol"] = np.abs(model - means[pool]).mean()
    results = {
        (r["metric"], r["pool"], r["versus"], r["judge"]): r["value"] for r in table("results")
    }
    assert {key: results[key] for key in expected} == pytest.approx(expected)

    page.get_by_role("link", name="Report").click()
    page.wait_for_url("**/report/")
    shown = page.text_content("main").replace("−", "-")
    assert all(f"{figure:.2f}" in shown for figure in expected.values())
