"""Renders the reports' templates, with or without Django's settings."""

from functools import cache
from pathlib import Path
from typing import Any

from django.template import Context, Engine
from django.utils.safestring import SafeString

import venire

PACKAGE = Path(venire.__file__).parent


def render_template(template: str, values: dict[str, Any]) -> SafeString:
    context = Context(values, use_l10n=False, use_tz=False)
    return _engine().get_template(template).render(context)


@cache
def _engine() -> Engine:
    folders = [PACKAGE / "templates", *PACKAGE.glob("*/templates")]
    return Engine(dirs=list(map(str, folders)))
