"""Find where a table starts and ends among titles, notes and blank rows."""

import re
from collections.abc import Sequence
from itertools import pairwise

from statloom.values.digits import looks_like_number
from statloom.values.units import is_unit

Row = Sequence[str]

_NOTE = re.compile(
    r"(?i)(data )?(sources?|(foot)?notes?|quelle|fuente|anmerkung\w*|stand)\b ?\d*\s*[:.]"
    r"|(notes?|footnote\w*|_{3,})$|©|copyright\b"
    r"|# |\*+ ?\w+ \w|\[(note )?\w{1,2}\] \w|\(\w\) \w+ \w"
    r"|(generated|exported|downloaded|extracted|printed|created|last updated?)\b.*\d"
    r"|end of (report|data|file|table)|\(?\d+ (rows?|records?)\b"
)
_MOST_TITLE_ROWS, _MOST_NOTE_CELLS = 60, 6


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _numeric_columns(body: Sequence[Row]) -> list[int]:
    columns = ([cell for cell in column if cell] for column in zip(*body[-30:], strict=True))
    return [n for n, c in enumerate(columns) if sum(map(looks_like_number, c)) > 0.7 * len(c)]


def find_header(rows: Sequence[Row]) -> int:
    """The index of the first row of the table proper, given the first rows of a sheet."""
    used = [n for n, row in enumerate(rows) if any(row)]
    if not used:
        return 0
    if len(used) > 2:  # a note below may hold more separators than any row
        used = used[:2] + [n for n in used[2:] if not _NOTE.match(rows[n][0])]
    counts = sorted(_filled(rows[n]) for n in used)
    width = counts[len(counts) * 3 // 4] if len(counts) > 8 else counts[-1]
    if counts.count(width) == 1 and len(counts) > 3 and _filled(rows[used[0]]) != width:
        width = max(counts[-2], width // 2 + 1) if width == counts[-1] else width
    wide = [n for n in used if _is_wide(rows[n], width)]
    header = next((n for n in wide if not rows[n][0].startswith("# ")), wide[0])
    numeric = _numeric_columns([rows[n] for n in wide[len(wide) // 2 :]])
    for below in wide[wide.index(header) + 1 :][:_MOST_TITLE_ROWS]:
        if _heads_better(rows, header, below, numeric):
            header = below
        elif _filled(rows[below]) >= width:
            break
    return header


def _is_wide(row: Row, width: int) -> bool:
    # A frame saved with its index has no name over the first column.
    filled = _filled(row) + (width == 2 and len(row) == 2 and not row[0])
    return filled > width / 2


def _heads_better(rows: Sequence[Row], upper: int, lower: int, numeric: list[int]) -> bool:
    """Whether the upper row is only a title that happens to fill several cells."""
    above, row, body = rows[upper], rows[lower], rows[lower + 1 :]
    names = [cell for cell in row if cell]
    if not any(map(any, body)) or len(set(names)) < len(names):
        return False
    words = [n for n, cell in enumerate(row) if cell and not looks_like_number(cell)]
    if any(row[n] == other[n] for other in body for n in words):
        return False
    over_numbers = [row[n] for n in numeric]
    if not all(over_numbers) or (any(map(looks_like_number, names)) and not _are_labels(names)):
        return False
    gap = not any(rows[lower - 1])
    narrower = _filled(above[1:]) < _filled(row[1:])
    keyed = above[0].endswith(":") or _NOTE.match(above[0]) is not None
    return (gap or narrower or keyed) if numeric else (keyed or (gap and narrower))


def _are_labels(cells: Row) -> bool:
    """Whether the numbers in a row are years or a count, as in a header."""
    numbers = [cell for cell in cells if looks_like_number(cell)]
    if not all(cell.isdecimal() for cell in numbers):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(numbers)}
    years = all(1800 <= int(cell) <= 2100 for cell in numbers) and 0 not in steps
    return years or (len(steps) == 1 and steps != {0} and (len(numbers) > 2 or steps == {1}))


def is_data(row: Row, body: Sequence[Row]) -> bool:
    """Whether the first row is one more row of data, so that the table has no header."""
    numeric = _numeric_columns(body) if body else []
    if not numeric or not all(looks_like_number(row[n]) for n in numeric):
        return False
    words = [n for n, cell in enumerate(row) if cell and n not in numeric]
    if any(row[n] == other[n] for other in body for n in words):
        return True
    return not _are_labels(row) and (not words or not all(row[n].isdecimal() for n in numeric))


def are_units(row: Row, body: Sequence[Row]) -> bool:
    """Whether the row under the header only says what the columns are measured in."""
    numeric = _numeric_columns(body) if body else []
    stated = [n for n, cell in enumerate(row) if cell and cell not in ("-", "–")]
    if not numeric or any(looks_like_number(row[n]) for n in stated):
        return False
    if not stated:
        return any(row) and not all(row)  # dashes alone, where no column has a unit
    units = [n for n in stated if is_unit(row[n].strip("()[]")) or row[n][0] in "(["]
    return bool(set(stated) & set(numeric)) and len(units) > len(stated) / 2


def count_footnotes(rows: Sequence[Row], body: Sequence[Row]) -> int:
    """How many of a sheet's last rows are notes, given those rows and some of its data."""
    width = max((_filled(row) for row in body if not _NOTE.match(row[0])), default=0)
    most = 1 if width <= 3 else min(3, width // 2)
    data = [row for row in body if _filled(row) > max(most, 2) and not _NOTE.match(row[0])]
    data = (
        data or [row for row in body if _filled(row) > most and not _NOTE.match(row[0])] or [*body]
    )
    numeric = _numeric_columns(data) if data else []

    def explains(row: Row) -> bool:
        """A symbol or a number, and what it means."""
        words = _filled(row) == 2 == _filled(row[:2]) and not looks_like_number(
            row[1], flagged=True
        )
        return words and len(row[0]) <= 3 and width > 2 and bool(numeric)

    start = len(rows)
    while start and (
        _filled(row := rows[start - 1]) <= most or _NOTE.match(row[0]) or explains(row)
    ):
        start -= 1
    longest = max((len(row[0].split()) for row in data), default=0)
    for n in range(start, len(rows)):
        if not (first := next((cell for cell in rows[n] if cell), "")):
            continue
        after_gap = n > 0 and not any(rows[n - 1])
        if _filled(rows[n]) > most:
            # Only a note with separators in it fills several cells, and it shows that it is one.
            shown = after_gap or ":" in first or first[0] in "#©"
            if not shown or (not after_gap and any(looks_like_number(rows[n][c]) for c in numeric)):
                continue
            if _filled(rows[n]) > _MOST_NOTE_CELLS:
                continue
        words = first.split()
        prose = len(words) > longest + 2 and sum(map(str.islower, words)) > len(words) / 2
        sentence = prose or (after_gap and len(words) > longest)
        alone = width > 1 and first == rows[n][0] and _filled(rows[n]) <= most
        legend = after_gap and _filled(rows[n]) == 1 and any(map(explains, rows[n + 1 : n + 2]))
        if _NOTE.match(first) or (alone and sentence) or legend:
            return len(rows) - n
    return 0
