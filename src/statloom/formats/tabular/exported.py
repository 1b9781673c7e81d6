"""Statloom's own export, whose columns need no guessing."""

from dataclasses import replace

import polars as pl

from statloom.cubes.names import ROLES
from statloom.formats.tables import unguarded
from statloom.formats.tabular.melting import ValueColumn
from statloom.formats.tabular.plan import Plan
from statloom.formats.tabular.sheet import Sheet


def exported_plan(sheet: Sheet) -> Plan | None:
    columns = sheet.table.frame.columns
    roles = [name for name in columns if name in ROLES and name != "category"]
    if roles != [role for role in ROLES if role != "category"] or columns[-1] != "flag":
        return None
    if sheet.lazy is None:
        texts = [unguarded(column) for column in sheet.table.frame if column.dtype == pl.String]
        sheet.table = replace(sheet.table, frame=sheet.table.frame.with_columns(texts))
    plan = Plan(sheet, understood={"value": "column 'value'"})
    for name in columns[: columns.index("value")]:
        if name.endswith("_name") and (coded := name.removesuffix("_name")) in plan.keys:
            plan.name_with(coded, name)
        else:
            plan.take(name, name)
    plan.values = [ValueColumn("value", flag=sheet.text("flag"))]
    if "category" in columns:
        plan.keys["category"] = sheet.text("category")
    return plan
