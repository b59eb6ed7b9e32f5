"""The Multi-Crit measures (arXiv 2511.21662), over the criteria of one pairwise question."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from venire.stats.dependence import ItemLinks
from venire.stats.inputs import ABSTAINED, ANSWERED, Tables, rows_by
from venire.stats.names import as_text, factorize_names
from venire.stats.pairwise import SIDES, is_pairwise
from venire.stats.results import Recorder
from venire.stats.scale import Scale
from venire.stats.uncertainty.item_values import ItemValues, RatingIndex
from venire.stats.uncertainty.resampling import Resampler

# A verdict is its position in `SIDES`, or one of these.
NO_VERDICT, FAILED = -1, -2
TIE = list(SIDES).index("tie")

NO_CONFLICT = "no prompt has two criteria with different winners"
# Without one of two raters there is no majority left to compare, only the other's opinion.
TWO_RATERS = "two annotators, so the interval holds for these two only"
WHY_EMPTY = {
    "pluralistic_accuracy": "no judged prompt has a majority on any criterion",
    "tradeoff_sensitivity": NO_CONFLICT,
    "conflict_matching_rate": NO_CONFLICT,
}


def criteria_by_question(scales: Mapping[str, Scale]) -> dict[str, list[str]]:
    """Returns the questions `<name>.<criterion>` with verdicts for answers, by `<name>`."""
    found = defaultdict(list)
    for question, scale in scales.items():
        name, _, criterion = question.partition(".")
        if name and criterion and is_pairwise(scale):
            found[name].append(question)
    return {name: criteria for name, criteria in found.items() if len(criteria) > 1}


def compare_criteria(
    out: Recorder, tables: Tables, scales: Mapping[str, Scale], resampler: Resampler
) -> None:
    for name, criteria in criteria_by_question(scales).items():
        ratings, judgments = (
            table[table["question"].isin(criteria)] for table in (tables.ratings, tables.judgments)
        )
        for pool, rows in rows_by(ratings, "pool"):
            votes = _Votes(rows, criteria, tables.links)
            for judge, answers in rows_by(judgments, "judge"):
                simulated = bool(rows["simulated"].any() or answers["simulated"].any())
                scoped = out.about(question=name, pool=pool, judge=judge, simulated=simulated)
                verdicts = votes.verdicts_of(answers)
                _measure(scoped, votes, verdicts, resampler)
                _measure_control(scoped, votes, verdicts)


class _Votes:
    """A pool's majority by prompt and criterion, and the same with each rater left out."""

    def __init__(self, rows: pd.DataFrame, criteria: list[str], links: ItemLinks) -> None:
        self.criteria = pd.Index(criteria)
        item, self.items = factorize_names(rows["item"], sort=True)
        rater, raters = pd.factorize(rows["rater"], sort=True)
        forms, form = np.unique(item * len(raters) + rater, return_inverse=True)
        cast = np.zeros((len(forms), len(criteria), len(SIDES)), np.int32)
        cast[form, self.criteria.get_indexer(pd.Index(rows["question"])), _codes(rows["value"])] = 1
        item, rater = np.divmod(forms, len(raters))
        tally = np.zeros((len(self.items), *cast.shape[1:]), np.int32)
        np.add.at(tally, item, cast)
        self.dependence = links.dependence(self.items)
        self.index = RatingIndex(item, self.dependence.groups[item], rater, len(self.items))
        self.majority, self.raters = _majority(tally), len(raters)
        self.split = (self.majority == NO_VERDICT) & tally.any(axis=2)
        # Leaving out a rater who tipped a majority makes a tie that could go either way. Left out
        # like a real tie, it would be a free pass for the judge and hide that rater's part.
        rest = tally[item] - cast
        without, was = _majority(rest), self.majority[item]
        tipped = (without == NO_VERDICT) & (was >= 0) & rest.any(axis=2)
        rival = np.where(np.arange(len(SIDES)) == was[..., None], -1, rest).argmax(axis=2)
        self.majorities_without = [np.where(tipped, side, without) for side in (was, rival)]

    def verdicts_of(self, answers: pd.DataFrame) -> np.ndarray:
        """Returns a judge's verdicts, by prompt and criterion."""
        answers = answers[answers["item"].isin(self.items) & (answers["status"] != ABSTAINED)]
        codes = _codes(answers["value"])
        if "answer" in answers:
            codes = np.where(codes < 0, _codes(answers["answer"]), codes)
        verdicts = np.full(self.majority.shape, NO_VERDICT)
        item = self.items.get_indexer(pd.Index(answers["item"]))
        criterion = self.criteria.get_indexer(pd.Index(answers["question"]))
        verdicts[item, criterion] = np.where(answers["status"] == ANSWERED, codes, FAILED)
        return verdicts


