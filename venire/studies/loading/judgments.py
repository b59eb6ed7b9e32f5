"""Tells what an edit does to a study's judgments, and retires those that it outdates."""

from collections.abc import Iterator

from django.db.models import QuerySet

from venire.annotation.chunks import in_chunks
from venire.annotation.models import Item
from venire.judges.models import Judge, Judgment
from venire.problems import Problem
from venire.spec.questions.changes import changes_meaning
from venire.studies.loading.edit import StudyEdit
from venire.tables.messages import plural, quote_all


def review_judgments(edit: StudyEdit) -> Iterator[Problem | str]:
    """Refuses what would falsify or lose imported judgments, which nobody can ask for again."""
    removed = {judge.name for judge in edit.before.judges} - {j.name for j in edit.spec.judges}
    for judge in edit.study.judges.filter(is_current=True).order_by("name"):
        judgments = judge.judgments.filter(is_current=True)
        names = sorted(
            name
            for affected in _of_items(judge, [*_changed_for(judge, edit), *edit.items.removed_ids])
            for name in affected.values_list("item__name", flat=True).distinct()
        )
        items = f"{plural(names, 'item')} ({quote_all(names, 3)})"
        if judge.source != Judge.Source.IMPORTED:
            if judge.name in removed and judgments.exists():
                yield f"Judge {judge.name!r} leaves the report. Put it back to get its judgments."
            elif names:
                yield f"Judge {judge.name!r} loses its judgments of {items}, which change or go."
            continue
        if names:
            yield Problem(
                f"judge {judge.name!r} has imported judgments of {items}, which therefore cannot"
                " change or go. Put them back, or undo that import first",
                edit.file.table.file,
            )
        for name, old in edit.before.form.fields.items():
            change = changes_meaning(old, edit.spec.form.fields.get(name))
            if change and judgments.filter(question=name).exists():
                yield edit.file.document.problem(
                    ("questions",),
                    f"question {name!r} has imported judgments by {judge.name!r}, so it cannot be"
                    f" {change}. Keep it and add a question under a new name",
                )


def review_demonstrations(edit: StudyEdit) -> Iterator[Problem]:
    """Refuses to replace an image of a judge's frozen demonstrations, since its file would go."""
    replaced = [i for i in edit.items.visibly_edited if i.old.images != i.new.images]
    for judge in edit.study.judges.order_by("pk") if replaced else ():
        frozen, language = judge.examples.get("items", {}), judge.recipe.get("language", "")
        for item in (item for item in replaced if item.old.name in frozen):
            shown = Item(**frozen[item.old.name])
            if {*shown.images_in(language), *shown.images[:1]} - {*item.new.images}:
                yield edit.file.table.problem(
                    item.row,
                    f"judge {judge.name!r} has item {item.old.name!r} among its demonstrations, so"
                    " that image cannot change. Put it back, and add the new one under a new id",
                )


def retire_judgments(edit: StudyEdit) -> None:
    """Sets aside the judgments of items that now show their judge something else."""
    if edit.items.visibly_edited:
        for judge in edit.study.judges.all():
            for judgments in _of_items(judge, _changed_for(judge, edit)):
                judgments.update(is_current=False)


def _changed_for(judge: Judge, edit: StudyEdit) -> list[int]:
    language = judge.recipe.get("language", "")
    return [item.pk for item in edit.items.visibly_edited if item.changed_part([language])]


def _of_items(judge: Judge, item_ids: list[int]) -> Iterator[QuerySet[Judgment]]:
    for ids in in_chunks(item_ids):
        yield judge.judgments.filter(is_current=True, item__in=ids)
