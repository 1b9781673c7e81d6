"""What every reader of cubes is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.progress import Progress, silent

if TYPE_CHECKING:
    from statloom.cubes.cube import Cube


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The user's corrections to what a reader would work out by itself."""

    area_column: str | None = None
    period_column: str | None = None
    value_column: tuple[str, ...] = ()
    measure_column: str | None = None
    unit_column: str | None = None
    dimension: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    period: str | None = None
    year_start: int | None = None
    unit: str | None = None
    title: str | None = None
    publisher: str | None = None
    licence: str | None = None
    metadata: Path | None = None
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    # A folder for work that does not fit in memory. The caller empties it afterwards.
    scratch: Path | None = field(default=None, compare=False)
    progress: Progress = field(default=silent, compare=False)

    @property
    def writing(self) -> dict[str, Any]:
        """What the user said of how the file is written, as the table reader takes it."""
        return {"decimal": self.decimal, "date_order": self.date_order, "encoding": self.encoding}

    def names_columns(self, besides: tuple[str, ...] = ()) -> bool:
        """Whether the user said what any column is for."""
        roles = [
            role for role in ("area", "period", "measure", "unit", "value") if role not in besides
        ]
        return any([self.dimension, self.ignore, *(getattr(self, f"{r}_column") for r in roles)])


@dataclass(frozen=True)
class Skipped:
    """A file, or a part of one, that gave no cube."""

    path: str
    reason: str


@dataclass(frozen=True)
class Source:
    """The files that are read together, such as one CSV or a cube's several RDF files.

    `read` yields cubes whose `id` is their key within the source.
    """

    name: str
    paths: tuple[Path, ...]
    read: Callable[[ReadOptions], Iterable[Cube | Skipped]]
    # Tables in the same folder that may explain its indicators.
    companions: tuple[Path, ...] = ()
