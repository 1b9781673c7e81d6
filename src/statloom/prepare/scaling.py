"""Put columns of numbers on one scale.

| Method | Formula | Result |
| --- | --- | --- |
| min-max | (x - min) / (max - min) | from 0 to 1 |
| mean | (x - mean) / (max - min) | mean 0, range 1 |
| z-score | (x - mean) / standard deviation | mean 0, standard deviation 1 |

The standard deviation is the sample's, as in R and spreadsheets. Gaps stay gaps, and a constant
column becomes 0.

>>> Scaling.fit("min-max", np.array([2.0, 4.0, 10.0])).apply(np.array([6.0, np.nan]))
array([0.5, nan])
"""

from dataclasses import dataclass

import numpy as np

from statloom.errors import BadOption, choices_hint

METHODS = ("min-max", "mean", "z-score")


@dataclass(frozen=True)
class Scaling:
    """What to subtract from each column, and what to divide it by."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, method: str, values: np.ndarray) -> Scaling:
        """Learn from one column, or from each column of a matrix."""
        if method not in METHODS:
            raise BadOption(f"There is no scaling {method!r}. {choices_hint(method, METHODS)}")
        known = np.isfinite(values)
        count = known.sum(axis=0)
        low = np.where(count, values.min(axis=0, where=known, initial=np.inf), 0.0)
        high = np.where(count, values.max(axis=0, where=known, initial=-np.inf), 0.0)
        mean = np.where(high > low, values.sum(axis=0, where=known) / np.maximum(count, 1), low)
        spread = high - low
        if method == "z-score":
            squares = np.square(values - mean).sum(axis=0, where=known)
            spread = np.sqrt(squares / np.maximum(count - 1, 1))
        return cls(low if method == "min-max" else mean, np.where(spread > 0, spread, 1.0))

    def apply(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre) / self.spread
