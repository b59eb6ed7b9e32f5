"""Findings about which pool a judge follows."""

from venire.analytics.report.blocks import Finding
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.comparable import follows
from venire.analytics.report.findings.phrases import chance_note, judges_clause
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Pair, Question, Subject
from venire.analytics.report.text import and_list

TWO_EXPLANATIONS = (
    " A judge that leans may share that pool's taste. Or it may see only what the pools have in "
    "common, and that pool may have less taste of its own. Two pools cannot tell these apart."
)


def pairs_by_leaning(question: Question) -> list[Pair]:
    """Returns the pairs of pools that judges were compared with, the clearest leanings first."""
    return list(_leanings_by_pair(question))


def _leanings_by_pair(question: Question) -> dict[Pair, dict[PoolOrJudge, Figure]]:
    def weight(pair: Pair) -> tuple[int, tuple[bool, float]]:
        figures = found[pair].values()
        return sum(bool(figure.direction) for figure in figures), max(map(_strength, figures))

    found = {pair: each for pair in question.pairs if (each := _leanings(question, pair))}
    return {pair: found[pair] for pair in sorted(found, key=weight, reverse=True)}


def orientation(question: Question) -> Finding | None:
    leanings = _leanings_by_pair(question)
    if not (pairs := list(leanings)):
        return None
    pool, versus = pair = pairs[0]
    clear = {pair: [j for j, f in leanings[pair].items() if f.direction] for pair in pairs}
    figures, about = leanings[pair], [*pair, *question.judges]
    judge, largest = next(iter(figures.items()))
    by_means = largest.metric == "orientation"
    measure = "The leaning" if by_means else "The gap in accuracy"
    key = f", where plus is towards {pool} and minus towards {versus}" + " (orientation)" * by_means
    if not largest.interval:
        headline = "The data cannot tell whose taste a judge has."
        return Finding(
            headline, f"{measure} is {largest} for {judge}{key * largest.defined}.", about
        )
    if not clear[pair]:
        whose = f"the {pool} or the {versus} pool" if len(clear) == 1 else "one pool over another"
        evidence = (
            f"{measure} {'is' if len(figures) == len(clear) == 1 else 'reaches'} {largest} for "
            f"{judge}{key}."
        )
        evidence += chance_note(largest) or " A leaning within that interval is not ruled out."
        return Finding(f"No judge is shown to lean towards {whose}.", evidence, about)
    # Accuracy is not corrected for a pool's noise, so it cannot show taste.
    verb, way = "agree", "more with {} than {}"
    if by_means:
        verb, way = "track", "the {} pool more closely than the {} pool"
    clauses, any_follows = [], False
    for sign, sides in ((1, (pool, versus)), (-1, (versus, pool))):
        leaning = [judge for judge in figures if figures[judge].direction == sign]
        opposed = [judge for judge in leaning if _only_opposes(question, judge, *sides)]
        if followers := [judge for judge in leaning if judge not in opposed]:
            clauses.append(f"{judges_clause(followers, question, verb)} {way.format(*sides)}")
            any_follows = True
        if opposed:
            against = f"against the {sides[1]} pool more than against the {sides[0]} pool"
            clauses.append(f"{judges_clause(opposed, question, 'run')} {against}")
    # The figures are in order of strength, so this keeps the strongest on each side.
    by_side = {figures[j].direction: j for j in reversed(clear[pair])}
    strongest = [by_side[side] for side in (1, -1) if side in by_side]
    verb = "is" if len(strongest) == len(clear[pair]) else "reaches"
    evidence = f"{measure} {verb} {and_list([f'{figures[j]} for {j}' for j in strongest])}{key}."
    if rest := [str(judge) for judge in figures if judge not in clear[pair]]:
        others = and_list(rest) if len(rest) <= 2 else f"the other {len(rest)}"
        evidence += f" No leaning is shown for {others}."
    if len(clear) > 1:
        evidence += f" A judge leans in {sum(map(bool, clear.values()))} of {len(clear)} pairs."
    return Finding(
        "; ".join(clauses) + ".", evidence + TWO_EXPLANATIONS * (by_means and any_follows), about
    )


def _only_opposes(
    question: Question, judge: PoolOrJudge, nearer: PoolOrJudge, further: PoolOrJudge
) -> bool:
    """Whether a judge leans only because it likes what the further pool dislikes."""
    high = question.figure("pearson", further, judge=judge).high
    return high is not None and high < 0 and not follows(question, Subject(nearer, judge=judge))


def tilt_without_taste(question: Question) -> Finding | None:
    """Names the judges that score closer to one pool only by how they use the scale."""
    if not question.pairs:
        return None
    pool, versus = pair = question.pairs[0]
    tilted = []
    for judge in question.judges:
        tilt, calibration, taste = (
            question.figure(metric, *pair, judge)
            for metric in ("tilt", "tilt_calibration", "orientation")
        )
        if tilt.direction and taste.has_interval and tilt.direction != taste.direction:
            tilted.append((judge, tilt, calibration, taste))
    if not tilted:
        return None
    judge, tilt, calibration, taste = max(tilted, key=lambda row: row[1].size)
    alike = [row[0] for row in tilted if row[1].direction == tilt.direction]
    nearer = pool if tilt.direction > 0 else versus
    headline = (
        f"{judges_clause(alike, question, 'score')} closer to the {nearer} pool, which by "
        "itself does not show taste."
    )
    evidence = (
        f"The error of {judge} against {versus} minus that against {pool} is {tilt} (tilt), of "
        f"which its use of the scale makes {calibration}. Its leaning towards {pool} is {taste} "
        f"(orientation).{chance_note(taste)}"
    )
    return Finding(headline, evidence, [*pair, *alike])


def origin(question: Question) -> Finding | None:
    for pool, versus in question.pairs:
        gap = question.figure("origin_orientation_gap", pool, versus)
        if gap.direction:
            way = "goes with" if gap.direction > 0 else "runs against"
            evidence = (
                f"The leaning towards the {pool} pool differs by {gap} between judges of origin "
                f"{pool} and of origin {versus}. That describes these judges, not all such models."
            )
            headline = f"Among these judges, the leaning {way} the model's origin."
            return Finding(headline, evidence, [pool, versus, *question.judges])
    return None


def _leanings(question: Question, pair: Pair) -> dict[PoolOrJudge, Figure]:
    """Returns each judge's leaning between two pools, strongest first."""
    figures = {
        j: question.figure_or("orientation", "accuracy_tilt", *pair, j) for j in question.judges
    }
    ranked = sorted(figures.items(), key=lambda entry: _strength(entry[1]), reverse=True)
    return {judge: figure for judge, figure in ranked if figure.computed}


def _strength(figure: Figure) -> tuple[bool, float]:
    return figure.has_interval, figure.size
