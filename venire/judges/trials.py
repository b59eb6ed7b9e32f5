"""The few items that a judge is tried on, which are the same for every judge and version."""

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet

from venire.annotation.models import Norm, Rating, Slot, Study
from venire.judges.models import Judge, TrialItem

TRIAL_SIZE = 30


def kept_trial_items(study: Study) -> QuerySet[TrialItem, int]:
    """Returns the ids of the items that trials have used so far, in order."""
    return TrialItem.objects.filter(item__study=study).order_by("pk").values_list("item", flat=True)


def items_to_ask(judge: Judge) -> list[int] | None:
    """Returns the ids of the items of a judge's trial, or None if it is to answer them all."""
    return list(kept_trial_items(judge.study)[: judge.item_limit]) if judge.item_limit else None


def choose_trial_items(study: Study, limit: int) -> list[int]:
    """Returns the ids of a trial's items, and stores nothing.

    The rated items of earlier trials come first. Then come those that the most pools have rated,
    in the random order that annotators work through. Unrated ones only make up the number.
    """
    is_rated = Q(
        Exists(Rating.objects.filter(slot=OuterRef("pk"), status=Rating.Status.COUNTED))
    ) | Q(Exists(Norm.objects.filter(slot=OuterRef("pk"))))
    slots = (
        Slot.objects.filter(pool__study=study, extra_for="")
        .exclude(item__name__in=[check.item for check in study.spec.checks])
        .exclude(item__in=study.pipeline_items())
    )
    kept = kept_trial_items(study)
    rated = set(slots.filter(is_rated, item__in=kept).values_list("item", flat=True))
    chosen = [item for item in kept if item in rated]
    if len(chosen) < limit:
        ranks = slots.values("item").annotate(pools=Count("pk", is_rated), place=Min("position"))
        ranked = ranks.order_by("-pools", "place").values_list("item", flat=True)
        chosen += [item for item in ranked[:limit] if item not in rated]
    return chosen[:limit]


def keep_trial_items(study: Study, chosen: list[int]) -> None:
    """Stores a trial's items, so that later ratings do not change them. Lock the study first."""
    kept = list(kept_trial_items(study))
    if kept[: len(chosen)] != chosen:
        TrialItem.objects.filter(item__study=study).delete()
        items = dict.fromkeys([*chosen, *kept])
        TrialItem.objects.bulk_create(TrialItem(item_id=item) for item in items)
