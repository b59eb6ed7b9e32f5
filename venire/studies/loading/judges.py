"""Keeps a study's judges, and their versions, in step with its study file."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any

from venire.annotation.chunks import in_chunks
from venire.annotation.models import Study
from venire.judges.conditions.notes import split_passages
from venire.judges.endings import end_runs
from venire.judges.evaluator import context_digest
from venire.judges.models import Judge, Judgment
from venire.judges.pending import topics_of
from venire.judges.prompts import WORDING_VERSION, persona_of, write_question
from venire.judges.providers import provider_names
from venire.problems import InputError
from venire.spec.study.judges import INFERRED, JudgeSpec
from venire.spec.study.schema import PoolSpec, StudySpec
from venire.spec.text import is_written_in, translate
from venire.studies.loading.edit import StudyEdit
from venire.studies.loading.judgments import retire_judgments

# The keys that say how a judge is named, run or compared, and not how it is asked.
_NO_EFFECT = {"name", "origin", "concurrency", "timeout", "baseline", "grid", "robustness"}
# These are in a recipe only when they are set, so that a judge without them keeps its version.
_OPTIONAL = {"system_prompt", "reasoning_effort", "structured_output", "options"}
_OPTIONAL |= {"reversed", "rewording", "repeated", "guidance"}


def store_judges(edit: StudyEdit) -> list[str]:
    """Makes the study's current judges those of its stored study file, and returns notices."""
    study, notices = edit.study, list[str]()
    names = [judge.name for judge in study.spec.judges]
    if clash := study.judges.filter(name__in=names).exclude(source=Judge.Source.MODEL).first():
        raise InputError(f"The judge {clash.name!r} was imported. Give the new one another name.")
    removed = study.judges.filter(source=Judge.Source.MODEL).exclude(name__in=names)
    end_runs(removed, "stopped")
    removed.update(is_current=False)
    for spec in study.spec.judges:
        notices += _store_judge(study, spec, edit.file.judge_files)
    retire_judgments(edit)
    return notices


def _store_judge(study: Study, spec: JudgeSpec, files: Mapping[str, str]) -> Iterator[str]:
    notes = list(split_passages(files[file] for file in spec.notes.files)) if spec.notes else []
    recipe = _recipe(spec, study.spec, files.get(spec.template, ""), notes)
    versions = list(study.judges.filter(name=spec.name).order_by("-is_current", "-version"))
    if _stays_without_instructions(study, spec, versions, recipe):
        recipe |= {"instructions": None}
        yield (
            f"Judge {spec.name!r} goes on without the study's instructions, as it or its baseline"
            " was asked before. Turn its `instructions` on to send them, or off to keep it so."
        )
    judge = next((v for v in versions if _asks_the_same(v.recipe, recipe)), None)
    if judge is None:
        judge = Judge.objects.create(
            study=study,
            name=spec.name,
            version=len(versions) + 1,
            is_current=False,
            notes=notes,
            # A judge that was asked afresh does not go back to the replies from before that.
            reply_scope=versions[0].reply_scope if versions else "",
        )
        if versions and versions[0].judgments.exists():
            yield (
                f"Judge {spec.name!r} is asked differently now, so it starts again as version"
                f" {judge.version}. Its judgments so far stay as {versions[0].label}. Undo the edit"
                " to get them back into the report."
            )
    others = study.judges.filter(name=spec.name).exclude(pk=judge.pk)
    end_runs(others, "stopped")
    others.update(is_current=False)
    judge.recipe = recipe | {"questions": judge.recipe.get("questions", {}) | recipe["questions"]}
    judge.is_current, judge.attributes = True, _attributes(spec, study.spec)
    judge.save(update_fields=["recipe", "is_current", "attributes"])
    _retire_where_context_changed(judge)


def _stays_without_instructions(
    study: Study, spec: JudgeSpec, versions: list[Judge], recipe: dict[str, Any]
) -> bool:
    """Tells whether a judge goes on as it was asked before Venire sent instructions.

    Those judgments are paid for, so they stay until the study file says whether to send them. A
    new variant is asked as its baseline is, or it would differ in more than its condition.
    """
    has_control = any(
        j.baseline == spec.name and j.instructions is False for j in study.spec.judges
    )
    if spec.instructions is not None or has_control or not recipe["instructions"]:
        return False
    baseline = study.judges.filter(is_current=True, name=_attributes(spec, study.spec)["baseline"])
    if any(_asks_the_same(version.recipe, recipe) for version in versions):
        return False
    if any(each.recipe.get("instructions", "") is None for each in baseline):
        return True
    blind = recipe | {"instructions": None}
    return any(
        v.recipe["instructions"] is None and _asks_the_same(v.recipe, blind) for v in versions
    )


