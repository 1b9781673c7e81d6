"""Read a described table's cells, as its dialect and datatypes say."""

import re
from dataclasses import replace
from urllib.parse import unquote

import polars as pl

from statloom.cubes.names import slug
from statloom.errors import Unreadable, listing
from statloom.formats import roles
from statloom.formats.csvw.metadata import Column, Table
from statloom.formats.observed import respelled_numbers, ungrouped_years
from statloom.formats.source import ReadOptions
from statloom.formats.tables import read_grids
from statloom.values import Notation

_NUMBERS = re.compile(r"number|decimal|double|float|long|short|byte|.*[iI]nt(eger)?")
_DATE_FIELDS = {"yyyy": "%Y", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"}


def read_cells(table: Table, options: ReadOptions) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A text column for each of the schema's, by name, and notes on rows that were not data."""
    columns = [column for column in table.columns if not column.virtual]
    if len({column.name for column in columns}) < len(columns):
        raise ValueError(f"two columns of {table.path.name} have the same name")
    dialect = table.dialect
    encoding = options.encoding or dialect.get("encoding")
    grid = read_grids(table.path, **replace(options, encoding=encoding).writing)[0]
    notation = grid.notation
    if notation.separator == dialect.get("delimiter", ","):
        # The file is as its publisher described it, so the standard's decimal point holds.
        notation = replace(notation, separator=",", likely_decimal="point")
    headers = int(dialect.get("headerRowCount", dialect.get("header", True)))
    skipped = int(dialect.get("skipRows", 0))
    notes: tuple[str, ...] = ()
    if headers:
        found = grid.table(
            skipped + headers - 1 if skipped or headers > 1 else _header(grid.head(), columns)
        )
        frame, notes = found.frame, found.notes
    else:
        frame = grid.cells[skipped:]
    if prefix := dialect.get("commentPrefix"):
        frame = frame.filter(~frame[:, 0].str.starts_with(prefix).fill_null(False))
    frame = frame[:, int(dialect.get("skipColumns", 0)) :]
    if not columns:
        return frame, notes
    sources = _matched(frame, columns, table, by_title=bool(headers))
    typed = [_typed(cells, c, notation) for cells, c in zip(sources, columns, strict=True)]
    return pl.DataFrame(typed), notes


def _spellings(column: Column) -> set[str]:
    return {slug(title) for title in (*column.titles, unquote(column.name))}


def _header(rows: list[list[str]], columns: list[Column]) -> int | None:
    known = {spelling for column in columns for spelling in _spellings(column)} - {""}
    scores = [len(known & set(map(slug, row))) for row in rows]
    return scores.index(max(scores)) if any(scores) else None


def _matched(
    frame: pl.DataFrame, columns: list[Column], table: Table, *, by_title: bool
) -> list[pl.Series]:
    """The file's columns in the schema's order: by title where all match, else by position."""
    named = {slug(name): name for name in frame.columns}
    found = [next((named[s] for s in sorted(_spellings(c)) if s in named), None) for c in columns]
    if by_title and all(found) and len(set(found)) == len(found):
        return [frame[str(name)] for name in found]
    misplaced = any(
        name not in (None, there) for name, there in zip(found, frame.columns, strict=False)
    )
    if frame.width != len(columns) or (by_title and misplaced):
        raise Unreadable(
            f"{table.path.name} has the columns {listing(frame.columns)}, but its description "
            f"expects {listing((*c.titles, c.name)[0] for c in columns)}. Download both again."
        )
    return frame.get_columns()


def _typed(cells: pl.Series, column: Column, notation: Notation) -> pl.Series:
    given = column.properties
    cells = cells.str.strip_chars().fill_null("").alias(column.name)
    if given.get("default"):
        cells = cells.replace("", str(given["default"]))
    nulls = given.get("null", "")
    cells = cells.set(cells.is_in(["", *([nulls] if isinstance(nulls, str) else nulls)]), None)
    datatype = given.get("datatype") or "string"
    datatype = {"base": datatype} if isinstance(datatype, str) else datatype
    base, pattern = datatype.get("base", "string"), datatype.get("format")
    if base == "gYear" or any(map(roles.is_period_name, (column.name, *column.titles))):
        cells = ungrouped_years(cells)
    if _NUMBERS.fullmatch(base):
        return _numbers(cells, pattern if isinstance(pattern, dict) else {}, notation)
    if base == "date" and isinstance(pattern, str):
        layout = re.sub("|".join(_DATE_FIELDS), lambda field: _DATE_FIELDS[field[0]], pattern)
        if re.fullmatch(r"(%[Ymd][-/. ]?){3}", layout):
            return cells.str.to_date(layout, strict=False).cast(pl.String).fill_null(cells)
    return cells


def _numbers(cells: pl.Series, pattern: dict[str, str], notation: Notation) -> pl.Series:
    if group := pattern.get("groupChar"):
        cells = cells.str.replace_all(group, "", literal=True)
    if point := pattern.get("decimalChar"):
        return cells.str.replace(point, ".", literal=True)
    return respelled_numbers(cells, notation)
