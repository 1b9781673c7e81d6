"""Eurostat's TSV, whose first column packs every dimension: `unit,sex,geo\\time`."""

import re

import polars as pl

from statloom.cubes.cube import Metadata
from statloom.cubes.names import dimension_name
from statloom.errors import Unreadable
from statloom.formats.source import ReadOptions
from statloom.formats.tabular.melting import ValueColumn
from statloom.formats.tabular.plan import Plan
from statloom.formats.tabular.sheet import Sheet

_CORNER = re.compile(r"(\w+(?:,\w+)*)\\(\w+)")
_ROLES = {"geo": "area", "time": "period", "time_period": "period", "unit": "unit"}


def eurostat_plan(sheet: Sheet, options: ReadOptions) -> Plan | None:
    columns = sheet.table.frame.columns
    at = next((n for n, name in enumerate(columns) if _CORNER.fullmatch(name)), None)
    if at is None or len(columns) == 1:
        return None
    packed, across = columns[at].split("\\")
    plan = Plan(sheet, metadata=Metadata(publisher="Eurostat"))
    chosen = {options.area_column: "area", options.period_column: "period"}
    known = {name: role for name, role in _ROLES.items() if not getattr(options, f"{role}_column")}
    known |= {name.lower(): role for name, role in chosen.items() if name}

    def role_of(name: str) -> str:
        role = known.get(name.lower()) or dimension_name(name, plan.keys)
        if role in _ROLES.values():
            plan.understood[role] = f"dimension {name!r}"
        return role

    values = []
    for place, name in enumerate(columns):
        if name not in sheet.columns:
            continue
        is_text = (
            name[0].isalpha() and place != at and (name.islower() or name not in sheet.numeric)
        )
        # A spreadsheet may have split the packed column at its commas.
        if is_text and (place < at or name.islower()):
            plan.keys[role_of(name)] = pl.col(name)
        elif is_text:
            plan.leave_out(name)
        elif place != at:
            values.append(name)
    if not values:
        raise Unreadable("It has no column of values. Download the file again.")
    names = packed.split(",")
    cells = pl.col(columns[at])
    uneven = cells.str.count_matches(",", literal=True) != len(names) - 1
    if (odd := sheet.frame.select(cells.filter(uneven)).head(1).collect()).height:
        raise Unreadable(
            f"The row {odd.item()[:80]!r} does not give a code for each of {packed}. "
            "Download the file again."
        )
    for place, name in enumerate(names):
        plan.keys[role_of(name)] = cells.str.split(",").list.get(place)
    role = role_of(across)
    plan.values = [ValueColumn(name, {role: sheet.header(name)}) for name in values]
    plan.understood["value"] = "the cells under the headers, with their flags"
    return plan
