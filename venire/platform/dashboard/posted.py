"""Ids that a page's own form sends back. Anything else in their place counts as not sent."""

from django.http import HttpRequest

# More would overflow a database's integer.
MAX_DIGITS = 18


def posted_numbers(request: HttpRequest, key: str) -> list[int]:
    typed = request.POST.getlist(key)
    return [int(text) for text in typed if text.isdecimal() and len(text) <= MAX_DIGITS]


def posted_number(request: HttpRequest, key: str) -> int:
    """0, which is no row's id, if there is none."""
    return next(iter(posted_numbers(request, key)), 0)
