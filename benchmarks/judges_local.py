"""The local provider against plain transformers with padded batches.

    python -m benchmarks.judges_local [--model NAME] [--items N] [--questions N] [--personas N]

A model that takes images gets one with each item, and any other a review of 20 to 90 words. Each
persona is a judge of its own, which is asked after the one before it has finished.
"""

import argparse
import io
import os
import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import django
import torch
import transformers
from PIL import Image

import venire
from venire.encoders.devices import device

PERSONAS = ["", "adults in the United States", "adults in mainland China"]
QUALITIES = ["appealing", "familiar", "festive", "expensive"]
CODES = ["1", "2", "3", "4", "5"]
WORDS = "the soup was warm and we had rice with fish but service felt slow on a busy night"
TARGET_DIFFERENCE = 1e-3  # in float32

Case = tuple[str, list[bytes]]


def prompt(persona: str, review: str, quality: str) -> str:
    who = f"You are one of these people: {persona}. Answer from their point of view.\n\n"
    return (
        f"{who * bool(persona)}{review}How many points out of 5 do you give this for being"
        f" {quality}? Answer with one number from 1 to 5."
    )


def make_items(count: int, with_images: bool) -> list[Case]:
    if not with_images:
        rng = random.Random(0)
        reviews = (rng.choices(WORDS.split(), k=rng.randint(20, 90)) for _ in range(count))
        return [(f"Review: {' '.join(words)}.\n\n", []) for words in reviews]
    items = []
    for path in sorted((Path(venire.__file__).parent / "demo/pictures").iterdir())[:count]:
        Image.open(path).convert("RGB").save(buffer := io.BytesIO(), "JPEG")
        items.append(("", [buffer.getvalue()]))
    return items


def clock() -> float:
    """CPU time, or on a GPU the wall clock once its work is done."""
    if device() == "cpu":
        return time.process_time()
    torch.cuda.synchronize()
    return time.perf_counter()


class Plain:
    """Passes that go through none of Venire's code, on the same network."""

    def __init__(self, model: str, network: Any, with_images: bool) -> None:
        self._network, self._with_images = network, with_images
        network.get_decoder().set_attn_implementation("sdpa")
        self._processor = transformers.AutoProcessor.from_pretrained(
            model, do_image_splitting=False
        )
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        self._tokenizer.padding_side = "left"

    @torch.inference_mode()
    def shares(self, cases: list[Case]) -> tuple[Any, float]:
        """Returns the answers' shares, and the time of the one pass over the prompts.

        These models write a digit with or without a space before it, so two places are read.
        Venire leaves out a `1` that goes on to be `10`. The steps that do so here are not timed.
        """
        started = clock()
        images = [[Image.open(io.BytesIO(image)) for image in shown] for _, shown in cases]
        inputs = self._processor(
            text=[self._chat(text) for text, _ in cases],
            **({"images": images} if self._with_images else {}),
            add_special_tokens=False,
            padding=True,
            return_tensors="pt",
        ).to(self._network.device)
        mask = inputs["attention_mask"]
        positions = (mask.cumsum(1) - 1).clamp(min=0)
        output = self._network(**inputs, position_ids=positions, logits_to_keep=2, use_cache=True)
        before, after = output.logits.float().softmax(-1).unbind(1)
        seconds = clock() - started

        to_ids = self._tokenizer.convert_tokens_to_ids
        space, codes, digits = inputs["input_ids"][0, -1], to_ids(CODES), to_ids([*"0123456789"])
        name = "cache" if "cache" in output else "past_key_values"
        ends = []
        for spaces in (1, 0):
            length = mask.shape[1] - 1 + spaces
            for code in codes:
                if extra := output[name].get_seq_length() - length:
                    output[name].crop(-extra)
                further = self._network(
                    input_ids=torch.full_like(mask[:, :1], code),
                    attention_mask=torch.cat([mask[:, :length], mask[:, -1:]], 1),
                    position_ids=positions[:, -1:] + spaces,
                    **{name: output[name]},
                )
                ends.append(1 - further.logits[:, -1].float().softmax(-1)[:, digits].sum(-1))
        spaced, bare = torch.stack(ends, 1).split(len(codes), 1)
        whole = before[:, codes] * bare + before[:, space, None] * after[:, codes] * spaced
        return (whole / whole.sum(1, keepdim=True)).cpu(), seconds

    def _chat(self, text: str) -> str:
        parts = [{"type": "image"}, {"type": "text", "text": text}]
        turn = {"role": "user", "content": parts if self._with_images else text}
        chat = self._processor.apply_chat_template(
            [turn], add_generation_prompt=True, tokenize=False
        )
        return f"{chat}{'' if chat[-1].isspace() else ' '}Answer: "


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    started = clock()
    return work(), clock() - started


def main(model: str, items: int, questions: int, personas: int, batches: list[int]) -> int:
    from venire.judges.providers import open_provider
    from venire.judges.providers.base import Request

    provider = open_provider("local", model)
    network, with_images = provider._model.network, provider._model.sees_images
    provider.ask(Request(prompt("", "", "warm"), codes=CODES))  # the first pass reads the weights
    made = make_items(items, with_images)
    judges = [
        [(prompt(persona, text, q), shown) for text, shown in made for q in QUALITIES[:questions]]
        for persona in PERSONAS[:personas]
    ]

    def ask(cases: list[Case]) -> list[list[float]]:
        requests, scores = [Request(*case, CODES) for case in cases], {}
        for start in range(0, len(requests), provider.requests_at_once):
            for ready in provider.ask_many(requests[start : start + provider.requests_at_once]):
                scores |= {start + n: reply.code_probabilities for n, reply in ready.items()}
        return [[*scores[n].values()] for n in range(len(requests))]

    scores, ours = timed(lambda: torch.tensor([row for cases in judges for row in ask(cases)]))
    print(f"{len(scores)} prompts on {device()}. Venire: {ours:.1f} s.")
    plain, is_missed = Plain(model, network, with_images), False
    for size in batches:
        parts = [cases[n : n + size] for cases in judges for n in range(0, len(cases), size)]
        expected, seconds = zip(*map(plain.shares, parts), strict=True)
        difference = float((scores / scores.sum(1, keepdim=True) - torch.cat(expected)).abs().max())
        print(
            f"Plain batches of {size}: {sum(seconds):.1f} s, {sum(seconds) / ours:.2f} times as"
            f" long. The probabilities differ by {difference:.1e} at most."
        )
        is_missed |= sum(seconds) < ours or difference > TARGET_DIFFERENCE
    return int(is_missed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--items", type=int, default=8)
    parser.add_argument("--questions", type=int, default=4, choices=range(1, 5))
    parser.add_argument("--personas", type=int, default=1, choices=range(1, 4))
    parser.add_argument("--batches", type=int, nargs="+", default=[8], help="the plain sizes")
    with tempfile.TemporaryDirectory() as home:  # so that no image is encoded yet
        os.environ.update(VENIRE_HOME=home, DJANGO_SETTINGS_MODULE="venire.platform.settings")
        django.setup()
        raise SystemExit(main(**vars(parser.parse_args())))
