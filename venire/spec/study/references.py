"""Checks that what one part of a study names exists in another."""

from collections.abc import Iterator, Mapping, Sequence

from venire.problems import Problem
from venire.spec.questions import CANNOT_JUDGE, Field, Question
from venire.spec.section import did_you_mean
from venire.spec.study.document import Document, KeyPath
from venire.spec.study.item_pools import pools_named
from venire.spec.study.items import ItemTable
from venire.spec.study.schema import StudySpec
from venire.tables.exported import RATER_COLUMNS

# A key, and what is wrong with it.
Fault = tuple[KeyPath, str]


def check_references(spec: StudySpec, document: Document, table: ItemTable) -> Iterator[Problem]:
    faults = [
        *_check_show_if("questions", spec.questions),
        *_check_show_if("screening", spec.screening),
        *_check_show_if("questionnaire", spec.questionnaire),
        *_check_people_questions(spec),
        *_check_known_answers(spec, {item.name for item in table.items}),
        *_check_ensembles(spec),
        *_check_calibration(spec),
    ]
    yield from (document.problem(path, message) for path, message in faults)
    pools = [pool.name for pool in spec.pools]
    for item in table.items:
        for name in sorted((pools_named(item.metadata) or set()).difference(pools)):
            yield table.problem(item, f"pools: {name!r} is not one of {', '.join(pools)}")
    if spec.form.compares_responses:
        for item in table.items:
            if "response_b" not in item.texts:
                yield table.problem(item, "a pairwise question needs a response and a response_b")


def _check_answers(
    path: KeyPath, wanted: Mapping[str, list[str]], fields: Mapping[str, Field], where: str
) -> Iterator[Fault]:
    for name, values in wanted.items():
        if name not in fields:
            hint = did_you_mean(name, fields)
            yield (*path, name), f"{name!r} is not {where}{hint}"
            continue
        field = fields[name]
        possible = [*map(str, field.values), *[CANNOT_JUDGE] * field.allows_cannot_judge]
        if not values or not set(values) <= set(possible):
            listed = ", ".join(possible) or "free text, which cannot be matched"
            yield (*path, name), f"the answers to {name!r} are {listed}"


def _check_show_if(key: str, questions: Sequence[Question]) -> Iterator[Fault]:
    earlier: dict[str, Field] = {}
    for index, question in enumerate(questions):
        path = (key, index, "show_if")
        yield from _check_answers(path, question.show_if, earlier, "an earlier question")
        earlier |= {field.name: field for field in question.fields}


def _check_people_questions(spec: StudySpec) -> Iterator[Fault]:
    screening = {field.name: field for question in spec.screening for field in question.fields}
    for index, pool in enumerate(spec.pools):
        path = ("pools", index, "requires")
        yield from _check_answers(path, pool.requires, screening, "a screening question")
    taken = set(RATER_COLUMNS)
    for key, questions in (("screening", spec.screening), ("questionnaire", spec.questionnaire)):
        for index, question in enumerate(questions):
            if question.is_about_items:
                yield (key, index, "type"), f"{question.type!r} asks about an item, not a person"
            if question.name in taken:
                yield (key, index), f"the raters table already has {question.name!r}"
        taken |= {question.name for question in questions}


def _check_known_answers(spec: StudySpec, items: set[str]) -> Iterator[Fault]:
    pools = [pool.name for pool in spec.pools]
    seen = set()
    for index, check in enumerate(spec.checks):
        path = ("checks", index)
        if items and check.item not in items:
            yield (*path, "item"), f"the study has no item {check.item!r}"
        for pool in check.pools or pools:
            if pool not in pools:
                yield (*path, "pools"), f"{pool!r} is not one of the pools"
            elif (check.item, pool) in seen:
                yield path, f"item {check.item!r} is already a check for pool {pool!r}"
            seen.add((check.item, pool))
        yield from _check_answers((*path, "expect"), check.expect, spec.form.fields, "a question")


def _check_ensembles(spec: StudySpec) -> Iterator[Fault]:
    judges = {judge.name for judge in spec.judges}
    taken, names = {name.casefold() for name in judges}, {each.name for each in spec.ensembles}
    for index, ensemble in enumerate(spec.ensembles):
        if ensemble.name.casefold() in taken:
            message = f"a judge or an ensemble is already named {ensemble.name!r}"
            yield ("ensembles", index, "name"), message
        taken.add(ensemble.name.casefold())
        for member in sorted(names.intersection(ensemble.members) - judges):
            yield ("ensembles", index, "members"), f"{member!r} is itself an ensemble"


def _check_calibration(spec: StudySpec) -> Iterator[Fault]:
    fields, seen = spec.form.judged_fields, set()
    for index, entry in enumerate(spec.calibration):
        name, path = entry.question, ("calibration", index, "question")
        if name not in fields:
            hint = did_you_mean(name, fields)
            yield path, f"{name!r} is not a question that judges answer{hint}"
        elif fields[name].level in (None, "nominal") and len(fields[name].values) != 2:
            yield path, f"{name!r} has no mean; it takes a scale or two options"
        elif fields[name].conditions:
            yield path, f"{name!r} is asked only after certain answers"
        elif name in seen:
            yield path, f"{name!r} is already calibrated"
        seen.add(name)
        if any(entry.judge == ensemble.name for ensemble in spec.ensembles):
            message = f"{entry.judge!r} is an ensemble; name one judge"
            yield ("calibration", index, "judge"), message
