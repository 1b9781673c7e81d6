"""Draw forecasts towards the latest value, as far as that would have helped so far.

One short series cannot show that its swings last and its trends do not, but many together can:
regional unemployment is forecast best by its latest value. Each origin judges only by the
errors known at its date, so the backtests stay a fair test of the forecast that is published.
"""

import numpy as np

from statloom.learn.forecasting.rows import ratio
from statloom.modelling.forecasting.backtest import Origins
from statloom.modelling.forecasting.common import FEWEST_SERIES

TEMPERED = "drawn towards the latest value"
SHARES = np.linspace(0, 1, 11)
# The average series counts this many times as much as a series' own record.
OTHERS = 10
# An origin counts this much beside one a period later: earlier models had less to learn from.
MEMORY = 0.7


def naive_shares(origins: Origins, hidden: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """By series and origin, how much of the forecast is to be the latest value."""
    due = np.arange(1, origins.actual.shape[2] + 1) - hidden[:, None]
    known = due[..., None] <= -hidden
    age = np.abs(hidden[:, None] - hidden)
    weights = (known * MEMORY ** age[:, None]).reshape(-1, len(hidden))
    # Rounding error in a constant series is no scale.
    scale = np.where(origins.scale > 1e-9 * np.abs(origins.most), origins.scale, 0)
    missed = ratio(origins.actual - origins.forecast, scale)
    scored = ~np.isnan(missed)
    pull = ratio(origins.naive - origins.forecast, scale)
    shares = np.zeros(origins.actual.shape[:2])
    for end in np.unique(ends):
        if len(rows := np.flatnonzero(ends == end)) < FEWEST_SERIES:
            continue
        errors, pulls = (
            np.where(scored[rows], each[rows], 0).reshape(len(rows), -1) for each in (missed, pull)
        )
        losses = np.array([np.abs(errors - share * pulls) @ weights for share in SHARES])
        usual = losses.mean(axis=1, keepdims=True) + 1e-12
        # On logarithms, a series that its model has foreseen almost exactly keeps that model.
        losses = np.log(losses + usual / 50) + OTHERS * np.log(usual)
        tested = np.unique(due[scored[rows].any(axis=0)])
        n_periods = np.searchsorted(tested, -hidden, side="right")
        # One period's verdict may be that period's luck.
        shares[rows] = SHARES[losses.argmin(axis=0)] * n_periods / (n_periods + 1)
    return shares
