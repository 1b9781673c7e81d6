"""Turn the models' standard errors into intervals that held in the backtests.

A model's own interval assumes that the model is right, so it is too narrow. So backtest
errors, each divided by its own standard error, are pooled by horizon over all series, and their
quantile sets the width. Where they are few, a starting width learnt on public series prevails.

An interval uses only the errors that were known at its origin. So the coverage of the backtests
is itself measured on values that played no part in calibrating.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from statloom.learn.forecasting.rows import ratio
from statloom.modelling.forecasting.backtest import Origins
from statloom.modelling.forecasting.limits import Range
from statloom.modelling.forecasting.methods import FEWEST_VALUES, Method

# Errors start as this multiple of Student's t, widening with the horizon's share of the history.
FREEDOM, FIRST_WIDTH, WIDENING, SEASONAL_WIDENING = 6, 0.85, 2.0, 1.0
PRIOR_ERRORS = stdtrit(FREEDOM, 0.5 + np.linspace(0.00025, 0.49975, 1000))
# How many independent errors the starting width is worth. A few large errors should widen an
# interval, but a lucky run should not narrow it.
PRIOR_WEIGHTS = (50.0, 300.0)
# Areas meet the same recessions, so thousands of them say little more than this many.
MOST_INDEPENDENT_SERIES = 300
MOST_DATES = 40


class Interval(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray


def calibrate(
    origins: Origins, hidden: np.ndarray, ends: np.ndarray, method: Method, levels: list[float]
) -> list[Interval]:
    """An interval for each confidence level, at every origin. `ends` dates each series' end."""
    steps = np.arange(1, origins.forecast.shape[2] + 1)
    bounds = method.limits.between(origins.least, origins.most)
    spread = _with_borrowed_spread(origins)
    scale = _Scale(origins.forecast, spread, bounds)
    ahead = steps + origins.periods_since_value
    widening = WIDENING if method.season == 1 else SEASONAL_WIDENING
    width = FIRST_WIDTH * (1 + widening * np.minimum(ahead / origins.size, 1))
    errors = scale.distance(origins.actual) / width
    # Forecasts from neighbouring origins, and for neighbouring horizons, mostly err together.
    stride = max(hidden[0] / max(len(hidden) - 1, 1), 1)
    independence = np.minimum(stride / steps, 1)
    dates = ends[:, None] - hidden
    pooled = _pooled_multiples(errors, dates, independence, levels)
    intervals, confine = [], bounds.reaching(origins.forecast).confine
    for level, multiples in zip(levels, pooled, strict=True):
        freedom = np.clip(np.nan_to_num(origins.size) - 1, 2, FREEDOM)
        few = stdtrit(np.arange(FREEDOM + 1), 0.5 + level / 2)
        reach = multiples * width * few[freedom.astype(int)] / few[FREEDOM]
        if method.season == 1:
            # Without seasons, nothing makes a later period easier to foresee than an earlier one.
            reach = ratio(np.maximum.accumulate(reach * spread, axis=2), spread, 0.0)
        intervals.append(Interval(*map(confine, scale.interval(reach))))
    return intervals


class _Scale:
    """Distances from the forecast in standard errors.

    Above a floor they are measured on square roots, since such quantities overshoot by more
    than they undershoot. A series that has never touched its floor, such as a price, falls by
    ratios instead, so its lower bound does not run down to nothing.
    """

    def __init__(self, forecast: np.ndarray, spread: np.ndarray, bounds: Range) -> None:
        self.forecast, self.spread = forecast, spread
        height = forecast - bounds.floor
        # Adding a standard error to the height keeps a forecast that sits on the floor usable.
        self.bend = ratio(spread, height + spread, 0.0)
        self.relative = ratio(spread, height, 0.0) * (bounds.least > bounds.floor)

    def distance(self, values: np.ndarray) -> np.ndarray:
        plain = ratio(values - self.forecast, self.spread)
        rooted = 2 * np.abs(plain) / (1 + np.sqrt(np.maximum(1 + plain * self.bend, 0)))
        logged = ratio(-np.log(np.maximum(1 + plain * self.relative, 1e-3)), self.relative)
        return np.where((plain < 0) & (self.relative > 0), logged, rooted)

    def interval(self, distance: np.ndarray) -> Interval:
        down = np.minimum(distance, ratio(np.array(2.0), self.bend, np.inf))
        logged = ratio(-np.expm1(-distance * self.relative), self.relative)
        below = np.where(self.relative > 0, logged, down * (1 - down * self.bend / 4))
        above = distance * (1 + distance * self.bend / 4)
        return Interval(self.forecast - self.spread * below, self.forecast + self.spread * above)


