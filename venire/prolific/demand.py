"""Counts the people that a pool still needs."""

from collections import Counter
from collections.abc import Collection
from math import ceil

from django.db.models import Count

from venire.annotation.models import Pool, Rating
from venire.prolific.client import Submission

AT_WORK = ("RESERVED", "ACTIVE")
PLACE_GIVEN_BACK = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")


def people_needed(pool: Pool, at_work: Collection[str] = ()) -> int:
    """Counts those it takes to fill the quota, among them the people with the ids `at_work`.

    Each rates a share of items, and no item twice.
    """
    missing: Counter[int] = Counter()
    for item, quota in pool.slots.filter(quota__gt=0).values_list("item", "quota"):
        missing[item] += quota
    ratings = Rating.objects.filter(slot__pool=pool, status=Rating.Status.COUNTED)
    people = pool.annotators.filter(identity__panel_id__in=at_work)
    settled = ratings.exclude(annotator__in=people).values_list("slot__item")
    missing -= Counter(dict(settled.annotate(Count("pk"))))
    share = pool.spec.items_per_annotator or pool.item_count or 1
    return max(ceil(missing.total() / share), *missing.values(), 0)


def places_taken(submissions: list[Submission]) -> int:
    return sum(each.status not in PLACE_GIVEN_BACK for each in submissions)


def newcomers_needed(pool: Pool, submissions: list[Submission]) -> int:
    """Counts the people that Prolific has yet to send, if those at work do their shares."""
    active = {each.participant_id for each in submissions if each.status in AT_WORK}
    joined = pool.annotators.filter(identity__panel_id__in=active).select_related("identity")
    active -= {
        each.identity.panel_id
        for each in joined
        if each.outcome or each.excluded_at or each.has_done_share
    }
    return max(0, people_needed(pool, active) - len(active))
