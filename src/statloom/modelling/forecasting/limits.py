"""Keep forecasts within what the quantity can be.

Forecasts are left alone until they come half-way from the most extreme value on record to the
limit. From there they bend towards it, so a price never reaches zero unless it has been there.

>>> prices = np.array([[10.0, 8.0]])
>>> Limits().around(prices).confine(np.array([[6.0, 4.0, 0.0, -8.0]]))
array([[6., 4., 2., 1.]])
"""

from dataclasses import dataclass, replace

import numpy as np

from statloom.learn.forecasting.rows import highest, lowest, ratio


@dataclass(frozen=True)
class Limits:
    """The range of all the series, or of each. By default, what was never negative stays so."""

    minimum: float | np.ndarray = 0.0
    maximum: float | np.ndarray = np.inf

    @property
    def are_usual(self) -> bool:
        return bool(np.all((self.minimum == 0) & (self.maximum == np.inf)))

    def only(self, rows: np.ndarray | slice) -> Limits:
        ends = self.minimum, self.maximum
        return Limits(*(end[rows] if isinstance(end, np.ndarray) else end for end in ends))

    def around(self, values: np.ndarray) -> Range:
        return self.between(lowest(values)[:, None], highest(values)[:, None])

    def between(self, least: np.ndarray, most: np.ndarray) -> Range:
        """The limits of series with these extremes. A limit that one has crossed is none of its."""
        by_series = (-1, *[1] * (least.ndim - 1))
        floor, ceiling = np.reshape(self.minimum, by_series), np.reshape(self.maximum, by_series)
        floors = np.where(least >= floor, floor, -np.inf)
        return Range(floors, np.where(most <= ceiling, ceiling, np.inf), least, most)


@dataclass(frozen=True)
class Range:
    """Each series' limits, and the extremes of its values."""

    floor: np.ndarray
    ceiling: np.ndarray
    least: np.ndarray
    most: np.ndarray

    def reaching(self, values: np.ndarray) -> Range:
        """The range had these values been seen too, so that `confine` leaves them alone."""
        return replace(self, least=np.fmin(self.least, values), most=np.fmax(self.most, values))

    def confine(self, values: np.ndarray) -> np.ndarray:
        return -_above(-_above(values, self.floor, self.least), -self.ceiling, -self.most)


def _above(values: np.ndarray, floor: np.ndarray, least: np.ndarray) -> np.ndarray:
    limited = np.isfinite(floor)
    floor = np.where(limited, floor, 0.0)
    knee, height = (least - floor) / 2, values - floor
    return np.where(limited & (height < knee), floor + ratio(knee**2, 2 * knee - height, 0), values)
