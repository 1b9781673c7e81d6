"""Read a column of dates, deciding from all its cells whether the day or the month is first.

>>> parse_dates(pl.Series(["1/2/2024", "13/2/2024", "3 März 2024"])).values.cast(str).to_list()
['2024-02-01', '2024-02-13', '2024-03-03']
"""

from dataclasses import dataclass

import polars as pl

from statloom.errors import Ambiguous
from statloom.knowledge import facts
from statloom.values.cells import distinct, spread, with_plain_digits
from statloom.values.missing import marks_missing
from statloom.values.notation import UNSTATED, Notation

_TIME = (
    r"(?:(?:t|,? |,? at )(?<hour>[0-9]{1,2}):?(?<minute>[0-9]{2})"
    r"(?::?(?<second>[0-9]{2}(?:\.[0-9]+)?))? ?(?<half>[ap])?(?:\.?m\.?)?"
    r" ?(?:z|utc|gmt|[+-][0-9]{2}:?(?:[0-9]{2})?)?)?"
)
_PART, _GAP = r"[0-9]{1,4}|\p{L}{3,10}", r"(?:st|nd|rd|th|er)?(?: of | de |[-/]|[.,]{1,2} ?| )"
_DATE = (
    rf"^(?:\p{{L}}{{2,10}}\.?,? )??(?<a>{_PART}){_GAP}(?<b>{_PART}){_GAP}(?<c>[0-9]{{1,4}}){_TIME}$"
)
_OPEN_DATE = r"^\s*([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{2}|[0-9]{4})(?:$|[\sT,])"
_YEAR = r"((?:19|20)[0-9]{2})"
_COMPACT = rf"^{_YEAR}([01][0-9])([0-3][0-9])(t|$)"
# Where the year, the month and the day stand.
_PLACES = {"dmy": "cba", "mdy": "cab", "ymd": "abc"}
_WORDS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_DAYS_TO_1970 = 25_569
_LAST_SHORT_YEAR = 68  # as POSIX has it: 68 is 2068, and 69 is 1969


@dataclass(frozen=True)
class Dates:
    """A column read as dates. `unread` marks cells that are neither a date nor missing."""

    values: pl.Series
    unread: pl.Series
    order: str | None = None


def parse_dates(cells: pl.Series, notation: Notation = UNSTATED, *, months: bool = False) -> Dates:
    """Read dates, with times if any cell has one. Times keep their local clock.

    With `months`, 2021-03, 03/2021 and March 2021 stand for the month's first day.
    """
    if cells.dtype in (pl.Date, pl.Datetime):
        if getattr(cells.dtype, "time_zone", None):
            cells = cells.dt.replace_time_zone(None)
        return Dates(cells, pl.repeat(False, len(cells), eager=True))
    cells = cells.cast(pl.String)
    found = _readings(distinct(cells), months)
    order = notation.date_order or _settle_order(found, notation, cells.name)
    day = pl.coalesce("certain", order or "dmy")
    found = found.with_columns(value=day.cast(pl.Datetime("us")) + _time_of_day())
    if (found["value"] == found["value"].dt.truncate("1d")).all():
        found = found.with_columns(pl.col("value").cast(pl.Date))
    unread = pl.col("value").is_null() & ~marks_missing(pl.col("text"))
    answers = spread(cells, found.select("cell", "value", unread=unread))
    return Dates(answers["value"].rename(cells.name), answers["unread"].fill_null(False), order)


def from_serials(cells: pl.Series) -> pl.Series:
    """Rewrite a spreadsheet's counts of days, from 1954 to 2064, as dates."""
    days = cells.cast(pl.Float64, strict=False)
    serial = days.is_between(20_000, 60_000).fill_null(False)
    if not serial.any():
        return cells
    seconds = ((days.set(~serial, None) - _DAYS_TO_1970) * 86_400).round().cast(pl.Int64)
    written = (seconds * 1000).cast(pl.Datetime("ms")).dt.strftime("%Y-%m-%d %H:%M:%S")
    return written.zip_with(serial, cells)


def date_share(cells: pl.Series, *, months: bool = False) -> float:
    """The share of the filled cells that are dates in some order."""
    found = distinct(cells).filter(~marks_missing(pl.col("text")))
    if not found["text"].str.contains("[0-9]{2}").any():
        return 0.0
    dates = _readings(found, months).filter(pl.coalesce("certain", *_PLACES).is_not_null())
    return float(dates["n"].sum()) / float(found["n"].sum())


def order_shown(cells: pl.Series) -> str | None:
    """The order of day and month, if the cells in the form 1/2/2024 allow only one."""
    parts = cells.str.extract_groups(_OPEN_DATE).struct.unnest().drop_nulls()
    numbers = dict(zip("abc", (column.cast(pl.Int32) for column in parts), strict=True))
    read = {
        order: int(((numbers[places[1]] <= 12) & (numbers[places[2]] <= 31)).sum())
        for order, places in _PLACES.items()
    }
    possible = _most_read(read)
    return possible[0] if len(possible) == 1 else None


