"""Split a sheet that holds several tables, one below or beside the other."""

import re
from dataclasses import replace
from itertools import pairwise

from statloom.formats.tables import Grid
from statloom.formats.tables.layout import find_header
from statloom.formats.tabular.periods import split_headers
from statloom.values.digits import looks_like_number

# Sheets longer than this are exports from a database, not tables laid out by hand.
_MOST_ROWS = 5000
_MOST_TITLE_ROWS = 6

Row = list[str]


def tables_in(grid: Grid) -> list[Grid]:
    if grid.cells.height > _MOST_ROWS or grid.cells.is_empty():
        return [grid]
    rows = grid.head(_MOST_ROWS)
    cuts = [0, *_row_cuts(rows), len(rows)]
    parts = [replace(grid, cells=grid.cells[a:b], widths=None) for a, b in pairwise(cuts)]
    return [each for part in (parts if len(parts) > 1 else [grid]) for each in _side_by_side(part)]


def _row_cuts(rows: list[Row]) -> list[int]:
    """The empty rows that are followed by a new title or header, and by numbers under that."""
    cuts: list[int] = []
    header: Row = []
    above: Row = []
    numbered: list[int] = []
    for number, row in enumerate(rows):
        if numbers := _number_places(row):
            header, numbered = header or above, numbers
        elif any(row):
            above = row
        if any(row) or not numbered:
            continue
        below = [each for each in rows[number + 1 : number + 2 + _MOST_TITLE_ROWS] if any(each)]
        first = next((n for n, each in enumerate(below) if _number_places(each)), 0)
        new = below[first - 1] if first else []
        # The same header again only continues the table, unless it has a title of its own.
        is_new = sum(map(bool, new)) > 1 and (new != header or first > 1)
        if is_new and all(new[place] for place in _number_places(below[first])):
            cuts.append(number)
            header, numbered = [], []
    return cuts


def _number_places(row: Row) -> list[int]:
    """Where a row of data has numbers. Years across the top of a table are not data."""
    places = [
        n for n, cell in enumerate(row) if n and cell and looks_like_number(cell, flagged=True)
    ]
    cells = [row[place] for place in places[:12]]
    rising = cells in (sorted(set(cells)), sorted(set(cells), reverse=True))
    if len(cells) > 1 and rising and all(re.match(r"(19|20)\d\d\b", cell) for cell in cells):
        return (
            [] if len(split_headers(cells)) == len(cells) and "." not in "".join(cells) else places
        )
    return places


def _side_by_side(grid: Grid) -> list[Grid]:
    """After an empty column, text that labels the rows starts another table."""
    rows = grid.head()
    body = rows[find_header(rows) + 1 :]
    cuts = [0]
    for place in range(2, grid.cells.width - 2):
        if grid.cells[:, place].count():
            continue
        header, labels = rows[-len(body) - 1], [row[place + 1] for row in body if row[place + 1]]
        repeats = bool(header[place + 1]) and header[place + 1] == next(filter(None, header))
        words = sum(not looks_like_number(cell, flagged=True) and len(cell) > 3 for cell in labels)
        if repeats or (words > max(0.8 * len(labels), 1) and len(set(labels)) > 1):
            cuts.append(place + 1)
    if len(cuts) == 1:
        return [grid]
    return [
        replace(grid, cells=grid.cells[:, a:b], widths=None)
        for a, b in pairwise([*cuts, grid.cells.width])
    ]
