"""Work out what each column of a table is for, from its header and from its cells.

The user's corrections come first. Of the columns left once the area, period, measure and unit
are found, numbers are values unless they are needed to tell rows apart, and text is a dimension
unless it only describes the area.
"""

import polars as pl

from statloom.errors import BadOption, Unreadable, listing
from statloom.formats import roles
from statloom.formats.source import ReadOptions
from statloom.formats.tabular.areas import take_area
from statloom.formats.tabular.dimensions import (
    shorten_uris,
    take_numbers,
    take_text,
    take_with_names,
)
from statloom.formats.tabular.headers import read_headers
from statloom.formats.tabular.melting import ValueColumn
from statloom.formats.tabular.periods import split_headers, take_period
from statloom.formats.tabular.plan import Plan
from statloom.formats.tabular.qualifiers import (
    flag_columns,
    flag_of,
    is_remark,
    leave_out_constants,
    take_multiplier,
    take_verdicts,
)
from statloom.formats.tabular.sheet import Sheet

NONE = "none"


def plan_for(sheet: Sheet, options: ReadOptions) -> Plan:
    plan = Plan(sheet)
    find = sheet.table.column
    given = {
        role: find(typed) if typed.lower() != NONE else NONE
        for role in ("area", "period", "measure", "unit")
        if (typed := getattr(options, f"{role}_column"))
    }
    values, dimensions, ignored = (
        [find(typed) for typed in names]
        for names in (options.value_column, options.dimension, options.ignore)
    )
    named = [name for name in (*given.values(), *values, *dimensions, *ignored) if name != NONE]
    if twice := {name for name in named if named.count(name) > 1}:
        raise BadOption(f"The options give {listing(sorted(twice))} two roles. Keep one.")
    if empty := [name for name in named if name not in (*sheet.columns, *ignored)]:
        raise BadOption(f"The column {empty[0]!r} is empty. Choose another.")
    plan.used.update(named, _row_numbers(sheet))
    flags = flag_columns(plan)
    if not values:
        values = [name for name in plan.free if roles.is_named(name, "value")]
        values += _dated_columns(plan)
        plan.used.update(values)

    if given.get("period") != NONE:
        take_period(plan, given.get("period"))
    if given.get("area") != NONE:
        take_area(plan, given.get("area"))
    for role, is_name in (("measure", roles.is_measure_name), ("unit", roles.is_unit_name)):
        texts = [name for name in plan.free if name not in sheet.numeric and is_name(name)]
        if (column := given.get(role) or next(iter(texts), NONE)) != NONE:
            take_with_names(plan, column, role)
    take_multiplier(plan)
    for column in dimensions:
        plan.take_dimension(column)

    plan.leave_out(*(name for name in plan.free if is_remark(sheet, name)))
    categorical = take_text(plan, long=bool(values), seek_measure="measure" not in given)
    take_numbers(plan, keep_one=not values)
    if len(values) == 1 and not dimensions and values[0] in sheet.columns:
        flags.setdefault(values[0], []).extend(take_verdicts(plan, values[0]))
        leave_out_constants(plan)
    if options.value_column:
        plan.leave_out(*plan.free, *categorical)
    else:
        chosen = {*values, *plan.free, *categorical}
        values = [name for name in sheet.columns if name in chosen]
    if not values:
        raise Unreadable(
            "It has no column of values, so it is not a table of statistics. If one holds them, "
            "name it with --value-column. A lookup between areas goes in with `areas add`."
        )
    plan.values = [
        ValueColumn(name, flag=flag_of(sheet, flags, name), categorical=name in categorical)
        for name in values
    ]
    read_headers(plan, seek_areas="area" not in given, seek_periods="period" not in given)
    shorten_uris(plan)
    return plan


def _row_numbers(sheet: Sheet) -> list[str]:
    def counts_rows(name: str) -> bool:
        numbers = sheet.table.frame[name].head(1000).cast(pl.Int64, strict=False)
        steps = numbers.diff().slice(1)
        return (
            len(numbers) > 1 and numbers[0] in (0, 1) and bool((steps > 0).fill_null(False).all())
        )

    unnamed = [name for name in sheet.columns[:1] if name == "column_1"]
    tried = unnamed + [name for name in sheet.columns if roles.is_named(name, "ignored", "numbers")]
    return [name for name in tried if name in sheet.numeric and counts_rows(name)]


def _dated_columns(plan: Plan) -> list[str]:
    """Columns headed by a period hold values, even where every cell is a mark for a gap."""
    headers = {name: plan.sheet.header(name) for name in plan.free}
    dated = split_headers(list(headers.values()))
    found = [name for name, header in headers.items() if dated.get(header) == (header, "")]
    return found if len(found) > 1 else []
