"""Make a sheet of a grid: one name for each column, and plain labels for its rows."""

from dataclasses import replace

import polars as pl

from statloom.cubes.names import file_stem
from statloom.formats.tables import Grid
from statloom.formats.tables.layout import find_header
from statloom.formats.tables.table import column_names
from statloom.formats.tabular.header_rows import stacked_header
from statloom.formats.tabular.periods import with_iso_dates
from statloom.formats.tabular.row_labels import unmarked, with_plain_labels
from statloom.formats.tabular.sheet import Sheet


def sheet_of(grid: Grid, at: int | None = None) -> Sheet:
    """The sheet under the row `at`, or under the header that is found."""
    sheet = headed_sheet(grid, at)
    frame = with_plain_labels(sheet.table.frame, sheet.written, sheet.table.footnotes)
    return replace(sheet, table=replace(sheet.table, frame=frame))


def headed_sheet(grid: Grid, at: int | None = None) -> Sheet:
    """The same, with the labels of its rows still as they were written."""
    top = grid.head()
    if at is None:
        header = stacked_header(top, found := find_header(top))
        first, stacks = header.first, header.stacks
        if (first, header.last) != (found, found):
            at = header.last
            row = pl.DataFrame(
                [[" ".join(s).strip() for s in stacks]], grid.cells.schema, orient="row"
            )
            cells = pl.concat([grid.cells[:at], row, grid.cells[at + 1 :]])
            grid = replace(grid, cells=cells, widths=None)
    else:
        first, stacks = at, [(cell,) for cell in top[at]]
    table = grid.table(at)
    plain = unmarked({cell for stack in stacks for cell in stack}, table.footnotes)
    plain = dict(zip(plain, with_iso_dates(list(plain.values()), grid.notation), strict=True))
    written = {
        name: tuple(" ".join(plain[cell].split()) for cell in stack)
        for name, stack in zip(column_names(map(" ".join, stacks)), stacks, strict=True)
        if any(stack)
    }
    notes = tuple(note for note in table.notes if not note.startswith("Text above"))
    return Sheet(
        replace(table, notes=notes),
        written=written,
        preamble=[[cell for cell in row if cell] for row in top[:first] if any(row)],
        names=(grid.name, file_stem(grid.source)),
    )
