"""Find the series in a user's table: in rows by date, or with a column for each period."""

from dataclasses import replace

import polars as pl

from statloom.combine.missing import stand_ins_in_column
from statloom.cubes.kinds import mentions
from statloom.cubes.period_labels import read_periods
from statloom.errors import BadOption, NotFound, Unsuitable, choices_hint, listing
from statloom.formats.tables import Table
from statloom.jobs.forecast import guessing
from statloom.jobs.forecast.observations import Observations, Quantity, Subject
from statloom.jobs.forecast.options import ForecastOptions
from statloom.jobs.forecast.times import (
    parts_of_a_year,
    read_times,
    refuse_financial_order,
    time_labels,
)
from statloom.knowledge import facts
from statloom.prepare.labels import read_labels, usual_spellings
from statloom.report.wording import count, joined
from statloom.values import parse_numbers
from statloom.values.cells import distinct

JOINER = " | "
UNNAMED = "(blank)"


def from_table(options: ForecastOptions) -> Observations:
    if options.level or options.within:
        raise BadOption(
            "--level and --within choose a cube's areas. Add the file with `statloom add` and "
            "forecast the cube, or keep some of its rows with --where COLUMN=VALUE."
        )
    table = _filtered(options.read_table(options.source), options)
    if table.frame.is_empty():
        raise Unsuitable(f"{table.name} has no rows, so there is nothing to forecast.")
    notes = list(table.notes)
    times, values, keys = (
        list(dict.fromkeys(map(table.column, typed)))
        for typed in (options.time, options.value, options.series)
    )
    if twice := {*times} & {*values, *keys} | {*values} & {*keys}:
        raise BadOption(f"{listing(twice)} can be only one of --time, --value and --series.")
    dated = list(read_periods(table.frame.columns).periods)
    if not times and not values and len(dated) >= 3:
        return _from_wide(table, dated, guessing.column_of_parts(table, dated, keys), keys, notes)
    if not values and (parts := parts_of_a_year(table.frame.columns)):
        years = times or guessing.time_columns(table, [*parts, *keys])
        return _from_wide(table, parts, years[0], keys, notes)
    if not times or not values:
        times = times or guessing.time_columns(table, [*values, *keys])
        values = values or [guessing.value_column(table, [*times, *keys])]
        notes.append(f"{joined(map(repr, values))} was forecast over {joined(map(repr, times))}.")
    labels = time_labels(table.frame.select(times))
    others = [name for name in table.frame.columns if name not in (*times, *values, *keys)]
    flags = [
        name for name in others if mentions(facts("forecasting")["words"]["flag_column"], name)
    ]
    if not keys and not options.aggregate:
        keys = guessing.series_columns(
            table, labels, [name for name in others if name not in flags]
        )
        notes += [f"The column {key!r} was taken to tell the series apart." for key in keys]
    for key in keys:
        table = _with_one_spelling(table, key, [labels, *table.frame.select(keys).drop(key)], notes)
    frames, units = [], set()
    quantities: dict[str, Quantity] = {}
    for name in values:
        cells, unit = _numbers(table, table.frame[name], notes)
        units.add(unit)
        own = [pl.lit(name)] if len(values) > 1 or not keys else []
        flag = pl.concat_str(pl.lit(cells["flag"]), *flags, separator=" ", ignore_nulls=True)
        placed = table.frame.select(series=_key(keys, *own), period=labels, flag=flag)
        frames.append(placed.hstack(cells.drop("flag")))
        quantities |= dict.fromkeys(placed["series"].unique(), Quantity(name, unit or ""))
    shared_unit = units.pop() if len(units) == 1 else None
    subject = Subject(joined(values), shared_unit, quantities=quantities)
    return _dated(subject, pl.concat(frames), table, times, notes)


def _from_wide(
    table: Table, dated: list[str], beside: str | None, keys: list[str], notes: list[str]
) -> Observations:
    """In a grid of years by months or quarters, the column `beside` completes the headers."""
    title = table.title[0] if table.title else table.name
    others = [name for name in table.frame.columns if name not in (*dated, beside)]
    keys = keys or guessing.naming_columns(table, others, beside)
    unnamed = pl.lit(title) if beside else pl.lit(table.rows).cast(pl.String)
    long = table.frame.select(
        pl.col(dated).cast(pl.String),
        __series=_key(keys) if keys else unnamed,
        __beside=pl.col(beside) if beside else None,
    ).unpivot(index=["__series", "__beside"], variable_name="__header", value_name="__value")
    halves = ["__beside", "__header"] if parts_of_a_year(dated) else ["__header", "__beside"]
    periods = time_labels(long.select(halves)) if beside else long["__header"]
    cells, unit = _numbers(table, long["__value"].rename(title), notes)
    span = f"the columns {dated[0]} to {dated[-1]}"
    notes.append(
        f"Each cell was dated by {beside!r} and {span}."
        if beside
        else f"Each row was read as a series, over {span}."
    )
    frame = long.select(series="__series", period=periods).hstack(cells)
    times = ["the header", beside] if beside else ["the header"]
    return _dated(Subject(title, unit), frame, table, times, notes)


