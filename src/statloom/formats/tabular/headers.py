"""What the headers over the values stand for: periods, areas, measures, or two of those."""

from collections import Counter
from dataclasses import replace

from statloom.cubes.area_names import fold
from statloom.cubes.names import uri_tail
from statloom.errors import listing
from statloom.formats import roles
from statloom.formats.tabular.areas import are_areas
from statloom.formats.tabular.header_rows import Stack
from statloom.formats.tabular.periods import is_part_of_year, split_stacks
from statloom.formats.tabular.plan import Plan
from statloom.knowledge import facts

_FEWEST_AREAS_BESIDE_A_WHOLE = 4


def read_headers(plan: Plan, *, seek_areas: bool, seek_periods: bool) -> None:
    stacks = [plan.sheet.stack(value.column) for value in plan.values]
    dated = split_stacks(stacks) if seek_periods and not plan.has("period") else {}
    if not _show_periods(dated, stacks):
        dated = {}
    dated = dated or _parts_of_years(plan, stacks)
    undated = [dated[stack][1] if stack in dated else stack for stack in stacks]
    areas = _area_level(undated) if seek_areas and not plan.has("area") else None
    rests = [" ".join(c for n, c in enumerate(stack) if c and n != areas) for stack in undated]
    if areas is not None and len({stack[areas] for stack in undated}) == len(set(undated)):
        # Cells over areas that each occur once, such as their continents, only group them.
        rests = rests if len(set(rests)) == 1 else [""] * len(rests)
    values = []
    for value, stack, cells, rest in zip(plan.values, stacks, undated, rests, strict=True):
        fixed = {"period": dated[stack][0]} if stack in dated else {}
        if areas is not None:
            fixed["area"] = cells[areas]
        if rest:
            generic = roles.is_named(rest, "value") or rest.startswith("column_")
            if not generic or (len(set(rests)) > 1 and "measure" not in plan.keys):
                fixed["measure"] = rest
            unit = None if value.categorical else roles.stated_unit(rest)
            # Beside "Males" and "Females", "Persons" is not a unit.
            if unit and (unit != rest or unit == "%" or len(set(rests)) == 1):
                fixed["unit"] = unit
        values.append(replace(value, fixed=fixed))
    plan.values = values
    _tell_repeats_apart(plan)
    for role in ("area", "period", "measure", "unit"):
        if role not in plan.keys and plan.has(role):
            header = plan.sheet.header(values[0].column)
            plan.understood[role] = "the headers" if len(values) > 1 else f"the header {header!r}"
    columns = listing((repr(value.column) for value in plan.values), 3)
    plan.understood["value"] = f"column{'s' * (len(plan.values) > 1)} {columns}"


def _show_periods(dated: dict[Stack, tuple[str, Stack]], stacks: list[Stack]) -> bool:
    """A year in one header of many says little; one measure in several years says much."""
    rests = Counter(rest for _, rest in set(dated.values()))
    bare = not all(map(any, rests))
    return bool(dated) and (bare or max(rests.values()) > 1 or len(dated) == len(set(stacks)))


def _parts_of_years(plan: Plan, stacks: list[Stack]) -> dict[Stack, tuple[str, Stack]]:
    """Months or quarters across the top, beside a column of years."""
    columns = plan.columns_of.get("period", [])
    if len(columns) != 1 or not plan.sheet.members(columns[0]).str.contains(r"^\d{4}$").all():
        return {}
    parts = {s: (s[-1], (*s[:-1], "")) for s in stacks if is_part_of_year(s[-1])}
    return parts if len(parts) > max(len(set(stacks)) / 2, 2) else {}


def _area_level(stacks: list[Stack]) -> int | None:
    levels = enumerate(zip(*stacks, strict=False))
    return next((n for n, cells in levels if _are_areas(list(dict.fromkeys(cells)))), None)


def _are_areas(headers: list[str]) -> bool:
    if "" in headers or len(headers) < 2:
        return False
    has_whole = fold(headers[0]) in facts("roles")["area"]["wholes"]
    proper = all(header[:1].isupper() for header in headers)
    if has_whole and proper and len(headers) > _FEWEST_AREAS_BESIDE_A_WHOLE:
        return True
    return are_areas([uri_tail(header) for header in headers])


def _tell_repeats_apart(plan: Plan) -> None:
    """A column given twice is read once; two that only share a header are numbered."""
    frame = plan.sheet.table.frame
    seen: dict[tuple[tuple[str, str], ...], list[str]] = {}
    kept = []
    for value in plan.values:
        earlier = seen.setdefault(tuple(value.fixed.items()), [])
        whole = plan.sheet.lazy is None
        if whole and any(frame[value.column].equals(frame[other]) for other in earlier):
            continue
        earlier.append(value.column)
        if len(earlier) > 1 and "measure" in value.fixed:
            numbered = f"{value.fixed['measure']} ({len(earlier)})"
            value = replace(value, fixed={**value.fixed, "measure": numbered})
        kept.append(value)
    plan.values = kept
