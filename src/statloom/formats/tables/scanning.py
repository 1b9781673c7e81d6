"""Open a tidy file lazily, so that it need not fit in memory."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from statloom.formats.tables import delimited, frames, workbook
from statloom.formats.tables.content import opened
from statloom.formats.tables.encoding import decode
from statloom.formats.tables.grid import Grid
from statloom.formats.tables.table import column_names
from statloom.values.evidence import with_evidence
from statloom.values.notation import Notation

_HEAD_BYTES, _HEAD_ROWS = 2**17, 1000


@dataclass(frozen=True)
class Scan:
    """A lazy table and its first rows. Cells of a text file are text."""

    frame: pl.LazyFrame
    head: pl.DataFrame
    notation: Notation


def scan_table(
    path: str | Path,
    *,
    decimal: str | None = None,
    date_order: str | None = None,
    encoding: str | None = None,
) -> Scan | None:
    """Scan Parquet, or UTF-8 text whose first line is its header. Otherwise return None."""
    path = Path(path)
    with opened(path) as file:
        start = file.read(_HEAD_BYTES)
    try:
        if start[:4] == frames.PARQUET_MARK:
            lazy = pl.scan_parquet(path, glob=False)
            head = lazy.head(_HEAD_ROWS).collect()
            return Scan(lazy, head, with_evidence(Notation(decimal, date_order), head))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        return None
    start = start[: start.rfind(b"\n") + 1].removeprefix(b"\xef\xbb\xbf")
    if not start or workbook.is_workbook(start) or b"\x00" in start:
        return None
    text = decode(start, path.name, encoding).text
    if text.encode() != start:
        return None
    while text.count('"') % 2:  # the sample ends within a quoted cell
        text = text[: text.rfind("\n", 0, text.rfind('"')) + 1]
    if not text.strip() or not delimited.quotes_are_regular(text, delimited.find_separator(text)):
        return None
    cells, separator, *_ = delimited.split_cells(text, path.name)
    notation = with_evidence(Notation(decimal, date_order, separator=separator), cells)
    if not any(cells.row(0)):
        return None
    table = Grid("", cells, notation, path.name).table()
    names = column_names(cells.row(0))
    if table.notes or table.frame.columns != names:
        return None
    lazy = pl.scan_csv(
        path, separator=separator, infer_schema=False, new_columns=names, null_values="", glob=False
    )
    return Scan(lazy, table.frame, notation)
