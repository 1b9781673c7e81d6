"""The movement that all the areas of a cube share.

In one small area a national rise is lost in the noise, so forecasts made area by area run flat,
and disagree with the forecast for the whole. The shared index is therefore forecast once, and
each area only as a multiple of it.
"""

from typing import NamedTuple

import numpy as np

from statloom.learn.forecasting.rows import count

FEWEST_SERIES = 20


class CommonTrend(NamedTuple):
    """The index as it was known at each origin, with a row for each."""

    known: np.ndarray
    # One step ahead over the past, and then the forecast.
    expected: np.ndarray
    spread: np.ndarray

    def at(self, origins: np.ndarray) -> CommonTrend:
        return CommonTrend(*(part[origins] for part in self))


def common_index(values: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """Chain the median change of each period. No column depends on a later one.

    >>> common_index(np.outer(np.arange(1, 31), [2.0, 4, 3]), np.zeros((30, 3), bool))
    array([1. , 2. , 1.5])
    """
    changes = np.diff(np.log(np.where(values > 0, values, np.nan)))
    changes[breaks[:, 1:]] = np.nan
    enough = count(changes, axis=0) >= FEWEST_SERIES
    steps = np.zeros(values.shape[1])
    steps[1:][enough] = np.nanmedian(changes[:, enough], axis=0)
    return np.exp(np.cumsum(steps))
