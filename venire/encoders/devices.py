"""Where a network runs, and in what batches. Encoders, local judges and training share this."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch

Input = TypeVar("Input")
Output = TypeVar("Output")

# As a CPU, CUDA and its libraries report it. Only torch's own allocator has a class for it.
_NO_MEMORY = re.compile("allocate memory|not enough memory|out of memory|ALLOC_FAILED")


def device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def precision(half: Any = torch.float16) -> Any:
    """Returns the type for a network's weights. Half precision is slower on most CPUs."""
    return torch.float32 if device() == "cpu" else half


def batch_size(*, cpu: int, gpu: int) -> int:
    return cpu if device() == "cpu" else gpu


@dataclass
class Batcher:
    """Divides inputs into batches. Their size halves when the memory runs out, and stays so."""

    size: int

    def map(
        self, run: Callable[[Sequence[Input]], Output], inputs: Sequence[Input]
    ) -> list[Output]:
        """Returns what `run` gives for each batch."""
        outputs, start, size = [], 0, self.size
        while start < len(inputs):
            batch = inputs[start : start + size]
            try:
                outputs.append(run(batch))
                start += len(batch)
            except (MemoryError, RuntimeError) as error:
                size = halved(len(batch), error)
        self.size = size  # only now: an input that fits in no batch must not slow all later ones
        return outputs


def halved(size: int, error: Exception) -> int:
    """Returns the batch size to try after an error, or raises it if a smaller one cannot help."""
    is_memory = isinstance(error, MemoryError | torch.OutOfMemoryError)
    if not (is_memory or _NO_MEMORY.search(str(error))):
        raise error
    if size == 1:
        raise MemoryError("there is not enough memory") from error
    return size // 2
