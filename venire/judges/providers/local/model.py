"""Scoring answers and writing replies with a model in memory."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from django.conf import settings
from safetensors import SafetensorError

from venire.encoders.devices import device, precision
from venire.judges.providers.base import Request, SetupError, turns_with_system
from venire.judges.providers.local.readers import Prompt, SharingReader, WholeReader
from venire.judges.providers.local.state import State, Tokens
from venire.judges.providers.local.tree import Branch

# The reply is begun for the model: small ones often write this first, and then answer.
LEAD_IN = "Answer:"
# A spelling less likely than this is not worth a pass of its own.
NEGLIGIBLE = 2e-5


class Writing:
    """A reply that is being written, of at most `limit` tokens."""

    def __init__(
        self, state: State | Branch, limit: int, temperature: float = 0, seed: int = 0
    ) -> None:
        self.state, self.limit, self._temperature = state, limit, temperature
        self._generator = torch.Generator().manual_seed(seed)
        self.tokens: list[int] = []

    def next_token(self) -> int:
        following = self.state.after()
        if not self._temperature:
            return int(following.argmax())
        weights = (following.log() / self._temperature).softmax(-1)
        return int(torch.multinomial(weights, 1, generator=self._generator))


class Model:
    def __init__(self, source: str, adapter: Path | None = None) -> None:
        config = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False)
        self.sees_images = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
        if self.sees_images:
            # One tile an image: splitting costs many times more, and small models gain little.
            self._processor = transformers.AutoProcessor.from_pretrained(
                source, do_image_splitting=False, trust_remote_code=False
            )
            self._tokenizer = self._processor.tokenizer
            kind = transformers.AutoModelForImageTextToText
        else:
            self._tokenizer = self._processor = transformers.AutoTokenizer.from_pretrained(
                source, trust_remote_code=False
            )
            kind = transformers.AutoModelForCausalLM
        if not self._processor.chat_template:
            raise ValueError("It has no chat template. Use the model's instruction-tuned variant.")
        # A language model that was not made in float16 can overflow in it.
        half = torch.float16 if config.dtype == torch.float16 else torch.bfloat16
        network = kind.from_pretrained(source, dtype=precision(half), trust_remote_code=False)
        if adapter:
            import peft

            network = peft.PeftModel.from_pretrained(network, adapter).merge_and_unload()
        self.network = network.to(device()).eval()
        parts = (self._processor, self._tokenizer, network)
        self.reader = (
            SharingReader(*parts, settings.HOME / "encoded-images")
            if SharingReader.can_read(network.config)
            else WholeReader(*parts)
        )
        self._spellings = lru_cache(1024)(self._spell)
        self._control = {
            index: token.content
            for index, token in self._tokenizer.added_tokens_decoder.items()
            if token.special
        }
        pieces = self._tokenizer.batch_decode([[index] for index in range(len(self._tokenizer))])
        self.extends_number = _matching(pieces, r"\d")
        self._extends_word = _matching(pieces, r" *\w")

    def prompt(self, request: Request) -> Prompt:
        lead_in = LEAD_IN if request.codes else ""
        prompt = Prompt(request, self.chat(request, lead_in), self._spellings(*request.codes))
        bare = replace(request, text="", images=())
        return self.reader.prepare(prompt, self.chat(bare, lead_in))

    def chat(self, request: Request, lead_in: str) -> str:
        messages = []
        for role, text, shown in turns_with_system(request):
            words = f"{lead_in} {text}".strip() if role == "assistant" else text
            words = self._as_plain_text(words)
            parts = [*({"type": "image"} for _ in shown), {"type": "text", "text": words}]
            messages.append({"role": role, "content": parts if self.sees_images else words})
        chat = self._processor.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False
        )
        if lead_in and chat.rstrip().endswith("<think>"):
            chat += "</think>\n\n"  # or the answer would be scored as the start of a draft
        if lead_in:
            chat += lead_in if chat[-1].isspace() else f" {lead_in}"
        return str(chat)

    def usual_spelling(self, code: str) -> Tokens:
        """Returns the code's tokens as they follow the lead-in and a space."""
        return next(each for each in self._spellings(code) if self.decode([*each]) != code)

    def score(self, start: State | Branch, code: str) -> float:
        """Returns the probability that the whole answer is `code`, however it is spelled.

        Whole, because a space can be a token of its own, `1` also starts `10`, and `A` also
        starts `A picture of`.
        """
        extends = self.extends_number if code.isdigit() else self._extends_word
        wide = "".join(unicodedata.lookup(f"FULLWIDTH {unicodedata.name(char)}") for char in code)
        total = 0.0
        for tokens in self._spellings(code, wide):
            probability = 1.0
            for place, token in enumerate(tokens):
                probability *= float(start.after(tokens[:place])[token])
                if probability < NEGLIGIBLE and tokens[: place + 1] not in start.predictions:
                    break
            else:
                total += probability * (1 - float(start.after(tokens)[extends].sum()))
        return total

    def write(self, writings: Sequence[Writing]) -> None:
        """Writes the replies in step, so that those of a batch share each pass."""
        going = [writing for writing in writings if writing.limit]
        while going:
            chosen = [(writing, writing.next_token()) for writing in going]
            going = []
            for writing, token in chosen:
                if token not in self._control:
                    writing.tokens.append(token)
                    if len(writing.tokens) < writing.limit:
                        writing.state = writing.state.advance(token)
                        going.append(writing)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def _as_plain_text(self, text: str) -> str:
        """Breaks up control tokens, so that an item's text cannot steer the tokenizer."""
        for control in self._control.values():
            text = text.replace(control, f"{control[0]}\u200b{control[1:]}")
        return text

    def _spell(self, *answers: str) -> list[Tokens]:
        # Encoded after the lead-in, since some tokenizers put a space before a lone word.
        lead = self._tokenizer.encode(LEAD_IN, add_special_tokens=False)
        encoded = (
            self._tokenizer.encode(LEAD_IN + space + spelling, add_special_tokens=False)
            for space in ("", " ")
            for spelling in answers
        )
        return sorted({tuple(each[len(lead) :]) for each in encoded if each[: len(lead)] == lead})


@contextmanager
def explaining_load_errors(name: str) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, ImportError, AttributeError, SafetensorError) as error:
        if isinstance(error, ImportError) and error.name == "peft":
            raise SetupError(
                "An adapter needs Venire's `train` extra. In the repository, run:"
                " pip install '.[train]'"
            ) from error
        cause = " ".join(str(error).split())[:1000]
        if re.search(r"(?i)torchvision|num2words", cause):
            raise SetupError(
                f"{name!r} needs torchvision or num2words, which are in Venire's `vision` extra."
                " In the repository, run: pip install '.[vision]'"
            ) from error
        raise SetupError(f"{name!r} cannot be loaded as a chat model: {cause}") from error


def _matching(pieces: Sequence[str], pattern: str) -> Any:
    starts = re.compile(pattern).match
    return torch.tensor([i for i, piece in enumerate(pieces) if starts(piece)])
