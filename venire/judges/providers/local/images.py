"""Turning images into a language model's embeddings, once each."""

import hashlib
import io
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from venire.encoders.devices import Batcher, batch_size


class ImageEncoder:
    """It needs a model that turns an image into a fixed number of ordinary embeddings."""

    MODEL_TYPES = ("idefics3", "smolvlm")

    def __init__(self, processor: Any, network: Any, folder: Path) -> None:
        self._processor, self._network = processor, network
        self.token = network.config.image_token_id
        self._mark = processor.tokenizer.convert_ids_to_tokens(self.token)
        blank = processor(
            text=self._mark, images=[Image.new("RGB", (64, 64))], add_special_tokens=False
        )
        self._places = processor.tokenizer.decode(blank["input_ids"][0])
        self.tokens_per_image = blank["input_ids"][0].count(self.token)
        # A CPU gains nothing from more, and a run that is stopped would have to wait for them.
        self.batcher = Batcher(batch_size(cpu=1, gpu=32))
        self._folder = folder / self._fingerprint()

    def with_places(self, chat: str) -> str:
        """Returns the chat with a token for each of its images' embeddings."""
        return chat.replace(self._mark, self._places)

    def encode(self, images: Iterable[bytes]) -> dict[bytes, Any]:
        """Encodes images. They are kept on disk, as the next judge needs them only much later."""
        encoded, missing = {}, []
        for image in dict.fromkeys(images):
            try:
                encoded[image] = load_file(self._path_of(image))["image"]
            except (OSError, SafetensorError):
                missing.append(image)
        new = chain.from_iterable(self.batcher.map(self._encode_batch, missing))
        return encoded | dict(zip(missing, new, strict=True))

    def _encode_batch(self, images: Sequence[bytes]) -> list[Any]:
        inputs = self._processor(
            text=self._mark * len(images),
            images=[Image.open(io.BytesIO(image)) for image in images],
            add_special_tokens=False,
            return_tensors="pt",
        ).to(self._network.device, self._network.dtype)
        output = self._network.model.get_image_features(
            inputs["pixel_values"], inputs.get("pixel_attention_mask"), return_dict=True
        ).pooler_output
        rows = torch.cat([*output]).cpu().split(self.tokens_per_image)
        for image, features in zip(images, rows, strict=True):
            with suppress(OSError, SafetensorError):  # a full disk only makes it slower
                self._folder.mkdir(parents=True, exist_ok=True)
                draft = (path := self._path_of(image)).with_suffix(f".{secrets.token_hex(4)}")
                save_file({"image": features.contiguous()}, draft)
                draft.replace(path)
        return [*rows]

    def _path_of(self, image: bytes) -> Path:
        return self._folder / hashlib.sha256(image).hexdigest()

    def _fingerprint(self) -> str:
        """Digests all that an encoding depends on: a name can come to mean other weights."""
        digest = hashlib.sha256(self._processor.image_processor.to_json_string().encode())
        digest.update(f"{transformers.__version__} {self._network.dtype}".encode())
        for part in (self._network.model.vision_model, self._network.model.connector):
            for weights in part.parameters():
                digest.update(weights.detach().flatten()[:256].float().cpu().numpy().tobytes())
        return digest.hexdigest()[:16]
