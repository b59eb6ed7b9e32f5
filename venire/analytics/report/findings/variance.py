"""Findings about where the variance of the answers comes from: is it the pool, or age?"""

from typing import NamedTuple

from venire.analytics.report.blocks import Finding
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.phrases import chance_note
from venire.analytics.report.question import Question, Subject
from venire.analytics.report.text import and_list, bidi_safe, without_bidi_marks
from venire.stats.metrics import OF_ATTRIBUTES
from venire.stats.pools.attributes import MAY_INCLUDE

NAMED = 3


class Source(NamedTuple):
    """The pool or an attribute, with its two shares of the variance."""

    name: str
    taste: Figure
    leniency: Figure


def pool_source(question: Question) -> Source:
    taste, leniency = map(question.figure, ("variance_pool_taste", "variance_pool_leniency"))
    return Source("the pool", taste, leniency)


def attribute_sources(question: Question) -> list[Source]:
    def share(metric: str, name: str) -> Figure:
        return question.figure(f"{metric}.{name}")._replace(metric=metric)

    leniency, taste = OF_ATTRIBUTES
    parts = (metric.partition(".") for metric in question.metrics(Subject()))
    return [
        Source(bidi_safe(name), share(taste, name), share(leniency, name))
        for metric, _, name in parts
        if metric == taste
    ]


def pool_or_attribute(question: Question) -> Finding | None:
    pool, attributes = pool_source(question), attribute_sources(question)
    measured = [each for each in attributes if each.leniency.interval]
    if not pool.taste.interval or not (measured or _mixed_with(pool.taste, attributes)):
        return None
    level = "How high people score" if question.has_scores else "How often people give each answer"
    taste = "Taste" if question.has_means else "How particular items are labelled"
    headline = " ".join(
        _goes_with(subject, [(s.name, getattr(s, kind)) for s in (pool, *measured)], attributes)
        for subject, kind in ((taste, "taste"), (level, "leniency"))
    )
    measured.sort(key=lambda each: (not _is_claimed(each), -each.taste.size - each.leniency.size))
    evidence = _shares(question, [pool, *measured[:NAMED]])
    if mixed := _mixed_with(pool.taste, attributes):
        evidence += f" The pool's shares may include {and_list(mixed)}."
        evidence += " To tell them apart, each pool needs annotators who differ in that."
    return Finding(headline, evidence, question.pools)


def shares(question: Question) -> Finding | None:
    """Sums the shares up, where no attribute has a finding."""
    item, pool = question.figure("variance_item"), pool_source(question)
    if not (item.interval and pool.taste.interval) or pool_or_attribute(question):
        return None
    most = pool.taste if pool.taste.direction else Figure(pool.taste.metric, pool.taste.high)
    what = "tastes" if question.has_means else "differences on particular items"
    headline = (
        f"The item makes {item.number} of the variance in the answers, and the pools' {what} "
        f"{'' if pool.taste.direction else 'at most '}{most.number}."
    )
    return Finding(headline, _shares(question, [pool]), question.pools)


def _is_claimed(source: Source) -> bool:
    return bool(source.taste.direction or source.leniency.direction)


def _mixed_with(figure: Figure, attributes: list[Source]) -> list[str]:
    """Returns the attributes that the data cannot take out of a share."""
    return [
        a.name
        for a in attributes
        if f"; {MAY_INCLUDE}{without_bidi_marks(a.name)}; " in f"; {figure.note}; "
    ]


def _goes_with(subject: str, figures: list[tuple[str, Figure]], attributes: list[Source]) -> str:
    """Says which sources are shown to matter, and which are not."""
    tested = [(name, figure) for name, figure in figures if figure.interval]
    found, doubts = [], []
    for name, figure in tested:
        if figure.direction and (mixed := _mixed_with(figure, attributes)):
            doubts.append(
                f"{and_list([name, *mixed], word='or')}, which the data cannot tell apart"
            )
        elif figure.direction:
            found.append(name)
    shown = ", and with ".join(filter(None, [and_list(found), *doubts]))
    rest = and_list([name for name, figure in tested if not figure.direction], NAMED + 1, "or")
    clauses = [f"goes with {shown}"] * bool(shown) + [f"is not shown to go with {rest}"] * bool(
        rest
    )
    return f"{subject} {', and '.join(clauses)}." if clauses else ""


def _shares(question: Question, sources: list[Source]) -> str:
    item, annotator, noise = (
        question.figure(f"variance_{k}") for k in ("item", "annotator", "noise")
    )
    words = [f"Of the variance in the answers, the item makes {item}."]
    words += [
        f"For {each.name}, taste makes {each.taste.compact} and leniency {each.leniency.compact}."
        for each in sources
    ]
    words.append(
        f"Each annotator's own leniency makes {annotator}, and personal taste and noise {noise}."
        if annotator.defined
        else f"The annotators' own leniency, taste and noise make {noise}."
    )
    if any(chance_note(figure) for each in sources for figure in (each.taste, each.leniency)):
        words.append("Among so many comparisons, a small share could be chance.")
    return " ".join(words)
