"""Find the areas of a table: the finest of its area columns, by code where there is one."""

import re
from collections.abc import Sequence

import polars as pl

from statloom.cubes.area_codes import COUNTRIES, country_keys
from statloom.cubes.area_names import fold, looks_like_code, shipped_index
from statloom.cubes.members import is_total
from statloom.cubes.names import uri_tail
from statloom.formats import roles
from statloom.formats.tabular.plan import Plan
from statloom.formats.tabular.sheet import Sheet
from statloom.knowledge import facts

_TRIED = 300
_FEWEST_PLACES = 20
_MOST = 0.7


def take_area(plan: Plan, chosen: str | None) -> None:
    sheet = plan.sheet
    candidates = [name for name in plan.free if _is_headed_or_coded(sheet, name)]
    if not candidates and not chosen:
        texts = [name for name in plan.free if name not in sheet.numeric]
        candidates = [name for name in texts if are_areas(_tried(sheet, name))]
        candidates = candidates or _announced(plan)
    if not (candidates or chosen):
        return
    area = chosen or _finest(plan, candidates)
    if not chosen and (within := _places_within(plan, area)):
        area, candidates = within, [*candidates, within]
    name = _names_column(plan, area, candidates) if _are_codes(sheet, area) else None
    if name and not chosen and area in sheet.numeric and _are_countries(_tried(sheet, name)):
        # Each agency numbers the countries in its own way, so only their names can be matched.
        plan.leave_out(area)
        area, name = name, None
    plan.take("area", area)
    if name:
        # Groups such as "High-income countries" often have a name and no code.
        code = sheet.text(area)
        plan.keys["area"] = pl.coalesce(pl.when(code != "").then(code), sheet.text(name))
        plan.name_with("area", name)
        plan.identifying.append(name)
        plan.columns_of["area"].append(name)
        plan.understood["area"] += f", named by {name!r}"
    if not chosen:
        _qualify(plan, area, [c for c in candidates if c not in plan.used])


def describes_area(header: str) -> bool:
    """Whether a header speaks of areas at all, as "Council area" and "Area type" do."""
    known = roles.is_area_name(header) or roles.has_word(header, "area")
    return known or roles.has_word(header, "area", "parents")


def are_areas(texts: Sequence[str]) -> bool:
    """Whether most of the texts are codes or names of areas that Statloom knows."""
    if len(texts) < 2:
        return False
    if _are_sure_codes(texts):
        return True
    shapes = re.compile("|".join(facts("roles")["area"]["likely_code_shapes"]))
    if all(len(text) < 8 and " " not in text for text in texts):
        known = [text in country_keys() or bool(shapes.fullmatch(text)) for text in texts]
        if len(texts) > 2 and sum(known) >= 0.8 * len(texts):
            return True
    return sum(fold(text) in shipped_index() for text in texts) >= max(0.6 * len(texts), 2)


def _are_countries(names: Sequence[str]) -> bool:
    places = (shipped_index().get(fold(name), ()) for name in names)
    return sum(any(p.level == COUNTRIES for p in each) for each in places) > len(names) / 2


def _announced(plan: Plan) -> list[str]:
    """Columns whose own headers say nothing, where the title or a column before speaks of areas."""
    sheet, free = plan.sheet, plan.free
    labels = [n for n in free if n not in sheet.numeric or is_padded(sheet, n)]
    for place, name in enumerate(labels):
        members = sheet.members(name)
        if len(members) == 1 and len(members[0]) < 25 and roles.is_area_name(members[0]):
            after = [n for n in labels[place + 1 : place + 4] if len(sheet.members(n)) > 1]
            return after if after and roles.is_code_name(after[0]) else []
    unnamed = [name for name in labels if sheet.is_unnamed(name)]
    title = " ".join(cell for row in sheet.preamble for cell in row)
    if len(unnamed) > 1 and _are_codes(sheet, unnamed[0]) and roles.has_word(title, "area"):
        return unnamed[:2]
    # "Population by region, sex and year" names the columns in their order.
    first = re.search(r"\b(?:by|efter|nach|par|por) (\w+)", title)
    return unnamed[:1] if first and roles.has_word(first[1], "area") else []


def _tried(sheet: Sheet, name: str) -> list[str]:
    return [uri_tail(cell.strip()) for cell in sheet.members(name).head(_TRIED)]


def _are_sure_codes(texts: Sequence[str]) -> bool:
    shapes = re.compile("|".join(facts("roles")["area"]["code_shapes"]))
    return sum(bool(shapes.fullmatch(text)) for text in texts) > _MOST * len(texts)


def _are_codes(sheet: Sheet, name: str) -> bool:
    texts = _tried(sheet, name)
    return sum(map(looks_like_code, texts)) > _MOST * len(texts)


