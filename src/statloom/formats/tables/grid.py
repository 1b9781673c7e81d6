"""A sheet of text cells, and the table that lies within it."""

from dataclasses import dataclass

import polars as pl

from statloom.errors import Unreadable, listing
from statloom.formats.tables.layout import are_units, count_footnotes, find_header, is_data
from statloom.formats.tables.table import Table, column_names
from statloom.values.notation import UNSTATED, Notation

_SAMPLE_ROWS = 200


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

    def head(self, rows: int = _SAMPLE_ROWS) -> list[list[str]]:
        return _texts(self.cells.head(rows))

    def table(self, header: int | None = None, *, keep_empty: bool = False) -> Table:
        """The rows under the header, which is found unless its index is given."""
        empty = _empty_rows(self.cells)
        if empty.all():
            raise Unreadable(f"{self.source} is empty. Give a table with a header and rows.")
        first = (~empty).arg_max() or 0
        top = self.head(_SAMPLE_ROWS + (header or first))
        at = find_header(top) if header is None else header
        sample = [row for row in top[at + 1 :] if any(row)]
        headless = header is None and is_data(top[at], sample)
        names = [""] * self.cells.width if headless else top[at]
        named = self.cells.width if self.widths is None or headless else self.widths[at]
        if named == self.cells.width - 1 and _numbered(sample):
            names, named = ["", *names[:-1]], named + 1  # R writes no name over its row numbers
        has_units = not headless and len(top) > at + 1 and are_units(top[at + 1], sample[1:])
        start = at + (not headless) + has_units
        last = max(start, len(empty) - ((~empty).reverse().arg_max() or 0))
        tail = _texts(self.cells[max(start, last - _SAMPLE_ROWS) : last])
        n_notes = count_footnotes(tail, sample)
        end = last - n_notes if n_notes else len(empty)
        body, empty = self.cells[start:end], empty[start:end]
        numbers = pl.int_range(start + 1, end + 1, eager=True).rename("row")
        self._refuse_overflow(body[:, named:], named, numbers)
        title, footnotes = _lines(top[:at]), _lines(tail[len(tail) - n_notes :])
        notes = list(self.notes)
        notes += _skipped("above the header", title) + _skipped("below the table", footnotes)
        if headless:
            notes.append("The first row holds data, so the columns are named column_1 and so on.")
        if has_units:
            notes.append(f"Row {start} gives units, and is not data.")
        widths = None if self.widths is None else self.widths[start:end]
        if widths is not None:
            short = ~empty & (widths < max(n for n, name in enumerate(["x", *names]) if name))
            notes += _about("Rows with too few cells were filled up with gaps", numbers, short)
        if keep_empty:
            empty = empty & (False if widths is None else widths < min(2, named))
        repeated = _repeats(body, names)
        within = numbers < (numbers.filter(~empty).max() or 0) if empty.any() else empty
        notes += _about("Empty rows were skipped", numbers, empty & within)
        notes += _about("Rows that repeat the header were skipped", numbers, repeated)
        if (dropped := empty | repeated).any():
            body, numbers = body.filter(~dropped), numbers.filter(~dropped)
        frame = _named(body, names)
        return Table(frame, self.source, self.notation, tuple(notes), title, footnotes, numbers)

    def _refuse_overflow(self, beyond: pl.DataFrame, named: int, numbers: pl.Series) -> None:
        """An unquoted separator within a cell moves the row's later cells to wrong columns."""
        if beyond.width and len(long := numbers.filter(~_empty_rows(beyond))):
            raise Unreadable(
                f"Row {long[0]:,} of {self.source} has more cells than the header has names "
                f"({named}). Put quotation marks around cells that hold {self.separator!r}, or "
                "name every column."
            )


def _numbered(rows: list[list[str]]) -> bool:
    counted = [row[0] for row in rows] == [str(n) for n in range(1, len(rows) + 1)]
    return counted and len(rows) > 1 and sum(bool(row[-1]) for row in rows) > len(rows) / 2


def _texts(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell.strip() if cell else "" for cell in row] for row in cells.iter_rows()]


def _lines(rows: list[list[str]]) -> tuple[str, ...]:
    return tuple(" ".join(filter(None, row)) for row in rows if any(row))


def _empty_rows(cells: pl.DataFrame) -> pl.Series:
    return _all_alike(cells, [""] * cells.width)


def _repeats(body: pl.DataFrame, header: list[str]) -> pl.Series:
    """Rows that are the header again, as when files are pasted together."""
    return _all_alike(body, header) & (sum(map(bool, header)) > 1)


def _all_alike(cells: pl.DataFrame, row: list[str]) -> pl.Series:
    """Which rows are this one, apart from spaces. Few are left to test after one column."""
    left = None
    for column, text in zip(cells, row, strict=True):
        same = (column if left is None else column.gather(left)).str.strip_chars().fill_null(
            ""
        ) == text
        left = same.arg_true() if left is None else left.filter(same)
        if left.is_empty():
            break
    alike = pl.repeat(left is None, cells.height, eager=True)
    return alike if left is None else alike.scatter(left, True)


def _named(body: pl.DataFrame, header: list[str]) -> pl.DataFrame:
    """Apply the header, leaving out columns with neither a name nor a cell."""
    return pl.DataFrame(
        [
            column.rename(name)
            for column, written, name in zip(body, header, column_names(header), strict=True)
            if written or (column.str.strip_chars() != "").any()
        ]
    )


def _skipped(where: str, lines: tuple[str, ...]) -> list[str]:
    shown = listing((repr(line[:60]) for line in lines), most=3)
    return [f"Text {where} is not data: {shown}."] if lines else []


def _about(what: str, numbers: pl.Series, marked: pl.Series) -> list[str]:
    return [f"{what}: {listing(numbers.filter(marked), most=5)}."] if marked.any() else []
