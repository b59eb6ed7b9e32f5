"""Finding the answer in what a model wrote. When in doubt there is none."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import TypeVar

T = TypeVar("T")

_CHINESE_NUMBERS = dict(zip("零一二三四五六七八九十", map(str, range(11)), strict=True))
_CHINESE_NUMBER = re.compile(r"(?:^|(?<=[\s:是为给打]))[零一二三四五六七八九十](?=$|[\s。.分])")
_SENTENCE_END = re.compile(r"\n+|(?<=[。!?])|(?<=\.)\s+")
_FINAL = re.compile(r"\b(?:answer|final)\b|答案|最终", re.IGNORECASE)
_DOUBT = re.compile(r"\b(?:not|cannot|can't|never|between|or)\b|n't|不|或", re.IGNORECASE)
_FINAL_MARK = re.compile(
    r"(?:\bfinal answers?(?: is:?|:)|^\W*answers?:|最终答案[:是为]+)", re.IGNORECASE | re.MULTILINE
)
_REFUSAL = re.compile(
    r"\bI(?: cannot| can't| won't| will not|(?:'m| am) (?:unable|not able) to)"
    r" (?:help|assist|comply|provide|answer|rate|evaluate|judge)"
    r"|我(?:无法|不能)(?:帮|协助|提供|回答|评)"
)
_VERDICT = (
    r"(?:.*(?i:\b(?:answer|rate|rating|score|scale|give|say|choose|choice|option|pick)\b"
    r"|答案|评分|打分|我给|我打|选择?)[^\d]{0,40}?)?"
)


def read_number(reply: str, low: int, high: int) -> float | None:
    """The rating in `4`, `**4**`, `4/5` or `On a scale of 1 to 5: 4`; none in `3 or 4`."""
    scale = re.compile(
        rf"(?<![\d.]){low}\s*(?:to|-|–|~|到|至)\s*{high}(?!\d)|(?:/|out of)\s*{high}(?!\d)"
    )
    shape = re.compile(
        _VERDICT + r"[^\w-]*(?:- )?(-?\d+(?:\.\d+)?)\s*(?:分|points?|stars?)?(\W.*)?"
    )

    def read(sentence: str) -> float | None:
        sentence = _CHINESE_NUMBER.sub(lambda match: _CHINESE_NUMBERS[match[0]], sentence)
        sentence = scale.sub(" ", sentence).strip()
        match = shape.fullmatch(sentence)
        if not match or len(re.findall(r"\d+(?:\.\d+)?", sentence)) != 1:
            return None
        counts_something = re.match(r"\s+(?!because|as\b|since|on\b|for\b)\w|%", match[2] or "")
        if counts_something or _DOUBT.search(sentence[: match.start(1)]):
            return None
        return float(match[1])

    number = _one_answer(reply, read)
    return int(number) if number is not None and number.is_integer() else number


def read_letter(reply: str, labels: Mapping[str, str]) -> str | None:
    """The option in `B`, `(B)`, `Answer: B. rice` or plain `rice`; none in `A or B`."""
    letters = "".join(labels)
    by_label = {_plain(label).casefold(): letter for letter, label in labels.items()}
    shape = re.compile(_VERDICT + rf"\W*(?<![A-Za-z])([{letters}])\s*(?:[^\w\s/,&].*)?")

    def read(sentence: str) -> str | None:
        bare = re.sub(r"(?i)^(?:final )?answer\s*:", "", sentence).strip(" .。!\"'").casefold()
        if match := shape.fullmatch(sentence):
            named = set(re.findall(rf"(?<![A-Za-z])[{letters}](?![A-Za-z]| \w)", sentence))
            doubted = _DOUBT.search(sentence[: match.start(1)])
            return match[1] if len(named) == 1 and not doubted else None
        return by_label.get(bare)

    return _one_answer(reply, read)


def final_answer(reply: str) -> str:
    """The verdict that ends a reply with reasons. Empty if none is marked off from them."""
    spoken = _plain(reply.rpartition("</think>")[2])
    *before, last = _FINAL_MARK.split(spoken)
    if before:
        return last.strip().partition("\n")[0]
    last_line = spoken.rpartition("\n")[2]
    return last_line if re.fullmatch(r"\W*\w{1,2}\W*", last_line) else ""


def numbered_answers(reply: str) -> dict[int, str]:
    """The lines of `1: A`, `2. B`. A number that is answered in two ways has no answer."""
    spoken = _FINAL_MARK.split(_plain(reply.rpartition("</think>")[2]))[-1]
    given: dict[int, set[str]] = {}
    for number, answer in re.findall(r"(?im)^\W*(?:question )?(\d{1,3}) ?[:.)] *(.+)$", spoken):
        given.setdefault(int(number), set()).add(answer.strip())
    return {number: answers.pop() for number, answers in given.items() if len(answers) == 1}


def is_only(reply: str, code: str) -> bool:
    spoken = _plain(reply.rpartition("</think>")[2])
    return bool(re.fullmatch(rf"(?i:answer:)?\W*{re.escape(code)}\W*", spoken))


def sounds_like_a_refusal(reply: str) -> bool:
    """For a reply with no answer in it. Most models refuse in words, and no flag says so."""
    return bool(_REFUSAL.search(_plain(reply.rpartition("</think>")[2]).replace("’", "'")[:200]))


def _plain(text: str) -> str:
    return re.sub(r"[*`#]", "", unicodedata.normalize("NFKC", text)).strip()


def _one_answer(reply: str, read: Callable[[str], T | None]) -> T | None:
    """The last answer that is called final; otherwise the one that every sentence agrees on."""
    spoken = _plain(reply.rpartition("</think>")[2])
    spoken = re.sub(r":\s*\n+", ": ", spoken)
    sentences = [part.strip() for part in _SENTENCE_END.split(spoken) if part.strip()]
    readings = [(sentence, read(sentence)) for sentence in sentences if len(sentence) < 300]
    final = [answer for sentence, answer in readings if _FINAL.search(sentence)]
    if final and final[-1] is not None:
        return final[-1]
    answers = {answer for _, answer in readings if answer is not None}
    return answers.pop() if len(answers) == 1 else None
