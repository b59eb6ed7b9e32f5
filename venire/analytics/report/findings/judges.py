"""Findings about how a judge's answers go with a pool's, and what a variant changed."""

from math import sqrt

from venire.analytics.report.blocks import Finding
from venire.analytics.report.figures import Figure
from venire.analytics.report.findings.comparable import (
    follows,
    judge_figures,
    judges_for_every_pool,
)
from venire.analytics.report.findings.phrases import (
    chance_note,
    correlation_key,
    every_pool,
    judges_clause,
)
from venire.analytics.report.question import Question, Subject

CHANGES = {
    "orientation_change": "orientation",
    "mae_change": "MAE",
    "accuracy_change": "accuracy",
    "compression_change": "compression",
}


def tracking(question: Question) -> Finding | None:
    """Says which judges follow people beyond chance, which is the least that a useful one does."""
    errors = judge_figures(question, "mae")
    fits = errors or judge_figures(question, "accuracy")
    if not fits:
        return None
    metric, name = ("pearson", "Pearson r") if errors else ("cohen_kappa", "Cohen's κ")
    links = judge_figures(question, metric)
    above = judges_for_every_pool(question, lambda subject: follows(question, subject))
    followed = [subject for subject in links if follows(question, subject)]
    if not any(figure.interval for figure in links.values()):
        headline = "The data cannot tell how well a judge follows people's answers."
    elif above:
        headline = (
            f"{judges_clause(above, question, 'follow')} {every_pool(question)} beyond chance."
        )
        links = {subject: link for subject, link in links.items() if subject.judge in above}
    elif followed:
        best = max(followed, key=lambda subject: links[subject].size)
        links = {best: links[best]}
        headline = (
            f"{best.judge} follows the {best.pool} pool beyond chance, but no judge is shown to "
            f"follow {every_pool(question)}."
        )
    else:
        headline = f"No judge is shown to follow {every_pool(question)} beyond chance."
    evidence = ""
    if links:
        subject, words = _median("The match with people's answers", links)
        evidence = f"{words}, {correlation_key(links[subject])} ({name})."
        evidence += chance_note(links[subject])
    if not judge_figures(question, "mae_over_human") or not evidence:
        subject, words = _median("Mean absolute error" if errors else "Accuracy", fits)
        control = question.figure_or("control_mae", "control_accuracy", *subject)
        evidence += f" {words}, and {control} for the best constant answer."
    return Finding(headline, evidence.strip(), [*question.pools, *question.judges])


def _median(name: str, figures: dict[Subject, Figure]) -> tuple[Subject, str]:
    """Quotes the median of several figures, since the highest is too high."""
    subject = sorted(figures, key=lambda s: figures[s].value or 0)[(len(figures) - 1) // 2]
    if len(figures) > 2:
        name += f", at the middle of {len(figures)} figures,"
    return subject, f"{name} is {figures[subject]} for {subject.judge} with {subject.pool}"


def bias(question: Question) -> Finding | None:
    biases = {s: gap for s, gap in judge_figures(question, "bias").items() if gap.has_interval}
    if not biases:
        return None
    higher = judges_for_every_pool(question, lambda s: question.figure("bias", *s).direction > 0)
    lower = judges_for_every_pool(question, lambda s: question.figure("bias", *s).direction < 0)
    named = {subject: gap for subject, gap in biases.items() if subject.judge in higher + lower}
    clear = named or {subject: gap for subject, gap in biases.items() if gap.direction}
    subject, gap = max((clear or biases).items(), key=lambda entry: entry[1].size)
    verb, up, down = _words_for_scoring(question)
    if named:
        sides = {up: higher, down: lower}
        clauses = [
            f"{judges_clause(js, question, verb)} {side}" for side, js in sides.items() if js
        ]
        headline = f"{' and '.join(clauses)} than {every_pool(question)}."
    elif clear:
        against = {j: question.figure("bias", subject.pool, judge=j) for j in question.judges}
        alike = [judge for judge, other in against.items() if other.direction == gap.direction]
        side = up if gap.direction > 0 else down
        headline = f"{judges_clause(alike, question, verb)} {side} than the {subject.pool} pool."
    else:
        headline = f"No judge is shown to {verb} {up} or {down} than people."
    evidence = (
        f"The average of {subject.judge} lies {gap.unsigned} "
        f"{'below' if (gap.value or 0) < 0 else 'above'} that of the {subject.pool} pool (bias)"
        f"{', the widest such gap' * (len(clear or biases) > 1)}.{chance_note(gap)}"
    )
    return Finding(headline, evidence, [*question.pools, *question.judges])


def _words_for_scoring(question: Question) -> tuple[str, str, str]:
    """Returns the verb and the words for up and down. Of two labels, up is the second."""
    values = question.scale.values or ()
    if len(values) == 2 and isinstance(values[1], str):
        label = question.answer_label(values[1])
        return "answer", f"“{label}” more often", f"“{label}” less often"
    return "score", "higher", "lower"


def compression(question: Question) -> Finding | None:
    def is_narrow(subject: Subject) -> bool:
        # Noise spreads a pool's means, so even a perfect judge has less than their spread.
        figure = question.figure("compression", *subject)
        reliability = question.figure("cronbach_alpha", subject.pool).value
        limit = 1 if reliability is None else sqrt(max(reliability, 0))
        return figure.direction < 0 and figure.high is not None and figure.high < limit

    narrow = judges_for_every_pool(question, is_narrow)
    if not narrow:
        return None
    figures = {s: f for s, f in judge_figures(question, "compression").items() if s.judge in narrow}
    subject, figure = min(figures.items(), key=lambda entry: entry[1].size)
    evidence = (
        f"The scores of {subject.judge} spread {figure} times as widely as the {subject.pool} "
        "pool's averages (compression)."
    )
    top, human = (
        question.figure("top_two_share", judge=subject.judge),
        question.figure("top_two_share", subject.pool),
    )
    if top.low is not None and human.high is not None and top.low > human.high:
        evidence += f" It puts {top} of its answers in the top two points, and the pool {human}."
    who = judges_clause(narrow, question, "use")
    headline = f"{who} less of the scale than {every_pool(question)}."
    return Finding(headline, evidence, [*question.pools, *narrow])


def variants(question: Question) -> Finding | None:
    """Says what personas and demonstrations changed."""
    subjects = question.subjects("pool", "versus", "judge") + question.subjects("pool", "judge")
    changes = [
        (subject, figure)
        for metric in filter(question.has, CHANGES)
        for subject in subjects
        if (figure := question.figure(metric, *subject)).has_interval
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
    evidence = f"The change is {'; '.join(named[:2])}.{'' if clear else chance_note(changes[0][1])}"
    return Finding(headline, evidence, [*question.pools, *judges])
