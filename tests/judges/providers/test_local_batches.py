"""A local model's batches, with small networks of random weights."""

from dataclasses import replace

import pytest

from venire.judges.batches import Batch, StoppedError
from venire.judges.calls import ModelCall
from venire.judges.models import Call
from venire.judges.providers import open_provider
from venire.judges.providers.base import CallError, Example, Request

SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "head_dim": 8}
SMALL |= {"num_attention_heads": 2, "num_key_value_heads": 1, "initializer_range": 0.5}
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}assistant:"


def network_of(family, vocabulary, **settings):
    import torch
    import transformers

    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, vocab_size=vocabulary, **SMALL, **settings)
    return transformers.AutoModelForCausalLM.from_config(config).eval()


@pytest.fixture(scope="module")
def provider(local_model, tmp_path_factory):
    """A Llama whose tokens are single characters."""
    import tokenizers
    import transformers

    letters = ["?", *map(chr, range(32, 63)), *map(chr, range(64, 123))]
    splitter = tokenizers.Tokenizer(
        tokenizers.models.BPE({c: n for n, c in enumerate(letters)}, [], unk_token="?")
    )
    splitter.decoder = tokenizers.decoders.Fuse()
    folder = tmp_path_factory.mktemp("models")
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=splitter)
    tokenizer.chat_template = TEMPLATE
    tokenizer.save_pretrained(folder / "letters")
    network_of("llama", len(letters)).save_pretrained(folder / "letters")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VENIRE_MODELS", str(folder))
        yield open_provider("local", "letters")


@pytest.fixture
def on_pass(provider):
    """Has a function called with each pass's tokens, before the network reads them."""
    embedding, hooks = provider._model.network.get_input_embeddings(), []
    yield lambda see: hooks.append(
        embedding.register_forward_pre_hook(lambda _, given: see(given[0][0].tolist()))
    )
    for hook in hooks:
        hook.remove()


def questions(count):
    return [Request(f"Dish {n}{'!' * n} Tasty?", codes=["1", "10"]) for n in range(count)]


def ask_all(provider, requests):
    outcomes = {
        index: each for ready in provider.ask_many(requests) for index, each in ready.items()
    }
    return [outcomes[index] for index in range(len(requests))]


def assert_same(replies, expected):
    for reply, other in zip(replies, expected, strict=True):
        assert (reply.text, reply.ending, reply.usage) == (other.text, other.ending, other.usage)
        assert reply.code_probabilities == pytest.approx(other.code_probabilities, abs=2e-5)


@pytest.mark.parametrize("family", ["llama", "mistral", "qwen2", "qwen3"])
def test_each_text_of_a_batch_is_predicted_as_by_a_plain_pass(local_model, family):
    import torch

    from venire.judges.providers.local.readers import SharingReader
    from venire.judges.providers.local.state import State
    from venire.judges.providers.local.tree import Batch, Place

    network = network_of(family, 20, sliding_window=None)
    reader, texts = SharingReader(None, None, network, None), [(3, 4, 5), (3, 4), (6,), (3, 4, 5)]

    def plain(*tokens):
        return network(torch.tensor([[1, 2, *tokens]])).logits[0, -1].softmax(-1)

    with torch.inference_mode():
        batch = Batch(State(network).feed(input_ids=torch.tensor([[1, 2]])), reader.embeddings)
        branches = [batch.branch([*map(Place, text)]) for text in texts]
        for text, branch in zip(texts, branches, strict=True):
            assert torch.allclose(branch.after(), plain(*text), atol=1e-5)
            assert torch.allclose(branch.after((5, 7)), plain(*text, 5, 7), atol=1e-5)
            assert torch.allclose(branch.advance(5).after(), plain(*text, 5), atol=1e-5)
    assert SharingReader.can_read(network.config)
    network.config.sliding_window = 2
    assert not SharingReader.can_read(network.config)


def test_a_batch_gives_the_replies_that_prompts_read_whole_give(provider, monkeypatch):
    from venire.judges.providers.local.readers import WholeReader

    model, long = provider._model, Request("So. " * 140, codes=["1", "2"])
    requests = [
        *questions(3),
        *(Request("Go on.", max_tokens=4 + n, temperature=1, sample=n) for n in range(2)),
        *(replace(each, examples=[Example("Soup?", [], "1")]) for each in questions(2)),
        long,
        replace(long, text=f"{long.text}And?"),
    ]
    together = ask_all(provider, requests)
    tokenizer = model._tokenizer
    monkeypatch.setattr(model, "reader", WholeReader(tokenizer, tokenizer, model.network))
    assert_same(together, ask_all(provider, requests))
    assert together[3].text[:4] != together[4].text[:4]


