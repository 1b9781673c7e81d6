"""A table on its way to being a cube, and the questions that can be asked of its columns."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from statloom.errors import Ambiguous
from statloom.formats.tables import Table
from statloom.values import Notation, parse_numbers

SAMPLE_CELLS = 400_000
_DISTINCT_CELLS_TRIED = 400
_MOST_UNREAD = 0.2


@dataclass
class Sheet:
    """`table` holds every row, or only some if `lazy` is given."""

    table: Table
    lazy: pl.LazyFrame | None = None
    # The cells over each column, from top to bottom, where the table had to make one name of them.
    written: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # The rows above the header, without their empty cells.
    preamble: Sequence[Sequence[str]] = ()
    # The names of the sheet and of its file.
    names: tuple[str, ...] = ()
    _members: dict[str, pl.Series] = field(default_factory=dict)
    _counts: dict[frozenset[str], int] = field(default_factory=dict)

    @property
    def frame(self) -> pl.LazyFrame:
        return self.table.frame.lazy() if self.lazy is None else self.lazy

    @cached_property
    def columns(self) -> list[str]:
        """Those that hold anything."""
        frame = self.table.frame
        return [c.name for c in frame if self.lazy is not None or c.null_count() < frame.height]

    @cached_property
    def sample(self) -> pl.DataFrame:
        """Rows from all over the table, as text."""
        frame = self.table.frame
        wanted = max(SAMPLE_CELLS // max(frame.width, 20), 200)
        rows = frame
        if frame.height > wanted:
            rows = frame[np.sort(np.random.default_rng(0).choice(frame.height, wanted, False))]
        return rows.select(text(column.name, column.dtype) for column in rows)

    @cached_property
    def height(self) -> int:
        return int(self.frame.select(pl.len()).collect(engine="streaming").item())

    @cached_property
    def numeric(self) -> set[str]:
        """Columns of numbers, or of nothing but the marks for missing ones."""
        tried = {name: self.members(name).head(_DISTINCT_CELLS_TRIED) for name in self.columns}
        cells = pl.concat([pl.Series(dtype=pl.String), *tried.values()])
        unread = pl.repeat(True, len(cells), eager=True)
        missing = ~unread
        for decimal in ("point", "comma"):
            with suppress(Ambiguous):
                read = parse_numbers(cells, Notation(decimal))
                missing = read.values.is_null() & ~read.unread
                unread &= read.unread
            if not unread.any():
                break
        found, start = set(), 0
        for name, members in tried.items():
            n_unread = int(unread.slice(start, len(members)).sum())
            n_numbers = len(members) - n_unread - int(missing.slice(start, len(members)).sum())
            # One stray word among a few distinct counts does not make them text.
            if n_unread <= max(_MOST_UNREAD * n_numbers, n_numbers >= 2):
                found.add(name)
            start += len(members)
        return found

    def header(self, name: str) -> str:
        return " ".join(filter(None, self.stack(name)))

    def stack(self, name: str) -> tuple[str, ...]:
        return self.written.get(name, (name,))

    def is_unnamed(self, name: str) -> bool:
        return name.startswith("column_") and name not in self.written

    def text(self, name: str) -> pl.Expr:
        return text(name, self.table.frame.schema[name])

    def members(self, name: str) -> pl.Series:
        """The distinct cells of the sample."""
        if name not in self._members:
            self._members[name] = self.sample[name].drop_nulls().unique(maintain_order=True)
        return self._members[name]

    def distinct(self, *names: str) -> int:
        """How many combinations of these columns the whole table has."""
        key = frozenset(names)
        if key not in self._counts and key:
            count = pl.struct(sorted(key)).hash().n_unique()
            self._counts[key] = self.frame.select(count).collect(engine="streaming").item()
        return self._counts.get(key, 1)

    def determines(self, keys: Sequence[str], name: str) -> bool:
        """Whether rows that agree on the keys always agree on the other column."""
        if name in keys:
            return True
        if self.sample.select(*keys, name).n_unique() > (self.sample.n_unique(keys) if keys else 1):
            return False
        return self.distinct(*keys, name) == self.distinct(*keys)

    def batches(self, columns: Sequence[pl.Expr], rows: int) -> Iterator[pl.DataFrame]:
        if self.lazy is None:
            return (part.select(columns) for part in self.table.frame.iter_slices(rows))
        return iter(self.lazy.select(columns).collect_batches(chunk_size=rows))


def text(name: str, dtype: pl.DataType) -> pl.Expr:
    """A column as the text that a CSV file would hold."""
    column = pl.col(name)
    if dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if dtype == pl.Datetime:
        return column.dt.strftime("%F %T").str.strip_suffix(" 00:00:00")
    return column.cast(pl.String)
