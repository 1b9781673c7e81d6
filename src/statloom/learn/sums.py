"""Find columns that add up to another."""

import numpy as np

FEWEST_ROWS = 10
EXACT = 0.02


def scatter(values: np.ndarray) -> float:
    """A spread that a few huge values cannot dominate; NaN where too few are known."""
    known = values[~np.isnan(values)]
    if len(known) < max(FEWEST_ROWS, len(values) / 3):
        return np.nan
    distances = np.sort(np.abs(known - np.median(known)))
    return float(distances[: -(len(known) // 10)].mean())


def addends(y: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Which columns take part in a sum that is `y` but for a constant.

    >>> parts = np.random.default_rng(0).random((20, 3))
    >>> addends(parts[:, 0] + parts[:, 2], parts).tolist()
    [True, False, True]
    """

    def is_close(total: np.ndarray) -> bool:
        return scatter(y - total) < EXACT * scatter(y)

    nothing = np.zeros(columns.shape[1], bool)
    if is_close(columns.sum(axis=1)):
        return ~nothing
    complete = ~np.isnan(columns).any(axis=1)
    if complete.sum() < 3 * columns.shape[1]:
        return nothing
    centred = columns[complete] - columns[complete].mean(axis=0)
    goal = y[complete] - y[complete].mean()
    # Least squares spreads its weight over a subtotal and its parts, so it finds them both.
    spread = np.linalg.lstsq(centred, goal, rcond=1e-6)[0]
    if not is_close(columns @ spread):
        return nothing
    from scipy.optimize import nnls

    # An exact fit with other weights is a formula of the user's finding, and no plain sum.
    once = nnls(centred, goal, maxiter=30 * len(spread))[0].round() == 1
    return once | (spread > 0.1) if is_close(columns[:, once].sum(axis=1)) else nothing
