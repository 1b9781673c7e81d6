"""Open a large table without looking at each line for titles and footnotes."""

import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

from statloom.cubes.names import file_stem
from statloom.formats.source import ReadOptions
from statloom.formats.tables import Table
from statloom.formats.tables.scanning import Scan, open_text, scan_table
from statloom.formats.tabular.heading import sheet_of
from statloom.formats.tabular.sheet import Sheet, few_rows

# Past this size on disk a file is read in pieces. Compressed files count ten times.
STREAMED_BYTES = 200_000_000
SCANNED_BYTES = 2_000_000
SAMPLED_ROWS = 50_000
_USUAL_ROW_BYTES = 50


def scanned_sheet(path: Path, options: ReadOptions) -> Sheet | None:
    """None for a file that is small, or that can only be read whole."""
    size = path.stat().st_size * (1 if path.suffix.lower() in (".csv", ".tsv", ".txt") else 10)
    if size < SCANNED_BYTES:
        return None
    sheet = _sheet(path, scan_table(path, **options.writing), size)
    if sheet is None and size > STREAMED_BYTES and options.scratch:
        return _through_a_tidy_copy(path, options, size)
    return sheet


def _sheet(path: Path, scan: Scan | None, size: int) -> Sheet | None:
    if scan is None:
        return None
    streamed, rows = size > STREAMED_BYTES, scan.frame
    first = scan.head.to_series()
    if streamed and first.dtype == pl.String:
        rows = rows.filter(pl.col(first.name).ne_missing(first.name))  # files pasted together
    try:
        frame = (_sampled(rows, size) if streamed else rows).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    if not streamed and frame.schema == scan.head.schema and _is_untidy(frame):
        return None
    table = Table(frame, path.name, scan.notation).flat()
    return Sheet(table, rows if streamed else None, names=("", file_stem(path)))


def _through_a_tidy_copy(path: Path, options: ReadOptions, size: int) -> Sheet | None:
    """The first rows show the title and header, and the rest is copied as plain UTF-8."""
    if (text := open_text(path, **options.writing)) is None:
        return None
    top = sheet_of(text.head)
    start = top.table.frame.head(1)
    if start.is_empty():
        return None
    skipped = top.table.rows[0] - 1
    if start.row(0) != text.head.cells.row(skipped)[: start.width]:
        return None
    copy = Path(tempfile.mkdtemp(dir=options.scratch), "tidy.csv")
    rows = text.scan_copy(copy, skipped, start.columns, options.progress)
    sheet = _sheet(path, Scan(rows, start, text.head.notation), size)
    return sheet and Sheet(
        replace(sheet.table, notes=text.head.notes),
        sheet.lazy,
        top.written,
        top.preamble,
        top.names,
    )


def _sampled(frame: pl.LazyFrame, size: int) -> pl.LazyFrame:
    """The first rows and about as many from the rest, which in a sorted file look different."""
    row, step = pl.col("\0").cast(pl.UInt64), size // (_USUAL_ROW_BYTES * SAMPLED_ROWS) + 1
    scattered = row * 2_654_435_761 % 2**32 % step == 0
    return few_rows(frame.with_row_index("\0"), (row < SAMPLED_ROWS) | scattered).drop("\0")


def _is_untidy(frame: pl.DataFrame) -> bool:
    """Whether a text file ends in a footnote, or has its header again further down."""
    first = frame.to_series()
    short = sum(cell is not None for cell in frame.row(-1)) <= frame.width / 2
    return first.dtype == pl.String and (short or bool((first == first.name).any()))
