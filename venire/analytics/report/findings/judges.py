"""Findings about how near a judge comes to a pool."""

from venire.analytics.report.blocks import Finding
from venire.analytics.report.question import Question, Subject
from venire.analytics.report.text import counted, listed

PASSING_RATE = 0.5
NAMED_POOLS = 3

CHANGES = {
    "orientation_change": "orientation",
    "mae_change": "MAE",
    "accuracy_change": "accuracy",
    "compression_change": "compression",
}


def closeness(question: Question) -> Finding | None:
    subjects = question.subjects("pool", "judge")
    figures = {s: question.either("mae", "accuracy", *s) for s in subjects}
    figures = {subject: figure for subject, figure in figures.items() if figure.defined}
    if not figures:
        return None
    by_error = next(iter(figures.values())).metric == "mae"
    best = []
    for pool in question.pools:
        if rivals := [subject for subject in figures if subject.pool == pool]:
            winner = (min if by_error else max)(rivals, key=lambda subject: figures[subject].size)
            human = question.figure("human_mae" if by_error else "human_accuracy", *winner)
            beside = [str(winner.judge)] + [f"one more rater: {human.number}"] * human.defined
            best.append(f"{figures[winner]} against {pool} ({'; '.join(beside)})")
    measure = "mean absolute error" if by_error else "accuracy"
    which = "" if len(question.judges) == 1 else "lowest " if by_error else "highest "
    evidence = f"The {which}{measure} is {listed(best, NAMED_POOLS + 1)}."
    headline, bias = _habit(question, list(figures))
    return Finding(headline, f"{bias} {evidence}".strip(), [*question.pools, *question.judges])


def _habit(question: Question, subjects: list[Subject]) -> tuple[str, str]:
    """A headline on how the judges use the scale, and the figures behind it."""
    biases = {subject: question.figure("bias", *subject) for subject in subjects}
    one = len(question.judges) == 1
    whom = f"the {question.pools[0]} pool" if len(question.pools) == 1 else "every pool"
    if not any(bias.computed for bias in biases.values()):
        return f"Judges are compared with the majority's answer in {whom}.", ""
    largest = max(biases, key=lambda subject: biases[subject].size)
    evidence = f"Bias is {biases[largest]} for {largest.judge} against {largest.pool}"
    evidence += ", the furthest from zero." if len(biases) > 1 else "."
    clauses = []
    for sign, side in ((1, "higher"), (-1, "lower")):
        judges = [
            judge
            for judge in question.judges
            if all(
                question.figure("bias", p, judge=judge).direction == sign for p in question.pools
            )
        ]
        if judges:
            who = f"{len(judges)} of {len(question.judges)} judges score"
            clauses.append(f"{f'{judges[0]} scores' if len(judges) == 1 else who} {side}")
    if not clauses:
        who = f"{question.judges[0]} is not" if one else "No judge is"
        return f"{who} shown to score higher or lower than {whom}.", evidence
    return f"{' and '.join(clauses)} than {whom}.", evidence


def stand_ins(question: Question) -> Finding | None:
    rates = {
        subject: rate
        for subject in question.subjects("pool", "judge")
        if (rate := question.figure("alt_test_winning_rate", *subject)).defined
    }
    if not rates:
        return None
    pools = [pool for pool in question.pools if any(s.pool == pool for s in rates)]
    passed = [subject for subject, rate in rates.items() if rate.size >= PASSING_RATE]
    advantages = {s: question.figure("alt_test_advantage", *s) for s in rates}
    best = max(rates, key=lambda subject: (rates[subject].size, advantages[subject].size))
    evidence = (
        f"In the alternative annotator test {best.judge} wins against {rates[best].number} of the "
        f"{best.pool} pool's raters, where 50% passes, and does as well as a rater on "
        f"{advantages[best]} of items."
    )
    evidence += " No judge does better." * (len(question.judges) > 1)
    clauses = []
    for pool in pools:
        if judges := [str(subject.judge) for subject in passed if subject.pool == pool]:
            who = listed(judges) if len(judges) <= 2 else counted(len(judges), "judge")
            clauses.append(f"{who} for the {pool} pool")
    if clauses:
        headline = f"Passing the test to stand in for a rater: {listed(clauses, NAMED_POOLS + 1)}."
    else:
        headline = "No judge passes the test to stand in for a rater."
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
        headline = f"The prompt changes the result for {moved} of {len(judges)} judge variants."
    else:
        headline = "No variant of a judge is shown to differ from its baseline."
    return Finding(headline, f"The change is {listed(named, 4)}.", [*question.pools, *judges])
