"""Open a large table by what its first and last rows show, without a look at every line.

Whatever would then differ from a careful reading is left to that reading.
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import polars as pl

from statloom.cubes.names import file_stem
from statloom.formats.source import ReadOptions
from statloom.formats.tables import Table
from statloom.formats.tables.scanning import Scan, open_text, scan_table
from statloom.formats.tables.survey import is_tidy, survey
from statloom.formats.tabular.heading import headed_sheet
from statloom.formats.tabular.portal_slice import slice_plan
from statloom.formats.tabular.row_labels import is_laid_out, unmarking
from statloom.formats.tabular.sheet import Sheet

# Past this size on disk a file is read in pieces. Compressed files count ten times.
STREAMED_BYTES = 200_000_000
SCANNED_BYTES = 2_000_000


def scanned_sheet(path: Path, options: ReadOptions) -> Sheet | None:
    """None for a file that is small, or that can only be read whole."""
    size = path.stat().st_size * (1 if path.suffix.lower() in (".csv", ".tsv", ".txt") else 10)
    if size < SCANNED_BYTES:
        return None
    sheet = _as_it_is(path, options, size)
    if sheet is None and size > STREAMED_BYTES and options.scratch:
        return _through_a_tidy_copy(path, options, size)
    return sheet


def _as_it_is(path: Path, options: ReadOptions, size: int) -> Sheet | None:
    if (scan := scan_table(path, **options.writing)) is None:
        return None
    if scan.top is None:
        top = Sheet(Table(scan.head, path.name, scan.notation), names=("", file_stem(path)))
        return _filled(top, scan, size)
    top = headed_sheet(scan.top)
    return _filled(top, scan, size) if top.table.frame.equals(scan.head) else None


def _through_a_tidy_copy(path: Path, options: ReadOptions, size: int) -> Sheet | None:
    """The first rows show the title and header, and the rest is copied as plain UTF-8."""
    if (text := open_text(path, **options.writing)) is None:
        return None
    top = headed_sheet(text.head)
    start = top.table.frame
    if start.is_empty() or is_laid_out(start, top.written) or slice_plan(text.head):
        return None
    skipped = top.table.rows[0] - 1
    if start.row(0) != text.head.cells.row(skipped)[: start.width]:
        return None
    copy = Path(tempfile.mkdtemp(dir=options.scratch), "tidy.csv")
    rows = text.scan_copy(copy, skipped, start.columns, options.progress)
    top = replace(top, table=replace(top.table, notes=text.head.notes))
    return _filled(top, Scan(rows, start, text.head.notation, text.head), size)


def _filled(top: Sheet, scan: Scan, size: int) -> Sheet | None:
    """The sheet of the first rows, with all the rest."""
    is_text = scan.top is not None
    if scan.head.is_empty():
        return None
    table, rows = replace(top.table, footnotes=(), source_rows=None), None
    try:
        if size > STREAMED_BYTES:
            seen = survey(scan, size, top.table.rows[0])
            notes, rows = table.notes + seen.notes, seen.rows
            table = replace(table, frame=seen.sample, footnotes=seen.footnotes, notes=notes)
        else:
            table = replace(table, frame=scan.frame.collect(engine="streaming"))
            if is_text and not is_tidy(table.frame):
                return None
    except pl.exceptions.PolarsError:
        return None
    if is_text and is_laid_out(table.frame, top.written):
        return None
    sheet = Sheet(table.flat(), rows, top.written, top.preamble, top.names)
    return _without_marks(sheet) if is_text else sheet


def _without_marks(sheet: Sheet) -> Sheet:
    table = sheet.table
    if not (plain := unmarking(sheet.frame, sheet.sample, table.footnotes)):
        return sheet
    rows = None if sheet.lazy is None else sheet.lazy.with_columns(plain)
    table = replace(table, frame=table.frame.with_columns(plain))
    return Sheet(table, rows, sheet.written, sheet.preamble, sheet.names)
