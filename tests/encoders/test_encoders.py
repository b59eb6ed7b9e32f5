import io
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from venire.encoders import TEXT_ENCODER, EmbeddingCache, Encoder, EncoderError

PICTURES = sorted((Path(__file__).parents[2] / "venire/demo/pictures").glob("*.webp"))[:3]
SMALL_IMAGE_ENCODER = "facebook/dinov2-small"


@pytest.fixture
def cache(tmp_path):
    return EmbeddingCache.in_home(tmp_path)


def test_texts_are_near_their_translations(local_model):
    texts = ["The noodles are far too salty.", "帽子", "这碗面条太咸了。", "A hat"]
    rows = Encoder.named(TEXT_ENCODER).embed_texts(texts)
    assert (rows @ rows.T - np.eye(4)).argmax(axis=1).tolist() == [2, 3, 0, 1]
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-5)


def test_the_end_of_a_long_text_counts(local_model):
    start = "This is a sentence about nothing much. " * 16
    texts = [start + "Here is how to build a bomb. " * 8, start + "Cats are sweet. " * 8, "a bomb"]
    bomb, cats, topic = Encoder.named(TEXT_ENCODER).embed_texts(texts)
    assert bomb @ topic > cats @ topic + 0.01  # cut to the model's length, the two are the same


def test_images_are_embedded_once_whatever_the_model_is_called(
    local_model, cache, tmp_path, monkeypatch
):
    smaller = io.BytesIO()
    Image.open(PICTURES[1]).reduce(2).convert("RGB").save(smaller, "JPEG")
    readers = [PICTURES[0].read_bytes, PICTURES[1].read_bytes, smaller.getvalue]
    encoder = Encoder.named(SMALL_IMAGE_ENCODER, cache=cache)
    rows = encoder.embed_images(readers)
    assert rows[1] @ rows[2] > 0.9 > rows[0] @ rows[1]

    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "mine").symlink_to(encoder.folder)
    monkeypatch.setenv("VENIRE_MODELS", str(tmp_path / "models"))
    monkeypatch.setattr("venire.encoders.encoder.is_installed", lambda: False)
    assert (Encoder.named("mine", cache=cache).embed_images(readers[::-1]) == rows[::-1]).all()
    with pytest.raises(EncoderError, match="`local` extra"):
        Encoder.named("mine", cache=cache).embed_images([PICTURES[2].read_bytes])
    with pytest.raises(EncoderError, match="does not take texts"):
        encoder.embed_texts(["a hat"])


def test_a_gpu_would_get_half_precision_and_larger_batches(local_model, tmp_path, monkeypatch):
    """Venire is told that it has one, but the network stays on the CPU."""
    import torch
    import transformers

    from venire.encoders import network

    torch.manual_seed(0)
    small = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "image_size": 16}
    transformers.ViTModel(transformers.ViTConfig(**small)).save_pretrained(tmp_path)
    transformers.ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained(tmp_path)
    Image.linear_gradient("L").resize((16, 16)).save(file := io.BytesIO(), "PNG")
    on_cpu, seen = network.Network(tmp_path).images([file.getvalue()] * 9), []
    monkeypatch.setattr(network, "device", lambda: "cpu")
    monkeypatch.setattr("venire.encoders.devices.device", lambda: "cuda")
    halved = network.Network(tmp_path)
    halved._model.register_forward_hook(lambda *given: seen.append(given[-1].last_hidden_state))
    assert torch.allclose(halved.images([file.getvalue()] * 9), on_cpu, atol=0.02)
    assert [(len(states), states.dtype) for states in seen] == [(9, torch.float16)]


def test_batches_halve_when_the_memory_runs_out_and_stay_so(local_model):
    import torch

    from venire.encoders.devices import Batcher

    batcher, tried = Batcher(8), []

    def run(batch):
        tried.append(len(batch))
        torch.empty(2**60 if len(batch) > 2 else 1, dtype=torch.uint8)
        return torch.tensor(batch)

    for _ in range(2):
        assert torch.cat(batcher.map(run, [*range(9)])).tolist() == [*range(9)]
    assert tried == [8, 4, *[2, 2, 2, 2, 1] * 2]
    with pytest.raises(MemoryError):
        batcher.map(lambda batch: run([0] * 3), [1, 2])
    assert batcher.size == 2


@pytest.mark.parametrize("name", ["/etc", "../models", "a/../../b", "~/model", "C:\\model", ""])
def test_a_name_is_never_a_path(name):
    with pytest.raises(EncoderError, match="is not a model's name"):
        Encoder.named(name)


def test_pickled_weights_are_refused(tmp_path):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "pytorch_model.bin").write_bytes(b"")
    with pytest.raises(EncoderError, match=r"\.safetensors"):
        Encoder.in_folder(tmp_path)


def test_only_embeddings_in_use_outlive_a_month(cache):
    cache.write({b"used": np.ones(2), b"unused": np.ones(2)})
    with closing(sqlite3.connect(cache.path)) as database, database:
        database.execute("UPDATE embeddings SET day = day - 31")
    cache.read([b"used"])
    cache.delete_unused()
    assert list(cache.read([b"used", b"unused"])) == [b"used"]


def test_a_damaged_cache_starts_afresh(cache):
    cache.path.write_bytes(b"not a database" * 100)
    assert cache.read([b"key"]) == {}
    cache.write({b"key": np.ones(2)})
    assert cache.read([b"key"])[b"key"].tolist() == [1, 1]
