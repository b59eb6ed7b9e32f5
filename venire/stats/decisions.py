"""Decides, for each pool, whether each judge can take the place of its annotators."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from venire.stats.claims import holm
from venire.stats.judges.ranking import MIN_TRIAL_ITEMS
from venire.stats.judges.worth_in_words import worth_in_words
from venire.stats.metrics import FAILURE_GAPS, FALSE_DISCOVERY_RATE
from venire.stats.results import Figure, Subject
from venire.stats.scale import answer_text
from venire.stats.uncertainty.intervals import WORTH

USE, ASSIST, AVOID, UNDECIDED = "use", "assist", "avoid", "undecided"
DECISION_COLUMNS = {
    **dict.fromkeys(["question", "pool", "judge", "decision"], "str"),
    "best": "bool",
    **dict.fromkeys(["worth", "low", "high"], "float"),
    "reason": "str",
    "recommended": "bool",
    "n": "int",
    **dict.fromkeys(["more_items", "cost"], "float"),
    "simulated": "bool",
}

MAX_UNANSWERED = 0.05  # of a judge's items
MIN_CONSTANT_ITEMS = 20
RECALL_MARGIN = 0.2  # how far below an annotator's a judge's recall or precision may lie
RESCALING_GAIN = 1.25  # a raw error so many times the rescaled one is worth a mention
RESCALE = "must first be put on the pool's scale."
UNLIKE = "The rest are unlike those that it judged."
SHORTFALLS = {
    "recall": "it finds {:.0%} of the {} items",
    "precision": "only {:.0%} of the items that it calls {} are so",
}
SETTLING_CHANCE = 2 / 3
NOTABLE_SHARE = 0.15  # of a figure's variance


class Outcome(NamedTuple):
    decision: str
    reason: str
    more_items: float = math.nan


@dataclass(frozen=True)
class Candidate:
    """One judge's figures on one question: those against one pool, and its own."""

    figures: Mapping[str, Figure]
    #: The harmful answer, or None unless the question has two.
    flagged: str | None
    #: What to call each answer, where that is not its own text.
    labels: Mapping[str, str]

    @property
    def has_two_labels(self) -> bool:
        return self.flagged is not None

    @property
    def worth(self) -> Figure:
        return self.figures["annotators_worth"]

    def value(self, metric: str, default: float = math.nan) -> float:
        return self.figures[metric].value if metric in self.figures else default

    def quoted(self, answer: str) -> str:
        return f"“{self.labels.get(answer, answer)}”"

    @property
    def follows_pool(self) -> bool:
        """Whether it is shown to beat the control, a constant answer."""
        figure = self.figures.get("pearson") or self.figures["cohen_kappa"]
        return figure.is_claimed and figure.value > 0

    @property
    def is_best(self) -> bool:
        """Whether it cannot be told from the best judge. One with no answers is not in the race."""
        return self.value("tied_for_best") != 0 and self.value("judged_share", 1) > 0


def decide(
    figures: Iterable[Figure],
    flagged: Mapping[str, str],
    labels: Mapping[str, Mapping[Any, str]],
    bar: float,
    judges: pd.DataFrame,
) -> pd.DataFrame:
    """Returns the decisions table. `judges` gives their costs and baselines.

    It may widen a figure's interval, so it must run before the results table is made.
    """
    about = judges.set_index("judge")
    costs = {str(name): cost for name, cost in about.get("cost", pd.Series()).dropna().items()}
    baselines, rows = _baselines(about), []
    for candidates in _by_question_and_pool(figures, flagged, labels):
        level = _allow_for_luck([each.worth for each in candidates], bar)
        outcomes = [_decide_one(each, bar, level) for each in candidates]
        chosen = _recommended(candidates, outcomes, costs, baselines)
        for each, outcome in zip(candidates, outcomes, strict=True):
            worth, subject = each.worth, each.worth.subject
            rows.append(
                (
                    *(subject.question, subject.pool, subject.judge, outcome.decision),
                    *(each.is_best, worth.value, worth.low, worth.high, outcome.reason),
                    *(subject.judge in chosen, worth.items, outcome.more_items),
                    *(costs.get(subject.judge, math.nan), worth.simulated),
                )
            )
    return pd.DataFrame(rows, columns=list(DECISION_COLUMNS)).astype(DECISION_COLUMNS)


def _baselines(about: pd.DataFrame) -> dict[str, str]:
    """Returns each variant's baseline. One that asks another model is a rival, and no variant."""
    models = about.get("model", pd.Series()).dropna()
    pairs = zip(about.index, about["baseline"], strict=True)
    return {name: base for name, base in pairs if models.get(name) == models.get(base)}


