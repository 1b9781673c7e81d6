"""The least-squares Lasso on each fold, from sums formed once over all rows.

A fold's Gram matrix is the total less its left-out rows' share. Features are standardised on
the fold's own training rows, with variances over n, as glmnet does.
"""

from collections.abc import Iterator

import numpy as np

from statloom.learn.lasso.homotopy import Homotopy
from statloom.learn.lasso.tuning import Stretch, penalty_grid

BLOCK_CELLS = 2**22
# With more left-out rows than this, one matrix product beats forming columns as needed.
LAZY_ROWS = 100


def blocks(rows: np.ndarray, n_features: int) -> Iterator[np.ndarray]:
    """The rows in pieces, so that no copy of a large matrix is ever whole."""
    step = max(BLOCK_CELLS // n_features, 2000)
    return (rows[start : start + step] for start in range(0, len(rows), step))


class Standardiser:
    """Centres and scales features; a constant feature becomes zeros."""

    def __init__(self, X: np.ndarray) -> None:
        self.X = X
        self.mean = X.mean(axis=0, dtype=np.float64)
        squares = np.zeros(X.shape[1])
        for block in blocks(np.arange(len(X)), X.shape[1]):
            centred = X[block[0] : block[-1] + 1] - self.mean
            squares += np.einsum("ij,ij->j", centred, centred)
        spread = np.sqrt(squares / len(X))
        varies = spread > 1e-11 * np.abs(self.mean)
        self.scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)

    def rows(self, rows: np.ndarray) -> np.ndarray:
        block = np.ascontiguousarray(self.X[rows], dtype=np.float64)
        block -= self.mean
        block *= self.scale
        return block


class LeastSquares:
    """The sums over all rows that every fold starts from."""

    look_past = 3.0

    def __init__(self, X: np.ndarray, y: np.ndarray) -> None:
        self.n_rows, n_features = X.shape
        self.features = Standardiser(X)
        self.y, self.y_mean = y, y.mean()
        self.centred = y - self.y_mean if np.ptp(y) else np.zeros_like(y)
        self.large = X.size > 2e7
        wide = n_features > 2 * self.n_rows and n_features > 500
        self.gram = np.zeros((0, 0) if wide else (n_features, n_features))
        self.standardised = self.features.rows(np.arange(self.n_rows)) if wide else None
        self.products = np.zeros(n_features)
        for block in blocks(np.arange(self.n_rows), n_features):
            rows = self.features.rows(block)
            self.products += self.centred[block] @ rows
            if not wide:
                self.gram += rows.T @ rows
        largest = np.abs(self.products).max() / self.n_rows
        self.penalties = penalty_grid(largest, self.n_rows, n_features)

    def path(self, train: np.ndarray, test: np.ndarray) -> FoldPath:
        return FoldPath(self, train, test)

    def losses(self, rows: np.ndarray, raw: np.ndarray) -> np.ndarray:
        return (raw - self.y[rows]) ** 2

    def training_error(self, fits: Stretch) -> np.ndarray:
        scale = self.features.scale
        coef = np.divide(fits.coef, scale, out=np.zeros_like(fits.coef), where=scale > 0)
        # At a solution, b'Gb = b'c - penalty * |b|.
        shrinkage = self.penalties[: len(coef)] * np.abs(coef).sum(axis=1)
        return np.mean(self.centred**2) - coef @ self.products / self.n_rows - shrinkage


class FoldPath:
    """The path on one fold's training rows, and its predictions for the test rows."""

    def __init__(self, problem: LeastSquares, train: np.ndarray, test: np.ndarray) -> None:
        self.problem, self.test = problem, test
        features, n_train = problem.features, len(train)
        is_left_out = np.ones(problem.n_rows, dtype=bool)
        is_left_out[train] = False
        left_out = np.flatnonzero(is_left_out)
        rows = features.rows(left_out)
        self.test_rows = None
        if not problem.large:
            self.test_rows = rows if np.array_equal(left_out, test) else features.rows(test)

        self.mean = -rows.sum(axis=0) / n_train
        self.y_mean = problem.centred[train].mean()
        squares = problem.n_rows * (features.scale > 0) - np.einsum("ij,ij->j", rows, rows)
        variance = squares / n_train - self.mean**2
        # What is left of a feature that varies only in the left-out rows is rounding error.
        self.scale = (variance > 1e-10) / np.sqrt(np.maximum(variance, 1e-10))
        products = (problem.products - problem.centred[left_out] @ rows) / n_train
        correlation = (products - self.mean * self.y_mean) * self.scale

        root = np.sqrt(n_train)
        sums = (self.mean * root, self.scale / root)
        if problem.standardised is not None:
            lazy = (problem.standardised[train], 1.0, *sums)
            self.homotopy = Homotopy(correlation, problem.gram, n_train - 1, lazy)
        elif len(left_out) <= LAZY_ROWS:
            self.homotopy = Homotopy(correlation, problem.gram, n_train - 1, (rows, -1.0, *sums))
        else:
            rows = np.vstack([rows, sums[0]])
            gram = rows.T @ rows
            np.subtract(problem.gram, gram, out=gram)
            gram *= sums[1]
            gram *= sums[1][:, None]
            self.homotopy = Homotopy(correlation, gram, n_train - 1)

    def follow(self, penalties: np.ndarray) -> Stretch:
        features = self.problem.features
        coef = self.homotopy.follow(penalties)
        coef *= self.scale
        level = self.problem.y_mean + self.y_mean - coef @ self.mean
        rows = features.rows(self.test) if self.test_rows is None else self.test_rows
        held_out = coef @ rows.T + level[:, None]
        coef *= features.scale
        return Stretch(coef, level - coef @ features.mean, held_out)
