"""How the variance of the answers divides between items, pools, attributes and annotators."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import scipy

from venire.stats.metrics import OF_ATTRIBUTES, VARIANCE_SHARES
from venire.stats.pools.attributes import (
    INSEPARABLE,
    MAY_INCLUDE,
    PARTLY_INSEPARABLE,
    Attribute,
    read_attributes,
)
from venire.stats.pools.group_leniency import LeniencyFit
from venire.stats.pools.group_taste import TasteFit, bend_by_leniency
from venire.stats.pools.matrix import CURVE_DOUBT, TasteMatrix
from venire.stats.pools.side_by_side import SideBySide
from venire.stats.results import Recorder
from venire.stats.uncertainty.estimate import Estimate, combine, undefined
from venire.stats.uncertainty.item_values import RatingIndex

MIN_FREEDOM = 10
SAME_MIX = 1.02  # groups meet no more often between pools than within them
MAX_ITERATIONS = 300
RATE_TOO_FEW = "annotators rated too few items each to tell their leniency from noise"


@dataclass
class Part:
    """One source's variance. `p` is that of its own test, if its interval does not give one."""

    metric: str
    variance: Estimate
    attribute: str = ""
    p: float | None = None
    notes: Sequence[str] = ()


def record_variance(out: Recorder, matrix: TasteMatrix) -> None:
    """Records each source's share of the variance, among the pools that have annotators."""
    pools, reason = matrix.pools, matrix.why_incomparable
    has_raters = np.array([pool.ratings is not None for pool in pools.pools])
    used = np.flatnonzero((matrix.comparable & np.outer(has_raters, has_raters)).any(axis=1))
    if not reason and len(used) == 0:
        reason = "it takes two pools with single ratings, and norms have none"
    if not reason and len(used) < len(pools.pools):
        out = out.about(caveat=f"over {len(used)} of the {len(pools.pools)} pools")
        matrix = TasteMatrix(
            SideBySide(pools.question, [pools.pools[place] for place in used.tolist()])
        )
    if not reason and not any(np.ptp(track.value) for track in matrix.pools.tracks):
        reason = "no variance: every answer is the same"
    if reason:
        for metric in VARIANCE_SHARES:
            if metric not in OF_ATTRIBUTES:
                out.add(metric, undefined(reason, int(pools.shared.sum())))
        return
    parts = sorted(_parts(matrix), key=lambda part: VARIANCE_SHARES.index(part.metric))
    _drop_rounding_errors(parts)
    # A variance that comes out negative is taken as 0, so that the shares add up to 1.
    total = _sum(part.variance for part in parts if part.variance.value >= 0)
    for part in parts:
        share = _share(part.variance, total).on_items(matrix.pools.sample.size)
        figure = out.add(part.metric, share.noting(*part.notes))
        figure.metric += f".{part.attribute}" * (part.metric in OF_ATTRIBUTES)
        if part.p is not None and figure.errors:
            figure.p = part.p


def _drop_rounding_errors(parts: list[Part]) -> None:
    """Sets a variance that is only rounding error to 0, so that its sign decides nothing."""
    largest = np.nanmax([part.variance.value for part in parts])
    for part in parts:
        if abs(part.variance.value) < 1e-9 * largest:
            part.variance = replace(part.variance, value=0.0)


