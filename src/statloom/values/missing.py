"""Recognise the many spellings of "no value".

>>> cells = pl.Series(["NA", "n/a", " ", "7"])
>>> is_missing(cells).to_list(), is_missing(cells, codes=True).to_list()
([True, True, True, False], [False, True, True, False])
"""

import re
from functools import cache

import polars as pl

from statloom.knowledge import facts

_CODED = re.compile(r": ?[a-z]+|\[[a-z]\]|\([A-Z]{1,2}\)")


def marks_missing(text: pl.Expr, *, codes: bool = False) -> pl.Expr:
    markers = facts("notation")["missing"]
    spellings = markers["always"] + ([] if codes else markers["among_numbers"])
    return text.str.strip_chars().str.to_lowercase().is_in(spellings).fill_null(True)


def is_marker(cell: str) -> bool:
    """Whether one cell among numbers says that there is none, as `..`, `[c]` and `: z` do."""
    return cell.lower() in _markers() or bool(_CODED.fullmatch(cell))


@cache
def _markers() -> frozenset[str]:
    markers = facts("notation")["missing"]
    return frozenset(markers["always"] + markers["among_numbers"])


def is_missing(cells: pl.Series, *, codes: bool = False) -> pl.Series:
    """Which cells hold no value. Among `codes`, NA is Namibia and None is an answer."""
    if cells.dtype.is_float():
        return ~cells.is_finite().fill_null(False)
    if cells.dtype != pl.String:
        return cells.is_null()
    found = cells.to_frame("cell").select(marks_missing(pl.col("cell"), codes=codes))
    return found.to_series().rename(cells.name)
