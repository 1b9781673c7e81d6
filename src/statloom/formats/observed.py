"""Read the cells of a structured file: its values, categories, flags and years."""

from collections.abc import Sequence

import polars as pl

from statloom.values import Notation, parse_numbers


def observed_values(texts: pl.Series, flags: pl.Series | None = None) -> pl.DataFrame:
    """Split a machine format's cells into value, category and flag.

    These formats write numbers one way. Other text is a category where the cells are mostly
    words, and is otherwise kept as the flag of a missing value.
    """
    nothing = pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    flags = nothing if flags is None else flags
    values = texts.cast(pl.Float64, strict=False)
    frame = pl.DataFrame({"value": values, "category": nothing, "flag": flags})
    if values.null_count() == texts.null_count():
        return frame
    odd = (values.is_null() & texts.is_not_null()).arg_true()
    words = texts.gather(odd).str.strip_chars()
    read = parse_numbers(words, Notation(likely_decimal="point"))
    values = values.scatter(odd, read.values)
    is_category = read.unread & (read.unread.sum() > values.count())
    marks = read.flags.fill_null(words.zip_with(read.values.is_null(), nothing.head(len(odd))))
    own = pl.select(pl.when(~is_category & (marks != "")).then(marks)).to_series()
    categories = pl.select(pl.when(is_category).then(words)).to_series()
    return frame.with_columns(
        value=values,
        category=nothing.clone().scatter(odd, categories),
        flag=flags.fill_null(nothing.clone().scatter(odd, own)),
    )


def respelled_numbers(cells: pl.Series, notation: Notation) -> pl.Series:
    """A table's numbers as machine formats spell them. Markers, and codes such as 01, stay."""
    is_standard = notation.separator in (",", None) and notation.decimal is None
    if is_standard and not cells.str.contains(r"\d[, ]\d").any():
        return cells
    read = parse_numbers(cells, notation)
    differs = read.values.ne_missing(cells.cast(pl.Float64, strict=False)) & read.flags.is_null()
    spelled = read.values.cast(pl.String).str.strip_suffix(".0")
    return spelled.zip_with(differs, cells).fill_null(cells).alias(cells.name)


def joined_flags(columns: Sequence[pl.Series]) -> pl.Series | None:
    if not columns:
        return None
    joined = pl.concat_str(
        (each.cast(pl.String) for each in columns), separator=" ", ignore_nulls=True
    )
    return pl.select(joined.replace("", None)).to_series()


def ungrouped_years(cells: pl.Series) -> pl.Series:
    """A spreadsheet may have grouped a year's digits.

    >>> ungrouped_years(pl.Series(["2,016", "2016-Q1"])).to_list()
    ['2016', '2016-Q1']
    """
    return cells.str.replace(r"^([12])[,.'\s](\d{3})$", "${1}${2}")
