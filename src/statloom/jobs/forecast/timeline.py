"""Place periods on an even calendar that runs on into the future, and find its seasons."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from math import gcd
from statistics import median_low

from statloom.cubes.period import DAY, Period, month_span, standard_label
from statloom.cubes.period_labels import find_period
from statloom.cubes.period_sequence import following, frequency, regular
from statloom.errors import NotFound, TooLarge, Unsuitable, choices_hint, listing

MOST_PERIODS = 100_000
SEASONS_BY_DAYS = {1: 7, 7: 52, 14: 26, 28: 13}
HORIZONS = {"quarterly": 8, "monthly": 12, "weekly": 13, "daily": 14}
USUAL_HORIZON = 5
MOST_STRAYS, FEWEST_BESIDE_STRAYS = 5, 6
# The last working day of a month is at most this many days before its end.
HOLIDAY_DAYS = 4
# Dates that are about this many days apart stand for periods of so many months.
ROUGH_MONTHS = {1: range(26, 36), 3: range(82, 101), 6: range(170, 196), 12: range(345, 386)}


@dataclass(frozen=True)
class Timeline:
    """Every step from the first period to the last of the `horizon` that follow the data."""

    labels: list[str]
    # The step at which each of the data's labels falls. Those left out have none.
    places: Mapping[str, int]
    horizon: int
    frequency: str
    step_name: str = "period"
    season: int = 1
    # Steps in a year, for daily series.
    year: int | None = None
    # How many steps one period covers: more than 1 for overlapping windows.
    window: int = 1
    periods: list[Period] | None = None
    notes: tuple[str, ...] = ()


def numbered(labels: list[str], horizon: int | None, last: str | None) -> Timeline:
    """Steps that are counted, not dated."""
    if last is not None and last not in labels:
        raise NotFound(f"There is no period {last!r}. {choices_hint(last, labels)}")
    numbers = {label: int(label) for label in labels if last is None or int(label) <= int(last)}
    first, horizon = min(numbers.values()), horizon or USUAL_HORIZON
    step = gcd(*(number - first for number in numbers.values())) or 1
    places = {label: (number - first) // step for label, number in numbers.items()}
    _check_span(max(places.values()), first, max(numbers.values()))
    _check_filled(len(places), max(places.values()) + 1, first, max(numbers.values()))
    names = [str(first + step * place) for place in range(max(places.values()) + 1 + horizon)]
    note = "The periods are numbers, not dates. If they repeat in cycles, give --season."
    return Timeline(names, places, horizon, "numbered", notes=(note,))


def dated(
    periods: Mapping[str, Period], sizes: Mapping[str, int], horizon: int | None, last: str | None
) -> Timeline:
    """`sizes` counts the values under each label. Empty periods at either end are left out."""
    notes: list[str] = []
    sizes = _without_strays(periods, sizes, notes)
    periods = _evened(_of_one_length(periods, sizes, last, notes), notes)
    known = sorted({period.start: period for period in periods.values()}.values())
    step = frequency(known)
    span = (known[-1].start - known[0].start).days * step.per_year / 365.25
    _check_span(span, known[0].label, known[-1].label)
    horizon = horizon or HORIZONS.get(step.name, USUAL_HORIZON)
    weekdays = set(range(7))
    if step.days == 1 and len(known) >= 10:
        weekdays = _working_days(sorted(periods[key] for key in sizes if key in periods), notes)
    try:
        past, future = regular(known), following(known, horizon * (7 if len(weekdays) < 7 else 1))
    except ValueError, OverflowError:
        raise Unsuitable(f"The calendar ends too soon after {known[-1].label}. Check it.") from None
    past, future = ([p for p in part if p.start.weekday() in weekdays] for part in (past, future))
    if len(weekdays) < 7:
        notes.append(f"Values fall on {len(weekdays)} days of the week, and so do the forecasts.")
    if step.days:
        _check_filled(len(known), len(past), known[0].label, known[-1].label)
    calendar = past + future[:horizon]
    place_of = {period.start: place for place, period in enumerate(calendar)}
    length = known[0].months or 0
    window = max(length // step.months if step.months else known[0].days // step.days, 1)
    season = SEASONS_BY_DAYS.get(step.days, 1) if step.days != 1 else len(weekdays)
    if step.months and 12 % step.months == 0 and length < 12:
        season = 12 // step.months
    names = {"yearly": "year", "quarterly": "quarter", "monthly": "month", "weekly": "week"}
    return Timeline(
        labels=[period.label for period in calendar],
        places={
            label: place_of[period.start]
            for label, period in periods.items()
            if period.start in place_of
        },
        horizon=horizon,
        frequency=step.name,
        step_name=(names | {"daily": "day"}).get(step.name, "period"),
        season=season,
        year=round(365.25 * season / 7) if step.days == 1 else None,
        window=window,
        periods=calendar,
        notes=tuple(notes),
    )


def _working_days(days: list[Period], notes: list[str]) -> set[int]:
    """The days of the week that have values. A rare Saturday does not make Saturdays usual."""
    counts = Counter(day.start.weekday() for day in days)
    usual = {weekday for weekday, n in counts.items() if n > max(counts.values()) / 10}
    lately = Counter(day.start.weekday() for day in days[-28:])
    usual |= {weekday for weekday, n in lately.items() if n > 2}
    if rare := [day.label for day in days if day.start.weekday() not in usual]:
        notes.append(f"Left out, as their day of the week seldom has a value: {listing(rare)}.")
    return usual


def _without_strays(
    periods: Mapping[str, Period], sizes: Mapping[str, int], notes: list[str]
) -> dict[str, int]:
    """A value or two lying far from all the rest, as after a slip in the year, set no calendar."""
    labels = sorted(sizes, key=lambda label: periods[label])
    few = max(sum(sizes.values()) // 100, 1)
    strays: list[str] = []
    for _ in range(2):
        labels.reverse()
        days = [periods[label].start for label in labels]
        for cut in range(min(MOST_STRAYS, len(labels) - FEWEST_BESIDE_STRAYS), 0, -1):
            is_far = abs(days[cut] - days[cut - 1]) > 2 * abs(days[-1] - days[cut])
            if is_far and sum(sizes[label] for label in labels[:cut]) <= few:
                strays, labels = strays + labels[:cut], labels[cut:]
                break
    if strays:
        notes.append(f"Left out as lying far from every other period: {listing(strays)}.")
    return {label: size for label, size in sizes.items() if label not in strays}


def _of_one_length(
    periods: Mapping[str, Period], sizes: Mapping[str, int], last: str | None, notes: list[str]
) -> dict[str, Period]:
    """Single years and pooled years, or months and their totals, are not one series."""

    def length(period: Period) -> int:
        return period.months or -period.days

    totals: Counter[int] = Counter()
    for label, size in sizes.items():
        totals[length(periods[label])] += size
    wanted = totals.most_common(1)[0][0]
    end = max(periods[label] for label in sizes if length(periods[label]) == wanted)
    if last is not None:
        valued = sorted(periods[label] for label in sizes)
        if (found := find_period(last, valued)) is None:
            hint = choices_hint(last, [period.label for period in valued[::-1]])
            raise NotFound(f"There are no values for {last!r}. {hint}")
        wanted, end = length(found), found
    if others := sorted(label for label in sizes if length(periods[label]) != wanted):
        notes.append(
            f"Periods of another length than {end.label} were left out: {listing(others, 4)}. "
            "To forecast those instead, give the last of them as --period."
        )
    start = min(periods[label].start for label in sizes if length(periods[label]) == wanted)
    return {
        label: period
        for label, period in periods.items()
        if length(period) == wanted and start <= period.start <= end.start
    }


def _evened(periods: dict[str, Period], notes: list[str]) -> dict[str, Period]:
    """Dates that keep only roughly to weeks or months, as pay days and trading days do."""
    days = sorted({period.start for period in periods.values()})
    if len(days) < 4 or next(iter(periods.values())).days > 1:
        return periods
    usual = median_low((later - earlier).days for earlier, later in pairwise(days))
    step = frequency(periods.values())
    months = next((n for n, gaps in ROUGH_MONTHS.items() if usual in gaps), None)
    if step.months or step.days == usual or not (months or usual in (6, 7, 8)):
        return periods
    weekday = Counter(day.weekday() for day in days).most_common(1)[0][0]

    def even(period: Period) -> Period:
        day = period.start
        if months:
            whole = month_span(day.year, day.month - (day.month - 1) % months, months)
            return replace(whole, label=standard_label(whole))
        day += ((weekday - day.weekday() + 3) % 7 - 3) * DAY
        return period if day == period.start else Period(day, day, day.isoformat())

    evened = {label: even(period) for label, period in periods.items()}

    def days_short(day: date) -> int:
        return (even(Period(day, day, "")).end - day).days

    if months and max(map(days_short, days[:-1])) <= HOLIDAY_DAYS < days_short(days[-1]):
        cut = [label for label, period in periods.items() if period.start == days[-1]]
        evened = {label: period for label, period in evened.items() if label not in cut}
        notes.append(
            f"Left out as unfinished: {cut[0]}. Every other date is at the end of its period."
        )
    kind = next(iter(evened.values())).kind if months else "week"
    notes.append(f"The dates are not evenly spaced, so each was taken to stand for its {kind}.")
    return evened


def _check_filled(known: int, steps: int, first: object, last: object) -> None:
    if steps > 5 * known:
        raise Unsuitable(
            f"The times are too irregular to make a series: {known:,} of the {steps:,} steps from "
            f"{first} to {last} have a value. Check them for slips, or total the values by week "
            "or month."
        )


def _check_span(steps: float, first: object, last: object) -> None:
    if steps > MOST_PERIODS:
        raise TooLarge(
            f"From {first} to {last} there are more than {MOST_PERIODS:,} periods. "
            "Check those two for a slip."
        )
