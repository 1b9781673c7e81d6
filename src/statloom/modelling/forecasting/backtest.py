"""Forecast from rolling origins: hide the latest values, start afresh, and compare.

Each origin sees only its own past. Orders, seasons, limits and scales are all chosen again.
"""

from dataclasses import dataclass, replace

import numpy as np

from statloom.learn.forecasting.rows import average, count, extended, latest_known
from statloom.modelling.forecasting.common import CommonTrend
from statloom.modelling.forecasting.limits import Limits
from statloom.modelling.forecasting.methods import (
    FEWEST_VALUES,
    Method,
    Points,
    forecast_points,
    naive,
    seasonal_naive,
)

# Few series need many origins to give enough errors, and can afford them unless seasons are long.
FEWEST_ORIGINS, MOST_ORIGINS, WINDOWS_WANTED = 12, 40, 2_000
MOST_CELLS = 6_000_000
SHARE_KEPT = 0.4


@dataclass(frozen=True)
class Origins:
    """Arrays by series, origin and step ahead. The last origin is the present.

    Everything is NaN at an origin that leaves a series too little to learn from.
    """

    forecast: np.ndarray
    spread: np.ndarray
    actual: np.ndarray
    naive: np.ndarray
    seasonal_naive: np.ndarray
    # These have one value for each origin, on an axis of length one.
    size: np.ndarray
    periods_since_value: np.ndarray
    least: np.ndarray
    most: np.ndarray
    # The naive forecast's past error, by which MASE divides.
    scale: np.ndarray


def plan_origins(n_series: int, length: int, horizon: int, season: int) -> np.ndarray:
    """How many periods each origin hides, ending with 0 for the present."""
    wanted = min(max(WINDOWS_WANTED // (n_series * season), FEWEST_ORIGINS), MOST_ORIGINS)
    wanted = min(wanted, max(MOST_CELLS // (n_series * horizon), 4))
    spare = length - max(FEWEST_VALUES, int(np.ceil(SHARE_KEPT * length)))
    reach = min(max(2 * horizon, wanted), spare)
    hidden = np.unique(np.linspace(1, reach, wanted).round()) if reach > 0 else np.empty(0)
    return np.append(hidden[::-1], 0).astype(int)


def roll_index(index: np.ndarray, hidden: np.ndarray, horizon: int, method: Method) -> CommonTrend:
    """Forecast the common index from every origin."""
    known = _windows(index[None], hidden, np.nan)[0]
    points = forecast_points(known, horizon, replace(method, limits=Limits()))
    return CommonTrend(known, np.hstack([known - points.residuals, points.forecast]), points.spread)


def roll(
    values: np.ndarray,
    breaks: np.ndarray,
    hidden: np.ndarray,
    horizon: int,
    method: Method,
    common: CommonTrend | None,
) -> tuple[Origins, Points]:
    """Forecast from every origin. The points are those from the present."""
    length, season = values.shape[1], method.season
    windows, flags = _windows(values, hidden, np.nan), _windows(breaks, hidden, False)
    sizes, total = count(windows), count(values)[:, None]
    # A backtest with no seasons to see would say nothing about a model that has them.
    needed = np.where((season > 1) & (total >= 3 * season + 2), 2 * season + 2, FEWEST_VALUES)
    usable = (hidden == 0) | (sizes >= np.maximum(needed, SHARE_KEPT * total))
    past = windows[usable]
    series, origin = np.nonzero(usable)
    present, shared = hidden[origin] == 0, common.at(origin) if common else None
    points = forecast_points(past, horizon, method.only(series), flags[usable], shared, present)

    def by_origin(rows: np.ndarray) -> np.ndarray:
        cells = np.full((*usable.shape, rows.size // len(past)), np.nan)
        cells[usable] = rows.reshape(len(past), -1)
        return cells

    targets = (length - hidden)[:, None] + np.arange(horizon)
    breaks_so_far = np.cumsum(np.pad(breaks, ((0, 0), (0, horizon))), axis=1)
    at_origin = np.take_along_axis(breaks_so_far, latest_known(values)[:, targets[:, 0] - 1], 1)
    comparable = usable[..., None] & (breaks_so_far[:, targets] == at_origin[..., None])
    future = extended(past, horizon)
    plain, seasonal = naive(future).mean[:, length:], seasonal_naive(future, season).mean
    lagged = average(np.abs(past - seasonal[:, :length]))
    stepped = average(np.abs(past - naive(past).mean))
    origins = Origins(
        forecast=by_origin(points.forecast),
        spread=by_origin(points.spread),
        actual=np.where(comparable, extended(values, horizon)[:, targets], np.nan),
        naive=by_origin(plain),
        seasonal_naive=by_origin(
            np.where(np.isnan(seasonal[:, length:]), plain, seasonal[:, length:])
        ),
        size=by_origin(sizes[usable]),
        periods_since_value=by_origin(length - 1 - latest_known(past)[:, -1]),
        least=by_origin(np.nanmin(past, axis=1)),
        most=by_origin(np.nanmax(past, axis=1)),
        scale=by_origin(np.where(np.isnan(lagged), stepped, lagged)),
    )
    return origins, Points(*(part[present] for part in points))


def _windows(cells: np.ndarray, hidden: np.ndarray, blank: float) -> np.ndarray:
    """By series and origin, what was known then, moved right so that all end together."""
    padded = np.pad(cells, ((0, 0), (hidden.max(), 0)), constant_values=blank)
    return padded[:, (hidden.max() - hidden)[:, None] + np.arange(cells.shape[1])]
