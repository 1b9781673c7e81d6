"""Everything that is learned from rows: preparation, encoding, tuning and the choice of model.

It sees only the rows that it is given, so running it inside a fold leaks nothing.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from statloom.errors import Unsuitable
from statloom.learn.lasso import LassoCV, LogisticLassoCV, TweedieLassoCV
from statloom.modelling.blend import Model, Trial, choose
from statloom.modelling.linear import LinearModel
from statloom.modelling.objective import Objective
from statloom.modelling.ridge import fit_ridge
from statloom.modelling.scores import classification_measures
from statloom.modelling.shaped import Shape, ShapedLinear
from statloom.modelling.splits import Split
from statloom.modelling.table.learners import (
    Encoded,
    Learner,
    Opaque,
    usual_values,
    with_plain_types,
    without_dates,
)
from statloom.modelling.table.sample import Sample, row_numbers
from statloom.modelling.table.target import Target
from statloom.modelling.trees import fit_trees, tree_settings
from statloom.prepare.encoding.encoder import learn_encoder

CANDIDATES = ("linear", "lasso", "trees")
# Straight-line models gain little from more rows than this, and are fitted to a sample.
LINEAR_CELLS = 8_000_000
MOST_SCORED_CLASSES = 8
MOST_COPIES = 2
TWO_KINDS_ROWS = 8000


@dataclass(frozen=True)
class Plan:
    """`model` is `auto`, `blend`, a candidate or a classic classifier's name."""

    target: Target
    model: str = "auto"
    metric: str | None = None
    preparation: Any = None
    seed: int = 0
    tick: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Trained:
    name: str
    weights: dict[str, float]
    learner: Learner
    candidates: dict[str, Learner]


def train(sample: Sample, plan: Plan) -> Trained:
    is_classic = plan.model not in ("auto", "blend", *CANDIDATES)
    if plan.preparation is None and not is_classic:
        return _compare(sample, plan)
    opaque = Opaque(len(plan.target.classes), usual_values(sample.frame))
    frame, codes = without_dates(sample.frame), sample.values
    if plan.preparation is not None:
        opaque = replace(opaque, preparation=deepcopy(plan.preparation))
        frame, codes = opaque.preparation.fit_resample(frame, codes)
    if is_classic:
        from statloom.learn.classifiers.estimators import ESTIMATORS

        learner = replace(opaque, classifier=ESTIMATORS[plan.model]().fit(frame, codes))
        return Trained(plan.model, {plan.model: 1.0}, learner, {plan.model: learner})
    frame = with_plain_types(frame)
    groups = sample.groups if len(codes) == len(sample) else row_numbers(frame)
    inner: Any = _compare(Sample(frame, np.asarray(codes, dtype=np.int64), groups), plan)
    candidates = {name: replace(opaque, encoded=each) for name, each in inner.candidates.items()}
    return replace(inner, learner=replace(opaque, encoded=inner.learner), candidates=candidates)


def _compare(sample: Sample, plan: Plan) -> Trained:
    target, objective = plan.target, plan.target.objective
    if objective.name == "squared":
        sample = _without_copies(sample)
    y, weights = target.learned(sample.values, sample.exposure), sample.exposure
    outcomes = _outcomes(y, objective)
    encoder, X = learn_encoder(sample.frame, outcomes, sample.shuffled_folds(plan.seed + 1))
    splits = _inner_folds(sample, objective.n_classes, plan.seed + 1)
    names = (plan.model,) if plan.model in CANDIDATES else CANDIDATES
    trials = _linear_trials(X, y, weights, outcomes, splits, names, plan)
    if "trees" in names:
        trials["trees"] = _tree_trial(X, y, weights, splits, plan)
    loss = _loss(y, sample, plan)
    choice = choose(trials, y, loss=loss, always_blend=plan.model == "blend")

    def learner(model: Model, held_out: np.ndarray) -> Encoded:
        if not objective.power:
            return Encoded(encoder, model)
        raw = held_out if np.isfinite(held_out).all() else Encoded(encoder, model).raw(sample.frame)
        ratio = sample.values.sum() / target.predicted(raw, weights).sum()
        return Encoded(encoder, model, float(np.log(max(ratio, 1e-9))))

    candidates: dict[str, Learner] = {n: learner(t.model, t.held_out) for n, t in trials.items()}
    chosen = candidates.get(choice.name) or learner(choice.model, choice.held_out)
    return Trained(choice.name, choice.weights, chosen, candidates)


def _without_copies(sample: Sample) -> Sample:
    """A listing posted thirty times teaches no more than one posted twice."""
    if np.bincount(sample.groups).max() <= MOST_COPIES:
        return sample
    numbers = row_numbers(sample.frame)
    if numbers.max() < len(sample) / 2:
        return sample  # Where most rows repeat, how often they do is information.
    copy = pl.DataFrame({"row": numbers, "value": sample.values}).select(
        pl.int_range(pl.len()).over("row", "value")
    )
    return sample.take(np.flatnonzero(copy.to_series() < MOST_COPIES))


