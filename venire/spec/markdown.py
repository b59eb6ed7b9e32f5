"""Renders a model's Markdown for annotators, so that nothing in it runs, loads or is hidden.

HTML, links, images and entities stay as they were typed, since a judge reads them so.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import cycle
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.rules_inline import escape as read_escape
from markdown_it.token import Token

from venire.spec.text import direction_of

MAX_CHARACTERS = 100_000  # a longer text would keep the page waiting
MAX_COLUMNS_ON_A_PHONE, MAX_LABEL_LENGTH = 3, 100
MAX_NESTING = 14  # deeper lists and quotes would leave no room on a phone
# The signs that formatting may take the place of.
SIGNS = "#*_`~|>-=:\\"
_PLAIN_TOKENS = {"paragraph_open", "paragraph_close", "inline", "text", "softbreak", "hardbreak"}
# Lists and quotes read well as they are typed, so they are no sign that a study needs this.
_MARKDOWN = re.compile(
    r"^ {0,3}(?:```|#{1,6} \S|\|? ?:?-{3,}:? ?\|)|\*\*[^\s*\d][^*\n]*\*\*|`[^`\n]+`", re.MULTILINE
)
_ADDRESS = re.compile(r"(https?://[!-'*-~]+(?<![.,:;!?]))")
_UNSPACED = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]")


class Rendered(NamedTuple):
    html: str
    direction: str


def looks_like_markdown(text: str) -> bool:
    return bool(_MARKDOWN.search(text))


@lru_cache(maxsize=512)
def render_markdown(text: str) -> Rendered | None:
    """Returns None for a text to show as typed: it has no formatting, or that would hide a part."""
    for parser in _PARSERS if len(text) <= MAX_CHARACTERS else ():
        tokens = parser.parse(text)
        if all(token.type in _PLAIN_TOKENS for token in _flattened(tokens)):
            return None
        if not _hidden_characters(text, tokens):
            direction = direction_of(_prose(tokens))
            _set_attributes(tokens, direction)
            _label_cells(tokens)
            return Rendered(parser.renderer.render(tokens, parser.options, {}), direction)
    return None


def _flattened(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from token.children or ()


def _prose(tokens: Sequence[Token]) -> str:
    return " ".join(token.content for token in _flattened(tokens) if token.type == "text")


def _hidden_characters(text: str, tokens: Sequence[Token]) -> set[str]:
    """Finds what the parser dropped, such as the cells of a row that is wider than its header."""
    shown = "".join(
        token.content + token.info + token.markup * (token.type == "list_item_open")
        for token in _flattened(tokens)
        if token.type != "inline"
    )
    return {c for c in Counter(text) - Counter(shown) if not (c.isspace() or c in SIGNS)}


def _set_attributes(tokens: Sequence[Token], direction: str) -> None:
    start = 0
    for index, token in enumerate(tokens):
        if token.tag in ("h1", "h2", "h3", "h4", "h5", "h6"):  # below the page's own headings
            token.tag = "h3" if token.tag in ("h1", "h2") else "h4"
        elif token.tag in ("th", "td"):  # the pages' security policy allows no style
            is_right = token.attrs.pop("style", "") == "text-align:right"
            token.attrs |= {"class": "number"} if is_right else {}
        elif token.type == "list_item_open":  # each keeps the number or plus sign that it has
            token.attrs |= {"value": token.info} if token.info else {}
            token.attrs |= {"data-long": ""} if len(token.info) > 2 else {}
            token.attrs |= {"data-plus": ""} if token.markup == "+" else {}
        if token.level == 0 and token.nesting == 1:
            start = index
        elif token.level == 0 and token.nesting == -1:
            own = _block_direction(_prose(tokens[start:index]), direction)
            tokens[start].attrs |= {"dir": own} if own != direction else {}


def _label_cells(tokens: Sequence[Token]) -> None:
    """Gives a wide table's cells their column's heading, so that a phone can list them."""
    for index, token in enumerate(tokens):
        if token.type == "table_open":
            table, labels = token, list[str]()
        elif token.type == "th_open":
            labels.append("".join(part.content for part in tokens[index + 1].children or ()))
        elif token.type == "tbody_open":
            columns = cycle(labels)
            if len(labels) > MAX_COLUMNS_ON_A_PHONE and max(map(len, labels)) <= MAX_LABEL_LENGTH:
                table.attrs["data-wide"] = ""
        elif token.type == "td_open" and "data-wide" in table.attrs:
            token.attrs["data-label"] = next(columns)


def _block_direction(prose: str, around: str) -> str:
    """In right-to-left text, one such word is enough: technical terms often outnumber the rest."""
    words = [word for word in prose.split() if any(map(str.isalpha, word))]
    if around == "rtl":
        return "rtl" if not words or "rtl" in map(direction_of, words) else "ltr"
    return direction_of(prose)


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Reads emphasis, but not in `2*3*4` or `__init__`, and also beside Japanese punctuation."""
    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    run = state.src[start : state.pos]
    before, after = state.src[start - 1 : start] or " ", state.src[state.pos : state.pos + 1] or " "
    operands = r"[A-Za-z0-9)\]][A-Za-z0-9(]" if len(run) == 1 else r"[A-Za-z0-9)\]][0-9]"
    is_literal = bool(re.fullmatch(operands, before + after))
    if run[0] == "_":
        is_literal = len(run) > 1 or before == "}" or after == "{"
    is_unspaced = run[0] == "*" and bool(_UNSPACED.search(before + after))
    for sign in state.delimiters[-len(run) :]:
        sign.open = not is_literal and (sign.open or (is_unspaced and not after.isspace()))
        sign.close = not is_literal and (sign.close or (is_unspaced and not before.isspace()))
    return True


def _escape(state: StateInline, silent: bool) -> bool:
    r"""Takes a backslash as an escape only before Markdown's signs, so that `\(x\)` stays whole."""
    escaped = state.src[state.pos + 1 : state.pos + 2]
    return escaped in set("#*_`~|>-+.") and read_escape(state, silent)


def _text(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Keeps a web address in one piece within right-to-left text."""
    pieces = map(escape, _ADDRESS.split(tokens[index].content))
    return "".join(f'<bdi dir="ltr">{p}</bdi>' if n % 2 else p for n, p in enumerate(pieces))


def _code(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    code = escape(token.content.rstrip("\n"))
    if token.type == "code_inline":
        return f'<code dir="ltr">{code}</code>'
    label = f"<small>{escape(token.info.strip())}</small>" if token.info.strip() else ""
    return f'<pre dir="ltr">{label}<code>{code}</code></pre>'


def _table(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    if tokens[index].nesting == -1:
        return "</table></div>"
    return f'<div class="scroll" tabindex="0"{renderer.renderAttrs(tokens[index])}><table>'


def _parser(*more_rules: str) -> MarkdownIt:
    parser = MarkdownIt("zero", {"breaks": True, "maxNesting": MAX_NESTING})
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.inline.ruler.at("escape", _escape)
    parser.enable(["blockquote", "code", "fence", "heading", "hr", "lheading", "list", *more_rules])
    parser.enable(["backticks", "emphasis", "escape", "newline", "strikethrough"])
    parser.add_render_rule("text", _text)
    for kind in ("code_inline", "code_block", "fence"):
        parser.add_render_rule(kind, _code)
    for kind in ("table_open", "table_close"):
        parser.add_render_rule(kind, _table)
    return parser


# Where a table would lose cells, the rest of the text can still be formatted.
_PARSERS = (_parser("table"), _parser())
