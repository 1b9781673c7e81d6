"""The interval behind one period label or URI, for every spelling that needs no neighbours."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import cache, partial
from urllib.parse import unquote

from statloom.cubes.names import is_uri
from statloom.cubes.period import DAY, Period, add_months, month_span
from statloom.knowledge import facts

YEAR = r"((?:1\d|2[01])\d\d)"
ROMAN = ("i", "ii", "iii", "iv")
FINANCIAL_YEAR_START = 4
_FULL_WIDTH = {0xFF10 + digit: str(digit) for digit in range(10)}
_LONGEST_LABEL = 200
_FOOTNOTE = re.compile(r"(?:\s*(?:\[[^\]]*\]|\((?:[^\W\d]+|\d\d?)\)|[*†¹²³]))+$")
_ISO_DAY = r"(\d{4}-\d\d-\d\d)(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?(?:z|[+-]\d\d:\d\d)?"
_URI_KINDS = re.compile(
    r"(?:^|/)(government|gregorian|calendar|)-?"
    r"(year|half|quarter|month|week|day|interval|instant)/(\d{4}.*)$"
)


def tidy_label(label: str) -> str:
    """A label without footnote marks, or what a spreadsheet adds to a year or a day.

    >>> tidy_label(" 2020 [note 3]"), tidy_label("2020.0"), tidy_label("2020-03-01 00:00:00")
    ('2020', '2020', '2020-03-01')
    """
    text = " ".join(label.split()).translate(_FULL_WIDTH)
    if len(text) > _LONGEST_LABEL or is_uri(text):
        return text
    text = _FOOTNOTE.sub("", text) or text
    return re.sub(r"(?<=^\d{4})\.0+$|[T ]00:00(:00(\.0+)?)?(Z|\+00:00)?$", "", text)


def plain(label: str) -> str:
    """The label in lower case, with one spelling of its dashes."""
    text = tidy_label(label)[:_LONGEST_LABEL].lower()
    text = re.sub(r"\s*(?:--|[-‐‑–—−_]| to )\s*", "-", text)
    return re.sub(r"\s*/\s*", "/", text)


def later_year(first: int, digits: str) -> int:
    """The year that the 14 of 2010-14 stands for."""
    return int(digits) if len(digits) == 4 else first + (int(digits) - first) % 100


def from_uri(uri: str) -> Period | None:
    """The interval that a reference.data.gov.uk URI, or a path like it, states.

    >>> from_uri("http://reference.data.gov.uk/id/government-year/2015-2016").end
    datetime.date(2016, 3, 31)
    """
    found = _URI_KINDS.search(unquote(uri).lower().rstrip("/"))
    if not found:
        return None
    calendar, kind, rest = found.groups()
    if calendar == "government" and kind == "year":
        return month_span(int(rest[:4]), FINANCIAL_YEAR_START, 12) if rest[0] in "12" else None
    if kind == "month":
        rest = rest.replace("-", "m")
    return spelled(rest)


def spelled(text: str, year_start: int = FINANCIAL_YEAR_START) -> Period | None:
    """The interval of a plain label. Split years start in the month `year_start`."""
    if text.isdecimal() and len(text) == 4:
        return month_span(int(text), 1, 12) if 1000 <= int(text) < 2200 else None
    for pattern, interval in _spellings(year_start):
        if found := pattern.fullmatch(text):
            with suppress(ValueError, OverflowError):
                period = interval(*found.groups())
                if period.start <= period.end < date.max:
                    return period
    return None


@cache
def month_numbers() -> dict[str, int]:
    months = facts("periods")["months"]
    return {name: int(number) for number, names in months.items() for name in names}


def _part(year: int, word: str, number: str, year_start: int = 1) -> Period:
    """The nth month, quarter, half or week of a year."""
    nth = ROMAN.index(number) + 1 if number in ROMAN else int(number)
    kind = next(kind for kind, words in facts("periods")["parts"].items() if word in words)
    if kind == "week":
        monday = date.fromisocalendar(year, nth, 1)
        return Period(monday, monday + 6 * DAY, "")
    months = {"month": 1, "quarter": 3, "half": 6}[kind]
    if not 1 <= nth <= 12 // months:
        raise ValueError(number)
    return month_span(year, year_start + (nth - 1) * months, months)


def _days(first: date, last: date | None = None) -> Period:
    return Period(first, last or first, "")


def _lasting(start: str, *counts: str | None) -> Period:
    years, months, weeks, days = (int(count or 0) for count in counts)
    first = date.fromisoformat(start)
    return _days(first, add_months(first, years * 12 + months) + (weeks * 7 + days - 1) * DAY)


def _month(year: str, month: int) -> Period:
    # Spreadsheets write Jan-20, and read two-digit years from 1930 to 2029.
    full = int(year) if len(year) == 4 else later_year(1930, year)
    return month_span(full, date(full, month, 1).month, 1)


def _split_years(start: int, first: str, second: str, last: str = "", end: str = "") -> Period:
    year = int(first)
    final = int(last or first)
    if later_year(year, second) != year + 1 or later_year(final, end or second) != final + 1:
        raise ValueError(first)
    return month_span(year, start, (final - year + 1) * 12)


@cache
def _spellings(year_start: int) -> list[tuple[re.Pattern[str], Callable[..., Period]]]:
    months = month_numbers()
    name = "(" + "|".join(map(re.escape, months)) + r")\.?"
    words = [word for words in facts("periods")["parts"].values() for word in words]
    part = "(" + "|".join(map(re.escape, words)) + r")\.?"
    nth, gap, split = r"(\d\d?|iv|i{1,3})", r"[-/ .,:]{0,2}", rf"{YEAR}[-/](\d\d|\d{{4}})"

    def between(first: str, first_year: str | None, last: str, year: str) -> Period:
        wraps = months[first] > months[last]
        start = _month(first_year or str(int(year) - wraps), months[first]).start
        return _days(start, _month(year, months[last]).end)

    def named_day(year: str, month: str, day: str) -> Period:
        return _days(date(int(year), months[month], int(day)))

    table: dict[str, Callable[..., Period]] = {
        rf"(?:yr|y|cy|year|mid|x)?[- ]?{YEAR}(?:-?a1?|jj00|z|[pre])?": lambda y: month_span(
            int(y), 1, 12
        ),
        _ISO_DAY: lambda day: _days(date.fromisoformat(day)),
        rf"{_ISO_DAY}/p(?:(\d+)y)?(?:(\d+)m)?(?:(\d+)w)?(?:(\d+)d)?": _lasting,
        rf"{_ISO_DAY}[-/]{_ISO_DAY}": lambda a, b: _days(*map(date.fromisoformat, (a, b))),
        rf"{YEAR}[m/.](\d\d?)[d/.](\d\d?)": lambda *ymd: _days(date(*map(int, ymd))),
        rf"{YEAR}(\d\d)(\d\d)": lambda *ymd: _days(date(*map(int, ymd))),
        rf"{YEAR}-d(\d{{3}})": lambda y, n: _days(date(int(y), 1, 1) + (int(n) - 1) * DAY),
        rf"{YEAR}[-/.]?(\d\d)": lambda y, m: _month(y, int(m)),
        rf"{YEAR}[-/](\d)": lambda y, m: _month(y, int(m)),
        rf"(\d\d?)[-/.]{YEAR}": lambda m, y: _month(y, int(m)),
        rf"{YEAR}{gap}{part} ?{nth}": lambda y, word, n: _part(int(y), word, n),
        rf"{YEAR}[-/ ]{nth}\.? ?{part}": lambda y, n, word: _part(int(y), word, n),
        rf"{part} ?{nth}{gap}{YEAR}": lambda word, n, y: _part(int(y), word, n),
        rf"{nth}(?:st|nd|rd|th|er|e|º|\.)? ?{part}{gap}{YEAR}": lambda n, word, y: _part(
            int(y), word, n
        ),
        rf"{split}{gap}{part} ?{nth}": lambda y, _, word, n: _part(int(y), word, n, year_start),
        rf"{part} ?{nth}{gap}{split}": lambda word, n, y, _: _part(int(y), word, n, year_start),
        rf"{name}{gap}(?:de )?(\d\d|\d{{4}})": lambda m, y: _month(y, months[m]),
        rf"{YEAR}{gap}{name}": lambda y, m: _month(y, months[m]),
        rf"(\d\d?)(?:st|nd|rd|th|\.)?[- ]{name}{gap}{YEAR}": lambda d, m, y: named_day(y, m, d),
        rf"{name} (\d\d?),? {YEAR}": lambda m, d, y: named_day(y, m, d),
        rf"{name}(?: {YEAR})?-{name} {YEAR}": between,
        rf"(?:ye|y/e|year end(?:ing|ed)?|year|12 months)[- ]{name} {YEAR}": lambda m, y: month_span(
            int(y) - 1, months[m] + 1, 12
        ),
        rf"(?:fye?|financial year end(?:ing|ed)) ?{YEAR}": lambda y: month_span(
            int(y) - 1, year_start, 12
        ),
        r"fye?[ ']?(\d\d)": lambda y: month_span(later_year(1930, y) - 1, year_start, 12),
        r"fy[ ']?(\d\d)[-/](\d\d)": lambda y, second: _split_years(
            year_start, str(later_year(1930, y)), second
        ),
        rf"(?:fy|financial year) ?{split}": partial(_split_years, year_start),
        rf"{split}[-/]{split}": partial(_split_years, year_start),
    }
    return [(re.compile(pattern), interval) for pattern, interval in table.items()]