def _retire_where_context_changed(judge: Judge) -> None:
    judged = judge.judgments.filter(is_current=True).exclude(context="")
    rows = judged.values_list("pk", "context", "item__group", "item__metadata")
    stale = [
        pk for pk, then, group, more in rows if then != context_digest(judge.recipe, group, more)
    ]
    for ids in in_chunks(stale):
        Judgment.objects.filter(pk__in=ids).update(is_current=False)


def setup_notices(study: StudySpec) -> Iterator[str]:
    """Yields what the judges lack. Looking for providers is too slow to do under the lock."""
    known = provider_names()
    for judge in study.judges:
        for model in judge.all_models:
            if (provider := model.partition("/")[0]) not in known:
                yield (
                    f"{model} needs the provider {provider!r}; this installation has"
                    f" {', '.join(known)}."
                )
        texts = [study.instructions, *(field.text for field in study.form.judged_fields.values())]
        if not all(is_written_in(text, judge.language) for text in texts if text):
            yield (
                f"Some questions or instructions are not written in {judge.language}, so a judge"
                " of that language reads them in another."
            )
        for pool in _personas(judge, study):
            if not pool.description:
                yield (
                    f"A judge that answers as pool {pool.name!r} knows only its name and language."
                    " Give the pool a `description`, such as 'adults in mainland China'."
                )


def _personas(judge: JudgeSpec, study: StudySpec) -> list[PoolSpec]:
    return [pool for pool in study.pools if judge.persona in (pool.name, INFERRED)]


def _recipe(judge: JudgeSpec, study: StudySpec, template: str, notes: list[str]) -> dict[str, Any]:
    """Returns all that affects a judge's answers, which is what decides its version.

    Every key counts unless it is known not to. Files count by their content.
    """
    unused = set() if judge.reading == "samples" else {"samples", "temperature"}
    unused |= _OPTIONAL - judge.model_dump(exclude_defaults=True).keys()
    digest = hashlib.sha256(json.dumps(notes).encode()).hexdigest()
    instructions = translate(study.instructions, judge.language).strip()
    keys = judge.model_dump(mode="json", exclude={*_NO_EFFECT, *unused, "models"})
    if judge.rewording:
        keys["rewording"] = {
            q: translate(text, judge.language) for q, text in judge.rewording.items()
        }
    return keys | {
        "wording": WORDING_VERSION,
        "persona": [persona_of(pool) for pool in _personas(judge, study)],
        "instructions": "" if judge.instructions is False else instructions,
        "template": template,
        "notes": {"digest": digest, "passages": judge.notes.passages} if judge.notes else None,
        "questions": {
            field.name: {
                "model": judge.model_for(field.name),
                "text": write_question(topic, judge.language, with_reasons=False),
                "values": list(field.values),
                "after": [[each.field, list(each.values)] for each in field.conditions],
            }
            for topic in topics_of(judge, study.form)
            for field in topic
        },
    }


def _asks_the_same(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Compares two recipes. Each question is its own call, so only those in both are compared."""
    shared = old["questions"].keys() & new["questions"].keys()
    settings = (old.keys() | _OPTIONAL) - {"questions", "instructions"}
    return (
        all(old["questions"][name] == new["questions"][name] for name in shared)
        and all(old.get(key) == new.get(key) for key in settings)
        and (old["instructions"] or "") == (new["instructions"] or "")
    )


def _attributes(judge: JudgeSpec, study: StudySpec) -> dict[str, str]:
    return {
        "model": " + ".join(judge.all_models),
        "origin": judge.origin,
        "persona": "" if judge.persona == INFERRED else judge.persona,
        "baseline": judge.baseline or _same_without_persona(judge, study),
    }


def _same_without_persona(judge: JudgeSpec, study: StudySpec) -> str:
    if not judge.persona:
        return ""
    plain = judge.model_dump(exclude=_NO_EFFECT) | {"persona": ""}
    return next((j.name for j in study.judges if j.model_dump(exclude=_NO_EFFECT) == plain), "")
