"""Which of a table's columns hold its times, values and series, where the user has not said."""

import polars as pl

from statloom.cubes.kinds import mentions
from statloom.errors import Ambiguous, listing
from statloom.formats.roles import is_period_name
from statloom.formats.tables import Table
from statloom.jobs.forecast.times import (
    looks_like_time,
    parts_of_a_year,
    time_labels,
)
from statloom.values import parse_numbers

SPLIT_DATES = (("year", "month", "day"), ("year", "week"), ("year", "month"), ("year", "quarter"))


def time_columns(table: Table, taken: list[str]) -> list[str]:
    free = [name for name in table.frame.columns if name not in taken]
    found = [name for name in free if is_period_name(name)]
    named = {name.casefold(): name for name in free}
    for parts in SPLIT_DATES:
        if all(part in named for part in parts):
            columns = [named[part] for part in parts]
            labels = time_labels(table.frame.select(columns))
            # A log of days may have these columns too, beside its dates.
            finest = max(table.frame[n].n_unique() for n in free if n in (*columns, *found))
            if labels.n_unique() >= finest and looks_like_time(labels):
                return columns
    found = found or [name for name in free if looks_like_time(table.frame[name])]
    return [_only(found, table, "--time", "the dates or periods")]


def value_column(table: Table, taken: list[str]) -> str:
    free = [table.frame[name].head(500) for name in table.frame.columns if name not in taken]
    readings = {cells.name: parse_numbers(cells, table.notation) for cells in free}
    found = [name for name, read in readings.items() if read.values.count() > read.unread.sum()]
    named = [name for name in found if mentions(["^(obs )?values?$"], name)]
    return _only(named or found, table, "--value", "the values to forecast")


def series_columns(table: Table, labels: pl.Series, others: list[str]) -> list[str]:
    """The column of names that tells repeated periods apart, or else all such columns."""
    if labels.n_unique() > 0.8 * len(labels):
        return []
    rows = table.frame.select(*others, __period=labels)
    n_distinct = rows.n_unique()
    names = [n for n in others if 1 < rows[n].n_unique() <= len(rows) / 2 and _is_text(table, n)]
    for keys in [*([name] for name in names), names]:
        if rows.n_unique([*keys, "__period"]) == n_distinct > labels.n_unique():
            return keys
    return []


def column_of_parts(table: Table, dated: list[str], keys: list[str]) -> str | None:
    """Under headers of calendar years, the column that gives each row's month or quarter."""
    if all(name.isdecimal() for name in dated):
        for cells in table.frame.drop(*dated, *keys):
            texts = cells.cast(pl.String).drop_nulls().unique().head(20)
            if len(parts_of_a_year(texts)) >= max(len(texts) - 1, 1):
                return cells.name
    return None


def naming_columns(table: Table, others: list[str], beside: str | None) -> list[str]:
    """What tells a wide table's rows apart: names if they can, and only then numbers."""
    texts = [name for name in others if _is_text(table, name)]
    if beside:
        return [] if table.frame[beside].is_unique().all() else texts
    choices = [*([name] for name in texts), texts, *([name] for name in others)]
    return next((c for c in choices if c and table.frame.n_unique(c) == table.frame.height), others)


def _is_text(table: Table, name: str) -> bool:
    return parse_numbers(table.frame[name].head(500), table.notation).unread.any()


def _only(found: list[str], table: Table, flag: str, what: str) -> str:
    if len(found) != 1:
        raise Ambiguous(
            f"Say with {flag} which column of {table.name} holds {what}. The choices are: "
            f"{listing(found or table.frame.columns)}. For a file as a statistical office "
            "publishes it, run `statloom add` and forecast the cube."
        )
    return found[0]
