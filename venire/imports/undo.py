"""Records which rows an import gave, and takes them out again, in the caller's transaction."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Exists, F, IntegerField, Max, OuterRef, Value
from django.utils import timezone

from venire.annotation.bulk import Rows, id_list
from venire.annotation.chunks import in_chunks
from venire.annotation.models import Annotator, Norm, Rating, Study
from venire.annotation.slots import recount_slots
from venire.imports.models import Import, ImportedJudgment, ImportedNorm, ImportedRating
from venire.imports.ratings import DETAIL_FIELDS, recount_annotators
from venire.imports.rows import (
    ImportResult,
    unasked_follow_ups,
)
from venire.judges.models import Judge, Judgment
from venire.problems import InputError
from venire.spec.questions import Form

LINKS: dict[str, Any] = {
    Import.Table.RATINGS: ImportedRating,
    Import.Table.JUDGMENTS: ImportedJudgment,
    Import.Table.NORMS: ImportedNorm,
}
FIGURES = ("mean", "sd", "n")


def record_import(record: Import, imported: ImportResult) -> None:
    """Numbers and saves the record. One that repeats an import takes its number, unsaved."""
    model = LINKS[record.table]
    # A row that no import wrote, such as a rating from a browser, is not this one's to take out.
    found = model.objects.filter(row__in=id_list(imported.found))
    earlier = Value(None, IntegerField()) if model is ImportedNorm else F("replaced")
    inherited = set(found.values_list("row", earlier))
    if not (imported.written or record.corrections):
        latest = Import.objects.filter(pk=found.aggregate(last=Max("given_by"))["last"]).first()
        if not latest or _repeats(latest, record.file, {row for row, _ in inherited}, imported):
            record.number = latest.number if latest else 0
            return
    record.number = record.study.imports.aggregate(last=Max("number", default=0))["last"] + 1
    record.save()
    pairs = [*imported.written, *inherited]
    rows = [row for row, _ in pairs]
    columns: dict[str, list[Any]] = {"given_by_id": [record.pk] * len(rows), "row_id": rows}
    if model is ImportedNorm:
        norms = {norm.pk: norm for norm in Norm.objects.filter(pk__in=id_list(rows))}
        columns |= {name: [getattr(norms[row], name) for row in rows] for name in FIGURES}
    else:
        columns["replaced_id"] = [replaced for _, replaced in pairs]
    if model is ImportedRating:
        columns["questions"] = [imported.parts[row][0] for row in rows]
        columns["details"] = [imported.parts[row][1] for row in rows]
    Rows(model, columns).insert()


def _repeats(earlier: Import, file: str, rows: set[int], imported: ImportResult) -> bool:
    """Tells whether the earlier import had this file's name, and gave just what this one gives."""
    links = LINKS[earlier.table].objects.filter(given_by=earlier)
    if earlier.file != file or set(links.values_list("row", flat=True)) != rows:
        return False
    parts = links.values_list("row", "questions", "details") if imported.parts else ()
    return all(imported.parts[row] == (questions, details) for row, questions, details in parts)


def revert_import(record: Import) -> tuple[int, int, int]:
    """Undoes an import.

    Returns how many of its rows went, how many other imports gave too, and how many of those
    lost a part that no other import gave.
    """
    model, study = LINKS[record.table], record.study
    links = model.objects.filter(given_by=record)
    given = links.values("row").distinct().count()
    is_shared = Exists(_links_of_others(record).filter(row=OuterRef("row")))
    alone = links.exclude(is_shared)
    remade = _remade_ratings(record, links.filter(is_shared)) if model is ImportedRating else {}
    if model is ImportedNorm:
        removed = _revert_norms(record, list(alone.values_list("row", flat=True)))
    else:
        replaced: dict[int, list[int]] = defaultdict(list)
        for row, earlier in alone.values_list("row", "replaced"):
            replaced[row] += [earlier] if earlier else []
        removed = len(replaced)
        _refuse_if_revised(record, {*replaced, *remade})
        links.delete()
        replaced |= {row: [rating.pk] if rating.pk else [] for row, rating in remade.items()}
        _store_remade(remade)
        (_remove_ratings if model is ImportedRating else _remove_judgments)(study, replaced)
    for name, (before, after) in record.corrections.items():
        for judge in study.judges.filter(name=name):
            if judge.attributes == after:
                study.judges.filter(pk=judge.pk).update(attributes=before)
    record.undone_at, record.notices = timezone.now(), []
    record.save()
    study.save(update_fields=["revised_at"])
    return removed, given - removed, len(remade)


def _links_of_others(record: Import) -> Any:
    return LINKS[record.table].objects.exclude(given_by=record)


def _refuse_if_revised(record: Import, rows: Collection[int]) -> None:
    """Refuses if a later import revised these rows, since a revision holds the earlier answers."""
    own = LINKS[record.table].objects.filter(given_by=record).values("row")
    later = _links_of_others(record).filter(replaced__in=own).values_list("given_by", "replaced")
    if revisers := {giver for giver, row in later if row in rows}:
        first = Import.objects.get(pk=max(revisers))
        raise InputError(f"Undo {first} first: it revised {record.table} of {record}.")


