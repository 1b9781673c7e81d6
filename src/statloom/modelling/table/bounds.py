"""Prediction intervals for a table's target, in the user's units."""

import numpy as np

from statloom.modelling.intervals import Intervals
from statloom.modelling.table.target import Target


def calibrate(
    target: Target, actual: np.ndarray, predicted: np.ndarray, confidence: float
) -> Intervals:
    """Learn from held-out predictions; their width follows the size of the prediction."""
    residuals = _residuals(target, actual, predicted)
    return Intervals.calibrate(residuals, confidence, predicted=_centre(target, predicted))


def calibrate_ahead(
    target: Target, actual: np.ndarray, predicted: np.ndarray, confidence: float
) -> Intervals:
    """Learn from one later stretch of time. The next may drift the other way."""
    sizes = np.abs(_residuals(target, actual, predicted))
    return Intervals.calibrate(np.r_[-sizes, sizes], confidence)


def _residuals(target: Target, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    if target.objective.power:
        return actual / predicted - 1
    return _centre(target, actual) - _centre(target, predicted)


def bounds(
    target: Target,
    intervals: Intervals,
    predicted: np.ndarray,
    confidence: float | None = None,
    widen: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    centre = _centre(target, predicted)
    lower, upper = intervals.bounds(centre, confidence=confidence)
    if widen is not None:
        lower, upper = (centre + widen * (end - centre) for end in (lower, upper))
    if target.objective.power:
        lower, upper = (np.maximum(predicted * (1 + end - centre), 0) for end in (lower, upper))
    else:
        lower, upper = target.predicted(lower), target.predicted(upper)
    if target.often_zero and target.multiplies:
        lower = 0 * lower
    return np.minimum(lower, predicted), np.maximum(upper, predicted)


def held_out_bounds(
    target: Target, actual: np.ndarray, predicted: np.ndarray, groups: np.ndarray, confidence: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's limits from the residuals of other rows, so that coverage is a fair test."""
    part = np.unique(groups, return_inverse=True)[1] % 10
    lower, upper = np.full(len(actual), np.nan), np.full(len(actual), np.nan)
    for own in (part == number for number in np.unique(part) if part.any()):
        intervals = calibrate(target, actual[~own], predicted[~own], confidence)
        lower[own], upper[own] = bounds(target, intervals, predicted[own])
    return lower, upper


def _centre(target: Target, values: np.ndarray) -> np.ndarray:
    if target.multiplies:
        return np.log(np.maximum(values + (target.shift or 0), 1e-300))
    return values
