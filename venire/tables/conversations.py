"""Reads a cell that holds a conversation: a list of turns, as OpenAI's chat API spells them."""

import ast
import json
import re
from dataclasses import dataclass, field
from typing import Any

from venire.tables.json_records import json_cell, parse_json
from venire.tables.limits import CELL_CHARACTERS
from venire.tables.messages import quote

MAX_TURNS = 500
EXAMPLE = '[{"role": "user", "content": "Hello"}]'
ROLES = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human"], "user"),
    **dict.fromkeys(["assistant", "gpt", "model"], "assistant"),
    **dict.fromkeys(["tool", "function"], "tool"),
}
TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
IMAGE_PARTS = ("image", "image_url", "input_image")
REASONING_PARTS = ("reasoning", "thinking", "redacted_thinking")
# ShareGPT's names for the first two.
_KEY_ALIASES = {"from": "role", "value": "content"}
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")

Message = dict[str, Any]


@dataclass
class Conversation:
    messages: list[Message] = field(default_factory=list)
    """The turns in one spelling, which is still OpenAI's. An image is `{"type": "image"}`."""
    images: list[str] = field(default_factory=list)
    """For each image in the turns, its path or address. Empty where the turn gives none."""
    left_out: set[str] = field(default_factory=set)
    """The keys and kinds of part that say nothing to a reader of the chat."""

    def cell(self) -> str:
        return json.dumps(self.messages, ensure_ascii=False) if self.messages else ""


def read_conversation(cell: str) -> Conversation:
    """Reads a cell, or raises a ValueError that follows the column's name: "is not a list"."""
    turns = _parse(cell)
    if not isinstance(turns, list):
        raise ValueError(f"is not a list of turns such as {EXAMPLE}")
    if len(turns) > MAX_TURNS:
        raise ValueError(f"has more than the limit of {MAX_TURNS} turns")
    conversation = Conversation()
    for number, turn in enumerate(turns, 1):
        try:
            conversation.messages.append(_read_turn(turn, conversation))
        except ValueError as error:
            raise ValueError(f"has a turn {number} that {error}") from None
    if turns and not any(m["content"] or "tool_calls" in m for m in conversation.messages):
        raise ValueError("has only empty turns")
    if len(spelled := conversation.cell()) > CELL_CHARACTERS:
        raise ValueError(f"is longer than the limit of {CELL_CHARACTERS:,} characters")
    if "\\u0000" in spelled.replace("\\\\", "") or _NOT_TEXT.search(spelled):
        raise ValueError("holds a NUL or half of a Unicode character. Remove it")
    return conversation


def opening_of(cell: str) -> str:
    """Returns the user's first words, which are a conversation's prompt. Other cells give none."""
    try:
        messages = read_conversation(cell).messages if cell.lstrip().startswith("[") else []
    except ValueError:
        return ""
    content = next((m["content"] for m in messages if m["role"] == "user"), "")
    texts = [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return "".join(texts).strip()


def _parse(cell: str) -> Any:
    """Reads JSON, or Python's spelling of the same, which pandas writes into a CSV file."""
    try:
        if not re.match(r"\s*\[\s*\{\s*'", cell) or len(cell) > CELL_CHARACTERS:
            return parse_json(cell)
        return parse_json(json.dumps(ast.literal_eval(cell.strip())))
    except json.JSONDecodeError as error:
        if not cell.lstrip().startswith("["):
            return None
        cause = error.msg.removesuffix(" at")
        raise ValueError(f"is not valid JSON at character {error.pos + 1}: {cause}") from None
    except (SyntaxError, TypeError, ValueError, RecursionError, MemoryError):
        raise ValueError(f"cannot be read. Write it as JSON, such as {EXAMPLE}") from None


def _read_turn(turn: Any, conversation: Conversation) -> Message:
    if not isinstance(turn, dict):
        raise ValueError(f"is not an object such as {EXAMPLE[1:-1]}")
    # Parquet gives every turn the keys of all the others, as nulls.
    given = {key: value for key, value in turn.items() if value is not None}
    for alias, key in _KEY_ALIASES.items():
        if alias in given and key not in given:
            given[key] = given.pop(alias)
    typed = json_cell(given.pop("role", None)).strip()
    if typed.lower() not in ROLES:
        role = f"the role {quote(typed)}" if typed else "no role"
        raise ValueError(f"has {role}; the roles are system, user, assistant and tool")
    calls = given.pop("tool_calls", None) or _as_list(given.pop("function_call", None))
    if not (calls or given.keys() & {"content", "refusal"}):
        raise ValueError("has no content")
    content = given.pop("content", None) or given.pop("refusal", "")
    message = {"role": ROLES[typed.lower()], "content": _read_content(content, conversation)}
    message |= {key: json_cell(given.pop(key)) for key in ("name", "tool_call_id") if key in given}
    if calls:
        message["tool_calls"] = [_read_call(call) for call in _as_list(calls)]
    conversation.left_out.update(key for key, value in given.items() if value)
    return message


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _read_content(content: Any, conversation: Conversation) -> str | list[dict[str, str]]:
    """Returns a text, or a list of parts. A tool may answer with any JSON, which becomes text."""
    listed = _as_list(content)
    if not any(isinstance(part, dict) and part.get("type") for part in listed):
        return _text(content)
    parts = [read for part in listed if (read := _read_part(part, conversation))]
    is_one_text = [part["type"] for part in parts] == ["text"]
    return parts[0]["text"] if is_one_text else parts or ""


def _read_part(part: Any, conversation: Conversation) -> dict[str, str] | None:
    part = part if isinstance(part, dict) else {"type": "text", "text": part}
    kind = json_cell(part.get("type"))
    if kind in TEXT_PARTS:
        if (text := part.get("text", part.get(kind))) is None and not part.get("refusal"):
            raise ValueError(f"has a part of the type {quote(kind)} with no `text`")
        return {"type": "text", "text": _text(text or part.get("refusal"))}
    if kind in IMAGE_PARTS:
        source = next(filter(None, map(part.get, ("image_url", "image", "url", "path"))), "")
        source = source.get("url") if isinstance(source, dict) else source
        conversation.images.append(source.strip() if isinstance(source, str) else "")
        return {"type": "image"}
    if kind not in REASONING_PARTS:
        raise ValueError(f"has a part of the type {quote(kind)}; Venire shows text and images")
    conversation.left_out.add(kind)
    return None


def _read_call(call: Any) -> dict[str, Any]:
    function = (call.get("function") or call) if isinstance(call, dict) else None
    if not (isinstance(function, dict) and function.get("name")):
        raise ValueError("has a tool call that names no function")
    called = {key: _text(function.get(key)) for key in ("name", "arguments")}
    identity = {"id": json_cell(call["id"])} if call.get("id") else {}
    return identity | {"type": "function", "function": called}


def _text(value: Any) -> str:
    return str(json_cell(value)).replace("\r\n", "\n")
