"""A vision-language model run in this process by transformers."""

import copy
import io
import os
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from venire.judges.providers.base import CallError, Provider, Reply, Request, SetupError

# The reply is begun for the model: small ones often write this first, and then answer.
LEAD_IN = "Answer:"
REPLY_TOKENS = 8
NEGLIGIBLE = 1e-6


class LocalProvider(Provider):
    def __init__(self, model: str) -> None:
        self._model = _load(model)

    @torch.inference_mode()
    def ask(self, request: Request) -> Reply:
        try:
            start = self._model.read(request)
            return Reply(
                text=self._model.likeliest_reply(start, min(request.max_tokens, REPLY_TOKENS)),
                code_probabilities={code: self._model.score(start, code) for code in request.codes},
            )
        except (RuntimeError, ValueError) as error:
            raise CallError(f"The model failed on this item: {error}") from error


class Continuation:
    """The model's state after some tokens of a reply. Answers share their common beginnings."""

    def __init__(self, network: Any, inputs: Any) -> None:
        output = network(**inputs, use_cache=True, logits_to_keep=1)
        self._network, self._cache = network, output.past_key_values
        self._branches: dict[int, Continuation] = {}
        self.next_token = output.logits[0, -1].float().softmax(-1).cpu()

    def then(self, token: int) -> "Continuation":
        if token not in self._branches:
            inputs = {
                "input_ids": torch.tensor([[token]], device=self._network.device),
                "past_key_values": copy.deepcopy(self._cache),
            }
            self._branches[token] = Continuation(self._network, inputs)
        return self._branches[token]


class Model:
    def __init__(self, source: str) -> None:
        on_gpu = torch.cuda.is_available()
        # One tile an image: splitting costs many times more, and small models gain little.
        self.processor = transformers.AutoProcessor.from_pretrained(
            source, do_image_splitting=False, trust_remote_code=False
        )
        self.network = transformers.AutoModelForImageTextToText.from_pretrained(
            source, dtype="auto" if on_gpu else torch.float32, trust_remote_code=False
        )
        self.network.to("cuda" if on_gpu else "cpu").eval()
        self.tokenizer = self.processor.tokenizer
        self._control = {
            index: token.content
            for index, token in self.tokenizer.added_tokens_decoder.items()
            if token.special
        }
        pieces = self.tokenizer.batch_decode([[index] for index in range(len(self.tokenizer))])
        self._extends_number = self._matching(pieces, r"\d")
        self._extends_word = self._matching(pieces, r" *\w")

    def read(self, request: Request) -> Continuation:
        text = request.text
        for control in self._control.values():  # an item's text must not steer the tokenizer
            text = text.replace(control, f"{control[0]}\u200b{control[1:]}")
        content = [*({"type": "image"} for _ in request.images), {"type": "text", "text": text}]
        chat = self.processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
        )
        chat += LEAD_IN if chat[-1].isspace() else f" {LEAD_IN}"
        images = [Image.open(io.BytesIO(image)) for image in request.images]
        inputs = self.processor(
            text=chat, images=images or None, add_special_tokens=False, return_tensors="pt"
        )
        return Continuation(self.network, inputs.to(self.network.device, self.network.dtype))

    def likeliest_reply(self, state: Continuation, limit: int) -> str:
        tokens: list[int] = []
        while len(tokens) < limit:
            token = int(state.next_token.argmax())
            if token in self._control:
                break
            tokens.append(token)
            state = state.then(token)
        return LEAD_IN + str(self.tokenizer.decode(tokens))

    def score(self, start: Continuation, code: str) -> float:
        """The probability that the whole answer is `code`, however it is spelled.

        Whole, because a space can be a token of its own, `1` also starts `10`, and `A` also
        starts `A picture of`.
        """
        extends = self._extends_number if code.isdigit() else self._extends_word
        total = 0.0
        for tokens in self._spellings(code):
            state, probability = start, 1.0
            for token in tokens:
                probability *= float(state.next_token[token])
                if probability < NEGLIGIBLE:
                    break
                state = state.then(token)
            else:
                total += probability * (1 - float(state.next_token[extends].sum()))
        return total

    def _spellings(self, code: str) -> set[tuple[int, ...]]:
        wide = "".join(unicodedata.lookup(f"FULLWIDTH {unicodedata.name(char)}") for char in code)
        # Encoded after the lead-in, since some tokenizers put a space before a lone word.
        lead = self.tokenizer.encode(LEAD_IN, add_special_tokens=False)
        encoded = (
            self.tokenizer.encode(LEAD_IN + space + spelling, add_special_tokens=False)
            for space in ("", " ")
            for spelling in (code, wide)
        )
        return {tuple(tokens[len(lead) :]) for tokens in encoded if tokens[: len(lead)] == lead}

    def _matching(self, pieces: Sequence[str], pattern: str) -> Any:
        starts = re.compile(pattern).match
        return torch.tensor([i for i, piece in enumerate(pieces) if starts(piece)])


@lru_cache(maxsize=1)
def _load(name: str) -> Model:
    folder = Path(os.environ.get("VENIRE_MODELS", ""), name)
    is_installed = bool(os.environ.get("VENIRE_MODELS")) and folder.is_dir()
    if not is_installed and Path(name).exists():
        raise SetupError(f"{name!r} is a path. Put local models in the folder VENIRE_MODELS.")
    transformers.logging.disable_progress_bar()
    try:
        return Model(str(folder) if is_installed else name)
    except (OSError, ValueError, ImportError, AttributeError) as error:
        cause = str(error).strip().splitlines()[0][:300]
        raise SetupError(
            f"{name!r} cannot be loaded as a model that takes images and text: {cause}"
        ) from error
