"""Find the periods of a table: in columns, in headers, or only in its title or name."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import polars as pl

from statloom.cubes.names import is_uri
from statloom.cubes.period_labels import read_periods
from statloom.cubes.period_spellings import month_numbers
from statloom.errors import Ambiguous
from statloom.formats import roles
from statloom.formats.tabular.header_rows import Stack
from statloom.formats.tabular.plan import Plan
from statloom.formats.tabular.sheet import Sheet
from statloom.values import Notation, parse_dates
from statloom.values.dates import date_share

_TRIED = 200
_SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
_YEAR = r"(?:19[5-9]\d|20\d\d)"
_SPAN = rf"{_YEAR}(?: ?(?:[-/–_]|to) ?{_YEAR}|[-/–_]\d\d)?"
_EMBEDDED = re.compile(
    rf"(?<![\d.,£$€])(?:Q[1-4][ _]?)?{_SPAN}(?:[-–]{_SPAN})?"
    r"(?:[-_ ]?(?:Q[1-4]|M\d\d))?(?![\d]|[.,]\d)"
)
_FULL_DATE = re.compile(r"\d{4}([-_.]?)(?:0\d|1[0-2])\1[0-3]\d\w*|\d\d[-_./]\d\d[-_./]\d{4}")
_PARTS = {"months": "M", "quarters": "Q", "weeks": "W"}


def take_period(plan: Plan, chosen: str | None) -> None:
    sheet = plan.sheet
    candidates = [chosen] if chosen else [n for n in plan.free if _holds_periods(plan, n)]
    if not candidates:
        return
    headed = [name for name in candidates if roles.is_period_name(name)] or candidates
    ends = [n for side in ("start", "end") for n in headed if side in roles.words(n)]
    if len(ends) == 2 == len(headed):
        first, last = (_labels(sheet, name) for name in ends)
        mark = "/" if sheet.members(ends[0]).str.len_chars().min() == len("2020-01-01") else "-"
        member = pl.when(first == last).then(first).otherwise(first + mark + last)
        plan.take("period", *ends, member=member)
        return
    column = headed[0] if len(headed) == 1 else max(headed, key=sheet.distinct)
    plan.take("period", column, member=_labels(sheet, column))
    if not chosen and sheet.members(column).str.contains(r"^\d{4}$").all():
        _take_part_of_year(plan, column)
    for other in plan.free:
        part = roles.is_period_name(other) and _part_of_year(sheet, other) is not None
        if (other in candidates or part) and sheet.determines(plan.columns_of["period"], other):
            plan.leave_out(other)


def split_headers(headers: Sequence[str]) -> dict[str, tuple[str, str]]:
    """For each header that holds a period: that period, and the rest of the header.

    >>> split_headers(["2020", "CHN1 2010-11 Real", "Built 1965-1975"])
    {'2020': ('2020', ''), 'CHN1 2010-11 Real': ('2010-11', 'CHN1 Real')}
    """
    whole = read_periods(headers).periods
    found = {}
    for header in headers:
        if header in whole and (whole[header].start.year >= 1700 or len(whole) > 30):
            found[header] = (header, "")
        elif len(inner := _EMBEDDED.findall(header)) == 1:
            rest = re.sub(rf"(?:\b(?:in|en) )?{re.escape(inner[0])}", " ", header)
            rest = " ".join(re.sub(r"\(\s*\)|\[\s*\]", "", rest).split())
            if not roles.has_word(rest, "period", "not_with"):
                found[header] = (inner[0].replace("_", "-"), rest.strip(" _-.,:"))
    unread = set(read_periods(period for period, _ in found.values()).unread)
    return {header: parts for header, parts in found.items() if parts[0] not in unread}


def split_stacks(stacks: Sequence[Stack]) -> dict[Stack, tuple[str, Stack]]:
    """The same for headers of several rows, where a year may stand over its quarters.

    >>> list(split_stacks([("Males", "2020", "Q1")]).values())
    [('2020 Q1', ('Males', '', ''))]
    """
    runs = {
        stack: [
            (" ".join(stack[a : a + n]), a, n) for n in (2, 1) for a in range(len(stack) - n + 1)
        ]
        for stack in stacks
    }
    dated = split_headers(list(dict.fromkeys(t for each in runs.values() for t, _, _ in each)))
    found = {}
    for stack, each in runs.items():
        whole = [(text, a, n) for text, a, n in each if dated.get(text) == (text, "")]
        for text, a, n in (whole or [run for run in each if run[0] in dated and run[2] == 1])[:1]:
            period, rest = dated[text]
            found[stack] = (period.strip(), (*stack[:a], rest, *[""] * (n - 1), *stack[a + n :]))
    return found


def with_iso_dates(headers: list[str], notation: Notation) -> list[str]:
    """The headers, with dates such as 31.12.2020 spelled so that they have only one reading."""
    cells = [cell for cell in headers if re.fullmatch(r"\d\d?([-./])\d\d?\1(\d\d){1,2}", cell)]
    if not cells:
        return headers
    dates = _dates(pl.Series("the header", cells), notation).cast(pl.String)
    spelled = dict(zip(cells, dates, strict=True))
    return [spelled.get(cell) or cell for cell in headers]


def period_in(text: str) -> str | None:
    """The one period that a title or a file's name mentions. A full date is when it was made.

    >>> period_in("census_cob_2011"), period_in("prices-2024-03-05"), period_in("QS605SC")
    ('2011', None, None)
    """
    found = set(_EMBEDDED.findall(_FULL_DATE.sub("", text)))
    label = re.sub(r" to |_", "-", found.pop()) if len(found) == 1 else None
    return label if label and not read_periods([label]).unread else None


def _holds_periods(plan: Plan, name: str) -> bool:
    sheet = plan.sheet
    cells = sheet.members(name).head(_TRIED)
    if cells.is_empty() or roles.has_word(name, "period", "not_with"):
        return False
    headed = roles.is_period_name(name)
    if _counts_days(sheet, name):
        return True
    if not headed and not (is_uri(cells[0]) or re.search(r"(1[89]|20)\d\d", cells[0])):
        return False
    if not headed and name in sheet.numeric and not _could_be_years(plan, name):
        return False
    share = len(read_periods(cells).periods) / len(cells)
    needed = 0.6 if headed else 1.0
    return share >= needed or (name not in sheet.numeric and date_share(cells) >= needed)


def _could_be_years(plan: Plan, name: str) -> bool:
    """Numbers near 2000 under another header are years only if they step evenly."""
    years = plan.sheet.members(name).cast(pl.Int64, strict=False).sort()
    later = plan.free[plan.free.index(name) + 1 :]
    return (
        not roles.is_named(name, "value")
        and any(column in plan.sheet.numeric for column in later)
        and bool(years.is_between(1800, 2100).fill_null(False).all())
        and years.diff().drop_nulls().n_unique() == 1
        and (len(years) > 2 or len(years) < plan.sheet.sample.height)
    )


def _labels(sheet: Sheet, name: str) -> pl.Expr:
    """The column, with dates such as 31/01/2020 spelled so that they have only one reading."""
    column = sheet.text(name)
    if _counts_days(sheet, name):
        days = pl.duration(days=column.cast(pl.Int64, strict=False))
        return pl.coalesce((pl.lit(_SPREADSHEET_DAY_ZERO) + days).cast(pl.String), column)
    unread = read_periods(sheet.members(name).head(_TRIED)).unread
    if not unread or date_share(pl.Series(unread)) < 0.5:
        return column
    cells = sheet.frame.select(column.drop_nulls().unique()).collect(engine="streaming")[name]
    dates = _dates(cells.sort(), sheet.table.notation)
    spelled = dates.cast(pl.String).str.replace(r" 00:00:00(\.0+)?$", "")
    return column.replace(cells.sort(), spelled.fill_null(cells.sort()))


def _counts_days(sheet: Sheet, name: str) -> bool:
    """Whether a column of dates lost its format in a spreadsheet, and shows days since 1900."""
    serial = sheet.members(name).str.contains(r"^[2-5]\d{4}$")
    return roles.has_word(name, "period", "dates") and len(serial) > 0 and bool(serial.all())


def _dates(cells: pl.Series, notation: Notation) -> pl.Series:
    try:
        return parse_dates(cells, notation).values
    except Ambiguous:
        # Firsts of the month for over a year are months, not the first days of each January.
        for order in ("dmy", "mdy") if len(cells) > 12 else ():
            dates = parse_dates(cells, replace(notation, date_order=order)).values
            if (dates.dt.day() == 1).all():
                return dates
        raise


def _part_of_year(sheet: Sheet, name: str) -> pl.Expr | None:
    """A column of months, quarters or weeks, spelled to follow a year."""
    cells = sheet.members(name).str.strip_chars()
    column = sheet.text(name).str.strip_chars()
    kind = next((kind for kind in _PARTS if roles.is_named(name, "period", kind)), None)
    if kind and cells.str.contains(r"^\d\d?$").all():
        return _PARTS[kind] + column.str.zfill(1 if kind == "quarters" else 2)
    return column if 0 < 0.75 * len(cells) <= sum(map(is_part_of_year, cells)) else None


def is_part_of_year(text: str) -> bool:
    coded = re.fullmatch(r"Q ?[1-4]|Quarter [1-4]|M\d\d", text)
    return bool(coded) or text.lower() in month_numbers()


def _take_part_of_year(plan: Plan, year: str) -> None:
    sheet = plan.sheet
    tried = (name for name in plan.free if roles.is_period_name(name))
    parts = {name: part for name in tried if (part := _part_of_year(sheet, name)) is not None}
    if parts:
        finest = max(parts, key=sheet.distinct)
        member = pl.concat_str(sheet.text(year), parts[finest], separator="-", ignore_nulls=True)
        plan.take("period", year, finest, member=member)
