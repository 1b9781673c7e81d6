"""Place rows of mixed, heavy-tailed columns in a space where distance means difference.

Every number gets the same spread, after a log-like transform if its tail is long, and no single
value may lie very far out. Having another label counts as much as one standard deviation.
A category or rating that is unrelated to all other columns counts for less, because it would
only cut every real segment into pieces.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from statloom.prepare.scaling import Scaling

_MOST_LABELS = 20
_LABEL_WEIGHT = 0.5**0.5
_UNRELATED_WEIGHT, _FEW_VALUES = 0.2, 5
_LINK_ROWS = 3000
_MOST_DIMENSIONS = 30
_MOST_TO_INFER_GAPS = 200


@dataclass(frozen=True)
class NumberAxis:
    name: str
    # Values beyond about this size are compressed as by a log. None leaves them as they are.
    bend: float | None
    low: float
    high: float
    centre: float
    spread: float
    least: float
    greatest: float

    @classmethod
    def learn(cls, cells: pl.Series) -> NumberAxis:
        values = as_numbers(cells.drop_nulls())
        if len(np.unique(values)) <= 2:
            low, high = values.min(), values.max()
            return cls(cells.name, None, low, high, values.mean(), (high - low) or 1.0, low, high)
        bend = _best_bend(values)
        values = _bent(values, bend)
        low, high = _limits(values)
        scaling = Scaling.fit("z-score", values.clip(low, high))
        centre, spread = float(scaling.centre), float(scaling.spread)
        return cls(cells.name, bend, low, high, centre, spread, values.min(), values.max())

    def is_far(self, cells: pl.Series) -> np.ndarray:
        """Which values lie beyond those learnt from by more than their whole range."""
        values, span = _bent(as_numbers(cells), self.bend), self.greatest - self.least
        return (values < self.least - span) | (values > self.greatest + span)

    def place(self, cells: pl.Series) -> np.ndarray:
        values = _bent(as_numbers(cells), self.bend).clip(self.low, self.high)
        return (values - self.centre) / self.spread


@dataclass(frozen=True)
class LabelAxes:
    """One axis for each common label. Rarer labels, and gaps, lie among them all."""

    name: str
    labels: list[str]
    shares: list[float]

    @classmethod
    def learn(cls, cells: pl.Series) -> LabelAxes:
        counts = cells.rename("label").drop_nulls().value_counts()
        counts = counts.sort("count", "label", descending=[True, False]).head(_MOST_LABELS)
        shares = counts["count"] / (cells.count() if counts.height > 1 else len(cells))
        return cls(cells.name, counts["label"].to_list(), shares.to_list())

    def place(self, cells: pl.Series) -> np.ndarray:
        codes = cells.replace_strict(self.labels, range(len(self.labels)), default=-1).to_numpy()
        places = (codes[:, None] == np.arange(len(self.labels))) - np.array(self.shares)
        if len(self.labels) == 1:
            return places  # a tick, where a gap means "no"
        places[cells.is_null().to_numpy()] = 0
        return places * _LABEL_WEIGHT


@dataclass(frozen=True)
class Space:
    numbers: tuple[NumberAxis, ...]
    categories: tuple[LabelAxes, ...]
    weights: np.ndarray | None = None
    precision: np.ndarray | None = None
    components: np.ndarray | None = None

    @classmethod
    def learn(cls, frame: pl.DataFrame) -> Space:
        """Learn from typed columns that each hold some value."""
        numbers = tuple(NumberAxis.learn(cells) for cells in frame if cells.dtype != pl.String)
        categories = tuple(LabelAxes.learn(cells) for cells in frame if cells.dtype == pl.String)
        wide = cls(numbers, categories).wide(frame)
        few = [frame[axis.name].drop_nulls().n_unique() <= _FEW_VALUES for axis in numbers]
        stepped = [slice(j, j + 1) for j in np.flatnonzero(few)] + cls(numbers, categories).blocks
        weights = _weights(wide[:_LINK_ROWS], stepped)
        precision = components = None
        if 1 < (p := len(numbers)) <= _MOST_TO_INFER_GAPS:
            precision = np.linalg.inv(wide[:, :p].T @ wide[:, :p] / len(wide) + 0.1 * np.eye(p))
        if wide.shape[1] > _MOST_DIMENSIONS:
            from sklearn.utils.extmath import randomized_svd

            directions = randomized_svd(wide * weights, _MOST_DIMENSIONS, random_state=0)[2]
            components = directions.T.copy()
        return cls(numbers, categories, weights, precision, components)

    @property
    def blocks(self) -> list[slice]:
        """Where each category's axes lie in `wide`."""
        ends = np.cumsum([len(self.numbers), *(len(axes.labels) for axes in self.categories)])
        return list(map(slice, ends[:-1], ends[1:], strict=True))

    def wide(self, frame: pl.DataFrame) -> np.ndarray:
        """A column for each number, then for each label."""
        numbers = np.empty((frame.height, len(self.numbers)), order="F")
        for j, axis in enumerate(self.numbers):
            numbers[:, j] = axis.place(frame[axis.name])
        self._fill_gaps(numbers)
        return np.hstack([numbers, *(axes.place(frame[axes.name]) for axes in self.categories)])

    def narrowed(self, wide: np.ndarray) -> np.ndarray:
        """The points between which distances are taken."""
        weighted = wide if self.weights is None else wide * self.weights
        return weighted if self.components is None else weighted @ self.components

    def _fill_gaps(self, numbers: np.ndarray) -> None:
        """Give a gap the value expected from the row's others; a mean would make a false group."""
        gaps = np.isnan(numbers)
        numbers[gaps] = 0
        if self.precision is None:
            return
        holed = np.flatnonzero(gaps.any(axis=1))
        rows, gaps = numbers[holed], gaps[holed]
        for j in np.tile(np.flatnonzero(gaps.any(axis=0)), 5):
            rows[gaps[:, j], j] -= rows[gaps[:, j]] @ self.precision[j] / self.precision[j, j]
        numbers[holed] = rows

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Space:
        return cls(
            tuple(NumberAxis(**axis) for axis in stored["numbers"]),
            tuple(LabelAxes(**axes) for axes in stored["categories"]),
            *(
                None if stored[k] is None else np.array(stored[k])
                for k in ("weights", "precision", "components")
            ),
        )


