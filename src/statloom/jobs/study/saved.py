"""What a study keeps of its model, so that it can be applied to later editions."""

from dataclasses import asdict
from typing import Any

from statloom.combine.feature import Feature
from statloom.cubes.period import Period
from statloom.jobs.study.options import StudyOptions
from statloom.jobs.study.predictions import Predictions
from statloom.jobs.study.problem import Problem
from statloom.jobs.study.study_file import choices_of
from statloom.modelling.areas.validation import Validation
from statloom.modelling.drift import Ranges


def saved_study(
    options: StudyOptions, problem: Problem, validation: Validation, predictions: Predictions
) -> dict[str, Any]:
    response = problem.response
    weights = validation.contributions.importance(len(problem.built.features))
    return {
        "study": choices_of(options) | {"period": response.period and response.period.label},
        "level": response.target.level,
        "classes": response.classes,
        "scale": asdict(problem.scale),
        "features": [
            {
                "series": feature.series,
                "period": feature.slice.period,
                "age_in_days": age_in_days(feature, response.known_by),
                "importance": weight,
            }
            for feature, weight in zip(problem.built.features, weights.tolist(), strict=True)
        ],
        "parents": [
            {"level": each.level, "keys": each.keys, "names": each.names}
            for each in problem.parents
        ],
        "ranges": Ranges.of(problem.areas.features()).to_dict(),
        "intervals": predictions.intervals and predictions.intervals.to_dict(),
        "model": validation.final.chosen.to_dict(),
    }


def age_in_days(feature: Feature, known_by: Period | None) -> int:
    period = feature.summary.period_of(feature.slice)
    return (known_by.end - period.end).days if period and known_by else 0
