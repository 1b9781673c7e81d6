"""One published dataset, in the one shape that every reader produces."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from statloom.cubes.period import Period

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Metadata:
    """Who published a cube, and on what terms. None means unknown."""

    title: str | None = None
    description: str | None = None
    publisher: str | None = None
    licence: str | None = None
    source: str | None = None
    # The publisher's own identifier, which all slices and downloads of one dataset share.
    dataset: str | None = None


@dataclass(frozen=True)
class Cube:
    """Observations by area, period and further dimensions.

    `observations` has the columns `area`, `period`, each of `dimensions`, `measure`, `unit`,
    `value`, `category` and `flag`. `value` is Float64 and the rest are text. A categorical
    measure fills `category` instead of `value`. What a cube lacks (an area, a period, a unit)
    is null. No two rows agree on all of area, period, dimensions, measure and unit.
    """

    id: str
    observations: pl.LazyFrame
    dimensions: tuple[str, ...]
    # The interval behind each label in the `period` column.
    periods: Mapping[str, Period]
    metadata: Metadata = field(default_factory=Metadata)
    # For each column whose members are codes (`area` too), the name of each code.
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # Where the reader found each role, such as {"area": "column 'zone'"}.
    understood: Mapping[str, str] = field(default_factory=dict)
    # Doubts and repairs that the user should hear of.
    notes: tuple[str, ...] = ()
    # The columns of the table that it was read from, among which the user can correct roles.
    source_columns: tuple[str, ...] = ()
