"""Judge a larger area's feature by the few larger areas that stand behind it.

Thirty councils' figures for anything at all can tell the councils apart, and so help to predict
thousands of zones. Cross-validation over zones cannot see that, as every fold has every council.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from statloom.combine.feature import Feature

SIGNIFICANCE = 0.05


def may_fit_by_chance(
    features: Sequence[Feature],
    known: np.ndarray,
    Z: np.ndarray,
    targets: np.ndarray,
    parts: np.ndarray,
) -> np.ndarray:
    """Mark each handed-down feature that does not go with the response among its own areas.

    `Z`, `targets` and the Lasso's contributions in `parts` have a row for each of `known`.
    """
    ways = [feature.handed_down for feature in features]
    doubtful = np.array([way is not None for way in ways])
    n_tests = len({feature.series for feature in features if feature.handed_down})
    # What the areas' own features leave unexplained. Classes are judged as they are.
    is_number = len(np.unique(targets)) > 2
    left = targets - parts[:, :, ~doubtful].sum(axis=2) if is_number else targets
    for at, way in enumerate(ways):
        if way is not None:
            parent = np.full(len(way.target.keys), -1)
            parent[way.to_target] = way.from_source
            doubtful[at] = _p_among(parent[known], Z[:, at], left) * n_tests > SIGNIFICANCE
    return doubtful


def _p_among(parent: np.ndarray, values: np.ndarray, targets: np.ndarray) -> float:
    """The two-sided p-value of the correlation between parents' means, for the best target."""
    placed = parent >= 0
    sizes = np.bincount(parent[placed])
    means = [
        np.bincount(parent[placed], column[placed])[sizes > 0] / sizes[sizes > 0]
        for column in (values, *targets.T)
    ]
    freedom = len(means[0]) - 2
    if freedom < 1 or not all(np.ptp(each) for each in means):
        return 1.0
    r = min(np.abs(np.atleast_2d(np.corrcoef(means))[0, 1:]).max(), 1 - 1e-12)
    return float(2 * stdtr(freedom, -r * np.sqrt(freedom / (1 - r**2))) * targets.shape[1])