@pytest.mark.parametrize("opening", [{"examples": [Example("@", [], "1")]}, {"system_prompt": "@"}])
def test_what_comes_before_the_item_is_read_once_for_all_batches(provider, on_pass, opening):
    [mark], passes = provider._model._tokenizer.encode("@"), []
    on_pass(passes.append)
    for request in questions(2):
        provider.ask(replace(request, **opening))
    assert sum(tokens.count(mark) for tokens in passes) == 1


def test_attention_skips_most_of_the_other_prompts_of_a_pass(provider, on_pass, monkeypatch):
    import torch

    attend, pairs, passes = torch.nn.functional.scaled_dot_product_attention, [], []

    def counting(query, key, *rest, **options):
        pairs.append(query.shape[2] * key.shape[2])
        return attend(query, key, *rest, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", counting)
    on_pass(passes.append)
    ask_all(provider, [Request(f"{n} " * 40, codes=["1"]) for n in range(5)])
    assert (longest := max(map(len, passes))) > 400
    assert sum(pairs) / SMALL["num_hidden_layers"] < longest**2 / 2


def test_a_gpu_would_get_half_precision_and_longer_passes(provider, monkeypatch):
    """Venire is told that it has one, but the network stays on the CPU."""
    import torch

    from venire.judges.providers.adapters import model_source
    from venire.judges.providers.local import model

    passes = [*provider.ask_many(questions(30))]
    monkeypatch.setattr("venire.encoders.devices.device", lambda: "cuda")
    monkeypatch.setattr(model, "device", lambda: "cpu")
    monkeypatch.setattr(provider, "_model", model.Model(model_source("letters")))
    [replies] = provider.ask_many(questions(30))
    assert (provider._model.network.dtype, len(passes) > 1) == (torch.bfloat16, True)
    for number, reply in (pair for ready in passes for pair in ready.items()):
        assert replies[number].code_probabilities == pytest.approx(
            reply.code_probabilities, rel=0.3
        )


def test_a_batch_is_halved_for_memory_and_a_bad_item_fails_alone(provider, on_pass, monkeypatch):
    import torch

    requests, [bad], passes = questions(6), provider._model._tokenizer.encode("#"), []
    expected = ask_all(provider, requests)
    monkeypatch.setattr(provider._model.reader, "tokens_at_once", 256)

    def fail(tokens):
        passes.append(len(tokens))
        torch.empty(2**60 if len(tokens) > 80 else 1, dtype=torch.uint8)
        if bad in tokens:
            raise ValueError("a bad token")

    on_pass(fail)
    assert_same(ask_all(provider, requests), expected)
    assert max(passes) > 80
    passes.clear()
    assert_same(ask_all(provider, requests), expected)
    assert max(passes) <= 80, "a size that failed is not tried again"
    provider._model.reader.tokens_at_once = 256
    more = [replace(requests[0], text=text) for text in ("Dish 2#", "Dish 3" + "." * 80)]
    *replies, refused, too_long = ask_all(provider, [*requests, *more])
    assert_same(replies, expected)
    assert isinstance(refused, CallError)
    assert "a bad token" in str(refused)
    assert "not enough memory" in str(too_long)


@pytest.mark.django_db
def test_a_run_asks_in_batches_and_can_stop_between_passes(provider, monkeypatch):
    from venire.judges.engine import Engine

    requests, sizes, engines = questions(30), [], []
    expected = ask_all(provider, requests)
    answer, run = type(provider)._answer, Engine.run

    def counting(self, batch):
        sizes.append(len(batch))
        if len(batch) > 1 and not stopped.interrupted.is_set():
            stopped.interrupted.set()
            assert engines[0]._ending.wait(30)
        return answer(self, batch)

    def steps(request):
        return (yield [ModelCall("local/letters", request)])[0]

    monkeypatch.setattr(type(provider), "_answer", counting)
    monkeypatch.setattr(Engine, "run", lambda self, *a: engines.append(self) or run(self, *a))
    stopped = Batch()
    with pytest.raises(StoppedError):
        stopped.results("judge", map(steps, requests), 1, lambda _: None)
    assert sizes[0] == 1 < sizes[-1]  # a model's first call goes alone
    assert Call.objects.count() == Call.objects.filter(runner="").count() == sum(sizes) < 30
    assert_same(Batch().results("judge", map(steps, requests), 1, lambda _: None), expected)
    assert sum(sizes) == 30
