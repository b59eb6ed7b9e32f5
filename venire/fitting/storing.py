"""Stores a fit with its judges and their judgments, and tells when it has fallen behind."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from django.db.models import Count, Max, Sum

from venire.annotation.models import Norm, Study
from venire.fitting.file import MAX_BYTES, has_too_many_values
from venire.fitting.models import Fit
from venire.fitting.sources import FITTED, FitOptions
from venire.fitting.study_data import counted_ratings
from venire.fitting.training import Trained
from venire.judges.current import current_judges
from venire.judges.models import Judge, Judgment
from venire.problems import InputError
from venire.tables.messages import plural


def judge_name(fit: str, pool: str) -> str:
    return f"{fit}-{pool}"


def refuse_taken_names(study: Study, name: str) -> None:
    wanted = {judge_name(name, pool.name) for pool in study.spec.pools}
    others = study.judges.filter(name__in=wanted).defer("notes", "examples")
    taken = [judge.name for judge in others if judge.recipe.get("fit") != name]
    if taken := taken + [each.name for each in study.spec.ensembles if each.name in wanted]:
        raise InputError(f"The study already has a judge {taken[0]!r}. Give the fit another name.")


def store_fit(study: Study, options: FitOptions, trained: Trained, basis: dict[str, Any]) -> Fit:
    """Replaces the fit of this name. Call it inside `lock_study`."""
    refuse_taken_names(study, options.name)
    content = (text := trained.file.model_dump_json(indent=1)).encode()
    if len(content) > MAX_BYTES or has_too_many_values(content):
        raise InputError("The judges' file would be too large to open. Fit fewer questions.")
    fit, card = study.fits.get_or_create(name=options.name)[0], trained.file.card
    delete_judges(fit)
    fit.version, fit.options, fit.fitted_at = fit.version + 1, options.model_dump(), card.fitted_at
    sources = current_judges(study).filter(name__in=trained.file.judges)
    fit.basis = basis | {"judges": dict(sources.values_list("name", "version"))}
    fit.card, fit.file = card.model_dump(mode="json"), text
    fit.save()
    for pool in trained.fits:
        judge = study.judges.create(
            name=judge_name(fit.name, pool),
            version=fit.version,
            source=Judge.Source.SIMULATED if card.simulated else Judge.Source.FITTED,
            recipe={"fit": fit.name},
            attributes={"model": FITTED},
        )
        Judgment.objects.bulk_create(_judgments(judge, trained, pool), batch_size=1000)
    return fit


def _judgments(judge: Judge, trained: Trained, pool: str) -> Iterator[Judgment]:
    for question, found in trained.fits[pool].items():
        target = trained.file.targets[question]
        for item, row, label in zip(trained.items, found.fit.values, found.fit.labels, strict=True):
            if not np.isnan(row[0]):
                answer = target.answer(row, label)
                yield Judgment(
                    judge=judge,
                    item=item,
                    question=question,
                    status=Judgment.Status.ANSWERED,
                    value=round(row.item() + target.offset, 6) if target.is_numeric else answer,
                    answer=answer,
                    probabilities=target.probabilities(row),
                )


def delete_judges(fit: Fit) -> None:
    """Deletes a fit's judges. Their judgments cost nothing, and another fit makes them again."""
    judges = fit.study.judges.exclude(source=Judge.Source.MODEL)
    own = [judge.pk for judge in judges if judge.recipe.get("fit") == fit.name]
    Judgment.objects.filter(judge__in=own).delete()
    judges.filter(pk__in=own).delete()


def read_basis(study: Study, through: int | None = None) -> dict[str, Any]:
    """Counts what a fit would learn from now, or only from the ratings up to an id."""
    ratings = counted_ratings(study).exclude(slot__item__in=study.pipeline_items())
    ratings = ratings if through is None else ratings.filter(pk__lte=through)
    found = ratings.aggregate(ratings=Count("pk"), ids=Sum("pk"), last=Max("pk", default=0))
    norms = Norm.objects.filter(slot__pool__study=study).aggregate(Count("pk"), Sum("mean"))
    return found | {
        "ids": int(found["ids"] or 0),
        "norms": [round(n or 0, 6) for n in norms.values()],
    }


def changes_since(fit: Fit) -> Iterator[str]:
    """Says what a new fit would learn from that this one did not."""
    if not fit.card:
        yield "An annotator whose ratings it learned from was erased, so it must be fitted again."
        return
    then, now, same = fit.basis, read_basis(fit.study), read_basis(fit.study, fit.basis["last"])
    if new := now["ratings"] - same["ratings"]:
        yield f"It has not learned from the last {plural(new, 'rating')}."
    if (same["ratings"], same["ids"]) != (then["ratings"], then["ids"]):
        yield "Ratings from before it was fitted have been excluded, revised or put back since."
    if now["norms"] != then["norms"]:
        yield "The norms have changed since it was fitted."
    versions = dict(current_judges(fit.study).values_list("name", "version"))
    for name, number in then["judges"].items():
        if versions.get(name) != number:
            yield f"It needs version {number} of {name}, which is no longer the study's."
