"""The sentences of a fitted judge's card."""

import math
from collections.abc import Iterator, Sequence

from venire.analytics.report.text import and_list
from venire.fitting.targets import Target
from venire.stats.fitting.held_out import MORE_ITEMS, HeldOut, share_interval
from venire.stats.fitting.learning import PoolFit
from venire.stats.fitting.limits import RISK, groups_needed


def summary(target: Target, fit: PoolFit, ratings: int, confidence: float) -> str:
    """Says how good one pool's judge is, how much it passes, and what more ratings would buy."""
    figures = fit.figures
    items = f"{figures.items:,} held-out items"
    if figures.r is None:
        return (
            f"It does not beat the control. It learned nothing that holds on {items}, so it gives"
            " every item the pool's usual answer, and sends every item to people."
        )
    r = f"r = {figures.r:.2f} ({figures.r_low:z.2f} to {figures.r_high:.2f})"
    if not figures.beats_control:
        return (
            f"It does not beat the control. On {items}, {r}, which is not clearly better. It sends"
            " every item to people."
        )
    sentences = [f"On {items}, {r}, {_error(target, figures)}."]
    if fit.lenders:
        sentences.append(f"It also draws on the ratings of {and_list(fit.lenders)}.")
    sentences.append(_passing(target, fit, confidence))
    if (more := figures.r_with_100_more) is not None:
        each = round(ratings / figures.items)
        cost = f" ({MORE_ITEMS * each:,} ratings)" if each > 1 else ""
        gain = f"raise r to about {more:.2f}"
        gain = "add less than 0.01 to r" if more - figures.r < 0.01 else gain
        sentences.append(f"Another {MORE_ITEMS} rated items{cost} would {gain}.")
    return " ".join(sentences)


def _passing(target: Target, fit: PoolFit, confidence: float) -> str:
    if (passed := fit.figures.passed) >= 0.005:
        low, high = share_interval(passed, fit.figures.groups)
        share = f"{passed:.0%} ({low:.0%} to {high:.0%})"
        return f"It passes about {share} of such items without people."
    answers = target.values if target.kind == "labels" else (target.values[0], target.values[-1])
    for answer, end in zip(answers, fit.predictor.limits.ends, strict=True):
        if end.direction * end.cutoff == -math.inf:
            return (
                f"It passes almost no item without people, since ruling out “{answer}” takes"
                f" {groups_needed(confidence)} independent items rated on that side, and there are"
                f" {end.groups}."
            )
    return "It is not sure enough to pass items without people."


def _error(target: Target, figures: HeldOut) -> str:
    if figures.accuracy is None:
        own, control = figures.mae, figures.control_mae
        return f"and its mean error is {own:.2f}, against the control's {control:.2f}"
    said = (
        f"and it gives the pool's commonest answer for {figures.accuracy:.0%}, against the"
        f" control's {figures.control_accuracy:.0%}"
    )
    if figures.recall is None or figures.precision is None or target.mirror:
        return said
    return (
        f"{said}. For “{target.values[target.flagged]}”, its recall is {figures.recall:.0%} and its"
        f" precision {figures.precision:.0%}"
    )


def limits(confidence: float, shared: Sequence[str], *, has_embeddings: bool) -> Iterator[str]:
    yield "The control gives every item the pool's usual answer."
    yield (
        "The share that passes is this fit's own. A fit to somewhat more or fewer ratings can pass"
        " a very different share."
    )
    yield (
        f"Of the items that pass, {confidence:.0%} or more should have the pool's answer in their"
        f" interval or label set. Of those with a rare answer, at most {1 - confidence:.0%} should"
        f" pass without it. By chance, up to about one fit in {1 / RISK:.0f} falls short of each."
    )
    how = "An item that is plainly unlike them goes to people, but a subtle change can go unseen."
    yield "That holds for items like the rated ones, and for these annotators. " + (
        how if has_embeddings else "From judges' scores alone, it cannot tell a new kind of item."
    )
    if shared:
        kinds = and_list([f"{name}s" for name in shared])
        yield (
            f"So many items share their {kinds} that those could not be held out. The figures may"
            f" be too good for items with new {kinds}."
        )