def _codes(verdicts: pd.Series) -> np.ndarray:
    return pd.Index(SIDES).get_indexer(pd.Index(as_text(verdicts).str.lower()))


def _majority(tally: np.ndarray) -> np.ndarray:
    leads = tally == tally.max(axis=2, keepdims=True)
    return np.where(leads.sum(axis=2) == 1, tally.argmax(axis=2), NO_VERDICT)


def _hits_and_trials(people: np.ndarray, judge: np.ndarray) -> dict[str, np.ndarray]:
    """Returns for each measure each prompt's part of its numerator and of its denominator."""
    decided, right = people >= 0, people == judge
    counted = decided.any(axis=1) & ~(decided & (judge == NO_VERDICT)).any(axis=1)
    all_right = counted & (right | ~decided).all(axis=1)
    has_winner = decided & (people != TIE) & counted[:, None]
    conflicts, noticed, matched = np.zeros((3, len(people)))
    for one, other in combinations(range(people.shape[1]), 2):
        conflict = has_winner[:, one] & has_winner[:, other] & (people[:, one] != people[:, other])
        are_valid = (judge[:, one] >= 0) & (judge[:, other] >= 0)
        conflicts += conflict
        noticed += conflict & are_valid & (judge[:, one] != judge[:, other])
        matched += conflict & right[:, one] & right[:, other]
    return {
        "pluralistic_accuracy": np.array([all_right, counted], float),
        "tradeoff_sensitivity": np.array([noticed > 0, conflicts > 0], float),
        "conflict_matching_rate": np.array([matched, conflicts]),
    }


def _measure_control(out: Recorder, votes: _Votes, verdicts: np.ndarray) -> None:
    """Records the pluralistic accuracy of the best constant verdict, on the judge's prompts."""
    constants = (np.where(verdicts == NO_VERDICT, NO_VERDICT, side) for side in range(len(SIDES)))
    hits, prompts = max(
        tuple(_hits_and_trials(votes.majority, each)["pluralistic_accuracy"].sum(axis=1))
        for each in constants
    )
    if prompts:
        out.add_exact("control_pluralistic_accuracy", hits / prompts, prompts)


def _measure(out: Recorder, votes: _Votes, verdicts: np.ndarray, resampler: Resampler) -> None:
    """Records pluralistic accuracy, trade-off sensitivity and the conflict matching rate."""
    index, missed = votes.index, (verdicts == FAILED) & (votes.majority >= 0)
    kept, lost = (_hits_and_trials(each, verdicts[index.item]) for each in votes.majorities_without)
    for metric, parts in _hits_and_trials(votes.majority, verdicts).items():
        used = parts[1] > 0
        sample = votes.dependence.sample(used, resampler, WHY_EMPTY[metric])
        hits, trials = (
            sample.mean(ItemValues(values, {index: np.where(index.others > 0, left, np.nan)}))
            for values, left in zip(parts, (kept[metric] + lost[metric]) / 2, strict=True)
        )
        counts = {
            "conflicts": parts[1].sum() if metric == "conflict_matching_rate" else 0,
            "criteria without a majority left out": votes.split[used].sum(),
            "failed verdicts count as misses": missed[used].sum(),
        }
        notes = (f"{count:,.0f} {what}" for what, count in counts.items() if count)
        share = (hits / trials).noting(*notes)
        if votes.raters == 2:
            crossed = {key: shifts for key, shifts in share.influence.items() if key is not index}
            share = replace(share, influence=crossed).noting(TWO_RATERS)
        out.add(metric, share)
