"""A table as the kernels see it: floats, with labels coded from 0 and NaN for missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from statloom.errors import NotFound, Unsuitable, listing

State = dict[str, Any]
"""What a fit learned: arrays and plain values, so that it can be stored as JSON."""


class Coded(NamedTuple):
    """`values[j]` is column j. `levels[j]` counts its labels, and is 0 for a numeric column."""

    values: np.ndarray
    levels: np.ndarray

    @property
    def n_rows(self) -> int:
        return self.values.shape[1]

    def rows(self, chosen: np.ndarray) -> Coded:
        return Coded(self.values.take(chosen, axis=1), self.levels)

    def columns(self, chosen: Sequence[int] | np.ndarray) -> Coded:
        return Coded(self.values.take(chosen, axis=0), self.levels.take(chosen))


def side_by_side(parts: Sequence[Coded]) -> Coded:
    return Coded(
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.levels for part in parts]),
    )


class Column(NamedTuple):
    """A column's name, and its labels if it is nominal."""

    name: str
    labels: Sequence[str] | None = None


@dataclass(frozen=True)
class Layout:
    """How a frame's columns are coded. A label that fitting never met counts as missing."""

    columns: tuple[Column, ...]

    @classmethod
    def of(cls, frame: pl.DataFrame) -> Layout:
        return cls(tuple(Column(series.name, _labels(series)) for series in frame))

    @classmethod
    def from_data(cls, data: Sequence[Sequence[Any]]) -> Layout:
        return cls(tuple(Column(*column) for column in data))

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def levels(self) -> np.ndarray:
        counts = [0 if labels is None else max(len(labels), 1) for _, labels in self.columns]
        return np.array(counts, dtype=np.int64)

    def code(self, frame: pl.DataFrame) -> Coded:
        present = set(frame.columns)
        if absent := [name for name in self.names if name not in present]:
            raise NotFound(f"The table lacks the columns {listing(absent)}. Add them.")
        values = np.empty((len(self.columns), frame.height))
        for row, (name, labels) in zip(values, self.columns, strict=True):
            row[:] = _coded(frame[name], labels)
        values[np.isinf(values)] = np.nan
        return Coded(values, self.levels)

    def frame(self, table: Coded) -> pl.DataFrame:
        """The inverse of `code`."""
        series = []
        for values, (name, labels) in zip(table.values, self.columns, strict=True):
            numbers = pl.Series(name, values, nan_to_null=True)
            if labels is not None:
                known = pl.Series(name, labels, dtype=pl.Enum(labels))
                numbers = known.gather(numbers.cast(pl.UInt32), null_on_oob=True)
            series.append(numbers)
        return pl.DataFrame(series)


def _labels(series: pl.Series) -> list[str] | None:
    if series.dtype.is_numeric():
        return None
    if isinstance(series.dtype, pl.Enum):
        return series.dtype.categories.to_list()
    return series.cast(pl.String).drop_nulls().unique().sort().to_list()


def _coded(series: pl.Series, labels: Sequence[str] | None) -> np.ndarray:
    if labels is not None:
        series = series.cast(pl.String).cast(pl.Enum(labels), strict=False).to_physical()
    try:
        return series.cast(pl.Float64).to_numpy()
    except pl.exceptions.InvalidOperationError:
        raise Unsuitable(
            f"Column {series.name!r} held numbers when fitted, and now holds text. Clean it first."
        ) from None
