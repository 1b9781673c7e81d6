"""Apply a table's model: one output row for each input row, whatever it holds."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from statloom.errors import NotFound, Unsuitable, listing
from statloom.formats.tables import Table
from statloom.jobs.predict import columns
from statloom.jobs.predict.result import PredictResult
from statloom.modelling.table.bounds import bounds
from statloom.modelling.table.model import AreaStatistics, TableModel
from statloom.modelling.table.target import class_labels
from statloom.parallel import run_all
from statloom.progress import Progress, silent, tracked
from statloom.report.wording import amount, count, joined, share

CELLS_AT_ONCE = 500_000
# New rows have drifted when a column's mean has moved this many standard deviations.
DRIFT = 1.0
ROWS_FOR_DRIFT = 30
MOST_WIDENING = 10


def predict_table(
    model: TableModel,
    table: Table,
    confidence: float | None = None,
    workspace: Path | None = None,
    jobs: int | None = None,
    progress: Progress = silent,
) -> PredictResult:
    target = model.target
    if table.frame.is_empty():
        raise Unsuitable(f"There are no rows in {table.name}. Add those that you want predicted.")
    rows = model.rollup.apply(table) if model.rollup else table
    needed = [name for name in model.schema.names() if name != target.name]
    priced = not target.classes and rows.find(target.name) is not None
    typed = model.schema.select(needed + [target.name] * priced).apply(rows)
    frame, notes = typed.frame, [*rows.notes, *typed.notes]
    unread = {
        name: read.unread for name in needed if (read := typed.columns[name]).unread is not None
    }
    if model.areas:
        areas = class_labels(frame[model.areas.column])
        frame = frame.hstack(_statistics(model.areas, areas, workspace, notes).for_rows(areas))
    step = max(CELLS_AT_ONCE // len(model.columns) // max(len(target.classes), 1), 100)
    tasks = [partial(_predict, model, part, confidence) for part in frame.iter_slices(step)]
    done = run_all(tasks, jobs) if tasks[1:] else [tasks[0]()]
    pieces = [piece for _, piece in zip(tracked(tasks, "Predicting", progress), done, strict=True)]
    inputs = frame.select(model.columns)
    added = pl.concat(pieces).with_columns(caution=columns.cautions(model, inputs, unread))
    if target.exposure:
        lacking = ~(frame[target.exposure].fill_null(-1) >= 0)
        words = pl.lit(f"there is no {target.exposure}, so this is for one unit of it")
        both = pl.concat_str(words, "caution", separator="; ", ignore_nulls=True)
        added = added.with_columns(caution=pl.when(lacking).then(both).otherwise("caution"))
    if model.rollup:
        words = pl.lit(f"there is no {model.rollup.key}, so there is no prediction")
        owners = model.rollup.owners(table, rows)
        added = added.select(pl.all().gather(owners)).with_columns(
            caution=pl.when(owners.is_null()).then(words).otherwise("caution")
        )
    if not model.informative:
        notes.append(
            "When tested, this model did not clearly beat a naive guess. Do not rely on it."
        )
    shifts = model.known.shifts(inputs) if frame.height >= ROWS_FOR_DRIFT else {}
    if drifted := [name for name, shift in shifts.items() if abs(shift) > DRIFT]:
        notes.append(
            f"These rows differ widely from the training rows in {listing(drifted)}, so errors "
            "may be larger than the model's report says."
        )
    details: dict[str, Any] = {"kind": "table", "task": target.task, "target": target.name}
    details |= {"n_cautions": added["caution"].count(), "drifted": drifted}
    if model.intervals:
        details["confidence"] = level = confidence or model.intervals.confidence
        if (tested := len(model.intervals.residuals)) + 1.01 < 2 / (1 - level):
            notes.append(
                f"The model was tested on only {tested} rows, too few for {share(level)} "
                "intervals, so these assume that errors follow a bell curve."
            )
    lines = _sentences(model, added, details.get("confidence"))
    return PredictResult(table, added, target.name, lines, notes, target.unit, details)


def _predict(model: TableModel, frame: pl.DataFrame, confidence: float | None) -> pl.DataFrame:
    target, inputs = model.target, frame.select(model.columns)
    exposure = None
    if target.exposure:
        given = frame[target.exposure].to_numpy()
        exposure = np.where(given >= 0, given, 1)
    raw, parts = model.learner.explained(inputs)
    expected = target.predicted(raw, exposure)
    if model.intervals is None:
        added = pl.DataFrame(columns.class_columns(target, expected))
    else:
        lower, upper = bounds(target, model.intervals, expected, confidence)
        if model.horizon and model.horizon.intervals:
            later = (ahead := model.horizon.ahead(inputs)) > 0
            widen = ahead[later].clip(1, MOST_WIDENING)
            low, high = bounds(target, model.horizon.intervals, expected[later], confidence, widen)
            lower[later], upper[later] = np.fmin(lower[later], low), np.fmax(upper[later], high)
        added = pl.DataFrame({"predicted": expected, "lower": lower, "upper": upper})
        if target.name in frame.schema:
            actual = frame[target.name]
            verdict = pl.when(actual < added["lower"]).then(pl.lit("low"))
            verdict = verdict.when(actual > added["upper"]).then(pl.lit("high"))  # type: ignore[assignment]
            added = added.with_columns(
                verdict=verdict.when(actual.is_not_null()).then(pl.lit("fair"))
            )
    return added.with_columns(reasons=columns.reasons(target, inputs, parts, expected))


def _statistics(
    stored: AreaStatistics, areas: pl.Series, workspace: Path | None, notes: list[str]
) -> AreaStatistics:
    """The stored statistics, and the workspace's for any areas that the training rows lacked."""
    known = stored.frame.to_series()
    new = areas.filter(~areas.is_in(known.implode())).drop_nulls().unique().sort()
    if not len(new):
        return stored
    from statloom.combine.enrich import features_for_areas
    from statloom.combine.library import Library
    from statloom.workspace.store import Workspace

    try:
        library = Library(Workspace.open(workspace))
    except NotFound:
        notes.append(
            f"There is no workspace, so these new areas get no statistics: {listing(new, 5)}. "
            "Give --workspace to look them up."
        )
        return stored
    # The known areas go too, so that the level and the editions are those that were fitted on.
    found = features_for_areas(library, [*known, *new], stored.period, tidy=False).frame()
    shared = [name for name in stored.frame.columns if name in found.schema]
    if lost := stored.frame.width - len(shared):
        notes.append(f"The workspace lacks {count(lost, 'statistic')} that new areas need.")
    added = found.select(shared).filter(found.to_series().is_in(new.implode()))
    return replace(stored, frame=pl.concat([stored.frame, added], how="diagonal"))


