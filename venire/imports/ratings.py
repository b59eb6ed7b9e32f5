"""Imports ratings and norms. Ratings count whatever the quota, and importing twice adds nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from django.db import connection
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

from venire.annotation.bulk import Rows, id_list
from venire.annotation.locks import lock_study, prepared_change
from venire.annotation.models import Annotator, Norm, Pool, Rating, Study
from venire.annotation.slots import recount_many_slots, recount_out_of_reach
from venire.imports.extra_columns import (
    one_of,
    parse_amount,
    parse_language,
    parse_time,
    read_details,
)
from venire.imports.pseudonyms import (
    NewAnnotators,
    erased_rows,
    find_annotators,
    first_row,
    mask_ids,
)
from venire.imports.rows import (
    ImportResult,
    Parts,
    derived_columns,
    note_unasked,
    stored_value,
    unasked_follow_ups,
    unknown_names,
    without_checks,
)
from venire.problems import InputError, Problem
from venire.spec.questions import Answers
from venire.tables.messages import ProblemLog

MAX_PSEUDONYM_LENGTH = 200
RATING_COLUMNS = ["item", "rater", "pool", "question", "value"]
NORM_COLUMNS = ["item", "pool", "question", "mean", "sd", "n"]
RATING_DETAILS = {
    "language": parse_language,
    "seconds": parse_amount,
    "created_at": parse_time,
    "shown_first": one_of({"a": False, "b": True}),
}

DETAIL_FIELDS = ("language", "seconds", "created_at", "swapped")
_WRITTEN = [f.attname for f in Rating._meta.fields if f.name not in ("id", "annotator")]


@dataclass(slots=True)
class _GivenRating:
    details: dict[str, Any]
    """Fields of a Rating."""
    answers: Answers = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    """The file's row of each answer."""


@dataclass
class _PoolImport:
    """What a file changes in one pool, ready to be written. The lists have each new rating."""

    pool: Pool
    people: NewAnnotators
    rows: Rows
    annotators: list[Annotator]
    replaced: list[int | None]
    parts: list[Parts]
    slot_ids: set[int]


def import_ratings(study: Study, ratings: pd.DataFrame, file: str) -> ImportResult:
    """Stores a checked ratings table, which is indexed by the rows of `file`."""
    with storing_ratings(study, ratings, file) as imported:
        return imported


@contextmanager
def storing_ratings(study: Study, ratings: pd.DataFrame, file: str) -> Iterator[ImportResult]:
    """Does what `import_ratings` does, and runs the caller's block in the same transaction.

    On PostgreSQL, annotators wait only at the end, while the places near them are recounted.
    """
    with prepared_change(study.pk, lambda: _prepare(study, ratings, file)) as (imported, pools):
        for each in pools:
            _store(each, imported)
        yield imported
        if connection.vendor == "postgresql":
            connection.check_constraints()  # or the commit would, with the study locked
        for each in pools:
            each.slot_ids -= recount_out_of_reach(each.pool, each.slot_ids)
        with lock_study(study.pk):
            recount_many_slots({slot for each in pools for slot in each.slot_ids})


def _prepare(
    study: Study, ratings: pd.DataFrame, file: str
) -> tuple[ImportResult, list[_PoolImport]]:
    """Compares the table with the study. The result has only what is there already."""
    study.refresh_from_db()
    log = ProblemLog(file)
    imported = ImportResult(notices=log.notices)
    if "simulated" not in ratings:
        ratings = ratings.assign(simulated=False)
    problems = list(unknown_names(study, ratings, file))
    message = f"the annotator's name is longer than {MAX_PSEUDONYM_LENGTH} characters"
    too_long = ratings.index[ratings["rater"].str.len() > MAX_PSEUDONYM_LENGTH]
    problems += [Problem(message, file, f"row {row}") for row in too_long]
    if problems:
        raise InputError(problems)
    ratings = without_checks(study, ratings, log)
    details = _rating_details(study, ratings, log)
    pools = list(study.pools.all())
    kept = ~np.any([erased_rows(pool, ratings, log) for pool in pools], axis=0)
    own = {pool: kept & (ratings["pool"] == pool.name).to_numpy() for pool in pools}
    # Everyone first, so that a comment in one pool cannot keep an id from another.
    people = {pool: find_annotators(pool, ratings[own[pool]], file) for pool in pools}
    new_ids = [
        name
        for named in people.values()
        for name, annotator in named.items()
        if annotator.pk is None and name != annotator.pseudonym
    ]
    ratings = mask_ids(study, ratings, [*new_ids, *ratings["rater"][~kept]])
    return imported, [
        _prepare_pool(pool, people[pool], ratings[rows], details[rows], log, imported)
        for pool, rows in own.items()
        if rows.any()
    ]


