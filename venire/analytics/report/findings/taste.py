"""Findings about which pool a judge follows."""

from venire.analytics.report.blocks import Finding
from venire.analytics.report.figures import Figure
from venire.analytics.report.parties import Party
from venire.analytics.report.question import Pair, Question
from venire.analytics.report.text import counted, listed


def orientation(question: Question) -> Finding | None:
    if not question.pairs or not question.judges:
        return None
    leanings = {pair: _leanings(question, pair) for pair in question.pairs}
    clear = {pair: sum(bool(f.direction) for f in leanings[pair].values()) for pair in leanings}
    pool, versus = pair = max(clear, key=lambda pair: clear[pair])
    figures = dict(sorted(leanings[pair].items(), key=lambda entry: -entry[1].size))
    about = [*pair, *question.judges]
    judge, largest = next(iter(figures.items()))
    if not largest.computed:
        return None
    measure = "Orientation" if largest.metric == "orientation" else "The gap in accuracy"
    measure += f" (positive towards {pool})"
    if not any(figure.interval for figure in figures.values()):
        headline = "The data cannot tell whose taste a judge has."
        return Finding(headline, f"{measure} is {largest} for {judge}.", about)
    if not clear[pair]:
        whose = f"the {pool} or the {versus} pool" if len(clear) == 1 else "one pool over another"
        evidence = f"{measure} is {largest} for {judge}"
        evidence += ", the furthest from zero" * (len(figures) > 1)
        evidence += f" between {pool} and {versus}" * (len(clear) > 1)
        evidence += ". A leaning within that interval is not ruled out."
        return Finding(f"No judge is shown to lean towards {whose}.", evidence, about)
    clauses = []
    for sign, side in ((1, pool), (-1, versus)):
        if followers := [judge for judge in figures if figures[judge].direction == sign]:
            verb = "leans" if len(followers) == 1 else "lean"
            clauses.append(f"{_who(followers, question)} {verb} towards the {side} pool's taste")
    headline = ", and ".join(clauses) + "."
    named = [f"{figure} for {judge}" for judge, figure in figures.items() if figure.direction]
    evidence = f"{measure} is {listed(named, 5)}."
    if rest := [str(judge) for judge, figure in figures.items() if not figure.direction]:
        evidence += f" No leaning is shown for {listed(rest, 4)}."
    if len(clear) > 1:
        headline = f"Between {pool} and {versus}, {headline}"
        evidence += f" A judge leans in {sum(map(bool, clear.values()))} of {len(clear)} pairs."
    return Finding(headline, evidence, about)


def tilt_without_taste(question: Question) -> Finding | None:
    """The trap that the map is for: closer to one pool, but only in how it uses the scale."""
    if not question.pairs:
        return None
    pool, versus = pair = question.pairs[0]
    tilted = []
    for judge in question.judges:
        tilt, calibration, taste = (
            question.figure(metric, *pair, judge)
            for metric in ("tilt", "tilt_calibration", "orientation")
        )
        if tilt.direction and tilt.direction == calibration.direction != taste.direction:
            tilted.append((judge, tilt, calibration, taste))
    if not tilted:
        return None
    judge, tilt, calibration, taste = max(tilted, key=lambda row: row[1].size)
    alike = [row[0] for row in tilted if row[1].direction == tilt.direction]
    nearer = pool if tilt.direction > 0 else versus
    verb = "scores" if len(alike) == 1 else "score"
    headline = (
        f"{_who(alike, question)} {verb} closer to the {nearer} pool through use of the scale, "
        "with no sign of preferring its taste."
    )
    evidence = (
        f"For {judge}, tilt (positive towards {pool}) is {tilt} scale points, of which "
        f"calibration makes {calibration}. Its orientation is {taste}."
    )
    return Finding(headline, evidence, [*pair, *alike])


def origin(question: Question) -> Finding | None:
    for pool, versus in question.pairs:
        gap = question.figure("origin_orientation_gap", pool, versus)
        if gap.direction:
            way = "goes with" if gap.direction > 0 else "runs against"
            evidence = (
                f"Orientation towards the {pool} pool differs by {gap} between judges of origin "
                f"{pool} and of origin {versus}. That describes these judges, not all such models."
            )
            headline = f"Among these judges, taste {way} the model's origin."
            return Finding(headline, evidence, [pool, versus, *question.judges])
    return None


def _leanings(question: Question, pair: Pair) -> dict[Party, Figure]:
    return {j: question.either("orientation", "accuracy_tilt", *pair, j) for j in question.judges}


def _who(judges: list[Party], question: Question) -> str:
    if len(judges) <= 2:
        return listed([str(judge) for judge in judges])
    return f"{len(judges)} of {counted(len(question.judges), 'judge')}"