def _by_question_and_pool(
    figures: Iterable[Figure], flagged: Mapping[str, str], labels: Mapping[str, Mapping[Any, str]]
) -> Iterable[list[Candidate]]:
    by_subject: dict[Subject, dict[str, Figure]] = defaultdict(dict)
    for figure in figures:
        if figure.subject.judge and not (figure.subject.slice or figure.subject.versus):
            by_subject[figure.subject][figure.metric] = figure
    by_text = {q: {answer_text(a): label for a, label in own.items()} for q, own in labels.items()}
    groups = defaultdict(list)
    for subject, found in by_subject.items():
        if "annotators_worth" in found:
            own = by_subject.get(subject._replace(pool=""), {})
            answers = flagged.get(subject.question), by_text.get(subject.question, {})
            groups[subject.question, subject.pool].append(Candidate(own | found, *answers))
    return [groups[key] for key in sorted(groups)]


def _p_against(worth: Figure, bar: float) -> float:
    return worth.errors.p_value(*map(WORTH.forward, (worth.value, bar))) if worth.errors else 1.0


def _allow_for_luck(worths: list[Figure], bar: float) -> float:
    """Widens each interval that clears the bar no further than one of so many may by luck.

    This is Holm's procedure over one pool's judges. Returns the level at which it stopped.
    """
    worths = [worth for worth in worths if worth.errors]
    p = np.array([_p_against(worth, bar) for worth in worths])
    is_open = holm(p, np.ones(len(p))) > FALSE_DISCOVERY_RATE
    level = FALSE_DISCOVERY_RATE / max(is_open.sum(), 1)
    for worth in compress(worths, is_open):
        if worth.errors and worth.low >= bar:
            worth.low = WORTH.back(worth.errors.interval(WORTH.forward(worth.value), level / 2)[0])
            worth.notes.append(f"low end widened for {is_open.sum()} judges near the bar")
    return level


def _decide_one(judge: Candidate, bar: float, level: float) -> Outcome:
    worth = judge.worth
    if math.isnan(worth.low):
        if judge.value("failure_rate") > 0.5:
            return Outcome(AVOID, _unanswered(judge))
        why = worth.notes[-1].removeprefix("no interval: ")
        return Outcome(UNDECIDED, f"Its worth cannot be measured: {why}.")
    if _may_only_seem_constant(judge):
        why = f"It gave all {worth.items:,} items the same answer, but they are too few to tell."
        return Outcome(UNDECIDED, f"{why} {_unjudged(judge)}".strip())
    said = f"It is worth {worth_in_words(worth.value, worth.low, worth.high)}"
    if worth.high < bar:
        if judge.follows_pool:
            return Outcome(ASSIST, f"{said}. That beats guessing, but not the bar of {bar:g}.")
        return Outcome(AVOID, f"{said}, and is not shown to beat a constant answer.")
    flaw = _unanswered(judge) or _misses_rare_label(judge) or _flags_badly(judge)
    if flaw and (worth.low >= bar or judge.follows_pool):
        return Outcome(ASSIST, f"{said}. {flaw}")
    if worth.low < bar:
        doubt = f"{said}, so it may be over or under the bar of {bar:g}."
        return _undecided(doubt, judge, worth, _p_against(worth, bar), level)
    said += "."
    if doubtful := _doubt(judge, said):
        return doubtful
    if judge.value("mae") > RESCALING_GAIN * judge.value("mae_linear"):
        said += f" Its scores {RESCALE}"
    misses = _shortfall(judge, "recall", judge.value("human_recall"))
    return Outcome(USE, f"{said} {misses}".strip())


def _may_only_seem_constant(judge: Candidate) -> bool:
    """Whether a judge's one answer could be luck. No resample shows what it never said."""
    rare = judge.figures.get("rare_recall_over_human") if judge.has_two_labels else None
    is_few = judge.worth.items < MIN_CONSTANT_ITEMS or (rare is not None and not rare.high < 0)
    return is_few and "the same in every resample" in judge.worth.notes


def _unanswered(judge: Candidate) -> str:
    share = max(judge.value("failure_rate", 0), 1 - judge.value("coverage", 1))
    return f"It leaves {share:.0%} of its items unanswered." if share > MAX_UNANSWERED else ""


def _unjudged(judge: Candidate) -> str:
    share = judge.value("judged_share", 1)
    if share >= 1 - MAX_UNANSWERED:
        return ""
    return f"It has judged only {share:.0%} of the rated items, so run it on the rest if you can."


def _misses_rare_label(judge: Candidate) -> str:
    gap = judge.figures.get("rare_recall_over_human")
    if gap is None or not gap.high < 0:
        return ""
    return f"But it misses more {_rare_label(judge, gap)} items than an annotator does."


def _flags_badly(judge: Candidate) -> str:
    """Worth goes by a judge's probabilities, which can rank well while its verdicts are far off."""
    # Even well-calibrated probabilities flag less than people do, so recall has more room.
    too_few = _shortfall(judge, "recall", judge.value("human_recall") / 2)
    return too_few or _shortfall(judge, "precision", judge.value("human_precision") - RECALL_MARGIN)


