"""A vision-language model run in this process by transformers."""

import os
from functools import lru_cache
from pathlib import Path

import torch
import transformers

from venire.judges.providers.base import CallError, Provider, Reply, Request, SetupError
from venire.judges.providers.local.model import LEAD_IN, Model

# Enough to show what a model wrote where it gave no valid answer.
GLIMPSE_TOKENS = 8


class LocalProvider(Provider):
    def __init__(self, model: str) -> None:
        self._model = _load(model)

    @torch.inference_mode()
    def ask(self, request: Request) -> Reply:
        try:
            return self._score(request) if request.codes else self._write(request)
        except (RuntimeError, ValueError) as error:
            raise CallError(f"The model failed on this item: {error}") from error

    def _score(self, request: Request) -> Reply:
        start = self._model.read(request, LEAD_IN)
        scores = {code: self._model.score(start, code) for code in request.codes}
        if sum(scores.values()) >= 0.5:
            text = f" {max(scores, key=scores.__getitem__)}"
        else:
            text = self._model.decode(self._model.write(start, GLIMPSE_TOKENS))
        return Reply(
            LEAD_IN + text, code_probabilities=scores, input_tokens=start.length, output_tokens=1
        )

    def _write(self, request: Request) -> Reply:
        start = self._model.read(request, "")
        seed = int(request.digest()[:15], 16)
        tokens = self._model.write(start, request.max_tokens, request.temperature, seed)
        return Reply(
            self._model.decode(tokens).strip(),
            "truncated" if len(tokens) == request.max_tokens else "finished",
            input_tokens=start.length,
            output_tokens=len(tokens),
        )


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
