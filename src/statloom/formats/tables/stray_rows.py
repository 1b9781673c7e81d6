"""Find the rows of text cells that are not data, and say which they were."""

import polars as pl

from statloom.errors import listing
from statloom.formats.tables.layout import count_footnotes

SAMPLE_ROWS = 200
REPEATED = "Rows that repeat the header were skipped"


def texts(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell.strip() if cell else "" for cell in row] for row in cells.iter_rows()]


def lines(rows: list[list[str]]) -> tuple[str, ...]:
    return tuple(" ".join(filter(None, row)) for row in rows if any(row))


def empty_rows(cells: pl.DataFrame) -> pl.Series:
    return _all_alike(cells, [""] * cells.width)


def repeats(body: pl.DataFrame, header: list[str]) -> pl.Series:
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


def footnotes(
    body: pl.DataFrame, empty: pl.Series, sample: list[list[str]]
) -> tuple[int, tuple[str, ...]]:
    """How many rows come before the footnotes, and their text."""
    last = len(empty) - ((~empty).reverse().arg_max() or 0)
    tail = texts(body[max(0, last - SAMPLE_ROWS) : last])
    count = count_footnotes(tail, sample)
    return last - count if count else len(empty), lines(tail[len(tail) - count :])


def note_text(where: str, text: tuple[str, ...]) -> list[str]:
    shown = listing((repr(line[:60]) for line in text), most=3)
    return [f"Text {where} is not data: {shown}."] if text else []


def note_rows(what: str, numbers: pl.Series, marked: pl.Series) -> list[str]:
    return [f"{what}: {listing(numbers.filter(marked), most=5)}."] if marked.any() else []
