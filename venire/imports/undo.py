"""Records which rows an import gave, and takes them out again."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Any

from django.db.models import Count, Exists, F, IntegerField, Max, Model, OuterRef, Value
from django.utils import timezone

from venire.annotation.bulk import Rows, id_list
from venire.annotation.chunks import in_chunks
from venire.annotation.models import Annotator, Norm, PanelIdentity, Rating
from venire.annotation.slots import shift_places
from venire.annotation.staging import delete_rows
from venire.imports.models import Import, ImportedJudgment, ImportedNorm, ImportedRating
from venire.imports.norms import FIGURES, figure_columns
from venire.imports.ratings import DETAIL_FIELDS, shift_rated_counts
from venire.imports.rows import ImportResult, unasked_follow_ups, update_rows
from venire.judges.models import Judge, Judgment
from venire.problems import InputError
from venire.spec.questions import Form

LINKS: dict[str, Any] = {
    Import.Table.RATINGS: ImportedRating,
    Import.Table.JUDGMENTS: ImportedJudgment,
    Import.Table.NORMS: ImportedNorm,
}

Replaced = dict[int, list[int]]
"""The id of each row that goes, with those of the rows that then count again."""


def record_import(record: Import, imported: ImportResult) -> None:
    """Numbers and stages the record. One that repeats an import takes its number, unsaved."""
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
    [record.pk] = imported.staging.insert(Rows.of(Import, [record]))
    record._state.adding = False
    pairs = [*imported.written, *inherited]
    rows = [row for row, _ in pairs]
    columns: dict[str, list[Any]] = {"given_by_id": [record.pk] * len(rows), "row_id": rows}
    if model is ImportedNorm:
        columns |= figure_columns([imported.figures[row] for row in rows])
    else:
        columns["replaced_id"] = [replaced for _, replaced in pairs]
    if model is ImportedRating:
        columns["questions"] = [imported.parts[row][0] for row in rows]
        columns["details"] = [imported.parts[row][1] for row in rows]
    imported.staging.insert(Rows(model, columns))


def _repeats(earlier: Import, file: str, rows: set[int], imported: ImportResult) -> bool:
    """Tells whether the earlier import had this file's name, and gave just what this one gives."""
    links = LINKS[earlier.table].objects.filter(given_by=earlier)
    if earlier.file != file or set(links.values_list("row", flat=True)) != rows:
        return False
    parts = links.values_list("row", "questions", "details") if imported.parts else ()
    return all(imported.parts[row] == (questions, details) for row, questions, details in parts)


