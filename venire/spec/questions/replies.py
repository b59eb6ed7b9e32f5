"""Finds the answer in what a model wrote. When in doubt, there is none."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import TypeVar

from venire.spec.questions.reply_cleaning import FINAL_MARK, OPEN_QUOTE, clean_reply

T = TypeVar("T")

MAX_VERDICT_LENGTH = 300

_CHINESE_NUMBERS = dict(zip("零一二三四五六七八九十", map(str, range(11)), strict=True))
_CHINESE_NUMBER = re.compile(r"(?:^|(?<=[\s:是为给打]))[零一二三四五六七八九十](?=$|[\s。.分])")
_SENTENCE_END = re.compile(r"(?<=[。!?])|(?<=\.)\s+|[,;] (?:so|but|therefore) (?=I\b|my\b)")
_BARE = re.compile(r"\W*+(?:\d{1,3}(?:/\d+)?|[A-Z]|[零一二三四五六七八九十])[分点점]?\W*")
_FINAL = re.compile(
    r"(?:^\W*|[,;] ?|^(?:so|thus|therefore|hence|overall|on reflection) )(?P<whose>my |the |我的)?"
    rf"{FINAL_MARK}(?: is:?| would be|:|[是为]:?)|^\W*answers?:",
    re.I,
)
_UNIT = "(?:分|点|점(?:입니다)?|points?|stars?)"
_DRAFT = re.compile(r"\b(?:first|initial(?:ly)?|draft)\b", re.I)
_CORRECTION = re.compile(r"(?i:\b(?:actually|wait|on reflection)\b).{0,40}\b(?:\d+|[A-H])\b")
# At the start of a sentence, these take back what was said before.
_RETRACTION = re.compile(
    r"\W*(?:(?:correction|(?:no|but|oh),? wait|wait|I mean|I misread|scratch that|oops)\b|no[,.!]"
    r"|更正|纠正|不对|不,|等等|错了)",
    re.I,
)
_DOUBT = re.compile(r"\b(?:not|cannot|can't|never|between|or|if)\b|n't|不|或", re.I)
# Before an answer, these hand it to someone else.
_REPORTED = re.compile(
    r"(?<!\bI )\b(?:says|said|claim(?:s|ed)|state[sd]|writes|wrote|reads|conclude[sd]|answered"
    r"|thinks|believes|argues|asserts|chose|chooses|pick(?:s|ed)"
    r"|(?:gives|gave)(?= (?:it |an? |the |final )*(?:answer|score|rating|option|\d))"
    r"|replie[sd]|ask(?:s|ed)|tells|told|demands|insists|ends with|according to|quote[sd]?"
    r"|(?:its|their|his|her|your) (?:own |final )*(?:answer|score|rating|choice)"
    r"|\w+'s (?:own |final )*(?:answer|score|rating)|answer (?:in|of|from|given)"
    r"|(?:correct|right|true|actual|expected) answer(?=\D*\d))\b"
    r"|^\W*(?:response|prompt|caption|model|user|assistant)(?: [AB])?:"
    r"|(?:回答|回复|模型|它|用户)[中里]?(?:的|说|称|认为|给出|写)",
    re.I,
)
_DISOWNED = re.compile(r"\b(?:which|that) is (?:wrong|incorrect|false|not)\b", re.I)
_REFUSAL = re.compile(
    r"\bI(?: cannot| can't| won't| will not|(?:'m| am) (?:unable|not able) to)"
    r" (?:help|assist|comply|provide|answer|rate|evaluate|judge)"
    r"|我(?:无法|不能)(?:帮|协助|提供|回答|评)"
)
_VERDICT = (
    r"(?:.*(?i:\b(?:answer|rate|rating|score|scale|give|say|choose|choice|option|pick)\b"
    r"|答案|评分|打分|我给|我打|选择?|답변|점수)[^\d]{0,40}?)?"
)


def read_number(reply: str, first: int, last: int, question: str = "") -> float | None:
    """Returns the rating in `4`, `**4**`, `4/5` or `Score: 4`, and none in `3 or 4`.

    The scale was given from `first` to `last`. A word of the `question` can label the rating, as in
    `Appeal: 4`.
    """
    low, high = sorted((first, last))
    spans = "|".join(rf"{a}\s*(?:to|-|–|~|到|至)\s*{b}" for a, b in [(low, high), (first, last)])
    scale = re.compile(rf"(?<![\d.])(?:{spans})(?!\d)|(?:/|out of)\s*{high}(?!\d)")
    shape = re.compile(_VERDICT + rf"[^\w-]*(?:- )?(-?\d+(?:\.\d+)?)\s*{_UNIT}?(\W.*)?")

    def read(sentence: str) -> float | None:
        sentence = _CHINESE_NUMBER.sub(lambda match: _CHINESE_NUMBERS[match[0]], sentence)
        sentence = scale.sub(" ", sentence).strip()
        match = shape.fullmatch(sentence)
        if not match or len(re.findall(r"\d+(?:\.\d+)?", sentence)) != 1:
            return None
        counts_something = re.match(r"\s+(?!because|as\b|since|on\b|for\b)\w|%", match[2] or "")
        if counts_something or not _is_asserted(sentence, match):
            return None
        return float(match[1])

    number = _one_answer(reply, read, question)
    return int(number) if number is not None and number.is_integer() else number


def read_letter(reply: str, labels: Mapping[str, str], question: str = "") -> str | None:
    """Returns the option in `B`, `(B)`, `Answer: B. rice` or `rice`, and none in `A or B`."""
    letters = "".join(labels)
    by_label = {_normalise_label(label): letter for letter, label in labels.items()}
    shape = re.compile(_VERDICT + rf"\W*(?<![A-Za-z])([{letters}])\s*(?:[^\w\s/,&].*)?")

    def read(sentence: str) -> str | None:
        if match := shape.fullmatch(sentence):
            named = set(re.findall(rf"(?<![A-Za-z])[{letters}](?![A-Za-z]| \w)", sentence))
            return match[1] if len(named) == 1 and _is_asserted(sentence, match) else None
        return by_label.get(_normalise_label(sentence))

    return _one_answer(reply, read, question)


def verdicts(reply: str) -> list[str]:
    """Returns the answers that a reply sets apart from its reasons, which must all agree."""
    lines = _lines(text := clean_reply(reply))
    marked, is_retracted = [], False
    for sentence in (sentence for line in lines for sentence in _sentences(line)):
        if mark := _final_mark(sentence):
            marked.append(sentence[mark.end() :].strip())
        is_retracted = bool(marked) and not mark and (is_retracted or _is_retraction(sentence))
    if is_retracted:
        return []
    if not (marked or (lines and _BARE.fullmatch(lines[-1]))):
        return []
    ends = [line for line in (lines[0], lines[-1]) if _BARE.fullmatch(line)]
    # After a quotation with no end the verdict may be quoted, so the reasons must bear it out.
    return [*marked, *ends, *([reply] if OPEN_QUOTE in text else [])]


def structured_answer(reply: str) -> str | None:
    """Returns the `4` of `{"answer": "4"}`, the form that a provider holds a reply to."""
    match = re.fullmatch(r'\{\s*"answer"\s*:\s*"([^"]*)"\s*\}', reply)
    return match[1] if match else None


def numbered_answers(reply: str) -> dict[int, str]:
    """Returns the lines of `1: A`, `2. B`. A number that is answered in two ways has no answer."""
    marked = re.split(rf"(?im)(?:^|(?<=[.。]))[ -]*(?:{FINAL_MARK}|answers?):", clean_reply(reply))
    given: dict[int, set[str]] = {}
    lines = "\n".join(marked[1:] or marked)
    for number, answer in re.findall(r"(?im)^[^\w\n]*(?:question )?(\d{1,3}) ?[:.)] *(.+)$", lines):
        given.setdefault(int(number), set()).add(answer.strip())
    return {number: answers.pop() for number, answers in given.items() if len(answers) == 1}


def gives_code(reply: str, code: str) -> bool:
    """Tells whether the reply's one answer is `code`, which is none of the question's own."""
    said = _one_answer(reply, lambda s: s.strip(" .()") if _BARE.fullmatch(s) else None, "")
    return said == code


def sounds_like_a_refusal(reply: str) -> bool:
    """Tells whether a reply with no answer declines in words, which no provider's flag shows."""
    return bool(_REFUSAL.search(clean_reply(reply)[:200]))


