"""Getting prompts and their images into the network."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from PIL import Image

from venire.encoders.devices import batch_size
from venire.judges.providers.base import Request
from venire.judges.providers.local.attention import attend_in_blocks
from venire.judges.providers.local.images import ImageEncoder
from venire.judges.providers.local.state import State, Tokens
from venire.judges.providers.local.tree import Batch, Branch, Place, Places

# Beginnings of prompts that stay in memory: the system prompt and a question's demonstrations.
CACHED_BEGINNINGS = 12
# A common beginning of this many tokens is read first. A pass with no mask is faster and smaller.
LONG_BEGINNING = 512
# A reply that is written takes as much of a batch's room as so many tokens of a prompt.
ROOM_FOR_WRITING = 64


@dataclass(frozen=True, eq=False)
class Prompt:
    request: Request
    chat: str
    answers: Sequence[Tokens]
    """The ways to spell each code."""
    places: Places = ()
    examples: Places = ()
    """The first places, up to the item: the system prompt and the demonstrations."""

    @property
    def images(self) -> list[bytes]:
        return [image for _, _, shown in self.request.turns() for image in shown]


class WholeReader:
    """Reads one prompt at a time, whole. It works with any model."""

    tokens_at_once = 0
    """How many tokens a batch of several prompts may have."""

    def __init__(self, processor: Any, tokenizer: Any, network: Any) -> None:
        self._processor, self._tokenizer, self._network = processor, tokenizer, network

    def prepare(self, prompt: Prompt, without_item: str) -> Prompt:
        """Adds what `read` needs. `without_item` is the same chat with an empty question."""
        return prompt

    def batches(self, prompts: Sequence[Prompt]) -> Iterator[list[Prompt]]:
        """Yields the prompts that are to be read together."""
        return ([prompt] for prompt in prompts)

    def read(self, prompts: Sequence[Prompt]) -> Sequence[State | Branch]:
        """Returns the state after each prompt."""
        return [State(self._network).feed(**self._inputs(prompt)) for prompt in prompts]

    def _inputs(self, prompt: Prompt) -> Any:
        options = {"text": prompt.chat, "add_special_tokens": False, "return_tensors": "pt"}
        if self._processor is self._tokenizer:  # the model takes no images
            return {"input_ids": self._processor(**options)["input_ids"].to(self._network.device)}
        opened = [Image.open(io.BytesIO(image)) for image in prompt.images]
        inputs = self._processor(images=opened or None, **options)
        return inputs.to(self._network.device, self._network.dtype)


class SharingReader(WholeReader):
    """Reads many prompts in one pass, and only once the beginning that several of them share.

    It needs a model in which every layer attends to all that the mask allows.
    """

    MODEL_TYPES = (*ImageEncoder.MODEL_TYPES, "llama", "mistral", "qwen2", "qwen3")

    @classmethod
    def can_read(cls, config: Any) -> bool:
        has_window = getattr(config.get_text_config(), "sliding_window", None)
        return config.model_type in cls.MODEL_TYPES and not has_window

    def __init__(self, processor: Any, tokenizer: Any, network: Any, folder: Path) -> None:
        super().__init__(processor, tokenizer, network)
        attend_in_blocks(network)
        sees_images = network.config.model_type in ImageEncoder.MODEL_TYPES
        self._encoder = ImageEncoder(processor, network, folder) if sees_images else None
        # A CPU gains little from a longer pass, and a run that is stopped would wait for it.
        self.tokens_at_once = batch_size(cpu=512, gpu=4096)
        self._after_examples = lru_cache(CACHED_BEGINNINGS)(
            lambda places: self._feed(State(network), places)
        )

    def prepare(self, prompt: Prompt, without_item: str) -> Prompt:
        places = self.places(prompt.chat, prompt.images)
        shared = _common_length(places[:-1], self.places(without_item, prompt.images))
        return replace(prompt, places=places, examples=places[:shared])

    def batches(self, prompts: Sequence[Prompt]) -> Iterator[list[Prompt]]:
        # In this order, each prompt follows the one that it has the most in common with.
        ordered = sorted(prompts, key=lambda prompt: (prompt.examples, prompt.places))
        for _, alike in groupby(ordered, key=lambda prompt: prompt.examples):
            yield from self._divide([*alike])

    def read(self, prompts: Sequence[Prompt]) -> Sequence[State | Branch]:
        first, start = prompts[0].places, self._after_examples(prompts[0].examples)
        common = min(_common_length(first, prompt.places[:-1]) for prompt in prompts)
        if common - start.length >= LONG_BEGINNING:
            start = self._feed(start, first[start.length : common])
        batch = Batch(start, self.embeddings)
        branches = [batch.branch(prompt.places[start.length :]) for prompt in prompts]
        for prompt, branch in zip(prompts, branches, strict=True):
            for tokens in _beginnings(prompt.answers):  # or each would take a pass of its own
                batch.want(branch, tokens)
        return branches

    def places(self, chat: str, images: Sequence[bytes]) -> Places:
        encoder = self._encoder
        text = encoder.with_places(chat) if encoder else chat
        tokens = self._tokenizer.encode(text, add_special_tokens=False)
        if not encoder:
            return tuple(map(Place, tokens))
        parts = ((image, part) for image in images for part in range(encoder.tokens_per_image))
        return tuple(Place(t, *next(parts)) if t == encoder.token else Place(t) for t in tokens)

    def embeddings(self, places: Sequence[Place]) -> Any:
        ids = torch.tensor([[place.token for place in places]], device=self._network.device)
        embeddings = self._network.get_input_embeddings()(ids)
        pictured = {index: place for index, place in enumerate(places) if place.image}
        if self._encoder and pictured:
            encoded = self._encoder.encode(place.image for place in pictured.values())
            rows = torch.stack([encoded[place.image][place.part] for place in pictured.values()])
            embeddings[0, [*pictured]] = rows.to(embeddings)
        return embeddings

    def _feed(self, start: State, places: Places) -> State:
        return start.feed(inputs_embeds=self.embeddings(places)) if places else start

    def _divide(self, prompts: list[Prompt]) -> Iterator[list[Prompt]]:
        """Yields sorted prompts in batches. A batch's common beginning takes none of its room."""
        batch: list[Prompt] = []
        tokens = common = 0
        for prompt in prompts:
            whole = len(prompt.places) + (len(_beginnings(prompt.answers)) or ROOM_FOR_WRITING)
            shared = _common_length(batch[-1].places, prompt.places) if batch else 0
            tokens, common = tokens + whole - shared, min(common, shared)
            shown = {tuple(each.request.images) for each in (*batch, prompt)}
            too_many_images = self._encoder and len(shown) > self._encoder.batcher.size
            if batch and (too_many_images or tokens - common > self.tokens_at_once):
                yield batch
                batch = []
            if not batch:
                tokens, common = whole, len(prompt.places)
            batch.append(prompt)
        yield batch


def _beginnings(answers: Sequence[Tokens]) -> list[Tokens]:
    return sorted({answer[: n + 1] for answer in answers for n in range(len(answer))})


def _common_length(one: Places, other: Places) -> int:
    differences = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
