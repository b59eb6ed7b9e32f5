"""Checks what judges name outside their own entry: pools, questions, item columns and files."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

from venire.problems import InputError, Problem
from venire.spec.paths import file_inside
from venire.spec.section import did_you_mean
from venire.spec.study.document import MAX_BYTES, Document, KeyPath, read_text
from venire.spec.study.items import ItemTable
from venire.spec.study.judges import INFERRED, JudgeSpec
from venire.spec.study.schema import StudySpec
from venire.spec.text import is_written_in, translate

PLACEHOLDERS = ("persona", "instructions", "notes", "item", "question")
MAX_POOLS_TO_INFER = 26  # a model picks by letter


def read_judge_files(
    spec: StudySpec, document: Document, table: ItemTable
) -> tuple[dict[str, str], list[Problem]]:
    """Returns the text of each template and notes file by its typed path, and every problem."""
    files: dict[str, str] = {}
    problems: dict[Problem, None] = {}  # the cells of a grid repeat each other's
    columns = {column for item in table.items for column in item.metadata}
    for judge in spec.judges:
        faults = [
            *_unknown_names(judge, spec, columns if table.items else judge.context),
            *_unfit_rewordings(judge, spec),
            *_read_files(judge, Path(document.file).parent, files),
        ]
        for key, message in faults:
            problems[document.problem(_key_path(judge, key, document), message)] = None
    return files, list(problems)


def _key_path(judge: JudgeSpec, key: str, document: Document) -> KeyPath:
    entries = document.data["judges"]
    names = [entry["name"] for entry in entries]
    # A cell's name starts with that of its entry.
    index = names.index(max((name for name in names if judge.name.startswith(name)), key=len))
    if key == "rewording" and isinstance(entries[index].get("robustness"), dict):
        key = "robustness"
    return ("judges", index, key) if key in entries[index] else ("judges", index, "grid", key)


def _unknown_names(
    judge: JudgeSpec, spec: StudySpec, columns: Collection[str]
) -> Iterator[tuple[str, str]]:
    pools = [pool.name for pool in spec.pools]
    fields = spec.form.judged_fields
    others = [other.name for other in spec.judges if other is not judge]
    demonstrated = [judge.demonstrations.pool] if judge.demonstrations else []
    guided = judge.guidance.questions if judge.guidance else {}
    named: list[tuple[str, Collection[str], Collection[str], str]] = [
        ("persona", [judge.persona] if judge.persona != INFERRED else [], pools, "pools"),
        ("demonstrations", demonstrated, pools, "pools"),
        ("context", judge.context, sorted(columns), "item table's further columns"),
        ("models", judge.models, sorted({*fields, *(q.name for q in spec.questions)}), "questions"),
        ("rewording", judge.rewording, [question.name for question in spec.questions], "questions"),
        ("guidance", guided, [question.name for question in spec.questions], "questions"),
        ("baseline", [judge.baseline], others, "other judges"),
    ]
    for key, names, known, what in named:
        for name in names:
            if name and name not in known:
                hint = did_you_mean(name, known) or f" ({', '.join(known) or 'there is none'})"
                yield key, f"{name!r} is not one of the {what}{hint}"
    if judge.persona == INFERRED and INFERRED in pools:
        yield "persona", f"{INFERRED!r} lets the model pick a pool, so give that pool another name"
    elif judge.persona == INFERRED and not 2 <= len(pools) <= MAX_POOLS_TO_INFER:
        yield "persona", f"to infer one, a model needs 2 to {MAX_POOLS_TO_INFER} pools to pick from"


def _unfit_rewordings(judge: JudgeSpec, spec: StudySpec) -> Iterator[tuple[str, str]]:
    """Refuses a rewording that changes nothing, or the language too."""
    language = judge.language
    for question in spec.questions:
        if (text := judge.rewording.get(question.name)) is None:
            continue
        if not text or (
            is_written_in(question.text, language) and not is_written_in(text, language)
        ):
            yield "rewording", f"the judge reads {language}, so reword {question.name!r} in that"
        elif (words := translate(text, language)) == translate(question.text, language):
            yield "rewording", f"{words!r} is the wording that {question.name!r} already has"


def _read_files(judge: JudgeSpec, folder: Path, files: dict[str, str]) -> Iterator[tuple[str, str]]:
    wanted = [("notes", typed) for typed in (judge.notes.files if judge.notes else [])]
    for key, typed in wanted + [("template", judge.template)] * bool(judge.template):
        try:
            if typed not in files:
                files[typed] = _read_file(file_inside(folder, typed))
        except ValueError as error:
            yield key, f"{typed!r} {error}"
    for fault in template_faults(files.get(judge.template, "")):
        yield "template", f"{judge.template!r} {fault}"


def template_faults(template: str) -> Iterator[str]:
    if "\0" in template:
        yield "is not plain text"
    for name in re.findall(r"\{(\w+)\}", template):
        if name not in PLACEHOLDERS:
            known = ", ".join(f"{{{each}}}" for each in PLACEHOLDERS)
            yield f"holds {{{name}}}; the placeholders are {known}"


def _read_file(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError("is larger than 1 MB")
    try:
        text = read_text(path).replace("\r\n", "\n").strip()
    except InputError as error:
        raise ValueError(f"cannot be used: {error.problems[0].message}") from error
    if not text or "\0" in text:
        raise ValueError("holds no plain text")
    return text
