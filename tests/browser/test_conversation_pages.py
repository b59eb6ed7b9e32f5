import gzip
import json

import pytest

from tests.support.conversations import chat

pytestmark = pytest.mark.django_db(transaction=True)

CODE = (
    "```python\ndef total(prices):\n"
    "    return sum(price * (1 + tax_rate_of_the_region) for price in prices if price)\n```"
)
LINK = "https://example.org/a/very/long/address/that/has/no/space/in/it/anywhere/at/all"
TALKS = {
    "ar": (
        "أجب بإيجاز.",
        "ما أفضل وقت لزيارة مراكش؟",
        "**الربيع** هو الأفضل، من مارس إلى مايو.",
        "قارن بين المدن، واكتب دالة Python تحسب التكلفة.",
        "## مقارنة سريعة\n\n| المدينة | الحرارة | الليلة | المواصلات | الازدحام | التقييم |\n"
        "|---|---|--:|---|---|---|\n| مراكش | معتدلة | 450 | الحافلات | مرتفع | ممتاز |\n\n"
        f"1. استخدم `total([450, 300])` للحساب.\n2. راجع [الدليل]({LINK}).\n\n{CODE}\n\n"
        "> الأسعار تقريبية.",
    ),
    "ja": (
        "簡潔に答えてください。",
        "京都へ直接行くなら、いつが良いですか？",
        "おすすめは**「春」**です。骨董市も開かれます。",
        "都市を比べて、費用を計算するPythonの関数も書いてください。",
        "## 簡単な比較\n\n| 都市 | 気温 | 一泊 | 交通手段 | 混雑の程度 | 評価 |\n"
        "|---|---|--:|---|---|---|\n| 京都 | 穏やか | 12000 | 市バスと地下鉄 | 高い | 最高 |\n\n"
        f"1. `total([12000, 9000])` で計算します。\n2. [案内]({LINK})をご覧ください。\n\n{CODE}\n\n"
        "> 料金は目安です。",
    ),
}
HEADER_BYTES = 700
TOO_WIDE = """[...document.querySelectorAll("html, .card, .chat li, .scroll, pre")]
    .filter((box) => box.scrollWidth > box.clientWidth).length"""


def talking_study(language):
    system, *turns = TALKS[language]
    messages = json.loads(chat(*turns, system=system))
    call = {"id": "c", "function": {"name": "prices", "arguments": json.dumps({"url": LINK})}}
    messages[-1:-1] = [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": '{"night": 450}'},
    ]
    return {
        "items": [{"item": "a", f"messages.{language}": json.dumps(messages)}],
        "pools": [{"name": "us", "language": language, "ratings_per_item": 2}],
        **{"form": "cultural_rating", "questions": None, "markdown": True},
    }


@pytest.mark.parametrize(("language", "direction"), [("ar", "rtl"), ("ja", "ltr")])
def test_a_conversation_with_markdown_fits_a_phone(
    load, link, open_page, audit, language, direction
):
    study = load(**talking_study(language))
    page = open_page(link(study), width=360)
    page.click("form button")
    page.locator(".chat").wait_for()
    assert (audit(page), page.evaluate(TOO_WIDE)) == ([], 0)
    flow = "box => getComputedStyle(box).direction"
    assert page.locator(".rated table").evaluate(flow) == direction
    assert page.locator(".rated pre").evaluate(flow) == "ltr"
    font = page.locator(".rated h3").evaluate("box => getComputedStyle(box).fontFamily")
    assert ("system-ui" in font) == (language != "ja")

    # The tests' server does not compress static files, as Venire's own does.
    files = {page.url, *page.evaluate("[...document.head.children].map(e => e.href || e.src)")}
    sizes = [len(gzip.compress(page.request.get(url).body())) for url in files - {None}]
    assert len(sizes) >= 10
    assert sum(sizes) + HEADER_BYTES * len(sizes) < 40_000

    unscripted = open_page(link(study), width=360, java_script_enabled=False)
    unscripted.click("form button")
    assert LINK in unscripted.inner_text(".rated")
    for box in unscripted.locator('.scale [value="4"]').all():
        box.check()
    unscripted.click("#answers .button")
    assert list(study.ratings.get().answers.values()) == [4, 4, 4]
