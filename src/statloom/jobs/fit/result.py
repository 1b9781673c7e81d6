"""What `fit` found, in numbers and in words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statloom.jobs.result import Result
from statloom.report.wording import count, joined, share

if TYPE_CHECKING:
    import polars as pl

    from statloom.jobs.fit.enriching import Comparison
    from statloom.jobs.fit.explaining import Explanation
    from statloom.jobs.fit.options import FitOptions
    from statloom.jobs.fit.preparing import Prepared
    from statloom.modelling.scores import Scores
    from statloom.modelling.table.assessment import Assessment
    from statloom.modelling.table.model import TableModel

MODEL_WORDS = {
    "lasso": "the Lasso",
    "trees": "boosted trees",
    "logistic": "logistic regression",
    "naive-bayes": "naive Bayes",
    "ibk": "the nearest neighbour (IBk)",
    "j48": "a decision tree (J48)",
    "part": "a list of rules (PART)",
}
LOSS_WORDS = {"poisson": "Poisson", "gamma": "gamma", "tweedie": "Tweedie"}
FEW_ROWS = 100
MOST_CHOICES = 50


@dataclass(frozen=True, repr=False)
class FitResult(Result):
    options: FitOptions
    prepared: Prepared
    fitted: TableModel
    weights: dict[str, float]
    assessment: Assessment
    evaluation: Any
    candidates: dict[str, Scores]
    explanation: Explanation
    comparison: Comparison | None
    # For later rows than it learned from, where those are clearly worse.
    later_scores: Scores | None

    template = "jobs/fit/report.html"

    @property
    def task(self) -> str:
        return self.fitted.target.task

    @property
    def model(self) -> str:
        return self.fitted.name

    @property
    def scores(self) -> Scores:
        return self.evaluation.scores

    @property
    def view(self) -> Any:
        from statloom.report.evaluation import EvaluationView

        return EvaluationView(self.evaluation)

    def model_words(self, name: str | None = None) -> str:
        name = name or self.model
        if name == "blend":
            parts = (f"{self.model_words(n)} ({share(w)})" for n, w in self.weights.items())
            return f"a blend of {joined(parts)}"
        linear = "logistic regression" if self.fitted.target.classes else "linear regression"
        return MODEL_WORDS.get(name, linear)

    def summary(self) -> str:
        from statloom.report.evaluation import headline

        lines = [headline(self.evaluation)]
        if self.later_scores and self.fitted.horizon:
            lines.append(self._later_sentence(self.fitted.horizon.column, self.later_scores))
        leading = [driver.column for driver in self.explanation.drivers[:3] if driver.share > 0.05]
        if self.evaluation.informative:
            leans = f" It leans most on {joined(leading)}." if leading else ""
            lines.append(f"The model is {self.model_words()}.{leans}")
        if self.task == "regression":
            lines.append(self.aim_sentence)
        if leaks := [leak.column for leak in self.prepared.leaks if leak.certain]:
            lines.append(f"Left out for giving {self.fitted.target.name} away: {joined(leaks)}.")
        if self.comparison:
            lines.append(self.enrichment_sentence)
        return "\n".join(lines)

    def _later_sentence(self, column: str, scores: Scores) -> str:
        key, words = (
            ("accuracy", "accuracy") if self.fitted.target.classes else ("mae", "average miss")
        )
        ours, naive = (self.view.written(key, score) for score in scores[key].values())
        return (
            f"That holds only within the table's own span of {column}. Predicting "
            f"its latest rows from the earlier ones, the {words} is {ours}, against {naive} for a "
            f"naive guess. To choose a model for the future, give --time {column}."
        )

    @property
    def aim_sentence(self) -> str:
        target, ratio = self.fitted.target, self.evaluation.total_ratio
        total = "" if ratio is None else f"{share(ratio, 0)} of the actual total"
        if target.aim == "typical":
            return (
                "Each prediction is a typical value: about half of such rows lie above it. "
                f"Added up, the predictions give {total}."
            )
        if target.loss in LOSS_WORDS:
            return (
                f"Each prediction is a mean ({LOSS_WORDS[target.loss]} loss), so most rows lie "
                f"below it and a few far above. Added up, the predictions give {total}."
            )
        below = (self.evaluation.actual < self.evaluation.predicted).mean()
        if abs(below - 0.5) > 0.1 + len(self.assessment.rows) ** -0.5:
            return f"Each prediction is the mean for such rows; {share(below, 0)} lie below theirs."
        return "Each prediction is the mean for such rows, which here is also a typical value."

    @property
    def enrichment_sentence(self) -> str:
        assert self.comparison
        key, words = (
            ("log_loss", "log loss") if self.fitted.target.classes else ("mae", "average miss")
        )
        with_them, without = (
            self.view.written(key, scores[key]["model"])
            for scores in (self.scores, self.comparison.scores_without)
        )
        return (
            f"The area statistics {self.comparison.outcome}: the {words} is {with_them} with "
            f"them and {without} without."
        )

    @property
    def split_words(self) -> str:
        roles, tested = self.prepared.roles, len(self.assessment.rows)
        every = tested == len(self.prepared.sample)
        rows = "Every row was predicted" if every else f"{count(tested, 'row')} were predicted"
        by = "by a model that had not seen it" if every else "by models that had not seen them"
        if "time" in roles:
            by = f"from rows with an earlier {roles['time']}"
        return f"{rows} {by}" + (
            f", with each {roles['group']} kept whole." if "group" in roles else "."
        )

    def remarks(self) -> list[str]:
        prepared, leaks = self.prepared, {leak.column for leak in self.prepared.leaks}
        notes = [
            f"{leak.column} was left out because {leak.reason}."
            + " If it is really known beforehand, keep it with --include."
            * (leak.column in prepared.typed.schema)
            if leak.certain
            else f"{leak.column} may give the answer away: {leak.reason}. If it is not known "
            "beforehand, leave it out with --ignore."
            for leak in prepared.leaks
        ]
        notes += self._doubts()
        useless = [name for name in prepared.schema.names("id", "constant") if name not in leaks]
        if useless:
            notes.append(f"Left out as ids or constants: {joined(useless)}.")
        typical = self.fitted.target.aim == "typical" and self.evaluation.informative
        if typical and (self.evaluation.total_ratio or 1) < 0.95:
            notes.append("For predictions that add up to the right total, give --predict mean.")
        if (tested := len(self.assessment.rows)) < FEW_ROWS:
            notes.append(f"The scores rest on only {tested} rows, so treat them as rough.")
        return notes + prepared.notes

    def _doubts(self) -> Iterator[str]:
        score = self.scores["accuracy" if self.fitted.target.classes else "r2"]
        suspects = [leak for leak in self.prepared.leaks if not leak.certain]
        if (score["model"] or 0) > 0.998 > (score["baseline"] or 0) + 0.02 and not suspects:
            yield (
                "The predictions are all but perfect, which usually means that some columns "
                f"restate {self.fitted.target.name}. Check that each is known beforehand."
            )
        if self.evaluation.informative and "group" not in self.prepared.roles:
            for driver in self.explanation.drivers:
                if driver.share > 0.3 and len(self.fitted.known.levels.get(driver.column, ())) > 12:
                    yield (
                        f"The scores are for values of {driver.column} that the table holds. To "
                        f"test on new ones, give --group {driver.column}."
                    )

    def overview(self) -> pl.DataFrame:
        """Each candidate's held-out scores, beside the naive guess."""
        import polars as pl

        from statloom.report.evaluation import MEASURES

        keys = (
            ["log_loss", "accuracy", "auc"] if self.fitted.target.classes else ["mae", "rmse", "r2"]
        )
        keys += ["rmse_log"] * (self.fitted.target.aim == "typical")
        rows = [
            (self.model_words(name), scores, "model") for name, scores in self.candidates.items()
        ]
        rows += [("the best in each fold", self.scores, "model")] * (len(rows) > 1)
        rows += [("a naive guess", self.scores, "baseline")]
        return pl.DataFrame(
            {"Model": name[0].upper() + name[1:]}
            | {MEASURES[key][0]: self.view.written(key, scores[key][side]) for key in keys}
            for name, scores, side in rows
        )

    @property
    def held_out(self) -> pl.DataFrame:
        """The tested rows, by their number in the source, and what was predicted for them."""
        import polars as pl

        from statloom.jobs.predict.columns import class_columns, class_names

        e, target = self.evaluation, self.fitted.target
        row = {"row": self.prepared.rows[self.assessment.rows]}
        if target.classes:
            actual = {"actual": class_names(target, e.codes)}
            return pl.DataFrame(row | actual | class_columns(target, e.probabilities))
        return pl.DataFrame(
            row | {k: getattr(e, k) for k in ("actual", "predicted", "lower", "upper")}
        )

    def inputs(self) -> list[dict[str, Any]]:
        """The columns that `predict` needs, with an example of each."""
        described: list[dict[str, Any]] = []
        if rollup := self.fitted.rollup:
            kinds = [kind for kind in rollup.schema.columns if kind.name != rollup.target]
            blank: dict[str, Any] = {"unit": None, "choices": [], "example": None}
            return [{"name": kind.name, "kind": kind.kind, **blank} for kind in kinds]
        for kind in self.fitted.schema.columns:
            if kind.name == self.fitted.target.name:
                continue
            column = self.prepared.typed[kind.name].drop_nulls().sort().rename("value")
            entry: dict[str, Any] = {
                "name": kind.name,
                "kind": kind.kind,
                "unit": kind.unit,
                "choices": [],
            }
            example = column[len(column) // 2] if len(column) else None
            if not (column.dtype.is_numeric() or column.dtype.is_temporal()):
                counts = column.value_counts().sort("count", "value", descending=[True, False])
                choices = counts["value"].head(MOST_CHOICES).to_list()
                example = choices[0] if choices else None
                entry |= {} if kind.kind == "text" else {"kind": "category", "choices": choices}
            described.append(entry | {"example": example})
        return described

    def to_dict(self) -> dict[str, Any]:
        target, e = self.fitted.target, self.evaluation
        details = (
            {"classes": target.classes, "positive": self.view.positive, "confusion": e.confusion}
            if target.classes
            else {
                "predicts": target.aim,
                "log_target": target.shift is not None,
                "loss": target.loss,
                "total_ratio": e.total_ratio,
                "confidence": e.confidence,
                "coverage": e.coverage,
                "residuals": [vars(finding) for finding in e.findings],
            }
        )
        return {
            "task": self.task,
            "target": target.name,
            "model": self.model,
            "weights": self.weights,
            "scores": self.scores,
            "informative": e.informative,
            "n_rows": len(self.prepared.sample),
            "n_tested": len(self.assessment.rows),
            **details,
            **self._decisions(),
            "candidates": {
                name: {measure: pair["model"] for measure, pair in scores.items()}
                for name, scores in self.candidates.items()
            },
            "drivers": [{"column": d.column, "share": d.share} for d in self.explanation.drivers],
            "equations": [
                {"subject": each.subject, "constant": each.constant, "terms": dict(each.terms)}
                for each in self.explanation.equations
            ],
            "leaks": [leak.column for leak in self.prepared.leaks if leak.certain],
            "left_out": [{"column": c, "reason": r} for c, r in self.prepared.left_out.items()],
            "inputs": self.inputs(),
            "enrichment": self.comparison and self.comparison.to_dict(),
            "group": self.prepared.roles.get("group"),
            "later_scores": self.later_scores,
            "seed": self.options.seed,
        }

    def _decisions(self) -> dict[str, Any]:
        from statloom.modelling import decisions

        target = self.fitted.target
        if not target.classes:
            return {}
        forecasts: tuple[Any, Any] = self.evaluation.forecasts
        found: dict[str, Any] = {"calibration": decisions.calibration_table(*forecasts).to_dicts()}
        if len(target.classes) == 2:
            found["threshold"] = decisions.cost_threshold(target.miss_cost)
            found["gains"] = decisions.gains_table(*forecasts).to_dicts()
            found["costs"] = decisions.cost_table(*forecasts, target.miss_cost).to_dicts()
        return found

    def files(self) -> Mapping[str, pl.DataFrame | str]:
        from statloom.modelling.saved import MODEL_FILE, model_json

        return {
            MODEL_FILE: model_json("table", self.fitted.to_dict()),
            "held_out.csv": self.held_out,
        }

    def predict(self, table: Any) -> pl.DataFrame:
        """The rows of a file or data frame, with the columns that the `predict` job adds."""
        from statloom.formats.tables import read_table
        from statloom.jobs.predict.table import predict_table

        return predict_table(self.fitted, read_table(table, keep_empty=True)).predictions
