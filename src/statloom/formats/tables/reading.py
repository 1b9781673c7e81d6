"""Tell a table's format from its content, and read it."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from statloom.errors import Unreadable, listing
from statloom.formats.tables import arff, delimited, frames, workbook
from statloom.formats.tables.content import opened, read_bytes
from statloom.formats.tables.encoding import Decoded, decode
from statloom.formats.tables.grid import Grid
from statloom.formats.tables.table import Table, column_names
from statloom.values.evidence import with_evidence
from statloom.values.notation import Notation

TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".psv"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".arff"),
)
_OTHER_FORMATS = {
    "a web page or XML": ("<!doctype", "<html", "<?xml"),
    "JSON": ('{"', '[{"', "[{\n", "{\n", "[\n", "{\r", "[\r"),
    "a PDF document": ("%pdf",),
}


def read_table(
    source: Any,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    keep_empty: bool = False,
) -> Table:
    """Read a file or a frame. With `keep_empty`, a row of empty cells stays a row."""
    notation = Notation(decimal, date_order)
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        return _typed_table(frames.from_frame(source), "the table", notation)
    path = Path(source)
    if path.is_file():
        with opened(path) as file:
            if file.read(4) == frames.PARQUET_MARK and path.suffix != ".gz":
                return _typed_table(frames.read_parquet(path, path.name), path.name, notation)
    data = read_bytes(path)
    if data[:4] == frames.PARQUET_MARK:
        return _typed_table(frames.read_parquet(data, path.name), path.name, notation)
    if workbook.is_workbook(data):
        return _main_table(_sheets(data, path.name, sheet, notation), path.name, keep_empty)
    decoded = decode(data, path.name, encoding)
    del data
    if arff.is_arff(decoded.text):
        table = _typed_table(arff.read_arff(decoded.text, path.name), path.name, notation)
        return replace(table, notes=decoded.notes)
    table = _text_grid(decoded, path.name, notation).table(keep_empty=keep_empty)
    if "'" not in decoded.text:
        return table
    names = column_names(unguarded(pl.Series(table.frame.columns, dtype=pl.String)))
    columns = [
        unguarded(cells).rename(name) for cells, name in zip(table.frame, names, strict=True)
    ]
    return replace(table, frame=pl.DataFrame(columns))


def read_grids(
    path: str | Path,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
    data: bytes | None = None,
) -> list[Grid]:
    """The cells of a text file, or of each sheet of a workbook. `data` stands for its content."""
    path, notation = Path(path), Notation(decimal, date_order)
    data = read_bytes(path) if data is None else data
    if workbook.is_workbook(data):
        return list(_sheets(data, path.name, sheet, notation))
    return [_text_grid(decode(data, path.name, encoding), path.name, notation)]


def _typed_table(frame: pl.DataFrame, name: str, notation: Notation) -> Table:
    return Table(frame, name, with_evidence(notation, frame))


def _text_grid(decoded: Decoded, name: str, notation: Notation) -> Grid:
    start = decoded.text[:200].lstrip().lower()
    for what, openings in _OTHER_FORMATS.items():
        if start.startswith(openings):
            raise Unreadable(f"{name} is {what}, not a table. Give CSV, xlsx, Parquet or ARFF.")
    cells, separator, widths, _ = delimited.split_cells(decoded.text, name)
    notation = with_evidence(replace(notation, separator=separator), cells)
    return Grid("", cells, notation, name, widths, notes=decoded.notes)


def _sheets(data: bytes, name: str, sheet: str | None, notation: Notation) -> Iterator[Grid]:
    for title, cells, hidden in workbook.read_sheets(
        data, name, sheet, notation.decimal == "comma"
    ):
        yield Grid(
            title,
            cells,
            with_evidence(replace(notation, workbook=True), cells),
            name,
            hidden=hidden,
        )


def _main_table(grids: Iterable[Grid], name: str, keep_empty: bool) -> Table:
    """The first sheet, unless it is a cover: one with under a fifth of the fullest's cells."""
    sheets = list(grids)
    sheets = [grid for grid in sheets if not grid.hidden] or sheets
    sizes = [sum(column.count() for column in grid.cells) for grid in sheets]
    if not any(sizes):
        raise Unreadable(f"{name} is empty. Give a table with a header and rows.")
    chosen = next(g for g, size in zip(sheets, sizes, strict=True) if size >= max(sizes) / 5)
    table = chosen.table(keep_empty=keep_empty)
    others = [g.name for g, size in zip(sheets, sizes, strict=True) if size and g is not chosen]
    if not others:
        return table
    note = f"Read the sheet {chosen.name!r}. Choose another with --sheet: {listing(others)}."
    return replace(table, notes=(note, *table.notes))


def unguarded(cells: pl.Series) -> pl.Series:
    """Take off the apostrophe that keeps text in a CSV file from becoming a formula."""
    if not cells.str.starts_with("'").any():
        return cells
    return cells.str.replace(r"^'(\s*[-=+@])", "${1}")
