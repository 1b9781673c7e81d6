"""Each area's prediction, with its interval and how much to trust it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from statloom.jobs.study.problem import Problem, Scale
from statloom.modelling.areas.contributions import Contributions
from statloom.modelling.areas.validation import Validation
from statloom.modelling.evaluation import ClassEvaluation, RegressionEvaluation
from statloom.modelling.intervals import Intervals, held_out_bounds
from statloom.modelling.objective import Objective

THIN_CASES = 5
# An area without a value is predicted only if it has this share of the features.
LEAST_FEATURES = 0.25

Evaluation = RegressionEvaluation | ClassEvaluation


@dataclass(frozen=True)
class Predictions:
    """A row for each area: out of fold where a value is published, else from the final model."""

    frame: pl.DataFrame
    raw: np.ndarray
    contributions: Contributions
    intervals: Intervals | None


def predict_areas(problem: Problem, validation: Validation, confidence: float) -> Predictions:
    response, known, final = problem.response, problem.known, validation.final.chosen
    unknown = np.flatnonzero(~response.published)
    raw, contributions = validation.raw, validation.contributions
    if unknown.size:
        order = np.argsort(np.concatenate([known, unknown]))
        given = problem.X[unknown], problem.parent_codes[unknown]
        raw = np.concatenate([raw, final.raw(*given)])[order]
        contributions = Contributions.joined(
            [contributions, final.contributions(*given)], [known, unknown]
        )
    cases, groups = cases_behind(response.cases, response.published), problem.main_parents
    intervals, bounds = None, None
    if not response.classes:
        residuals = problem.areas.y - validation.raw
        counts, parents = (None if each is None else each[known] for each in (cases, groups))
        held_out = validation.raw
        intervals = Intervals.calibrate(residuals, confidence, counts, parents, held_out)
        intervals = _wider_in_new_regions(intervals, problem, validation)
        bounds = np.array(intervals.bounds(raw, cases, groups))
        bounds[:, known] = held_out_bounds(
            held_out, residuals, validation.fold, confidence, counts, parents, by_prediction=True
        )
    frame = answers(response.areas, response.values, raw, bounds, response.classes, problem.scale)
    status = _status(problem)
    frame = frame.with_columns(
        pl.when(pl.Series(status != "no data")).then(pl.exclude("area", "actual")),
        name=pl.Series(problem.names),
        parent=pl.Series(
            [None] * len(raw) if groups is None else list(groups), dtype=pl.String
        ).replace("", None),
        cases=pl.Series(
            np.full(len(raw), np.nan) if response.cases is None else response.cases,
            nan_to_null=True,
        ).cast(pl.Int64),
        status=pl.Series(status.tolist()),
    )
    return Predictions(frame, raw, contributions, intervals)


def _wider_in_new_regions(
    intervals: Intervals, problem: Problem, validation: Validation
) -> Intervals:
    """Where no neighbour has a value, errors are those of leaving out whole regions."""
    parents, y = problem.main_parents, problem.areas.y
    if parents is None or validation.region_raw is None:
        return intervals
    usual = np.abs(y - validation.raw).mean()
    widening = max(float(np.abs(y - validation.region_raw).mean() / usual), 1.0) if usual else 1.0
    unseen = sorted(set(parents) - set(parents[problem.known]))
    return replace(intervals, by_group=intervals.by_group | dict.fromkeys(unseen, widening))


def cases_behind(cases: np.ndarray | None, published: np.ndarray) -> np.ndarray | None:
    """An area with no published value and no count is taken to be as thin as can be."""
    return None if cases is None else np.where(np.isnan(cases) & ~published, 1, cases)


def answers(
    areas: Sequence[str],
    actual: np.ndarray,
    raw: np.ndarray,
    bounds: np.ndarray | None,
    classes: Sequence[str],
    scale: Scale,
) -> pl.DataFrame:
    """`area`, `actual`, `predicted`, `lower`, `upper` and, for classes, each one's probability."""
    frame = pl.DataFrame({"area": areas, "actual": pl.Series(actual, nan_to_null=True)})
    if bounds is not None:
        lower, upper = scale.to_units(bounds)
        return frame.with_columns(predicted=scale.to_units(raw), lower=lower, upper=upper)
    chances, names = Objective("classes", len(classes)).expected(raw), pl.Series(classes)
    return frame.with_columns(
        actual=names.gather(frame["actual"].cast(pl.UInt32)),
        predicted=names.gather(chances.argmax(axis=1)),
        lower=pl.lit(None, pl.Float64),
        upper=pl.lit(None, pl.Float64),
        **{f"probability_{name}": chances[:, at] for at, name in enumerate(classes)},
    )


def evaluate(
    problem: Problem,
    raw: np.ndarray,
    validation: Validation,
    predictions: Predictions | None = None,
) -> Evaluation:
    """Judge raw out-of-fold scores beside the guess of each fold's training average."""
    response, areas, scale = problem.response, problem.areas, problem.scale
    target = f"“{response.title}”"
    if response.classes:
        chances, guess = map(areas.objective.expected, (raw, validation.baseline_raw))
        return ClassEvaluation(areas.y, chances, guess, response.classes, target=target)
    with_bounds: dict[str, Any] = {}
    if predictions and predictions.intervals:
        rows = predictions.frame[problem.known]
        with_bounds = {side: rows[side].to_numpy() for side in ("lower", "upper")}
        with_bounds["confidence"] = predictions.intervals.confidence
    return RegressionEvaluation(
        response.values[problem.known],
        scale.to_units(raw),
        scale.to_units(validation.baseline_raw),
        target=target,
        unit=response.unit or None,
        log=scale.log,
        labels=[problem.names[at] for at in problem.known],
        **with_bounds,
    )


def _status(problem: Problem) -> np.ndarray:
    response = problem.response
    status = np.where(response.published, "published", "unpublished").astype(object)
    if response.cases is not None:
        status[response.published & (response.cases < THIN_CASES)] = "thin"
    if response.suppressed is not None:
        status[response.suppressed] = "suppressed"
    status[~response.published & (np.isnan(problem.X).mean(axis=1) > 1 - LEAST_FEATURES)] = (
        "no data"
    )
    return status
