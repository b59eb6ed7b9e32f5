"""The type of an array that is stored in JSON, as its shape, its numbers and their checksum."""

import base64
import zlib
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator

MAX_SIDE = 1_000_000


def _read(stored: Any) -> np.ndarray:
    if isinstance(stored, np.ndarray):
        return stored
    try:
        content = base64.b64decode(stored["float64"], validate=True)
        array = np.frombuffer(content, "<f8").reshape(stored["shape"])
    except (KeyError, TypeError, ValueError, OverflowError):
        raise ValueError("it is not an array") from None
    if stored.get("crc32", checksum := zlib.crc32(content)) != checksum:
        raise ValueError("its numbers have changed since they were written")
    if np.isnan(array).any() or array.ndim not in (1, 2) or max(array.shape) > MAX_SIDE:
        raise ValueError("it is not an array of numbers")
    return array


def _write(array: np.ndarray) -> dict[str, Any]:
    numbers = base64.b64encode(content := array.astype("<f8").tobytes()).decode()
    return {"shape": array.shape, "float64": numbers, "crc32": zlib.crc32(content)}


Array = Annotated[np.ndarray, PlainValidator(_read), PlainSerializer(_write)]
# Blocks of columns by name, each with a row for each item. NaN is a missing value.
Features = Mapping[str, np.ndarray]


def require_shape(array: np.ndarray, *shape: int) -> None:
    if array.shape != shape:
        raise ValueError(f"an array has the shape {array.shape}, where {shape} is needed")
