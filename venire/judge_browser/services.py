"""Edits of one judge, which go through the study file like any other."""

import hashlib
from typing import Any

from venire.accounts.access import Access
from venire.annotation.locks import lock_study
from venire.annotation.models import Study
from venire.judges.current import current_judges
from venire.judges.models import Judge
from venire.judges.versions import all_versions
from venire.problems import InputError
from venire.spec.study.dumping import plain_data
from venire.spec.study.judge_references import template_faults
from venire.studies.merging import is_grid_variant, with_variants_following
from venire.studies.services import revise_study
from venire.studies.study_files import editable_document

# This lays a prompt out as no template does.
USUAL_TEMPLATE = "{item}\n\n{question}"
MAX_STEM = 50


def edit_prompt(access: Access, name: str, template: str, system_prompt: str) -> Judge:
    """Gives a judge and its grid's variants this prompt, and returns its version.

    The template is stored as a new file of the study, since other judges may share the old one.
    """
    template, system_prompt = (t.replace("\r\n", "\n").strip() for t in (template, system_prompt))
    if faults := [f"The prompt {fault}." for fault in template_faults(template)]:
        raise InputError(faults[0])
    study = access.study
    with lock_study(study.pk):
        study.refresh_from_db()
        old, keys = _model_judge(study, name), {}
        if system_prompt != old.recipe.get("system_prompt", "").strip():
            # A study file's text may end in a line break, without which it is another version.
            earlier = (
                v.recipe.get("system_prompt", "") for v in all_versions(study).filter(name=name)
            )
            same = (text for text in earlier if text.strip() == system_prompt)
            keys["system_prompt"] = next(same, system_prompt)
        if (template or USUAL_TEMPLATE) != (old.recipe["template"] or USUAL_TEMPLATE):
            keys["template"] = ""
            if template not in ("", USUAL_TEMPLATE):
                digest = hashlib.sha256(template.encode()).hexdigest()[:8]
                keys["template"] = f"prompts/{name[:MAX_STEM]}-{digest}.txt"
                study.judge_files[keys["template"]] = template
                study.save(update_fields=["judge_files"])
        if keys:
            _edit_judge(access, name, keys)
    return _model_judge(study, name)


def add_robustness(access: Access, name: str) -> None:
    """Adds the variants that show how often a judge's verdict flips."""
    with lock_study(access.study.pk):
        access.study.refresh_from_db()
        _edit_judge(access, _model_judge(access.study, name).name, {"robustness": True})


def count_variants(judge: Judge) -> int:
    """Counts the judges that an edit of this one would be carried to."""
    own = plain_data(judge.spec)
    return sum(is_grid_variant(entry, own) for entry in plain_data(judge.study.spec.judges))


def _model_judge(study: Study, name: str) -> Judge:
    if judge := current_judges(study).filter(name=name, source=Judge.Source.MODEL).first():
        return judge
    raise InputError(f"The study file has no judge {name!r} to edit.")


def _edit_judge(access: Access, name: str, keys: dict[str, Any]) -> None:
    document = editable_document(access.study.spec)
    old = next(entry for entry in document["judges"] if entry["name"] == name)
    entries = with_variants_following(document["judges"], old, old | keys)
    judges = [old | keys if entry["name"] == name else entry for entry in entries]
    revise_study(access, document | {"judges": judges})