def _is_headed_or_coded(sheet: Sheet, name: str) -> bool:
    header = sheet.header(name)
    if name not in sheet.numeric:
        return roles.is_area_name(header) or _are_sure_codes(_tried(sheet, name))
    if not roles.is_area_name(header) or roles.stated_unit(header):
        return False
    # "County code" numbers its areas, whereas "County population" counts something.
    area = facts("roles")["area"]
    rest = [w for w in roles.stem(header).split() if w not in area["words"] and not w.isdecimal()]
    only_area_words = not rest or roles.is_code_name(header) or roles.is_named(header, "area")
    return only_area_words and all(text.isalnum() for text in _tried(sheet, name))


def _finest(plan: Plan, candidates: list[str]) -> str:
    sheet = plan.sheet
    texts = [name for name in candidates if name not in sheet.numeric]
    # Beside named places, a bare "area" of numbers is their size.
    sizes = [name for name in candidates if texts and roles.words(name) == ("area",)]
    candidates = [name for name in candidates if name in texts or name not in sizes]
    codes = [name for name in plan.free if roles.is_code_name(name) and not roles.stem(name)]
    if len(candidates + codes) == 1:
        return candidates[0]
    finest = max(candidates, key=sheet.distinct)
    as_fine = [
        name
        for name in dict.fromkeys(candidates + codes)
        if sheet.distinct(name) >= 0.5 * sheet.distinct(finest)
        and _are_codes(sheet, name)
        and (name not in sheet.numeric or name in candidates or is_padded(sheet, name))
        and _names_one(sheet, name, finest)
    ]
    known = [name for name in as_fine if are_areas(_tried(sheet, name))]
    return next(iter(known + as_fine), finest)


def _places_within(plan: Plan, area: str) -> str | None:
    """Names that each lie in one area, as countries do in a "region", are the finer areas."""
    sheet = plan.sheet
    fewest = max(3 * len(sheet.members(area)), _FEWEST_PLACES)
    n_periods = sheet.sample.n_unique(plan.columns_of["period"]) if plan.has("period") else 1
    for name in plan.free:
        n_places = len(sheet.members(name))
        if name in sheet.numeric or not fewest <= n_places <= sheet.sample.height / min(
            n_periods, 2
        ):
            continue
        other_use = roles.is_named(name, "dimension") or roles.is_named(name, "ignored")
        several = len(sheet.members(area)) > 2
        if (
            several
            and not (other_use or _are_codes(sheet, name))
            and sheet.determines([name], area)
        ):
            return name
    return None


def is_padded(sheet: Sheet, name: str) -> bool:
    return bool(sheet.members(name).str.contains(r"^0\d").any())


def _names_one(sheet: Sheet, code: str, name: str) -> bool:
    """Whether each code goes with one name, allowing for the few that were renamed."""
    pairs = sheet.sample.select(code=code, name=name).drop_nulls().filter(pl.col("code") != "")
    return pairs.n_unique() <= 1.1 * pairs["code"].n_unique() + (pairs.height > 10)


def _names_column(plan: Plan, area: str, candidates: list[str]) -> str | None:
    sheet = plan.sheet
    named = [
        name
        for name in plan.free
        if name != area
        and name not in sheet.numeric
        and (
            name in candidates
            or sheet.is_unnamed(name)
            or roles.stem(name) in ("", roles.stem(area))
        )
        and not _are_codes(sheet, name)
        and len(sheet.members(name)) >= _MOST * len(sheet.members(area))
        and _names_one(sheet, area, name)
    ]
    return max(named, key=lambda name: len(sheet.members(name)), default=None)


def _qualify(plan: Plan, area: str, coarser: list[str]) -> None:
    """Keep apart the Washington County of each state, and county 001 of each."""
    sheet = plan.sheet
    numbered = area in sheet.numeric
    if _are_codes(sheet, area) and not numbered:
        return
    for parent in coarser:
        if (parent in sheet.numeric) != numbered or sheet.determines([area], parent):
            continue
        crossed = sheet.distinct(area, parent) > 0.8 * sheet.distinct(area) * sheet.distinct(parent)
        # Origins and destinations are the same places, and neither lies within the other.
        shared = sheet.members(parent).is_in(sheet.members(area).implode()).sum()
        # "Total", "Urban" and "Rural" divide each country, and so does what has a total.
        divides = any(map(is_total, sheet.members(parent))) and are_areas(_tried(sheet, area))
        if (crossed or divides or shared * 2 > len(sheet.members(parent))) and not numbered:
            continue
        order = sorted([parent, area], key=sheet.columns.index)
        if not numbered:
            order = sorted(order, key=sheet.distinct)[::-1]
        fixed_width = all(sheet.members(c).str.len_chars().n_unique() == 1 for c in order)
        separator = ("" if fixed_width else "-") if numbered else ", "
        member = pl.concat_str(map(sheet.text, order), separator=separator, ignore_nulls=True)
        plan.take("area", *order, member=member)
        for name in plan.free:
            if not roles.stem(name) and name not in sheet.numeric and sheet.determines(order, name):
                plan.name_with("area", name)
        return
