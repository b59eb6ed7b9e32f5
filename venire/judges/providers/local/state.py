"""A model part of the way through a text."""

import copy
import inspect
from dataclasses import dataclass
from typing import Any

import torch


@dataclass(frozen=True)
class State:
    """Never changed, so that many continuations can start from one. It may hold several rows."""

    network: Any
    cache: Any = None
    next_token: Any = None
    """For each row, the probability of every token."""
    length: int = 0

    def reading(self, **inputs: Any) -> "State":
        return self._forward(copy.deepcopy(self.cache), inputs)

    def branching(self, rows: list[int], tokens: list[int]) -> "State":
        """One new row for each token, continuing the row given beside it."""
        cache, device = copy.deepcopy(self.cache), self.network.device
        cache.reorder_cache(torch.tensor(rows, device=device))
        return self._forward(cache, {"input_ids": torch.tensor(tokens, device=device)[:, None]})

    def advancing(self, token: int) -> "State":
        """Uses this state up, which spares a long reply a copy at every token."""
        tokens = torch.tensor([[token]], device=self.network.device)
        return self._forward(self.cache, {"input_ids": tokens})

    def _forward(self, cache: Any, inputs: dict[str, Any]) -> "State":
        # transformers renamed this argument during version 5.
        takes = inspect.signature(self.network.forward).parameters
        name = "cache" if "cache" in takes else "past_key_values"
        output = self.network(**inputs, **{name: cache}, use_cache=True, logits_to_keep=1)
        cache = output["cache" if "cache" in output else "past_key_values"]
        probabilities = output.logits[:, -1].float().softmax(-1).cpu()
        return State(self.network, cache, probabilities, int(cache.get_seq_length()))
