from django import template

from venire.spec.text import direction_of

register = template.Library()
register.filter("direction", direction_of)
