"""Ridge regressions from each block of features, and how much of each to use.

Everything is learned from some folds only. `without` names the others, in every pool, so that
nobody's rating of a held-out item can reach its prediction. Choices are cross-validated on pairs of
folds, which takes a third of the regressions that single folds would.
"""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
import scipy

from venire.stats.fitting.arrays import Features
from venire.stats.fitting.predictor import Term

Folds = frozenset[int]

FOLDS = 10
PAIRS = [frozenset([fold, fold + FOLDS // 2]) for fold in range(FOLDS // 2)]
PENALTIES = np.array([0.03, 0.3, 1, 3, 10, 100])  # times the block's total variance
# A further regression is used if it lowers the squared error by so many times one group's share,
# which is a gain of about two standard errors.
MIN_GAIN = 4
MIN_SPREAD = 1e-6


class Rated:
    """One pool's answers on the items that it rated, with their features and folds.

    The columns of `embeddings` share a unit. Those of any other block are standardised.
    """

    def __init__(
        self,
        features: Features,
        embeddings: Collection[str],
        answers: np.ndarray,
        group: np.ndarray,
        fold: np.ndarray,
    ) -> None:
        self.embeddings, self.answers, self.group, self.fold = embeddings, answers, group, fold
        self.centres = {block: _column_means(values) for block, values in features.items()}
        self.centred = {b: np.nan_to_num(features[b] - mean) for b, mean in self.centres.items()}
        self._rows: dict[Folds, np.ndarray] = {}

    @cached_property
    def ridges(self) -> list["Ridge"]:
        varied = (b for b, values in self.centred.items() if np.abs(values).max() > MIN_SPREAD)
        return [Ridge(self, block) for block in varied]

    def rows(self, without: Folds) -> np.ndarray:
        if without not in self._rows:
            self._rows[without] = ~np.isin(self.fold, list(without))
        return self._rows[without]

    def splits(self, without: Folds) -> list[tuple[Folds, np.ndarray]]:
        """Returns the turns of a cross-validation: the folds not to learn from, and rows to try."""
        tried = ((pair, np.flatnonzero(~self.rows(pair))) for pair in PAIRS if not pair & without)
        return [(pair | without, rows) for pair, rows in tried if len(rows)]

    def deviations(self, values: np.ndarray, unseen: Folds, rows: np.ndarray) -> np.ndarray:
        """Returns some rows' values, less the mean of the rows that were learned from."""
        seen = self.rows(unseen)
        return np.asarray(values[rows] - (values[seen].mean(axis=0) if seen.any() else 0))


class Ridge:
    """The regression of one pool's answers on one block."""

    def __init__(self, rated: Rated, block: str) -> None:
        self.rated, self.block = rated, block
        spread = rated.centred[block].std(axis=0)
        self._scale = (spread > MIN_SPREAD) / np.maximum(spread, MIN_SPREAD)
        if block in rated.embeddings:
            self._scale = np.ones(len(spread))
        self._variance = max(float(((spread * self._scale) ** 2).sum()), MIN_SPREAD)
        self._fits: dict[tuple[Folds, int | None], np.ndarray] = {}
        self._penalties: dict[Folds, int] = {}

    def weights(self, without: Folds, chosen_without: Folds) -> np.ndarray:
        return self._path(without, self._penalty(chosen_without))[:, 0]

    def cross_validated(self, rated: Rated, without: Folds) -> np.ndarray:
        """Predicts any pool's items, each from the other folds, as deviations from the mean."""
        columns, penalty = rated.centred[self.block], self._penalty(without)
        return np.concatenate(
            [
                rated.deviations(columns @ self._path(unseen)[:, penalty], unseen, rows)
                for unseen, rows in rated.splits(without)
            ]
        )

    def _penalty(self, without: Folds) -> int:
        if without not in self._penalties:
            rated, errors = self.rated, np.zeros(len(PENALTIES))
            for unseen, rows in rated.splits(without):
                fitted = np.tensordot(rated.centred[self.block], self._path(unseen), 1)
                missed = rated.deviations(rated.answers[:, None] - fitted, unseen, rows)
                errors += (missed**2).sum(axis=(0, 2))
            self._penalties[without] = int(errors.argmin())
        return self._penalties[without]

    def _path(self, without: Folds, only: int | None = None) -> np.ndarray:
        """Returns the weights by column, penalty and output, for all penalties or `only` one."""
        if (without, only) not in self._fits:
            penalties = PENALTIES if only is None else PENALTIES[[only]]
            self._fits[without, only] = self._fit(without, penalties)
        return self._fits[without, only]

    def _fit(self, without: Folds, penalties: np.ndarray) -> np.ndarray:
        from sklearn import config_context
        from sklearn.linear_model import ridge_regression

        rows = self.rated.rows(without)
        columns, answers = self.rated.centred[self.block][rows], self.rated.answers[rows]
        shape = (columns.shape[1], len(penalties), answers.shape[1])
        if len(answers) < 2:
            return np.zeros(shape)
        columns -= columns.mean(axis=0)
        columns *= self._scale
        if self.block in self.rated.embeddings:  # they have no more digits, and it halves the time
            columns, answers = columns.astype(np.float32), answers.astype(np.float32)
        with config_context(skip_parameter_validation=True):
            weights = ridge_regression(
                columns,
                np.tile(answers - answers.mean(axis=0), len(penalties)),
                np.repeat(penalties * self._variance, shape[2]).astype(columns.dtype),
                # One solves again for each penalty and output, and the other once for all.
                solver="svd" if shape[1] * shape[2] > 20 else "cholesky",
                check_input=False,
            )
        return np.asarray((weights * self._scale).T.reshape(shape))


class Stack:
    """The shares in which a pool's own regressions, and other pools', best predict its answers."""

    def __init__(self, rated: Rated, others: Sequence[Rated], without: Folds) -> None:
        self._rated, self._without, splits = rated, without, rated.splits(without)
        ridges = [*rated.ridges, *(ridge for other in others for ridge in other.ridges)]
        wanted = np.concatenate([rated.deviations(rated.answers, *split) for split in splits])
        tried = np.zeros((wanted.size, len(ridges)))
        for place, ridge in enumerate(ridges):
            tried[:, place] = ridge.cross_validated(rated, without).ravel()
        self.rows = np.concatenate([rows for _, rows in splits])
        groups = len(np.unique(rated.group[self.rows]))
        shares = _choose(tried, wanted.ravel(), len(rated.ridges), groups)
        self.shares = {ridge: share for ridge, share in zip(ridges, shares, strict=True) if share}
        # Those of `rows`, each from the other folds.
        self.scores = rated.answers[self.rows].mean(axis=0) + (tried @ shares).reshape(wanted.shape)

    def weighted_sum(self, without: Folds) -> tuple[dict[str, Term], np.ndarray]:
        """Fits the chosen regressions on all other folds. Returns their terms and the intercept."""
        rated, rows = self._rated, self._rated.rows(without)
        weights: dict[str, np.ndarray] = {}
        for ridge, share in self.shares.items():
            own = share * ridge.weights(without, self._without)
            weights[ridge.block] = weights.get(ridge.block, 0) + own
        usual = sum((rated.centred[b] @ each)[rows].mean(axis=0) for b, each in weights.items())
        terms = {block: Term(rated.centres[block], each) for block, each in weights.items()}
        return terms, rated.answers[rows].mean(axis=0) - usual


def _choose(tried: np.ndarray, wanted: np.ndarray, own: int, groups: int) -> np.ndarray:
    """Returns a share for each column: the pool's own best first, then any that clearly helps."""
    chosen: list[int] = []
    shares, error = np.zeros(tried.shape[1]), float(wanted @ wanted)
    while left := [c for c in range(tried.shape[1] if chosen else own) if c not in chosen]:
        fits = {c: scipy.optimize.nnls(tried[:, [*chosen, c]], wanted) for c in left}
        best = min(fits, key=lambda column: fits[column][1])
        proportions, norm = fits[best]
        if chosen and error - norm**2 <= MIN_GAIN * norm**2 / groups + 1e-12:
            break
        chosen, error = [*chosen, best], norm**2
        shares[chosen] = proportions
    return shares


def _column_means(values: np.ndarray) -> np.ndarray:
    known = np.maximum((~np.isnan(values)).sum(axis=0), 1)
    return np.asarray(np.nansum(values, axis=0, dtype=float) / known)
