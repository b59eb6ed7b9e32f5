"""The probability of each answer, from the few likeliest tokens that an API reports."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence

from venire.judges.providers.base import Token

# The most probability that may be left out because it could be either `1` or `10`.
MAX_AMBIGUOUS = 0.02


def code_probabilities(
    tokens: Sequence[Token], answer: str, codes: Collection[str]
) -> dict[str, float] | None:
    """Read at the place where the reply gives `answer`. None if they cannot be known."""
    place = _place_of(answer, [_bare(token.text) for token in tokens])
    if place is None:
        return None
    first = _by_spelling(tokens[place])
    written = _bare(tokens[place].text)
    found = {code: first[code] for code in codes if code in first}
    for stem in {code[0] for code in codes if len(code) > 1} & set(first):
        longer = [code for code in codes if len(code) > 1 and code[0] == stem]
        if any(code in first for code in longer):
            continue  # this vocabulary has `10` as one token, so `1` means one
        if stem == written and place + 1 < len(tokens):
            second = _by_spelling(tokens[place + 1], strip=False)
            found |= {code: first[stem] * second.get(code[1:], 0) for code in longer}
            found[stem] = max(0, first[stem] - sum(found[code] for code in longer))
            if any(found.get(code[:2], 0) > MAX_AMBIGUOUS for code in longer if len(code) > 2):
                return None  # `10` may be the start of `100`
        elif first[stem] > MAX_AMBIGUOUS:
            return None
        else:
            found.pop(stem, None)
    return found if found.get(answer) else None


def _bare(token: str) -> str:
    """`4`, ` 4`, `▁4` and `４` are one answer."""
    return unicodedata.normalize("NFKC", token).strip("▁Ġ \n\t*")


def _by_spelling(token: Token, strip: bool = True) -> dict[str, float]:
    summed: dict[str, float] = defaultdict(float)
    for text, probability in token.alternatives:
        summed[_bare(text) if strip else text] += probability
    return dict(summed)


def _place_of(answer: str, pieces: list[str]) -> int | None:
    start = max((i + 1 for i, piece in enumerate(pieces) if piece == "</think>"), default=0)
    words = [(i, piece) for i, piece in enumerate(pieces) if piece and i >= start]
    places = []
    for n, (place, piece) in enumerate(words):
        before = words[n - 1][1] if n else ""
        after = "".join(pieces[place + 1 : place + 2])
        whole = piece + after if piece.isdigit() and after.isdigit() else piece
        names_the_scale = before in ("/", "of", "to", "-") or before.isdigit() or after == "to"
        if whole == answer and not names_the_scale:
            places.append(place)
    return places[0] if len(places) == 1 else None
