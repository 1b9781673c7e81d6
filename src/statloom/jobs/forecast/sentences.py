"""What a forecast says in plain words. Each sentence is built from the result's own numbers."""

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from statloom.learn.forecasting.rows import count as count_values
from statloom.modelling.forecasting.methods import (
    BASELINES,
)
from statloom.report.wording import amount, count, difference, joined, share, signed

if TYPE_CHECKING:
    from statloom.jobs.forecast.result import ForecastResult

# A smaller gap from the naive forecast is not worth calling a difference.
CLEAR_GAIN = 0.02
CLEAR_LEAN = 0.1
FEW_TESTS = 10
SHORT_SERIES = 8
# A latest value under this share of its forecast, and under its interval, may be unfinished.
COLLAPSE = 0.85


def how_many(result: ForecastResult, number: int) -> str:
    is_area = result.history.subject.noun == "area"
    return count(number, "area") if is_area else count(number, "series", "series")


def level(result: ForecastResult) -> str:
    return f"{result.confidence * 100:g}%"


def ahead(result: ForecastResult) -> str:
    """When the forecasts end, which differs between series that end at different times."""
    periods, timeline = result.outlook["period"], result.history.timeline
    if periods.n_unique() == 1:
        return f"by {periods[0]}"
    return f"over {count(timeline.horizon, timeline.step_name)}"


def change(result: ForecastResult, quantile: float = 0.5) -> str:
    changes, unit = result.changes
    return signed(float(np.quantile(changes.drop_nulls(), quantile)), unit, 2)


def headline(result: ForecastResult) -> str:
    if result.n_series > 1:
        return (
            f"Across {how_many(result, result.n_series)}, the typical forecast change "
            f"{ahead(result)} is {change(result)}.\n{_clear_moves(result)}"
        )
    row, subject = result.outlook.row(0, named=True), result.history.subject
    digits = _digits(row["lower"], row["upper"])
    low, middle, high, latest = (
        amount(row[key], subject.unit, digits)
        for key in ("lower", "forecast", "upper", "latest_value")
    )
    name = row.get("name", row["series"])
    interval = f", with a {level(result)} interval of {low} to {high}"
    return (
        f"The forecast for {'' if name == subject.title else f'{name} in '}{row['period']} is "
        f"{middle}{'' if row['lower'] is None else interval}.\n"
        f"The latest value is {latest}, for {row['latest_period']}."
    )


def _clear_moves(result: ForecastResult) -> str:
    """How many intervals lie wholly above the latest value, and how many wholly below."""
    frame = result.outlook
    rises = int((frame["lower"] > frame["compared_with"]).sum())
    falls = int((frame["upper"] < frame["compared_with"]).sum())
    found = [f"a clear {way} in {n:,}" for way, n in (("rise", rises), ("fall", falls)) if n]
    if not found:
        return f"Taken alone, none shows a clear rise or fall at the {level(result)} level."
    rest = " The rest could go either way." if rises + falls < result.n_series else ""
    return f"The {level(result)} intervals show {joined(found)}.{rest}"


def doubtful_ending(result: ForecastResult) -> Iterator[str]:
    """An unfinished period looks just like a collapse, and only the user knows which it is."""
    history, made = result.history, result.made
    values = history.panel.values
    if len(made.hidden) < 2:
        return
    zeros = np.cumprod(values[:, ::-1] == 0, axis=1).sum(axis=1)
    emptied = (zeros > 0) & (zeros == (values <= 0).sum(axis=1))
    emptied &= (count_values(values) >= zeros + SHORT_SERIES) & (zeros > 1)
    expected, lower = made.origins.forecast[:, -2, 0], made.intervals[result.confidence].lower
    sunk = (values[:, -1] < np.minimum(lower[:, -2, 0], COLLAPSE * expected)) & (values[:, -1] >= 0)
    if (doubted := sunk | emptied).mean() <= 0.5:
        return
    row = np.flatnonzero(doubted)[:1]
    first = values.shape[1] - (zeros[row[0]] if emptied[row[0]] else 1)
    before, since = history.labels(np.array([first - 1, first]), row)
    finding = f"is zero from {since} on" if emptied[row[0]] else f"falls unusually far in {since}"
    yield (
        f"Check the end of the data: it {finding}, and the forecast takes that as real. If the "
        f"figures are only incomplete, give --period {shlex.quote(before)}."
    )


def lean(result: ForecastResult) -> str:
    """Empty unless the backtests mostly erred one way."""
    accuracy = result.accuracy
    above, shortfall = accuracy.share_above, accuracy.last_shortfall
    if above is None or abs(above - 0.5) < CLEAR_LEAN or _has_few_tests(result):
        return ""
    low, side = above > 0.5, "above" if above > 0.5 else "below"
    words = (
        f"It ran {'low' if low else 'high'} in those backtests: outcomes were {side} it "
        f"{share(max(above, 1 - above), 0)} of the time"
    )
    if shortfall and abs(shortfall) >= 0.01 and (shortfall > 0) == low:
        reach = count(max(accuracy.by_horizon), result.history.timeline.step_name)
        words += f", and typically by {share(abs(shortfall), 0)} when {reach} ahead"
    return f"{words}."


def _has_few_tests(result: ForecastResult) -> bool:
    # One origin's forecasts for successive periods stand or fall together.
    return result.accuracy.n_origins * result.n_series < FEW_TESTS


def _digits(lower: float | None, upper: float | None) -> int:
    """Enough significant digits to tell the ends of an interval apart."""
    if lower is None or upper is None or upper <= lower:
        return 3
    return int(np.clip(np.log10(max(abs(lower), abs(upper)) / (upper - lower)) + 2.5, 3, 8))


def backtest(result: ForecastResult) -> Iterator[str]:
    accuracy, unit = result.accuracy, result.history.subject.unit
    coverage, tested = accuracy.overall.coverage, accuracy.overall.n_values
    if coverage is None:
        yield "There is too little history to backtest, so nothing shows how good this forecast is."
        return
    mae, gain = accuracy.scores()["mae"], accuracy.gain()
    words = (
        f"In backtests it missed by {difference(mae['model'], unit)} on average, against "
        f"{difference(mae['baseline'], unit)} for the {accuracy.baseline} forecast."
    )
    if gain is not None and result.method.model not in BASELINES:
        size = share(abs(gain), 0)
        scaled = "With each series on its own scale, its" if result.n_series > 1 else "Its"
        simple = accuracy.baseline.replace(" ", "-")
        if gain >= CLEAR_GAIN:
            words += f" {scaled} errors were {size} smaller."
        elif gain > -CLEAR_GAIN:
            words += " It did no better than that."
        else:
            words += f" {scaled} errors were {size} larger, so --model {simple} may serve better."
    yield f"{words} {lean(result)}".strip()
    words = (
        f"The {level(result)} intervals held {share(coverage)} of the time, over "
        f"{count(tested, 'backtest forecast')}."
    )
    if _has_few_tests(result):
        words += " That is too few to judge them by."
    elif 1 - coverage > 1.5 * (1 - result.confidence) + 0.01:
        words += " That falls short, so allow for more surprise than they show."
    yield words