def _tree_trial(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray | None, splits: list[Split], plan: Plan
) -> Trial:
    """On few rows, trees with random cuts err differently from greedy ones, so both are used."""
    objective = plan.target.objective
    fit = partial(fit_trees, X, y, objective, splits, plan.seed, weights=weights, tick=plan.tick)
    if len(y) * max(objective.n_classes - 1, 1) > TWO_KINDS_ROWS:
        return fit()
    leaves = 2 * tree_settings(len(X), X.shape[1], objective)["num_leaves"]
    kinds = {"greedy": fit(), "random": fit(settings={"extra_trees": True, "num_leaves": leaves})}
    choice = choose(kinds, y, objective, always_blend=True)
    return Trial(choice.model, choice.held_out)


def _inner_folds(sample: Sample, n_classes: int, seed: int) -> list[Split]:
    count = 5 if len(sample) < 1500 else 3 if len(sample) < 8000 else 1
    # Each class is a model of its own, so many classes leave time for fewer folds.
    count = min(count, max(60 // max(n_classes, 1), 1))
    try:
        return sample.folds(seed, count)
    except Unsuitable:
        # The earliest training rows can all be from one time.
        return sample.shuffled_folds(seed)[:count]


def _outcomes(y: np.ndarray, objective: Objective) -> np.ndarray:
    """The quantities by which categories and words are scored."""
    if objective.n_classes > 2:
        commonest = np.argsort(-np.bincount(y), kind="stable")[:MOST_SCORED_CLASSES]
        return (y[:, None] == commonest).astype(np.float64)
    if objective.power:
        return np.log1p(y / (y.mean() or 1))[:, None]
    return y.astype(np.float64)[:, None]


def _linear_trials(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    outcomes: np.ndarray,
    splits: list[Split],
    names: tuple[str, ...],
    plan: Plan,
) -> dict[str, Trial]:
    objective, n_rows = plan.target.objective, len(y)
    if names == ("trees",):
        return {}
    rows = np.arange(n_rows)
    most = max(LINEAR_CELLS // X.shape[1] // max(objective.n_classes - 1, 1), 20_000)
    if n_rows > most:
        rows = np.sort(np.random.default_rng(plan.seed).permutation(n_rows)[:most])
        kept = [[np.flatnonzero(np.isin(rows, part)) for part in split] for split in splits]
        splits = [(train, test) for train, test in kept if len(train) and len(test)]
        X, y, weights = X[rows], y[rows], None if weights is None else weights[rows]
    shape = Shape.learn(X, None if objective.n_classes > 2 else outcomes[rows, 0])
    Z = shape.apply(X)
    trials = {}
    for name, fit in (("linear", fit_ridge), ("lasso", _fit_lasso)):
        if name in names:
            plan.tick()
            trial: Any = fit(Z, y, objective, splits, weights)
            held_out = np.full((n_rows, *trial.held_out.shape[1:]), np.nan)
            held_out[rows] = trial.held_out
            trials[name] = Trial(ShapedLinear(shape, trial.model), held_out)
    return trials


def _fit_lasso(
    Z: np.ndarray,
    y: np.ndarray,
    objective: Objective,
    splits: list[Split],
    weights: np.ndarray | None,
) -> Trial:
    lasso: Any
    if objective.power:
        lasso = TweedieLassoCV(splits, power=objective.power).fit(Z, y, exposure=weights)
    elif objective.n_classes:
        lasso = LogisticLassoCV(splits).fit_codes(Z, y, objective.n_classes)
    else:
        lasso = LassoCV(splits).fit(Z, y)
    return Trial(LinearModel.of(lasso, Z), lasso.oof_prediction_)


def _loss(y: np.ndarray, sample: Sample, plan: Plan) -> Callable[[np.ndarray, np.ndarray], float]:
    """What the choice of model minimises."""
    target = plan.target

    def loss(rows: np.ndarray, raw: np.ndarray) -> float:
        exposure = None if sample.exposure is None else sample.exposure[rows]
        if plan.metric in (None, "log_loss"):
            return target.objective.loss(y[rows], raw, exposure)
        predicted = target.predicted(raw, exposure)
        if target.classes:
            measures = classification_measures(y[rows], predicted, target.positive)
            # Log loss settles the ties that such coarse measures leave.
            return 1 - (measures[str(plan.metric)] or 0) + 1e-3 * (measures["log_loss"] or 0)
        power = 1 if plan.metric == "mae" else 2
        return float(np.mean(np.abs(sample.values[rows] - predicted) ** power))

    return loss
