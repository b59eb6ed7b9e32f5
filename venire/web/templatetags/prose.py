import re

from django import template
from django.conf.locale import LANG_INFO
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

register = template.Library()


@register.filter
def with_code(text: object) -> SafeString:
    """Turns the `backticks` of messages and descriptions into HTML."""
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))


@register.filter
def minus(figure: str) -> str:
    """Gives a negative figure a minus sign, as in the report, in place of its hyphen."""
    return re.sub(r"^-(?=\d+\.\d+$)", "−", figure)


@register.filter
def language_name(tag: str) -> str:
    known = LANG_INFO.get(tag.lower())
    return str(known.get("name", tag)) if known else tag
