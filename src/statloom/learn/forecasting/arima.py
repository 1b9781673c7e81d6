"""Seasonal ARIMA models: of a fixed order, or chosen as by Hyndman and Khandakar (2008)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from statloom.learn.forecasting import seasons
from statloom.learn.forecasting.differencing import differenced_rows
from statloom.learn.forecasting.estimation import maximise, project
from statloom.learn.forecasting.likelihood import CONSTANT, SEASONAL_D, D
from statloom.learn.forecasting.order import Order
from statloom.learn.forecasting.rows import (
    Prediction,
    average,
    count,
    interpolated,
    ratio,
    standardise,
    variance,
)
from statloom.learn.forecasting.unit_roots import KPSS_CRITICAL, kpss

LARGEST = (5, 5, 2, 2)
SEASONAL_STRENGTH = 0.35
# A second difference carries the latest slope on for ever, so KPSS must be far past its 1% point,
# unless the slope changes so smoothly that the difference leaves only this share of the variance.
KPSS_FOR_ANOTHER, SMOOTH_SLOPE = 1.0, 0.15
KPSS_HAS_POWER = 12
# The smallest roots allowed for p, q, P and Q. Nearer to one, forecasts are erratic.
ROOT_MARGINS = np.array([1.03, 1.03, 1.01, 1.01])
SEARCH_TOLERANCE, EXACT_TOLERANCE = 1e-2, 1e-9
# Each gap adds a regressor, so past this many the search runs on a filled series.
MOST_GAPS_IN_SEARCH = 8
SIGNS = {"ar": 1, "ma": -1, "sar": 1, "sma": -1}
STARTS = ((2, 2, 1, 1), (0, 0, 0, 0), (1, 0, 1, 0), (0, 1, 0, 1))
_PAIRS = ((-1, 0), (0, -1), (1, 0), (0, 1), (-1, -1), (-1, 1), (1, -1), (1, 1))
MOVES = (*((0, 0, *pair) for pair in _PAIRS), *((*pair, 0, 0) for pair in _PAIRS), None)


class Fit(NamedTuple):
    """A fitted model's numbers. MA coefficients carry the signs that R and statsmodels give."""

    coefficients: dict[str, float]
    noise_variance: float
    log_likelihood: float
    aicc: float


@dataclass
class Models:
    """One fitted model for each row of `values`. An infinite AICc means that none fits."""

    values: np.ndarray
    season: int
    orders: np.ndarray
    angles: np.ndarray
    # By row, the coefficients of p, q, P and Q, each as in 1 - c1 B - c2 B² - ...
    coefficients: np.ndarray
    log_likelihood: np.ndarray
    aicc: np.ndarray

    def only(self, rows: np.ndarray) -> Models:
        parts = self.orders, self.angles, self.coefficients, self.log_likelihood, self.aicc
        return Models(self.values[rows], self.season, *(part[rows] for part in parts))

    def names(self) -> list[str]:
        return [Order.from_row(row).name(self.season) for row in self.orders.tolist()]

    def predict(self) -> Prediction:
        return self._solve()[0]

    def describe(self) -> list[Fit | None]:
        _, constants, noises = self._solve()
        fits: list[Fit | None] = []
        for row, order in enumerate(self.orders.tolist()):
            named = {
                f"{name}{k + 1}": sign * float(self.coefficients[row, block, k])
                for block, (name, sign) in enumerate(SIGNS.items())
                for k in range(order[block])
            }
            if order[CONSTANT]:
                named["drift" if order[D] + order[SEASONAL_D] else "mean"] = float(constants[row])
            numbers = noises[row], self.log_likelihood[row], self.aicc[row]
            fits.append(Fit(named, *map(float, numbers)) if np.isfinite(numbers).all() else None)
        return fits

    def _solve(self) -> tuple[Prediction, np.ndarray, np.ndarray]:
        """The prediction, then each row's constant and noise variance."""
        scaled, centre, scale = _scaled(self.values, self.orders)
        fitted = np.isfinite(self.aicc)
        mean, spread = np.full((2, *scaled.shape), np.nan)
        estimates = np.full((len(scaled), 2), np.nan)
        parts = mean[fitted], spread[fitted], estimates[fitted]
        project(scaled[fitted], self.orders[fitted], self.season, self.angles[fitted], *parts)
        mean[fitted], spread[fitted], estimates[fitted] = parts
        undifferenced = self.orders[:, D] + self.orders[:, SEASONAL_D] == 0
        constant = estimates[:, 0] * scale[:, 0] + undifferenced * centre[:, 0]
        prediction = Prediction(mean * scale + centre, spread * scale**2)
        return prediction, constant, estimates[:, 1] * scale[:, 0] ** 2


