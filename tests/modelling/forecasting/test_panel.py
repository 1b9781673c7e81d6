import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal

from benchmarks.forecast_accuracy import SEASONS, evaluate, load
from statloom.modelling.forecasting import panel
from statloom.modelling.forecasting.accuracy import score
from statloom.modelling.forecasting.limits import Limits
from statloom.modelling.forecasting.methods import Method
from statloom.modelling.forecasting.panel import Panel, forecast_panel


def walks(n_series, length, seed=0):
    return 100 + np.cumsum(np.random.default_rng(seed).normal(size=(n_series, length)), axis=1)


@pytest.mark.parametrize("method", [Method(), Method(pooled=True), Method(season=4)])
def test_a_backtest_and_its_interval_know_nothing_of_later_values(method):
    values = walks(30, 24)
    changed = values.copy()
    changed[:, -5:] *= np.linspace(-1, 3, 30)[:, None]
    first, second = (forecast_panel(Panel.of(each), 4, method) for each in (values, changed))
    earlier = first.hidden >= 5

    assert earlier.sum() > 3
    for one, other in zip(
        (first.origins.forecast, first.origins.scale, *first.intervals[0.95]),
        (second.origins.forecast, second.origins.scale, *second.intervals[0.95]),
        strict=True,
    ):
        assert_array_equal(one[:, earlier], other[:, earlier])
        assert not np.allclose(one[:, ~earlier], other[:, ~earlier])


def test_scores_match_a_calculation_on_paper():
    # Origins after 4 and 5 values: naive forecasts 7 and 11 for 11 and 16, with scales 2 and 2.5.
    made = forecast_panel(Panel.of(np.array([[1.0, 2, 4, 7, 11, 16]])), 1, Method("naive"))
    scores = score(made.origins, made.intervals[0.95], 1).scores()
    expected = {"r2": 1 - 20.5 / 6.25, "mse": 20.5, "rmse": 20.5**0.5, "mae": 4.5, "mase": 2.0}

    assert {name: pair["model"] for name, pair in scores.items()} == pytest.approx(
        expected | {"mape": (4 / 11 + 5 / 16) / 2}
    )


@pytest.mark.parametrize("level", [0.8, 0.95])
def test_intervals_hold_on_fresh_values_with_heavy_tails(level):
    values = 1000 + np.cumsum(np.random.default_rng(1).standard_t(2.5, (600, 30)), axis=1)
    lower, upper = forecast_panel(Panel.of(values[:, :25]), 5, Method(), (level,)).intervals[level]
    held = (values[:, 25:] >= lower[:, -1]) & (values[:, 25:] <= upper[:, -1])

    assert held.mean() == pytest.approx(level, abs=0.035)


def test_a_shared_rise_that_noise_hides_in_each_area_is_still_forecast():
    noise = np.random.default_rng(0).normal(0, 0.25, (200, 15))
    values = 100 * np.exp(0.03 * np.arange(15) + noise)
    truth = 100 * np.exp(0.03 * 19)
    apart, pooled = (
        np.median(
            forecast_panel(Panel.of(values), 5, Method(pooled=on)).origins.forecast[:, -1, -1]
        )
        for on in (False, True)
    )

    assert apart < 0.9 * truth
    assert pooled == pytest.approx(truth, rel=0.05)


def test_a_noisy_price_gets_no_lower_bound_near_zero():
    prices = 200_000 * np.exp(np.random.default_rng(0).normal(0, 0.35, (200, 19)))
    lower = forecast_panel(Panel.of(prices), 5, Method()).intervals[0.95].lower[:, -1]

    # The true 2.5% point is 200,000 / exp(1.96 * 0.35).
    assert np.median(lower) == pytest.approx(100_700, rel=0.25)
    assert lower.min() > 20_000


def test_no_backtest_is_scored_across_a_break():
    values, breaks = walks(1, 20), (np.arange(20) == 15)[None]
    values[:, 15:] += 500
    origins = forecast_panel(Panel(values, breaks, np.zeros(1, int)), 3, Method()).origins

    assert np.nanmax(np.abs(origins.actual - origins.forecast)) < 50


def test_a_stale_series_gets_a_wider_interval():
    values = np.repeat(walks(1, 30), 2, axis=0)
    values[1] = np.append(values[0, 4:], [np.nan] * 4)
    lower, upper = forecast_panel(Panel.of(values), 1, Method()).intervals[0.95]
    fresh, stale = (upper - lower)[:, -1, 0]

    assert stale > 1.5 * fresh


def test_workers_and_backends_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(panel, "CELLS_IN_A_CHUNK", 2_000)
    series = Panel.of(walks(20, 20))
    alone = forecast_panel(series, 3, Method(), jobs=1)
    threaded = forecast_panel(series, 3, Method(), jobs=2)
    with parallel_config(backend="loky"):
        apart = forecast_panel(series, 3, Method(), jobs=2)

    for other in (threaded, apart):
        assert_array_equal(other.intervals[0.95], alone.intervals[0.95])


@pytest.mark.parametrize(
    ("kind", "r_mase", "target"), [("yearly", 2.959, 2.7), ("quarterly", 1.189, 1.06)]
)
def test_m3_is_forecast_better_than_by_r_with_intervals_that_hold(kind, r_mase, target):
    # R forecast 8.20: the mean MASE of auto.arima over the competition's horizons.
    for model, most in (("arima", 1.02 * r_mase), ("combined", target)):
        errors, held = evaluate(*load("M3", kind), Method(model, SEASONS[kind]))
        assert errors.mean() <= most
        assert 0.9 <= held.mean() <= 0.98


def test_series_that_turn_are_drawn_to_their_latest_value_but_a_steady_one_is_not():
    random = np.random.default_rng(0)
    values = 100 + 5 * np.cumsum(random.normal(size=(200, 12)), axis=1)
    values[0] = 50 + 4 * np.arange(12) + random.normal(0, 0.2, 12)
    made = forecast_panel(Panel.of(values), 4, Method())
    alone = forecast_panel(Panel.of(values[:1]), 4, Method())

    # The latest value is the best forecast of a random walk, and the models alone lose a tenth.
    assert score(made.origins, made.intervals[0.95], 1).gain() > -0.06
    assert np.mean([name.endswith("latest value") for name in made.fitted.models]) > 0.9
    assert_array_equal(made.origins.forecast[0, -1], alone.origins.forecast[0, -1])


@pytest.mark.parametrize("flip", [False, True])
def test_an_interval_holds_its_forecast_next_to_a_limit(flip):
    falling = np.array([[90.0, 80, 71, 60, 52, 41, 30, 22, 11, 4]])
    method = Method(limits=Limits(maximum=100))
    made = forecast_panel(Panel.of(100 - falling if flip else falling), 8, method)
    lower, upper = (side[0, -1] for side in made.intervals[0.95])

    assert (np.diff([0 * lower, lower, made.origins.forecast[0, -1], upper], axis=0) > 0).all()
    assert upper.max() < 100
