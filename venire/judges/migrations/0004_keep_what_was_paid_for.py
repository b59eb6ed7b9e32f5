"""Carries over what earlier runs paid for: audits' replies, and judgments without instructions."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.db import migrations

from venire.spec.text import translate


def mark_instructions(apps: Any, schema_editor: Any) -> None:
    """A judge that has answered without instructions goes on so, as do its variants."""
    for judge in apps.get_model("judges", "Judge").objects.filter(source="model"):
        study = json.loads(judge.study.spec_json)
        text = translate(
            study.get("instructions") or {}, judge.recipe.get("language", "en")
        ).strip()
        baseline = judge.study.judges.filter(name=judge.attributes.get("baseline"), source="model")
        is_paid_for = any(j.judgments.exists() or j.calls.exists() for j in (judge, *baseline))
        judge.recipe["instructions"] = None if text and is_paid_for else text
        unpriced = judge.calls.filter(cost=0, billed_ratio=0).exclude(model__startswith="local/")
        judge.unpriced_calls = unpriced.count()
        judge.save(update_fields=["recipe", "unpriced_calls"])


def import_replies(apps: Any, schema_editor: Any) -> None:
    """Audits and edits kept each reply in a file that was named by its call's key."""
    call = apps.get_model("judges", "Call")
    for key, reply in _kept_replies():
        call.objects.bulk_create([call(key=key, reply_json=reply)], ignore_conflicts=True)


def drop_replies(apps: Any, schema_editor: Any) -> None:
    """Restoring an older backup steps back to tables in which every call has a judge."""
    apps.get_model("judges", "Call").objects.filter(judge=None).delete()


def _kept_replies() -> Iterator[tuple[str, str]]:
    for path in (settings.HOME / "replies").glob("*"):
        with suppress(OSError, ValueError, KeyError, TypeError):  # it was never a whole reply
            text = path.read_text(encoding="ascii")
            if re.fullmatch(r"[0-9a-f]{64}", path.name) and json.loads(text)["ending"]:
                yield path.name, text


class Migration(migrations.Migration):
    dependencies = [("judges", "0003_one_record_of_calls")]

    operations = [
        migrations.RunPython(mark_instructions, migrations.RunPython.noop),
        migrations.RunPython(import_replies, drop_replies),
    ]
