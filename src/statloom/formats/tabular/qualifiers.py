"""Columns that qualify a value and do not classify it: flags, multipliers and remarks."""

import polars as pl

from statloom.cubes.names import ROLES
from statloom.formats import roles
from statloom.formats.components import scaled_unit
from statloom.formats.tabular.periods import split_headers
from statloom.formats.tabular.plan import Plan
from statloom.formats.tabular.sheet import Sheet
from statloom.knowledge import facts

# In fewer rows than this, a true dimension can look unnecessary by chance.
_FEWEST_ROWS = 30


def is_remark(sheet: Sheet, name: str) -> bool:
    """Footnote numbers are remarks too, but never a table's only numbers."""
    return roles.is_named(name, "ignored") and bool(sheet.numeric - {name})


def flag_columns(plan: Plan) -> dict[str, list[str]]:
    """Flag columns by the column that they qualify, which is "" for those of the whole row."""
    sheet = plan.sheet
    owners = {"".join(roles.words(name)): name for name in sheet.table.frame.columns}
    flags: dict[str, list[str]] = {}
    for name in plan.free:
        joined = "".join(roles.words(name))
        endings = (end for end in facts("roles")["flag"]["suffixes"] if joined.endswith(end))
        owner = next((owners.get(joined.removesuffix(end)) for end in endings), None)
        short = (sheet.members(name).str.len_chars() <= 3).all()
        if roles.is_named(name, "flag") or (joined == "status" and short):
            owner = ""
        elif short and sheet.is_unnamed(name) and name not in sheet.numeric:
            before = sheet.columns[max(sheet.columns.index(name) - 1, 0)]
            dated = before in sheet.numeric and split_headers([sheet.header(before)])
            owner = before if dated else None
        spelled_out = roles.is_named(name, "flag", "explanations")
        if spelled_out and any(roles.is_named(c, "flag") for c in sheet.columns if c != name):
            plan.used.add(name)
        elif owner is not None and owner != name:
            flags.setdefault(owner, []).append(name)
            plan.used.add(name)
    return flags


def flag_of(sheet: Sheet, flags: dict[str, list[str]], column: str) -> pl.Expr | None:
    names = flags.get(column, []) + flags.get("", [])
    texts = [pl.when(sheet.text(name) != "").then(sheet.text(name)) for name in names]
    return pl.concat_str(texts, separator=" ", ignore_nulls=True) if names else None


def take_multiplier(plan: Plan) -> None:
    """Put "thousands" into the unit, so that it never passes for units or millions."""
    sheet = plan.sheet
    columns = [
        name for name in plan.free if roles.is_named(roles.stem(name), "unit", "multipliers")
    ]
    if not columns:
        return
    plan.used.update(columns)
    powers = {word: power for power, word in facts("sdmx")["multipliers"].items()}
    unit = plan.names.pop("unit", plan.keys.get("unit", pl.lit(None, pl.String)))
    pair = pl.concat_str(unit.fill_null(""), sheet.text(columns[0]).fill_null(""), separator="\0")
    seen = sheet.frame.select(pair.unique()).collect(engine="streaming").to_series()
    parts = (each.rpartition("\0") for each in seen)
    scaled = [
        scaled_unit(name or None, powers.get(power.lower(), power)) for name, _, power in parts
    ]
    member = pair.replace_strict(seen, pl.Series(scaled, dtype=pl.String))
    plan.take("unit", *plan.columns_of.get("unit", []), columns[0], member=member)


def take_verdicts(plan: Plan, value: str) -> list[str]:
    """Text after the value that differs between the areas of one slice, such as "Better".

    As a dimension it would break each slice into pieces, so it joins the flag. So would an id
    for each row, which is left out.
    """
    sheet = plan.sheet
    if not plan.has("area") or sheet.sample.height < _FEWEST_ROWS:
        return []
    verdicts: list[str] = []
    after = sheet.columns[sheet.columns.index(value) + 1 :]
    for role, (column, *_) in reversed(list(plan.columns_of.items())):
        is_id = len(sheet.members(column)) == sheet.sample.height
        if (
            role != column
            or role in ROLES
            or not (is_id or column in after)
            or roles.is_named(column, "dimension")
        ):
            continue
        others = [name for name in plan.identifying if name != column]
        slice_keys = [name for name in others if name not in plan.columns_of["area"]]
        if sheet.sample.n_unique(others) < sheet.sample.n_unique(plan.identifying):
            continue
        if not sheet.determines(slice_keys, column) and sheet.determines(others, column):
            del plan.keys[role], plan.columns_of[role]
            plan.names.pop(role, None)
            plan.identifying = others
            (plan.left_out if is_id else verdicts).insert(0, column)
    return verdicts


def leave_out_constants(plan: Plan) -> None:
    """Beside a column of values, numbers that are the same for every area measure nothing."""
    sheet, place = plan.sheet, plan.columns_of.get("area")
    if place and plan.free and sheet.sample.height >= _FEWEST_ROWS / 3:
        slice_keys = [name for name in plan.identifying if name not in place]
        if sheet.sample.height >= 3 * (sheet.sample.n_unique(slice_keys) if slice_keys else 1):
            plan.leave_out(*(name for name in plan.free if sheet.determines(slice_keys, name)))
