"""The forecasts, their backtests and their diagnostics, as frames."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from statloom.jobs.forecast import sentences
from statloom.jobs.forecast.cautions import cautions
from statloom.jobs.forecast.history import History
from statloom.jobs.result import Result
from statloom.learn.forecasting.rows import count, latest_known
from statloom.modelling.forecasting.accuracy import MEASURES, MODEL, Accuracy, score
from statloom.modelling.forecasting.methods import Method
from statloom.modelling.forecasting.panel import PanelForecast
from statloom.report.wording import style
from statloom.workspace.store import Workspace

MOST_DESCRIBED = 100


@dataclass(frozen=True, repr=False)
class ForecastResult(Result):
    template = "jobs/forecast/report.html"

    history: History
    method: Method
    made: PanelForecast
    confidence: float
    shown: tuple[int, ...]
    workspace: Workspace | None
    saved_cube: str | None

    @property
    def n_series(self) -> int:
        return len(self.history.series)

    @cached_property
    def accuracy(self) -> Accuracy:
        return score(self.made.origins, self.made.intervals[self.confidence], self.method.season)

    @cached_property
    def forecasts(self) -> pl.DataFrame:
        """A row for each series and future period."""
        horizon = self.history.timeline.horizon
        lower, upper = self.made.intervals[self.confidence]
        rows = np.repeat(np.arange(self.n_series), horizon)
        columns = {
            "series": pl.Series(self.history.series).gather(rows),
            "period": self.history.labels(self.history.panel.values.shape[1] + np.arange(horizon)),
            "forecast": self.made.origins.forecast[:, -1].ravel(),
            "lower": lower[:, -1].ravel(),
            "upper": upper[:, -1].ravel(),
            "model": pl.Series(self.made.fitted.models.tolist()).gather(rows),
        }
        names = {name: column.gather(rows) for name, column in self._names().items()}
        return pl.DataFrame(columns | names, nan_to_null=True)

    @cached_property
    def series(self) -> pl.DataFrame:
        """A row for each series: its model, its change by the horizon, and its diagnostics."""
        values, origins = self.history.panel.values, self.made.origins
        tests, checks = self.made.stationarity, self.made.checks
        latest = latest_known(values)[:, -1:]
        # The same season of the latest cycle, so that a change is not merely winter against summer.
        compared = np.where(
            tests.seasonal, *(n[:, -1, -1] for n in (origins.seasonal_naive, origins.naive))
        )
        columns = {
            "series": self.history.series,
            **self._names(),
            "model": self.made.fitted.models.tolist(),
            "n_values": count(values),
            "latest_period": self.history.labels(latest),
            "latest_value": origins.naive[:, -1, 0],
            "compared_with": compared,
            "change": origins.forecast[:, -1, -1] - compared,
            "backtest_mae": self.accuracy.mae,
            "baseline_mae": self.accuracy.baseline_mae,
            "pattern": tests.patterns(),
            "cycle_length": np.where(tests.cycle_length, tests.cycle_length, np.nan),
            "adf_p": tests.adf_p,
            "kpss_p": tests.kpss_p,
            "stationarity": tests.verdict.tolist(),
            "differences": tests.differences,
            "seasonal_differences": tests.seasonal_differences,
            "adf_p_differenced": tests.adf_p_after,
            "kpss_p_differenced": tests.kpss_p_after,
            "stationarity_differenced": tests.verdict_after.tolist(),
            "ljung_box_p": checks.ljung_box_p,
            "mean_residual": checks.mean_error,
            "bias_p": checks.bias_p,
            "residuals": checks.verdicts().tolist(),
        }
        return pl.DataFrame(columns, nan_to_null=True).cast({"cycle_length": pl.Int64})

    @cached_property
    def backtests(self) -> pl.DataFrame:
        """A row for each horizon and each of the model and its baselines."""
        rows = [
            (
                step,
                name,
                errors.n_values,
                *measures.values(),
                errors.coverage if name == MODEL else None,
            )
            for step, errors in self.accuracy.by_horizon.items()
            for name, measures in errors.measures.items()
        ]
        schema = {"horizon": pl.Int64, "method": pl.String, "n_values": pl.Int64}
        return pl.DataFrame(
            rows, schema | dict.fromkeys([*MEASURES, "coverage"], pl.Float64), orient="row"
        )

    @cached_property
    def outlook(self) -> pl.DataFrame:
        """`series`, with each one's last forecast."""
        horizon = self.history.timeline.horizon
        last = self.forecasts.gather_every(horizon, horizon - 1)
        return self.series.hstack(last["period", "forecast", "lower", "upper"])

    @cached_property
    def changes(self) -> tuple[pl.Series, str | None]:
        """Each series' change and its unit: a share, unless that would mislead."""
        change, base, unit = (
            self.series["change"],
            self.series["compared_with"],
            self.history.subject.unit,
        )
        if style(unit).suffix == "%":
            return change, "percentage points"
        is_mixed = len(set(self.history.subject.quantities.values())) > 1
        if (base > 0).sum() >= 0.95 * len(base) and (self.method.limits.are_usual or is_mixed):
            return change / base.set(base <= 0, None), "share"
        return change, unit

    def summary(self) -> str:
        return "\n".join(
            [sentences.headline(self), *sentences.doubtful_ending(self), *sentences.backtest(self)]
        )

    def remarks(self) -> Sequence[str]:
        return [*self.history.notes, *cautions(self)]

    def overview(self) -> pl.DataFrame:
        if self.n_series == 1:
            return self.forecasts["period", "forecast", "lower", "upper"].head(24)
        names = "name" if self._names() else "series"
        return self.outlook[names, "latest_value", "period", "forecast", "lower", "upper"].head(8)

    def files(self) -> Mapping[str, pl.DataFrame]:
        return {
            "forecasts.csv": self.forecasts,
            "series.csv": self.series,
            "backtests.csv": self.backtests,
        }

    def to_dict(self) -> dict[str, Any]:
        accuracy, timeline = self.accuracy, self.history.timeline
        described = self.series.head(MOST_DESCRIBED).to_dicts()
        models = self.made.fitted.fits[:MOST_DESCRIBED].tolist()
        fits: list[dict[str, Any]] = [fit._asdict() if fit else {} for fit in models]
        return {
            "title": self.history.subject.title,
            "unit": self.history.subject.unit,
            "n_series": self.n_series,
            "model": self.method.model,
            "models": dict(Counter(self.made.fitted.models.tolist()).most_common()),
            "frequency": timeline.frequency,
            "season": self.method.season,
            "window": timeline.window,
            "horizon": timeline.horizon,
            "confidence": self.confidence,
            "scores": accuracy.scores(),
            "baseline": accuracy.baseline,
            "coverage": accuracy.overall.coverage,
            "n_backtest_values": accuracy.overall.n_values,
            "by_horizon": [
                {"horizon": step, "n_values": errors.n_values, "coverage": errors.coverage}
                | {"scores": accuracy.scores(errors)}
                for step, errors in accuracy.by_horizon.items()
            ],
            "series": [row | fit for row, fit in zip(described, fits, strict=True)],
            "skipped": [{"series": s, "reason": why} for s, why in self.history.skipped.items()],
            "saved_cube": self.saved_cube,
        }

    def html(self) -> str:
        from statloom.jobs.forecast.view import ForecastView
        from statloom.report.page import render_page

        return render_page(self.template, result=self, view=ForecastView(self))

    def _names(self) -> dict[str, pl.Series]:
        """The column of areas' names, if they have any besides their codes."""
        codes = self.history.series
        names = [self.history.subject.names.get(code, code) for code in codes]
        return {} if names == codes else {"name": pl.Series(names)}