def _remade_ratings(record: Import, shared: Any) -> dict[int, Rating]:
    """Finds the ratings that the other imports gave only in part, and what each is to become."""
    form, remade = record.study.spec.form, {}
    for batch in in_chunks(shared.values_list("pk", flat=True)):
        links = ImportedRating.objects.filter(pk__in=batch).select_related("row", "replaced")
        others = defaultdict(list)
        for other in _links_of_others(record).filter(row__in=[link.row_id for link in links]):
            others[other.row_id].append(other)
        for link in links:
            if any(other.questions is None for other in others[link.row_id]):
                continue
            questions = {name for other in others[link.row_id] for name in other.questions}
            lost = set(link.details).difference(*(other.details for other in others[link.row_id]))
            rating = _rating_from_parts(link.row, link.replaced, questions, lost, form)
            if rating is not link.row:
                remade[link.row_id] = rating
    return remade


def _store_remade(remade: dict[int, Rating]) -> None:
    """Stores those that are new, and points the other imports' links at them."""
    for ids in in_chunks(remade):
        new = {row: remade[row] for row in ids if not remade[row].pk}
        Rating.objects.filter(pk__in=new).update(status=Rating.Status.SUPERSEDED)
        Rating.objects.bulk_create(new.values())
        restored = ImportedRating.objects.filter(row__in=[remade[row].pk for row in ids])
        before = dict(restored.values_list("row", "replaced"))
        ImportedRating.objects.bulk_create(
            ImportedRating(
                given_by_id=link.given_by_id,
                row_id=row,
                replaced_id=before.get(row, link.replaced_id),
                questions=link.questions,
                details=link.details,
            )
            for link in ImportedRating.objects.filter(row__in=ids)
            # A rating that no import wrote is not theirs to take out.
            if (row := remade[link.row_id].pk) in before or link.row_id in new
        )


def _revert_norms(record: Import, alone: list[int]) -> int:
    """Deletes the norms in `alone`. The rest take the figures of the latest other import."""
    links = ImportedNorm.objects.filter(given_by=record)
    others = _links_of_others(record).filter(row__in=links.values("row")).order_by("given_by")
    latest = {link.pop("row"): link for link in others.values("row", *FIGURES)}
    norms = [Norm(pk=pk, **figures) for pk, figures in latest.items()]
    Norm.objects.bulk_update(norms, FIGURES, batch_size=200)
    links.delete()
    for ids in in_chunks(alone):
        Norm.objects.filter(pk__in=ids).delete()
    return len(alone)


def _rating_from_parts(
    rating: Rating, earlier: Rating | None, questions: set[str], lost: set[str], form: Form
) -> Rating:
    """Returns an imported rating with only its answers to `questions`, unsaved if that is new.

    The other answers, and the `lost` details, are those of the `earlier` one that it replaced.
    """
    before = earlier or Rating(answers={})
    answers = before.answers | {q: value for q, value in rating.answers.items() if q in questions}
    if answers != rating.answers:
        unasked = unasked_follow_ups(form, answers)
        answers = {q: value for q, value in answers.items() if q not in unasked}
    content = {"answers": answers}
    content |= {name: getattr(before if name in lost else rating, name) for name in DETAIL_FIELDS}
    for stored in filter(None, (rating, earlier)):
        if all(getattr(stored, name) == value for name, value in content.items()):
            return stored
    same = ("study_id", "annotator_id", "slot_id", "form_version_id", "status")
    return Rating(**{name: getattr(rating, name) for name in same}, **content)


def _remove_ratings(study: Study, replaced: Mapping[int, Collection[int]]) -> None:
    """Deletes imported ratings, and the annotators who have no other.

    `replaced` has each rating's id, and that of the rating which then counts again.
    An excluded annotator stays, so that the exclusion holds if they are imported again.
    """
    slots, annotators = set(), set()
    for ids in in_chunks(replaced):
        ratings = Rating.objects.filter(pk__in=ids)
        restored: dict[str, list[int]] = defaultdict(list)
        for pk, slot, annotator, status in ratings.values_list("pk", "slot", "annotator", "status"):
            slots.add(slot)
            annotators.add(annotator)
            restored[status] += replaced[pk]
        ratings.delete()
        for status, earlier in restored.items():  # they may have been excluded since
            Rating.objects.filter(pk__in=earlier).update(status=status)
    for ids in in_chunks(annotators):
        Annotator.objects.filter(pk__in=ids, ratings=None, excluded_at=None).delete()
    recount_slots(slots)
    for pool in study.pools.all():
        recount_annotators(pool)


def _remove_judgments(study: Study, replaced: Mapping[int, Collection[int]]) -> None:
    """Deletes imported judgments, and the judges that have no other.

    `replaced` has each judgment's id, and those of the judgments which then count again.
    """
    for ids in in_chunks(replaced):
        judgments = Judgment.objects.filter(pk__in=ids)
        # One that is not current is of an item that was edited since, as the earlier one is.
        current = list(judgments.filter(is_current=True).values_list("pk", flat=True))
        judgments.delete()
        for earlier in in_chunks(old for pk in current for old in replaced[pk]):
            Judgment.objects.filter(pk__in=earlier).update(is_current=True)
    study.judges.exclude(source=Judge.Source.MODEL).filter(judgments=None).delete()
