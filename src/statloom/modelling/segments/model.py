"""A finished segmentation, as data from which any row gets its segment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from statloom.learn.clustering.partitions import Partition
from statloom.prepare.distance import Space
from statloom.prepare.events import Rollup
from statloom.prepare.kinds import Schema

NO_SEGMENT = -1
_BLOCK_CELLS = 4_000_000
_FAR = 2.0


@dataclass(frozen=True)
class SegmentModel:
    schema: Schema
    space: Space
    partition: Partition
    # Each segment's mean, and how far from it all but one in a hundred of its rows lie.
    middles: np.ndarray
    reaches: np.ndarray
    names: tuple[str, ...] = ()
    rollup: Rollup | None = None

    def assign(self, typed: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each row's segment from 0, or NO_SEGMENT if it is empty; and whether it is unusual."""
        labels, unusual = np.empty(typed.height, int), np.empty(typed.height, bool)
        step = max(1000, _BLOCK_CELLS // np.size(np.asarray(self.space.weights)))
        for start in range(0, typed.height, step):
            block = slice(start, start + step)
            points = self.space.narrowed(self.space.wide(typed[block]))
            labels[block] = found = self.partition.assign(points)
            away = np.linalg.norm(points - self.middles[found], axis=1)
            unusual[block] = away > _FAR * self.reaches[found]
        for axis in self.space.numbers:
            unusual |= axis.is_far(typed[axis.name])
        labels[is_blank(typed.select(self.schema.names()))] = NO_SEGMENT
        return labels, unusual & (labels != NO_SEGMENT)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": self.schema.to_dict(),
            "space": self.space.to_dict(),
            "partition": self.partition.to_dict(),
            "middles": self.middles,
            "reaches": self.reaches,
            "names": self.names,
            "rollup": self.rollup and self.rollup.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> SegmentModel:
        return cls(
            Schema.from_dict(stored["schema"]),
            Space.from_dict(stored["space"]),
            Partition.from_dict(stored["partition"]),
            np.array(stored["middles"], float),
            np.array(stored["reaches"], float),
            tuple(stored["names"]),
            stored["rollup"] and Rollup.from_dict(stored["rollup"]),
        )


def is_blank(typed: pl.DataFrame) -> np.ndarray:
    return typed.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()


def numbered(labels: np.ndarray) -> pl.Series:
    """Segments as users see them: from 1, and empty for a row without one."""
    return pl.Series("cluster", labels + 1).replace(0, None)