def _parts(matrix: TasteMatrix) -> list[Part]:
    pools, weights = matrix.pools, matrix.weights()
    random = pools.question.resampler.generator().spawn(2)[1]
    attributes = read_attributes(pools)
    usable = [each for each in attributes if not each.reason]
    columns = [np.eye(len(weights))[pools.pool_of_rater]]
    columns += [each.columns(pools.pool_of_rater) for each in usable]
    starts = np.cumsum([each.shape[1] for each in columns])
    leniency = LeniencyFit(pools, np.hstack(columns))
    contrasts = sum(each.size - 1 for each in usable)
    annotator, noise = _annotators_and_noise(pools, leniency.rest, contrasts, random)
    common, pool_taste, scale_use = _parts_of_items(matrix, weights)
    parts = [
        Part(metric, undefined(each.reason), each.name)
        for each in attributes
        for metric in OF_ATTRIBUTES
        if each.reason
    ]
    mixed_in = [
        a.name for a in attributes if a.reason == INSEPARABLE or PARTLY_INSEPARABLE in a.notes
    ]
    mixed_in_taste = mixed_in.copy()
    if usable:
        tastes, bend = TasteFit(pools, usable, leniency.rest), bend_by_leniency(pools)
    for attribute, start in zip(usable, starts, strict=False):
        between, within = _meetings(pools, attribute, weights)
        level, p = leniency.spread(start, between, random)
        # Every distance is measured within pools. Between them, only the groups' shares differ.
        distance, in_pools = (tastes.distance(attribute, pairs) for pairs in (between, within))
        by_scale = tastes.by_spread(attribute, between) + bend * max(level.value, 0)
        doubt = 1 + CURVE_DOUBT * random.normal(size=len(distance.replicates))
        by_scale_use = replace(distance, value=by_scale, replicates=by_scale * doubt, influence={})
        taste = distance - by_scale_use
        # The groups' sizes are a sample too, to about one part in the root of the annotators.
        mix = random.normal(size=len(doubt)) / np.sqrt(np.sum(attribute.group >= 0))
        taste = replace(taste, replicates=taste.replicates + max(taste.value, 0) * mix)
        parts.append(Part(OF_ATTRIBUTES[0], level, attribute.name, p, attribute.notes))
        parts.append(Part(OF_ATTRIBUTES[1], taste, attribute.name, None, attribute.notes))
        if distance.reason or in_pools.reason:
            mixed_in_taste += [attribute.name] * (_apart(between) > SAME_MIX * _apart(within))
            continue
        inside = _apart(within) / _apart(between)
        pool_taste = combine(
            lambda own, whole, part, scale, inside=inside: (
                own - whole + part + (1 - inside) * scale
            ),
            *(pool_taste, distance, in_pools, by_scale_use),
        )
        scale_use = combine(
            lambda own, more, inside=inside: own + inside * more, scale_use, by_scale_use
        )
        noise -= in_pools
    level, p = leniency.spread(0, weights, random)
    return [
        Part("variance_item", common),
        Part("variance_pool_leniency", level, p=p, notes=_including(mixed_in)),
        Part("variance_pool_taste", pool_taste, notes=_including(mixed_in_taste)),
        Part("variance_scale_use", scale_use),
        Part("variance_annotator", annotator),
        Part(
            "variance_noise", noise, notes=_including(["their leniency"] * bool(annotator.reason))
        ),
        *parts,
    ]


def _parts_of_items(
    matrix: TasteMatrix, weights: np.ndarray
) -> tuple[Estimate, Estimate, Estimate]:
    """Returns the variances of what pools have in common, of their tastes and of scale use."""
    common, at_one_taste = matrix.mean_covariance(weights), matrix.covariance_at_one_taste(weights)
    return common, at_one_taste - common, matrix.mean_true_variance(weights) - at_one_taste


def _including(names: Iterable[str]) -> list[str]:
    return [MAY_INCLUDE + name for name in names]


def _sum(estimates: Iterable[Estimate]) -> Estimate:
    return combine(lambda *parts: np.sum(parts, axis=0), *estimates)


def _share(part: Estimate, total: Estimate) -> Estimate:
    """Returns part / total. Resamples hold a part at 0 or more in the total, as the value does."""
    rest = total - part if part.value >= 0 else total
    return combine(lambda own, others: own / (np.maximum(own, 0) + np.abs(others)), part, rest)


def _apart(pairs: np.ndarray) -> float:
    return float(pairs.sum() - pairs.trace())


