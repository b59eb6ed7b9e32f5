"""Printing a judge's worth for readers who know no statistics."""

from venire.stats.metrics import MAX_WORTH


def worth_in_words(value: float, low: float, high: float) -> str:
    """Returns a worth and its interval in words.

    >>> worth_in_words(3.14, 2.2, 12.4)
    'about 3.1 annotators (very likely 2.2 to 12)'
    """
    if low >= MAX_WORTH:
        return f"{MAX_WORTH} annotators or more"
    if high < 0.005:
        return "0 annotators"
    ends = f"{worth_text(low)} {'or more' if high >= MAX_WORTH else f'to {worth_text(high)}'}"
    return f"about {worth_text(value)} annotators (very likely {ends})"


def worth_text(worth: float) -> str:
    """Rounds a worth to two digits.

    >>> [worth_text(each) for each in (0, 0.456, 0.998, 7.84, 12.4, 100)]
    ['0', '0.46', '0.99', '7.8', '12', '100+']
    """
    if worth < 1:
        return f"{min(round(worth, 2), 0.99):g}"
    return f"{worth:.{int(worth < 9.95)}f}" + "+" * (worth >= MAX_WORTH)
