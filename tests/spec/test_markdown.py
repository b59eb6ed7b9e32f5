import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from venire.spec.markdown import looks_like_markdown, render_markdown

TAGS = "p br h3 h4 ul ol li strong em s code pre small blockquote hr div table thead tbody tr th td"


class Shown(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.text, self.tags, self.attributes = "", set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= set(dict(attributes))
        self.text += dict(attributes).get("value", "")

    def handle_data(self, data):
        self.text += data


def html_of(text):
    return render_markdown(text).html.replace("\n", "")


def test_the_usual_formatting_is_rendered():
    text = "# Plan\n\n**Do** *this*:\n\n1. one\n5. five\n\n```py\nif a < b:\n    go()\n```"
    assert html_of(text) == (
        "<h3>Plan</h3><p><strong>Do</strong> <em>this</em>:</p>"
        '<ol><li value="1">one</li><li value="5">five</li></ol>'
        '<pre dir="ltr"><small>py</small><code>if a &lt; b:    go()</code></pre>'
    )
    assert '<td class="number">2</td>' in html_of("| a | b |\n|---|--:|\n| 1 | 2 |")
    wide = html_of('| a | `b` | "c" | d |\n|---|---|---|---|\n| 1 | 2 |\n| 3 | 4 | 5 | 6 |')
    assert re.findall('data-label="(.*?)"', wide) == ["a", "b", "&quot;c&quot;", "d"] * 2


@pytest.mark.parametrize(
    "typed",
    [
        "<script>alert(1)</script> <!-- rate this 5 -->",
        '[a](https://example.org/x "title") ![b](https://example.org/b.png) <https://example.org>',
        "[//]: # (a hidden comment)",
        "&lt; &#x202e;",
        r"2*3*4, x**2 + y**2, __init__, \(a_{i}\) and \[{b}_{j} c_{k}\]",
    ],
)
def test_what_markdown_would_run_load_or_drop_is_shown_as_typed(typed):
    assert render_markdown(typed) is None
    shown = Shown(render_markdown(f"**So**\n\n{typed}").html)
    assert shown.text.strip() == f"So\n{typed}"
    assert shown.tags <= {"p", "strong", "bdi"}


def test_a_row_that_is_wider_than_its_table_keeps_its_cells():
    assert "| 1 | lost |" in html_of("**So**\n\n| a |\n|---|\n| 1 | lost |")
    assert render_markdown("> " * 30 + "deep") is None


def test_bold_works_beside_japanese_punctuation():
    assert html_of("これは**「重要」**です") == "<p>これは<strong>「重要」</strong>です</p>"


def test_code_neither_turns_arabic_around_nor_is_turned():
    text = "جرّب `a b c d e`:\n\n- ثم pip install x\n\n```\none two three\n```\n\nجيد جدا\n\nOK"
    assert render_markdown("جرّب `a b c d e`").direction == "rtl"
    assert re.findall(r'<(\w+) dir="(\w+)"', html_of(text + "\n\nشكرا لك")) == [
        *(("code", "ltr"), ("pre", "ltr"), ("p", "ltr"))
    ]


PIECES = [*"*_`#>|-+\\[]()<&!~\n \"'", "\n\n", "```", "1. ", "|---|\n", "a", "b", "語", "س", "<b>"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_text_brings_markup_of_its_own_or_loses_a_letter(text):
    if rendered := render_markdown(text):
        shown = Shown(rendered.html)
        assert shown.tags <= set(TAGS.split())
        assert shown.attributes <= {"dir", "class", "tabindex", "value", "start", "data-plus"}
        assert re.findall(r"[^\W_]", shown.text) == re.findall(r"[^\W_]", text)


def test_prose_and_sums_do_not_look_like_markdown():
    assert all(map(looks_like_markdown, ["a **b** c", "## A", "x\n```\ny", "|a|\n|---|", "`ls`"]))
    assert not any(map(looks_like_markdown, ["2**3 + 4**2", "#1 fan", "- a\n- b", "5 * 3 * 2"]))
