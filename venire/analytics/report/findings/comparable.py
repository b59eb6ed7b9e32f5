"""Picks the judges and figures that a sentence may rest on."""

from collections.abc import Callable, Sequence

from venire.analytics.report.figures import Figure
from venire.analytics.report.pools_and_judges import PoolOrJudge
from venire.analytics.report.question import Question, Subject
from venire.analytics.report.text import and_list
from venire.stats.metrics import FAILURE_GAPS


def fails_selectively(question: Question, judge: PoolOrJudge | None) -> bool:
    """Whether the items that a judge left without a score are shown to be unlike the rest."""
    return any(
        question.figure(metric, pool, judge=judge).direction
        for metric in filter(question.has, FAILURE_GAPS)
        for pool in question.pools
    )


def judge_figures(question: Question, metric: str) -> dict[Subject, Figure]:
    """Returns a metric's defined figures for each pool and judge."""
    figures = {s: question.figure(metric, *s) for s in question.subjects("pool", "judge")}
    return {subject: figure for subject, figure in figures.items() if figure.defined}


def comparable_figures(question: Question, metric: str) -> dict[Subject, Figure]:
    """Returns `judge_figures` less judges that fail selectively, whose items may flatter them."""
    left_out = {judge for judge in question.judges if fails_selectively(question, judge)}
    return {s: f for s, f in judge_figures(question, metric).items() if s.judge not in left_out}


def no_judge(question: Question) -> str:
    """Starts a sentence that denies something of every judge in `comparable_figures`."""
    left_out = [str(judge) for judge in question.judges if fails_selectively(question, judge)]
    return f"Leaving {and_list(left_out, 3)} aside, no judge" if left_out else "No judge"


def judges_for_every_pool(
    question: Question, holds: Callable[[Subject], bool]
) -> list[PoolOrJudge]:
    return [
        judge
        for judge in question.judges
        if question.pools and all(holds(Subject(pool, judge=judge)) for pool in question.pools)
    ]


def follows(question: Question, subject: Subject) -> bool:
    """Whether a judge is shown to follow a pool beyond chance, which no constant answer does."""
    return question.figure_or("pearson", "cohen_kappa", *subject).direction > 0


def is_variant(question: Question, subject: Subject) -> bool:
    return question.figure_or("mae_change", "accuracy_change", *subject).computed


def median_of_best(question: Question, figures: dict[Subject, Figure]) -> Subject:
    """Picks the subject to quote: the median of those tied for best, as the top one was lucky."""
    subjects: Sequence[Subject] = [s for s in figures if not is_variant(question, s)] or [*figures]
    tied = [s for s in subjects if question.figure("tied_for_best", *s).value != 0] or subjects
    tied = [subject for subject in tied if follows(question, subject)] or tied
    return sorted(tied, key=lambda subject: figures[subject].value or 0)[(len(tied) - 1) // 2]
