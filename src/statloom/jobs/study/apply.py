"""Apply a study's saved model to another period's editions, and say how far they have drifted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from statloom.combine.enrich import typed_period
from statloom.combine.feature import Feature
from statloom.combine.library import Library
from statloom.combine.parents import positions
from statloom.combine.provenance import undated
from statloom.combine.response import Response
from statloom.cubes.period import Period
from statloom.cubes.period_labels import find_period
from statloom.errors import BadOption, NotFound, Unsuitable, listing
from statloom.formats.writers import write_frame
from statloom.jobs.result import Result
from statloom.jobs.study.options import StudyOptions
from statloom.jobs.study.predictions import LEAST_FEATURES, answers, cases_behind
from statloom.jobs.study.problem import Scale
from statloom.jobs.study.saved import age_in_days
from statloom.modelling.areas.model import AreaModel
from statloom.modelling.drift import Ranges
from statloom.modelling.intervals import Intervals
from statloom.modelling.saved import restoring
from statloom.report import wording
from statloom.workspace.store import Workspace

# A feature has drifted when its mean has moved by this many of its training standard deviations.
DRIFTED = 0.25


@dataclass(frozen=True, repr=False)
class LaterResult(Result):
    response: Response
    trained_on: str
    predictions: pl.DataFrame
    # For each feature that the model uses: the editions then and now, and the shift between them.
    drift: pl.DataFrame

    @property
    def period(self) -> str:
        return self.response.period.label if self.response.period else ""

    @property
    def against_published(self) -> dict[str, float] | None:
        """How the predictions compare with the new period's values, once those are out."""
        actual, predicted = pl.col("actual"), pl.col("predicted")
        rows = self.predictions.drop_nulls(["actual", "predicted"])
        if self.period == self.trained_on or rows.is_empty():
            return None
        if not rows.schema["actual"].is_numeric():
            return rows.select(accuracy=(actual == predicted).mean()).row(0, named=True)
        return rows.select(
            mae=(actual - predicted).abs().mean(),
            median_error=(predicted - actual).median(),
            coverage=actual.is_between("lower", "upper").mean(),
        ).row(0, named=True)

    def summary(self) -> str:
        n_areas, unit = self.predictions["predicted"].count(), self.response.unit or None
        drifted = self.drift.filter(pl.col("shift").abs() >= DRIFTED).height
        uses = (
            f"Of the {wording.count(self.drift.height, 'feature')} that it uses, {drifted:,} "
            f"{'has' if drifted == 1 else 'have'} drifted from what it learned on."
            if self.drift.height
            else "It uses no feature, since none helped when it was fitted."
        )
        lines = [
            f"Predicted “{self.response.title}” for {wording.count(n_areas, 'area')} in "
            f"{self.period}, with the model of {self.trained_on}. {uses}"
        ]
        if self.period == self.trained_on:
            return f"{lines[0]}\nThe model was fitted to these values, so they do not test it."
        found = self.against_published
        if found and "accuracy" in found:
            lines.append(
                f"It is right for {wording.share(found['accuracy'])} of the published areas."
            )
        elif found:
            miss, bias = (wording.difference(abs(found[k]), unit) for k in ("mae", "median_error"))
            side = "high" if found["median_error"] > 0 else "low"
            lines.append(
                f"Against the published values it misses by {miss} on average, is typically {bias} "
                f"too {side}, and its intervals hold {wording.share(found['coverage'], 0)}."
            )
        lines.append(
            f"The model knows the levels of {self.trained_on}. A general rise or fall since then, "
            "such as inflation, is in neither its predictions nor its intervals."
        )
        return "\n".join(lines)

    def remarks(self) -> Sequence[str]:
        notes = list(self.response.notes)
        if bare := self.predictions.filter(pl.col("predicted").is_null())["area"].to_list():
            notes.append(f"These have too few features for a prediction: {listing(bare)}.")
        if gone := dict.fromkeys(self.drift.filter(pl.col("now").is_null())["feature"]):
            notes.append(f"No longer available, and set to their old median: {listing(gone, 5)}.")
        stale = self.drift.filter(pl.col("now") == pl.col("then")).height
        if stale and self.period != self.trained_on:
            notes.append(
                f"No later edition is in the workspace for {wording.count(stale, 'feature')}."
            )
        return notes

    def overview(self) -> pl.DataFrame:
        return self.drift.filter(pl.col("shift").abs() >= DRIFTED).head(10)

    def files(self) -> Mapping[str, pl.DataFrame]:
        return {"predictions.csv": self.predictions, "drift.csv": self.drift}

    def to_dict(self) -> dict[str, Any]:
        return {
            "period": self.period,
            "trained_on": self.trained_on,
            "n_areas": self.predictions["predicted"].count(),
            "against_published": self.against_published,
            "drift": self.drift.to_dicts(),
        }


