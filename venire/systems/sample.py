"""Draws the random sample of items that people rate, where a study sets a `sample_share`."""

import hashlib
from collections.abc import Iterator, Sequence

from venire.annotation.models import Item, Study
from venire.judges.related_items import find_related_items
from venire.problems import Problem
from venire.spec.study.schema import StudySpec
from venire.stats.systems import SOURCE


def items_outside_sample(spec: StudySpec, all_items: Sequence[Item]) -> set[str]:
    """Names the items of the item table that were not drawn. Give the items oldest first.

    Each group of related items has a fixed lot of its own, and is drawn if that is under the
    share. So new items and a larger share only ever add to the sample, and it stays random.
    """
    if spec.sample_share == 1:
        return set()
    items = [item for item in all_items if item.in_study_file]
    firsts = find_related_items(items).groups.tolist() if items else []
    return {
        item.name
        for item, first in zip(items, firsts, strict=True)
        if _lot(items[first], spec.seed) >= spec.sample_share
    }


def _lot(first: Item, seed: int) -> float:
    """Returns a number from 0 to 1 for a group, by its name or else that of its oldest item."""
    name = first.group or first.metadata.get(SOURCE) or first.name
    digest = hashlib.sha256(f"sample {seed} {name}".encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48


def review_sample(study: Study, before: StudySpec, spec: StudySpec) -> Iterator[Problem | str]:
    """Refuses to draw a sample again once it has ratings, and says what a smaller one leaves."""
    is_redrawn = before.seed != spec.seed and max(before.sample_share, spec.sample_share) < 1
    if not (is_redrawn or spec.sample_share < before.sample_share) or not study.ratings.exists():
        return
    if is_redrawn:
        yield Problem(
            "A new `seed` would draw another sample, and this one has ratings. Keep the seed, and"
            " raise `sample_share` for more items."
        )
    else:
        yield (
            "Ratings of items outside the smaller sample stay in the report, but not in the"
            " benchmark's figures."
        )