def _rating_details(study: Study, ratings: pd.DataFrame, log: ProblemLog) -> pd.DataFrame:
    used = [*RATING_COLUMNS, *derived_columns(ratings)]
    # A rating answers the form of the study that it comes into.
    if (ratings.get("form_version", pd.Series()) == str(study.current_form().number)).all():
        used.append("form_version")
    details = read_details(ratings, RATING_DETAILS, used, log)
    keys = ratings[["pool", "rater", "item"]]
    is_later = keys.duplicated()
    for column in details if is_later.any() else ():
        differs = is_later & ~keys.assign(cell=details[column].to_numpy()).duplicated()
        if differs.any():
            message = f"{column} differs between the answers of a rating, which keeps the first."
            log.notice(message, ratings.index[differs])
    return details.rename(columns={"shown_first": "swapped"})


def _prepare_pool(
    pool: Pool,
    annotators: dict[str, Annotator],
    ratings: pd.DataFrame,
    details: pd.DataFrame,
    log: ProblemLog,
    imported: ImportResult,
) -> _PoolImport:
    known = [annotators[name].pk for name in ratings["rater"].unique() if annotators[name].pk]
    current = Rating.objects.filter(annotator__in=id_list(known)).exclude(
        status=Rating.Status.SUPERSEDED
    )
    stored = {
        (row["annotator"], row["slot"]): row
        for row in current.values("pk", "annotator", "slot", "answers", *DETAIL_FIELDS)
    }
    form, blank = pool.study.spec.form, vars(Rating(study=pool.study))
    blank["form_version_id"] = pool.study.current_form().pk
    new, raters, new_parts, replaced, unasked_rows = [], [], [], [], []
    for (rater, slot), given in _given_ratings(pool, ratings, details).items():
        annotator = annotators[rater]
        earlier = stored.get((annotator.pk, slot), {"pk": None, "answers": {}})
        answers = earlier["answers"] | given.answers
        if answers != earlier["answers"]:
            for question in unasked_follow_ups(form, answers) & answers.keys():
                del answers[question]
                unasked_rows += [(given.rows[question], question)] if question in given.rows else []
        parts = _parts(tuple(given.answers), tuple(given.details))
        rated_here = annotator.source == Annotator.Source.BROWSER
        is_alike = rated_here or given.details.items() <= earlier.items()
        if answers == earlier["answers"] and is_alike:
            imported.found.append(earlier["pk"])
            imported.parts[earlier["pk"]] = parts
            continue
        if rated_here:
            message = f"annotator {rater!r} rated here in a browser; an import cannot change that"
            raise InputError(Problem(message, log.file, first_row(ratings, rater)))
        replaced.append(earlier["pk"])
        new_parts.append(parts)
        raters.append(annotator)
        status = Rating.Status.EXCLUDED if annotator.excluded_at else Rating.Status.COUNTED
        new.append(
            earlier | given.details | {"slot_id": slot, "answers": answers, "status": status.value}
        )
    note_unasked(sorted(unasked_rows), log)
    rows = Rows(Rating, {name: [each.get(name, blank[name]) for each in new] for name in _WRITTEN})
    people, slots = NewAnnotators(pool, annotators), {each["slot_id"] for each in new}
    return _PoolImport(pool, people, rows, raters, replaced, new_parts, slots)


