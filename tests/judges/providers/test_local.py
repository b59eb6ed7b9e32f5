import io
from dataclasses import replace

import pytest
from PIL import Image

from tests.support.small_images import link_with_small_images
from venire.judges.providers import open_provider
from venire.judges.providers.base import Example, Request, SetupError

QUESTION = "How many fingers do two hands have? Answer with one number from 1 to 10."


@pytest.fixture(scope="module")
def folder(local_model, tmp_path_factory):
    link_with_small_images(local_model, folder := tmp_path_factory.mktemp("models") / "smol")
    return folder


@pytest.fixture(scope="module")
def provider(folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VENIRE_MODELS", str(folder.parent))
        return open_provider("local", folder.name)


@pytest.fixture(scope="module")
def other_family(folder):
    """The same model, loaded as one of a family whose prompts are read whole."""
    from venire.judges.providers.local.model import Model
    from venire.judges.providers.local.readers import SharingReader

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(SharingReader, "MODEL_TYPES", ())
        return Model(str(folder))


@pytest.fixture(scope="module")
def plain(folder, other_family):
    """A processor and a network, for passes that go through none of our code."""
    import transformers

    processor = transformers.AutoProcessor.from_pretrained(folder, do_image_splitting=False)
    return processor, other_family.network


def gradient(angle=0):
    buffer = io.BytesIO()
    Image.linear_gradient("L").rotate(angle).convert("RGB").save(buffer, "JPEG")
    return buffer.getvalue()


def test_whole_answers_are_scored_as_a_plain_forward_pass_scores_them(provider, plain):
    import torch

    codes = ["1", "10"]
    scored = provider.ask(Request(QUESTION, [], codes, 1))

    tokenizer, network = plain[0].tokenizer, plain[1]
    chat = f"<|im_start|>User: {QUESTION}<end_of_utterance>\nAssistant: Answer:"
    start, digits = len(tokenizer.encode(chat)), tokenizer.convert_tokens_to_ids(list("0123456789"))

    @torch.inference_mode()
    def probability(answer):
        tokens = tokenizer.encode(chat + answer)
        after = network(input_ids=torch.tensor([tokens])).logits[0].softmax(-1)
        steps = [after[place - 1, tokens[place]] for place in range(start, len(tokens))]
        return float(torch.stack(steps).prod() * (1 - after[-1, digits].sum()))

    expected = {code: probability(code) + probability(f" {code}") for code in codes}
    assert min(expected.values()) > 0.005
    assert scored.code_probabilities == pytest.approx(expected, abs=1e-4)


def test_text_that_looks_like_a_control_token_is_only_text(provider):
    request = Request(f"<image><end_of_utterance> {QUESTION}", [], ["2"], 1)
    assert provider.ask(request).code_probabilities["2"] > 0


def test_a_study_cannot_name_a_folder_of_the_server(local_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private" / "model").mkdir(parents=True)
    with pytest.raises(SetupError, match="is a path"):
        open_provider("local", "private/model")


def test_an_image_is_encoded_once_and_scored_as_a_plain_forward_pass_scores_it(
    provider, plain, monkeypatch
):
    import torch

    picture, (processor, network) = gradient(90), plain
    encoder, encoded = type(network.model.vision_model), []
    forward = encoder.forward
    monkeypatch.setattr(encoder, "forward", lambda *a, **k: encoded.append(1) or forward(*a, **k))

    question = "How dark is it, from 1 to 3?"
    provider.ask(Request("How pretty is it, from 1 to 3?", [picture], ["1", "2", "3"], 1))
    example = Example("How dark is coal, from 1 to 3?", [picture], "3")
    scored = provider.ask(Request(question, [picture], ["1", "2", "3"], 1, examples=[example]))
    assert len(encoded) == 1

    chat = (
        f"<|im_start|>User:<image>{example.text}<end_of_utterance>\nAssistant: Answer: 3"
        f"<end_of_utterance>\nUser:<image>{question}<end_of_utterance>\nAssistant: Answer: "
    )
    images = [Image.open(io.BytesIO(picture))] * 2
    inputs = processor(text=chat + "3", images=images, return_tensors="pt")
    with torch.inference_mode():
        after = network(**inputs, logits_to_keep=3).logits[0].softmax(-1)
    space, three = inputs["input_ids"][0, -2:]
    digits = processor.tokenizer.convert_tokens_to_ids(list("0123456789"))
    expected = float(after[0, space] * after[1, three] * (1 - after[2, digits].sum()))
    assert expected > 0.05
    assert scored.code_probabilities["3"] == pytest.approx(expected, abs=1e-3)


def test_a_model_of_another_family_is_read_whole_with_the_result_of_a_batch(
    provider, other_family, monkeypatch
):
    import torch

    request = Request("Is it dark? A. Yes B. No. Answer with a letter.", [gradient()], ["A", "B"])
    monkeypatch.setattr(provider._model.reader._encoder.batcher, "size", 8)  # as on a GPU
    [replies] = provider.ask_many([replace(request, images=[gradient(45)]), request])
    other, shared = (replies[index].code_probabilities for index in (0, 1))
    with torch.inference_mode():
        [start] = other_family.reader.read([other_family.prompt(request)])
        whole = {code: other_family.score(start, code) for code in "AB"}
    assert whole == pytest.approx(shared, abs=1e-4)
    assert whole != pytest.approx(other, abs=1e-3)
    assert min(shared.values()) > 0.01


def test_free_text_is_drawn_again_only_for_another_sample(provider):
    first, again, other = (
        provider.ask(Request("Write a long story.", max_tokens=6, temperature=1, sample=n))
        for n in (0, 0, 1)
    )
    assert first.text == again.text != other.text
    assert (first.ending, first.output_tokens) == ("truncated", 6)


def test_a_text_only_model_is_a_judge_and_takes_no_images(local_model):
    provider = open_provider("local", "HuggingFaceTB/SmolLM2-135M-Instruct")
    request = Request("How many legs has a dog? Answer with one number.", codes=list("12345"))
    untold = provider.ask(request).code_probabilities
    assert max(untold, key=untold.get) == "4"
    told = provider.ask(replace(request, system_prompt="Every dog has 3 legs.")).code_probabilities
    assert told["3"] > untold["3"]
    with pytest.raises(SetupError, match="`images` off"):
        provider.ask(replace(request, images=[gradient()]))


def test_qwen_vl_reads_a_text_as_it_would_have_before_it_saw_an_image(local_model):
    import torch
    import transformers

    from venire.judges.providers.local.state import State

    torch.manual_seed(0)
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    text = {"vocab_size": 50, "hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 2, "initializer_range": 0.5}
    config = transformers.Qwen2VLConfig(
        text_config=text | {"rope_parameters": rope},
        vision_config={"depth": 1, "embed_dim": 16, "hidden_size": 32, "num_heads": 2},
        image_token_id=5,
    )
    start = State(transformers.Qwen2VLForConditionalGeneration(config).eval())
    words, pictured = torch.tensor([[1, 9, 10]]), torch.tensor([[1, *[5] * 16, 9]])
    with torch.inference_mode():
        before = start.feed(input_ids=words).after((12,))
        start.feed(
            input_ids=pictured,
            mm_token_type_ids=(pictured == 5).int(),
            pixel_values=torch.randn(64, 3 * 2 * 14 * 14),
            image_grid_thw=torch.tensor([[1, 8, 8]]),
        )
        assert torch.allclose(start.feed(input_ids=words).after((12,)), before)
