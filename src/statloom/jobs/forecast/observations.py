"""The values to forecast, in the one form that cubes and tables both take."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from statloom.combine.library import Library
from statloom.combine.series import choose_series
from statloom.cubes.cube import Metadata
from statloom.cubes.period import Period
from statloom.errors import BadOption
from statloom.jobs.forecast.options import ForecastOptions
from statloom.workspace.store import Workspace


class Quantity(NamedTuple):
    name: str
    unit: str


@dataclass(frozen=True)
class Subject:
    """What is being forecast."""

    title: str
    unit: str | None
    # "area" for a cube's areas, else "series".
    noun: str = "series"
    names: Mapping[str, str] = field(default_factory=dict)
    metadata: Metadata | None = None
    # What each series measures, where a table's several columns are forecast together.
    quantities: Mapping[str, Quantity] = field(default_factory=dict)


@dataclass(frozen=True)
class Observations:
    subject: Subject
    # series, period, value, flag, and `doubted` where the value may stand for a missing one.
    frame: pl.DataFrame
    # What each label in `period` means; None where periods are merely numbered.
    periods: Mapping[str, Period] | None
    notes: tuple[str, ...]


def from_cube(workspace: Workspace, options: ForecastOptions) -> Observations:
    if options.time or options.value or options.series:
        raise BadOption(
            f"{options.source} is a cube, and --time, --value and --series name a table's "
            "columns. Choose its indicator with --where instead."
        )
    options.progress("Reading the cube", 0, None)
    found = choose_series(
        Library(workspace), str(options.source), options.where, options.level, options.within
    )
    frame = found.frame.select(
        pl.col("area").cast(pl.String).fill_null(found.title).alias("series"),
        "period",
        "value",
        pl.col("flag").cast(pl.String),
        doubted=False,
    )
    noun = "series" if found.frame["area"].has_nulls() else "area"
    subject = Subject(found.title, found.unit, noun, found.names, found.metadata)
    return Observations(subject, frame, found.periods, found.notes)
