"""Fits from real encoders. The ratings are simulated."""

import io
import random
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from tests.support.fitted import rate_items
from tests.support.model_server import completion
from tests.support.scenes import run_command
from tests.support.studies import pools
from venire.encoders import Encoder, EncoderError
from venire.fitting import load_judge
from venire.judges.conditions.held_out import held_out_items
from venire.problems import InputError

pytestmark = pytest.mark.django_db(transaction=True)

PICTURES = sorted((Path(__file__).parents[2] / "venire/demo/pictures").glob("*.webp"))
FOODS = "bread rice cheese soup mango beef tofu cake salad curry tea honey garlic butter sushi"
ANIMALS = "wolf eagle horse shark rabbit snake camel spider whale monkey frog owl bear bee deer"
WORDS = [*FOODS.split(), *ANIMALS.split()]


@pytest.fixture(autouse=True)
def _own_cache(local_model, settings, tmp_path):
    settings.HOME = tmp_path


def test_a_judge_fitted_on_english_reads_chinese_and_doubts_another_subject(load, tmp_path):
    study = load(items=[{"item": f"i{n}", "prompt": word} for n, word in enumerate(WORDS)])
    rate_items(study, "us", [5] * 15 + [1] * 15)
    rate_items(study, "cn", [2] * 15 + [4] * 15)
    run_command("fit", "taste", "--encoder", "texts", "--out", tmp_path / "taste.venire")
    new = ["面条", "狮子", "Section 4(b) of the lease lapses unless the tenant objects in writing."]
    table = load_judge(tmp_path / "taste.venire").score(pd.DataFrame({"prompt": new}))
    assert (table["value"][:4] > 3).tolist() == [True, False, False, True]
    assert ["unlike" in note for note in table["note"]] == [False] * 4 + [True] * 2


def test_near_duplicates_under_other_names_do_not_inflate_a_fit(load, tmp_path):
    prompts = [form.format(word) for word in WORDS for form in ("the {}", "The {}.", "the {}!")]
    items = [{"item": f"i{n}", "prompt": prompt} for n, prompt in enumerate(prompts)]
    study, draw = load(items=items, pools=pools(quota=1)[:1]), random.Random(0)
    rate_items(study, "us", [answer for _ in WORDS for answer in [draw.randint(1, 5)] * 3])
    run_command("fit", "taste", "--encoder", "texts")
    figures = study.fits.get().card["rows"][0]["held_out"]
    assert (figures["groups"] <= len(WORDS), figures["beats_control"]) == (True, False)


def test_near_duplicates_of_what_a_judge_was_shown_are_left_out(load, run, model_server):
    prompts = [form.format(word) for word in WORDS for form in ("the {}", "The {}.")]
    items = [{"item": f"i{n}", "prompt": prompt} for n, prompt in enumerate(prompts)]
    judges = [{"name": "shown", "model": "openai/m", "demonstrations": "us"}]
    study = load(items=items, judges=judges, pools=pools(quota=1)[:1])
    rate_items(study, "us", [5] * 30 + [1] * 30)
    model_server.answer = lambda body: completion("3")
    run(study)
    run_command("fit", "taste", "--encoder", "texts", "--from", "shown")
    shown = {int(name[1:]) // 2 for name in held_out_items(study)["shown"]}
    judged = study.judges.get(name="fitted-us").judgments.values_list("item__name", flat=True)
    assert {int(name[1:]) // 2 for name in judged} == set(range(30)) - shown


def test_a_fit_from_a_folder_reads_only_the_images_and_needs_that_very_model(load, tmp_path):
    (tmp_path / "study").mkdir()
    items = []
    for n, picture in enumerate(PICTURES[:20]):
        image = Image.open(picture).convert("RGB").resize((56, 56))
        (image.convert("L") if n % 2 else image).save(tmp_path / "study" / f"{n}.png")
        items.append({"item": f"i{n}", "image": f"{n}.png", "prompt": f"Give {5 - n % 2 * 4}."})
    study = load(items=items, pools=pools(quota=1)[:1])
    rate_items(study, "us", [5, 1] * 10)
    # The real model, set to see 56 pixels, at a sixteenth of the cost.
    (folder := tmp_path / "model").mkdir()
    for file in Encoder.named("facebook/dinov2-small").folder.glob("*.*"):
        if file.name == "preprocessor_config.json":
            (folder / file.name).write_text(
                file.read_text().replace("224", "56").replace("256", "56")
            )
        else:
            (folder / file.name).symlink_to(file.resolve())
    run_command("fit", "taste", "--encoder", folder, "--out", file := tmp_path / "taste.venire")
    assert study.fits.get().card["rows"][0]["learned_from"] == ["the images"]

    scored = run_command("score", file, tmp_path / "study" / "items.csv").stdout
    values = pd.read_csv(io.StringIO(scored))["value"]
    assert values[::2].min() > values[1::2].max()
    copy = folder.rename(tmp_path / "moved")
    with pytest.raises(EncoderError, match="--encoder"):
        load_judge(file).score([{"image": PICTURES[0]}])
    judge = load_judge(file, encoders=[copy])
    again = judge.score([{"image": Image.open(tmp_path / "study" / "0.png")}, {"prompt": "None"}])
    assert again["value"][0] == pytest.approx(values[0], abs=1e-3)
    assert again["note"][1] == "it has no image"
    with pytest.raises(InputError, match="Item '1': an image is corrupt"):
        judge.score([{"image": b"not an image"}])
