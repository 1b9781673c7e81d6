"""Read a table's time column, which may hold dates, periods or plain numbers."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

import polars as pl

from statloom.cubes.period import Period
from statloom.cubes.period_labels import read_periods
from statloom.errors import Ambiguous
from statloom.formats.roles import is_period_name
from statloom.values import Notation, parse_dates
from statloom.values.dates import date_share, from_serials

# A series is kept in its own local days, so the clock and its offset are dropped unread.
_TIME_OF_DAY = r"[T ]\d{1,2}:\d\d.*$"
_WEEK_OF = r"(?i)^(w/[bce]|week (of|beginning|commencing|starting|ending))[.:]?\s*"
_YEAR_AND_NUMBER = r"^(?<year>(?:19|20)\d\d)(?<point>\.?)(?<number>\d*)$"


def time_labels(columns: pl.DataFrame) -> pl.Series:
    """Each row's time as text. A year and its month, quarter or week are joined."""
    first, *others = (
        column.cast(pl.String).str.strip_chars().str.replace(rf"\.0$|{_TIME_OF_DAY}|{_WEEK_OF}", "")
        for column in columns
    )
    for part in others:
        mark = {"q": "Q", "w": "W"}.get(part.name[:1].lower(), "")
        number = "-" + mark + part.str.zfill(1 if mark == "Q" else 2)
        first = first + number.zip_with(part.str.contains(r"^\d+$").fill_null(True), " " + part)
    return first


def looks_like_time(cells: pl.Series) -> bool:
    labels = time_labels(cells.drop_nulls().head(200).to_frame()).unique()
    periods = read_periods(labels).periods
    return date_share(labels) > 0.9 or len(periods) > 0.9 * len(labels)


def parts_of_a_year(texts: Iterable[str]) -> list[str]:
    """The names of months or quarters, if they make up a whole year.

    >>> parts_of_a_year(["Year", "Q1", "Q2", "Q3", "Q4"]), parts_of_a_year(["M1", "M2", "M3", "M4"])
    (['Q1', 'Q2', 'Q3', 'Q4'], [])
    """
    dated = {f"2001 {text}": text for text in texts if not text.strip().isdecimal()}
    found = read_periods(dated).periods
    months = {text: found[label].months for label, text in dated.items() if label in found}
    parts = {text: length for text, length in months.items() if length in (1, 3)}
    return list(parts) if sum(parts.values()) >= 12 else []


def read_times(labels: pl.Series, notation: Notation) -> tuple[dict[str, Period] | None, list[str]]:
    """The period of each label, or None if they only count steps; then the readable labels."""
    whole = labels.filter(labels.str.contains(r"^-?[0-9]{1,9}$")).to_list()
    decoded = _decoded(labels)
    meant = _days(labels, notation).cast(pl.String) if decoded is None else decoded
    spellings = dict(zip(labels, meant.fill_null(labels), strict=True))
    found = read_periods(spellings.values(), context=labels.name).periods
    periods = {
        label: replace(found[spelling], label=label if decoded is None else spelling)
        for label, spelling in spellings.items()
        if spelling in found
    }
    if len(whole) > len(labels) / 2 and sum(label in periods for label in whole) < 0.8 * len(whole):
        return None, whole
    return periods, list(periods)


def refuse_financial_order(periods: Iterable[Period], columns: str) -> None:
    """Under "2020", a January that follows December is not January 2020."""
    by_year = defaultdict(list)
    for period in periods:
        by_year[period.start.year].append(period)

    def wraps(parts: list[Period]) -> bool:
        steps = [later.start.month - earlier.start.month for earlier, later in pairwise(parts)]
        return min(steps, default=0) < 0 and all(step % 12 == parts[0].months for step in steps)

    turned = [parts for parts in by_year.values() if len(parts) > 2 and wraps(parts)]
    if len(turned) > len(by_year) / 2:
        raise Ambiguous(
            f"In {columns}, each year runs from {turned[0][0].label} round to "
            f"{turned[0][-1].label}, so these seem to be financial years. Give each row its "
            "calendar year, or one date such as 2021-01."
        )


def _days(labels: pl.Series, notation: Notation) -> pl.Series:
    try:
        return parse_dates(labels, notation).values.cast(pl.Date)
    except Ambiguous:
        # The first of each month, for years, is not the first twelve days of each January.
        for order in ("dmy", "mdy"):
            days = parse_dates(labels, replace(notation, date_order=order)).values.cast(pl.Date)
            known = days.drop_nulls().dt
            if (known.day() == 1).all() and min(
                known.year().n_unique(), known.month().n_unique()
            ) > 1:
                return days
        raise


def _decoded(labels: pl.Series) -> pl.Series | None:
    """Periods that are coded as numbers, which only the whole column can tell.

    >>> _decoded(pl.Series(["2019.09", "2019.1", "2019.11"])).to_list()
    ['2019-09', '2019-10', '2019-11']
    """
    year, point, digits = labels.str.extract_groups(_YEAR_AND_NUMBER).struct.unnest()
    if (digits != "").sum() > max(len(labels) / 2, 2):
        part = _coded_part(year, digits, has_point=(point == ".").any())
        if part is not None:
            return year + "-" + part
    if is_period_name(labels.name) and ((days := from_serials(labels)) != labels).mean() == 1:
        return days.str.head(len("2020-01-31"))
    return None


def _coded_part(year: pl.Series, digits: pl.Series, has_point: bool) -> pl.Series | None:
    """The quarter in 20193 or 2019.5, the month in 2019.07 or 2019.583, the week in 201931."""
    number, lengths = digits.cast(pl.Int64, strict=False), set(digits.drop_nulls().str.len_chars())
    if lengths == {1} and number.is_between(1, 4).all():
        return "Q" + digits
    if not has_point:
        is_split_year = ((year.cast(pl.Int64) + 1) % 100 == number).all()
        are_weeks = lengths == {2} and (number > 13).any() and (number <= 53).all()
        return "W" + digits if are_weeks and not is_split_year else None
    if 0 not in lengths:
        # As a number, October has lost its zero.
        is_padded = digits.str.starts_with("0").any()
        return digits.str.pad_end(2, "0") if is_padded else None
    elapsed = ("0." + digits + "0").cast(pl.Float64) * 12
    months = elapsed.round().cast(pl.Int64)
    if ((elapsed - months).abs() > 0.07).any():
        return None
    if (months % 3 == 0).all():
        return "Q" + (months // 3 + 1).cast(pl.String)
    return (months + 1).cast(pl.String).str.zfill(2)
