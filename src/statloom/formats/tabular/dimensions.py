"""Tell a table's dimensions from its values, and from what only describes its areas."""

from statloom.cubes.area_names import looks_like_code
from statloom.cubes.names import is_uri, uri_tail
from statloom.formats import roles
from statloom.formats.tabular.areas import describes_area, is_padded
from statloom.formats.tabular.plan import Plan
from statloom.formats.tabular.qualifiers import is_remark
from statloom.formats.tabular.sheet import Sheet

_FEWEST_AREAS = 10
_MOST_CATEGORIES = 30
_MOST_NUMBERED_MEMBERS = 200


def take_with_names(plan: Plan, column: str, role: str | None) -> None:
    """Take a column, together with the one that holds its codes or its names."""
    sheet = plan.sheet
    partner = next((name for name in plan.free if _are_pair(sheet, column, name)), None)
    code, name = column, partner
    if partner and _code_likeness(sheet, partner) > _code_likeness(sheet, column):
        code, name = partner, column
    if role == "unit" and name and code in sheet.numeric:
        # A unit's number says nothing about what it is.
        plan.used.add(code)
        code, name = name, None
    if role:
        plan.take(role, code)
    else:
        role = plan.take_dimension(
            code, name if name and roles.stem(name) == name.lower() else None
        )
    if name:
        plan.name_with(role, name)


def _are_pair(sheet: Sheet, one: str, other: str) -> bool:
    if one == other:
        return False
    if roles.stem(one) != roles.stem(other):
        beside = abs(sheet.columns.index(one) - sheet.columns.index(other)) == 1
        counts = other in sheet.numeric and not is_padded(sheet, other)
        if not beside or counts or len(sheet.members(one)) < 3:
            return False
        if abs(_code_likeness(sheet, one) - _code_likeness(sheet, other)) < 0.7:
            return False
    return sheet.determines([one], other) and sheet.determines([other], one)


def _code_likeness(sheet: Sheet, name: str) -> float:
    cells = sheet.members(name).head(100)
    coded = sum(looks_like_code(cell) or is_uri(cell) for cell in cells) / max(len(cells), 1)
    return coded + roles.is_code_name(name)


def take_text(plan: Plan, long: bool, seek_measure: bool) -> list[str]:
    """Take the dimensions, leave out what describes the area, and return categorical measures."""
    sheet = plan.sheet
    texts = [name for name in plan.free if name not in sheet.numeric]
    place = plan.columns_of.get("area", [])
    located = place + plan.columns_of.get("period", [])
    has_numbers = long or len(texts) < len(plan.free)
    categorical: list[str] = []
    for name in texts:
        if name in plan.used:
            continue
        n_members = len(sheet.members(name))
        stands_out = n_members > 1 or not has_numbers
        parent = describes_area(name)
        of_area = bool(place) and (stands_out or parent) and sheet.determines(place, name)
        if place and parent and (of_area or (n_members > 1 and sheet.determines(located, name))):
            plan.leave_out(name)
        elif place and not long and stands_out and sheet.distinct(*located) == sheet.height:
            plan.used.add(name)
            (categorical if n_members <= _MOST_CATEGORIES else plan.left_out).append(name)
        elif of_area and not _may_classify(plan, name):
            plan.leave_out(name)
        else:
            alike = (other for other in texts if roles.stem(other) == roles.stem(name))
            is_measure = seek_measure and any(
                roles.is_named(n, "measure", "fallbacks") for n in alike
            )
            role = "measure" if is_measure and not plan.has("measure") else None
            take_with_names(plan, name, role)
    return categorical


def _may_classify(plan: Plan, name: str) -> bool:
    """Whether a column may follow the area by chance."""
    if roles.is_named(name, "dimension") or roles.is_named(name, "measure", "fallbacks"):
        return True
    return plan.sheet.distinct(*plan.columns_of["area"]) < _FEWEST_AREAS


def take_numbers(plan: Plan, keep_one: bool) -> None:
    """Take the numbers that classify, and anything else without which rows would collide."""
    sheet = plan.sheet

    def could_classify(name: str) -> bool:
        cells = sheet.members(name)
        leaves_values = not keep_one or name != plan.free[-1]
        whole = not cells.str.contains(r"\d[.,]\d*[1-9]").any()
        expected = roles.is_named(name, "dimension") or not plan.identifying
        few = len(cells) <= _MOST_NUMBERED_MEMBERS and (expected or len(cells) * 2 <= sheet.height)
        return leaves_values and whole and few

    def tells_apart(name: str) -> bool:
        before = sheet.distinct(*plan.identifying)
        return before < sheet.height and sheet.distinct(*plan.identifying, name) >= 1.2 * before

    for name in plan.free[:_MOST_CATEGORIES]:
        if name in plan.used:
            continue
        last_word = "".join(roles.words(name)[-1:])
        coded = sheet.members(name).str.contains(r"^0\d+$").any() or roles.is_code_name(last_word)
        place = plan.columns_of.get("area")
        parent = place and roles.words(name) == ("region",) and sheet.determines(place, name)
        if (coded or parent) and plan.identifying and sheet.determines(plan.identifying, name):
            plan.leave_out(name)
        elif coded or (could_classify(name) and tells_apart(name)):
            take_with_names(plan, name, None)
    for name in plan.left_out:
        if name not in sheet.numeric and is_remark(sheet, name) and tells_apart(name):
            plan.take_dimension(name)


def shorten_uris(plan: Plan) -> None:
    """A query's answer names members by URI, whose last part is their code."""
    sheet = plan.sheet
    for role, member in plan.keys.items():
        first = sheet.members(plan.columns_of[role][0]).head(1)
        if role in ("area", "period") or not any(map(is_uri, first)):
            continue
        uris = sheet.frame.select(member.drop_nulls().unique()).collect().to_series()
        codes = [uri_tail(uri) for uri in uris]
        if len(set(codes)) == len(codes):
            plan.keys[role] = member.replace(uris, codes)