def predict_period(options: Any, document: dict[str, Any]) -> LaterResult:
    """The `predict` job for a study's model; `options` are that job's."""
    if options.table is not None or not options.period:
        raise BadOption(
            "This model comes from a study, which reads its features from the workspace. Give it "
            "--period, and no table."
        )
    with restoring():
        study = StudyOptions(
            **document["study"], workspace=options.workspace, progress=options.progress
        )
        model, ranges = AreaModel.from_dict(document["model"]), Ranges.from_dict(document["ranges"])
        intervals = document["intervals"] and Intervals.from_dict(document["intervals"])
        stored, classes, scale = (
            document["features"],
            document["classes"],
            Scale(**document["scale"]),
        )
        study = replace(study, level=study.level or document["level"])
    library = Library(Workspace.open(options.workspace))
    trained = study.response(library)
    response = _in_period(library, study, trained, options.period)
    assert trained.period is not None and response.period is not None
    years = max(response.period.end.year - trained.period.end.year, 0)
    matching = replace(study, years_back=min(study.years_back + years, 200)).matching(
        library, response
    )
    editions = _editions(stored, matching.extract(options.progress), response.known_by)
    X = np.column_stack(
        [each.values if each else np.full(len(response.areas), np.nan) for each in editions]
    )
    parents = _parents(document["parents"], response)
    raw, bounds = model.raw(X, parents), None
    if intervals:
        groups = (
            np.array([*document["parents"][0]["names"], ""])[parents[:, 0]]
            if parents.size
            else None
        )
        cases = cases_behind(response.cases, response.published)
        bounds = np.array(intervals.bounds(raw, cases, groups, options.confidence))
    used = np.array([feature["importance"] > 0 for feature in stored])
    frame = answers(response.areas, _actual(response, classes), raw, bounds, classes, scale)
    enough = pl.Series(np.isnan(X).mean(axis=1) <= 1 - LEAST_FEATURES)
    frame = frame.with_columns(
        pl.when(enough).then(pl.exclude("area", "actual")),
        outside_training=pl.Series(np.asarray(ranges.outside(X)[:, used].any(axis=1))),
    )
    drift = (
        pl.DataFrame(
            {
                "feature": [feature["series"] for feature in stored],
                "then": pl.Series([feature["period"] for feature in stored], dtype=pl.String),
                "now": pl.Series(
                    [each and each.slice.period for each in editions], dtype=pl.String
                ),
                "shift": pl.Series(ranges.shift(X), nan_to_null=True),
            }
        )
        .filter(used)
        .sort(pl.col("shift").abs(), descending=True, nulls_last=True, maintain_order=True)
    )
    if options.out:
        write_frame(frame, options.out)
    return LaterResult(response, trained.period.label, frame, drift)


def _in_period(library: Library, study: StudyOptions, trained: Response, typed: str) -> Response:
    """The same response in another period, with no values if that one is not published yet."""
    if trained.summary is None or trained.period is None or trained.known_by is None:
        raise Unsuitable("The study's response states no period, so there is no other to predict.")
    editions = [each for each in library.summaries if undated(each.id) == undated(study.cube)]
    periods = [period for each in (trained.summary, *editions) for period in each.periods.values()]
    period = find_period(typed, periods) or typed_period(typed)
    end = period.end - (trained.period.end - trained.known_by.end)
    # A change is predicted over the same span as before, from that span's start.
    start = next((p for p in periods if abs(p.end - end) <= timedelta(days=3)), None)
    known_by = start or Period(end, end, end.isoformat())
    since = known_by.label if study.change_from else None
    cube = next(
        (each.id for each in (trained.summary, *editions) if period in each.periods.values()),
        study.cube,
    )
    try:
        response = replace(study, cube=cube, period=period.label, change_from=since).response(
            library
        )
    except NotFound, Unsuitable:
        nothing = np.full(len(trained.areas), np.nan)
        title = trained.title.replace(trained.known_by.label, since) if since else trained.title
        return replace(
            trained,
            title=title,
            period=period,
            known_by=known_by,
            values=nothing,
            cases=None,
            notes=[],
        )
    return response


def _editions(
    stored: Sequence[Mapping[str, Any]], available: Sequence[Feature], known_by: Period | None
) -> list[Feature | None]:
    """For each of the model's features, the edition that is now as old as its own was then."""
    by_series: dict[tuple[str, str], list[Feature]] = {}
    for feature in available:
        by_series.setdefault(_across_files(feature.series), []).append(feature)
    editions = [
        min(
            by_series.get(_across_files(wanted["series"]), ()),
            key=lambda each: (
                abs(age_in_days(each, known_by) - wanted["age_in_days"]),
                each.series != wanted["series"],
                each.slice.period != wanted["period"],
            ),
            default=None,
        )
        for wanted in stored
    ]
    gone = [wanted for wanted, found in zip(stored, editions, strict=True) if found is None]
    if sum(each["importance"] for each in gone) > 0.25 * sum(each["importance"] for each in stored):
        names = listing(dict.fromkeys(each["series"] for each in gone if each["importance"]), 5)
        raise Unsuitable(
            f"The workspace lacks features that this model relies on, for that period: {names}. "
            "Add those cubes, or run the study again."
        )
    return editions


def _across_files(series: str) -> tuple[str, str]:
    """What crime-2019 and crime-2020 share, where each edition came as a file of its own."""
    cube, _, what = series.partition(": ")
    return undated(cube), what


def _parents(stored: Sequence[Mapping[str, Any]], response: Response) -> np.ndarray:
    nestings = {nesting.parent_level: nesting for nesting in response.target.parents}
    if lacking := [level["level"] for level in stored if level["level"] not in nestings]:
        raise Unsuitable(
            f"The model uses each area's {listing(lacking)}, which no lookup in this workspace "
            "gives. Add the study's lookup with `statloom areas add`."
        )
    keys = response.target.keys
    codes = [
        positions([nestings[level["level"]].parent_of.get(key) for key in keys], level["keys"])
        for level in stored
    ]
    return np.array(codes, int).reshape(-1, len(keys)).T


def _actual(response: Response, classes: Sequence[str]) -> np.ndarray:
    """The published values, or the positions of the published classes among the model's."""
    if not classes:
        return response.values
    code = {name: float(at) for at, name in enumerate(classes)}
    return np.array([code.get(response.class_name(value), np.nan) for value in response.values])
