"""Split delimited text into cells, whatever its separator and line ends."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import polars as pl

from statloom.errors import Unreadable
from statloom.formats.tables.content import check_shape

SEPARATORS = ("\t", ";", "|", ",")
_HEAD_CHARACTERS, _HEAD_ROWS = 2**20, 300
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_END = "\x00end"
_LONE_NUMBER = re.compile(r"[^,]*\d,\d+\D{0,6}")

csv.field_size_limit(2**30)


class Split(NamedTuple):
    """A file's cells, and unless all rows are full, how many each had: 0 for a blank line."""

    cells: pl.DataFrame
    separator: str
    widths: pl.Series | None
    # Whether spaces typed after each separator were taken off, which a bare Polars scan keeps.
    trimmed: bool = False


def _rows_of(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def all_rows(lines: Iterable[str], separator: str, name: str) -> Iterator[list[str]]:
    """The rows of a whole file, unless a stray quotation mark would swallow the last ones."""
    rows = _rows_of(chain(lines, [_END]), separator)
    number, last = 1, next(rows)
    for row in rows:
        yield last
        number, last = number + 1, row
    if last != [_END]:
        raise Unreadable(
            f"In {name}, a quotation mark opens in row {number:,} and never closes. "
            "Close it, or fetch the file again if it was cut short."
        )


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    return _rows_of(io.StringIO(text, newline=""), separator)


def head_rows(text: str, separator: str) -> list[list[str]]:
    rows = list(islice(filter(None, _rows(text[:_HEAD_CHARACTERS], separator)), _HEAD_ROWS))
    return rows[:-1] if len(text) > _HEAD_CHARACTERS and len(rows) > 1 else rows


def find_separator(text: str) -> str:
    """The separator that gives most rows the same width."""
    scores = {}
    for separator in SEPARATORS:
        if separator in text[:_HEAD_CHARACTERS]:
            rows = [row for row in head_rows(text, separator) if "".join(row).strip()]
            widths = Counter(len(row) for row in rows if len(row) > 1)
            if widths and not _is_one_column(rows, separator):
                width, count = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
                stray_quotes = any(cell.count('"') % 2 for cell in rows[len(rows) // 2])
                share = (count + widths.total()) / 2 / len(rows)
                # Commas occur in numbers and prose, so they must fit clearly better to win.
                scores[separator] = (share - 0.2 * stray_quotes - 0.01 * (separator == ","), width)
    best = max(scores, key=lambda separator: scores[separator], default=None)
    if best is not None and scores[best][0] >= 0.3:
        return best
    if _is_spaced(text):
        return " "
    quoted = text.lstrip()[:1] == '"' or '\n"' in text[:_HEAD_CHARACTERS]
    return "," if quoted or "," not in text[:_HEAD_CHARACTERS] else "\t"


def _is_spaced(text: str) -> bool:
    """Columns of mostly numbers with spaces between, and a name over each."""
    header, *rows = [line.split() for line in text[:_HEAD_CHARACTERS].split("\n")[:50]]
    rows = [row for row in rows[:-1] if row]
    cells = [cell for row in rows for cell in row]
    numbers = sum(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", cell) is not None for cell in cells)
    even = len(header) > 2 and all(len(row) == len(header) for row in rows)
    return even and numbers > len(cells) / 2


def _is_one_column(rows: list[list[str]], separator: str) -> bool:
    """One name over numbers with decimal commas."""
    split = [row for row in rows if len(row) > 1]
    return (
        separator == ","
        and len(rows[0]) == 1
        and all(_LONE_NUMBER.fullmatch(",".join(row)) for row in split)
    )


def split_cells(text: str, name: str) -> Split:
    if len(_CONTROL.findall(start := text[:4096])) > 2 + len(start) / 100:
        raise Unreadable(f"{name} is not a table: it holds binary data. Save it as CSV or xlsx.")
    text = text.removeprefix("\ufeff").removesuffix("\x1a")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if text.startswith("```"):  # copied with a code fence
        text = "\n" + text.partition("\n")[2].rstrip().removesuffix("```")
    if declared := re.match(r'"?sep=(.)"?[,;]*\n', text):
        separator, text = declared[1], text[declared.end() - 1 :]
    else:
        separator = find_separator(text)
    width = max(map(len, head_rows(text, separator)), default=0) or 1
    check_shape(name, text.count("\n"), width)
    cells = _split_quickly(text, separator, width)
    if cells is None:
        return _split_forgivingly(text, separator, name)
    typed = cells
    if width > 1 and f"{separator} " in text[:_HEAD_CHARACTERS] and _follow_spaces(cells):
        cells = cells.select(pl.all().str.strip_chars_start(" ").replace("", None))
    widths = _widths(text, separator).head(cells.height) if cells[:, -1].has_nulls() else None
    return Split(cells, separator, widths, cells is not typed and not cells.equals(typed))


def quotes_are_regular(data: bytes, separator: str) -> bool:
    """Whether quotes only ever enclose whole cells, which Polars relies on."""
    if b'"' not in data:
        return True
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    # A doubled quote within a cell counts as one that closes and one that opens.
    opening, closing = quotes[::2], quotes[1::2]
    is_edge = np.zeros(256, bool)
    is_edge[list(f'{separator}"\r\n'.encode())] = True
    outside = (opening[opening > 0] - 1, closing[closing < len(codes) - 1] + 1)
    return len(quotes) % 2 == 0 and all(is_edge[codes[places]].all() for places in outside)


def _split_quickly(text: str, separator: str, width: int) -> pl.DataFrame | None:
    # A first line of full width tells Polars how many cells a row may have.
    data = f"{separator.join(map(str, range(width)))}\n{text}".encode()
    if separator == " " or not separator.isascii() or not quotes_are_regular(data, separator):
        return None
    try:
        return pl.read_csv(data, separator=separator, infer_schema=False, null_values="")
    except pl.exceptions.PolarsError:
        return None


def _follow_spaces(cells: pl.DataFrame) -> bool:
    """Whether the file was typed with a space after each separator."""
    return bool(cells[:_HEAD_ROWS, -1].drop_nulls().str.starts_with(" ").all())


def _widths(text: str, separator: str) -> pl.Series:
    lines = pl.Series([text]).str.replace_all(r'"[^"]*"', "x").str.split("\n").explode()
    return lines.str.count_matches(separator, literal=True) + (lines != "")


def _split_forgivingly(text: str, separator: str, name: str) -> Split:
    rows = list(all_rows(io.StringIO(text, newline=""), separator, name))
    width = max(map(len, rows), default=0) or 1
    check_shape(name, len(rows), width)
    padded = [row + [""] * (width - len(row)) for row in rows]
    cells = pl.DataFrame(padded, schema={str(n): pl.String for n in range(width)}, orient="row")
    widths = pl.Series([len(row) for row in rows], dtype=pl.UInt32)
    return Split(cells.select(pl.all().replace("", None)), separator, widths)
