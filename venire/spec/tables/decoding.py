"""Which encoding a text file is in. Where two readings are plausible, the user is asked."""

import codecs
import re
from collections.abc import Callable, Sequence
from contextlib import suppress

from venire.spec.problems import InputError, Problem
from venire.spec.tables.messages import Findings, quote

SAMPLE_BYTES = 100_000
PLAUSIBLE_SHARE = 0.85

BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # starts with the mark of UTF-16, so it comes first
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)

# Windows extends Big5, and its files are the ones that people have.
SUPERSETS = {"big5": "cp950", "gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932"}


def to_utf8(data: bytes, encoding: str | None, findings: Findings) -> bytes:
    """The file's text in UTF-8 without a byte-order mark. A mark outranks a named encoding."""
    marked = next((name for mark, name in BYTE_ORDER_MARKS if data.startswith(mark)), None)
    if encoding and not marked and _is_utf8_after_all(data, encoding):
        findings.notice(f"is UTF-8 text and was read as that, not as {encoding}.")
        return data
    encoding = marked or encoding or _unmarked_utf16(data)
    if encoding is None:
        if _decode(data, "utf-8") is not None:
            return data
        encoding = _guess(data, findings)
    try:
        return data.decode(_codec(encoding)).lstrip("\ufeff").encode()
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(_codec(encoding), "replace").count("\n") + 1
        message = (
            f"is not valid {encoding} text here. Save the file as CSV UTF-8, "
            "or name its encoding with --encoding."
        )
        raise InputError(Problem(message, findings.file, f"line {line}")) from None
    except (LookupError, ValueError):
        message = f"{quote(encoding)} is no encoding. Try utf-8, gb18030, big5 or windows-1252."
        raise InputError(Problem(message, findings.file)) from None


def likeliest_encoding(data: bytes, encodings: Sequence[str]) -> str:
    """For where nobody can be asked. The first wins a tie, and one must fit any bytes."""
    shares = {_codec(name): share for name, share in PLAUSIBILITY.items()}
    readings = {name: text for name in encodings if (text := _decode(data, name))}
    return max(readings, key=lambda n: shares.get(n, _western_share)(readings[n][:SAMPLE_BYTES]))


def _codec(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return SUPERSETS.get(name, name)


def _decode(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(_codec(encoding))
    except UnicodeDecodeError:
        return None


def _is_utf8_after_all(data: bytes, named: str) -> bool:
    """One --encoding serves all of a command's files, and some of them may be UTF-8."""
    if data.isascii() or b"\0" in data or _decode(data, "utf-8") is None:
        return False
    with suppress(LookupError, ValueError):
        for name, share in PLAUSIBILITY.items():
            if _codec(name) == _codec(named):
                text = _decode(_lines_beyond_ascii(data), name)
                return text is None or share(text) < PLAUSIBLE_SHARE
    return False


def _unmarked_utf16(data: bytes) -> str | None:
    """Separators and digits are ASCII, so UTF-16 has NUL in every other byte of them."""
    even, odd = data[:4000:2].count(0), data[1:4000:2].count(0)
    if max(even, odd) < max(2, len(data[:4000]) // 10) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _guess(data: bytes, findings: Findings) -> str:
    import charset_normalizer  # slow to import

    sample = _lines_beyond_ascii(data)
    as_utf8 = sample.decode("utf-8", "replace")
    if len(re.findall(r"[^\x00-\x7f\ufffd]", as_utf8)) > as_utf8.count("\ufffd"):
        return "utf-8"  # with some damage, which decoding will point to
    readings = {name: text for name in PLAUSIBILITY if (text := _decode(sample, name))}
    plausible = [n for n, text in readings.items() if PLAUSIBILITY[n](text) >= PLAUSIBLE_SHARE]
    if len(plausible) == 1:
        findings.notice(
            f"was read as {plausible[0]} text, as in {_example(readings[plausible[0]])}. "
            "If that looks wrong, name the encoding with --encoding."
        )
        return plausible[0]
    if plausible:
        readings = {name: readings[name] for name in plausible}
    elif (match := charset_normalizer.from_bytes(sample).best()) is not None:
        readings = {match.encoding: str(match), **readings}
    choices = "; ".join(f"{name} gives {_example(text)}" for name, text in readings.items())
    message = (
        f"is not UTF-8, and its encoding is ambiguous ({choices or 'none fits'}). "
        f"Save it as CSV UTF-8, or name the encoding, as in --encoding "
        f"{next(iter(readings), 'gb18030')}."
    )
    raise InputError(Problem(message, findings.file))


def _lines_beyond_ascii(data: bytes) -> bytes:
    lines, size = [], 0
    for match in re.finditer(rb"(?<![^\r\n])[^\r\n\x80-\xff]*+[\x80-\xff][^\r\n]*", data):
        lines.append(match[0])
        if (size := size + len(match[0])) > SAMPLE_BYTES:
            break
    return b"\n".join(lines)


def _example(text: str) -> str:
    match = re.search(r"[A-Za-z]{0,10}[^\x00-\x7f][^,;\t\n\"]{0,15}", text)
    return quote(match[0] if match else "")


def _everyday_share(codec: str, *ranges: tuple[int, int]) -> Callable[[str], float]:
    """East Asian encodings keep punctuation and everyday characters in known ranges of codes."""

    def share(text: str) -> float:
        codes = [int.from_bytes(c.encode(codec, "replace")) for c in text if not c.isascii()]
        everyday = sum(any(low <= code <= high for low, high in ranges) for code in codes)
        return everyday / max(len(codes), 1)

    return share


def _western_share(text: str) -> float:
    """Western text has accents inside words and lone signs, never runs of either."""
    runs = list(re.finditer(r"[^\x00-\x7f]+", text))
    natural = 0
    for run in runs:
        before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
        letters = re.sub("[\xa0‘’“”„«»–—…•·€£¥°©®™§¿¡ºª±×²µ½]", "", run[0])
        in_word = before.isalpha() or after.isalpha()
        natural += len(run[0]) <= 3 and (
            not letters
            or (
                re.fullmatch("[À-ÖØ-öø-ÿŒœŠšŽž]+", letters) is not None
                and (in_word or len(run[0]) == 1)
                and not (before.islower() and letters[0].isupper())
            )
        )
    return natural / max(len(runs), 1)


PLAUSIBILITY: dict[str, Callable[[str], float]] = {
    "gb18030": _everyday_share("gb2312", (0xA1A1, 0xA3FE), (0xB0A1, 0xD7FE)),
    "big5": _everyday_share("cp950", (0xA140, 0xC67E)),
    "cp949": _everyday_share("euc_kr", (0xA1A1, 0xA3FE), (0xB0A1, 0xC8FE)),
    "shift_jis": _everyday_share("cp932", (0x8140, 0x8396), (0x889F, 0x9872)),
    "windows-1252": _western_share,
}
