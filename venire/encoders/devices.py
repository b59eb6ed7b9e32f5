"""Where a network runs, and in what batches. The encoders and the local judges share this."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch

Input = TypeVar("Input")
Output = TypeVar("Output")


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def precision(half: Any = torch.float16) -> Any:
    """Returns the type for a network's weights. Half precision is slower on most CPUs."""
    return torch.float32 if device() == "cpu" else half


def batch_size(*, cpu: int, gpu: int) -> int:
    return cpu if device() == "cpu" else gpu


def in_batches(
    run: Callable[[Sequence[Input]], Output], inputs: Sequence[Input], size: int
) -> list[Output]:
    """Returns what `run` gives for each batch. Batches halve when the memory runs out."""
    outputs, start = [], 0
    while start < len(inputs):
        batch = inputs[start : start + size]
        try:
            outputs.append(run(batch))
            start += len(batch)
        except (MemoryError, RuntimeError) as error:
            is_memory = isinstance(error, MemoryError | torch.OutOfMemoryError)
            if not (is_memory or "allocate memory" in str(error)):  # as a CPU reports it
                raise
            if len(batch) == 1:
                raise MemoryError("there is not enough memory") from error
            size = len(batch) // 2
    return outputs
