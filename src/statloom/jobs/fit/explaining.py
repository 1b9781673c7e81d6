"""What drives a table's predictions: each column's weight and effect, and a linear equation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from statloom.formats.tables.table import free_name
from statloom.modelling.explain import effect_curve, importance
from statloom.modelling.shaped import ShapedLinear
from statloom.modelling.table.learners import Encoded, Opaque, without_dates
from statloom.modelling.table.model import TableModel
from statloom.modelling.table.sample import Sample
from statloom.modelling.table.target import Target, class_labels
from statloom.prepare.encoding.columns import terms
from statloom.report import charts
from statloom.report.wording import amount, difference, share

MOST_ROWS = 3000
MOST_EFFECTS = 6
MOST_LEVELS = 10
MOST_WRITTEN_TERMS = 12


@dataclass(frozen=True)
class Driver:
    """`size` is the column's average push, and `share` its part of all columns' pushes."""

    column: str
    size: float
    share: float
    moves: str
    sentence: str = ""
    chart: charts.Spec | None = None


@dataclass(frozen=True)
class Equation:
    subject: str
    constant: float
    terms: list[tuple[str, float]]

    @property
    def is_cut(self) -> bool:
        return len(self.terms) > MOST_WRITTEN_TERMS

    @property
    def text(self) -> str:
        return self.written(MOST_WRITTEN_TERMS)

    def written(self, most: int) -> str:
        shown = self.terms[:most]
        lines = [f"{'−' if c < 0 else '+'} {abs(c):.6g} × {label}" for label, c in shown]
        constant = f"{'−' * (self.constant < 0)}{abs(self.constant):.6g}"
        if rest := len(self.terms) - len(shown):
            lines.append(f"+ {rest:,} smaller terms")
        return "\n    ".join([f"{self.subject} = {constant}", *lines])


@dataclass(frozen=True)
class Explanation:
    drivers: list[Driver]
    equations: list[Equation]
    fitted_line: charts.Spec | None
    rules: str | None
    steps: list[str]

    shown = 15

    @property
    def importance_chart(self) -> charts.Spec:
        rows = [(driver.column, driver.share) for driver in self.drivers[: self.shown]]
        table = pl.DataFrame(rows, schema=["Column", "Importance"], orient="row")
        return charts.bars(table, "Column", "Importance", unit="share")


def explain(model: TableModel, sample: Sample) -> Explanation:
    learner, target = model.learner, model.target
    most = (
        MOST_ROWS if isinstance(learner, Encoded) else MOST_ROWS * 5 // max(len(model.columns), 10)
    )
    rows = np.sort(np.random.default_rng(0).permutation(len(sample))[: max(most, 50)])
    frame = sample.frame[rows]
    parts = learner.explained(frame)[1]
    if parts.ndim == 3:
        parts -= parts.mean(axis=1, keepdims=True)
    elif target.classes and target.positive == 0:
        parts = -parts
    parts -= parts.mean(axis=0)
    sizes = importance(parts)
    drivers = []
    for rank, place in enumerate(np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]):
        column, size = frame[:, int(place)], float(sizes[place])
        detail: tuple[Any, ...] = ()
        if rank < MOST_EFFECTS and size > 0.01 * sizes.sum():
            kinds = {kind.name: kind for kind in model.schema.columns}
            detail = _effect(column, parts[..., place], target, kinds.get(column.name))
        drivers.append(Driver(column.name, size, size / sizes.sum(), _moves(size, target), *detail))
    rules = None
    steps: list[str] = []
    if isinstance(learner, Opaque):
        rules = None if learner.classifier is None else learner.classifier.describe()
        steps = [] if learner.preparation is None else learner.preparation.describe()
    line = _fitted_line(model, frame, sample.values[rows])
    return Explanation(drivers, _equations(model, frame), line, rules, steps)


def _moves(size: float, target: Target) -> str:
    if target.classes:
        return f"the odds by a factor of {np.exp(min(size, 20)):,.2f}"
    return share(np.expm1(size), 0) if target.multiplies else difference(size, target.unit, 2)


def _effect(
    column: pl.Series, parts: np.ndarray, target: Target, kind: Any
) -> tuple[str, charts.Spec | None]:
    """A sentence and a chart. Of many classes, the one that the column affects most is shown."""
    subject = target.name
    if target.classes:
        shown = target.positive if parts.ndim == 1 else int(importance(parts).argmax())
        parts = parts if parts.ndim == 1 else parts[:, shown]
        subject = f"the odds of “{target.classes[shown]}”"
    title = "Effect (log odds)" if target.classes else "Effect"
    unit = None if target.classes else "share" if target.multiplies else target.unit

    def scaled(table: pl.DataFrame, *names: str) -> pl.DataFrame:
        return table.with_columns(pl.col(names).exp() - 1) if target.multiplies else table

    if column.dtype.is_numeric() and column.drop_nulls().n_unique() == 2:
        column = class_labels(column)  # Nothing lies between the two values of a code.
    if column.dtype == pl.String:
        by_word = kind is not None and kind.kind == "text"
        levels = _level_effects(column, parts, by_word)
        if levels.height < 2:
            return "", None
        first, last = levels["label"][0], levels["label"][-1]
        table = scaled(levels, "effect").rename({"label": "Value", "effect": title})
        among = "Of its words" if by_word else "Of the values shown"
        sentence = f"{among}, “{first}” adds most to {subject}, and “{last}” least."
        return sentence, charts.bars(table, "Value", title, unit=unit)

    curve = effect_curve(without_dates(column.to_frame()).to_series().to_numpy(), parts)
    if curve.height < 2:
        return "What matters is whether it is filled in.", None
    sentence = _direction(curve["effect"].to_numpy(), subject, column.dtype.is_temporal())
    if column.dtype.is_temporal():
        curve = curve.with_columns(pl.from_epoch((pl.col("value") * 86400).cast(pl.Int64), "s"))
    titles = (title, "Lowest tenth", "Highest tenth")
    title, low, high = (free_name(name, {column.name}) for name in titles)
    names = {"value": column.name, "effect": title, "low": low, "high": high}
    table = scaled(curve, "effect", "low", "high").select(*names).rename(names)
    are_years = column.dtype.is_numeric() and curve["value"].is_between(1500, 2500).all()
    return sentence, charts.line(
        table,
        column.name,
        title,
        low=low,
        high=high,
        points=curve.height < 8,
        x_unit=(kind and kind.unit) or ("plain" if are_years else None),
        y_unit=unit,
        height=220,
    )


def _level_effects(column: pl.Series, parts: np.ndarray, by_word: bool) -> pl.DataFrame:
    """The mean effect of the commonest values, or of the words that tell most."""
    rows = pl.DataFrame({"label": column.fill_null("(empty)"), "effect": parts})
    if by_word:
        found = terms(column).filter(~pl.col("term").str.contains(" "))
        rows = pl.DataFrame({"label": found["term"], "effect": parts[found["row"].to_numpy()]})
    levels = rows.group_by("label").agg(pl.col("effect").mean(), rows=pl.len())
    telling = pl.col("effect").abs() * pl.col("rows").sqrt() if by_word else pl.col("rows")
    shown = levels.sort(telling, "label", descending=True).head(MOST_LEVELS)
    return shown.sort("effect", "label", descending=True)


def _direction(effects: np.ndarray, subject: str, is_date: bool) -> str:
    more = "Later dates go" if is_date else "Higher values go"
    span, rise = np.ptp(effects), effects[-1] - effects[0]
    if abs(rise) >= 0.6 * span:
        return f"{more} with {'a rise' if rise > 0 else 'a fall'} in {subject}."
    peak = effects.max() - max(effects[0], effects[-1])
    trough = min(effects[0], effects[-1]) - effects.min()
    if min(peak, trough) > 0.25 * span:
        return f"Its effect on {subject} goes up and down, with no one direction."
    return f"Its effect on {subject} is {'highest' if peak > trough else 'lowest'} in between."


def _fitted_line(model: TableModel, frame: pl.DataFrame, actual: np.ndarray) -> charts.Spec | None:
    """The rows and the model's line, when one number predicts another."""
    column, target = frame[:, 0], model.target
    if frame.width > 1 or not column.dtype.is_numeric() or target.classes or target.exposure:
        return None
    known = column.drop_nulls().to_numpy()
    grid = pl.DataFrame({column.name: np.linspace(known.min(), known.max(), 80)})
    line = grid.with_columns(pl.Series(target.name, target.predicted(model.learner.raw(grid))))
    points = frame.with_columns(pl.Series(target.name, actual)).drop_nulls()
    return charts.scatter(points, column.name, target.name, trend=line, y_unit=target.unit)