def _dated(
    subject: Subject, frame: pl.DataFrame, table: Table, times: list[str], notes: list[str]
) -> Observations:
    column = joined(times)
    labels = frame["period"].drop_nulls().unique(maintain_order=True).rename(column)
    periods, readable = read_times(labels, table.notation)
    usable = pl.col("period").is_in(readable).fill_null(False)
    lost = frame.filter(~usable & pl.col("value").is_not_null())
    if not readable or lost.height > frame["value"].count() / 2:
        raise Unsuitable(
            f"{column!r} does not hold dates or periods: it has {_examples(lost['period'])}. "
            "Write them like 2021, 2021/22, 2021-Q3, 2021-07, 2021-W05 or 2021-07-31, or name "
            "another column with --time."
        )
    if periods and len(times) > 1:
        refuse_financial_order(periods.values(), column)
    if lost.height:
        notes.append(
            f"Left out for want of a date or period in {column!r}: {count(lost.height, 'value')} "
            f"({_examples(lost['period'])})."
        )
    frame = frame.with_columns(pl.when(usable).then("period"))
    return Observations(subject, frame, periods, tuple(notes))


def _numbers(table: Table, cells: pl.Series, notes: list[str]) -> tuple[pl.DataFrame, str | None]:
    read = parse_numbers(cells, table.notation)
    notes += read.notes
    unread = cells.filter(read.unread)
    if len(unread) > read.values.count():
        raise Unsuitable(
            f"{cells.name!r} does not hold numbers: it has {_examples(unread)}. "
            "Name another column with --value."
        )
    if len(unread):
        notes.append(
            f"Treated as missing in {cells.name!r}, as they are not numbers: "
            f"{count(len(unread), 'cell')} ({_examples(unread)})."
        )
    doubted = stand_ins_in_column(cells.name, read.unit, read.values.to_numpy())
    return pl.DataFrame({"value": read.values, "flag": read.flags, "doubted": doubted}), read.unit


def _filtered(table: Table, options: ForecastOptions) -> Table:
    for typed, wanted in options.where.items():
        cells = table.frame[table.column(typed)].cast(pl.String).str.strip_chars()
        kept = (cells.str.to_lowercase() == wanted.lower()).fill_null(False)
        if not kept.any():
            hint = choices_hint(wanted, cells.drop_nulls().unique(maintain_order=True).head(500))
            raise NotFound(f"No row has {wanted!r} in {cells.name!r}. {hint}")
        rest = table.frame.filter(kept)
        table = replace(table, frame=rest, source_rows=table.rows.filter(kept))
    return table


def _with_one_spelling(table: Table, key: str, rest: list[pl.Series], notes: list[str]) -> Table:
    """Join "AYR" to "Ayr", unless both have a row for one period and so are two series."""
    cells = table.frame[key].cast(pl.String).str.strip_chars()
    usual = read_labels(cells, (), usual_spellings(distinct(cells), ())).fill_null(cells)
    before, after = (
        pl.DataFrame({str(place): each for place, each in enumerate([names, *rest])}).n_unique()
        for names in (cells, usual)
    )
    if after < before or not (changed := (usual != cells).fill_null(False)).any():
        return table
    notes.append(
        f"Read as another spelling of a name in {key!r}: {_examples(cells.filter(changed))}."
    )
    return replace(table, frame=table.frame.with_columns(usual.alias(key)))


def _key(keys: list[str], *more: pl.Expr) -> pl.Expr:
    texts = (pl.col(key).cast(pl.String).str.strip_chars().fill_null(UNNAMED) for key in keys)
    return pl.concat_str(*texts, *more, separator=JOINER)


def _examples(cells: pl.Series) -> str:
    shown = cells.cast(pl.String).fill_null("").str.head(40).unique(maintain_order=True).head(3)
    return ", ".join(repr(text) if text else "empty cells" for text in shown) or "nothing"
