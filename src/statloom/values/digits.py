"""Tell the decimal mark from the thousands separator, and turn digits into numbers.

`1.234,5` and `0,25` can be read in one way only, and so settle their column. `1,234` alone
cannot.
"""

import re

import polars as pl

from statloom.errors import Ambiguous
from statloom.values.notation import Notation

DIGITS = r"(?:[0-9]+(?:[.,'’][0-9]+| [0-9]{3})*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?"
SIGN = r"[-+−–]"


def _written_with(mark: str, separator: str) -> str:
    western = rf"[1-9][0-9]{{0,2}}(?:[{separator} '’][0-9]{{3}})+"
    indian = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if separator == "," else ""
    return rf"^(?:[0-9]*|{western}{indian})(?:[{mark}][0-9]+)?(?:[eE][+-]?[0-9]+)?$"


_FITS = {"point": _written_with(".", ","), "comma": _written_with(",", ".")}
_TWO_WAYS = r"^[1-9][0-9]{0,2}[.,][0-9]{3}$"
_ROUGHLY = r"[-+−(]?[€£$]? ?\d[\d.,' \xa0\u202f]*([eE][-+]?\d+)? ?[%€)]?|-?[.,]\d+"
_NUMBER = re.compile(_ROUGHLY)
_FLAGGED = re.compile(rf"(?:{_ROUGHLY})(?: ?(?:[a-z]{{1,2}}|[A-Z]|[*†‡¹²³⁴-⁹]+|[\[(].{{1,24}}))?")


def looks_like_number(cell: str, *, flagged: bool = False) -> bool:
    """A quick look at one cell, for telling a table's values from its headers and labels."""
    return (_FLAGGED if flagged else _NUMBER).fullmatch(cell) is not None


def decimal_shown(digits: pl.Series) -> str | None:
    """The decimal mark that most of the telling cells use, if any cell tells."""
    point, comma = (digits.str.contains(_FITS[mark]) for mark in ("point", "comma"))
    for_point, for_comma = (point & ~comma).sum(), (comma & ~point).sum()
    if for_point != for_comma:
        return "point" if for_point > for_comma else "comma"
    return None


def settle_decimal(
    digits: pl.Series, notation: Notation, column: str, *, typed: bool = False
) -> tuple[str, tuple[str, ...]]:
    """The column's decimal mark, and a note if it had to be presumed.

    Programs write 1.234 with a decimal point. People, who `typed` a unit beside it, may not.
    """
    if settled := notation.decimal or decimal_shown(digits):
        return settled, ()
    open_cells = digits.filter(digits.str.contains(_TWO_WAYS))
    if open_cells.is_empty():
        return notation.likely_decimal or "point", ()
    example = open_cells[0]
    as_thousands = "point" if "," in example else "comma"
    # A writer that pads 45 to 45.000 would pad 500 as well.
    padded = open_cells.str.ends_with("0").any()
    if padded and digits.str.contains(r"^[1-9][0-9]{2}$").any() and not notation.likely_decimal:
        return as_thousands, ()
    if notation.likely_decimal:
        return notation.likely_decimal, ()
    if "." in example and notation.separator != ";" and not typed:
        return "point", ()
    whole, fraction = example[:-4] + example[-3:], f"{example[:-4]}.{example[-3:]}"
    other = "comma" if as_thousands == "point" else "point"
    if "," in example and notation.separator in (",", None):
        return "point", (
            f"In {column!r}, {example} was read as {whole}. "
            f"If it means {fraction}, pass --decimal comma.",
        )
    raise Ambiguous(
        f"In {column!r}, {example} can mean {whole} or {fraction}, and no other cell settles it. "
        f"Pass --decimal {as_thousands} for the first, or --decimal {other} for the second."
    )


def to_number(digits: pl.Expr, decimal: str, *, strict: bool) -> pl.Expr:
    """Read digits. Unless `strict`, a cell that fits only the other mark is read with that."""
    readings = {
        "point": digits.str.replace_all("[, '’]", ""),
        "comma": digits.str.replace_all("[. '’]", "").str.replace(",", ".", literal=True),
    }
    marks = [decimal] if strict else sorted(readings, key=lambda mark: mark != decimal)
    plain = pl.coalesce(pl.when(digits.str.contains(_FITS[m])).then(readings[m]) for m in marks)
    return plain.cast(pl.Float64, strict=False)