def _equations(model: TableModel, frame: pl.DataFrame) -> list[Equation]:
    """A linear model's equation, or one for each class, with the weightiest terms first."""
    learner, target = model.learner, model.target
    if not (isinstance(learner, Encoded) and isinstance(learner.model, ShapedLinear)):
        return []
    shape, linear = learner.model.shape, learner.model.linear
    labels = []
    for (label, role), shift in zip(learner.encoder.features, shape.shift, strict=True):
        label = label if role == "number" else f"[{label}]"
        labels.append(label if np.isnan(shift) else _log_of(label, shift))
    spread = shape.apply(learner.encoder.encode(frame)).std(axis=0)
    subjects, sign = [target.name], 1
    if len(target.classes) == 2:
        subjects, sign = (
            [f"log-odds of “{target.classes[target.positive]}”"],
            2 * target.positive - 1,
        )
    elif target.classes:
        subjects = [f"score for “{name}”" for name in target.classes]
    elif target.multiplies:
        per = f" per {target.exposure}" if target.exposure else ""
        subjects = [_log_of(target.name + per, target.shift or 0)]
    constants = sign * np.atleast_1d(linear.intercept) + learner.balance
    equations = []
    for subject, constant, coef in zip(
        subjects, constants, np.atleast_2d(linear.coef), strict=True
    ):
        order = np.argsort(-np.abs(coef) * spread, kind="stable")
        used = [(labels[j], sign * float(coef[j])) for j in order if coef[j]]
        equations.append(Equation(subject, float(constant), used))
    return equations


def _log_of(name: str, shift: float) -> str:
    return f"ln({name} + {amount(shift, 'plain', 1)})" if shift else f"ln({name})"
