"""Runs an encoder's network with transformers."""

import io
import json
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from PIL import Image

from venire.encoders.devices import Batcher, batch_size, device, precision
from venire.encoders.sources import POOLING, TEXT_LENGTH

MAX_TOKENS = 512
MAX_CHARACTERS = 20_000  # of one text; the rest is not read

_one_at_a_time = threading.Lock()  # a web server's threads share the networks


def embed(folder: Path, fingerprint: str, kind: str, contents: Sequence[bytes]) -> np.ndarray:
    """Returns a row of length 1 for each image file, or for each text in UTF-8."""
    with _one_at_a_time, torch.inference_mode():
        network = _load(folder, fingerprint)
        rows = network.images(contents) if kind == "images" else network.texts(contents)
    if not torch.isfinite(rows).all():
        raise ValueError("its output is not finite")
    return np.asarray(torch.nn.functional.normalize(rows).numpy())


def _rows(run: Callable[[Sequence[Any]], Any], inputs: Sequence[Any], batcher: Batcher) -> Any:
    return torch.cat(batcher.map(lambda batch: run(batch).float().cpu(), inputs))


class Network:
    def __init__(self, folder: Path) -> None:
        transformers.logging.disable_progress_bar()
        self._folder = folder
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity_error()  # or it lists every weight of an unused head
        try:
            model, loading = transformers.AutoModel.from_pretrained(
                folder,
                dtype=precision(),
                trust_remote_code=False,
                use_safetensors=True,
                output_loading_info=True,
            )
        finally:
            transformers.logging.set_verbosity(verbosity)
        # Missing weights are drawn at random, and would give other embeddings at each start.
        if missing := [key for key in loading["missing_keys"] if "pooler" not in key]:
            raise ValueError(f"its files lack the weights {missing[0]}")
        self._model = model.to(device()).eval()
        self._has_two_towers = hasattr(model, "get_text_features")
        self._image_batcher = Batcher(batch_size(cpu=8, gpu=64))
        self._text_batcher = Batcher(batch_size(cpu=32, gpu=64))

    def images(self, files: Sequence[bytes]) -> Any:
        return _rows(self._image_batch, files, self._image_batcher)

    def texts(self, contents: Sequence[bytes]) -> Any:
        parts = self._tokenizer(
            [content.decode()[:MAX_CHARACTERS] for content in contents],
            truncation=True,
            max_length=self._max_tokens,
            return_overflowing_tokens=True,
        )
        tokens, owners = parts["input_ids"], torch.tensor(parts["overflow_to_sample_mapping"])
        rows = _rows(self._text_batch, tokens, self._text_batcher)
        rows *= torch.tensor([len(part) for part in tokens])[:, None]
        return torch.zeros(len(contents), rows.shape[1]).index_add(0, owners, rows)

    def _image_batch(self, files: Sequence[bytes]) -> Any:
        images = [Image.open(io.BytesIO(file)).convert("RGB") for file in files]
        inputs = self._image_processor(images=images, return_tensors="pt")
        inputs = inputs.to(self._model.device, self._model.dtype)
        if self._has_two_towers:
            return self._model.get_image_features(**inputs).pooler_output
        states = self._model(**inputs).last_hidden_state
        if states.ndim == 4:  # a convolutional network's map
            return states.mean((2, 3))
        return torch.cat([states[:, 0], states[:, 1:].mean(1)], 1)

    def _text_batch(self, tokens: Sequence[list[int]]) -> Any:
        # SigLIP reads its last position, and was trained on texts padded to the full length.
        full = {"padding": "max_length", "max_length": self._max_tokens}
        inputs = self._tokenizer.pad(
            {"input_ids": tokens},
            return_tensors="pt",
            padding_side="right",
            **(full if self._has_two_towers else {"return_attention_mask": True}),
        ).to(self._model.device)
        if self._has_two_towers:
            return self._model.get_text_features(**inputs).pooler_output
        states, mask = self._model(**inputs).last_hidden_state.float(), inputs["attention_mask"]
        pooling = self._settings(POOLING)
        if pooling.get("pooling_mode_cls_token"):
            return states[:, 0]
        if pooling.get("pooling_mode_lasttoken"):
            return states[range(len(states)), mask.sum(1) - 1]
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)

    @cached_property
    def _image_processor(self) -> Any:
        return transformers.AutoImageProcessor.from_pretrained(
            self._folder, trust_remote_code=False
        )

    @cached_property
    def _tokenizer(self) -> Any:
        return transformers.AutoTokenizer.from_pretrained(self._folder, trust_remote_code=False)

    @cached_property
    def _max_tokens(self) -> int:
        config = getattr(self._model.config, "text_config", self._model.config)
        return min(
            self._settings(TEXT_LENGTH).get("max_seq_length") or MAX_TOKENS,
            getattr(config, "max_position_embeddings", MAX_TOKENS),
            self._tokenizer.model_max_length,
            MAX_TOKENS,
        )

    def _settings(self, name: str) -> Any:
        path = self._folder / name
        return json.loads(path.read_bytes()) if path.is_file() else {}


@lru_cache(maxsize=2)  # one for images and one for texts
def _load(folder: Path, fingerprint: str) -> Network:
    return Network(folder)
