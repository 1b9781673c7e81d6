"""Point forecasts and their rough spread, each under the name of the model that really made it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from statloom.learn.forecasting import arima, seasons, smoothing
from statloom.learn.forecasting.order import Order
from statloom.learn.forecasting.rows import (
    Prediction,
    average,
    by_season,
    carried_forward,
    count,
    extended,
    highest,
    interpolated,
    latest_known,
    lowest,
    ratio,
)
from statloom.modelling.forecasting.adjustments import linked, spikes, time_of_year
from statloom.modelling.forecasting.common import CommonTrend
from statloom.modelling.forecasting.limits import Limits

NAIVE, SEASONAL_NAIVE, CONSTANT = "naive", "seasonal naive", "constant"
BASELINES = ("naive", "seasonal-naive")
FEWEST_VALUES = 4
ERROR_MEMORY = 0.9
# ARIMA's time grows with the square of the gaps, so it starts after any that are more than this.
MOST_GAPS = 120


@dataclass(frozen=True)
class Method:
    """How to forecast. `order` fixes the ARIMA model instead of searching for one."""

    model: str = "combined"
    season: int = 1
    order: Order | None = None
    limits: Limits = field(default_factory=Limits)
    # How many periods make a year, in daily series, whose season is the week.
    year: int | None = None
    # Whether neighbouring periods overlap, so that they share their noise.
    overlapping: bool = False
    # Whether the series are one positive quantity in many areas, which move together.
    pooled: bool = False

    def only(self, rows: np.ndarray | slice) -> Method:
        """The method for some of the series."""
        return replace(self, limits=self.limits.only(rows))


class Points(NamedTuple):
    """A row for each series."""

    forecast: np.ndarray
    # The models' own standard error, which calibration turns into an interval.
    spread: np.ndarray
    residuals: np.ndarray
    models: np.ndarray
    # For a lone ARIMA model, how many ARMA coefficients it has, and its `Fit`.
    terms: np.ndarray
    fits: np.ndarray


def forecast_points(
    values: np.ndarray,
    steps: int,
    method: Method,
    breaks: np.ndarray | None = None,
    common: CommonTrend | None = None,
    describe: np.ndarray | None = None,
) -> Points:
    """Forecast rows that each hold a value. Where the method cannot, the naive forecast stands.

    `describe` marks the rows whose ARIMA coefficients are wanted.
    """
    bounds, length = method.limits.around(values), values.shape[1]
    varied, is_model = highest(values) > lowest(values), method.model not in BASELINES
    # A fixed order is fitted to the values as they are, so that other software can repeat it.
    if is_model and not method.order:
        values = np.where(spikes(values, method.season), np.nan, values)
    if breaks is not None and is_model:
        values = linked(values, breaks, method.season)
    future = extended(values, steps)
    mean, variance = naive(future)
    made_by = np.where(varied | (count(values) == 1), NAIVE, CONSTANT).astype(object)
    terms, fits = np.zeros(len(values), dtype=np.int64), np.full(len(values), None)
    shared = np.zeros((len(values), steps))
    if len(rows := np.flatnonzero(varied & (count(values) >= FEWEST_VALUES))):
        own = future[rows] / extended(common.known[rows], steps) if common else future[rows]
        swing = np.zeros(own.shape)
        if method.year and is_model and not method.order:
            swing = time_of_year(own, method.year)
        (own_mean, own_variance), names, models = _combine(own - swing, length, method)
        sound = np.array(names) != ""
        rows, level = rows[sound], (own_mean + swing)[sound]
        index = common.expected[rows] if common else 1.0
        mean[rows], variance[rows] = level * index, own_variance[sound] * index**2
        made_by[rows] = [name for name in names if name]
        made_by[rows[swing[sound].any(axis=1)]] += ", around a yearly pattern"
        if common:
            made_by[rows] += ", on the common trend"
            shared[rows] = level[:, length:] * common.spread[rows]
        if models and describe is not None:
            wanted = models.only(np.flatnonzero(sound)[describe[rows]])
            terms[rows[describe[rows]]] = wanted.orders[:, :4].sum(axis=1)
            fits[rows[describe[rows]]] = np.fromiter(wanted.describe(), dtype=object)
    residuals = values - mean[:, :length]
    spread = np.hypot(np.sqrt(variance[:, length:]) * _lately(residuals, method.season), shared)
    return Points(bounds.confine(mean[:, length:]), spread, residuals, made_by, terms, fits)


def _combine(values: np.ndarray, length: int, method: Method) -> _Made:
    """The mean of the members that can forecast each row. The name is empty if none can."""
    made = [member(values, method) for member in _MEMBERS[method.model]]
    means, variances = np.stack([each.prediction for each in made], axis=1)
    sound = np.isfinite((means + variances)[..., length:]).all(axis=2)
    means[~sound] = np.nan
    mean = average(means, axis=0)
    # Where the members disagree, the forecast is less sure than any of them thinks.
    variance = average(variances + (means - mean) ** 2, axis=0)
    called = np.where(sound, [each.names for each in made], "").T.tolist()
    names = [" + ".join(filter(None, row)) for row in called]
    return _Made(Prediction(mean, variance), names, made[0].models if len(made) == 1 else None)


def _lately(residuals: np.ndarray, season: int) -> np.ndarray:
    """The size of recent errors beside that of all: a series that has grown errs by more."""
    known = ~np.isnan(residuals)
    weights = known * ERROR_MEMORY ** (np.cumsum(known[:, ::-1], axis=1)[:, ::-1] / season**0.5)
    recent = ratio(np.nansum(weights * residuals**2, axis=1), weights.sum(axis=1))
    # A quiet spell is no promise that the old shocks will stay away.
    return np.sqrt(np.maximum(ratio(recent, average(residuals**2), 1.0), 0.25))[:, None]


def naive(values: np.ndarray) -> Prediction:
    """The latest value, as the forecast of a random walk."""
    earlier = np.pad(values, ((0, 0), (1, 0)), constant_values=np.nan)[:, :-1]
    mean, since = carried_forward(earlier), np.arange(values.shape[1]) - latest_known(earlier) + 1
    return Prediction(mean, average((values - mean) ** 2 / since)[:, None] * since)


def seasonal_naive(values: np.ndarray, season: int) -> Prediction:
    """The latest value of the same season; NaN for a season that has none."""
    cycles = by_season(values, season)

    def in_time_order(parts: np.ndarray) -> np.ndarray:
        flat = parts.reshape(cycles.shape).transpose(0, 2, 1).reshape(len(values), -1)
        return flat[:, : values.shape[1]]

    mean = in_time_order(naive(cycles.reshape(-1, cycles.shape[2])).mean)
    cycles_ahead = np.maximum(in_time_order(np.arange(cycles.shape[2]) - latest_known(cycles)), 1)
    return Prediction(mean, average((values - mean) ** 2)[:, None] * cycles_ahead)


class _Made(NamedTuple):
    prediction: Prediction
    names: list[str]
    models: arima.Models | None = None


def _arima(values: np.ndarray, method: Method) -> _Made:
    gaps = np.isnan(values) & ~np.isnan(interpolated(values))
    recent = np.where(np.cumsum(gaps[:, ::-1], axis=1)[:, ::-1] > MOST_GAPS, np.nan, values)
    if method.order:
        models = arima.fixed(recent, method.order, method.season)
    else:
        models = arima.automatic(recent, method.season, wanders=method.overlapping)
    return _Made(models.predict(), models.names(), models)


def _theta(values: np.ndarray, method: Method) -> _Made:
    # On square roots, a falling line levels out before zero and a rising one compounds a little.
    rooted = lowest(values)[:, None] > 0
    roots = np.where(rooted, np.sqrt(np.abs(values)), values)
    mean, variance = _around_seasons(smoothing.theta, roots, method)
    squared = np.where(rooted, np.maximum(mean, 0) ** 2, mean)
    variance = np.where(rooted, 4 * squared * variance + 2 * variance**2, variance)
    return _Made(Prediction(squared, variance), ["Theta"] * len(values))


def _damped(values: np.ndarray, method: Method) -> _Made:
    prediction = _around_seasons(smoothing.damped, values, method)
    return _Made(prediction, ["damped trend"] * len(values))


def _naive(values: np.ndarray, method: Method) -> _Made:
    return _Made(naive(values), [NAIVE] * len(values))


def _seasonal_naive(values: np.ndarray, method: Method) -> _Made:
    name = SEASONAL_NAIVE if method.season > 1 else NAIVE
    return _Made(seasonal_naive(values, method.season), [name] * len(values))


def _around_seasons(
    smoother: Callable[[np.ndarray, Sequence[float]], Prediction],
    values: np.ndarray,
    method: Method,
) -> Prediction:
    """Take the seasons out, predict, and put them back."""
    season = method.season
    weights = smoothing.OVERLAPPING_WEIGHTS if method.overlapping else smoothing.LEVEL_WEIGHTS
    if season == 1:
        return smoother(values, weights)
    # Dividing by a season that is nearly empty would blow its noise up.
    relative = lowest(values) > 0
    relative &= lowest(seasons.pattern(values, season, relative)) > -0.8
    effects = seasons.pattern(values, season, relative)
    factor, amount = 1 + effects * relative[:, None], effects * ~relative[:, None]
    mean, variance = smoother((values - amount) / factor, weights)
    return Prediction(mean * factor + amount, variance * factor**2)


_MEMBERS: dict[str, tuple[Callable[[np.ndarray, Method], _Made], ...]] = {
    "combined": (_arima, _theta, _damped),
    "arima": (_arima,),
    "theta": (_theta,),
    "damped": (_damped,),
    "naive": (_naive,),
    "seasonal-naive": (_seasonal_naive,),
}
