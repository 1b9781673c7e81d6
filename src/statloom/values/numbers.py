"""Read a column of numbers as statistical offices publish them.

>>> read = parse_numbers(pl.Series(["5,545,500", "16.3 e", ": c", "..", "soon"]))
>>> read.values.to_list(), read.flags.to_list(), read.unread.to_list()
([5545500.0, 16.3, None, None, None], [None, 'e', 'c', None, None], [False, False, False, False, True])
"""  # noqa: E501

from dataclasses import dataclass

import polars as pl

from statloom.knowledge import facts
from statloom.values.cells import commonest, distinct, spread, with_plain_digits
from statloom.values.digits import DIGITS, SIGN, decimal_shown, settle_decimal, to_number
from statloom.values.missing import marks_missing
from statloom.values.notation import UNSTATED, Notation

_FLAG = r"[a-z]{1,4}|[A-Z]|\[[^\]]{1,20}\]|\((?:[A-Za-z, ]{1,8}|[0-9]{1,2})\)|[*†‡⁰¹²³⁴-⁹]{1,3}"
_PUBLISHED = (
    rf"^(?<open>\()?(?<sign>{SIGN})? ?(?<before>\p{{Sc}})? ?(?<inner>{SIGN})?(?<digits>{DIGITS})"
    rf"[.]? ?(?<after>[%‰\p{{Sc}}])?(?<close>\))? ?(?<flag>{_FLAG})?$"
)
_BOUND = rf"[<>≤≥]=? ?{DIGITS} ?%?|[0-9]{{1,3}}(?:,[0-9]{{3}})+[-+]"
_WITHHELD = rf"^(?:(?::|\.\.) ?({_FLAG})|(\[[a-zA-Z ]{{1,12}}\]|\([A-Z]{{1,2}}\))|({_BOUND}))$"
_SAMPLE = 2000


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. `unread` marks cells that are neither a number nor missing."""

    values: pl.Series
    flags: pl.Series
    unread: pl.Series
    unit: str | None = None
    decimal: str | None = None
    notes: tuple[str, ...] = ()


def finite(values: pl.Series) -> pl.Series:
    odd = ~values.is_finite()
    return values.set(odd.fill_null(False), None) if odd.any() else values


def plain_numbers(cells: pl.Series, notation: Notation) -> Numbers | None:
    """The quick answer, for a column that needs no more than a cast."""
    if cells.dtype == pl.Float32:
        cells = cells.cast(pl.String).cast(pl.Float64)  # 0.1, not 0.10000000149
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        values = cells.cast(pl.Float64)
    else:
        cells = cells.cast(pl.String)
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() > cells.null_count() or not _cast_is_safe(cells, notation):
            return None
    nothing = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    return Numbers(finite(values), nothing, pl.repeat(False, len(cells), eager=True))


def _cast_is_safe(cells: pl.Series, notation: Notation) -> bool:
    """Whether a point in these cells is sure to be a decimal point."""
    stated = notation.decimal or notation.likely_decimal
    if notation.workbook or stated == "point" or (stated is None and notation.separator != ";"):
        return True
    return not cells.str.contains(".", literal=True).any()


def parse_numbers(cells: pl.Series, notation: Notation = UNSTATED) -> Numbers:
    """Read values, flags and missing markers. `8%` is 8, with the unit `%`."""
    if quick := plain_numbers(cells, notation):
        return quick
    cells = cells.cast(pl.String)
    values = cells.cast(pl.Float64, strict=False)
    # Most cells of a large column are plain, and a few of those show its decimal mark.
    plain = cells.filter(values.is_not_null()).head(_SAMPLE).str.strip_chars_start("+-")
    if notation.workbook:
        plain = plain.clear()
    odd_only = (
        notation.workbook
        or (notation.decimal or decimal_shown(plain)) == "point"
        or not cells.str.contains(".", literal=True).any()
    )
    odd = (cells.is_not_null() & (values.is_null() | (not odd_only))).arg_true()
    found = distinct(cells.gather(odd))
    found = found.hstack(
        with_plain_digits(found["text"]).str.extract_groups(_PUBLISHED).struct.unnest()
    )
    shown = pl.concat([found["digits"].drop_nulls(), plain])
    decimal, notes = settle_decimal(shown, notation, cells.name)
    found = _interpret(found, decimal, strict=notation.decimal is not None)
    answers = spread(cells.gather(odd), found.select("cell", "value", "flag", "unread"))
    flags = pl.repeat(None, len(cells), dtype=pl.String, eager=True)
    unread = pl.repeat(False, len(cells), eager=True)
    return Numbers(
        finite(values.scatter(odd, answers["value"])),
        flags.scatter(odd, answers["flag"]),
        unread.scatter(odd, answers["unread"]),
        commonest(found, "unit"),
        decimal,
        notes,
    )


def _interpret(found: pl.DataFrame, decimal: str, *, strict: bool) -> pl.DataFrame:
    text = pl.col("text")
    bracketed = pl.col("open").is_not_null()
    negative = bracketed | (pl.coalesce("sign", "inner", pl.lit("+")) != "+")
    size = to_number(pl.col("digits"), decimal, strict=strict)
    signed = pl.when(negative).then(-size).otherwise(size)
    withheld = pl.coalesce(text.str.extract(_WITHHELD, group) for group in (1, 2, 3))
    telling = text.str.to_lowercase().is_in(facts("notation")["missing"]["telling"])
    flag = pl.coalesce("flag", withheld, pl.when(telling).then(text))
    found = found.with_columns(
        value=pl.when(bracketed == pl.col("close").is_not_null()).then(signed),
        flag=flag.str.strip_chars("[]()"),
        unit=pl.coalesce("before", "after"),
    )
    unit = commonest(found, "unit")
    foreign = (pl.col("unit") != pl.lit(unit, pl.String)).fill_null(False)
    found = found.with_columns(value=pl.when(~foreign).then("value"))
    return found.with_columns(
        unread=pl.col("value").is_null() & ~marks_missing(text) & withheld.is_null()
    )
