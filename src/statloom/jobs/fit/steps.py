"""The steps of `fit`, in order."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from statloom.errors import Unsuitable, listing
from statloom.jobs.fit.enriching import Comparison, enrich
from statloom.jobs.fit.explaining import explain
from statloom.jobs.fit.later import assess_later
from statloom.jobs.fit.options import FitOptions
from statloom.jobs.fit.preparing import Prepared, prepare
from statloom.jobs.fit.result import FitResult
from statloom.modelling.evaluation import ClassEvaluation, RegressionEvaluation
from statloom.modelling.table import bounds
from statloom.modelling.table.assessment import Assessment, assess_and_train
from statloom.modelling.table.model import Known, TableModel
from statloom.modelling.table.target import number_target
from statloom.modelling.table.training import Plan

# Typical values and means differ widely when the former add up to less than this of the total.
LEAST_TOTAL = 0.8


def run(options: FitOptions) -> FitResult:
    prepared = plain = prepare(options)
    enrichment = None
    if options.area:
        prepared, enrichment = enrich(prepared, options)
    sample = prepared.sample
    plan = Plan(
        prepared.target, options.model, options.metric, _pipeline(prepared, options), options.seed
    )
    assessment, trained = assess_and_train(sample, plan, options.jobs, options.progress)
    if options.predict is None and (share := _short_total(prepared, assessment)):
        target = prepared.target
        target = number_target(prepared.typed[target.name], target.unit, "mean", None)
        note = (
            f"Typical values would add up to only {share:.0%} of the total {target.name}, so "
            "means are predicted. For typical values, give --predict typical."
        )
        prepared = replace(prepared, target=target, notes=[*prepared.notes, note])
        plan = replace(plan, target=target)
        assessment, trained = assess_and_train(sample, plan, options.jobs, options.progress)

    evaluation = _evaluate(prepared, assessment, assessment.raw)
    intervals = comparison = None
    if isinstance(evaluation, RegressionEvaluation):
        pairs = (prepared.target, evaluation.actual, evaluation.predicted)
        intervals = bounds.calibrate(*pairs, options.confidence)
        groups = sample.groups[assessment.rows]
        lower, upper = bounds.held_out_bounds(*pairs, groups, options.confidence)
        labels = [f"Row {number}" for number in prepared.rows[assessment.rows].tolist()]
        evaluation = replace(
            evaluation, lower=lower, upper=upper, confidence=options.confidence, labels=labels
        )
    if enrichment:
        without = assess_and_train(plain.sample, plan, options.jobs, options.progress)[0]
        losses = (each.losses(sample, prepared.target) for each in (assessment, without))
        scores = _evaluate(prepared, without, without.raw).scores
        comparison = Comparison.of(enrichment, scores, *losses)

    options.progress("Explaining the model", 0, None)
    schema, columns = prepared.schema, sample.frame.columns
    roles = [
        name for role, name in prepared.roles.items() if role in ("target", "exposure", "area")
    ]
    categories = [name for name in schema.names("category", "postcode") if name in columns]
    model = TableModel(
        trained.name,
        schema.select([c.name for c in schema.columns if c.name in (*columns, *roles)]),
        columns,
        prepared.target,
        trained.learner,
        Known.of(sample.frame, categories),
        evaluation.informative,
        intervals,
        enrichment.statistics if enrichment else None,
        prepared.rollup,
    )
    candidates = {
        name: _evaluate(prepared, assessment, raw).scores
        for name, raw in assessment.candidates.items()
    }
    explanation, later_scores = explain(model, sample), None
    plan = replace(plan, tick=partial(options.progress, "Testing on later rows", 0, None))
    drivers = explanation.drivers if evaluation.informative else []
    if later := assess_later(prepared, plan, trained.weights, assessment, drivers):
        tested, horizon = _evaluate(prepared, later.assessment, later.assessment.raw), later.horizon
        if isinstance(tested, RegressionEvaluation):
            pairs = (prepared.target, tested.actual, tested.predicted)
            horizon = replace(horizon, intervals=bounds.calibrate_ahead(*pairs, options.confidence))
        model = replace(model, horizon=horizon)
        later_scores = tested.scores if later.harder else None
    return FitResult(
        options,
        prepared,
        model,
        trained.weights,
        assessment,
        evaluation,
        candidates,
        explanation,
        comparison,
        later_scores,
    )


def _pipeline(prepared: Prepared, options: FitOptions) -> Any:
    if options.pipeline is None:
        return None
    from statloom.prepare.transformations.pipeline import Preparation

    preparation = Preparation.load(options.pipeline)
    if absent := [name for name in preparation.columns if name not in prepared.sample.frame.schema]:
        raise Unsuitable(
            f"The pipeline needs columns that are missing or were left out: {listing(absent)}. "
            "Keep them with --include, or run advise on this table."
        )
    return preparation


def _short_total(prepared: Prepared, assessment: Assessment) -> float | None:
    """The share of the total that typical values reach, if it is low even without the extremes."""
    if prepared.target.aim != "typical":
        return None
    actual = prepared.sample.values[assessment.rows]
    predicted = prepared.target.predicted(assessment.raw)
    # One mistyped price must not change what is predicted.
    usual = np.argsort(actual - predicted)[: -max(len(actual) // 200, 1)]
    is_short = predicted[usual].sum() < LEAST_TOTAL * actual[usual].sum()
    return float(predicted.sum() / actual.sum()) if is_short else None


def _evaluate(
    prepared: Prepared, assessment: Assessment, raw: np.ndarray
) -> RegressionEvaluation | ClassEvaluation:
    sample, target, rows = prepared.sample, prepared.target, assessment.rows
    exposure = None if sample.exposure is None else sample.exposure[rows]
    actual = sample.values[rows]
    predicted, naive = (target.predicted(each, exposure) for each in (raw, assessment.naive))
    if target.classes:
        return ClassEvaluation(
            actual,
            predicted,
            naive,
            target.classes,
            target=target.name,
            noun="rows",
            positive=target.positive,
            miss_cost=target.miss_cost,
        )
    return RegressionEvaluation(
        actual,
        predicted,
        naive,
        target=target.name,
        unit=target.unit,
        noun="rows",
        log=target.shift == 0,
        deviance=target.loss if target.objective.power else None,
    )