class Undo:
    """What undoing an import has to write. Making one only reads. Use it inside `lock_changes`."""

    def __init__(self, record: Import) -> None:
        self._record, self._study = record, record.study
        self._updates: list[Callable[[], object]] = []
        self._places = Counter[int]()
        model = LINKS[record.table]
        links = model.objects.filter(given_by=record)
        self._links = list(links.values_list("pk", flat=True))
        is_shared = Exists(_links_of_others(record).filter(row=OuterRef("row")))
        alone, remade = links.exclude(is_shared), {}
        if model is ImportedNorm:
            self.removed = self._plan_norms(list(alone.values_list("row", flat=True)))
        else:
            replaced: Replaced = defaultdict(list)
            for row, earlier in alone.values_list("row", "replaced"):
                replaced[row] += [earlier] if earlier else []
            self.removed = len(replaced)
            if model is ImportedRating:
                remade = _remade_ratings(record, links.filter(is_shared))
            _refuse_if_revised(record, {*replaced, *remade})
            if model is ImportedRating:
                self._plan_ratings(replaced, remade)
            else:
                self._plan_judgments(replaced)
        #: How many of its rows other imports gave too.
        self.kept = links.values("row").distinct().count() - self.removed
        #: How many of those lose a part that no other import gave.
        self.changed = len(remade)

    def store(self) -> None:
        """Undoes the import. Call it last in a `write_transaction`."""
        record, study = self._record, self._study
        delete_rows(study.pk, LINKS[record.table], self._links)
        for update in self._updates:
            update()
        for name, (before, after) in record.corrections.items():
            for judge in study.judges.filter(name=name):
                if judge.attributes == after:
                    study.judges.filter(pk=judge.pk).update(attributes=before)
        record.undone_at, record.notices = timezone.now(), []
        record.save()
        study.save(update_fields=["revised_at"])
        shift_places(study, self._places)

    def _delete(self, model: type[Model], ids: Iterable[int]) -> None:
        self._updates.append(partial(delete_rows, self._study.pk, model, sorted(ids)))

    def _plan_norms(self, alone: list[int]) -> int:
        """Deletes the norms in `alone`. The rest take the figures of the latest other import."""
        own = ImportedNorm.objects.filter(given_by=self._record).values("row")
        others = _links_of_others(self._record).filter(row__in=own).order_by("given_by")
        latest = {link[0]: link[1:] for link in others.values_list("row", *FIGURES)}
        self._updates.append(partial(Rows(Norm, figure_columns(latest.values())).update, [*latest]))
        self._delete(Norm, alone)
        return len(alone)

    def _plan_ratings(self, replaced: Replaced, remade: dict[int, Rating]) -> None:
        """Deletes imported ratings, and the annotators who have no other.

        An excluded annotator stays, so that the exclusion holds if they are imported again.
        """
        replaced = replaced | {row: [new.pk] if new.pk else [] for row, new in remade.items()}
        ratings = Rating.objects.filter(pk__in=id_list(replaced))
        restored: dict[str, list[int]] = defaultdict(list)
        deleted, rated = Counter[int](), Counter[int]()
        for pk, slot, annotator, status in ratings.values_list("pk", "slot", "annotator", "status"):
            deleted[annotator] += pk not in remade or bool(replaced[pk])
            restored[status] += replaced[pk]  # they may have been excluded since
            if not (replaced[pk] or pk in remade):
                rated[annotator] -= status != Rating.Status.SUPERSEDED
                self._places[slot] -= status == Rating.Status.COUNTED
        people = Annotator.objects.filter(pk__in=id_list(deleted), excluded_at=None)
        given = Rating.objects.filter(annotator__in=people).values_list("annotator")
        gone = [pk for pk, count in given.annotate(Count("pk")) if count == deleted[pk]]
        identities = PanelIdentity.objects.filter(annotator__in=id_list(gone))

        # Only one of a person's ratings of an item may be current, hidden or not.
        revisions = [pk for pk, earlier in replaced.items() if earlier]
        self._updates += [
            partial(_store_remade, remade),
            update_rows(Rating, revisions, status=Rating.Status.SUPERSEDED),
            *(update_rows(Rating, earlier, status=status) for status, earlier in restored.items()),
            partial(shift_rated_counts, {pk: rated[pk] for pk in rated.keys() - gone}),
        ]
        if gone:  # as when a person is erased
            self._updates.append(self._study.snapshots.all().delete)
        self._delete(Rating, replaced)
        self._delete(PanelIdentity, identities.values_list("pk", flat=True))
        self._delete(Annotator, gone)

    def _plan_judgments(self, replaced: Replaced) -> None:
        """Deletes imported judgments, and the judges that have no other."""
        judgments = Judgment.objects.filter(pk__in=id_list(replaced))
        # One that is not current is of an item that was edited since, as the earlier one is.
        current = judgments.filter(is_current=True).values_list("pk", flat=True)
        revisions = [pk for pk in current if replaced[pk]]
        deleted = dict(judgments.values_list("judge").annotate(Count("pk")))
        judges = self._study.judges.exclude(source=Judge.Source.MODEL)
        self._updates += [
            update_rows(Judgment, revisions, is_current=False),
            update_rows(
                Judgment, [old for pk in revisions for old in replaced[pk]], is_current=True
            ),
        ]
        self._delete(Judgment, replaced)
        self._delete(Judge, (j.pk for j in judges if j.judgments.count() == deleted.get(j.pk, 0)))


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
