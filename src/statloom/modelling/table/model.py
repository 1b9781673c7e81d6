"""A table's finished model: how to read its columns, predict, and judge what it is given."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from statloom.modelling.drift import Ranges
from statloom.modelling.intervals import Intervals
from statloom.modelling.table.learners import Learner, learner_from_dict, without_dates
from statloom.modelling.table.target import Target
from statloom.prepare.events import Rollup
from statloom.prepare.kinds import Schema


@dataclass(frozen=True)
class Known:
    """What the training rows held: number ranges, categories, and columns without gaps."""

    numbers: list[str]
    ranges: Ranges
    levels: dict[str, list[str]]
    complete: list[str]

    @classmethod
    def of(cls, frame: pl.DataFrame, categories: list[str]) -> Self:
        numbers = [column.name for column in frame if column.dtype != pl.String]
        levels = {name: frame[name].drop_nulls().unique().sort().to_list() for name in categories}
        complete = [column.name for column in frame if not column.has_nulls()]
        return cls(numbers, Ranges.of(_matrix(frame, numbers)), levels, complete)

    def outside(self, frame: pl.DataFrame) -> dict[str, np.ndarray]:
        flags = self.ranges.outside(_matrix(frame, self.numbers))
        return dict(zip(self.numbers, flags.T, strict=True))

    def shifts(self, frame: pl.DataFrame) -> dict[str, float]:
        moved = self.ranges.shift(_matrix(frame, self.numbers))
        return dict(zip(self.numbers, moved.tolist(), strict=True))


def _matrix(frame: pl.DataFrame, names: list[str]) -> np.ndarray:
    if not names:
        return np.empty((frame.height, 0))
    return without_dates(frame.select(names)).to_numpy()


@dataclass(frozen=True)
class AreaStatistics:
    """The statistics that were joined to each area. `frame` starts with the area."""

    column: str
    period: str
    frame: pl.DataFrame

    def for_rows(self, areas: pl.Series) -> pl.DataFrame:
        key = self.frame.columns[0]
        rows = areas.to_frame(key).join(self.frame, key, "left", maintain_order="left")
        return rows.drop(key)


@dataclass(frozen=True)
class Horizon:
    """The last time in the training rows of a model that leans on time.

    `intervals` hold for `reach` beyond it, and then widen in proportion.
    """

    column: str
    last: float
    reach: float
    intervals: Intervals | None = None

    def ahead(self, frame: pl.DataFrame) -> np.ndarray:
        """How many reaches each row lies after the last time."""
        return (_matrix(frame, [self.column])[:, 0] - self.last) / self.reach

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "intervals": self.intervals and self.intervals.to_dict()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        intervals = stored["intervals"] and Intervals.from_dict(stored["intervals"])
        return cls(stored["column"], stored["last"], stored["reach"], intervals)


@dataclass(frozen=True)
class TableModel:
    """`columns` are the learner's inputs; the schema also reads the target and exposure."""

    name: str
    schema: Schema
    columns: list[str]
    target: Target
    learner: Learner
    known: Known
    informative: bool
    intervals: Intervals | None = None
    areas: AreaStatistics | None = None
    rollup: Rollup | None = None
    horizon: Horizon | None = None

    def check(self) -> None:
        """Predict an empty row, which fails if the model's parts do not fit together."""
        types: dict[str, Any] = {
            name: pl.Float64 if name in self.known.numbers else pl.String for name in self.columns
        }
        types |= {name: pl.Datetime for name in self.schema.names("date") if name in types}
        row = pl.DataFrame(schema=types).clear(1)
        self.known.outside(row)
        if not np.isfinite(self.target.predicted(self.learner.raw(row))).all():
            raise ValueError("it predicts no number")

    def to_dict(self) -> dict[str, Any]:
        areas = self.areas and {
            **vars(self.areas),
            "frame": self.areas.frame.to_dict(as_series=False),
        }
        return {
            **vars(self),
            "schema": self.schema.to_dict(),
            "target": asdict(self.target),
            "learner": self.learner.to_dict(),
            "known": {**vars(self.known), "ranges": self.known.ranges.to_dict()},
            "intervals": self.intervals and self.intervals.to_dict(),
            "areas": areas,
            "rollup": self.rollup and self.rollup.to_dict(),
            "horizon": self.horizon and self.horizon.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        target, known, areas = stored["target"], stored["known"], stored["areas"]
        return cls(
            stored["name"],
            Schema.from_dict(stored["schema"]),
            stored["columns"],
            Target(**{**target, "classes": tuple(target["classes"])}),
            learner_from_dict(stored["learner"]),
            Known(**{**known, "ranges": Ranges.from_dict(known["ranges"])}),
            stored["informative"],
            stored["intervals"] and Intervals.from_dict(stored["intervals"]),
            areas and AreaStatistics(**{**areas, "frame": pl.DataFrame(areas["frame"])}),
            stored["rollup"] and Rollup.from_dict(stored["rollup"]),
            Horizon.from_dict(stored["horizon"]) if stored.get("horizon") else None,
        )
