"""The study file's `calibration`: a fit from one judge, made afresh on the ratings so far.

Each pool's answer on each item is people's where they have given it, and else a prediction.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from venire.analytics.tables.base import ComputedTable
from venire.annotation.models import Item, Pool, Study
from venire.fitting.features import SCORES, Judged, score_block
from venire.fitting.questions import Items, QuestionFit, fit_question
from venire.fitting.scores import QuestionScorer, Score, Status
from venire.fitting.study_data import ItemMean, answer_rows, items_named, read_answers, read_scores
from venire.fitting.targets import Target
from venire.judges.conditions.held_out import held_out_items
from venire.judges.current import current_judges
from venire.judges.models import Judge
from venire.judges.related_items import find_related_items
from venire.spec.section import did_you_mean
from venire.spec.study.derived_judges import CalibrationSpec
from venire.spec.study.item_pools import is_for_pool
from venire.stats import DataError


@dataclass
class Prediction:
    """A row of the predictions table."""

    item: str
    question: str
    pool: str
    status: str = Status.PENDING.value
    value: float | None = None
    low: float | None = None
    high: float | None = None
    pools_differ: bool | None = None
    queued: bool = False
    ratings: int = 0
    score: float | None = None
    simulated: bool = False
    note: str = ""


@dataclass(frozen=True)
class Calibration:
    """One pool's fit for one question, or why there is none."""

    spec: CalibrationSpec
    target: Target
    pool: Pool
    judged: Judged
    rated: Mapping[str, ItemMean]
    result: QuestionFit | DataError
    raw_mae: float
    simulated: bool

    def scores(self, names: Sequence[str]) -> Iterator[Score]:
        spec, pool = self.spec, self.pool.name
        if isinstance(self.result, QuestionFit):
            targets, limits = {spec.question: self.target}, (spec.confidence, spec.max_width)
            scorer = QuestionScorer(self.result.judge, spec.question, pool, targets, *limits)
            return scorer.scores(names, self.judged, {})
        note = f"the pool has {self.result}"
        return (Score(name, spec.question, pool, note=note) for name in names)


def calibrate(study: Study) -> list[Calibration]:
    """Returns a fit for each calibrated question and pool."""
    if not study.spec.calibration:
        return []
    checks, held_out = {check.item for check in study.spec.checks}, held_out_items(study)
    return [
        calibration
        for spec in study.spec.calibration
        for calibration in _calibrate(study, spec, checks.union(held_out.get(spec.judge, ())))
    ]


def calibration_notices(study: Study) -> Iterator[str]:
    names = [judge.name for judge in current_judges(study)]
    for spec in study.spec.calibration:
        if spec.judge not in names:
            yield (
                f"Nothing is predicted for {spec.question!r} until the judge {spec.judge!r} is"
                f" declared or imported{did_you_mean(spec.judge, names)}."
            )


def _calibrate(study: Study, spec: CalibrationSpec, left_out: set[str]) -> Iterator[Calibration]:
    target, column = Target.of(study.spec.form.fields[spec.question]), (spec.judge, spec.question)
    judged, pools = read_scores(study, [spec.judge], [spec.question]), study.pools_in_order()
    answers = {pool.name: read_answers(pool, [target]) for pool in pools}
    added = list(study.pipeline_items().order_by("pk").values_list("name", "metadata"))
    fair = {}
    for name, own in answers.items():
        rated = own.means[target.name]
        unfair = left_out | _picked_as_doubtful(name, added, judged.get(column, ()), rated)
        fair[name] = {item: mean for item, mean in rated.items() if item not in unfair}
    used = items_named(study, set().union(*fair.values()))
    names, targets = [item.name for item in used], {target.name: target}
    items = Items(names, find_related_items(used).groups, targets, judged)
    results = fit_question(items, target, {SCORES: [column]}, fair, confidence=spec.confidence)
    scores = score_block(names, [column], judged, targets)
    judge = current_judges(study).filter(name=spec.judge)
    is_simulated = judge.filter(source=Judge.Source.SIMULATED).exists()
    for pool in pools:
        own, errors = (
            answers[pool.name],
            np.abs(scores - answer_rows(names, fair[pool.name], target)),
        )
        yield Calibration(
            spec,
            target,
            pool,
            judged,
            own.means[target.name],
            results[pool.name],
            float(np.nansum(errors) / max(np.isfinite(errors).sum(), 1)),
            is_simulated or own.simulated,
        )


def _picked_as_doubtful(
    pool: str,
    added: Sequence[tuple[str, Mapping[str, str]]],
    judged: Collection[str],
    rated: Collection[str],
) -> set[str]:
    """Finds a pipeline's items from the first that was judged and not sent to the pool.

    Until then the pool got every item, which is a fair sample. Later it gets only the doubtful
    ones, among which the judge seems to miss nothing, and a fit on those would pass ever more.
    """
    for place, (item, metadata) in enumerate(added):
        if item in judged and item not in rated and not is_for_pool(metadata, pool):
            return {later for later, _ in added[place:]}
    return set()


def predict(
    study: Study, calibrations: Sequence[Calibration], item: Item | None = None
) -> list[Prediction]:
    """Returns a row for each pool and calibrated question, on one item or on all."""
    items = study.items.exclude(name__in=[check.item for check in study.spec.checks])
    names = dict((items.filter(pk=item.pk) if item else items).values_list("pk", "name"))
    by_subject: dict[tuple[int, str], list[Prediction]] = defaultdict(list)
    max_gaps = {}
    for each in calibrations:
        usual = float(np.ptp(each.target.span)) / 4
        max_gaps[each.target.name] = usual if each.spec.max_gap is None else each.spec.max_gap
        for item_id, row in zip(names, _for_pool(each, names, item), strict=True):
            by_subject[item_id, row.question].append(row)
    for (_, question), rows in by_subject.items():
        values = [row.value for row in rows if row.value is not None]
        differ = bool(values) and max(values) - min(values) > max_gaps[question] + 1e-9
        for row in rows:
            # Pools are not said to agree while one of them is unknown.
            row.pools_differ = differ if differ or len(values) == len(rows) else None
    return [row for _, rows in sorted(by_subject.items()) for row in rows]


def _for_pool(fit: Calibration, names: dict[int, str], only: Item | None) -> Iterator[Prediction]:
    slots, target = fit.pool.slots.filter(extra_for="", quota__gt=0), fit.target
    wanted = set((slots.filter(item=only) if only else slots).values_list("item", flat=True))
    said = fit.judged.get((fit.spec.judge, target.name), {})
    for item, score in zip(names, fit.scores([*names.values()]), strict=True):
        row = Prediction(score.item, score.question, score.pool, simulated=fit.simulated)
        raw, rated = target.numbers(*said.get(row.item, (None,))), fit.rated.get(row.item)
        row.score = None if raw is None else raw.item() + target.offset
        row.ratings = rated.ratings if rated else 0
        if rated and rated.is_complete:
            row.status, row.value = Status.RATED.value, rated.mean.item() + target.offset
        elif row.item not in said:
            row.note = f"{fit.spec.judge} has not judged it yet"
        else:
            assert not isinstance(score.value, str)
            row.value, row.low, row.high = score.value, score.low, score.high
            row.status, row.note = score.status, score.note
        row.queued = item in wanted and row.status != Status.RATED
        yield row


def predictions_table(study: Study) -> ComputedTable:
    return as_table(predict(study, calibrate(study)))


def as_table(rows: Iterable[Prediction]) -> ComputedTable:
    columns = [field.name for field in fields(Prediction)]
    return ComputedTable(pd.DataFrame(list(map(vars, rows)), columns=columns))
