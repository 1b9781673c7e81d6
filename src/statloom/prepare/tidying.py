"""Write each cell of a column in its plain form, and log those that change."""

import polars as pl

from statloom.prepare.changes import Log
from statloom.prepare.column import ColumnKind, ReadColumn
from statloom.prepare.labels import as_text
from statloom.values.quantities import CONVERTED, OTHER_LABEL, OTHER_UNIT, RANGE


def tidied(cells: pl.Series, kind: ColumnKind, read: ReadColumn, log: Log) -> pl.Series:
    if kind.kind == "constant" and not kind.labels and cells.dtype != pl.String:
        return cells
    values = _plain(read.values)
    emptied = cells.is_not_null() & values.is_null()
    if emptied.any():
        log.add(emptied, kind.name, "emptied", _why_empty(cells, kind, read), cells.cast(pl.String))
    if cells.dtype != pl.String:
        same_kind = cells.dtype.is_numeric() or cells.dtype in (pl.Date, pl.Datetime)
        if same_kind and (kind.kind == "date") == cells.dtype.is_temporal():
            return cells.set(emptied, None) if emptied.any() else cells
        if (as_text(cells) == as_text(values)).all() and not emptied.any():
            return cells
        cells = as_text(cells)
    if kind.kind == "number":
        changed = cells.cast(pl.Float64, strict=False).ne_missing(read.values) & ~emptied
        if changed.any():
            log.add(changed, kind.name, "read as number", _how_read(kind, read), cells, values)
    elif kind.kind == "date":
        written = values.cast(pl.String).str.strip_suffix(".000000")
        log.add(
            cells != written,
            kind.name,
            "read as date",
            "written year first, on its local clock",
            cells,
            written,
        )
    elif kind.kind in ("text", "id") or not kind.labels:
        values = cells.str.strip_chars().set(emptied, None)
        log.add(cells != values, kind.name, "trimmed", "spaces at its ends", cells, values)
    else:
        reason = "another way of writing the same label"
        reason = "the postcode's usual form" if kind.kind == "postcode" else reason
        log.add(cells != values, kind.name, "respelt", reason, cells, values)
    return values


def _plain(values: pl.Series) -> pl.Series:
    """Whole numbers without a decimal point, and dates without a midnight."""
    if values.dtype == pl.Float64 and ((values % 1 == 0) & (values.abs() < 2**53)).all():
        return values.cast(pl.Int64)
    if values.dtype == pl.Datetime and (values == values.dt.truncate("1d")).all():
        return values.cast(pl.Date)
    return values


def _why_empty(cells: pl.Series, kind: ColumnKind, read: ReadColumn) -> pl.Series:
    flags = pl.lit(read.flags, pl.String)
    number = as_text(cells).cast(pl.Float64, strict=False)
    return pl.select(
        pl.when(read.unexplained)
        .then(pl.lit(f"not a {kind.kind}"))
        .when(flags == OTHER_UNIT)
        .then(pl.lit(f"its unit cannot be converted to {kind.unit or 'a plain number'}"))
        .when(flags == OTHER_LABEL)
        .then(pl.lit("labelled unlike the rest, so it may measure something else"))
        .when(number.is_in(list(kind.sentinels)))
        .then(pl.lit("a code for a missing value"))
        .otherwise(pl.lit("a way of writing that the value is missing"))
    ).to_series()


def _how_read(kind: ColumnKind, read: ReadColumn) -> pl.Series | str:
    usual = f"a number in {kind.unit}" if kind.unit else "a number written as text"
    reasons = {RANGE: "the middle of a range", CONVERTED: f"converted to {kind.unit}"}
    return usual if read.flags is None else read.flags.replace_strict(reasons, default=usual)
