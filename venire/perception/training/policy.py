"""A local model with LoRA weights, which scores several responses to one image in one pass."""

from collections.abc import Sequence
from typing import Any

import peft
import torch
from torch.utils.checkpoint import checkpoint

from venire.judges.providers.base import Request, SetupError
from venire.judges.providers.local.model import Model
from venire.judges.providers.local.readers import SharingReader
from venire.judges.providers.local.tree import Place, Tree

LORA_RANK = 16
# The lowest layers stay as they are, so that the backward pass stops short of them.
FROZEN_SHARE = 1 / 3


class Policy:
    def __init__(self, source: str, seed: int) -> None:
        self._model = Model(source)
        if not (self._model.sees_images and isinstance(self._model.reader, SharingReader)):
            raise SetupError("Only models of the SmolVLM and Idefics3 families can be trained.")
        self._reader = self._model.reader
        depth = self._model.network.config.text_config.num_hidden_layers
        layers = "|".join(map(str, range(round(depth * FROZEN_SHARE), depth)))
        targets = rf".*text_model\.layers\.({layers})\..*_proj"
        torch.manual_seed(seed)
        self.adapted = peft.get_peft_model(
            self._model.network,
            peft.LoraConfig(r=LORA_RANK, lora_alpha=2 * LORA_RANK, target_modules=targets),
        )
        named = self.adapted.named_parameters()
        self.weights = {name: weights for name, weights in named if weights.requires_grad}

    def log_probabilities(self, requests: Sequence[Request], at_once: int | None = None) -> Any:
        """Returns them by request and code. The requests share their image and their codes.

        If fewer are read `at_once`, the backward pass reads each part again. That gives the same
        gradient in less memory.
        """
        if at_once is None or at_once >= len(requests):
            return self._read(requests)
        parts = (requests[start : start + at_once] for start in range(0, len(requests), at_once))
        return torch.cat([checkpoint(self._read, part, use_reentrant=False) for part in parts])

    def _read(self, requests: Sequence[Request]) -> Any:
        """Scores the requests in one pass.

        As when a judge is read, an answer counts only if no digit follows it: otherwise training
        is free to turn "5" into "50".
        """
        network, first = self._model.network, requests[0]
        tree = Tree()
        texts = [tree.add(self._model.prompt(each).places) for each in requests]
        answers = [self._model.usual_spelling(code) for code in first.codes]
        # For each answer, the nodes at which its tokens, and then what follows it, are predicted.
        paths = [
            [tree.add(map(Place, answer), text)[len(text) - 1 :] for answer in answers]
            for text in texts
        ]
        kept = sorted({node for of_text in paths for path in of_text for node in path})
        with torch.no_grad():
            embeddings = self._reader.embeddings(tree.places)
        hidden = network.model.text_model(
            inputs_embeds=embeddings, **tree.layout(network), use_cache=False
        ).last_hidden_state
        following = network.lm_head(hidden[0, kept]).float().log_softmax(-1)
        digits = self._model.extends_number.to(following.device)
        ends = following.index_fill(1, digits, -torch.inf).logsumexp(-1)
        sums = [
            following[[kept.index(node) for node in path[:-1]], list(answer)].sum()
            + ends[kept.index(path[-1])]
            for of_text in paths
            for path, answer in zip(of_text, answers, strict=True)
        ]
        return torch.stack(sums).view(len(texts), len(answers)).cpu()
