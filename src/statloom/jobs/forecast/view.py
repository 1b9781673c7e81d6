"""Arrange a forecast's numbers for its report."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from statloom.jobs.forecast import figures, sentences
from statloom.jobs.forecast.closeup import Closeup
from statloom.jobs.forecast.result import ForecastResult
from statloom.modelling.forecasting.accuracy import MODEL
from statloom.modelling.forecasting.stationarity import MEANINGS
from statloom.modelling.forecasting.tempering import TEMPERED
from statloom.report import charts
from statloom.report.charts import Spec

MOST_CLOSEUPS = 3
# The charts in the list of series are dropped past this, to keep the page light.
MOST_LISTED_POINTS = 400_000
MEASURE_NAMES = {
    "mae": "MAE",
    "rmse": "RMSE",
    "mse": "MSE",
    "mape": "MAPE",
    "mase": "MASE",
    "r2": "R²",
}


@dataclass(frozen=True)
class ForecastView:
    result: ForecastResult
    words = sentences

    @property
    def unit(self) -> str | None:
        return self.result.history.subject.unit

    @property
    def is_tempered(self) -> bool:
        return self.result.series["model"].str.ends_with(TEMPERED).any()

    @property
    def ahead_title(self) -> str:
        return f"{self.result.history.timeline.step_name.title()}s ahead"

    @cached_property
    def closeups(self) -> list[Closeup]:
        """The series asked for; else all of a few; else a low, a middling and a high change."""
        result = self.result
        if result.shown or result.n_series <= MOST_CLOSEUPS:
            return [Closeup(result, row, "") for row in result.shown or range(result.n_series)]
        sizes = result.series["n_values"].to_numpy()
        ranked = np.argsort(result.changes[0].fill_null(0).to_numpy(), kind="stable")
        ranked = ranked[sizes[ranked] >= np.median(sizes)]
        roles = {0.5: "A typical change", 0.95: "Among the highest", 0.05: "Among the lowest"}
        rows = {int(ranked[round(at * (len(ranked) - 1))]): role for at, role in roles.items()}
        return [Closeup(result, row, role) for row, role in rows.items()]

    def fan(self, closeup: Closeup) -> Spec:
        rows = self._fan_rows(np.array([closeup.row]), 72, inner=True).drop("row")
        return figures.fan(rows, self.result.history.subject, sentences.level(self.result))

    def _fan_rows(self, rows: np.ndarray, usual: int, inner: bool = False) -> pl.DataFrame:
        """The latest values of some series, then the last again to start the fan, then the fan."""
        result, horizon = self.result, self.result.history.timeline.horizon
        values = result.history.panel.values[rows]
        length = values.shape[1]
        shown = min(length, max(usual, (4 if inner else 2) * horizon))
        columns = np.r_[length - shown : length, length - 1 : length + horizon]

        def joined(future: np.ndarray, past: bool = False) -> np.ndarray:
            before = values[:, -shown:] if past else np.full((len(rows), shown), np.nan)
            return np.hstack([before, values[:, -1:], future[rows, -1]]).ravel()

        kinds = pl.Series([figures.PUBLISHED, figures.FORECAST])
        cells = {
            "row": np.repeat(rows, len(columns)),
            "x": result.history.labels(columns, rows),
            "y": joined(result.made.origins.forecast, past=True),
            "colour": kinds.gather(
                np.tile(np.arange(len(columns)) >= shown, len(rows)).astype(int)
            ),
        }
        for place, interval in enumerate(reversed(result.made.intervals.values())):
            if inner or not place:
                cells[f"low{place or ''}"], cells[f"high{place or ''}"] = map(joined, interval)
        started = pl.col("y").is_not_null().cum_max().over("row")
        return pl.DataFrame(cells, nan_to_null=True).filter(started)

    def forecast_rows(self) -> pl.DataFrame:
        rows = _rounded(self.result.forecasts)["period", "forecast", "lower", "upper"]
        return rows.rename(str.title)

    def listing(self) -> dict[str, Any]:
        """The arguments of the searchable table."""
        result, level = self.result, sentences.level(self.result)
        outlook, (changes, change_unit) = _rounded(result.outlook), result.changes
        noun = result.history.subject.noun.title()
        names = {"name": noun, "series": "Code"} if "name" in outlook else {"series": noun}
        amounts = {
            "latest_value": "Latest",
            "forecast": "Forecast",
            "lower": f"Lower ({level})",
            "upper": f"Upper ({level})",
        }
        details = {
            "period": "Forecast for",
            "latest_period": "Latest value for",
            "model": "Model",
            "pattern": "Pattern",
            "stationarity": "Stationarity",
            "stationarity_differenced": "After differencing",
            "residuals": "Residuals",
            "backtest_mae": "Backtest miss",
            "baseline_mae": "Naive miss",
        }
        frame = outlook.select(**{title: name for name, title in (names | amounts).items()})
        frame = frame.with_columns(Change=changes)
        detail_charts = {}
        usual = min(MOST_LISTED_POINTS // result.n_series - result.history.timeline.horizon, 120)
        if usual >= 2 * result.history.timeline.horizon:
            points = self._fan_rows(np.arange(result.n_series), usual)
            fans = points.group_by("row", maintain_order=True).agg(fan=pl.struct(pl.exclude("row")))
            frame = frame.with_columns(fans["fan"].alias("History and forecast"))
            sample = points.head(1).drop("row")
            detail_charts["History and forecast"] = figures.fan(
                sample, result.history.subject, level, 200
            )
        units = dict.fromkeys([*amounts.values(), "Backtest miss", "Naive miss"], self.unit)
        return {
            "frame": frame.hstack(outlook.select(**{title: n for n, title in details.items()})),
            "units": units | {"Change": change_unit},
            "detail": list(details.values()),
            "detail_charts": detail_charts,
        }

    def map_layers(self) -> list[Any]:
        result = self.result
        if result.workspace is None or result.n_series < 2:
            return []
        from statloom.workspace.areas import boundaries_for

        if len(shapes := boundaries_for(result.workspace, result.history.series)) < 2:
            return []
        from statloom.report.maps import Outlines, choropleth

        outlines = Outlines(shapes, names=result.history.subject.names)

        def by_area(values: pl.Series) -> dict[str, Any]:
            pairs = zip(result.history.series, values, strict=True)
            return {area: value for area, value in pairs if area in shapes and value is not None}

        changes, unit = result.changes
        latest, forecast = (by_area(result.outlook[key]) for key in ("latest_value", "forecast"))
        return [
            choropleth(outlines, by_area(changes), "Forecast change", unit=unit, diverging=True),
            choropleth(outlines, latest, "Latest value", unit=self.unit),
            choropleth(outlines, forecast, "Forecast", unit=self.unit, scale_from=latest),
        ]

    def spread_of_changes(self) -> Spec:
        changes, unit = self.result.changes[0].drop_nulls(), self.result.changes[1]
        ends = np.quantile(changes, [0.005, 0.995] if len(changes) > 200 else [0, 1])
        return charts.histogram(changes.clip(*ends), "Forecast change", unit=unit)

    def scores(self) -> list[dict[str, Any]]:
        return [
            {"Forecast": self._method_name(name)}
            | {title: measures[key] for key, title in MEASURE_NAMES.items()}
            for name, measures in self.result.accuracy.overall.measures.items()
        ]

    @cached_property
    def by_horizon(self) -> pl.DataFrame:
        titles = {"horizon": self.ahead_title, "method": "Forecast", "n_values": "Values"}
        titles |= MEASURE_NAMES | {"coverage": "Interval held"}
        names = {name: self._method_name(name) for name in self.result.accuracy.overall.measures}
        frame = self.result.backtests.with_columns(pl.col("method").replace(names))
        return frame.select(**{title: name for name, title in titles.items()})

    def coverage_chart(self) -> Spec:
        held = self.by_horizon.drop_nulls("Interval held")
        spec = charts.line(held, self.ahead_title, "Interval held", points=True, y_unit="share")
        upright = spec["layer"][0]["encoding"]["y"]
        lowest = min(*held["Interval held"], 2 * self.result.confidence - 1.1)
        upright["scale"] = {"domain": [max(lowest, 0), 1]}
        aim = {"data": {"values": [{"y": self.result.confidence}]}, "encoding": {"y": upright}}
        return spec | {"layer": [*spec["layer"], aim | {"mark": {"type": "rule", **charts.GUIDE}}]}

    def tally(self, column: str, title: str) -> pl.DataFrame:
        counts = self.result.series.group_by(column).len().sort("len", column, descending=True)
        return counts.select(
            pl.col(column).alias(title),
            pl.col("len").alias("How many"),
            Share=pl.col("len") / self.result.n_series,
        )

    def verdicts(self) -> list[dict[str, Any]]:
        frame = self.result.series
        rows = [
            {
                "Verdict": verdict,
                "As published": (frame["stationarity"] == verdict).sum(),
                "Differenced": (frame["stationarity_differenced"] == verdict).sum(),
                "What it says of a series": meaning,
            }
            for verdict, meaning in MEANINGS.items()
        ]
        return [row for row in rows if row["As published"] or row["Differenced"]]

    @staticmethod
    def _method_name(name: str) -> str:
        return "This forecast" if name == MODEL else name.capitalize()


def _rounded(forecasts: pl.DataFrame) -> pl.DataFrame:
    """Three significant digits, or more where a narrow interval has earned them."""
    size = pl.min_horizontal(
        pl.col("forecast").abs() / 100, (pl.col("upper") - pl.col("lower")) / 3
    )
    step = pl.when(size > 0).then(10 ** size.log10().floor())
    columns = (pl.col(name) for name in ("forecast", "lower", "upper"))
    return forecasts.with_columns(
        ((each / step).round() * step).fill_null(each) for each in columns
    )