def _weights(wide: np.ndarray, stepped: list[slice]) -> np.ndarray:
    standard = (wide - wide.mean(axis=0)) / (wide.std(axis=0) + 1e-12)
    weights = np.ones(wide.shape[1])
    for block in stepped:
        links = np.abs(np.delete(standard[:, block].T @ standard, block, axis=1)) / len(wide)
        # The largest of so many chance correlations rarely passes this.
        by_chance = np.sqrt((2 * np.log(max(links.size, 1)) + 8) / len(wide))
        if links.size and links.max() < max(0.1, by_chance):
            weights[block] = _UNRELATED_WEIGHT
    return weights / weights.max()


def as_numbers(cells: pl.Series) -> np.ndarray:
    """Numbers as they are and dates as days, with NaN for gaps."""
    if cells.dtype == pl.Datetime:
        cells = cells.dt.epoch("s") / 86_400
    # Squares of anything larger would overflow.
    return cells.cast(pl.Float64).to_numpy().clip(-1e100, 1e100)


def _bent(values: np.ndarray, bend: float | None) -> np.ndarray:
    return values if bend is None else np.arcsinh(values / bend)


def _limits(values: np.ndarray) -> tuple[float, float]:
    low = np.quantile(values, 0.025, method="higher")
    high = np.quantile(values, 0.975, method="lower")
    if low >= high:
        return float(values.min()), float(values.max())
    return float(low - (high - low) / 2), float(high + (high - low) / 2)


def _lopsidedness(values: np.ndarray) -> float:
    """Skew, plus a little for tails that are long on both sides."""
    kept = values.clip(*_limits(values))
    z = (kept - kept.mean()) / (kept.std() or 1)
    squares = z * z
    return float(abs(np.mean(squares * z)) + max(0, np.mean(squares * squares) - 4) / 4)


def _best_bend(values: np.ndarray) -> float | None:
    """The mildest compression that makes a long-tailed column about as even as it can be."""
    before = _lopsidedness(values)
    if before < 1:
        return None
    typical = float(np.median(np.abs(values[values != 0])))
    # Stretching the values around zero would open a false gap between gains and losses.
    crosses_zero = min(np.mean(values < 0), np.mean(values > 0)) > 0.01
    bends = [2 * typical] if crosses_zero else list(typical / 3.0 ** np.arange(4))
    after = {bend: _lopsidedness(_bent(values, bend)) for bend in bends}
    best = min(after.values())
    bend = next(bend for bend, left in after.items() if left <= best + 0.1)
    return float(bend) if best < 0.7 * before else None
