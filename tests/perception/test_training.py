import shutil
from importlib.util import find_spec

import pytest

from tests.support.scenes import run_command, write_scenes
from tests.support.services import missing
from venire.judges.providers import open_provider
from venire.judges.providers.base import SetupError
from venire.perception.questions import SCORE, score_request
from venire.perception.training.plan import VARIANTS, TrainingPlan, TrainingSettings
from venire.problems import InputError


@pytest.fixture(scope="module")
def torch(local_model):
    if not find_spec("peft"):
        missing("the `train` extra (make local)")
    import torch

    return torch


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training") / "scenes"
    return folder, write_scenes(folder, count=2)


@pytest.fixture(scope="module")
def _tiny_model(torch, local_model, tmp_path_factory):
    """SmolVLM's architecture and processor, with few and random weights."""
    import transformers

    config = transformers.AutoConfig.from_pretrained(local_model)
    small = {"hidden_size": 12, "intermediate_size": 12, "num_hidden_layers": 2}
    config.vision_config.update(small | {"num_attention_heads": 1})
    config.text_config.update(small | {"num_attention_heads": 3, "head_dim": 4})
    config.text_config.initializer_range = 0.3
    folder = tmp_path_factory.mktemp("models")
    torch.manual_seed(0)
    transformers.AutoModelForImageTextToText.from_config(config).save_pretrained(folder / "tiny")
    transformers.AutoProcessor.from_pretrained(local_model).save_pretrained(folder / "tiny")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VENIRE_MODELS", str(folder))
        yield


def weights_in(folder):
    from safetensors.torch import load_file

    return load_file(folder / "adapter_model.safetensors")


def test_training_never_shows_a_held_out_image(scenes):
    plan = TrainingPlan(scenes[1], TrainingSettings("m", "grpo", 20, 1e-4, 0))
    shown = {case.name for step in range(20) for case, _ in plan.batch(step)}
    assert shown == {case.name for case in scenes[1] if case.split == "train"}


@pytest.mark.parametrize("method", ["grpo", "ranking"])
def test_each_loss_teaches_the_right_order_and_no_taste_for_a_style(torch, method):
    from venire.perception.training.losses import LOSSES, expected_scores

    def learnt(tells_apart, start):
        logits = torch.tensor(start, dtype=torch.float32).requires_grad_()
        optimiser, generator = torch.optim.Adam([logits], 0.2), torch.Generator().manual_seed(0)
        for _ in range(60):
            optimiser.zero_grad()
            LOSSES[method](logits.log_softmax(-1)[tells_apart], generator).backward()
            optimiser.step()
        return dict(zip(VARIANTS, expected_scores(logits[tells_apart]).tolist(), strict=True))

    sees = learnt([0, 1, 2, 3, 4], [[0] * 5] * 5)
    assert min(sees["correct"], sees["fluent_correct"]) > 1 + sees["wrong"]
    assert min(sees["wrong"], sees["fluent_wrong"]) > 0.5 + sees["broken"]
    # This one sees only the style, and starts with a taste for the plain.
    blind = learnt([0, 1, 0, 1, 2], [[0, 0, 0, 1, 2], [0, 2, 1, 0, 0], [0] * 5])
    assert blind["correct"] == pytest.approx(blind["fluent_wrong"], abs=0.3)


def whole(model, state, code):
    """The probability of the score's digit, and of no digit after it."""
    space, digit = model.usual_spelling(code)
    ends = 1 - state.after((space, digit))[model.extends_number].sum()
    return float(state.after()[space] * state.after((space,))[digit] * ends)