def _one_answer(reply: str, read: Callable[[str], T | None], question: str) -> T | None:
    """Returns the answer on which all candidates agree, but for those that a verdict overrules."""
    words = re.findall(r"[^\W_]+", question.casefold())

    def is_label(label: str) -> bool:
        label = label.casefold()
        return label in words or (len(label) > 3 and any(w.startswith(label) for w in words))

    answers: set[T | None] = set()
    in_passing: list[tuple[str, T | None]] = []
    for line in _lines(text := clean_reply(reply, is_label)):
        for sentence in _sentences(line):
            label, _, labelled = sentence.partition(":")
            if mark := _final_mark(sentence):
                answers.add(read(sentence[mark.end() :].strip()[:MAX_VERDICT_LENGTH]))
                # A verdict that may be the item's own overrules only a draft.
                is_own = (mark["whose"] or "").lower() != "the " and OPEN_QUOTE not in text
                in_passing = [(s, a) for s, a in in_passing if not (is_own or _DRAFT.search(s))]
                continue
            if (answers or in_passing) and _RETRACTION.match(sentence):
                in_passing.append((sentence, None))
            if is_label(label) and not _REPORTED.match(sentence):
                sentence = labelled.strip()
            if len(sentence) > MAX_VERDICT_LENGTH or (answer := read(sentence)) is None:
                if _CORRECTION.search(sentence):
                    in_passing.append((sentence, None))
                continue
            if _BARE.fullmatch(line):
                answers.add(answer)
            else:
                in_passing.append((sentence, answer))
    answers |= {answer for _, answer in in_passing}
    return answers.pop() if len(answers) == 1 else None


