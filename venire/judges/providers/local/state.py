"""A model part of the way through a text."""

import copy
import inspect
from dataclasses import dataclass, field
from typing import Any

import torch

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class State:
    """The network's cache after some tokens. Many continuations can start from one state."""

    network: Any
    cache: Any = None
    length: int = 0
    predictions: dict[Tokens, Any] = field(default_factory=dict)

    def after(self, tokens: Tokens = ()) -> Any:
        """Returns the probability of every token, once these have followed."""
        if tokens not in self.predictions:
            self.predictions[tokens] = self.feed(input_ids=self._ids(tokens)).after()
        return self.predictions[tokens]

    def feed(self, **inputs: Any) -> "State":
        # Qwen-VL keeps an offset for the last prompt with an image, and applies it to the next.
        if self.cache is None and hasattr(self.network.base_model, "rope_deltas"):
            self.network.base_model.rope_deltas = None
        return self._continued(copy.deepcopy(self.cache), inputs)

    def advance(self, token: int) -> "State":
        """Feeds one token and uses this state up, which spares a long reply many copies."""
        return self._continued(self.cache, {"input_ids": self._ids((token,))})

    def _continued(self, cache: Any, inputs: dict[str, Any]) -> "State":
        cache, rows = forward(self.network, cache, inputs, 1)
        return State(self.network, cache, int(cache.get_seq_length()), {(): rows[-1]})

    def _ids(self, numbers: Tokens) -> Any:
        return torch.tensor([numbers], device=self.network.device)


def forward(network: Any, cache: Any, inputs: dict[str, Any], kept: Any) -> tuple[Any, Any]:
    """Makes one pass. Returns the cache, and the next token's probabilities at the `kept` places.

    `kept` is a tensor of places, or a count of the last ones.
    """
    # transformers renamed this argument during version 5.
    takes = inspect.signature(network.forward).parameters
    name = "cache" if "cache" in takes else "past_key_values"
    output = network(**inputs, **{name: cache}, use_cache=True, logits_to_keep=kept)
    count = kept if isinstance(kept, int) else len(kept)
    probabilities = output.logits[0, -count:].float().softmax(-1).cpu()
    if probabilities[:, 0].isnan().any():  # half precision can overflow
        raise ValueError("its output is not finite")
    return output["cache" if "cache" in output else "past_key_values"], probabilities
