"""The same months, laid out as different people keep them."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import statloom
from statloom.errors import Ambiguous

FIRSTS = pl.date_range(date(2019, 1, 1), date(2021, 12, 1), "1mo", eager=True)
SALES = (1000 + 200 * np.sin(np.arange(36) * np.pi / 6) + np.arange(36) % 5 * 9).round()
CLEAN = pl.DataFrame({"date": FIRSTS, "sales": SALES})
SPLIT = pl.DataFrame({"Year": FIRSTS.dt.year(), "Month": FIRSTS.dt.strftime("%b"), "sales": SALES})


def forecast(frame, **options):
    return statloom.forecast(frame, **{"horizon": 2, "model": "theta"} | options)


@pytest.mark.parametrize(
    "frame",
    [
        SPLIT,
        SPLIT.pivot("Month", index="Year"),
        SPLIT.pivot("Year", index="Month"),
        CLEAN.with_columns(FIRSTS.dt.strftime("%d/%m/%Y").alias("date")),
        CLEAN.with_columns(FIRSTS.dt.strftime("%m/%d/%Y").alias("date")),
        CLEAN.with_columns(FIRSTS.dt.strftime("%Y.%m").cast(float).alias("date")),
        CLEAN.with_columns(date=(2019 + np.arange(36) / 12).round(3)),
    ],
)
def test_every_layout_gives_the_clean_forecast(frame):
    result = forecast(frame)

    assert_allclose(result.forecasts["forecast"], forecast(CLEAN).forecasts["forecast"])
    assert result.history.timeline.periods[-2].start == date(2022, 1, 1)


@pytest.mark.parametrize(
    ("labels", "following"),
    [
        ([202150, 202151, 202152, 202201], "2022-W02"),
        ([20203, 20204, 20211, 20212], "2021-Q3"),
        ([2020, 2020.25, 2020.5, 2020.75], "2021-Q1"),
        ([f"w/c {day} Mar 2021" for day in (15, 22, 29)], "5 Apr 2021"),
    ],
)
def test_coded_periods_run_on_by_the_calendar(labels, following):
    frame = pl.DataFrame({"period": labels, "n": range(len(labels))}, strict=False)

    assert forecast(frame, value="n").forecasts["period"][0].lstrip("0") == following


def test_twelve_dates_that_could_be_days_or_months_are_not_guessed():
    with pytest.raises(Ambiguous, match="--date-order"):
        forecast(CLEAN.head(12).with_columns(pl.col("date").dt.strftime("%d/%m/%Y")))


def test_months_under_a_financial_year_are_not_put_in_calendar_order():
    with pytest.raises(Ambiguous, match="financial years"):
        forecast(SPLIT.with_columns(FIRSTS.dt.offset_by("3mo").dt.strftime("%b").alias("Month")))


def test_rows_are_named_by_their_words_and_not_by_a_column_of_numbers():
    names = {"Area": ["N", "N", "S"], "Sex": ["M", "F", "M"], "Change": [1, 2, 3]}
    wide = pl.DataFrame(names | {str(year): [year, 5, 6] for year in range(2015, 2020)})
    long = wide.drop("Change").unpivot(index=["Area", "Sex"], variable_name="year")

    for frame in (wide, long):
        assert forecast(frame).series["series"].to_list() == ["N | M", "N | F", "S | M"]


def test_a_rare_saturday_adds_no_saturdays_to_the_forecast():
    days = pl.date_range(date(2021, 1, 4), date(2021, 4, 30), eager=True)
    days = days.filter((days.dt.weekday() < 6) | (days == date(2021, 2, 6)))
    result = forecast(pl.DataFrame({"date": days, "n": np.arange(len(days))}))

    assert result.forecasts["period"].to_list() == ["2021-05-03", "2021-05-04"]
    assert "2021-02-06" in " ".join(result.remarks())


def test_each_value_column_keeps_its_own_limits():
    rising = np.linspace(40, 97, 12)
    frame = pl.DataFrame({"year": range(2010, 2022), "Sales": rising, "Online %": rising})
    last = forecast(frame, value=["Sales", "Online %"], horizon=5).outlook

    assert last["forecast"][0] > 110 and last["upper"][1] <= 100


def test_a_month_that_is_dated_as_unfinished_is_forecast_and_not_learnt():
    ends = CLEAN.with_columns(pl.col("date").dt.month_end())
    so_far = ends.vstack(pl.DataFrame({"date": [date(2022, 1, 10)], "sales": [300.0]}))

    assert_allclose(forecast(so_far).forecasts["forecast"], forecast(ends).forecasts["forecast"])


@pytest.mark.parametrize("ending", [[300.0], [0.0] * 5])
def test_an_ending_that_may_be_incomplete_is_doubted_in_the_summary(ending):
    dates = [date(2022, month + 1, 1) for month in range(len(ending))]
    frame = CLEAN.vstack(pl.DataFrame({"date": dates, "sales": ending}))

    assert "--period 2021-12-01" in forecast(frame).summary()
    assert "--period" not in forecast(frame, period="2021-12-01").summary()


def test_a_day_of_only_some_hours_is_no_total():
    hours = [datetime(2021, 3, 1, 20) + timedelta(hours=n) for n in range(4 + 24 * 20 + 7)]
    result = forecast(pl.DataFrame({"time": hours, "kwh": 2}), aggregate="sum")

    assert result.forecasts["period", "forecast"].row(0) == ("2021-03-22", 48)


def test_a_day_without_events_sums_to_zero():
    days = np.random.default_rng(0).integers(0, 400, 400).tolist()
    log = pl.DataFrame({"date": [date(2021, 1, 1) + timedelta(day) for day in days], "n": 1})

    assert_allclose(forecast(log, aggregate="sum").forecasts["forecast"], 1, atol=0.3)
