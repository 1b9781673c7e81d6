"""A sheet of text cells, and the table that lies within it."""

from dataclasses import dataclass

import polars as pl

from statloom.errors import Unreadable
from statloom.formats.tables import stray_rows as stray
from statloom.formats.tables.layout import are_units, find_header, is_data
from statloom.formats.tables.table import Table, column_names
from statloom.values.notation import UNSTATED, Notation


@dataclass(frozen=True)
class Grid:
    """Every row of a sheet or text file, titles and blank rows included. Empty cells are null."""

    name: str
    cells: pl.DataFrame
    notation: Notation = UNSTATED
    source: str = "the table"
    # How many cells each line of a text file had, unless all were full.
    widths: pl.Series | None = None
    hidden: bool = False
    notes: tuple[str, ...] = ()

    @property
    def separator(self) -> str | None:
        return self.notation.separator

    def head(self, rows: int = stray.SAMPLE_ROWS) -> list[list[str]]:
        return stray.texts(self.cells.head(rows))

    def table(self, header: int | None = None, *, keep_empty: bool = False) -> Table:
        """The rows under the header, which is found unless its index is given."""
        empty = stray.empty_rows(self.cells)
        if empty.all():
            raise Unreadable(f"{self.source} is empty. Give a table with a header and rows.")
        first = (~empty).arg_max() or 0
        top = self.head(stray.SAMPLE_ROWS + (header or first))
        at = find_header(top) if header is None else header
        sample = [row for row in top[at + 1 :] if any(row)]
        headless = header is None and is_data(top[at], sample)
        names = [""] * self.cells.width if headless else top[at]
        named = self.cells.width if self.widths is None or headless else self.widths[at]
        if named == self.cells.width - 1 and _numbered(sample):
            names, named = ["", *names[:-1]], named + 1  # R writes no name over its row numbers
        has_units = not headless and len(top) > at + 1 and are_units(top[at + 1], sample[1:])
        start = at + (not headless) + has_units
        end, footnotes = stray.footnotes(self.cells[start:], empty[start:], sample)
        end += start
        body, empty = self.cells[start:end], empty[start:end]
        numbers = pl.int_range(start + 1, end + 1, eager=True).rename("row")
        self._refuse_overflow(body[:, named:], named, numbers)
        title = stray.lines(top[:at])
        notes = list(self.notes)
        notes += stray.note_text("above the header", title)
        notes += stray.note_text("below the table", footnotes)
        if headless:
            notes.append("The first row holds data, so the columns are named column_1 and so on.")
        if has_units:
            notes.append(f"Row {start} gives units, and is not data.")
        widths = None if self.widths is None else self.widths[start:end]
        if widths is not None:
            short = ~empty & (widths < max(n for n, name in enumerate(["x", *names]) if name))
            notes += stray.note_rows(
                "Rows with too few cells were filled up with gaps", numbers, short
            )
        if keep_empty:
            empty = empty & (False if widths is None else widths < min(2, named))
        repeated = stray.repeats(body, names)
        within = numbers < (numbers.filter(~empty).max() or 0) if empty.any() else empty
        notes += stray.note_rows("Empty rows were skipped", numbers, empty & within)
        notes += stray.note_rows(stray.REPEATED, numbers, repeated)
        if (dropped := empty | repeated).any():
            body, numbers = body.filter(~dropped), numbers.filter(~dropped)
        frame = _named(body, names)
        return Table(frame, self.source, self.notation, tuple(notes), title, footnotes, numbers)

    def _refuse_overflow(self, beyond: pl.DataFrame, named: int, numbers: pl.Series) -> None:
        """An unquoted separator within a cell moves the row's later cells to wrong columns."""
        if beyond.width and len(long := numbers.filter(~stray.empty_rows(beyond))):
            raise Unreadable(
                f"Row {long[0]:,} of {self.source} has more cells than the header has names "
                f"({named}). Put quotation marks around cells that hold {self.separator!r}, or "
                "name every column."
            )


def _numbered(rows: list[list[str]]) -> bool:
    counted = [row[0] for row in rows] == [str(n) for n in range(1, len(rows) + 1)]
    return counted and len(rows) > 1 and sum(bool(row[-1]) for row in rows) > len(rows) / 2


def _named(body: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Apply the header, leaving out columns with neither a name nor a cell."""
    return pl.DataFrame(
        [
            column.rename(name)
            for column, written, name in zip(body, header, column_names(header), strict=True)
            if written or (column.str.strip_chars() != "").any()
        ]
    )
