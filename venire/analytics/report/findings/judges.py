"""Findings about how near a judge comes to a pool."""

from collections.abc import Callable

from venire.analytics.report.blocks import Finding
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.phrases import judges_do, unconfirmed
from venire.analytics.report.parties import Party
from venire.analytics.report.question import Question, Subject
from venire.analytics.report.text import counted, listed

PASSING_RATE = 0.5
NAMED = 4

CHANGES = {
    "orientation_change": "orientation",
    "mae_change": "MAE",
    "accuracy_change": "accuracy",
    "compression_change": "compression",
}


def closeness(question: Question) -> Finding | None:
    """A judge's error means little until it stands beside an annotator's."""
    gaps = {s: gap for s, gap in _figures(question, "mae_over_human").items() if gap.interval}
    if not gaps:
        return None
    nearer = _against_every_pool(question, "mae_over_human", lambda gap: gap.direction < 0)
    further = _against_every_pool(question, "mae_over_human", lambda gap: gap.direction > 0)
    clear = any(gap.direction < 0 for gap in gaps.values())
    named = nearer or (further if further and not clear else question.judges)
    shown = {subject: gap for subject, gap in gaps.items() if subject.judge in named}
    # A pair that stands with false discoveries held comes before a larger one that does not.
    subject, gap = min(shown.items(), key=lambda e: (min(e[1].direction, 0), e[1].value or 0))
    if nearer:
        headline = f"{judges_do(nearer, question, 'come')} closer to {_whom(question)} than"
    elif gap.direction < 0:
        headline = f"{subject.judge} comes closer to the {subject.pool} pool than"
    elif further:
        headline = f"{judges_do(further, question, 'stay')} further from {_whom(question)} than"
    else:
        headline = "No judge is shown to come closer to a pool than"
    mae, human = (question.figure(metric, *subject) for metric in ("mae", "human_mae"))
    who = f"The nearest, {subject.judge}," if len(named) > 1 else subject.judge
    evidence = (
        f"{who} misses the {subject.pool} pool's average by {mae} on an item, and an annotator by "
        f"{human} (mean absolute error). Held against the same people, the judge misses by "
        f"{gap.unsigned} {'less' if (gap.value or 0) < 0 else 'more'}."
    )
    about = [*question.pools, *question.judges]
    return Finding(f"{headline} one more annotator would.", evidence + unconfirmed(gap), about)


def tracking(question: Question) -> Finding | None:
    """A correlation or a κ above zero is the least that a useful judge must show."""
    errors = _figures(question, "mae")
    fits = errors or _figures(question, "accuracy")
    if not fits:
        return None
    metric, name = ("pearson", "Pearson r") if errors else ("cohen_kappa", "Cohen's κ")
    links = _figures(question, metric)
    above = _against_every_pool(question, metric, lambda figure: (figure.low or 0) > 0)
    followed = [subject for subject, link in links.items() if (link.low or 0) > 0]
    match = "The match with people's answers"
    if not any(figure.interval for figure in links.values()):
        headline = "The data cannot tell how well a judge follows people's answers."
    elif above:
        headline = f"{judges_do(above, question, 'follow')} {_whom(question)} beyond chance."
        links = {subject: link for subject, link in links.items() if subject.judge in above}
        match = match if len(above) == len(question.judges) else "Among those, the match"
    elif followed:
        best = max(followed, key=lambda subject: links[subject].size)
        headline = (
            f"{best.judge} follows the {best.pool} pool beyond chance, but no judge is shown to "
            f"follow {_whom(question)}."
        )
    else:
        headline = f"No judge is shown to follow {_whom(question)} beyond chance."
    evidence = _range(match, links, f", where 0 is chance and 1 is perfect ({name})")
    if not _figures(question, "mae_over_human") or not evidence:
        evidence += " " + _range("Mean absolute error" if errors else "Accuracy", fits)
    return Finding(headline, evidence.strip(), [*question.pools, *question.judges])


def leniency(question: Question) -> Finding | None:
    biases = {s: bias for s, bias in _figures(question, "bias").items() if bias.interval}
    if not biases:
        return None
    higher = _against_every_pool(question, "bias", lambda bias: bias.direction > 0)
    lower = _against_every_pool(question, "bias", lambda bias: bias.direction < 0)
    named = {subject: bias for subject, bias in biases.items() if subject.judge in higher + lower}
    clear = named or {subject: bias for subject, bias in biases.items() if bias.direction}
    subject, bias = max((clear or biases).items(), key=lambda entry: entry[1].size)
    verb, up, down = _words_for_scoring(question)
    if named:
        sides = {up: higher, down: lower}
        clauses = [f"{judges_do(js, question, verb)} {side}" for side, js in sides.items() if js]
        headline = f"{' and '.join(clauses)} than {_whom(question)}."
    elif clear:
        against = {j: question.figure("bias", subject.pool, judge=j) for j in question.judges}
        alike = [judge for judge, other in against.items() if other.direction == bias.direction]
        side = up if bias.direction > 0 else down
        headline = f"{judges_do(alike, question, verb)} {side} than the {subject.pool} pool."
    else:
        headline = f"No judge is shown to {verb} {up} or {down} than people."
    evidence = (
        f"The average of {subject.judge} lies {bias.unsigned} "
        f"{'below' if (bias.value or 0) < 0 else 'above'} that of the {subject.pool} pool (bias)"
        f"{', the widest such gap' * (len(clear or biases) > 1)}.{unconfirmed(bias)}"
    )
    return Finding(headline, evidence, [*question.pools, *question.judges])