def _meetings(
    pools: SideBySide, attribute: Attribute, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns how often each two groups meet, among annotators of two pools and of one."""
    pool = pools.pool_of_rater
    workload = np.bincount(pools.index.rater) * (attribute.group >= 0)
    mixes = attribute.mixes(pool, workload)
    themselves = np.nan_to_num(np.bincount(pool, workload**2) / np.bincount(pool, workload) ** 2)
    of_pool = weights.sum(axis=1) / np.where(themselves < 1, 1 - themselves, 1)
    return mixes.T @ weights @ mixes, mixes.T * of_pool @ mixes


def _annotators_and_noise(
    pools: SideBySide, values: Sequence[np.ndarray], contrasts: int, random: np.random.Generator
) -> tuple[Estimate, Estimate]:
    """Splits the variance within an item and a pool, by Henderson's (1953) third method.

    `contrasts` is how many differences between annotators their attributes have taken already.
    """
    cells = pools.by_pool_and_item
    workload, paired = np.bincount(cells.rater, cells.others > 0), cells.others > 0
    within, rank = len(cells.item) - cells.item_count, _rank(cells)
    has_leniency = min(within - rank, MIN_FREEDOM * (rank - contrasts)) >= MIN_FREEDOM
    freedom = within - rank * has_leniency
    explained, squares = np.zeros(len(workload)), np.zeros(len(cells.item))
    for value in values:
        gaps = _centred(cells, value)
        leniency = _leniency(cells, gaps) if has_leniency else 0 * workload
        explained += leniency * np.bincount(cells.rater, gaps)
        squares += (gaps - _centred(cells, leniency[cells.rater])) ** 2
    variance, parts = squares.sum() / freedom, (squares - paired * squares[paired].mean()) / freedom
    noise = pools.estimate(variance, pools.index.sum_by_item(parts), -parts)
    if not has_leniency:
        return undefined(RATE_TOO_FEW), noise
    # The annotators' mean square is a χ², with less freedom if a few of them make most of it.
    mean_square = explained.sum() / within * rank / (rank - contrasts)
    by_chance, expected = variance * rank / within, workload / workload.sum()
    if mean_square > by_chance:
        expected += (by_chance / mean_square) * ((workload > 0) / (workload > 0).sum() - expected)
    by_design = (rank - contrasts) / (workload > 0).sum() / (expected @ expected)
    uneven = np.nan_to_num(explained / explained.sum() - expected)
    raters = max(min(by_design, 2 / (uneven @ uneven)), 1)
    resamples = len(noise.replicates)
    replicates = mean_square * raters / random.chisquare(raters, resamples)
    replicates -= by_chance * (1 + np.sqrt(2 / freedom) * random.normal(size=resamples))
    return replace(noise, value=mean_square - by_chance, replicates=replicates, influence={}), noise


def _centred(cells: RatingIndex, values: np.ndarray) -> np.ndarray:
    return np.asarray(values - (cells.sum_by_item(values) / cells.per_item)[cells.item])


def _rank(cells: RatingIndex) -> int:
    """Returns how many differences between annotators the items that they share can show."""
    raters = int(cells.rater.max()) + 1
    # An item's ratings are neighbours, so a chain through them links all its annotators.
    is_link = cells.item[1:] == cells.item[:-1]
    links = pd.unique(cells.rater[1:][is_link] * raters + cells.rater[:-1][is_link])
    graph = scipy.sparse.coo_array((np.ones(len(links)), np.divmod(links, raters)), (raters,) * 2)
    return raters - int(scipy.sparse.csgraph.connected_components(graph, directed=False)[0])


def _leniency(cells: RatingIndex, gaps: np.ndarray) -> np.ndarray:
    """Returns the leniencies that fit the gaps from the item means best, by least squares."""
    workload = np.bincount(cells.rater)
    equations = scipy.sparse.linalg.LinearOperator(
        (len(workload),) * 2,
        lambda leniency: np.bincount(cells.rater, _centred(cells, leniency[cells.rater])),
        dtype=float,
    )
    solution, _ = scipy.sparse.linalg.cg(
        equations,
        np.bincount(cells.rater, gaps),
        rtol=0,
        atol=1e-8 * np.linalg.norm(gaps) + 1e-300,
        maxiter=MAX_ITERATIONS,
        M=scipy.sparse.diags_array(1 / workload),
    )
    return np.asarray(solution)
