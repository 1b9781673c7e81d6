"""The advice for one table: its numbers, and the words and files that derive from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from statloom.advice.names import CLASSIFIERS, MEASURES
from statloom.files import to_json
from statloom.jobs.result import Result
from statloom.prepare.transformations.document import PIPELINE_FILE, NamedSteps, document_of
from statloom.report.wording import count

if TYPE_CHECKING:
    import polars as pl

    from statloom.advice.advising import Advice
    from statloom.advice.verification import Plan
    from statloom.jobs.advise.problem import Posed
    from statloom.prepare.transformations.pipeline import Preparation
    from statloom.prepare.transformations.steps import Step

N_SHOWN = 10


@dataclass(frozen=True, repr=False)
class AdviseResult(Result):
    template: ClassVar[str] = "jobs/advise/report.html"

    posed: Posed
    advice: Advice
    model: str
    metric: str
    repeats: int
    seed: int
    # Whether the user named the step, with `apply`.
    asked_for: bool
    # What the adviser learned from, and how well it ranked other tables.
    record: dict[str, Any]
    # Transformations that the adviser has not been trained on.
    unlearned: tuple[str, ...]

    @property
    def baseline(self) -> float:
        """The untransformed table's 10-fold score."""
        return self.advice.baseline

    @property
    def verdict(self) -> str:
        """`helps`, `may help`, `nothing helps` or `not tried`."""
        confirmation = self.advice.confirmation
        if confirmation and confirmation.holds:
            return "helps" if confirmation.beyond_luck else "may help"
        return "nothing helps" if self.advice.n_tried or not self.advice.ranked else "not tried"

    @property
    def plan(self) -> Plan:
        """The steps in the pipeline: those that held up, or that the user asked for."""
        return self.advice.winner if self.asked_for or self.verdict in ("helps", "may help") else ()

    @property
    def pipeline(self) -> Preparation:
        """The recommended steps, unfitted, for scikit-learn or `fit --pipeline`."""
        from statloom.prepare.transformations.catalogue import BUILT_IN
        from statloom.prepare.transformations.pipeline import Preparation

        own = [each for each, _ in self.plan if each.name not in BUILT_IN]
        return Preparation(self._named(self.plan), own)

    @property
    def candidates(self) -> pl.DataFrame:
        import polars as pl

        schema = {
            "transformation": pl.String(),
            "columns": pl.List(pl.String),
            "predicted_rank": pl.Int64(),
            "measured_gain": pl.Float64(),
        }
        return pl.DataFrame(self._candidates(), schema=schema)

    @property
    def transformed(self) -> pl.DataFrame:
        """Every input row, with the pipeline's columns fitted on all rows that have a class."""
        import polars as pl

        from statloom.formats.tables import with_added
        from statloom.learn.classifiers.coded import Layout
        from statloom.prepare.transformations.steps import apply_steps, fit_steps, layout_after

        posed, taken = self.posed, sorted({j for step in self.plan for j in step.columns})
        if not taken:
            return posed.table.frame
        steps = [
            step._replace(columns=tuple(map(taken.index, step.columns)))
            for step in self.plan
            if step.columns
        ]
        layout = Layout.of(before := posed.typed[:, taken])
        table = layout.code(before)
        fitted, trained, _ = fit_steps(steps, table.rows(posed.labelled), posed.problem.target)
        after = apply_steps(fitted, table)
        after.values[:, posed.labelled] = trained.values
        frame, _ = with_added(
            posed.table.frame.drop(layout.names), layout_after(fitted, layout).frame(after)
        )
        present = set(frame.columns)
        kept = [name for name in posed.table.frame.columns if name in present]
        return frame.select(*kept, pl.exclude(kept))

    def columns(self, step: Step) -> list[str]:
        names = self.posed.typed.columns if step.columns else []
        return [names[j] for j in step.columns]

    def sentence(self, step: Step, most: int = 8) -> str:
        from statloom.prepare.transformations.steps import sentence

        return sentence(step, self.posed.typed.columns, most)

    @property
    def model_name(self) -> str:
        return CLASSIFIERS[self.model]

    @property
    def measure_names(self) -> dict[str, str]:
        """Each measure, with the class or classes that it is for."""
        classes = self.posed.classes
        scope = "mean {}"
        if len(classes) == 2:
            scope = "{} for '" + classes[self.posed.problem.positive].replace("{}", "{ }") + "'"
        return {
            key: scope.replace("{}", name) if key in ("precision", "recall") else name
            for key, name in MEASURES.items()
        }

    def score(self, value: float, measure: str | None = None) -> str:
        return f"{value:.3f}" if (measure or self.metric) == "auc" else f"{value:.1%}"

    def gain(self, value: float, measure: str | None = None) -> str:
        auc = (measure or self.metric) == "auc"
        text = f"{value:+z.3f}" if auc else f"{100 * value:+z.1f} points"
        return text.replace("-", "−")

    def summary(self) -> str:
        steps = [f"{self.sentence(step)}." for step in self.plan]
        return "\n".join([self.headline(), *steps, *self.evidence()])

    def evidence(self) -> list[str]:
        """How sure the verdict is."""
        lines = []
        if confirmation := self.advice.confirmation:
            low, high = (confirmation.gain + side * confirmation.margin for side in (-1, 1))
            subject = "The change"
            if not self.plan:
                steps = "; ".join(self.sentence(step, 3) for step in self.advice.winner)
                subject = f"The best that was tried ({steps[0].lower()}{steps[1:]})"
            lines.append(
                f"{subject} came to {self.gain(confirmation.gain)} on fresh folds "
                f"(95% interval {self.gain(low).removesuffix(' points')} to {self.gain(high)})."
            )
        if confirmation and confirmation.gains and not confirmation.beats_chance:
            lines.append(
                f"But {self.model_name} then tells the classes apart no better than chance could "
                f"(AUC {confirmation.after['auc']:.2f}), so that is no real improvement."
            )
        if confirmation and self.verdict == "may help":
            lines.append(
                f"As the best of {confirmation.n_rivals:,} compared on the same rows, that could "
                "still be luck. Check it on new rows before you rely on it."
            )
        return lines

    def headline(self) -> str:
        advice, measure = self.advice, self.measure_names[self.metric]
        task = f"{self.model_name} predict {self.posed.target}"
        stands = f"Untransformed, its {measure} is {self.score(advice.baseline)}."
        if (confirmation := advice.confirmation) and self.plan:
            scores = (confirmation.before, confirmation.after)
            before, after = (self.score(each[self.metric]) for each in scores)
            effect = self.verdict if confirmation.holds else "does not clearly help"
            subject = "This step" if self.asked_for else "Pre-processing"
            return f"{subject} {effect} {task}: {measure} goes from {before} to {after}."
        if not advice.ranked:
            return f"No transformation could help {task} on this table. {stands}"
        if self.verdict == "not tried":
            return (
                f"Ranked {count(len(advice.ranked), 'way')} to help {task}, and tried none, so "
                f"none is recommended yet. {stands}"
            )
        return f"Nothing that was tried clearly helps {task}, so leave the table as it is. {stands}"

    def remarks(self) -> Sequence[str]:
        notes, advice = list(self.posed.notes), self.advice
        best = advice.baseline + (advice.winner_gain if self.plan else 0)
        if self.metric in ("accuracy", "auc") and best <= advice.guess + 0.005:
            notes.append(
                f"Always naming the commonest class scores {self.score(advice.guess)}, so "
                f"{self.model_name} adds nothing here. Try another classifier or metric."
            )
        if advice.baseline > 0.995 and self.metric == "accuracy":
            notes.append(
                "The score is almost perfect. Check that no column gives the answer away, and "
                "leave out any that does with --ignore."
            )
        if advice.out_of_time:
            notes.append(
                "The search used all of its time. A larger --budget may find more, and another "
                "run may stop at another point."
            )
        if self.unlearned:
            notes.append(
                f"The adviser was not trained on {', '.join(self.unlearned)}, so its rank is a "
                "rough guess. Run train-adviser with it, or try it with --apply."
            )
        if any(step.transformation.supervised and step.columns for step in self.plan):
            notes.append(
                "The transformed table was made with the help of every row's class, so a model "
                "cross-validated on it looks better than it is. To score one, give the original "
                "table and pipeline.json to fit --pipeline."
            )
        if any(not step.columns for step in self.plan):
            notes.append(
                "Rows are dropped or repeated only while training: the pipeline does that, and "
                "the transformed table keeps every row once."
            )
        return notes

    def _candidates(self) -> list[dict[str, Any]]:
        names = self.posed.typed.columns
        return [
            {
                "transformation": step.transformation.name,
                "action": step.transformation.action or step.transformation.name,
                "columns": [names[j] for j in step.columns],
                "predicted_rank": rank,
                "measured_gain": self.advice.gains.get(step),
            }
            for rank, step in enumerate(self.advice.ranked, 1)
        ]

    def ranking(self) -> pl.DataFrame:
        """The candidates in words, for a reader. `Name` is what `--apply` takes."""
        import polars as pl

        from statloom.errors import listing

        rows = [
            (
                each["predicted_rank"],
                each["action"],
                listing(each["columns"], 2) or "(training rows)",
                "not tried" if each["measured_gain"] is None else self.gain(each["measured_gain"]),
                each["transformation"],
            )
            for each in self._candidates()
        ]
        return pl.DataFrame(rows, ["Rank", "Step", "Columns", "Gain", "Name"], orient="row")

    def overview(self) -> pl.DataFrame | None:
        shown = ["Rank", "Name", "Columns", "Gain"]
        return self.ranking().select(shown).head(N_SHOWN) if self.advice.ranked else None

    def trials(self) -> pl.DataFrame:
        """The best of the tried candidates, with gains in the unit that reports show."""
        import polars as pl

        best = sorted(self.advice.gains.items(), key=lambda pair: -pair[1])[: 2 * N_SHOWN]
        labels = [
            f"{self.advice.ranked.index(step) + 1}. {self.sentence(step, 1)}" for step, _ in best
        ]
        factor = 1 if self.metric == "auc" else 100
        return pl.DataFrame({"Step": labels, "Gain": [factor * gain for _, gain in best]})

    def to_dict(self) -> dict[str, Any]:
        advice, best = self.advice, None
        if confirmation := advice.confirmation:
            best = {
                "steps": self._steps(advice.winner),
                "measured_gain": advice.winner_gain,
                "confirmed_gain": confirmation.gain,
                "standard_error": confirmation.standard_error,
                "beats_chance": confirmation.beats_chance,
                "before": confirmation.before,
                "after": confirmation.after,
            }
        return {
            "target": self.posed.target,
            "model": self.model,
            "metric": self.metric,
            "n_rows": len(self.posed.labelled),
            "repeats": self.repeats,
            "baseline": advice.baseline,
            "guess": advice.guess,
            "verdict": self.verdict,
            "n_tried": advice.n_tried,
            "best": best,
            "pipeline": self._steps(self.plan),
            "candidates": self._candidates(),
        }

    def _named(self, plan: Plan) -> NamedSteps:
        return [(step.transformation.name, self.columns(step)) for step in plan]

    def _steps(self, plan: Plan) -> list[dict[str, Any]]:
        return document_of(self._named(plan))["steps"]

    def files(self) -> Mapping[str, pl.DataFrame | str]:
        import polars as pl

        return {
            PIPELINE_FILE: to_json(document_of(self._named(self.plan))),
            "transformed.csv": self.transformed,
            "candidates.csv": self.candidates.with_columns(pl.col("columns").list.join("; ")),
        }
