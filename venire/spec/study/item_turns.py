"""An item's conversation as people and judges get it, and an item's words as one text."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from venire.spec.study.items import MESSAGES, TEXT_COLUMNS
from venire.tables.conversations import Message


@dataclass(frozen=True)
class Part:
    """A text, one of the item's images, or the call of a `tool` with `text` as its arguments."""

    text: str = ""
    image: int = 0
    """The image's number, from 1."""
    tool: str = ""


@dataclass(frozen=True)
class Turn:
    role: str
    """`system`, `user`, `assistant` or `tool`."""
    name: str
    """Of the speaker or the tool, where the conversation gives one."""
    parts: tuple[Part, ...]
    is_rated: bool = False

    @property
    def text(self) -> str:
        return "\n".join(f"{p.tool} {p.text}".strip() for p in self.parts if not p.image)


def read_turns(stored: str) -> list[Turn]:
    """Reads a stored `messages` cell. An empty system turn, as templates leave it, is no turn."""
    messages, numbers = json.loads(stored or "[]"), count(1)
    tools: dict[str, str] = {}
    turns = []
    for message in messages:
        calls = message.get("tool_calls", ())
        tools |= {call["id"]: call["function"]["name"] for call in calls if "id" in call}
        name = message.get("name") or tools.get(message.get("tool_call_id"), "")
        turns.append(Turn(message["role"], name, tuple(_parts(message, numbers))))
    return [turn for turn in turns if turn.parts or turn.role != "system"]


def _parts(message: Message, numbers: Iterator[int]) -> Iterator[Part]:
    content = message["content"]
    for part in [{"text": content}] if isinstance(content, str) else content:
        if "text" not in part:
            yield Part(image=next(numbers))
        elif part["text"].strip():
            yield Part(part["text"].strip("\n").rstrip())
    for call in message.get("tool_calls", ()):
        yield Part(call["function"]["arguments"], tool=call["function"]["name"])


def split_conversation(texts: Mapping[str, str]) -> tuple[list[Turn], dict[str, str]]:
    """Returns the turns of an item's texts in one language, and the other texts to show.

    What is rated is the item's `response`, or else a last turn of the assistant's. A prompt that
    only repeats one of the user's turns is shown once, as that turn.
    """
    others = dict(texts)
    if MESSAGES not in others:
        return [], others
    turns = read_turns(others.pop(MESSAGES))
    if "response" not in others and turns and turns[-1].role == "assistant":
        turns[-1] = replace(turns[-1], is_rated=True)
    if any(turn.role == "user" and turn.text == others.get("prompt") for turn in turns):
        del others["prompt"]
    return turns, others


def readable(part: str, text: str) -> str:
    """Returns a cell's words. Those of a conversation are its turns, each after its role."""
    if part != MESSAGES:
        return text
    return "\n".join(f"{turn.role}: {turn.text}" for turn in read_turns(text))


def item_text(texts: Mapping[str, Mapping[str, str]]) -> str:
    """Returns an item's prompt, conversation and responses, in every language, as one text."""
    return "\n".join(
        readable(part, text) for part in TEXT_COLUMNS for text in texts.get(part, {}).values()
    )
