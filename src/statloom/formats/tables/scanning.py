"""Open a file lazily, so that it need not fit in memory."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

import polars as pl

from statloom.formats.tables import delimited, frames, workbook
from statloom.formats.tables.content import opened
from statloom.formats.tables.encoding import decode, decoding, guess_notes, likely_encoding
from statloom.formats.tables.grid import Grid
from statloom.formats.tables.table import column_names
from statloom.progress import Progress
from statloom.values.evidence import with_evidence
from statloom.values.notation import Notation

_ROWS_COPIED_AT_A_TIME = 500_000
_HEAD_BYTES, _HEAD_ROWS = 2**17, 1000


@dataclass(frozen=True)
class Scan:
    """A lazy table and its first rows. Cells of a text file are text, and its top is a grid."""

    frame: pl.LazyFrame
    head: pl.DataFrame
    notation: Notation
    top: Grid | None = None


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
    except pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError:
        return None
    start = start[: start.rfind(b"\n") + 1].removeprefix(b"\xef\xbb\xbf")
    if not start or workbook.is_workbook(start) or b"\x00" in start:
        return None
    text = decode(start, path.name, encoding).text
    if text.encode() != start:
        return None
    text = _whole_rows(text)
    if not text.strip():
        return None
    cells, separator, _, trimmed = delimited.split_cells(text, path.name)
    if separator == " " or trimmed or not delimited.quotes_are_regular(text.encode(), separator):
        return None
    notation = with_evidence(Notation(decimal, date_order, separator=separator), cells)
    if not any(cells.row(0)):
        return None
    top = Grid("", cells, notation, path.name)
    table = top.table()
    names = column_names(cells.row(0))
    if table.notes or table.frame.columns != names:
        return None
    lazy = pl.scan_csv(
        path, separator=separator, infer_schema=False, new_columns=names, null_values="", glob=False
    )
    return Scan(lazy, table.frame, notation, top)


@dataclass(frozen=True)
class LongText:
    """A text file of any size and encoding, and its first rows."""

    path: Path
    encoding: str
    head: Grid

    def scan_copy(
        self, copy: Path, skipped: int, names: list[str], progress: Progress
    ) -> pl.LazyFrame:
        """The first columns of the rows after those skipped, from a copy that Polars can read."""
        ruler = [str(n) for n in range(self.head.cells.width)]
        with (
            _as_text(self.path, self.encoding) as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            every = delimited.all_rows(source, self.head.separator or ",", self.path.name)
            rows = islice(every, skipped, None)
            writer, done = csv.writer(target), 0
            writer.writerow(ruler)
            for row in rows:
                writer.writerow(row)
                writer.writerows(islice(rows, _ROWS_COPIED_AT_A_TIME - 1))
                done += _ROWS_COPIED_AT_A_TIME
                progress(f"Preparing {self.path.name}", done, None)
        cells = pl.scan_csv(copy, infer_schema=False, null_values="", glob=False)
        return cells.select(pl.col(n).alias(name) for n, name in zip(ruler, names, strict=False))


def open_text(
    path: Path, *, decimal: str | None, date_order: str | None, encoding: str | None
) -> LongText | None:
    """None for a workbook or Parquet."""
    with opened(path) as file:
        sample = file.read(_HEAD_BYTES)
        if workbook.is_workbook(sample) or sample[:4] == frames.PARQUET_MARK:
            return None
        # Only lines with more than ASCII in them say anything of the encoding.
        sample += file.readline(_HEAD_BYTES)
        while sample.isascii() and b"\0" not in sample and (more := file.read(2**20)):
            sample = more + file.readline(_HEAD_BYTES)
    chosen = encoding or likely_encoding(sample)
    with _as_text(path, chosen) as source:
        text = _whole_rows("".join(islice(source, _HEAD_ROWS)))
    notes = () if encoding else guess_notes(path.name, chosen, sample.decode(chosen, "ignore"))
    cells, separator, widths, _ = delimited.split_cells(text, path.name)
    notation = with_evidence(Notation(decimal, date_order, separator=separator), cells)
    return LongText(path, chosen, Grid("", cells, notation, path.name, widths, notes=notes))


@contextmanager
def _as_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    with opened(path) as file, decoding(path.name, encoding):
        yield io.TextIOWrapper(file, encoding)


def _whole_rows(text: str) -> str:
    """A sample without the row in whose quoted cell it ends."""
    while text.count('"') % 2:
        text = text[: text.rfind("\n", 0, text.rfind('"')) + 1]
    return text
