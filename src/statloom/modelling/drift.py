"""Notice new rows that lie outside what a model learned from."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

# "Far" is beyond the lowest or highest training value by this many standard deviations.
MARGIN = 1.0
WILD = 3.0
# Columns are summarised this many at a time, as each summary copies them.
BLOCK = 32


def is_wild(values: np.ndarray, widths: float = WILD) -> np.ndarray:
    """Which values lie so many times the width of the middle 98% beyond it, as slips do.

    >>> is_wild(np.array([*range(2000, 2020), 150_000.0])).nonzero()[0].tolist()
    [20]
    """
    known = values[np.isfinite(values)]
    if len(known) < 20:
        return np.zeros(len(values), dtype=bool)
    edge = max(len(known) // 100, 1)
    low, high = np.partition(known, [edge, -1 - edge])[[edge, -1 - edge]]
    reach = widths * (high - low) if high > low else np.inf
    return (values < low - reach) | (values > high + reach)


def _summaries(X: np.ndarray) -> np.ndarray:
    X = np.array(X, dtype=np.float64, order="F")
    for column in X.T:
        column[is_wild(column, 10)] = np.nan
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.array([each(X, axis=0) for each in (np.nanmin, np.nanmax, np.nanmean, np.nanstd)])


@dataclass(frozen=True)
class Ranges:
    """Each feature's extremes, mean and standard deviation in the training rows."""

    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        """One mistyped value would make anything look familiar, so wild ones do not count."""
        blocks = [_summaries(X[:, at : at + BLOCK]) for at in range(0, max(X.shape[1], 1), BLOCK)]
        return cls(*np.hstack(blocks))

    def outside(self, X: np.ndarray) -> np.ndarray:
        """Which cells are far outside the training range. Missing ones are not."""
        margin = MARGIN * self.spread
        return (self.low - margin > X) | (self.high + margin < X)

    def shift(self, X: np.ndarray) -> np.ndarray:
        """How far each feature's mean has moved, in training standard deviations."""
        moved = self.of(X).mean - self.mean
        return np.divide(moved, self.spread, out=np.zeros_like(moved), where=self.spread > 0)

    def to_dict(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in vars(self).items()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**{name: np.array(each, dtype=np.float64) for name, each in stored.items()})
