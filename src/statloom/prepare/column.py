"""What a column holds, as data that can be stored and applied to new rows."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

import polars as pl

from statloom.knowledge import facts
from statloom.prepare.labels import as_text, read_labels
from statloom.values import Notation, parse_dates, parse_quantities
from statloom.values.dates import from_serials

Kind = Literal["number", "category", "postcode", "date", "text", "id", "constant"]


@dataclass(frozen=True)
class ReadColumn:
    """Typed values. `unread` marks cells that hold something else; `flags` say what was done."""

    values: pl.Series
    unread: pl.Series | None = None
    flags: pl.Series | None = None
    notes: tuple[str, ...] = ()

    @property
    def unexplained(self) -> pl.Series:
        """Unread cells, but for sound numbers in another unit or with another label."""
        if self.unread is None:
            return pl.repeat(False, len(self.values), eager=True)
        return self.unread if self.flags is None else self.unread & self.flags.is_null()


@dataclass(frozen=True)
class ColumnKind:
    name: str
    kind: Kind
    reason: str = ""
    unit: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    sentinels: tuple[float, ...] = ()
    markers: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    # The source listed its labels, so those are never missing markers.
    declared: bool = False

    def read(self, cells: pl.Series, notation: Notation) -> ReadColumn:
        """Read cells of this column. Where they leave a doubt, the first table settles it."""
        cells = cells.rename(self.name)
        notation = replace(
            notation,
            likely_decimal=notation.likely_decimal or self.decimal,
            likely_date_order=notation.likely_date_order or self.date_order,
        )
        if self.kind == "number":
            return self._numbers(cells if cells.dtype.is_numeric() else as_text(cells), notation)
        if self.kind == "date":
            cells = cells if cells.dtype in (pl.Date, pl.Datetime) else from_serials(as_text(cells))
            dates = parse_dates(cells, notation, months=True)
            values = dates.values.cast(pl.Datetime("us"))
            if cells.dtype == pl.String and any(
                word in self.name.lower() for word in facts("columns")["birth"]
            ):
                # The 61 of a date of birth is not 2061.
                unborn = (values > datetime.now()) & ~cells.str.contains("[0-9]{4}")
                values = values.dt.offset_by("-100y").zip_with(unborn.fill_null(False), values)
            return ReadColumn(values, dates.unread)
        text = as_text(cells)
        if self.declared and text.drop_nulls().is_in(list(self.labels)).all():
            return ReadColumn(text)
        postcode = self.kind == "postcode"
        labels = read_labels(text, self.markers, self.labels, postcode=postcode)
        if self.kind == "id":
            labels = labels.str.replace(r"^([0-9]+)\.0$", "${1}")
        if self.declared:
            labels = text.zip_with(text.is_in(list(self.labels)).fill_null(False), labels)
        return ReadColumn(labels)

    def _numbers(self, cells: pl.Series, notation: Notation) -> ReadColumn:
        read = parse_quantities(cells, notation, unit=self.unit)
        values, notes = read.values.rename(self.name), read.notes
        if self.sentinels and (coded := values.is_in(list(self.sentinels)).fill_null(False)).any():
            values = values.set(coded, None)
            codes = " and ".join(f"{code:.0f}" for code in self.sentinels)
            notes += (
                f"In {self.name!r}, {codes} lies far from all other values, and was taken as a "
                f"code for missing ({coded.sum():,} of {len(cells):,} rows).",
            )
        return ReadColumn(values, read.unread, read.flags, notes)
