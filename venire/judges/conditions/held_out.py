"""The items on which a judge is not scored, because it was shown people's answers to them."""

import hashlib
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from venire.annotation.models import Item, Study
from venire.judges.conditions.demonstrations import Demonstrations, item_content
from venire.judges.current import current_judges
from venire.judges.models import Judge
from venire.judges.pending import topics_of
from venire.judges.related_items import find_related_items
from venire.spec.study.judges import JudgeSpec
from venire.stats.dependence import Dependence

NEARLY_ALL = 0.9


def held_out_items(study: Study, judges: Mapping[str, Judge] | None = None) -> dict[str, set[str]]:
    """Names the items that each judge or ensemble is not scored on, if there are any.

    Those are its demonstrations and the items that its guidance was learned from, their copies,
    and the items that share a group, an image, a prompt or a source with one. The judgments stay
    stored, so nothing is paid for again. `judges` are versions by any name, and by default the
    current ones.
    """
    judges = {judge.name: judge for judge in current_judges(study)} if judges is None else judges
    taught = {name: judge for name, judge in judges.items() if judge.has_learned_from_items}
    if not taught:
        return {}
    items = list(study.items.order_by("pk"))
    dependence, held_out = find_related_items(items), {}
    for name, judge in taught.items():
        then = {key: judge.recipe[key] for key in ("model", "criteria", "demonstrations")}
        spec = judge.spec if judge.is_current else JudgeSpec(name=judge.name, **then)
        shown = set[str]()
        if spec.demonstrations:
            examples = Demonstrations(study, spec.demonstrations, judge.examples)
            shown |= examples.shown_with(items, topics_of(spec, study.spec.form))
        if learned := judge.recipe.get("guidance", {}).get("learned_from"):
            digests = set(learned.values())
            shown |= {i.name for i in items if i.name in learned or content_digest(i) in digests}
        if shown:
            held_out[name] = with_relatives(shown, items, dependence)
    for ensemble in study.spec.ensembles:
        if members := [held_out[name] for name in ensemble.members if name in held_out]:
            held_out[ensemble.name] = set().union(*members)
    return held_out


def content_digest(item: Item) -> str:
    return hashlib.sha256(item_content(item).encode()).hexdigest()[:12]


def with_relatives(
    shown: Collection[str], items: Sequence[Item], dependence: Dependence
) -> set[str]:
    """Names these items, their copies, and the items that are not independent of them."""
    contents = {item_content(item) for item in items if item.name in shown}
    is_shown = np.array([item_content(item) in contents for item in items])
    is_held_out = np.isin(dependence.groups, dependence.groups[is_shown])
    for factor, levels in dependence.crossed:
        widened = is_held_out | np.isin(levels, levels[is_shown])
        # What nearly all items share with a demonstration is part of the task, as a system is.
        if factor != "system" and widened.mean() < NEARLY_ALL:
            is_held_out = widened
    return {item.name for item, is_out in zip(items, is_held_out, strict=True) if is_out}
