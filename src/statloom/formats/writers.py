"""Write a frame whole or not at all, so that its text never becomes a formula."""

import gzip
import io
import json
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from statloom.errors import BadOption, TooLarge
from statloom.files import replacing

SUFFIXES = (".csv", ".tsv", ".txt", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_ROWS_AT_A_TIME = 250_000
_FORMULA = r"^\s*[-=+@]"
# Signed numbers with their units, and dashes alone, calculate nothing.
_HARMLESS = (
    r"^\s*(?:[-+]\p{Sc}?[0-9.,' ]*[0-9](?:[eE][-+]?[0-9]+)? ?[\p{L}\p{Sc}%²°]*"
    r"|[-+]+|[=@]|[-+](?i:inf))\s*$"
)


def check_writable(path: str | Path) -> str:
    """The file's format, so that a job can refuse a wrong name before it starts work."""
    for suffix in SUFFIXES:
        if Path(path).name.lower().endswith(suffix):
            return suffix
    raise BadOption(f"Cannot tell how to write {path}. End its name in {', '.join(SUFFIXES)}.")


def write_frame(frame: pl.DataFrame | pl.LazyFrame, path: str | Path) -> None:
    """A lazy frame is written in pieces, so it need not fit in memory."""
    suffix = check_writable(path)
    with replacing(Path(path)) as scratch:
        if suffix == ".parquet":
            frame.lazy().sink_parquet(scratch)
        elif suffix == ".xlsx":
            rows = frame.lazy().head(_SHEET_ROWS + 1).collect()
            scratch.write_bytes(_workbook(pl.DataFrame([as_flat(column) for column in rows])))
        else:
            with scratch.open("wb") as file:
                if suffix.endswith(".gz"):
                    with gzip.GzipFile("", "wb", 4, file, mtime=0) as packed:
                        packed.writelines(_text(frame, suffix))
                else:
                    file.writelines(_text(frame, suffix))


def as_flat(column: pl.Series) -> pl.Series:
    """A column of a type that a cell can hold."""
    dtype = column.dtype
    if dtype in (pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        cells = [
            json.dumps(cell, default=str, ensure_ascii=False) if dtype.is_nested() else str(cell)
            for cell in column.to_list()
        ]
        return pl.Series(column.name, cells, pl.String).set(column.is_null(), None)
    return column


def _guarded(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String or not (risky := cells.str.contains(_FORMULA)).any():
        return cells
    risky = (risky & ~cells.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + cells).zip_with(risky, cells).rename(cells.name)


def _text(frame: pl.DataFrame | pl.LazyFrame, suffix: str) -> Iterator[bytes]:
    separator = "\t" if suffix.startswith(".tsv") else ","
    schema = frame.collect_schema()
    names = _guarded(pl.Series(schema.names(), dtype=pl.String))
    yield pl.DataFrame(schema=names.to_list()).write_csv(separator=separator).encode()
    zoned = any(getattr(dtype, "time_zone", None) for dtype in schema.dtypes())
    times = None if zoned else "%Y-%m-%d %H:%M:%S%.f"
    if isinstance(frame, pl.DataFrame):
        pieces = frame.iter_slices(_ROWS_AT_A_TIME)
    else:
        pieces = frame.collect_batches(chunk_size=_ROWS_AT_A_TIME)
    for piece in pieces:
        safe, text = pl.DataFrame([_guarded(as_flat(column)) for column in piece]), io.BytesIO()
        safe.write_csv(text, include_header=False, separator=separator, datetime_format=times)
        yield text.getvalue()


def _workbook(frame: pl.DataFrame) -> bytes:
    import xlsxwriter

    longest = [c.str.len_chars().max() or 0 for c in frame if c.dtype == pl.String]
    if (
        frame.height > _SHEET_ROWS
        or frame.width > _SHEET_COLUMNS
        or any(length > _CELL_CHARACTERS for length in longest)  # type: ignore[operator]
    ):
        raise TooLarge(
            f"A sheet holds {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
            f"{_CELL_CHARACTERS:,} characters in a cell. Write CSV or Parquet instead."
        )
    settings = {"constant_memory": True, "nan_inf_to_errors": True, "remove_timezone": True}
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed, settings) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        shown = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
        styles, writers, columns = [], [], []
        for place, column in enumerate(map(_numbers_as_numbers, frame)):
            pattern = shown.get(column.dtype.base_type())
            styles.append(book.add_format({"num_format": pattern}) if pattern else None)
            writers.append(sheet.write_string if column.dtype == pl.String else sheet.write)
            columns.append(column)
            sheet.set_column(
                place, place, min(40, max(len(pattern or ""), len(column.name), 9) + 2)
            )
            sheet.write_string(0, place, column.name, bold)
        for number, row in enumerate(pl.DataFrame(columns).iter_rows(), 1):
            for place, cell in enumerate(row):
                if cell is not None:
                    writers[place](number, place, cell, styles[place])
    return packed.getvalue()


def _numbers_as_numbers(column: pl.Series) -> pl.Series:
    """Let a spreadsheet add up plain numbers, but keep codes and long ids as text."""
    if column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 1e15).any():
        return column.cast(pl.String)
    plain = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*[1-9]|\.0)?$"
    if column.dtype == pl.String and column.str.contains(plain).all():
        return column.cast(pl.Float64)
    return column
