import pytest

from venire.judges.providers import open_provider
from venire.judges.providers.base import Request, SetupError

QUESTION = "How many fingers do two hands have? Answer with one number from 1 to 10."


def test_whole_answers_are_scored_as_a_plain_forward_pass_scores_them(local_model):
    import torch
    import transformers

    codes = ["1", "5", "10"]
    scored = open_provider("local", local_model).ask(Request(QUESTION, [], codes, 1))

    tokenizer = transformers.AutoTokenizer.from_pretrained(local_model)
    network = transformers.AutoModelForImageTextToText.from_pretrained(local_model, dtype="float32")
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


def test_text_that_looks_like_a_control_token_is_only_text(local_model):
    request = Request(f"<image><end_of_utterance> {QUESTION}", [], ["2"], 1)
    assert open_provider("local", local_model).ask(request).code_probabilities["2"] > 0


def test_a_study_cannot_name_a_folder_of_the_server(local_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private" / "model").mkdir(parents=True)
    with pytest.raises(SetupError, match="is a path"):
        open_provider("local", "private/model")
