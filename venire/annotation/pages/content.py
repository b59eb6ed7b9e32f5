"""An item's texts as templates need them: a prompt, a chat and responses, each as safe HTML."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from venire.annotation.models import Item, Pool
from venire.spec.markdown import render_markdown
from venire.spec.strings import fill
from venire.spec.study.item_turns import Part, Turn, split_conversation
from venire.spec.study.items import MESSAGES
from venire.spec.text import direction_of, language_used

# Of the scripts that share characters with Chinese, only Japanese can be told by its letters.
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")


@dataclass(frozen=True)
class TextStyle:
    """How a text is shown: in which language it is written, on a page in which language."""

    language: str
    page_language: str
    markdown: bool

    def html(self, text: str, classes: str = "typed") -> SafeString:
        language = self.language or "ja" * bool(_KANA.search(text))
        lang = f' lang="{escape(language)}"' if language not in ("", self.page_language) else ""
        if self.markdown and (rendered := render_markdown(text)):
            html = f'<div class="markdown" dir="{rendered.direction}"{lang}>{rendered.html}</div>'
        else:
            html = f'<p class="{classes}" dir="{direction_of(text)}"{lang}>{escape(text)}</p>'
        return mark_safe(html)


def item_content(item: Item, pool: Pool, *, swapped: bool = False) -> dict[str, Any]:
    """Returns what `annotation/screen.html` shows of an item's texts."""
    language, strings = pool.spec.language, pool.strings
    turns, texts = split_conversation(item.texts_in(language))

    def style(part: str) -> TextStyle:
        markdown = pool.study.spec.markdown and part != "prompt"
        return TextStyle(language_used(item.texts[part], language), language, markdown)

    sides = [part for part in ("response", "response_b") if part in texts]
    headings = ["response_to_rate" if turns else "response"]
    task = "conversation_response" if sides or (turns and turns[-1].is_rated) else "conversation"
    if "response_b" in texts:
        headings, task = ["question_side_a", "question_side_b"], "conversation_pair"
    return {
        "prompt": "prompt" in texts and style("prompt").html(texts["prompt"], "typed prompt"),
        "task": strings[task],
        "turns": turns and chat(turns, style(MESSAGES), strings),
        "numbers_images": any(part.image > 1 for turn in turns for part in turn.parts),
        "responses": [
            (strings[heading], style(part).html(texts[part]))
            for heading, part in zip(headings, sides[::-1] if swapped else sides, strict=False)
        ],
    }


def chat(turns: list[Turn], style: TextStyle, strings: Mapping[str, str]) -> list[dict[str, Any]]:
    """Returns the turns as `annotation/chat.html` shows them."""
    as_typed = TextStyle(style.language, style.page_language, markdown=False)

    def shown(part: Part, role: str) -> dict[str, Any]:
        if part.image:
            return {"image": fill(strings["turn_image"], number=part.image)}
        if part.tool:
            return {"call": strings["turn_call"], "tool": part.tool, "arguments": part.text}
        return {"html": (as_typed if role == "tool" else style).html(part.text)}

    return [
        {
            "turn": turn,
            "heading": strings["response_to_rate" if turn.is_rated else f"turn_{turn.role}"],
            "parts": [shown(part, turn.role) for part in turn.parts],
        }
        for turn in turns
    ]
