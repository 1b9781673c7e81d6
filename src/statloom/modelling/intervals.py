"""Conformal intervals, wider for rows that are harder to predict.

Held-out residuals are divided by a modelled spread, and their quantiles set the interval
(Lei et al. 2018). The spread can depend on the number of cases behind a value, on the row's
group and on the size of the prediction.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

# A group's own spread counts as much as the common one once it has this many rows.
GROUP_PRIOR_ROWS = 20
ROWS_PER_BAND = 80
MOST_BANDS = 8
KEPT_QUANTILES = 2001

Knots = tuple[list[float], list[float]]


@dataclass(frozen=True)
class Intervals:
    """Sorted standardised residuals, with the spread model that standardised them."""

    residuals: np.ndarray
    confidence: float = 0.9
    by_cases: Knots | None = None
    by_prediction: Knots | None = None
    by_group: dict[str, float] = field(default_factory=dict)

    @classmethod
    def calibrate(
        cls,
        residuals: np.ndarray,
        confidence: float = 0.9,
        cases: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        predicted: np.ndarray | None = None,
    ) -> Self:
        """Learn from out-of-fold residuals (actual less predicted); NaN ones are skipped."""
        known = np.isfinite(residuals)
        errors = residuals[known]
        cases, groups, predicted = (_at(each, known) for each in (cases, groups, predicted))
        # Spreads come from mean sizes, which one wild residual must not set.
        sizes = np.minimum(np.abs(errors), np.quantile(np.abs(errors), 0.99))
        fitted = cls(errors, confidence)
        if sizes.any() and cases is not None:
            fitted = replace(fitted, by_cases=_knots(_thinness(cases), sizes))
        if sizes.any() and predicted is not None:
            left = sizes / fitted.spread(predicted, cases)
            fitted = replace(fitted, by_prediction=_knots(predicted, left))
        raw = errors if predicted is None else predicted
        spread = fitted.spread(raw, cases)
        if sizes.any() and groups is not None:
            left = sizes / spread / np.mean(sizes / spread)
            names, group, counts = np.unique(
                groups.astype(str), return_inverse=True, return_counts=True
            )
            sums, counts = np.bincount(group, left) + GROUP_PRIOR_ROWS, counts + GROUP_PRIOR_ROWS
            factors = dict(zip(names.tolist(), (sums / counts).tolist(), strict=True))
            fitted = replace(fitted, by_group=factors)
            # Each row is standardised without its own residual, as a new row would be.
            spread = spread * (sums[group] - left) / (counts[group] - 1)
        scores = np.sort(errors / spread)
        if len(scores) > KEPT_QUANTILES:
            scores = np.quantile(scores, np.arange(1, KEPT_QUANTILES + 1) / (KEPT_QUANTILES + 1))
        return replace(fitted, residuals=scores)

    def spread(
        self, raw: np.ndarray, cases: np.ndarray | None = None, groups: np.ndarray | None = None
    ) -> np.ndarray:
        spread = np.ones(len(raw))
        if self.by_cases and cases is not None:
            spread *= np.nan_to_num(np.interp(_thinness(cases), *self.by_cases), nan=1.0)
        if self.by_prediction:
            spread *= np.interp(raw, *self.by_prediction)
        if self.by_group and groups is not None:
            spread *= [self.by_group.get(name, 1.0) for name in np.asarray(groups).astype(str)]
        return spread

    def bounds(
        self,
        raw: np.ndarray,
        cases: np.ndarray | None = None,
        groups: np.ndarray | None = None,
        confidence: float | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Limits with an equal share of rows beyond each, which always hold the prediction."""
        tail = (1 - (confidence or self.confidence)) / 2
        # Weibull's rule puts the kth of n residuals at k / (n + 1), a new row's chance below it.
        low, high = np.quantile(self.residuals, [tail, 1 - tail], method="weibull")
        if (n := len(self.residuals)) + 1.01 < 1 / tail:
            # Even the extremes of so few residuals fall short, so Student's limits are taken.
            reach = stdtrit(n, 1 - tail) * np.sqrt(np.mean(self.residuals**2))
            low, high = min(low, -reach), max(high, reach)
        spread = self.spread(raw, cases, groups)
        return raw + min(low, 0) * spread, raw + max(high, 0) * spread

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "residuals": self.residuals.tolist()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        residuals = np.array(stored["residuals"], dtype=np.float64)
        return replace(cls(**stored), residuals=residuals)


def held_out_bounds(
    raw: np.ndarray,
    residuals: np.ndarray,
    folds: np.ndarray,
    confidence: float = 0.9,
    cases: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    by_prediction: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's limits, calibrated on the other folds, so that their coverage is a fair test."""
    lower, upper = np.full(len(raw), np.nan), np.full(len(raw), np.nan)
    for fold in np.unique(folds):
        own = folds == fold
        others = np.where(own, np.nan, residuals)
        if np.isfinite(others).any():
            predicted = raw if by_prediction else None
            fitted = Intervals.calibrate(others, confidence, cases, groups, predicted)
            lower[own], upper[own] = fitted.bounds(raw[own], _at(cases, own), _at(groups, own))
    return lower, upper


def _at(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else np.asarray(values)[rows]


def _thinness(cases: np.ndarray) -> np.ndarray:
    """Sampling error falls with the root of the number of cases."""
    return 1 / np.sqrt(np.maximum(np.asarray(cases, dtype=np.float64), 1))


def _knots(values: np.ndarray, sizes: np.ndarray) -> Knots | None:
    """The relative size of residuals in bands of `values`, with narrower bands at both ends."""
    known = np.isfinite(values)
    values, sizes = values[known], sizes[known]
    bands = min(len(values) // ROWS_PER_BAND, MOST_BANDS)
    if bands < 2 or not sizes.any():
        return None
    shares = (1 - np.cos(np.pi * np.arange(1, bands) / bands)) / 2
    band = np.unique(np.quantile(values, shares)).searchsorted(values)
    band = np.unique(band, return_inverse=True)[1]
    counts = np.bincount(band)
    relative = (np.bincount(band, sizes / sizes.mean()) + 5) / (counts + 5)
    return (np.bincount(band, values) / counts).tolist(), relative.tolist()
