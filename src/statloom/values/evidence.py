"""Let a table's clear columns settle its doubtful ones."""

from dataclasses import replace

import polars as pl

from statloom.values.dates import order_shown
from statloom.values.digits import DIGITS, decimal_shown
from statloom.values.notation import Notation

_MOST_CELLS = 20_000
_LONE_NUMBER = rf"^\s*(?:[-+−\p{{Sc}}] ?)*({DIGITS}) ?[%\p{{Sc}}\p{{L}}²]{{0,4}}\s*$"


def with_evidence(notation: Notation, frame: pl.DataFrame) -> Notation:
    """Add the decimal mark and the date order that a sample of the text cells shows."""
    text = frame.select(pl.col(pl.String))
    if text.is_empty():
        return notation
    sample = text.gather_every(1 + text.height * text.width // _MOST_CELLS)
    cells = pl.concat(sample.get_columns())
    cells = cells.filter(cells.str.contains(r"[-/.,][0-9]")).unique()
    if notation.workbook:
        cells = cells.filter(cells.cast(pl.Float64, strict=False).is_null())
    numbers = cells.filter(cells.str.contains(r"[.,][0-9]"))
    return replace(
        notation,
        likely_decimal=decimal_shown(numbers.str.extract(_LONE_NUMBER).drop_nulls()),
        likely_date_order=order_shown(cells.filter(cells.str.contains(r"[-/.][0-9]+[-/.]"))),
    )
