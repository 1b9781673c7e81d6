"""Find published statistics that may have been worked out from the user's own rows.

A zone's mean price for 2012 holds each sale of 2012. A model that sees it is told a part of the
answer, which nobody knows when the prediction is needed. Earlier editions are safe, and stay.
"""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from statloom.combine.feature import Feature
from statloom.combine.features import FeatureSet
from statloom.combine.provenance import TYPICAL
from statloom.cubes.kinds import subject_of
from statloom.cubes.period import Period
from statloom.jobs.fit.preparing import Prepared
from statloom.prepare.inference import is_clock

MOST_ROWS = 20_000
SAME_SIZE = 1.5
FOLLOWS_CLOSELY = 0.5
# What a publisher may have multiplied an amount, or a share, by.
AMOUNT_SCALES, SHARE_SCALES = (1, 1e-3, 1e-6, 1e3), (1, 100, 1e3, 1e5)
REASON = "it may be worked out from these very rows, so only earlier editions are used"


def without_own_rows(
    found: FeatureSet, prepared: Prepared, places: np.ndarray, period: Period
) -> tuple[FeatureSet, dict[str, str]]:
    """The safe features, and what was left out. `places` gives each row's area, or -1."""
    rows = np.flatnonzero(places >= 0)
    rows = rows[:: 1 + len(rows) // MOST_ROWS]
    first_day, values = _first_day(prepared.typed, period), prepared.sample.values[rows]
    current = [
        each
        for each in found.features
        if not (when := each.summary.period_of(each.slice)) or when.end >= first_day
    ]
    outcomes, scales = [values], AMOUNT_SCALES
    if classes := prepared.target.classes:
        outcomes, scales = [values == code for code in range(len(classes))], SHARE_SCALES
    suspects = {
        (each.summary, each.meaning.indicator)
        for each in current
        if _is_named_after(each, prepared.target.name)
        or any(_averages(each, places[rows], outcome, scales) for outcome in outcomes)
    }
    dropped = {each for each in current if (each.summary, each.meaning.indicator) in suspects}
    kept = [each for each in found.features if each not in dropped]
    left_out = {}
    for verdict in found.verdicts:
        if periods := {str(f.slice.period) for f in dropped if f.summary is verdict.summary}:
            name = f"{verdict.id} for {', '.join(sorted(periods))}"
            left_out[name] = REASON
            verdict.n_features = sum(each.summary is verdict.summary for each in kept)
            tell = verdict.note if verdict.n_features else verdict.refuse
            tell("leak", f"{name} was left out: {REASON}.")
    return replace(found, features=kept), left_out


def _first_day(typed: pl.DataFrame, period: Period) -> date:
    """When the rows begin: a column of times that reaches into the period may start before it."""
    starts = [period.start]
    for column in typed:
        if column.dtype.is_temporal():
            days = column.cast(pl.Date)
        elif is_clock(column) and column.is_between(1800, 2200).all():
            days = pl.select(pl.date(pl.lit(column).cast(pl.Int32), 1, 1)).to_series()
        else:
            continue
        if days.dt.year().is_between(period.start.year, period.end.year).any():
            starts.append(days.drop_nulls().sort()[0])
    return min(starts)


def _is_named_after(feature: Feature, target: str) -> bool:
    def stems(*texts: str) -> set[str]:
        return {w.removesuffix("s") for t in texts for w in subject_of(t).split() if len(w) > 3}

    about = (feature.summary.id, feature.summary.title, *feature.meaning.indicator)
    return bool(stems(target) & stems(*about))


def _averages(
    feature: Feature, places: np.ndarray, outcome: np.ndarray, scales: tuple[float, ...]
) -> bool:
    """Whether the feature follows the outcome, and has its size or is some average."""
    pairs = pl.DataFrame({"x": feature.values[places], "y": outcome.astype(float)}).drop_nans()
    if pairs.height < 3:
        return False
    follows = pairs.select(pl.corr("x", "y", method="spearman")).item()
    if not follows > 1.645 / np.sqrt(pairs.height):
        return False
    ours = np.array([pairs["y"].mean(), pairs["y"].median()])[:, None] * scales
    theirs = abs(pairs["x"].to_numpy().mean())
    same_size = ((abs(ours) < SAME_SIZE * theirs) & (theirs < SAME_SIZE * abs(ours))).any()
    return bool(same_size or (feature.meaning.kind in TYPICAL and follows >= FOLLOWS_CLOSELY))