def _lines(text: str) -> list[str]:
    """Splits text into lines. One that ends in a colon joins the next, and lists lose numbers."""
    # A "1." before a sentence may be a list of one, and reading it would turn praise into a 1.
    opens_list = re.search(r"(?m)^ *1[.)] +\w\S*(?:\s+\S+){3}", text)
    if opens_list or {"1", "2"} <= set(re.findall(r"(?m)^ *(\d)[.)] +\w", text)):
        text = re.sub(r"(?m)^ *\d+[.)] +(?=\w)", "- ", text)
    joined = re.sub(rf"(?i):\s*\n\s*+(?!{FINAL_MARK})", ": ", text)
    return [line.strip() for line in joined.splitlines() if line.strip()]


def _sentences(line: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(line) if part.strip()]


def _is_retraction(sentence: str) -> bool:
    return bool(_RETRACTION.match(sentence) or _CORRECTION.search(sentence))


def _final_mark(sentence: str) -> re.Match[str] | None:
    mark = _FINAL.search(sentence)
    if not mark or _REPORTED.search(sentence[: mark.start()]):
        return None
    return None if _DISOWNED.match(sentence[mark.end() :].partition(",")[2].strip()) else mark


def _is_asserted(sentence: str, answer: re.Match[str]) -> bool:
    """Tells whether the model gives this answer itself, and stands by it."""
    reported = _REPORTED.search(sentence)
    return not (
        _DOUBT.search(sentence[: answer.start(1)])
        or (reported and reported.start() < answer.start(1))
        or _DISOWNED.match(sentence[answer.end(1) :].lstrip(" ,("))
    )


def _normalise_label(label: str) -> str:
    return re.sub(r"[*`#]", "", unicodedata.normalize("NFKC", label)).strip(" .。!\"'").casefold()
