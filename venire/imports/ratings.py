"""Imports ratings. They count whatever the quota, and importing twice adds nothing."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from django.db.models import F
from django.db.models.functions import Greatest

from venire.annotation.bulk import Rows, id_list
from venire.annotation.models import Annotator, Pool, Rating, Study
from venire.annotation.staging import Staging
from venire.imports.extra_columns import (
    one_of,
    parse_amount,
    parse_language,
    parse_time,
    read_details,
)
from venire.imports.pseudonyms import (
    erased_rows,
    find_annotators,
    first_row,
    mask_ids,
    stage_annotators,
)
from venire.imports.rows import (
    ImportResult,
    Parts,
    derived_columns,
    note_unasked,
    store_table,
    stored_value,
    unasked_follow_ups,
    unknown_names,
    update_rows,
    without_checks,
)
from venire.problems import InputError, Problem
from venire.spec.questions import Answers
from venire.tables.messages import ProblemLog

MAX_PSEUDONYM_LENGTH = 200
RATING_COLUMNS = ["item", "rater", "pool", "question", "value"]
RATING_DETAILS = {
    "language": parse_language,
    "seconds": parse_amount,
    "created_at": parse_time,
    "shown_first": one_of({"a": False, "b": True}),
}

DETAIL_FIELDS = ("language", "seconds", "created_at", "swapped")
COUNTED, EXCLUDED = Rating.Status.COUNTED.value, Rating.Status.EXCLUDED.value
SUPERSEDED = Rating.Status.SUPERSEDED.value
_WRITTEN = [f.attname for f in Rating._meta.fields if f.name not in ("id", "annotator", "status")]


@dataclass(slots=True)
class _GivenRating:
    details: dict[str, Any]
    """Fields of a Rating."""
    answers: Answers = field(default_factory=dict)
    rows: dict[str, int] = field(default_factory=dict)
    """The file's row of each answer."""


@dataclass(slots=True)
class _NewRating:
    annotator: Annotator
    fields: dict[str, Any]
    """Those of a Rating. `pk` and `status` are of the rating that it replaces, if there is one."""
    parts: Parts


def import_ratings(study: Study, ratings: pd.DataFrame, file: str) -> ImportResult:
    """Stores a checked ratings table, which is indexed by the rows of `file`."""
    return store_table(stage_ratings, study, ratings, file)


def stage_ratings(study: Study, ratings: pd.DataFrame, file: str) -> ImportResult:
    """Compares a table with the study, and stages what is new. Call it inside `lock_changes`."""
    log = ProblemLog(file)
    imported = ImportResult(Staging(study.pk), notices=log.notices)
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
    new = {
        pool: _new_ratings(pool, people[pool], ratings[rows], details[rows], log, imported)
        for pool, rows in own.items()
        if rows.any()
    }
    for pool, own_new in new.items():
        _stage_pool(pool, people[pool], own_new, imported)
    return imported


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


def _new_ratings(
    pool: Pool,
    annotators: dict[str, Annotator],
    ratings: pd.DataFrame,
    details: pd.DataFrame,
    log: ProblemLog,
    imported: ImportResult,
) -> list[_NewRating]:
    """Returns the pool's ratings that are new or revised, and notes the others as found."""
    known = [annotators[name].pk for name in ratings["rater"].unique() if annotators[name].pk]
    current = Rating.objects.filter(annotator__in=id_list(known)).exclude(status=SUPERSEDED)
    stored = {
        (row["annotator"], row["slot"]): row
        for row in current.values("pk", "annotator", "slot", "answers", "status", *DETAIL_FIELDS)
    }
    form, new, unasked_rows = pool.study.spec.form, [], []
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
        fields = earlier | given.details | {"slot_id": slot, "answers": answers}
        new.append(_NewRating(annotator, fields, parts))
    note_unasked(sorted(unasked_rows), log)
    return new


@lru_cache(maxsize=1024)  # most ratings have the same parts, which are then converted once
def _parts(questions: tuple[str, ...], details: tuple[str, ...]) -> Parts:
    return sorted(questions), sorted(details)


def _stage_pool(
    pool: Pool, people: dict[str, Annotator], new: list[_NewRating], imported: ImportResult
) -> None:
    gained = Counter[int]()
    for each in (each for each in new if not each.fields["pk"]):
        if each.annotator.pk:
            gained[each.annotator.pk] += 1
        else:
            each.annotator.rated_count += 1
    stage_annotators(pool, people, imported.staging)

    blank = vars(Rating(study=pool.study, form_version=pool.study.current_form()))
    columns = {name: [each.fields.get(name, blank[name]) for each in new] for name in _WRITTEN}
    replaced = [each.fields["pk"] for each in new]
    statuses = [EXCLUDED if each.annotator.excluded_at else COUNTED for each in new]
    # Only one of a person's ratings of an item may be current, so a revision waits as superseded.
    columns["status"] = [
        SUPERSEDED if old else s for old, s in zip(replaced, statuses, strict=True)
    ]
    columns["annotator_id"] = [each.annotator.pk for each in new]
    ids = imported.staging.insert(Rows(Rating, columns))

    revisions: dict[str, list[int]] = defaultdict(list)
    for pk, each, status in zip(ids, new, statuses, strict=True):
        imported.parts[pk] = each.parts
        if gain := (status == COUNTED) - (each.fields.get("status") == COUNTED):
            imported.places[each.fields["slot_id"]] += gain
        if each.fields["pk"]:
            revisions[status].append(pk)
    superseded = [pk for pk in replaced if pk]
    imported.updates += [
        update_rows(Rating, superseded, status=SUPERSEDED),
        *(update_rows(Rating, own, status=status) for status, own in revisions.items()),
        partial(shift_rated_counts, gained),
    ]
    imported.added += len(ids) - len(superseded)
    imported.revised += len(superseded)
    imported.written += zip(ids, replaced, strict=True)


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


def shift_rated_counts(gained: Mapping[int, int]) -> None:
    """Adds to the annotators' numbers of ratings."""
    by_gain: dict[int, list[int]] = defaultdict(list)
    for annotator, gain in gained.items():
        by_gain[gain].append(annotator)
    for gain, ids in by_gain.items():
        Annotator.objects.filter(pk__in=id_list(ids)).update(
            rated_count=Greatest(F("rated_count") + gain, 0)
        )
