"""Refuses the edits that would falsify what is stored, or what people answer."""

from collections.abc import Iterator
from dataclasses import replace

from venire.annotation.chunks import in_chunks
from venire.annotation.models import Annotator, CheckAnswer, Norm, Rating
from venire.problems import Problem
from venire.spec.questions import Form
from venire.spec.questions.changes import changes_meaning
from venire.spec.strings import built_in
from venire.spec.study.schema import QUESTION_LISTS
from venire.spec.study.translations import Gap, translation_gaps
from venire.spec.text import ANY_LANGUAGE, broader_languages, translate
from venire.studies.loading.edit import MARKED_CHECKS, StudyEdit, is_in_use
from venire.studies.study_files import item_cells
from venire.studies.translations import MAX_NAMED, explain_gaps, stored_outdated
from venire.tables.messages import plural


def refused_edits(edit: StudyEdit) -> Iterator[Problem]:
    yield from _questions(edit)
    yield from _sides(edit)
    yield from _pools(edit)
    yield from _consent(edit)
    yield from _items(edit)
    yield from _untranslated_consent(edit)


def refused_files(edit: StudyEdit) -> Iterator[Problem]:
    """Yields the refusals that nothing an annotator or a judge does can change."""
    yield from _empty_columns(edit)
    yield from _metadata_columns(edit)
    yield from _translations(edit)


def _questions(edit: StudyEdit) -> Iterator[Problem]:
    for key in QUESTION_LISTS:
        questions = getattr(edit.spec, key)
        paths = {question.name: (key, index) for index, question in enumerate(questions)}
        fields = Form(questions).fields
        for name, old in Form(getattr(edit.before, key)).fields.items():
            change = changes_meaning(old, fields.get(name))
            if change and edit.is_answered(key, name):
                answers = "ratings" if key == "questions" else "answers"
                yield edit.file.document.problem(
                    paths.get(name.partition(".")[0], (key,)),
                    f"question {name!r} has {answers}, so it cannot be {change}. Keep it and add a"
                    " question under a new name, or start a new study from this one",
                )


def _sides(edit: StudyEdit) -> Iterator[Problem]:
    """Refuses other questions about "Response A". Only pairwise answers can be swapped back."""
    spec, before = edit.spec, edit.before
    if not spec.form.compares_responses:
        return
    sides = {n for side in "ab" for n in built_in(f"question_side_{side}", spec.strings).values()}
    known = [] if edit.is_new or not before.form.compares_responses else before.questions
    for index, question in enumerate(spec.questions):
        if question.compares_responses or question in known or not question.fields[0].options:
            continue
        said = " ".join(words for text in question.texts() for words in text.values())
        if side := next((side for side in sorted(sides) if side in said), ""):
            yield edit.file.document.problem(
                ("questions", index),
                f"the two responses change sides at random, so nobody could tell which one an"
                f" answer about {side!r} meant. Ask it as a `pairwise` question",
            )


def _pools(edit: StudyEdit) -> Iterator[Problem]:
    for pool in filter(is_in_use, edit.removed_pools):
        yield edit.file.document.problem(
            ("pools",),
            f"pool {pool.name!r} has annotators or ratings, so it cannot be removed or"
            " renamed. Put it back, or start a new study from this one",
        )
    languages = {pool.name: pool.language for pool in edit.before.pools}
    for index, new in enumerate(edit.spec.pools):
        old = languages.get(new.name, new.language)
        rated = edit.study.ratings.filter(slot__pool__name=new.name, language=old)
        if old != new.language and rated.exists():
            yield edit.file.document.problem(
                ("pools", index, "language"),
                f"pool {new.name!r} has rated in {old}, so its language cannot change. Add a new"
                f" pool for {new.language}",
            )


def _consent(edit: StudyEdit) -> Iterator[Problem]:
    if (consent := edit.spec.consent) is None:
        return
    for stored in edit.study.consent_texts.filter(version=consent.version):
        agreed_in = stored.consents.values_list("language", flat=True).distinct()
        if any(translate(stored.text, tag) != translate(consent.text, tag) for tag in agreed_in):
            yield edit.file.document.problem(
                ("consent", "text"),
                f"people have agreed to consent version {stored.version!r} as it stood. Give the"
                " new text a new `version`, and they will be asked again",
            )


def _items(edit: StudyEdit) -> Iterator[Problem]:
    table, items = edit.file.table, edit.items
    seen_in = _languages_seen([*(item.pk for item in items.visibly_edited), *items.removed_ids])
    written, changed = [], []
    for item in items.edited:
        if not item.old.in_study_file and hasattr(item.old, "draft"):
            message = (
                f"item {item.old.name!r} was written and confirmed here, so a table cannot change"
                " it. Leave its row out: the item stays"
            )
            written.append(table.problem(item.row, message))
        elif item.pk in seen_in and (part := item.changed_part(seen_in[item.pk])):
            message = (
                f"item {item.old.name!r} has ratings, so its {part} cannot change. Put it back,"
                " and add the new version under a new id"
            )
            changed.append(table.problem(item.row, message))
    removed = [
        Problem(f"item {item.name!r} has ratings, so it cannot be removed. Put it back", table.file)
        for item in items.removed
        if item.pk in seen_in
    ]
    yield from _first_few(written, "written item", "cannot change")
    yield from _first_few(changed, "rated item", "cannot change")
    yield from _first_few(removed, "rated item", "cannot be removed")


