"""Turn each cell under a value's header into an observation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from statloom.errors import listing
from statloom.formats.tabular.sheet import Sheet
from statloom.values import Notation, is_missing, parse_numbers

_LONGEST_FLAG = 30


@dataclass(frozen=True)
class ValueColumn:
    column: str
    # The members that its header, or the title above it, gives to all its cells.
    fixed: Mapping[str, str] = field(default_factory=dict)
    flag: pl.Expr | None = None
    categorical: bool = False


def melt(
    batches: Iterable[pl.DataFrame],
    keys: Sequence[str],
    values: Mapping[str, ValueColumn],
    sheet: Sheet,
    notes: list[str],
) -> Iterator[pl.DataFrame]:
    """Long frames from batches that hold the keys, the values, and flags under doubled names."""
    roles = list(dict.fromkeys(role for value in values.values() for role in value.fixed))
    fixed = pl.DataFrame(
        {role: [value.fixed.get(role) for value in values.values()] for role in roles},
        schema=dict.fromkeys(roles, pl.String),
    )
    reader = _CellReader(sheet.table.notation, notes)
    for batch in batches:
        long = reader.read(batch, values)
        rows = np.tile(np.arange(batch.height, dtype=np.uint32), len(values))
        members = [batch[key] if len(values) == 1 else batch[key].gather(rows) for key in keys]
        long = long.with_columns(members)
        places = np.repeat(np.arange(len(values), dtype=np.uint32), batch.height)
        for column in fixed:
            long = long.with_columns(_combined(column.gather(places), keys))
        if "\0symbol" in long.columns:
            long = _with_symbols(long)
        if long["\0unread"].is_not_null().any():
            long = reader.place_text(long)
        yield long.drop("\0unread")
    if reader.unread:
        shown = listing((repr(text) for text, _ in reader.unread.most_common()), 4)
        notes.append(
            f"Text among the numbers ({shown}) is kept as a missing value with that flag, in "
            f"{reader.unread.total():,} of its cells."
        )


def _combined(fixed: pl.Series, keys: Sequence[str]) -> pl.Series | pl.Expr:
    role = fixed.name
    if role not in keys:
        return fixed
    if separator := {"measure": ": ", "period": "-"}.get(role):
        return pl.concat_str(pl.col(role), fixed, separator=separator, ignore_nulls=True)
    return pl.coalesce(pl.col(role), fixed).alias(role)


def _with_symbols(long: pl.DataFrame) -> pl.DataFrame:
    """A percent or currency sign is the unit of its cell, and of the rest of its slice."""
    slices = [c for c in long.columns if c not in ("area", "period", "value", "category", "flag")]
    slices = [c for c in slices if not c.startswith("\0")]
    symbol = pl.col("\0symbol").max().over(slices) if slices else pl.col("\0symbol").max()
    stated = [pl.col("unit")] if "unit" in long.columns else []
    return long.with_columns(unit=pl.coalesce(*stated, symbol)).drop("\0symbol")


@dataclass
class _CellReader:
    notation: Notation
    notes: list[str]
    unread: Counter[str] = field(default_factory=Counter)

    def read(self, batch: pl.DataFrame, values: Mapping[str, ValueColumn]) -> pl.DataFrame:
        """The cells of one value column after another."""
        columns = [batch[place].rename(value.column) for place, value in values.items()]
        kinds = [value.categorical for value in values.values()]
        # Thousands of short columns are read far faster as one, unless their signs differ.
        together = not any(kinds) and len({column.dtype for column in columns}) == 1
        long = self._numbers(pl.concat(columns)) if together else None
        if long is None or (len(columns) > 1 and "\0symbol" in long.columns):
            parts = (
                _categories(column) if categorical else self._numbers(column)
                for column, categorical in zip(columns, kinds, strict=True)
            )
            long = pl.concat(parts, how="diagonal")
        if any(value.flag is not None for value in values.values()):
            none = pl.repeat(None, batch.height, dtype=pl.String, eager=True)
            stated = pl.concat(batch.get_column(place * 2, default=none) for place in values)
            flags = pl.concat_str("flag", stated, separator=" ", ignore_nulls=True)
            long = long.with_columns(flag=flags.str.strip_chars())
        return long

    def place_text(self, long: pl.DataFrame) -> pl.DataFrame:
        """Text is a category where its measure has no numbers, and elsewhere a mark of a gap."""
        text = pl.col("\0unread").str.strip_chars()
        others = ("area", "period", "value", "category", "flag", "\0unread")
        slices = [name for name in long.columns if name not in others]
        categorical = (pl.col("value").count() == 0) & (text.drop_nulls().n_unique() > 1)
        categorical = categorical.over(slices) if slices else categorical
        long = long.with_columns(
            pl.when(~categorical).then(text).alias("\0unread"),
            category=pl.coalesce("category", pl.when(categorical).then(text)),
        )
        self.unread.update(dict(long["\0unread"].drop_nulls().value_counts(sort=True).rows()))
        return long.with_columns(flag=pl.coalesce(text.str.head(_LONGEST_FLAG), "flag"))

    def _numbers(self, cells: pl.Series) -> pl.DataFrame:
        read = parse_numbers(cells, self.notation)
        self.notes += read.notes
        if read.decimal and not self.notation.likely_decimal:
            self.notation = replace(self.notation, likely_decimal=read.decimal)
        unread = pl.when(read.unread).then(cells.cast(pl.String)) if read.unread.any() else None
        long = pl.DataFrame({"value": read.values, "flag": read.flags}).with_columns(
            (pl.lit(None, pl.String) if unread is None else unread).alias("\0unread"),
            category=pl.lit(None, pl.String),
        )
        if read.unit:
            marked = cells.cast(pl.String).str.contains(read.unit, literal=True)
            long = long.with_columns(pl.when(marked).then(pl.lit(read.unit)).alias("\0symbol"))
        return long


def _categories(cells: pl.Series) -> pl.DataFrame:
    text = cells.cast(pl.String).str.strip_chars()
    nothing = pl.lit(None, pl.String)
    return pl.DataFrame({"category": text.set(is_missing(text, codes=True), None)}).with_columns(
        nothing.alias("\0unread"), value=pl.lit(None, pl.Float64), flag=nothing
    )
