"""Forecast, backtest, calibrate and diagnose a whole panel of series.

Chunks of series are independent tasks, so any joblib backend can run them. Their bounds depend
on the data alone, never on the number of workers.
"""

from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from statloom.modelling.forecasting.backtest import Origins, plan_origins, roll, roll_index
from statloom.modelling.forecasting.calibration import Interval, calibrate
from statloom.modelling.forecasting.common import CommonTrend, common_index
from statloom.modelling.forecasting.methods import CONSTANT, NAIVE, Method
from statloom.modelling.forecasting.residuals import ResidualChecks, check_residuals
from statloom.modelling.forecasting.stationarity import Stationarity, examine
from statloom.modelling.forecasting.tempering import TEMPERED, naive_shares
from statloom.parallel import run_all
from statloom.progress import Progress, silent

CELLS_IN_A_CHUNK = 80_000


@dataclass(frozen=True)
class Panel:
    """Series in rows, each with a value, and each ending in the last column."""

    values: np.ndarray
    # True where the publisher says that a value is not comparable with those before it.
    breaks: np.ndarray
    # Where each series ends, in periods on a calendar that all share.
    ends: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Panel:
        """Series that end together and have no breaks."""
        return cls(values, np.zeros(values.shape, dtype=bool), np.zeros(len(values), dtype=int))


@dataclass(frozen=True)
class Fitted:
    """By series, the model behind the forecast from the present."""

    models: np.ndarray
    fits: np.ndarray
    residuals: np.ndarray


@dataclass(frozen=True)
class PanelForecast:
    origins: Origins
    hidden: np.ndarray
    # By confidence level, shaped like the forecasts of `origins`.
    intervals: dict[float, Interval]
    fitted: Fitted
    stationarity: Stationarity
    checks: ResidualChecks


def forecast_panel(
    panel: Panel,
    horizon: int,
    method: Method,
    levels: tuple[float, ...] = (0.95,),
    *,
    jobs: int | None = None,
    progress: Progress = silent,
) -> PanelForecast:
    n_series, length = panel.values.shape
    hidden = plan_origins(n_series, length, horizon, method.season)
    size = max(CELLS_IN_A_CHUNK // ((length + horizon) * len(hidden)), 1)
    common = None
    if method.pooled:
        common = roll_index(common_index(panel.values, panel.breaks), hidden, horizon, method)
    tasks = (
        partial(
            _forecast_chunk,
            panel.values[rows],
            panel.breaks[rows],
            hidden,
            horizon,
            method.only(rows),
            common,
        )
        for rows in (slice(start, start + size) for start in range(0, n_series, size))
    )
    chunks = []
    progress("Forecasting and backtesting", 0, n_series)
    for chunk in run_all(tasks, jobs):
        chunks.append(chunk)
        progress("Forecasting and backtesting", min(len(chunks) * size, n_series), n_series)
    origins, fitted, stationarity, checks = map(_joined, zip(*chunks, strict=True))
    if method.model == "combined" and method.season == 1:
        origins, fitted = _tempered(origins, fitted, naive_shares(origins, hidden, panel.ends))
    progress("Calibrating the intervals", 0, None)
    ordered = sorted(set(levels))
    intervals = calibrate(origins, hidden, panel.ends, method, ordered)
    by_level = dict(zip(ordered, intervals, strict=True))
    return PanelForecast(origins, hidden, by_level, fitted, stationarity, checks)


def _forecast_chunk(
    values: np.ndarray,
    breaks: np.ndarray,
    hidden: np.ndarray,
    horizon: int,
    method: Method,
    common: CommonTrend | None,
) -> tuple[Origins, Fitted, Stationarity, ResidualChecks]:
    origins, points = roll(values, breaks, hidden, horizon, method, common)
    return (
        origins,
        Fitted(points.models, points.fits, points.residuals),
        examine(values, method.season, method.order),
        check_residuals(points.residuals, values, method.season, points.terms),
    )


def _tempered(origins: Origins, fitted: Fitted, shares: np.ndarray) -> tuple[Origins, Fitted]:
    forecast = origins.forecast + shares[..., None] * (origins.naive - origins.forecast)
    moved = (shares[:, -1] > 0) & ~np.isin(fitted.models, (NAIVE, CONSTANT))
    models = np.where(moved, fitted.models + f", {TEMPERED}", fitted.models)
    return replace(origins, forecast=forecast), replace(fitted, models=models)


def _joined(parts: tuple[Any, ...]) -> Any:
    """One record of arrays from those of each chunk."""
    names = [each.name for each in fields(parts[0])]
    return type(parts[0])(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))