def _sentences(model: TableModel, added: pl.DataFrame, confidence: float | None) -> list[str]:
    target, first = model.target, added.row(0, named=True)
    lines = [f"Predicted {target.name} for {count(added.height, 'row')}."]
    if target.classes:
        counts = added["predicted"].value_counts().sort("count", "predicted", descending=True)
        tally = [f"“{name}” for {size:,}" for name, size in counts.head(5).rows()]
        lines[0] = f"{lines[0][:-1]}: {joined(tally + ['others'] * (counts.height > 5))}."
        if added.height == 1:
            chance = share(first[f"probability_{first['predicted']}"], 0)
            lines = [f"{target.name} is predicted to be “{first['predicted']}” ({chance} likely)."]
    elif added.height == 1:
        value, low, high = (amount(first[k], target.unit) for k in ("predicted", "lower", "upper"))
        lines = [
            f"The {target.aim} {target.name} for this row is {value}. "
            f"{share(confidence)} of such rows lie between {low} and {high}."
        ]
    else:
        lines[0] += f" Each is a {target.aim} value, with a {share(confidence)} interval."
    if "verdict" in added.schema and added["verdict"].count():
        tally = [f"{(added['verdict'] == each).sum():,} {each}" for each in ("low", "fair", "high")]
        lines.append(f"The given {target.name} is fair if inside its interval: {joined(tally)}.")
        given, fair = added["verdict"].count(), int((added["verdict"] == "fair").sum())
        if confidence and given >= ROWS_FOR_DRIFT and fair / given < confidence - 0.1 - given**-0.5:
            lines.append(
                f"Only {share(fair / given, 0)} are inside, where {share(confidence)} should be. "
                "The model does not suit these rows, so do not trust its intervals or verdicts."
            )
    if cautioned := added["caution"].count():
        lines.append(f"Take care with {count(cautioned, 'row')}: the caution column says why.")
    return lines
