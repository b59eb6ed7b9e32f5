"""Parses a YAML file into plain strings, lists and mappings, and keeps the line of each.

YAML's own typing would read the pool `no` as false and the option `1.10` as 1.1. Here every scalar
stays as typed, and the schema decides what is a number.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from venire.problems import InputError, Problem
from venire.tables.decoding import decode

MAX_BYTES = 1_000_000
MAX_NODES = 100_000  # aliases let a small file expand without end
MAX_DEPTH = 20

# What word processors, web pages and Chinese keyboards put in place of YAML's own signs.
WRONG_SIGNS = {
    r"^ *[\xa0\u3000]|^[ -]*[\w.-]+:[\xa0\u3000]": "make the no-break or wide space a plain one",
    r"^[ -]*[\w.-]+：": "replace the wide colon (：) with a plain colon and a space",
    r"^```": "remove the lines of backticks around the file",
    r"^\{\\rtf": "this is rich text; save the file as plain text",
}

KeyPath = tuple[str | int, ...]


class Loader(yaml.BaseLoader):
    """Allows `{en: How good is it?, ko: …}`, as YAML does. PyYAML alone ends the text at `?`."""

    _in_plain_text = False

    def scan_plain(self) -> Any:
        self._in_plain_text = True
        try:
            token = super().scan_plain()
        finally:
            self._in_plain_text = False
        # YAML would cut `Dish #1` down to `Dish` without a word.
        end: Any = token.end_mark  # its buffer is there, since the loader is given a string
        after = re.match(r" #(\w)", end.buffer[end.pointer : end.pointer + 3])
        if after and (after[1].isdigit() or " " in token.value):
            cause = "put quotes around text that holds #, or a space after the # of a comment"
            raise yaml.MarkedYAMLError(problem=cause, problem_mark=end)
        return token

    def peek(self, index: int = 0) -> str:
        char: str = super().peek(index)
        return "_" if char == "?" and self._in_plain_text else char


@dataclass
class Document:
    file: str
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    is_generated: bool = False
    """Whether it was made from a form or from JSON, so that nobody has seen its lines."""

    def line(self, path: KeyPath) -> int:
        """Returns the line of that key, or of the nearest one above it that the file has."""
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def problem(self, path: KeyPath, cause: str) -> Problem:
        key = self._dotted_key(path)
        if self.is_generated:
            return Problem(cause, place=key)
        return Problem(f"{key}: {cause}" if key else cause, self.file, f"line {self.line(path)}")

    def _dotted_key(self, path: KeyPath) -> str:
        """Writes a path like `questions.appeal.points`, with list entries named if they can be."""
        words, data = [], self.data
        for key in path:
            try:
                data = data[key]
            except (KeyError, IndexError, TypeError):
                data = None
            if isinstance(key, int):
                name = data.get("name") if isinstance(data, dict) else None
                key = name if isinstance(name, str) else str(key + 1)
            words.append(key)
        return ".".join(words)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(path))) from error
    if len(content) > MAX_BYTES:
        raise InputError(Problem("a study file may be 1 MB at most", str(path)))
    return decode(content, "", str(path), "Save the file as UTF-8.")


def parse_document(text: str, file: str, *, is_generated: bool = False) -> Document:
    document = Document(file, is_generated=is_generated)
    try:
        root = yaml.compose(text, Loader=Loader)
    except yaml.MarkedYAMLError as error:
        raise InputError(_wrong_sign(text, error, file) or _syntax_problem(error, file)) from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        message = "remove the control character, or save the file as UTF-8"
        raise InputError(Problem(message, file, f"line {line}")) from error
    except RecursionError as error:
        raise InputError(Problem(f"nested more than {MAX_DEPTH} deep", file)) from error
    if not isinstance(root, yaml.MappingNode):
        message = "a study file is a list of `key: value` lines, starting with `venire: 1`"
        raise InputError(Problem(message, file, "line 1"))
    document.data = _convert(root, (), document)
    return document


def _wrong_sign(text: str, error: yaml.MarkedYAMLError, file: str) -> Problem | None:
    """Names a sign that only looks like YAML's, on the line of the error or the one before."""
    at, lines = error.problem_mark.line if error.problem_mark else 0, text.split("\n")
    for index in range(max(at - 1, 0), min(at + 1, len(lines))):
        for pattern, cause in WRONG_SIGNS.items():
            if re.search(pattern, lines[index]):
                return Problem(f"not valid YAML: {cause}", file, f"line {index + 1}")
    return None


def _syntax_problem(error: yaml.MarkedYAMLError, file: str) -> Problem:
    cause = error.problem or ""
    mark = error.problem_mark
    if "\\t" in cause:
        cause = "indent with spaces, not tabs"
    elif "mapping values are not allowed" in cause:
        cause = "check the indentation, and put quotes around any text that holds ': '"
    elif error.context_mark and error.context:
        cause += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    return Problem(f"not valid YAML: {cause}", file, f"line {mark.line + 1}" if mark else "")


def _convert(node: yaml.Node, path: KeyPath, document: Document) -> Any:
    document.lines.setdefault(path, node.start_mark.line + 1)
    if len(path) > MAX_DEPTH or len(document.lines) > MAX_NODES:
        limit = f"at most {MAX_NODES:,} values, nested at most {MAX_DEPTH} deep"
        raise InputError(document.problem(path, f"a study file may hold {limit}"))
    if isinstance(node, yaml.SequenceNode):
        return [_convert(entry, (*path, i), document) for i, entry in enumerate(node.value)]
    if isinstance(node, yaml.MappingNode):
        return _convert_mapping(node, path, document)
    if any(char == "\0" or "\ud800" <= char <= "\udfff" for char in node.value):
        message = "this escape is not a character that text can hold"
        raise InputError(document.problem(path, message))
    return node.value


def _convert_mapping(node: yaml.MappingNode, path: KeyPath, document: Document) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    inherited: dict[str, Any] = {}
    for key_node, value_node in node.value:
        place = f"line {key_node.start_mark.line + 1}"
        if not isinstance(key_node, yaml.ScalarNode):
            message = "put quotes around text that starts with '{' or '['"
            raise InputError(Problem(message, document.file, place))
        key = key_node.value
        if key in mapping:
            message = f"{key!r} is already set on line {document.line((*path, key))}"
            document.problems.append(Problem(message, document.file, place))
            continue
        document.lines[(*path, key)] = key_node.start_mark.line + 1
        value = _convert(value_node, (*path, key), document)
        if key == "<<" and isinstance(value, dict):
            inherited = value
        elif value != "" or getattr(value_node, "style", None):  # `key:` alone sets nothing
            mapping[key] = value
        elif node.flow_style:
            message = f"{key!r} has no value; inside {{ }}, put quotes around text with a comma"
            document.problems.append(Problem(message, document.file, place))
    return inherited | mapping
