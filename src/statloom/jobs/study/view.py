"""The tables, charts and maps of a study's report."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from statloom.cubes.names import slug
from statloom.jobs.match import verdict_word
from statloom.jobs.study import checks
from statloom.jobs.study.drivers import Driver
from statloom.jobs.study.result import StudyResult
from statloom.modelling.explain import top_reasons
from statloom.report import charts, maps, wording
from statloom.report.evaluation import EvaluationView

MOST_DRIVERS = 12
MODEL_NAMES = {
    "lasso": "the Lasso",
    "lasso with surroundings": "the Lasso, with averages of the surrounding areas",
    "trees": "boosted trees",
    "blend": "a blend of the Lasso and boosted trees",
}


@dataclass(frozen=True)
class StudyView:
    result: StudyResult

    @cached_property
    def evaluation(self) -> EvaluationView:
        return EvaluationView(self.result.evaluation)

    @property
    def unit(self) -> str | None:
        return self.result.problem.response.unit or None

    @property
    def is_classes(self) -> bool:
        return bool(self.result.problem.response.classes)

    @property
    def model_name(self) -> str:
        return MODEL_NAMES[self.result.validation.final.chosen.name]

    @property
    def error_name(self) -> str:
        """The measure in which datasets and models are compared."""
        if self.is_classes:
            return "Share misclassified"
        return "Log RMSE" if self.result.problem.scale.log else "RMSE"

    @property
    def error_words(self) -> str:
        return self.error_name.lower().replace("rmse", "RMSE")

    @property
    def effect_unit(self) -> str | None:
        return "%" if self.is_classes or self.result.problem.scale.log else self.unit

    def effect(self, raw: Any) -> Any:
        """A change of the raw score as people say it: a percentage, or the response's own unit."""
        return 100 * np.expm1(raw) if self.is_classes or self.result.problem.scale.log else raw

    def error_of(self, evaluation: Any) -> float:
        if self.is_classes:
            return 1 - evaluation.scores["accuracy"]["model"]
        return evaluation.scores["rmse_log" if self.result.problem.scale.log else "rmse"]["model"]

    @property
    def drivers(self) -> list[Driver]:
        weightiest = self.result.explanation.drivers[:MOST_DRIVERS]
        return sorted(weightiest, key=lambda driver: -abs(self.effect(driver.effect)))

    @property
    def rank_readings(self) -> dict[str, list[Driver]]:
        readings: dict[str, list[Driver]] = {}
        for driver in self.drivers:
            if reading := driver.lead.rank_reading:
                readings.setdefault(reading, []).append(driver)
        return readings

    def drivers_chart(self) -> dict[str, Any]:
        names = [driver.short_label for driver in self.drivers]
        labels = [
            d.label if names.count(n) > 1 else n for d, n in zip(self.drivers, names, strict=True)
        ]
        frame = pl.DataFrame(
            {"Feature": labels, "Effect": [self.effect(d.effect) for d in self.drivers]}
        )
        return charts.bars(frame, "Feature", "Effect", unit=self.effect_unit)

    def datasets_chart(self) -> dict[str, Any]:
        used = self.result.problem.built.cubes_used
        titles = {each.id: each.title for each in self.result.dataset_errors}
        repeated = len(set(titles.values())) < len(titles)
        frame = pl.DataFrame(
            {
                "Dataset": [id if repeated else titles[id] for id in used],
                "Share": self.result.explanation.dataset_shares,
            }
        )
        top = frame.filter(pl.col("Share") > 0).sort("Share", descending=True).head(MOST_DRIVERS)
        return charts.bars(top, "Dataset", "Share", unit="share")

    def penalty_chart(self) -> dict[str, Any]:
        lasso = self.result.explanation.lasso
        error, margin = lasso.cv_error_, lasso.cv_error_se_
        band = np.array([error, np.maximum(error - margin, 0), error + margin])
        name = "Log loss" if self.is_classes else self.error_name
        middle, low, high = band if self.is_classes else np.sqrt(band)
        frame = pl.DataFrame({"Lambda": lasso.lambdas_, name: middle, "low": low, "high": high})
        marks = {"least error": lasso.lambda_min_, "one standard error": lasso.lambda_1se_}
        return charts.line(frame, "Lambda", name, low="low", high="high", marks=marks, log_x=True)

    def repeat_error_chart(self) -> dict[str, Any]:
        errors = self.result.explanation.lasso.repeat_error_min_
        name = "Log loss" if self.is_classes else self.error_name
        frame = pl.DataFrame(
            {"Rule": "least error", name: errors if self.is_classes else np.sqrt(errors)}
        )
        return charts.box_plot(frame, "Rule", name)

    def repeat_count_chart(self) -> dict[str, Any]:
        lasso = self.result.explanation.lasso
        counts = {
            "least error": lasso.repeat_n_selected_min_,
            "one standard error": lasso.repeat_n_selected_1se_,
        }
        frame = pl.DataFrame(counts).unpivot(variable_name="Rule", value_name="Features")
        return charts.box_plot(frame, "Rule", "Features")

    def coverage(self, by_cases: bool) -> pl.DataFrame | None:
        parents = self.result.problem.parents
        table = self.result.coverage_by(checks.case_bands() if by_cases else pl.col("parent"))
        if table is None:
            return None
        group = "Cases behind the value" if by_cases else parents[0].level.capitalize()
        names = [group, "Areas", "Average miss", "Held by the interval"]
        return table.cast({"group": pl.String}).rename(dict(zip(table.columns, names, strict=True)))

    def dataset_table(self) -> list[dict[str, Any]]:
        verdicts = {verdict.id: verdict for verdict in self.result.problem.built.verdicts}
        return [
            {
                "Dataset": _named(each.title, each.id),
                "Features": verdicts[each.id].n_features,
                "With it alone": each.alone,
                "Without it": each.without,
            }
            for each in self.result.dataset_errors
        ]

    @property
    def error_with_all(self) -> float:
        return checks.raw_error(self.result.problem, self.result.validation.together)

    def verdicts(self, compatible: bool) -> list[dict[str, str]]:
        return [
            {
                "Dataset": _named(verdict.title, verdict.id),
                "Verdict": verdict_word(verdict),
                "Why": verdict.explanation,
            }
            for verdict in self.result.problem.built.verdicts
            if verdict.compatible == compatible
        ]

    @cached_property
    def _reasons(self) -> tuple[np.ndarray, list[str]]:
        """Each area's contributions by group of features, to its value or its likeliest class."""
        explanation, predicted = self.result.explanation, self.result.predicted
        labels = explanation.group_labels
        grouped = predicted.contributions.by_group(explanation.group_of, len(labels))
        if grouped.ndim == 3:
            grouped = grouped[np.arange(len(grouped)), predicted.raw.argmax(axis=1)]
        elif self.is_classes:
            grouped = grouped * np.where(predicted.raw > 0, 1, -1)[:, None]
        return grouped, labels

    def area_table(self) -> pl.DataFrame:
        grouped, labels = self._reasons
        top = top_reasons(grouped, 5 if len(grouped) < 10_000 else 3)
        sizes = self.effect(np.take_along_axis(grouped, top, axis=1).astype(float))
        reasons = (
            pl.DataFrame(
                {
                    "row": np.arange(top.size) // top.shape[1],
                    "label": pl.Series(labels).gather(top.ravel()),
                    "value": sizes.ravel(),
                }
            )
            .group_by("row", maintain_order=True)
            .agg(
                pl.struct("label", pl.col("value").round_sig_figs(3)).filter(pl.col("value") != 0)
            )["label"]
        )
        frame = self.result.predicted.frame
        shown = {
            "name": "Area",
            "area": "Code",
            "parent": "In",
            "actual": "Actual",
            "predicted": "Predicted",
            "lower": "From",
            "upper": "To",
            "cases": "Cases",
            "status": "Note",
        }
        table = (
            frame.with_columns(pl.col("status").replace("published", None))
            .select(*shown)
            .rename(shown)
        )
        if table["Area"].equals(table["Code"]):
            table = table.drop("Code")
        if self.is_classes:
            table = table.with_columns(
                Chance=frame.select(pl.max_horizontal("^probability_.*$")).to_series()
            )
        table = table.select(column for column in table if column.count())
        return table.with_columns(
            pl.when(pl.col("Predicted").is_not_null()).then(reasons).alias("Why")
        )

    def focus_table(self) -> pl.DataFrame:
        assert self.result.focus is not None
        names = {
            "place": "Place",
            "n_areas": "Areas",
            "actual": "Average actual",
            "predicted": "Average predicted",
            "mae": "Average miss",
            "coverage": "Held by the interval",
            "accuracy": "Right",
        }
        return checks.focus_against_rest(self.result.focus, self.result.predicted).rename(
            names, strict=False
        )

    def focus_chart(self) -> dict[str, Any]:
        assert self.result.focus is not None
        (grouped, labels), inside = self._reasons, self.result.focus.inside
        gaps = grouped[inside].mean(axis=0) - grouped[~inside].mean(axis=0)
        top = top_reasons(gaps[None], 8)[0]
        frame = pl.DataFrame(
            {"Feature": [labels[at] for at in top], "Difference": self.effect(gaps[top])}
        )
        return charts.bars(frame, "Feature", "Difference", unit=self.effect_unit)

    def map_layers(self) -> list[Any]:
        frame = self.result.predictions
        outlines = maps.Outlines(
            self.result.boundaries, names=dict(frame.select("area", "name").rows())
        )

        def by_area(column: pl.Expr) -> dict[str, Any]:
            return dict(frame.select("area", column.alias("shown")).drop_nulls().rows())

        actual, predicted = pl.col("actual"), pl.col("predicted")
        if self.is_classes:
            right = (actual == predicted).replace_strict({True: "right", False: "wrong"})
            layers = {"Actual": actual, "Predicted": predicted, "Right or wrong": right}
            return [
                maps.choropleth(outlines, by_area(column), name) for name, column in layers.items()
            ]
        residual = (
            100 * (actual / predicted - 1) if self.result.problem.scale.log else actual - predicted
        )
        return [
            maps.choropleth(outlines, by_area(actual), "Actual", unit=self.unit),
            maps.choropleth(
                outlines,
                by_area(predicted),
                "Predicted",
                unit=self.unit,
                scale_from=by_area(actual),
            ),
            maps.choropleth(
                outlines, by_area(residual), "Residual", unit=self.effect_unit, diverging=True
            ),
        ]

    def effect_in_words(self, driver: Driver) -> str:
        largest = abs(self.effect(self.drivers[0].effect))
        places = max(2 - int(np.floor(np.log10(largest))), 0) if largest else 0
        size = wording.fixed(self.effect(driver.effect), places, self.effect_unit)
        size = f"+{size}" if driver.effect > 0 else size
        return f"{size} in the odds of “{driver.of_class}”" if driver.of_class else size


def _named(title: str, id: str) -> str:
    return title if slug(title) == id else f"{title} ({id})"
