"""Keeping a study's judges in step with its study file."""

from collections.abc import Iterator
from typing import Any

from venire.annotation.loading import Loaded
from venire.annotation.models import Study
from venire.annotation.quota import in_batches
from venire.judges.models import Judge, Judgment
from venire.judges.prompts import WORDING_VERSION, persona_of
from venire.judges.providers import provider_names
from venire.spec.problems import InputError
from venire.spec.study import JudgeSpec, StudySpec


def store_judges(loaded: Loaded) -> None:
    """Call inside the transaction that loads the study."""
    study = loaded.study
    names = [judge.name for judge in study.spec.judges]
    if clash := study.judges.filter(name__in=names).exclude(source=Judge.Source.MODEL).first():
        raise InputError(f"The judge {clash.name!r} was imported. Give the new one another name.")
    removed = study.judges.filter(source=Judge.Source.MODEL).exclude(name__in=names)
    removed.update(is_current=False, is_wanted=False)
    for spec in study.spec.judges:
        loaded.notices += _store_judge(study, spec)
    for item_ids in in_batches(loaded.changed_item_ids):
        Judgment.objects.filter(item__in=item_ids).update(is_current=False)


def _store_judge(study: Study, spec: JudgeSpec) -> Iterator[str]:
    recipe = _recipe(spec, study.spec)
    versions = list(study.judges.filter(name=spec.name).order_by("-is_current", "-version"))
    judge = next((v for v in versions if _asks_the_same(v.recipe, recipe)), None)
    if judge is None:
        judge = Judge.objects.create(
            study=study, name=spec.name, version=len(versions) + 1, is_current=False
        )
        if versions and versions[0].judgments.exists():
            yield (
                f"Judge {spec.name!r} is asked differently now, so it starts again as version"
                f" {judge.version}. Undo the edit to get its earlier judgments back."
            )
    others = study.judges.filter(name=spec.name).exclude(pk=judge.pk)
    others.update(is_current=False, is_wanted=False)
    judge.recipe = recipe | {"questions": judge.recipe.get("questions", {}) | recipe["questions"]}
    judge.is_current, judge.attributes = True, _attributes(spec, study.spec)
    judge.save(update_fields=["recipe", "is_current", "attributes"])

    if spec.provider not in provider_names():
        yield (
            f"Judge {spec.name!r} needs the provider {spec.provider!r}; this installation has"
            f" {', '.join(provider_names())}."
        )
    if spec.persona and not study.spec.pool(spec.persona).description:
        yield (
            f"Judge {spec.name!r} knows only the name and language of pool {spec.persona!r}."
            " Give the pool a `description`, such as 'adults in mainland China'."
        )


def _recipe(judge: JudgeSpec, study: StudySpec) -> dict[str, Any]:
    return {
        "wording": WORDING_VERSION,
        "model": judge.model,
        "language": judge.language,
        "max_tokens": judge.max_tokens,
        "persona": persona_of(judge, study),
        "questions": {name: f.ask(judge.language) for name, f in study.form.judged_fields.items()},
    }


def _asks_the_same(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Each question is a call of its own, so adding or removing one affects no other."""
    shared = old["questions"].keys() & new["questions"].keys()
    return all(old["questions"][name] == new["questions"][name] for name in shared) and all(
        old[key] == new[key] for key in old.keys() - {"questions"}
    )


def _attributes(judge: JudgeSpec, study: StudySpec) -> dict[str, str]:
    plain = (
        other.name
        for other in study.judges
        if (other.model, other.language, other.persona) == (judge.model, judge.language, "")
    )
    return {
        "model": judge.model,
        "origin": judge.origin,
        "persona": judge.persona,
        "baseline": next(plain, "") if judge.persona else "",
    }
