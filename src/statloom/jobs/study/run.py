"""The steps of a study."""

from dataclasses import replace
from typing import TYPE_CHECKING

from statloom.jobs.job import job
from statloom.jobs.study.options import StudyOptions

if TYPE_CHECKING:
    from statloom.jobs.study.result import StudyResult


@job(StudyOptions)
def study(options: StudyOptions) -> StudyResult:
    """Predict a response from every compatible cube, and explain the prediction."""
    from statloom.jobs.study.study_file import open_study

    options, library = open_study(options)
    built = options.matching(library).build(options.progress)

    from joblib import cpu_count
    from threadpoolctl import threadpool_limits

    from statloom.jobs.study import checks, drivers
    from statloom.jobs.study.predictions import predict_areas
    from statloom.jobs.study.problem import set_up
    from statloom.jobs.study.result import StudyResult
    from statloom.jobs.study.study_file import study_toml
    from statloom.modelling.areas.validation import validate
    from statloom.workspace.areas import boundaries_for

    problem = set_up(built, options.task, options.log, is_change=bool(options.change_from))
    focus = checks.find_focus(problem, options.focus) if options.focus else None
    repeats = options.repeats or drivers.affordable_repeats(problem)
    if not options.repeats and repeats < drivers.USUAL_REPEATS:
        problem.notes.append(
            f"The study is large, so the Lasso is repeated {repeats} times rather than "
            f"{drivers.USUAL_REPEATS}. --repeats sets the number."
        )
    options = replace(options, repeats=repeats)
    seed, jobs, progress = options.seed, options.jobs or cpu_count(), options.progress
    with threadpool_limits(1):
        validation = validate(
            problem.areas, problem.dataset_of, options.model, seed, jobs, progress
        )
        rule = drivers.explaining_rule(validation.final.lasso)
        explanation = drivers.explain(problem, rule, repeats, seed, jobs, progress)
    return StudyResult(
        options=options,
        problem=problem,
        validation=validation,
        explanation=explanation,
        predicted=predict_areas(problem, validation, options.confidence),
        focus=focus,
        study_file=study_toml(options, library),
        boundaries=boundaries_for(library.workspace, problem.response.areas),
    )
