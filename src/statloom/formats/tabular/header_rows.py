"""Find a header that takes several rows, and give each column the cells that stand over it.

A merged cell reaches us as its text followed by empty cells, so text spans to the right.

>>> rows = [["", "Males", "", "Females"], ["Area", "2019", "2020", "2019"], ["Fife", "1", "2", "3"]]
>>> stacked_header(rows, 1).stacks
[('Area',), ('Males', '2019'), ('Males', '2020'), ('Females', '2019')]
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from statloom.cubes.period_labels import read_periods
from statloom.formats import roles
from statloom.values.digits import looks_like_number
from statloom.values.missing import is_marker

Row = list[str]
Stack = tuple[str, ...]

_MOST_ROWS, _ROWS_TRIED = 12, 15
_CODE = re.compile(r"[A-Za-z]+[\d_]\w{2,}")


@dataclass(frozen=True)
class Header:
    first: int
    last: int
    # For each column, its cells from top to bottom.
    stacks: list[Stack]


def stacked_header(rows: list[Row], at: int) -> Header:
    """The header that includes the row `at`, or that ends above it if that row is data."""
    if not rows or not (top := _Top(rows, _value_columns(rows[at + 1 :]))).values:
        return Header(at, at, [(cell,) for cell in rows[at]] if rows else [])
    if at and top.is_data_under_names(at):
        at -= 1
    chosen = [at]
    filled = [n for n, row in enumerate(rows) if any(row)]
    for below in [n for n in filled[:-1] if n > at][:_MOST_ROWS]:
        if not top.continues(chosen, rows[below]):
            break
        chosen.append(below)
    for above in [n for n in reversed(filled) if n < at][:_MOST_ROWS]:
        adjoins = above == chosen[0] - 1 or not top.tells_apart(chosen)
        if not adjoins or not top.spans(rows[above], chosen):
            break
        chosen.insert(0, above)
    return Header(chosen[0], chosen[-1], top.stacks(chosen))


def _value_columns(rows: list[Row]) -> list[int]:
    """The columns of numbers, other than the first, which labels the rows."""
    body: list[Row] = []
    for row in reversed(rows):
        if len(body) < _ROWS_TRIED and any(map(_is_value, row[1:])):
            body.append(row)
    said = ([c for c in column if c and not is_marker(c)] for column in zip(*body, strict=True))
    return [n for n, c in enumerate(said) if n and sum(map(_is_value, c)) > 0.6 * len(c)]


def _is_value(cell: str) -> bool:
    return looks_like_number(cell, flagged=True)


def _are_labels(cells: Row) -> bool:
    """Whether the cells are words or periods, and not values or marks for missing ones."""
    numbers = [cell for cell in cells if _is_value(cell)]
    if any(map(is_marker, cells)) or any(not re.search(r"(1[89]|2[01])\d\d", c) for c in numbers):
        return False
    return not read_periods(cell for cell in numbers if cell.count(".") != 2).unread


def _is_attribute(row: Row) -> bool:
    return roles.is_named(row[0], "descriptions", "row_names") or roles.is_named(row[0], "unit")


def _numbers_columns(row: Row) -> bool:
    """Whether a row is 1, 2, 3 from its first cell on, or (1), (2), (3)."""
    cells = [cell for cell in row if cell]
    counts = [cell.strip("()") for cell in cells] == [str(n + 1) for n in range(len(cells))]
    return counts and len(cells) > 2 and (bool(row[0]) or cells[0] == "(1)")


@dataclass
class _Top:
    """A sheet's first rows, and which of its columns hold values."""

    rows: list[Row]
    values: list[int]

    def over_values(self, row: Row) -> Row:
        return [row[n] for n in self.values if row[n]]

    def tells_apart(self, chosen: list[int]) -> bool:
        stacks = self.stacks(chosen)
        names = {stacks[n] for n in self.values}
        return len(names) == len(self.values) and all(map(any, names))

    def is_data_under_names(self, at: int) -> bool:
        later = self.values[len(self.values) // 2 :]
        cells, above = ([self.rows[row][n] for n in later] for row in (at, at - 1))
        named = all(above) and _are_labels(above) and not self.rows[at - 1][0]
        return named and all(map(_is_value, cells)) and not _are_labels(cells)

    def continues(self, chosen: list[int], row: Row) -> bool:
        above, cells = self.rows[chosen[-1]], self.over_values(row)
        if _is_attribute(row) and sum(map(_is_attribute, self.rows[: chosen[-1] + 4])) > 1:
            return True
        if _numbers_columns(row):
            return not any(looks_like_number(each[0]) for each in self.rows[chosen[-1] + 2 :][:3])
        if not cells:
            # The names of the labels, in a row of their own under the corner.
            open_corner = not above[0] or roles.is_period_name(above[0])
            return open_corner and all(roles.is_named(c, "area") for c in row if c)
        unlabelled = not any(row[: self.values[0]])
        repeats = 1 < len(set(cells)) < len(cells)
        if not _are_labels(cells):
            return unlabelled and repeats and not self.tells_apart(chosen)
        if unlabelled or roles.is_named(row[0], "unit") or self._names_row(above, row):
            return True
        # Beside a label, years may be values, and a few words may stand for missing ones.
        words = not any(map(_is_value, cells))
        if self.tells_apart(chosen):
            return words and not above[0] and len(cells) == len(self.values) > 1
        return words or repeats or not above[0]

    def spans(self, row: Row, chosen: list[int]) -> bool:
        cells, unclear = self.over_values(row), not self.tells_apart(chosen)
        if not cells or not _are_labels(cells):
            return False
        if len(cells) > 1:
            return unclear or not row[0] or not self.rows[chosen[0]][0]
        # A lone cell is a caption, unless the columns need it, it is named, or it is a period.
        named = any(row[1 : self.values[0]])
        return not row[0] and (unclear or named or not read_periods(cells).unread)

    def stacks(self, chosen: list[int]) -> list[Stack]:
        rows = [self.rows[n] for n in chosen]
        rows[1:] = [row for row in rows[1:] if not _numbers_columns(row)]
        rows[1:] = [r for r in rows[1:] if not _is_attribute(r) or roles.is_named(r[0], "unit")]
        if len(rows) == 2 and (names := self._names_row(*rows)):
            rows = [names]
        levels = [row for row in rows if self.over_values(row)]
        if len(levels) > 1:
            levels = self._spanned(levels)
        of_values = set(self.values)
        labelling = [row for row in rows if row is rows[0] or not _is_attribute(row)]
        return [
            tuple(level[n] for level in levels)
            if n in of_values
            else (next((row[n] for row in reversed(labelling) if row[n]), ""),)
            for n in range(len(rows[0]))
        ]

    def _names_row(self, one: Row, other: Row) -> Row | None:
        """Of a row of codes and a row of what they stand for, the latter."""
        for codes, names in ((one, other), (other, one)):
            coded, named = self.over_values(codes), self.over_values(names)
            paired = len(set(coded)) == len(set(named)) > max(len(self.values) * 0.9, 1)
            are_codes = sum(bool(_CODE.fullmatch(cell)) for cell in coded) > len(coded) / 2
            if paired and are_codes and sum(" " in cell for cell in named) > len(named) / 2:
                return [name or code for code, name in zip(codes, names, strict=True)]
        return None

    def _spanned(self, levels: list[Row]) -> list[Row]:
        """Each cell repeated up to the next in its row, or in a row above it."""
        edges: set[int] = set()
        spanned = []
        for row, below in zip(levels, [*levels[1:], None], strict=True):
            starts = [n for n in self.values if row[n]]
            cells = list(row)
            if below or len(starts) == 1:
                end = _end_of_last(starts, below) if below else len(row)
                for left, n in pairwise(self.values):
                    if not row[n] and n < end and (n not in edges or len(starts) == 1):
                        cells[n] = cells[left]
            edges.update(n for left, n in pairwise(self.values) if cells[n] != cells[left])
            spanned.append(cells)
        if all(map(roles.is_unit, self.over_values(spanned[-1]))):
            spanned[-1] = [cell and f"({cell.strip('()')})" for cell in spanned[-1]]
        return spanned


def _end_of_last(starts: list[int], below: Row) -> int:
    """The last group ends where the one before did, if they repeat the same columns."""
    if len(starts) < 2:
        return len(below)
    before = below[starts[-2] : starts[-1]]
    end = starts[-1] + len(before)
    return end if below[starts[-1] : end] == before else len(below)