def fixed(values: np.ndarray, order: Order, season: int) -> Models:
    """Fit one order to every row, from several starts: the likelihood may have many peaks."""
    orders = np.tile(order.row(), (len(values), 1))
    width = max(*order.row()[:4], 1)
    search = _Search(values, orders, season, width)
    everyone = np.arange(len(values))
    for ar, ma in ((0.0, 0.0), (0.8, 0.4), (-0.4, -0.8)):
        angles = np.zeros((len(values), 4, width))
        angles[:, :, 0] = ar, ma, ar, ma
        search.attempt(everyone, orders, angles, EXACT_TOLERANCE)
    return search.best


def automatic(values: np.ndarray, season: int, *, wanders: bool = False) -> Models:
    """Choose the differences by tests, and the rest by a stepwise search for the lowest AICc.

    A series too short for KPSS to find the need is differenced if it `wanders` by its nature, or
    if its previous value has been a better guide than its mean.
    """
    orders = np.zeros((len(values), 7), dtype=np.int64)
    orders[:, D], orders[:, SEASONAL_D] = differences_needed(values, season)
    persists = wanders | (average(np.diff(values) ** 2) < variance(values))
    orders[:, D] = np.maximum(orders[:, D], persists & (count(values) < KPSS_HAS_POWER))
    orders[:, CONSTANT] = orders[:, D] + orders[:, SEASONAL_D] <= 1
    gappy = np.flatnonzero(count(interpolated(values)) - count(values) > MOST_GAPS_IN_SEARCH)
    filled = values.copy()
    if len(gappy):
        filled[gappy] = _filled(values[gappy], orders[gappy], season)
    found = _Search(filled, orders, season, max(LARGEST)).stepwise()
    if not len(gappy):
        return found
    exact = _Search(values, found.orders, season, max(LARGEST))
    exact.attempt(np.arange(len(values)), found.orders, found.angles, SEARCH_TOLERANCE)
    return exact.best


def differences_needed(values: np.ndarray, season: int) -> tuple[np.ndarray, np.ndarray]:
    """A seasonal difference for a strong pattern, then ordinary ones while KPSS asks, up to two."""
    orders = np.zeros(len(values), dtype=np.int64)
    seasonal = orders.copy()
    if season > 1:
        seasonal += seasons.strength(values, season) > SEASONAL_STRENGTH
    scaled = standardise(values)[0]
    for step in range(2):
        rest = differenced_rows(scaled, orders, seasonal, season)
        smooth = variance(np.diff(rest)) < SMOOTH_SLOPE * variance(rest)
        critical = np.where((seasonal + step > 0) & ~smooth, KPSS_FOR_ANOTHER, KPSS_CRITICAL[1])
        lags = (3 * np.sqrt(count(rest)) / 13).astype(int)
        wanders = (kpss(rest, lags) > critical) & (variance(rest) > 1e-16)
        orders += wanders & (orders == step) & (orders + seasonal < 2)
    return orders, seasonal