def _shortfall(judge: Candidate, metric: str, least: float) -> str:
    """Gives a judge's recall or precision in words, if it is shown to be under `least`."""
    if not ((own := judge.figures.get(metric)) and own.high < least):
        return ""
    said = SHORTFALLS[metric].format(own.value, judge.quoted(judge.flagged or ""))
    cure = " Another threshold may mend that." * (judge.value("threshold") > 0)
    return f"But {said}, against an annotator's {judge.value(f'human_{metric}'):.0%}.{cure}"


def _rare_label(judge: Candidate, gap: Figure) -> str:
    return judge.quoted(gap.notes[0].removeprefix("of "))


def is_trial(items: int, share: float) -> bool:
    """Whether a judge has so few of the rated items that its prompt may be tuned to them.

    >>> is_trial(30, 0.05), is_trial(30, 1), is_trial(200, 0.05)
    (True, False, False)
    """
    return items < MIN_TRIAL_ITEMS and share < 0.5


def _doubt(judge: Candidate, said: str) -> Outcome | None:
    """Returns what keeps a judge that clears the bar from being used just yet, if anything."""
    claimed = (figure.is_claimed for name, figure in judge.figures.items() if name in FAILURE_GAPS)
    if _unjudged(judge) and any(claimed):
        return Outcome(UNDECIDED, f"{said} {_unjudged(judge)} {UNLIKE}")
    if is_trial(judge.worth.items, judge.value("judged_share")):
        return Outcome(UNDECIDED, f"{said} {_unjudged(judge)}")
    if (gap := judge.figures.get("rare_recall_over_human")) is None:
        return None
    if gap.errors is None:
        doubt = "But too few items have the rare answer to tell whether it finds them."
        return Outcome(UNDECIDED, f"{said} {doubt}") if judge.has_two_labels else None
    is_unsure = gap.value < 0 or gap.low < -RECALL_MARGIN
    if not (is_unsure if judge.has_two_labels else gap.value < -RECALL_MARGIN):
        return None
    doubt = f"{said} But it may miss more {_rare_label(judge, gap)} items than an annotator does."
    p = gap.errors.p_value(gap.value, 0 if gap.value < 0 else -RECALL_MARGIN)
    return _undecided(doubt, judge, gap, p, FALSE_DISCOVERY_RATE)


def _undecided(doubt: str, judge: Candidate, figure: Figure, p: float, level: float) -> Outcome:
    """Returns an undecided outcome, with what would probably bring the figure's `p` to `level`."""
    assert figure.errors is not None
    more = more_items(judge.worth.items, p, level)
    sources = " from other systems or prompts" * (figure.errors.from_crossed > NOTABLE_SHARE)
    people = ", rated by new annotators," * (figure.errors.from_raters > NOTABLE_SHARE)
    advice = f"About {more:,} more items{sources}{people} would probably settle it."
    return Outcome(UNDECIDED, " ".join(filter(None, [doubt, advice, _unjudged(judge)])), more)


def more_items(items: int, p: float, level: float = FALSE_DISCOVERY_RATE) -> int:
    """Returns how many more items would, two times in three, bring a p-value down to the level.

    The chance is predictive: it averages over the true values that the data so far leave plausible.

    >>> more_items(600, p=0.07), more_items(600, p=1)
    (370, 13000)
    """
    seen, needed = -scipy.special.ndtri(np.array([max(p, level), level]) / 2)
    ratio = np.geomspace(1.05, 200, 500)
    ends = np.outer([seen, -seen], np.sqrt(ratio)) - needed
    chance = scipy.special.ndtr(ends / np.sqrt(ratio - 1)).sum(axis=0)
    more = items * (ratio[np.argmax(chance >= SETTLING_CHANCE)] - 1)
    step = 10 ** max(int(math.log10(more)) - 1, 1)
    return math.ceil(more / step) * step


def _recommended(
    candidates: list[Candidate],
    outcomes: list[Outcome],
    costs: Mapping[str, float],
    baselines: Mapping[str, str],
) -> list[str]:
    """Names the cheapest of the usable judges that are tied for best; several if prices are equal.

    Unless all their prices are known, it names them all: the highest worth among them is luck.
    A variant that is only tied with its baseline gives way to it. So does a judge whose whole
    interval lies under another's, which ties miss if the best is unusable or has other items.
    """
    usable = [c for c, outcome in zip(candidates, outcomes, strict=True) if outcome.decision == USE]
    worths = [each.worth for each in [c for c in usable if c.is_best] or usable]
    names = [w.subject.judge for w in worths if not any(w.high < other.low for other in worths)]
    names = [name for name in names if baselines.get(name) not in names] or names
    if all(name in costs for name in names):
        return [name for name in names if costs[name] == min(costs[other] for other in names)]
    return names
