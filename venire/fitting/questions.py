"""Fits one question for every pool. `venire fit` and the study file's `calibration` both do so."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from venire.fitting.features import PARTS, Column, Judged, score_block, with_responses_swapped
from venire.fitting.file import QuestionJudge
from venire.fitting.study_data import ItemMean, answer_rows
from venire.fitting.targets import Target
from venire.stats import DataError
from venire.stats.fitting.learning import Examples, PoolFit, Settings, fit_pools
from venire.stats.fitting.similarity import fit_ranges


@dataclass(frozen=True)
class Items:
    """The items of a fit, and all that is known about them but people's answers."""

    names: Sequence[str]
    groups: np.ndarray
    targets: Mapping[str, Target]
    judged: Judged
    embeddings: Mapping[str, Mapping[str, np.ndarray]] = field(default_factory=dict)
    """By pool and block."""


@dataclass(frozen=True)
class QuestionFit:
    judge: QuestionJudge
    fit: PoolFit
    learned_rows: np.ndarray


def fit_question(
    items: Items,
    target: Target,
    columns: Mapping[str, Sequence[Column]],
    means: Mapping[str, Mapping[str, ItemMean]],
    *,
    confidence: float,
    borrow: bool = False,
    with_learning_curve: bool = False,
) -> dict[str, QuestionFit | DataError]:
    """Returns each pool's fit, or why it has none. `columns` are the blocks of judges' scores."""

    def blocks(*, mirrored: bool) -> dict[str, np.ndarray]:
        return {
            block: score_block(items.names, each, items.judged, items.targets, mirrored=mirrored)
            for block, each in columns.items()
        }

    scores = blocks(mirrored=False)
    swapped = blocks(mirrored=True) if target.mirror else scores
    pools = {}
    for pool, rated in means.items():
        answers, embedded = answer_rows(items.names, rated, target), items.embeddings.get(pool, {})
        mirrored = None
        if target.mirror:
            mirrored = Examples(
                with_responses_swapped(embedded) | swapped, target.mirrored(answers)
            )
        pools[pool] = Examples({**embedded, **scores}, answers, mirrored)
    ties = tuple(place for place, other in enumerate(target.mirror) if place == other)
    settings = Settings(
        target.kind,
        target.span,
        confidence,
        borrow=borrow,
        embeddings=tuple(PARTS),
        unguarded=ties,
        flagged=target.flagged,
        with_learning_curve=with_learning_curve,
    )
    results: dict[str, QuestionFit | DataError] = {}
    for pool, fit in fit_pools(pools, items.groups, settings).items():
        if isinstance(fit, DataError):
            results[pool] = fit
            continue
        rows, used = pools[pool].is_usable, [b for b in columns if b in fit.predictor.model.terms]
        judge = QuestionJudge(
            predictor=fit.predictor,
            beats_control=fit.figures.beats_control,
            columns={block: list(columns[block]) for block in used},
            ranges={b: fit_ranges(np.vstack([scores[b][rows], swapped[b][rows]])) for b in used},
        )
        results[pool] = QuestionFit(judge, fit, rows)
    return results
