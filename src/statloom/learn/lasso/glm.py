"""The Lasso for classes, counts and amounts, by proximal Newton steps.

Each step is a weighted least-squares Lasso on the features that break the optimality
conditions or are already in use (Friedman, Hastie and Tibshirani 2010). It is solved exactly,
so collinear features cost no extra iterations.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, log_softmax

from statloom.learn.lasso.gaussian import Standardiser
from statloom.learn.lasso.homotopy import Homotopy
from statloom.learn.lasso.tuning import Stretch, penalty_grid

MOST_STEPS = 25


@dataclass(frozen=True)
class Family:
    """Yes-or-no outcomes (`power` None), or a Tweedie response with a log link."""

    power: float | None = None

    def start(self, y: np.ndarray, weights: np.ndarray) -> float:
        mean = float(weights @ y)
        if self.power is not None:
            return float(np.log(max(mean, 1e-12)))
        # A class that these rows lack counts as half a row.
        least = 0.5 / np.count_nonzero(weights)
        return float(np.log(max(mean, least) / max(1 - mean, least)))

    def loss(self, y: np.ndarray, raw: np.ndarray) -> np.ndarray:
        """The negative log-likelihood, up to terms without `raw`."""
        if self.power is None:
            return np.logaddexp(0, raw) - y * raw
        raw, low, high = np.clip(raw, -200, 200), 1 - self.power, 2 - self.power
        first = raw if low == 0 else np.exp(low * raw) / low
        return (raw if high == 0 else np.exp(high * raw) / high) - y * first

    def derivatives(self, y: np.ndarray, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The loss's downhill slope and its curvature."""
        if self.power is None:
            chance = expit(raw)
            return y - chance, np.maximum(chance * (1 - chance), 1e-6)
        low, high = y * np.exp((1 - self.power) * raw), np.exp((2 - self.power) * raw)
        return low - high, (self.power - 1) * low + (2 - self.power) * high + 1e-9 * high.mean()


class Likelihood:
    """A response with one column, or one for each class, set against the rest."""

    look_past = 2.0

    def __init__(
        self, X: np.ndarray, y: np.ndarray, family: Family, weights: np.ndarray, count: int
    ) -> None:
        self.X, self.y, self.family, self.weights = X, y, family, weights / weights.mean()
        self.n_rows = len(X)
        self.large = X.size > 5e6
        self.features = Standardiser(X)
        everything = np.arange(self.n_rows)
        # All folds share one standardised copy, a feature to a row.
        self.columns = np.ascontiguousarray(self.features.rows(everything).T)
        largest = max(np.abs(fit.slope).max() for fit in self.path(everything, everything).fits)
        self.penalties = penalty_grid(largest, self.n_rows, X.shape[1], count)

    def path(self, train: np.ndarray, test: np.ndarray) -> FoldPath:
        return FoldPath(self, train, test)

    def losses(self, rows: np.ndarray, raw: np.ndarray) -> np.ndarray:
        if self.y.shape[1] > 1:
            return -(class_scores(raw) * self.y[rows]).sum(axis=2)
        return self.family.loss(self.y[rows, 0], raw) * self.weights[rows]

    def training_error(self, fits: Stretch) -> None:
        return None


def class_scores(log_odds: np.ndarray) -> np.ndarray:
    """Log probabilities from each class's log-odds against the rest."""
    return log_softmax(log_expit(log_odds), axis=-1)


class FoldPath:
    """The path on one fold: rows outside its training set have no weight."""

    def __init__(self, problem: Likelihood, train: np.ndarray, test: np.ndarray) -> None:
        self.problem, self.test = problem, test
        weights = np.zeros(problem.n_rows)
        weights[train] = problem.weights[train] / problem.weights[train].sum()
        columns = problem.columns
        variance = np.einsum("ji,ji,i->j", columns, columns, weights) - (columns @ weights) ** 2
        scale = (variance > 1e-10) / np.sqrt(np.maximum(variance, 1e-10))
        self.fits = [Newton(columns, scale, y, weights, problem.family) for y in problem.y.T]

    def follow(self, penalties: np.ndarray) -> Stretch:
        features = self.problem.features
        coef = np.empty((len(penalties), len(self.fits), len(features.scale)))
        level = np.empty(coef.shape[:2])
        held_out = np.empty((len(penalties), len(self.test), len(self.fits)))
        for place, penalty in enumerate(penalties):
            for outcome, fit in enumerate(self.fits):
                fit.solve(penalty)
                coef[place, outcome] = fit.coef * fit.scale * features.scale
                level[place, outcome] = fit.intercept
                held_out[place, :, outcome] = fit.raw[self.test]
        level -= coef @ features.mean
        if len(self.fits) == 1:
            return Stretch(coef[:, 0], level[:, 0], held_out[:, :, 0])
        return Stretch(coef, level, held_out)


class Newton:
    """One outcome's fit, carried from each penalty to the next."""

    def __init__(
        self,
        columns: np.ndarray,
        scale: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        family: Family,
    ) -> None:
        self.columns, self.scale = columns, scale
        self.y, self.weights, self.family = y, weights, family
        self.coef = np.zeros(len(columns))
        self.intercept = family.start(y, weights)
        self._settle(np.full(len(y), self.intercept))
        self.loss = self.null_loss = float(weights @ family.loss(y, self.raw))

    def _settle(self, raw: np.ndarray) -> None:
        slope, curvature = self.family.derivatives(self.y, np.clip(raw, -200, 200))
        self.raw, self.pull, self.curvature = raw, slope * self.weights, curvature * self.weights
        self.slope = self.columns @ self.pull * self.scale

    def solve(self, penalty: float) -> None:
        # As in glmnet, a path ends once the classes are as good as separated.
        if self.family.power is None and self.loss < 1e-3 * self.null_loss:
            return
        for _ in range(MOST_STEPS):
            used = self.coef != 0
            excess = np.where(
                used, np.abs(self.slope - penalty * np.sign(self.coef)), abs(self.slope) - penalty
            )
            if excess.max() <= 0.01 * penalty:
                return
            if not self._step(np.flatnonzero(used | (excess > 0)), penalty):
                return

    def _step(self, working: np.ndarray, penalty: float) -> bool:
        columns = self.columns[working] * self.scale[working, None]
        total = self.curvature.sum()
        mean = columns @ self.curvature / total
        columns -= mean[:, None]
        weighted = columns * np.sqrt(self.curvature)
        gram, old = weighted @ weighted.T, self.coef[working]
        target = columns @ self.pull + gram @ old
        change = Homotopy(target, gram, len(self.y)).follow(np.array([penalty]))[0] - old
        shift = self.pull.sum() / total
        movement = change @ columns + shift
        before = self.loss + penalty * np.abs(old).sum()
        for share in (1, 0.5, 0.25, 0.1, 0.01):
            raw, coef = self.raw + share * movement, old + share * change
            loss = float(self.weights @ self.family.loss(self.y, raw))
            if loss + penalty * np.abs(coef).sum() < before:
                self.coef[working], self.loss = coef, loss
                self.intercept += share * (shift - mean @ change)
                self._settle(raw)
                return True
        return False