def _first_few(problems: list[Problem], noun: str, refusal: str) -> Iterator[Problem]:
    """Yields the first few items' problems, and one that counts the rest."""
    yield from problems[:MAX_NAMED]
    if rest := problems[MAX_NAMED:]:
        yield Problem(f"{plural(rest, f'more {noun}')} {refusal} either", rest[0].file)


def _languages_seen(item_ids: list[int]) -> dict[int, set[str]]:
    """Maps each answered item to the languages of its answers. An unknown one is empty."""
    seen: dict[int, set[str]] = {}
    for ids in in_chunks(item_ids):
        ratings = Rating.objects.filter(slot__item__in=ids).values_list("slot__item", "language")
        norms = Norm.objects.filter(slot__item__in=ids).values_list("slot__item", flat=True)
        checks = CheckAnswer.objects.filter(
            assignment__item__in=ids, assignment__kind__in=MARKED_CHECKS
        ).select_related("assignment__slot__pool__study")
        for item, language in (
            *ratings.distinct(),
            *((item, "") for item in norms),
            *((c.assignment.item_id, c.assignment.slot.pool.spec.language) for c in checks),
        ):
            seen.setdefault(item, set()).add(language)
    return seen


def _empty_columns(edit: StudyEdit) -> Iterator[Problem]:
    """Refuses an empty translation column, which once stored would look as if never meant."""
    table = edit.file.table
    read = {tag for pool in edit.spec.pools for tag in broader_languages(pool.language)}
    for part, language in [] if edit.spec.language_fallback else table.text_columns:
        texts = (item.texts.get(part, {}) for item in table.items)
        if language in read and {tag for text in texts for tag in text} == {ANY_LANGUAGE}:
            yield Problem(
                f"the column `{part}.{language}` is empty. Translate the items, or remove the"
                f" column if every pool is to see `{part}`, or choose `language_fallback`",
                table.file,
            )


def _metadata_columns(edit: StudyEdit) -> Iterator[Problem]:
    """Refuses to change what a stored column is, without the table to read it from again."""
    changed = set(edit.before.metadata_columns) ^ set(edit.spec.metadata_columns)
    if changed and edit.file.keeps_items:
        items = edit.study.items.iterator()
        held = {column.lower() for i in items for column in (*item_cells(i), *i.images_by_column)}
        for column in sorted(column for column in changed if column.lower() in held):
            yield edit.file.document.problem(
                ("metadata_columns",),
                f"the stored items have the column {column!r}. To have it read another way,"
                " upload the item table together with this study file",
            )


def _translations(edit: StudyEdit) -> Iterator[Problem]:
    """Refuses to open a study untranslated, or to add gaps to one that is running."""
    blocking = [gap for gap in edit.gaps if gap.blocks(edit.spec)]
    if blocking and edit.study.is_open:
        yield from _explained(edit, _new_gaps(edit, blocking))
    elif edit.options.opens:
        yield from _explained(edit, blocking)


def _untranslated_consent(edit: StudyEdit) -> Iterator[Problem]:
    """Refuses it in a paused study too, since those who have joined are asked for it at once."""
    if not (edit.study.is_open or edit.options.opens):
        joined = Annotator.objects.filter(pool__study=edit.study, source=Annotator.Source.BROWSER)
        read = {p.language for p in edit.spec.pools if joined.filter(pool__name=p.name).exists()}
        gaps = [gap for gap in edit.gaps if gap.path[0] == "consent" and gap.language in read]
        yield from _explained(edit, gaps)


def _explained(edit: StudyEdit, gaps: list[Gap]) -> Iterator[Problem]:
    document = edit.file.document
    for first, cause in explain_gaps(edit.spec, gaps):
        if first.items:
            yield Problem(cause, edit.file.table.file)
        elif document.is_generated:
            yield Problem(cause)
        else:
            yield Problem(cause, document.file, f"line {document.line(first.path)}")


def _new_gaps(edit: StudyEdit, gaps: list[Gap]) -> list[Gap]:
    before = translation_gaps(edit.before, edit.items_before, stored_outdated(edit.study))
    old = {(g.language, g.place, g.state): set(g.items) for g in before if g.blocks(edit.before)}
    new = []
    for gap in gaps:
        known = old.get((gap.language, gap.place, gap.state))
        items = [item for item in gap.items if item not in (known or ())]
        if known is None or items:
            new.append(replace(gap, items=items))
    return new
