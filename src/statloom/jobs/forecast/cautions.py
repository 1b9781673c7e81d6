"""The notes under a forecast: what was odd in the data, and where the models fell short."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from statloom.errors import listing
from statloom.jobs.forecast.sentences import SHORT_SERIES, how_many
from statloom.learn.forecasting.rows import count as count_values
from statloom.learn.forecasting.rows import interpolated
from statloom.modelling.forecasting.adjustments import spikes
from statloom.modelling.forecasting.methods import (
    BASELINES,
    CONSTANT,
    FEWEST_VALUES,
    MOST_GAPS,
    NAIVE,
)
from statloom.modelling.forecasting.stationarity import UNSETTLED
from statloom.report.wording import count

if TYPE_CHECKING:
    from statloom.jobs.forecast.result import ForecastResult


def cautions(result: ForecastResult) -> Iterator[str]:
    yield from _about_the_data(result)
    yield from _about_the_models(result)
    timeline, reach = result.history.timeline, max(result.accuracy.by_horizon, default=0)
    if 0 < reach < timeline.horizon:
        yield (
            f"The history allows backtests only {count(reach, timeline.step_name)} ahead. "
            "Forecasts beyond that are untested."
        )
    ceilings = np.broadcast_to(result.method.limits.maximum, result.n_series)
    for ceiling in np.unique(ceilings[np.isfinite(ceilings)]):
        whose = "" if (ceilings == ceiling).all() else f" for {_those(result, ceilings == ceiling)}"
        yield (
            f"Forecasts{whose} are kept from passing {ceiling:g}. If the values can, give "
            "--maximum inf."
        )
    if result.saved_cube:
        yield f"The forecasts are saved as the cube {result.saved_cube}."


def _those(result: ForecastResult, chosen: np.ndarray | pl.Series) -> str:
    names = result.series["series"].filter(pl.Series(chosen))
    if result.n_series == 1:
        return "the series"
    return f"{how_many(result, len(names))} ({listing(names, 3)})"


def _about_the_data(result: ForecastResult) -> Iterator[str]:
    history = result.history
    values, timeline = history.panel.values, history.timeline
    for reason, number in Counter(history.skipped.values()).items():
        names = listing((name for name, why in history.skipped.items() if why == reason), 3)
        yield f"No forecast for {how_many(result, number)} ({names}): {reason}."
    if timeline.window > 1:
        shared = count(timeline.window - 1, timeline.step_name)
        yield (
            f"The periods are overlapping windows: each shares {shared} with the one before. "
            f"Forecasts up to {shared} ahead partly cover time that is already published, so "
            "their errors look small, and a pattern in the residuals is to be expected."
        )
    gaps = count_values(interpolated(values)) - count_values(values)
    if gaps.any():
        yield (
            f"There are gaps in {_those(result, gaps > 0)}: {count(int(gaps.sum()), 'period')} in "
            "all. The models step over them."
        )
    if (gaps > MOST_GAPS).any() and result.method.model in ("combined", "arima"):
        yield f"ARIMA learns only from the stretch that holds a series' latest {MOST_GAPS} gaps."
    if (stale := np.isnan(values[:, -1])).any():
        yield (
            f"The latest period has no value in {_those(result, stale)}. Forecasts there start "
            "from an older value, and their intervals are wider."
        )
    if (early := history.panel.ends < history.panel.ends.max()).any():
        yield f"The data ends earlier for {_those(result, early)}, and so do the forecasts."
    rows, columns = np.nonzero(spikes(values, result.method.season))
    if len(rows) and result.method.model not in BASELINES and not result.method.order:
        those = _those(result, np.isin(range(len(values)), rows))
        first = f"{values[rows[0], columns[0]]:,.10g} in {history.labels(columns[:1], rows[:1])[0]}"
        yield (
            f"One value dwarfs all the others in {those}"
            f": {first}{', for one' * (len(rows) > 1)}. The models leave it out. Check it."
        )
    if (broken := history.panel.breaks.sum(axis=1) > 0).any():
        yield (
            f"The publisher flags a break in {_those(result, broken)}. Earlier values were linked "
            "to the later ones, so that the jump is not taken for a trend, and no backtest is "
            "scored across a break."
        )


def _about_the_models(result: ForecastResult) -> Iterator[str]:
    sizes, models = result.series["n_values"], result.series["model"]
    if (fell_back := models == NAIVE).any() and result.method.model not in BASELINES:
        yield (
            f"The naive forecast, which repeats the latest value, stands in for "
            f"{_those(result, fell_back)}: a model needs at least {FEWEST_VALUES} values, and "
            "more if it has many terms."
        )
    if (flat := models == CONSTANT).any():
        yield (
            f"No value has ever changed in {_those(result, flat)}. The forecast repeats it, and "
            "its own history cannot show how far it might move."
        )
    if (short := (sizes < SHORT_SERIES) & ~fell_back & ~flat).any():
        those = _those(result, short)
        yield f"There are under {SHORT_SERIES} values in {those}, so the forecast is a rough guide."
    if (bare := result.outlook["lower"].is_null()).any():
        yield f"A single value gives no interval, so there is none for {_those(result, bare)}."
    season = result.method.season
    if season > 1 and (unseen := (sizes < 2 * season + 2) & ~flat).any():
        yield (
            f"Seasons cannot be told from noise in under {2 * season + 2} values, so any seasonal "
            f"pattern in {_those(result, unseen)} is missed."
        )
    if (restless := result.series["stationarity_differenced"].is_in(UNSETTLED)).any():
        yield (
            f"Differencing leaves {_those(result, restless)} non-stationary. The past is then a "
            "weaker guide than the models assume."
        )