@pytest.mark.usefixtures("_tiny_model")
def test_a_stopped_run_ends_with_the_same_weights_and_judges_as_it_learnt(
    torch, scenes, monkeypatch
):
    from venire.judges.providers.adapters import model_source
    from venire.judges.providers.local.model import Model
    from venire.perception.training import trainer
    from venire.perception.training.policy import Policy

    monkeypatch.setattr(trainer, "STEPS_PER_CHECKPOINT", 2)
    plan, steps = TrainingPlan(scenes[1], TrainingSettings("tiny", "ranking", 4, 0.05, 0)), []
    unbroken = weights_in(folder := trainer.train(plan, lambda *_: None))
    shutil.rmtree(folder)

    def stop_once(_label, done, _total):
        steps.append(done)
        if steps == [1, 2, 3]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trainer.train(plan, stop_once)
    with pytest.raises(SetupError, match="no finished adapter"):
        open_provider("local", plan.name)
    resumed = weights_in(trainer.train(plan, stop_once))
    assert steps == [1, 2, 3, 3, 4]
    assert all(torch.equal(resumed[name], weights) for name, weights in unbroken.items())

    # One pass over a tree of prompts agrees with the provider, which reads each by itself.
    case, policy = scenes[1][0], Policy(model_source("tiny"), 0)
    requests = [score_request("", text, case.image.for_model()) for text in case.responses.values()]
    untrained = policy.log_probabilities(requests).softmax(-1)
    for name, weights in policy.weights.items():
        weights.data.copy_(resumed[name.replace(".default", "")])
    trained, model = (
        policy.log_probabilities(requests).softmax(-1),
        Model(model_source("tiny"), folder),
    )
    with torch.inference_mode():
        states = (model.reader.read([model.prompt(request)])[0] for request in requests)
        judged = torch.tensor([[whole(model, state, code) for code in "12345"] for state in states])
    assert torch.allclose(judged / judged.sum(-1, keepdim=True), trained, atol=1e-4)
    assert not torch.allclose(untrained, trained, atol=1e-2)


@pytest.mark.usefixtures("_tiny_model")
def test_a_step_that_runs_out_of_memory_gets_the_same_gradient_in_parts(torch, scenes, tmp_path):
    from venire.perception.training.trainer import _Run

    plan, lengths = TrainingPlan(scenes[1], TrainingSettings("tiny", "grpo", 4, 0.05, 0)), []

    def gradient(room):
        def allocate(_layer, _arguments, given):
            lengths.append(given["inputs_embeds"].shape[1])
            torch.empty(2**60 if lengths[-1] > room else 1, dtype=torch.uint8)

        run = _Run(plan, tmp_path)
        run._policy.adapted.get_decoder().register_forward_pre_hook(allocate, with_kwargs=True)
        run.step()
        return torch.cat([weights.grad.flatten() for weights in run._policy.weights.values()])

    whole = gradient(room=10**6)
    assert whole.abs().max() > 1e-3
    assert torch.allclose(gradient(room=lengths[0] - 1), whole, atol=1e-5)
    with pytest.raises(InputError, match="not enough memory"):
        gradient(room=0)


@pytest.mark.parametrize("name", ["trained/../../secret", "/etc", "../up"])
def test_an_adapters_name_cannot_leave_the_folder_of_models(torch, name):
    with pytest.raises(SetupError, match=r"is a path|no finished adapter"):
        open_provider("local", name)


@pytest.mark.django_db
def test_real_steps_move_the_weights_and_a_study_can_use_the_adapter_as_a_judge(
    torch, scenes, load, run, monkeypatch, tmp_path
):
    monkeypatch.setenv("VENIRE_MODELS", str(tmp_path / "models"))
    model = run_command("train", scenes[0], "--steps=2").stdout.strip()
    weights = weights_in(tmp_path / "models" / model.removeprefix("local/"))
    # LoRA's B matrices start at zero.
    moved = [bool(each.any()) for name, each in weights.items() if "lora_B" in name]
    assert moved == [True] * 20 * 7

    items = [{"item": "i", "response": "It is green."}]
    question = SCORE.model_dump(mode="json", exclude_unset=True) | {"type": "likert"}
    keys = {"pools": [{"name": "us"}], "judges": [{"name": "trained", "model": model}]}
    judgment = run(load(items=items, questions=[question], **keys)).judgments.get()
    assert (judgment.status, judgment.method) == ("answered", "logits")
    assert judgment.prompt == score_request("", "It is green.", b"").text
