"""JSON Lines and JSON. Numbers keep their digits as typed; nested values become JSON text."""

import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from venire.spec.problems import InputError, Problem
from venire.spec.tables import limits
from venire.spec.tables.grid import Row, gather_columns, make_frame
from venire.spec.tables.messages import Findings, quote

TOO_DEEP = f"is nested deeper than the limit of {limits.JSON_NESTING} levels."
MAX_BROKEN_LINES = 100


class _Digits(str):
    """A number as it was typed."""

    __slots__ = ()


class _UnusableError(ValueError):
    """Valid JSON that no table can hold."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise _UnusableError(f"has the key {quote(key)} twice. Keep one.")
            seen.add(key)
    return record


_decode = json.JSONDecoder(
    parse_float=_Digits,
    parse_int=_Digits,
    parse_constant={"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}.get,
    object_pairs_hook=_object,
).decode


def read_json(data: bytes, findings: Findings, *, lines: bool) -> pd.DataFrame:
    """A row's number is its line in JSON Lines, and its place in the list in JSON."""
    as_lines = _is_json_lines(data, named_so=lines)
    records = _lines(data, findings) if as_lines else _document(data, findings)
    names: dict[str, None] = {}
    numbers: list[int] = []
    try:
        columns = gather_columns(_rows(records, names, numbers, findings), findings.file)
    except UnicodeEncodeError:
        message = "has half of a Unicode character (an escape like \\ud83d on its own). Remove it."
        raise InputError(Problem(message, findings.file)) from None
    findings.raise_problems()
    return make_frame(list(names), columns[: len(names)], numbers)


def _is_json_lines(data: bytes, *, named_so: bool) -> bool:
    filled = (line for line in map(bytes.strip, io.BytesIO(data)) if line)
    first, second = next(filled, b""), next(filled, b"")
    if first.startswith(b"[") or first == b"{":
        return False
    return named_so or (first.endswith(b"}") and second.startswith(b"{"))


def _lines(data: bytes, findings: Findings) -> Iterator[tuple[int, Any]]:
    limits.check_lines(findings.file, data)
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(data), "utf-8"), 1):
        if len(findings.problems) >= MAX_BROKEN_LINES:
            return
        try:
            if not line.isspace():
                yield number, _decode(line)
        except (ValueError, RecursionError) as error:
            findings.problems.append(Problem(_cause(error), findings.file, f"line {number}"))


def _document(data: bytes, findings: Findings) -> Iterable[tuple[int, Any]]:
    limits.check_json_document(findings.file, data)
    try:
        document = _decode(data.decode())
    except (ValueError, RecursionError) as error:
        place = f"line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(Problem(_cause(error), findings.file, place)) from None
    if isinstance(document, dict):
        document = _unwrap(document, findings)
    if not isinstance(document, list):
        raise InputError(Problem("is not a list of JSON objects, one per row.", findings.file))
    return enumerate(document, 1)


def _unwrap(document: dict[str, Any], findings: Findings) -> list[Any] | None:
    """The rows of {"results": [...]}, or of an object that is a single row."""
    lists = [v for v in document.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
    if len(lists) == 1 and "annotations" not in document:
        if document.get("next"):
            findings.notice("is one page of a longer list. The other pages are not in it.")
        return lists[0]
    nested = all(isinstance(value, list | dict) for value in document.values())
    return None if nested else [document]


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"is not valid JSON at column {error.colno}: {error.msg.removesuffix(' at')}."
    return TOO_DEEP if isinstance(error, RecursionError) else str(error)


def _rows(
    records: Iterable[tuple[int, Any]],
    names: dict[str, None],
    numbers: list[int],
    findings: Findings,
) -> Iterator[Row]:
    """Adds each key that it meets to `names`, and each row's number to `numbers`."""
    for number, record in records:
        try:
            if not isinstance(record, dict):
                raise _UnusableError('is not a JSON object such as {"item": "a"}.')
            if not record.keys() <= names.keys():
                names.update(dict.fromkeys(record))
                limits.check_shape(findings.file, len(numbers), len(names))
            yield [v if isinstance(v, str) else _cell(v) for v in map(record.get, names)]
            numbers.append(number)
        except _UnusableError as error:
            findings.problem(str(error), [number])
        if len(findings.problems) >= MAX_BROKEN_LINES:
            return


def _cell(value: Any) -> str:
    return "" if value is None else _json_text(value, depth=2)


def _json_text(value: Any, depth: int) -> str:
    if isinstance(value, _Digits):
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if not isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    if depth > limits.JSON_NESTING:
        raise _UnusableError(TOO_DEEP)
    if isinstance(value, list):
        return "[" + ", ".join(_json_text(part, depth + 1) for part in value) + "]"
    pairs = (f"{_json_text(k, depth)}: {_json_text(v, depth + 1)}" for k, v in value.items())
    return "{" + ", ".join(pairs) + "}"