@lru_cache(maxsize=1024)  # most ratings have the same parts, which are then converted once
def _parts(questions: tuple[str, ...], details: tuple[str, ...]) -> Parts:
    return sorted(questions), sorted(details)


def _store(given: _PoolImport, imported: ImportResult) -> None:
    given.people.store()
    superseded = [pk for pk in given.replaced if pk]
    Rating.objects.filter(pk__in=id_list(superseded)).update(status=Rating.Status.SUPERSEDED)
    ids = given.rows.insert(annotator_id=[annotator.pk for annotator in given.annotators])
    if ids:
        recount_annotators(given.pool)
    imported.added += len(ids) - len(superseded)
    imported.revised += len(superseded)
    imported.written += zip(ids, given.replaced, strict=True)
    imported.parts.update(zip(ids, given.parts, strict=True))


def _given_ratings(
    pool: Pool, ratings: pd.DataFrame, details: pd.DataFrame
) -> dict[tuple[str, int], _GivenRating]:
    """Gathers the answers by annotator and slot."""
    slots = dict(pool.slots.filter(extra_for="").values_list("item__name", "pk"))
    cells = ratings[["rater", "item", "question", "value"]].itertuples(name=None)
    names = list(details.columns)
    gathered: dict[tuple[str, int], _GivenRating] = {}
    for (row, rater, item, question, value), more in zip(cells, details.to_numpy(), strict=True):
        if (given := gathered.get(key := (rater, slots[item]))) is None:
            stated = {name: v for name, v in zip(names, more, strict=True) if v is not None}
            given = gathered[key] = _GivenRating(stated)
        given.answers[question], given.rows[question] = stored_value(value), row
    return gathered


def recount_annotators(pool: Pool) -> None:
    current = Rating.objects.exclude(status=Rating.Status.SUPERSEDED)
    per_annotator = current.filter(annotator=OuterRef("pk")).values("annotator")
    pool.annotators.exclude(source=Annotator.Source.BROWSER).update(
        rated_count=Coalesce(Subquery(per_annotator.annotate(n=Count("pk")).values("n")), 0)
    )


def import_norms(study: Study, norms: pd.DataFrame, file: str) -> ImportResult:
    """Stores published means, which take no place in the quota and replace earlier figures."""
    if "simulated" in norms and norms["simulated"].any():
        message = "is simulated, but a study shows norms as published. Use `venire analyze`."
        raise InputError(Problem(message, file, f"row {norms['simulated'].idxmax()}"))
    log = ProblemLog(file)
    imported = ImportResult(notices=log.notices)
    with lock_study(study.pk):
        if problems := list(unknown_names(study, norms, file)):
            raise InputError(problems)
        norms = without_checks(study, norms, log)
        read_details(norms, {}, [*NORM_COLUMNS, *derived_columns(norms)], log)
        for pool in study.pools.all():
            slots = dict(pool.slots.filter(extra_for="").values_list("item__name", "pk"))
            stored = {
                (norm.slot_id, norm.question): norm for norm in Norm.objects.filter(slot__pool=pool)
            }
            changed = []
            rows = norms.loc[norms["pool"] == pool.name, ["item", "question", "mean", "sd", "n"]]
            for item, question, mean, *cells in rows.to_numpy():
                sd, n = (None if pd.isna(cell) else cell for cell in cells)
                earlier = stored.get((slots[item], question))
                if earlier and (earlier.mean, earlier.sd, earlier.n) == (mean, sd, n):
                    imported.found.append(earlier.pk)
                    continue
                imported.added += earlier is None
                imported.revised += earlier is not None
                changed.append(Norm(slot_id=slots[item], question=question, mean=mean, sd=sd, n=n))
            Norm.objects.bulk_create(
                changed,
                batch_size=1000,
                update_conflicts=True,
                unique_fields=["slot", "question"],
                update_fields=["mean", "sd", "n"],
            )
            imported.written += [(norm.pk, None) for norm in changed]
    return imported