def _readings(found: pl.DataFrame, whole_months: bool = False) -> pl.DataFrame:
    """Add each cell's date under each order, and as `certain` where its form leaves no doubt."""
    text = with_plain_digits(found["text"]).str.to_lowercase()
    text = text.str.replace(_COMPACT, "${1}-${2}-${3}${4}")
    if whole_months and not _are_split_years(text):
        text = text.str.replace(rf"^{_YEAR}[-/m]([0-9]{{2}})$", "${1}-${2}-1")
        text = text.str.replace(rf"^([0-9]{{1,2}}|\p{{L}}{{3,10}})[-/. ]+{_YEAR}$", "${2}-${1}-1")
    found = found.hstack(text.str.extract_groups(_DATE).struct.unnest())
    months = {name: int(n) for n, names in facts("notation")["months"].items() for name in names}

    def named(part: str) -> pl.Expr:
        return pl.col(part).replace_strict(months, default=None, return_dtype=pl.Int32)

    def date(year: str, month: str, day: str) -> pl.Expr:
        digits, number = pl.col(year).str.len_chars(), pl.col(year).cast(pl.Int32, strict=False)
        century = pl.when(number <= _LAST_SHORT_YEAR).then(2000).otherwise(1900)
        full = pl.when(digits == 4).then(number).when(digits == 2).then(number + century)
        month_number = pl.coalesce(named(month), pl.col(month).cast(pl.Int32, strict=False))
        written = pl.concat_str(full, month_number, pl.col(day), separator="-")
        return written.str.to_date("%Y-%m-%d", strict=False)

    found = found.with_columns(**{order: date(*places) for order, places in _PLACES.items()})
    return found.with_columns(
        certain=pl.when(pl.col("a").str.contains("^[0-9]{4}$"))
        .then("ymd")
        .when(named("a").is_not_null())
        .then("mdy")
        .when(named("b").is_not_null())
        .then("dmy")
    )


def _are_split_years(text: pl.Series) -> bool:
    """Whether 2010-11 is a financial year here, because all cells are like it."""
    first, second = (text.str.extract(rf"^{_YEAR}[-/]([0-9]{{2}})$", n).cast(int) for n in (1, 2))
    return first.count() > 0 and ((first + 1) % 100 == second).all()


def _most_read(read: dict[str, int]) -> list[str]:
    """The orders that read most cells. A short year first must read strictly more."""
    best = [order for order, count in read.items() if count == max(read.values()) > 0]
    return best[:-1] if len(best) > 1 and best[-1] == "ymd" else best


def _settle_order(found: pl.DataFrame, notation: Notation, column: str) -> str | None:
    open_cells = found.filter(pl.col("certain").is_null())
    possible = _most_read({order: open_cells[order].count() for order in _PLACES})
    doubtful = open_cells.filter(pl.col("dmy").ne_missing(pl.col("mdy")))
    if len(possible) < 2 or doubtful.is_empty():
        day_first, month_first = (
            doubtful.filter(pl.col(other).is_null()) for other in ("mdy", "dmy")
        )
        # One slip is a bad cell. More show that two conventions were pasted together.
        if possible != ["ymd"] and min(day_first.height, month_first.height) > 1:
            raise Ambiguous(
                f"{column!r} has dates with the day first ({day_first['text'][0]}) and with the "
                f"month first ({month_first['text'][0]}). Write them in one way, or pass "
                "--date-order dmy or mdy to take the others as missing."
            )
        return possible[0] if possible else None
    if notation.likely_date_order in possible:
        return notation.likely_date_order
    if doubtful["text"].str.contains(r"^[0-9]+\.").all():
        return "dmy"  # no country writes the month first with points
    choices = " or ".join(f"--date-order {order} ({_WORDS[order]})" for order in possible)
    raise Ambiguous(
        f"In {column!r}, the date {doubtful['text'][0]} can be read in two ways, and no other "
        f"cell settles it. Pass {choices}."
    )


def _time_of_day() -> pl.Expr:
    def number(part: str) -> pl.Expr:
        return pl.col(part).cast(pl.Float64).fill_null(0)

    hour = (
        pl.when(pl.col("half").is_null())
        .then(number("hour"))
        .otherwise(number("hour") % 12 + 12 * (pl.col("half") == "p"))
    )
    seconds = (hour * 60 + number("minute")) * 60 + number("second")
    valid = (hour <= 24) & (number("minute") < 60) & (number("second") < 61)
    return pl.when(valid).then((seconds * 1e6).round().cast(pl.Int64).cast(pl.Duration("us")))
