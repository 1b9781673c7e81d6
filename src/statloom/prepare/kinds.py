"""Type a user's table once, and read any later rows in the same way."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import polars as pl

from statloom.cubes import threads
from statloom.errors import NotFound, listing
from statloom.formats.tables import Table
from statloom.prepare.column import ColumnKind, ReadColumn
from statloom.prepare.inference import infer_kind

__all__ = ["ColumnKind", "Schema", "Typed", "for_columns", "infer_schema"]

_LONG_TABLE = 10_000


def for_columns[A, B](work: Callable[[A], B], columns: Iterable[A], n_rows: int) -> list[B]:
    """Polars gives most work on one column one thread, so long columns go side by side."""
    return list(map(work, columns) if n_rows < _LONG_TABLE else threads.each(work, columns))


@dataclass(frozen=True)
class Typed:
    """The table's rows in order: numbers as Float64, dates as Datetime, all else as text."""

    frame: pl.DataFrame
    notes: tuple[str, ...]
    columns: Mapping[str, ReadColumn]


@dataclass(frozen=True)
class Schema:
    columns: tuple[ColumnKind, ...]

    def __getitem__(self, name: str) -> ColumnKind:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, ColumnKind]:
        return {column.name: column for column in self.columns}

    def names(self, *kinds: str) -> list[str]:
        """The columns of those kinds, or all of them."""
        return [column.name for column in self.columns if not kinds or column.kind in kinds]

    def select(self, names: Iterable[str]) -> Schema:
        return Schema(tuple(self[name] for name in names))

    def apply(self, table: Table) -> Typed:
        """Read the table's cells. One that cannot be read becomes missing, with a note."""
        found = {name: table.find(name) for name in self.names()}
        if absent := [repr(name) for name, match in found.items() if match is None]:
            raise NotFound(
                f"{table.name} lacks the column{'s' * (len(absent) > 1)} {listing(absent)}. "
                f"It has: {listing(table.frame.columns)}. Add or rename; cells may be empty."
            )
        given = {name: table.frame[str(match)] for name, match in found.items()}
        every = for_columns(
            lambda kind: kind.read(given[kind.name], table.notation), self.columns, len(table.frame)
        )
        columns = dict(zip(given, every, strict=True))
        notes: list[str] = []
        for kind, cells, read in zip(self.columns, given.values(), every, strict=True):
            notes += read.notes
            if len(unread := cells.filter(read.unexplained)):
                examples = listing(map(repr, unread.unique(maintain_order=True)), most=3)
                notes.append(
                    f"In {kind.name!r}, {len(unread):,} of {len(cells):,} cells cannot be read as "
                    f"a {kind.kind}, and count as missing: {examples}."
                )
        frame = pl.DataFrame([read.values.rename(name) for name, read in columns.items()])
        return Typed(frame, tuple(notes), columns)

    def to_dict(self) -> dict[str, Any]:
        return {"columns": [asdict(column) for column in self.columns]}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Schema:
        def restored(column: Mapping[str, Any]) -> ColumnKind:
            fields: dict[str, Any] = {
                key: tuple(value) if isinstance(value, list) else value
                for key, value in column.items()
            }
            return ColumnKind(**fields)

        return cls(tuple(map(restored, stored["columns"])))


def infer_schema(
    table: Table, columns: Iterable[str] | None = None, keep: Collection[str] = ()
) -> Schema:
    """Type the columns. Those to `keep` are never set aside as ids, constants or free text."""
    names = table.frame.columns if columns is None else columns
    kinds = for_columns(
        lambda cells: infer_kind(cells, table.notation, keep=cells.name in keep),
        [table.frame[name] for name in names],
        table.frame.height,
    )
    return Schema(tuple(kinds))