def _words_for_scoring(question: Question) -> tuple[str, str, str]:
    """Between two labels, a higher score is a larger share of the second."""
    values = question.scale.values or ()
    if len(values) == 2 and isinstance(values[1], str):
        label = question.answer_label(values[1])
        return "answer", f"“{label}” more often", f"“{label}” less often"
    return "score", "higher", "lower"


def compression(question: Question) -> Finding | None:
    narrow = _against_every_pool(
        question, "compression", lambda figure: figure.high is not None and figure.high < 1
    )
    if not narrow:
        return None
    figures = {s: f for s, f in _figures(question, "compression").items() if s.judge in narrow}
    subject, figure = min(figures.items(), key=lambda entry: entry[1].size)
    evidence = (
        f"The scores of {subject.judge} spread {figure} times as widely as the {subject.pool} "
        "pool's averages (compression)."
    )
    top, human = (
        question.figure("top_two_share", judge=subject.judge),
        question.figure("top_two_share", subject.pool),
    )
    if top.defined and human.defined:
        evidence += f" It puts {top} of its answers in the top two points, and the pool {human}."
    headline = f"{judges_do(narrow, question, 'use')} less of the scale than {_whom(question)}."
    return Finding(headline, evidence, [*question.pools, *narrow])


def stand_ins(question: Question) -> Finding | None:
    rates = _figures(question, "alt_test_winning_rate")
    if not rates:
        return None
    pools = [pool for pool in question.pools if any(s.pool == pool for s in rates)]
    passed = [subject for subject, rate in rates.items() if rate.size >= PASSING_RATE]
    advantages = {s: question.figure("alt_test_advantage", *s) for s in rates}
    best = max(rates, key=lambda subject: (rates[subject].size, advantages[subject].size))
    evidence = (
        f"In the alternative annotator test {best.judge} wins against {rates[best].number} of the "
        f"annotators tested in the {best.pool} pool, where 50% passes. It does as well as an "
        f"annotator on {advantages[best]} of items."
    )
    evidence += " No judge wins more." * (len(question.judges) > 1)
    clauses = []
    for pool in pools:
        if judges := [str(subject.judge) for subject in passed if subject.pool == pool]:
            who = listed(judges) if len(judges) <= 2 else counted(len(judges), "judge")
            clauses.append(f"{who} in the {pool} pool")
    if clauses:
        headline = (
            f"A judge passes the test to stand in for an annotator: {listed(clauses, NAMED)}."
        )
    else:
        headline = "No judge passes the test to stand in for an annotator."
    return Finding(headline, evidence, [*pools, *question.judges])


def variants(question: Question) -> Finding | None:
    """What personas and demonstrations changed."""
    subjects = question.subjects("pool", "versus", "judge") + question.subjects("pool", "judge")
    changes = [
        (subject, figure)
        for metric in CHANGES
        for subject in subjects
        if (figure := question.figure(metric, *subject)).interval
    ]
    if not changes:
        return None
    judges = list(dict.fromkeys(subject.judge for subject, _ in changes if subject.judge))
    clear = [(subject, figure) for subject, figure in changes if figure.direction]
    named = [
        f"{figure} in {CHANGES[figure.metric]} {'towards' if subject.versus else 'against'} "
        f"{subject.pool} for {subject.judge}"
        for subject, figure in clear or changes[:1]
    ]
    moved = len({subject.judge for subject, _ in clear})
    if len(judges) == 1:
        verb = "differs" if moved else "is not shown to differ"
        headline = f"{judges[0]} {verb} from its baseline."
    elif moved:
        headline = f"A change from the baseline shows in {moved} of {len(judges)} judge variants."
    else:
        headline = "No variant of a judge is shown to differ from its baseline."
    evidence = f"The change is {'; '.join(named[:2])}.{'' if clear else unconfirmed(changes[0][1])}"
    return Finding(headline, evidence, [*question.pools, *judges])


def _figures(question: Question, metric: str) -> dict[Subject, Figure]:
    """Those that are defined, for each pool and judge."""
    figures = {s: question.figure(metric, *s) for s in question.subjects("pool", "judge")}
    return {subject: figure for subject, figure in figures.items() if figure.defined}


def _against_every_pool(
    question: Question, metric: str, holds: Callable[[Figure], bool]
) -> list[Party]:
    return [
        judge
        for judge in question.judges
        if question.pools
        and all(holds(question.figure(metric, pool, judge=judge)) for pool in question.pools)
    ]


def _whom(question: Question) -> str:
    pools = question.pools
    return {1: f"the {pools[0]} pool", 2: "both pools"}.get(len(pools), "every pool")


def _range(name: str, figures: dict[Subject, Figure], key: str = "") -> str:
    ranked = sorted(figures.items(), key=lambda entry: entry[1].value or 0)
    ends = [f"{f} ({s.judge} with {s.pool})" for s, f in ranked[:1] + ranked[1:][-1:]]
    if len(ends) == 2:
        return f"{name} runs from {ends[0]} to {ends[1]}{key}."
    return f"{name} is {ends[0]}{key}." if ends else ""
