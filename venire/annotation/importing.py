"""Ratings made elsewhere. They all count, whatever the quota, and importing twice adds nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import pandas as pd
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce

from venire.annotation.locks import holding
from venire.annotation.models import Annotator, Norm, Pool, Rating, Study
from venire.annotation.quota import in_batches, settle_slots
from venire.spec import tables
from venire.spec.problems import InputError, Problem
from venire.spec.questions import Answers, Value
from venire.spec.tables.messages import name_rows, quote_all
from venire.spec.tables.ratings import ONLY_POOL
from venire.spec.text import translate

MAX_PSEUDONYM_LENGTH = 200


@dataclass
class Imported:
    added: int = 0
    revised: int = 0
    unchanged: int = 0


def declared_answers(study: Study, *, of_people: bool = False) -> dict[str, tables.Answers | None]:
    """What a table reader needs to know to check values and to read labels as values."""
    languages = dict.fromkeys(["en", *(pool.language for pool in study.spec.pools)])
    return {
        name: None
        if not field.options
        else tables.Answers(
            values=field.values,  # type: ignore[arg-type]
            labels={
                translate(option.label, language): option.value
                for option in field.options
                if option.label
                for language in languages
            },
            keeps_cannot_judge=of_people and field.allows_cannot_judge,
        )
        for name, field in study.spec.form.fields.items()
    }


def stored_value(value: object) -> Value:
    if isinstance(value, str):
        return value
    number = float(value)  # type: ignore[arg-type]
    return int(number) if number.is_integer() else number


def unknown_names(study: Study, frame: pd.DataFrame, file: str) -> Iterator[Problem]:
    known: dict[str, Collection[str]] = {
        "item": set(study.items.values_list("name", flat=True)),
        "pool": [pool.name for pool in study.spec.pools],
        "question": study.spec.form.fields,
    }
    for column, names in known.items():
        if column not in frame:
            continue
        unknown = frame[column][~frame[column].isin([*names, ""])]  # the reader names empty cells
        for name, at in unknown.groupby(unknown.to_numpy(), sort=False).indices.items():
            if column == "pool" and name == ONLY_POOL and len(at) == len(frame):
                yield Problem(_which_pool(frame, names), file)
                continue
            others = "" if column == "item" else f". It has {quote_all(names)}"
            message = f"the study has no {column} {name!r}{others}."
            yield Problem(message, file, name_rows(unknown.index[at]))


def _which_pool(frame: pd.DataFrame, pools: Collection[str]) -> str:
    likely = next((column for column in frame if frame[column].isin(pools).mean() > 0.5), "NAME")
    return (
        f"does not say which of the pools {quote_all(pools)} each row is from. Name the column"
        f" with --columns pool={likely}, or the one pool with --pool."
    )


def import_ratings(study: Study, ratings: pd.DataFrame, file: str) -> Imported:
    """`ratings` is a checked ratings table, indexed by the rows of `file`."""
    imported = Imported()
    if "simulated" not in ratings:
        ratings = ratings.assign(simulated=False)
    with holding(study.pk):
        problems = list(unknown_names(study, ratings, file))
        message = f"the annotator's name is longer than {MAX_PSEUDONYM_LENGTH} characters"
        too_long = ratings.index[ratings["rater"].str.len() > MAX_PSEUDONYM_LENGTH]
        problems += [Problem(message, file, f"row {row}") for row in too_long]
        if problems:
            raise InputError(problems)
        for pool in study.pools.all():
            _import_pool(pool, ratings[ratings["pool"] == pool.name], file, imported)
    return imported


def _import_pool(pool: Pool, ratings: pd.DataFrame, file: str, imported: Imported) -> None:
    annotators = _annotators_of(pool, ratings, file)
    slots = dict(pool.slots.filter(extra_for="").values_list("item__name", "pk"))
    given: dict[tuple[str, int], Answers] = defaultdict(dict)
    for rater, item, question, value in ratings[["rater", "item", "question", "value"]].to_numpy():
        given[rater, slots[item]][question] = stored_value(value)

    current = Rating.objects.filter(slot__pool=pool).exclude(status=Rating.Status.SUPERSEDED)
    stored = {
        (rater, slot): (pk, answers)
        for rater, slot, pk, answers in current.values_list(
            "annotator__pseudonym", "slot", "pk", "answers"
        )
    }
    form_version = pool.study.current_form()
    new, superseded = [], []
    for (rater, slot), answers in given.items():
        earlier_id, earlier = stored.get((rater, slot), (None, {}))
        annotator = annotators[rater]
        if earlier | answers == earlier:
            imported.unchanged += 1
            continue
        if annotator.source == Annotator.Source.BROWSER:
            message = f"annotator {rater!r} rated here in a browser; an import cannot change that"
            raise InputError(Problem(message, file, _first_row(ratings, rater)))
        if earlier_id:
            superseded.append(earlier_id)
        new.append(
            Rating(
                study_id=pool.study_id,
                annotator_id=annotator.pk,
                slot_id=slot,
                form_version_id=form_version.pk,
                answers=earlier | answers,
                status=Rating.Status.EXCLUDED if annotator.excluded_at else Rating.Status.COUNTED,
            )
        )
    for ids in in_batches(superseded):
        Rating.objects.filter(pk__in=ids).update(status=Rating.Status.SUPERSEDED)
    Rating.objects.bulk_create(new, batch_size=2000)
    settle_slots({rating.slot_id for rating in new})
    per_annotator = current.filter(annotator=OuterRef("pk")).values("annotator")
    pool.annotators.exclude(source=Annotator.Source.BROWSER).update(
        rated_count=Coalesce(Subquery(per_annotator.annotate(n=Count("pk")).values("n")), 0)
    )
    imported.added += len(new) - len(superseded)
    imported.revised += len(superseded)


def _annotators_of(pool: Pool, ratings: pd.DataFrame, file: str) -> dict[str, Annotator]:
    annotators = {annotator.pseudonym: annotator for annotator in pool.annotators.all()}
    new = []
    for rater, simulated in ratings.groupby("rater", sort=False)["simulated"].any().items():
        name = str(rater)
        source = Annotator.Source.SIMULATED if simulated else Annotator.Source.IMPORTED
        if name not in annotators:
            new.append(Annotator(pool=pool, pseudonym=name, source=source))
        elif simulated and annotators[name].source != source:
            message = f"annotator {name!r} is simulated here, but is a real person in the study"
            raise InputError(Problem(message, file, _first_row(ratings, name)))
    return annotators | {a.pseudonym: a for a in Annotator.objects.bulk_create(new, 1000)}


def _first_row(ratings: pd.DataFrame, rater: str) -> str:
    return f"row {ratings.index[ratings['rater'] == rater][0]}"


def import_norms(study: Study, norms: pd.DataFrame, file: str) -> Imported:
    """Published means take no place in the quota. A later import replaces an earlier figure."""
    if "simulated" in norms and norms["simulated"].any():
        message = "is simulated, but a study shows norms as published. Use `venire analyze`."
        raise InputError(Problem(message, file, f"row {norms['simulated'].idxmax()}"))
    imported = Imported()
    with holding(study.pk):
        if problems := list(unknown_names(study, norms, file)):
            raise InputError(problems)
        for pool in study.pools.all():
            slots = dict(pool.slots.filter(extra_for="").values_list("item__name", "pk"))
            stored = {
                (norm.slot_id, norm.question): (norm.mean, norm.sd, norm.n)
                for norm in Norm.objects.filter(slot__pool=pool)
            }
            changed = []
            rows = norms.loc[norms["pool"] == pool.name, ["item", "question", "mean", "sd", "n"]]
            for item, question, mean, *cells in rows.to_numpy():
                sd, n = (None if pd.isna(cell) else cell for cell in cells)
                earlier = stored.get((slots[item], question))
                if earlier == (mean, sd, n):
                    imported.unchanged += 1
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
    return imported
