"""Attention that skips most of what a mask hides.

In a pass over many prompts, a token sees little but its own prompt. Ordinary attention would work
out every pair of tokens first, and mask them afterwards.
"""

from typing import Any, NamedTuple

import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from venire.encoders.devices import batch_size

_NAME = "venire_blocks"


class Block(NamedTuple):
    """Some neighbouring tokens, all that any of them sees, and that part of the mask."""

    rows: slice
    columns: Any
    mask: Any


def blocks_of(mask: Any) -> list[Block]:
    """Divides a mask in which 0 means seen. A GPU is better off with few and large steps."""
    size, blocks = batch_size(cpu=64, gpu=4096), []
    for start in range(0, mask.shape[2], size):
        part = mask[:, :, (rows := slice(start, start + size))]
        columns = (part[0, 0] == 0).any(0).nonzero()[:, 0]
        blocks.append(Block(rows, columns, part[..., columns]))
    return blocks


def attend_in_blocks(network: Any) -> None:
    """Has the network's language model take the argument `blocks`. Without it, nothing changes."""
    transformers.AttentionInterface.register(_NAME, _attention)
    transformers.AttentionMaskInterface.register(_NAME, sdpa_mask)
    network.get_decoder().set_attn_implementation(_NAME)


def _attention(
    layer: Any, query: Any, key: Any, value: Any, attention_mask: Any, **options: Any
) -> tuple[Any, Any]:
    if not (blocks := options.pop("blocks", None)):
        return sdpa_attention_forward(layer, query, key, value, attention_mask, **options)
    outputs = []
    for rows, columns, mask in blocks:
        seen = key.index_select(2, columns), value.index_select(2, columns)
        outputs.append(sdpa_attention_forward(layer, query[:, :, rows], *seen, mask, **options)[0])
    return torch.cat(outputs, 1), None
