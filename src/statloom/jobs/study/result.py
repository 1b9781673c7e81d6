"""What a study found: its numbers, and the words and files that derive from them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from statloom.cubes.kinds import Kind
from statloom.errors import listing
from statloom.jobs.match import response_facts
from statloom.jobs.result import Result
from statloom.jobs.study import checks
from statloom.jobs.study.drivers import STABLE, Explanation
from statloom.jobs.study.exports import as_data_cube
from statloom.jobs.study.options import StudyOptions
from statloom.jobs.study.predictions import Evaluation, Predictions, evaluate
from statloom.jobs.study.problem import Problem
from statloom.jobs.study.saved import saved_study
from statloom.modelling.areas.validation import Validation
from statloom.modelling.evaluation import RegressionEvaluation
from statloom.modelling.saved import MODEL_FILE, model_json
from statloom.modelling.scores import Scores
from statloom.report import wording
from statloom.report.evaluation import headline

FEW_AREAS = 60
NEARLY_PERFECT = 0.99
LONGEST_CONDITIONS = 210


@dataclass(frozen=True, repr=False)
class StudyResult(Result):
    template = "jobs/study/report.html"

    options: StudyOptions
    problem: Problem
    validation: Validation
    explanation: Explanation
    predicted: Predictions
    focus: checks.Focus | None
    study_file: str
    boundaries: Mapping[str, Any]

    @property
    def predictions(self) -> pl.DataFrame:
        """A row for each area: `area`, `actual`, `predicted`, `lower`, `upper` and more."""
        return self.predicted.frame.filter(pl.col("status") != "no data")

    @property
    def scores(self) -> Scores:
        return self.evaluation.scores

    @cached_property
    def evaluation(self) -> Evaluation:
        return evaluate(self.problem, self.validation.raw, self.validation, self.predicted)

    @cached_property
    def lasso_evaluation(self) -> Evaluation:
        return evaluate(self.problem, self.validation.lasso_raw, self.validation)

    @cached_property
    def region_evaluation(self) -> Evaluation | None:
        """With whole parent regions left out of fitting."""
        raw = self.validation.region_raw
        return None if raw is None else evaluate(self.problem, raw, self.validation)

    @cached_property
    def dataset_errors(self) -> list[checks.DatasetError]:
        return checks.dataset_errors(self.problem, self.validation)

    @property
    def explains(self) -> bool:
        """Whether the Lasso predicts well enough for its choice of features to mean anything."""
        informative = self.evaluation.informative and self.lasso_evaluation.informative
        return informative and bool(self.explanation.drivers)

    @property
    def coefficients(self) -> pl.DataFrame:
        """Each feature's Lasso coefficient (per standard deviation), correlation and stability."""
        return self.explanation.coefficients

    def coverage_by(self, group: pl.Expr) -> pl.DataFrame | None:
        table = checks.coverage_by(self.predicted, group) if self.predicted.intervals else None
        return table if table is not None and table.height > 1 else None

    def summary(self) -> str:
        return "\n".join(
            filter(None, [headline(self.evaluation), self._main_drivers(), *self.cautions])
        )

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader must know before quoting the result."""
        n_areas, n_features = self.problem.areas.shape
        cautions = list(self.problem.built.cautions)
        if n_areas < FEW_AREAS:
            cautions.append(
                f"With only {n_areas} areas, little can be concluded. The error figures are "
                f"rough, and among {wording.count(n_features, 'feature')} some will fit by "
                "chance: treat those named here as leads to follow up, not as findings."
            )
        if self.options.change_from and self.options.with_history:
            cautions.append(
                "The starting value is both a feature and a part of the change. An area that "
                "began high by chance tends to fall back, which the model will find even where "
                "areas are not really converging."
            )
        if self._is_nearly_perfect:
            cautions.append(
                "The predictions are almost perfect, which separate statistics hardly ever are. "
                "Check that the response is not worked out from the features that matter most."
            )
        if self.evaluation.informative:
            cautions += [
                f"{each.title} alone predicts far better than all other datasets together. Check "
                f"that it is not worked out from the response; if it is, use --exclude {each.id}."
                for each in self.dataset_errors
                if each.stands_out
            ]
        return cautions

    @property
    def _is_nearly_perfect(self) -> bool:
        evaluation = self.evaluation
        # Counts rise together with the size of an area, however unrelated they are.
        comparable = self.problem.response.kind is not Kind.COUNT
        return (
            comparable
            and isinstance(evaluation, RegressionEvaluation)
            and evaluation.explained > NEARLY_PERFECT
        )

    def remarks(self) -> Sequence[str]:
        problem = self.problem
        notes = [*problem.response.notes, *problem.notes, *problem.built.notes]
        own = problem.response.summary
        leaks = [
            verdict.id
            for verdict in problem.built.verdicts
            if verdict.summary is not own and any(r.criterion == "leak" for r in verdict.reasons)
        ]
        if leaks:
            notes.append(
                f"Left out, wholly or in part, for giving the answer away: {listing(leaks)}."
            )
        if self.coefficients.height < len(problem.built.features):
            notes.append(
                f"The study is large, so each fit uses the {self.coefficients.height:,} features "
                "that correlate best with the response in its own training areas."
            )
        if stand_ins := self.explanation.stand_ins:
            notes.append(
                "Some features of larger areas help only by telling those areas apart, as any "
                "figures would. They are counted with the surroundings, and not named as "
                f"mattering: {listing(dict.fromkeys(each.series for each in stand_ins), 5)}."
            )
        if gaps := int(np.isnan(problem.X).sum()):
            notes.append(
                f"{wording.count(gaps, 'gap')} in the features filled with the training median."
            )
        if bare := self.predicted.frame.filter(status="no data")["area"].to_list():
            notes.append(
                f"These have no value and too few features to predict one: {listing(bare)}."
            )
        return notes

    def overview(self) -> pl.DataFrame | None:
        if not self.explains:
            return None
        drivers = self.explanation.drivers[:8]
        return pl.DataFrame(
            {
                "What matters": [driver.short_label for driver in drivers],
                "Goes with": [self.direction(driver.effect, driver.of_class) for driver in drivers],
                "Share": [wording.share(driver.share, 0) for driver in drivers],
                "Correlation": [round(driver.correlation, 2) for driver in drivers],
                "Chosen": [wording.share(driver.stability, 0) for driver in drivers],
            }
        )

    @staticmethod
    def direction(effect: float, of_class: str | None) -> str:
        if of_class:
            return f"“{of_class}” being {'more' if effect > 0 else 'less'} likely"
        return "higher values" if effect > 0 else "lower values"

    def files(self) -> Mapping[str, pl.DataFrame | str | bytes]:
        files: dict[str, pl.DataFrame | str | bytes] = {
            "predictions.csv": self.predictions,
            "coefficients.csv": self.coefficients,
            "study.toml": self.study_file,
            MODEL_FILE: model_json(
                "study", saved_study(self.options, self.problem, self.validation, self.predicted)
            ),
        }
        for suffix in self.options.export:
            files[f"predictions.{suffix}"] = (
                as_data_cube(self.problem, self.predicted) if suffix == "ttl" else self.predictions
            )
        return files

    def html(self) -> str:
        from statloom.jobs.study.view import StudyView
        from statloom.report.page import render_page

        return render_page(self.template, result=self, view=StudyView(self))

    def to_dict(self) -> dict[str, Any]:
        problem, lasso = self.problem, self.explanation.lasso
        selected = self.coefficients.filter(pl.col("coefficient") != 0)
        by_parent, by_cases = (
            self.coverage_by(pl.col("parent")),
            self.coverage_by(checks.case_bands()),
        )
        regions = self.region_evaluation
        return {
            "summary": self.summary(),
            "response": response_facts(problem.response),
            "task": "classification" if problem.response.classes else "regression",
            "n_areas": len(problem.known),
            "n_features": len(problem.built.features),
            "cubes_used": problem.built.cubes_used,
            "model": self.validation.final.chosen.name,
            "models_chosen_in_folds": Counter(self.validation.choices),
            "log": problem.scale.log,
            "informative": self.evaluation.informative,
            "scores": self.scores,
            "scores_leaving_out_regions": regions and regions.scores,
            **self._task_facts(),
            "coverage_by_parent": None if by_parent is None else by_parent.to_dicts(),
            "coverage_by_cases": None if by_cases is None else by_cases.to_dicts(),
            "lasso": {
                "rmse_min": getattr(lasso, "rmse_min_", None),
                "rmse_1se": getattr(lasso, "rmse_1se_", None),
                "lambda_min": lasso.lambda_min_,
                "lambda_1se": lasso.lambda_1se_,
                "rule": lasso.rule,
                "repeats": self.options.repeats,
                "selected": selected["feature"].to_list(),
                "coefficients": selected.to_dicts(),
                "scores": self.lasso_evaluation.scores,
            },
            "datasets": [asdict(each) for each in self.dataset_errors],
            "focus": self.focus
            and checks.focus_against_rest(self.focus, self.predicted).to_dicts(),
            "cubes": [verdict.to_dict() for verdict in problem.built.verdicts],
            "seed": self.options.seed,
        }

    def _task_facts(self) -> dict[str, Any]:
        evaluation: Any = self.evaluation
        if classes := self.problem.response.classes:
            return {"classes": classes, "confusion_matrix": evaluation.confusion}
        return {"confidence": self.options.confidence, "coverage": evaluation.coverage}

    def _main_drivers(self) -> str:
        if not self.explains:
            return ""
        steady = [
            d for d in self.explanation.drivers[:5] if d.stability >= STABLE and not d.reversed
        ]
        if not steady:
            return "No one feature is chosen steadily enough to be named as what matters most."
        of_class = steady[0].of_class
        where = [f"where {each.condition}" for each in steady if each.of_class == of_class][:3]
        # Publishers' names can be long, and the sentence must stay readable.
        while len(where) > 1 and sum(map(len, where)) > LONGEST_CONDITIONS:
            where.pop()
        opening = f"“{of_class}” is likelier" if of_class else "It tends to be higher"
        return f"{opening} {wording.joined(where)}. These are associations, not causes."
