"""Read a column of period labels, where each label's neighbours settle what it means.

2010-11 is a month among other months, and a financial year beside 2012-13. 2009-2010 is a
school year in one file and two pooled years in another; in doubt it takes the later end, so
that no feature can pass for earlier than it is.

>>> read_periods(["2010-11", "2012-13"]).periods["2010-11"].kind
'split year'
>>> read_periods(["2010-11", "2010-12", "2011-01"]).periods["2010-11"].kind
'month'
"""

import re
from calendar import month_name
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from statloom.cubes.names import is_uri, spaced, uri_tail
from statloom.cubes.period import DAY, Period, month_span, months_between
from statloom.cubes.period_spellings import (
    FINANCIAL_YEAR_START,
    YEAR,
    from_uri,
    later_year,
    plain,
    spelled,
)
from statloom.knowledge import facts

_PAIR = re.compile(rf"{YEAR}([-/])(\d\d|\d{{4}})")
_LONGEST_ABBREVIATED_WINDOW = 30


@dataclass(frozen=True)
class PeriodReading:
    periods: dict[str, Period]
    unread: list[str]
    notes: list[str]


class _Pair(NamedTuple):
    """A label such as 2010-11, taken as a first and a last year."""

    first: int
    last: int
    could_be_month: bool
    # Only 2009-2010 is a usual way to write two pooled years.
    written_in_full: bool

    @property
    def could_be_years(self) -> bool:
        return 0 < self.last - self.first <= _LONGEST_ABBREVIATED_WINDOW or (
            self.written_in_full and self.first <= self.last < 2200
        )


def read_periods(
    labels: Iterable[str],
    uris: Mapping[str, str] | None = None,
    *,
    context: str = "",
    year_start: int | None = None,
) -> PeriodReading:
    """The interval of each label, from its URI where it has one.

    `context` is text about the table, in which "school" or "financial" may tell when its years
    start. `year_start` is that month as the user gave it.
    """
    given = list(dict.fromkeys(labels))
    start = year_start or _start_named_in(context)
    found: dict[str, Period] = {}
    texts: dict[str, str] = {}
    for label in given:
        if period := from_uri((uris or {}).get(label, label)):
            found[label] = period
        else:
            texts[label] = plain(uri_tail(label) if is_uri(label) else label)
    pairs = _year_pairs(texts)
    for label, text in texts.items():
        if label not in pairs and (period := spelled(text, start or FINANCIAL_YEAR_START)):
            found[label] = period
    found = _days_as_periods(found)
    spans, notes = _spans(pairs, found, start, settled=year_start is not None)
    financial = (label for label in found if texts.get(label, "").startswith(("fy", "financial")))
    if year_start is None and not notes and (example := next(financial, None)):
        notes.append(_assumed_start(example, start or FINANCIAL_YEAR_START))
    found |= spans
    periods = {label: replace(found[label], label=label) for label in given if label in found}
    return PeriodReading(periods, [label for label in given if label not in found], notes)


def find_period(typed: str, periods: Iterable[Period]) -> Period | None:
    """The one of a cube's periods that the user means, in whichever spelling they typed it.

    >>> known = read_periods(["2011/2012", "2012/2013"]).periods.values()
    >>> find_period("2012-13", known).label
    '2012/2013'
    """
    known = list(periods)
    text = plain(typed)
    if same_label := [period for period in known if plain(period.label) == text]:
        return same_label[0]
    meant = from_uri(typed) or spelled(text)
    for period in known:
        if meant and (period.start, period.end) == (meant.start, meant.end):
            return period
    pair = _pair(text)
    years = (pair.first, pair.last) if pair else None
    spans = [p for p in known if (p.start.year, p.end.year) == years and (p.months or 0) >= 12]
    return spans[0] if len(spans) == 1 else None


def _start_named_in(context: str) -> int | None:
    words = set(re.findall(r"[a-z]+", spaced(context)))
    months = {month for word, month in facts("periods")["year_starts"].items() if word in words}
    return max(months, default=None)


def _pair(text: str) -> _Pair | None:
    if not (found := _PAIR.fullmatch(text)):
        return None
    first, mark, rest = int(found[1]), found[2], found[3]
    in_full = len(rest) == 4 and mark == "-"
    return _Pair(first, later_year(first, rest), len(rest) == 2 and 1 <= int(rest) <= 12, in_full)


def _year_pairs(texts: Mapping[str, str]) -> dict[str, _Pair]:
    """The labels that name a first and a last year, and not a year and its month."""
    pairs = {label: pair for label, text in texts.items() if (pair := _pair(text))}
    doubtful = [pair for pair in pairs.values() if pair.could_be_month]
    per_year = Counter(pair.first for pair in doubtful)
    lengths = {pair.last - pair.first for pair in doubtful}
    if any(not pair.could_be_years for pair in doubtful):
        are_months = True
    elif len(doubtful) < sum(len(texts[label]) == len("2010-11") for label in pairs):
        are_months = False
    else:
        are_months = lengths != {1} and (len(lengths) > 1 or len(per_year) == 1)
    return {
        label: pair
        for label, pair in pairs.items()
        if pair.could_be_years and not (pair.could_be_month and are_months)
    }


def _spans(
    pairs: Mapping[str, _Pair], others: Mapping[str, Period], start: int | None, settled: bool
) -> tuple[dict[str, Period], list[str]]:
    among_calendar_years = any(period.kind == "year" for period in others.values()) or any(
        pair.written_in_full and pair.last - pair.first > 1 for pair in pairs.values()
    )
    spans: dict[str, Period] = {}
    notes: dict[str, str] = {}
    for label, pair in sorted(pairs.items(), key=lambda item: item[1]):
        years = pair.last - pair.first + 1
        pooled = pair.written_in_full and not settled and (among_calendar_years or not start)
        if years != 2 or pooled or start == 1:
            spans[label] = month_span(pair.first, 1, years * 12)
            if years == 2 and not settled and not among_calendar_years:
                notes["pooled"] = (
                    f"{label} could be a financial or school year, or two calendar years. It "
                    f"was given the later end, 31 December {pair.last}. If it is a split year, "
                    "give its first month with --year-start."
                )
        else:
            month = start or FINANCIAL_YEAR_START
            spans[label] = month_span(pair.first, month, 12)
            if not settled:
                notes["split"] = _assumed_start(label, month)
    return spans, list(notes.values())


def _assumed_start(label: str, month: int) -> str:
    return (
        f"Years such as {label} were taken to start in {month_name[month]}. "
        "--year-start gives another month."
    )


def _days_as_periods(found: dict[str, Period]) -> dict[str, Period]:
    """A column of first (or last) days of months stands for whole months, quarters or years."""
    if len(found) < 2 or any(period.days > 1 for period in found.values()):
        return found
    days = sorted({period.start for period in found.values()})
    step = gcd(*(months_between(earlier, later) for earlier, later in pairwise(days)))
    length = next(months for months in (12, 6, 3, 1) if step % months == 0)
    if step and all(day.day == 1 for day in days):
        back = 0
    elif step and all((day + DAY).day == 1 for day in days):
        back = length - 1
    else:
        return found
    return {
        label: month_span(period.start.year, period.start.month - back, length)
        for label, period in found.items()
    }