def _with_borrowed_spread(origins: Origins) -> np.ndarray:
    """A series that is very short, or has never moved, takes one value's worth from the rest."""
    spread, level = origins.spread.copy(), np.maximum(np.abs(origins.least), np.abs(origins.most))
    needy = ((origins.size < FEWEST_VALUES) | (origins.least == origins.most))[..., 0]
    lenders = ~needy & ~np.isnan(origins.size[..., 0])
    for origin in np.flatnonzero(needy.any(axis=0) & lenders.any(axis=0)):
        rows, lent = needy[:, origin], spread[lenders[:, origin], origin]
        usual = np.median(lent / level[lenders[:, origin], origin], axis=0)
        height, size = level[rows, origin], origins.size[rows, origin]
        borrowed = np.where(height > 0, usual * height, np.quantile(lent, 0.25, axis=0))
        own = np.nan_to_num(spread[rows, origin])
        spread[rows, origin] = np.sqrt(((size - 1) * own**2 + borrowed**2) / size)
    return spread


def _pooled_multiples(
    errors: np.ndarray, dates: np.ndarray, independence: np.ndarray, levels: list[float]
) -> np.ndarray:
    """By level, series, origin and step, the quantile of all errors known by the origin's date."""
    horizon = errors.shape[2]
    cuts = np.unique(np.quantile(dates, np.linspace(0, 1, MOST_DATES + 1), method="lower"))
    cuts = np.unique(dates) if len(np.unique(dates)) <= MOST_DATES + 1 else cuts
    # A real forecast, unlike a backtest, may learn from every error there is.
    cuts = np.append(cuts, np.inf)
    latest_cut = np.searchsorted(cuts, dates, side="right") - 1
    latest_cut[:, -1] = len(cuts) - 1
    edges = np.unique(np.geomspace(1, horizon + 1, 9).round().astype(int)) - 1
    crowding = min(1, MOST_INDEPENDENT_SERIES / len(errors))
    multiples = np.empty((len(levels), len(cuts), len(edges) - 1))
    typical = stdtrit(FREEDOM, 0.5 + np.array(levels) / 2)
    for band, (first, last) in enumerate(pairwise(edges)):
        series, origin, step = np.nonzero(~np.isnan(errors[..., first:last]))
        order = np.argsort(errors[series, origin, step + first], kind="stable")
        series, origin, step = series[order], origin[order], step[order] + first
        ranked, due = errors[series, origin, step], dates[series, origin] + step + 1
        weights = independence[step] * crowding / (last - first)
        for cut, date in enumerate(cuts):
            known = due <= date
            seen, mass = ranked[known], np.append(0, np.cumsum(weights[known]))
            for place, level in enumerate(levels):
                # A horizon with few errors leans on the one before it.
                lean = multiples[place, cut, band - 1] / typical[place] if band else 1.0
                multiples[place, cut, band] = _quantile(seen, mass, lean * PRIOR_ERRORS, level)
    centres = (edges[:-1] + edges[1:] - 1) / 2
    blend = np.array([np.interp(np.arange(horizon), centres, row) for row in np.eye(len(centres))])
    return np.maximum.accumulate(multiples @ blend, axis=0)[:, latest_cut]


def _quantile(ranked: np.ndarray, mass: np.ndarray, prior: np.ndarray, level: float) -> float:
    """The quantile of sorted errors, with cumulative weights `mass`, mixed with the prior's."""
    thinned = ranked[:: len(ranked) // 4000 + 1]
    candidates = np.sort(np.concatenate([thinned, ranked[-1:], prior]))
    below = mass[np.searchsorted(ranked, candidates, side="right")]
    expected = np.searchsorted(prior, candidates, side="right") / len(prior)
    mixtures = (below + weight * expected for weight in PRIOR_WEIGHTS)
    return float(max(candidates[np.searchsorted(each, level * each[-1])] for each in mixtures))