def _scaled(values: np.ndarray, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scaled, centre, scale = standardise(values)
    # With neither a difference nor a constant, the model says that the mean is zero.
    about_zero = ~orders[:, D:].any(axis=1, keepdims=True)
    return scaled + about_zero * centre / scale, centre * ~about_zero, scale


def _filled(values: np.ndarray, orders: np.ndarray, season: int) -> np.ndarray:
    """Inner gaps estimated by the airline model, which suits most series well enough to search."""
    pilots = orders.copy()
    pilots[:] = 0, 1, 0, 0, 1, 0, 0
    pilots[:, 3] = pilots[:, SEASONAL_D] = orders[:, SEASONAL_D]
    angles, unused = np.full((len(values), 4, 1), 0.6), np.zeros(len(values))
    estimates = Models(values, season, pilots, angles, angles, unused, unused).predict().mean
    straight = interpolated(values)
    return np.where(np.isnan(values) & ~np.isnan(straight + estimates), estimates, straight)


def _clear_of_unit_circle(coefficients: np.ndarray) -> np.ndarray:
    rest = coefficients * ROOT_MARGINS[:, None] ** np.arange(1, coefficients.shape[2] + 1)
    clear = np.ones(rest.shape[:2], dtype=bool)
    while rest.shape[2]:
        clear &= np.abs(rest[..., -1]) < 1
        partial, rest = (rest[..., -1] * clear)[..., None], rest[..., :-1]
        rest = (rest + partial * rest[..., ::-1]) / (1 - partial**2)
    return np.asarray(clear.all(axis=1))


class _Search:
    """The best model so far for each row. All rows take their steps together."""

    def __init__(self, values: np.ndarray, orders: np.ndarray, season: int, width: int) -> None:
        self.season = season
        self.scaled, _, scale = _scaled(values, orders)
        self.log_scale = np.log(scale[:, 0])
        self.sizes = count(values) - orders[:, D] - season * orders[:, SEASONAL_D]
        angles, coefficients = np.zeros((2, len(values), 4, width))
        likelihood, aicc = np.full(len(values), np.nan), np.full(len(values), np.inf)
        self.best = Models(values, season, orders.copy(), angles, coefficients, likelihood, aicc)

    def attempt(
        self,
        rows: np.ndarray,
        orders: np.ndarray,
        angles: np.ndarray,
        tolerance: float,
        *,
        cautious: bool = False,
    ) -> np.ndarray:
        """Fit `orders` to `rows`, keep what is better, and return the rows that improved."""
        terms = orders[:, :4].sum(axis=1) + orders[:, CONSTANT] + 1
        room = self.sizes[rows] > terms + 1
        rows, orders, angles, terms = rows[room], orders[room], angles[room], terms[room]
        deviances, coefficients = np.empty(len(rows)), np.empty(angles.shape)
        maximise(self.scaled, rows, orders, self.season, angles, tolerance, deviances, coefficients)
        sizes = self.sizes[rows]
        deviances += 2 * sizes * self.log_scale[rows]
        aicc = deviances + ratio(2.0 * terms * sizes, sizes - terms - 1)
        better = np.flatnonzero(aicc < self.best.aicc[rows] - 1e-6)
        if cautious and len(better):
            better = better[_clear_of_unit_circle(coefficients[better])]
        rows, best = rows[better], self.best
        best.orders[rows], best.coefficients[rows] = orders[better], coefficients[better]
        best.angles[rows] = angles[better] * (coefficients[better] != 0)
        best.log_likelihood[rows], best.aicc[rows] = -deviances[better] / 2, aicc[better]
        return rows

    def stepwise(self) -> Models:
        season, best = self.season, self.best
        lengths = count(best.values)[:, None]
        limits = np.minimum(LARGEST, lengths // (3 * np.array([1, 1, season, season])))
        limits[:, 2:] = np.minimum(limits[:, 2:], 0 if season == 1 else 2 if season <= 24 else 1)
        limits[:, :2] = np.minimum(limits[:, :2], np.where(limits[:, 2:], season - 1, 5))
        # A series at its own level is never about zero, so its mean always stays.
        may_drift = best.orders[:, D] + best.orders[:, SEASONAL_D] == 1
        tried = np.zeros((len(limits), *np.add(LARGEST, 1), 2), dtype=bool)

        def visit(rows: np.ndarray, orders: np.ndarray) -> np.ndarray:
            allowed = ((orders[:, :4] >= 0) & (orders[:, :4] <= limits[rows])).all(axis=1)
            rows, orders = rows[allowed], orders[allowed]
            place = (rows, *orders[:, :4].T, orders[:, CONSTANT])
            new = ~tried[place]
            tried[place] = True
            if not new.any():
                return rows[new]
            rows, orders = rows[new], orders[new]
            return self.attempt(rows, orders, best.angles[rows], SEARCH_TOLERANCE, cautious=True)

        active, first = np.arange(len(limits)), best.orders.copy()
        for start in STARTS:
            first[:, :4] = np.minimum(start, limits)
            visit(active, first)
        first[:, :4], first[:, CONSTANT] = 0, 0
        visit(active[may_drift], first[may_drift])
        while len(active):
            waiting = np.zeros(len(limits), dtype=bool)
            waiting[active] = True
            for move in MOVES if season > 1 else MOVES[len(_PAIRS) :]:
                rows = np.flatnonzero(waiting if move else waiting & may_drift)
                orders = best.orders[rows]
                if move:
                    orders[:, :4] += move
                else:
                    orders[:, CONSTANT] ^= 1
                waiting[visit(rows, orders)] = False
            active = active[~waiting[active]]
        return best
