"""Keeps stored studies as they are, though more column names and languages now mean something."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from django.db import migrations

from venire.spec.strings import built_in, catalogues
from venire.spec.text import broader_languages

NEW_LANGUAGES = {"ar", "de", "es", "fr", "id", "ja", "pt"}
OLD_LANGUAGES = {"bn", "en", "hi", "ko", "ms", "ta", "ur", "zh-Hans", "zh-Hant"}
QUESTION_LISTS = ("questions", "screening", "questionnaire")
_NAMES = "(spanish|portuguese|french|german|japanese|arabic|indonesian)"
_PARTS = "(prompt|response(_b)?)"
NEW_COLUMNS = re.compile(
    r"messages|(messages|image(_[234])?)\.[a-z]{2,3}([_-].+)?"
    rf"|{_PARTS}[ _]?\({_NAMES}\)|{_PARTS}[ _]{_NAMES}|{_NAMES}[ _]{_PARTS}",
    re.IGNORECASE,
)
# Venire's own words in a question, by its type or by a key that it has on.
OWN_WORDS = {
    "hazard": ("safe", "unsafe", "category", "severity", "severity_low", "severity_high"),
    "pairwise": ("side_a", "side_b", "side_tie"),
    "multi_choice": ("yes", "no"),
    "confidence": ("confidence", "confidence_low", "confidence_high"),
    "rationale": ("rationale",),
}


def update_studies(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("annotation", "Study").objects.all():
        spec = json.loads(study.spec_json)
        metadata = study.items.values_list("metadata", flat=True).iterator()
        columns = {column for cells in metadata for column in cells}
        if listed := sorted(filter(NEW_COLUMNS.fullmatch, columns)):
            spec["metadata_columns"] = listed
        _add_languages(spec, _new_languages_in_use(apps, study))
        if spec != json.loads(study.spec_json):
            type(study).objects.filter(pk=study.pk).update(spec_json=_as_json(spec))
            if form := study.forms.order_by("number").last():
                form.questions_json = _as_json(spec["questions"])
                form.save(update_fields=["questions_json"])


def _new_languages_in_use(apps: Any, study: Any) -> set[str]:
    """Returns the languages in which people or judges have answered, on English words of ours."""
    ratings = apps.get_model("annotation", "Rating").objects.filter(slot__pool__study=study)
    seen = ratings.filter(annotator__source="browser").values_list("language", flat=True)
    judges = apps.get_model("judges", "Judge").objects.filter(study=study, source="model")
    asked = (judge.recipe.get("language", "") for judge in judges if judge.judgments.exists())
    return {tag for tag in (*seen.distinct(), *asked) if tag.partition("-")[0] in NEW_LANGUAGES}


def _add_languages(spec: dict[str, Any], in_use: Collection[str]) -> None:
    """Translates the ready-made questions, except where that would reword what was answered."""
    strings = spec.setdefault("strings", {})
    held = {tag.partition("-")[0] for tag in in_use}
    questions = [question for key in QUESTION_LISTS for question in spec.get(key, ())]
    texts = list(_mappings(questions))
    for key in catalogues()["en"]:
        own, words = strings.get(key, {}), built_in(key, strings)
        old = {tag: text for tag, text in words.items() if tag in OLD_LANGUAGES or tag in own}
        for text in texts:
            if text == old:
                text.clear()
                text.update({tag: w for tag, w in words.items() if tag not in held or tag in own})
    used = {kind for q in questions for kind in OWN_WORDS if q["type"] == kind or q.get(kind)}
    for key in (f"question_{word}" for kind in sorted(used) for word in OWN_WORDS[kind]):
        own = strings.get(key, {})
        for tag in sorted(in_use):
            if own.keys().isdisjoint(["", *broader_languages(tag)]):
                own = strings[key] = own | {tag: built_in(key, strings)["en"]}
                for question in questions:
                    question.setdefault("strings", {})[key] = own


def _mappings(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = [inner for key, inner in value.items() if key != "strings"]
    for inner in value if isinstance(value, list) else ():
        yield from _mappings(inner)


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0001_initial"),
        ("annotation", "0004_outdated_translations"),
        ("judges", "0005_finished_through"),
    ]

    operations = [migrations.RunPython(update_studies, migrations.RunPython.noop)]
