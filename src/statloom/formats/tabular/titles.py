"""What the lines above a table, and the names of its sheet and file, say about it."""

import re
from dataclasses import replace

from statloom.cubes.cube import Metadata
from statloom.cubes.names import dimension_name
from statloom.cubes.period_labels import read_periods
from statloom.formats import roles
from statloom.formats.tabular.periods import period_in
from statloom.formats.tabular.plan import Plan
from statloom.formats.tabular.row_labels import unmarked
from statloom.knowledge import facts

_TABLE_NUMBER = re.compile(
    r"(?i)^(?:table|tabelle|tableau|tabla|figure)[ _](?:[\w.]{1,8}\s*[:.\-–]|\d[\w.]{0,7})\s+"
)
_NO_TITLE = re.compile(r"(?i)table with row headers|data extracted on|[\w-]*tabelle: [\d-]+$")
_ABOUT_THE_FILE = ("Dataset", "Last updated")
_SOURCE = re.compile(r"(?i)(?:data )?(?:source|publisher|quelle|fuente)s?\s*:\s*(.{2,100})")
_LICENCE = re.compile(
    r"(?i)(?:licen[cs]e\s*:\s*)(.{2,200})|(Open Government Licence(?: v[\d.]*\d)?)"
)


def read_titles(plan: Plan, seek_period: bool) -> None:
    sheet = plan.sheet
    lines = [" ".join(" ".join(row).split()) for row in sheet.preamble]
    stated = {row[0].rstrip(" :"): row[1] for row in sheet.preamble if len(row) == 2}
    titles = [text for key, text in stated.items() if key.casefold() in ("title", "dataset")]
    titles += [line for line in lines if not _NO_TITLE.match(line)]
    plain = unmarked([text[:1000] for text in titles[:1]], sheet.table.footnotes)
    title = next((_TABLE_NUMBER.sub("", text) for text in plain.values()), None)
    remarks = [*lines, *sheet.table.footnotes]
    source = next(filter(None, map(_SOURCE.fullmatch, remarks)), None)
    plan.metadata = Metadata(title, publisher=source and source[1], licence=licence_in(remarks))
    _read_selection(plan, stated, from_eurostat=bool(lines) and "[ESTAT]" in lines[0])
    if title and "unit" not in plan.keys and not plan.has("measure"):
        last = title.rpartition(", ")[2]
        ends_in_unit = last != title and re.match(facts("roles")["unit"]["pattern"], last)
        captions = (line.strip("()") for line in lines if roles.is_unit(line))
        if unit := (last if ends_in_unit else roles.stated_unit(title) or next(captions, None)):
            plan.fix("unit", unit, "the title")
    _read_world_bank(plan)
    if seek_period and not plan.has("period"):
        places = zip(
            ("the title", "the sheet's name", "the file's name"),
            (title, *sheet.names),
            strict=False,
        )
        for where, text in places:
            if period := period_in(text or ""):
                plan.fix("period", period, where)
                plan.notes.append(f"The period {period} comes from {where}; --period corrects it.")
                break


def licence_in(lines: list[str]) -> str | None:
    found = next(filter(None, map(_LICENCE.search, lines)), None)
    return found and (found[1] or found[2])


def _read_selection(plan: Plan, stated: dict[str, str], from_eurostat: bool) -> None:
    """Rows such as "Sex, Males" above a table say which part of a dataset it shows."""
    if from_eurostat:
        plan.metadata = replace(plan.metadata, publisher="Eurostat")
    for key, member in stated.items():
        if roles.is_named(key, "unit"):
            role = "unit"
        elif roles.is_named(key, "period") and not read_periods([member]).unread:
            role = "period"
        elif roles.is_named(key, "dimension") or (from_eurostat and key not in _ABOUT_THE_FILE):
            role = dimension_name(key)
        else:
            continue
        if not plan.has(role) and role.casefold() not in map(str.casefold, plan.keys):
            plan.fix(role, member, "the lines above the table")


def _read_world_bank(plan: Plan) -> None:
    """A download names its database above the table, and its one indicator in every row."""
    sheet = plan.sheet
    if not (sheet.preamble and sheet.preamble[0][0].casefold() == "data source"):
        return
    if "measure" not in plan.names or sheet.table.find("Indicator Code") is None:
        return
    indicators = sheet.sample.select(plan.keys["measure"], plan.names["measure"]).unique().rows()
    database = " ".join(sheet.preamble[0][1:])
    plan.metadata = Metadata(database, publisher="World Bank")
    if len(indicators) == 1 and all(indicators[0]):
        code, name = indicators[0]
        plan.metadata = replace(plan.metadata, title=name, description=database, dataset=code)
        if unit := roles.stated_unit(name):
            plan.fix("unit", unit, "the indicator's name")
