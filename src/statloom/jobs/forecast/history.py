"""Lay observations out as a panel: sorted, with their gaps and breaks, and no value lost unsaid."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from statloom.errors import Ambiguous, TooLarge, Unsuitable, listing
from statloom.jobs.forecast.observations import Observations, Subject
from statloom.jobs.forecast.options import ForecastOptions
from statloom.jobs.forecast.timeline import Timeline, dated, numbered
from statloom.knowledge import facts
from statloom.learn.forecasting.rows import count as count_values
from statloom.modelling.forecasting.methods import MOST_GAPS
from statloom.modelling.forecasting.panel import Panel
from statloom.report.wording import count

LONGEST_HISTORY = 2_000
MOST_CELLS = 20_000_000
MOST_FORECASTS = 1_500_000
# Squares of larger values overflow, and no statistic comes near.
LARGEST_VALUE = 1e100
# Rows are events if their number changes in this share of periods. Hours or shops keep theirs.
EVENT_LIKE = 0.3


@dataclass(frozen=True)
class History:
    subject: Subject
    series: list[str]
    panel: Panel
    timeline: Timeline
    # Why each series that has no row in the panel has none.
    skipped: dict[str, str]
    notes: tuple[str, ...]

    def labels(self, columns: np.ndarray, rows: np.ndarray | slice = slice(None)) -> pl.Series:
        """The periods at these columns of the panel, row after row. Later columns are future."""
        places = self.panel.ends[rows, None] - (self.panel.values.shape[1] - 1) + columns
        return pl.Series(self.timeline.labels).gather(np.maximum(places, 0).ravel())


def lay_out(observations: Observations, options: ForecastOptions) -> History:
    frame, subject = observations.frame, observations.subject
    everyone = frame["series"].unique(maintain_order=True)
    absurd = frame.filter(pl.col("value").abs() > LARGEST_VALUE)["series"].unique()
    skipped = dict.fromkeys(absurd.sort(), f"a value beyond {LARGEST_VALUE:.0e}")
    frame = frame.filter(~pl.col("series").is_in(absurd.implode())).drop_nulls("period")
    sizes = dict(frame.drop_nulls("value").group_by("period").len().sort("period").iter_rows())
    if not sizes:
        raise Unsuitable(f"{subject.title} has no usable values, so there is nothing to forecast.")
    if observations.periods is None:
        timeline = numbered(list(sizes), options.horizon, options.period)
    else:
        timeline = dated(observations.periods, sizes, options.horizon, options.period)
    notes = [*observations.notes, *timeline.notes]
    place = pl.col("period").replace_strict(timeline.places, default=None, return_dtype=pl.Int64)
    frame = frame.with_columns(place=place).drop_nulls("place")
    cells = _one_per_period(_without_stand_ins(frame, timeline.season, notes), options, notes)
    if options.aggregate == "sum":
        cells = _as_totals(cells, notes)
    spans = _spans(cells, timeline, whole=subject.noun == "area")
    if timeline.season > 1 and not (slower := spans.filter("is_slower")).is_empty():
        reason = f"not {timeline.frequency} like the rest, so forecast separately"
        skipped |= dict.fromkeys(slower["series"].sort(), reason)
        spans = spans.filter(~pl.col("is_slower"))
    if spans.is_empty():
        raise Unsuitable("The series do not share one calendar. Forecast each kind apart.")
    spans = everyone.to_frame().join(spans, on="series", maintain_order="left")
    empty = everyone.filter(~everyone.is_in(spans["series"].implode()))
    skipped = dict.fromkeys(empty, "no value in the periods used") | skipped
    panel = _panel(cells, spans, timeline.horizon, notes)
    return History(subject, spans["series"].to_list(), panel, timeline, skipped, tuple(notes))


def _without_stand_ins(frame: pl.DataFrame, season: int, notes: list[str]) -> pl.DataFrame:
    """Blank suppressed figures. A zero that returns every Sunday or January is a true one."""
    missing = pl.col("doubted")
    if season > 1 and frame["doubted"].any():
        zero = missing & (pl.col("value") == 0)
        habitual = (zero.mean() > 0.7) & (zero.sum() > 1)
        missing &= ~(zero & habitual.over("series", pl.col("place") % season))
    if len(found := frame.filter(missing)["value"]):
        notes.append(
            "Treated as missing, as they seem to stand for a suppressed figure: "
            f"{count(len(found), 'cell')} holding {listing(f'{v:g}' for v in found.unique())}."
        )
    return frame.with_columns(pl.when(~missing).then("value"))


def _one_per_period(
    frame: pl.DataFrame, options: ForecastOptions, notes: list[str]
) -> pl.DataFrame:
    value = pl.col("value")
    joined = {"sum": value.sum(), "mean": value.mean(), None: value.max()}[options.aggregate]
    cells = (
        frame.with_columns(
            broken=pl.col("flag").str.contains(facts("forecasting")["flags"]["break"])
        )
        .group_by("series", "place", maintain_order=True)
        .agg(
            pl.when(value.count() > 0).then(joined).alias("value"),
            pl.col("period").first(),
            pl.col("broken").any(),
            rows=value.count(),
            clash=(value.min() != value.max()).fill_null(False),
        )
    )
    if options.aggregate:
        return cells
    clashes = cells.filter("clash")
    examples = listing((f"{a} in {b}" for a, b in clashes["series", "period"].head(3).rows()), 3)
    n_periods = cells["value"].count()
    if clashes.height > min(n_periods / 2, max(n_periods / 5, 2)):
        raise Ambiguous(
            f"Many periods have several different values ({examples}). If a column tells the "
            "series apart, name it with --series. If the rows are single events or hours, join "
            "them with --aggregate sum or mean."
        )
    if clashes.height:
        notes.append(
            f"Treated as missing, as their rows disagree: {count(clashes.height, 'period')} "
            f"({examples}). To join such rows instead, give --aggregate."
        )
    if repeats := cells.filter(~pl.col("clash"), pl.col("rows") > 1).height:
        notes.append(
            f"Rows that only repeat another were counted once: {count(repeats, 'period')}."
        )
    return cells.with_columns(pl.when(~pl.col("clash")).then("value"))


def _as_totals(cells: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """A sum over no events is zero, but a sum over only some of a day's readings is no total."""
    cells = cells.sort("place", maintain_order=True)
    rows, place = pl.col("rows"), pl.col("place")
    change = (rows != rows.shift()).over("series")
    if (cells.select(change.mean()).item() or 0) < EVENT_LIKE:
        before, after = rows.shift().over("series"), rows.shift(-1).over("series")
        at_an_end = before.is_null() != after.is_null()
        partial = at_an_end & rows.is_between(1, 0.9 * pl.coalesce(before, after, 0))
        if len(cut := cells.filter(partial)["period"].unique(maintain_order=True)):
            notes.append(f"Left out as incomplete, having fewer rows than usual: {listing(cut)}.")
        return cells.filter(~partial)
    end = cells.select(place.max()).item() + 1
    spans = cells.group_by("series", maintain_order=True).agg(place.min())
    _check_size(spans.height, end - spans.select(place.min()).item(), 0)
    every = spans.with_columns(place=pl.int_ranges(place, end)).explode("place")
    quiet = every.join(cells, on=["series", "place"], how="anti")
    if quiet.height:
        notes.append(
            "The rows seem to be single events, so a period without any counts as zero: "
            f"{count(quiet.height, 'period')}."
        )
    return pl.concat([cells, quiet.with_columns(value=0.0, broken=False)], how="diagonal")


def _check_size(n_series: int, width: int, horizon: int) -> None:
    if n_series * width > MOST_CELLS or n_series * horizon > MOST_FORECASTS:
        raise TooLarge(
            f"{n_series:,} series of {width:,} periods are past the limit of {MOST_CELLS:,} "
            f"values or {MOST_FORECASTS:,} forecasts. Forecast them in parts."
        )


def _spans(cells: pl.DataFrame, timeline: Timeline, whole: bool) -> pl.DataFrame:
    """Where each series starts and ends. A cube's areas all end with the cube."""
    place, present = pl.col("place"), len(timeline.labels) - timeline.horizon - 1
    valued = place.filter(pl.col("value").is_not_null())
    spans = cells.group_by("series").agg(
        first=valued.min(),
        latest=valued.max(),
        listed=pl.lit(present) if whole else place.max(),
        is_slower=(place.sort().diff().min() > 1) & (valued.len() >= 6),
    )
    discontinued = pl.col("listed") - pl.col("latest") > MOST_GAPS
    return spans.drop_nulls("first").with_columns(
        pl.col("is_slower").fill_null(False),
        end=pl.when(discontinued).then("latest").otherwise("listed"),
    )


def _panel(cells: pl.DataFrame, spans: pl.DataFrame, horizon: int, notes: list[str]) -> Panel:
    longest = int((spans["end"] - spans["first"]).to_numpy().max()) + 1
    width = min(longest, LONGEST_HISTORY)
    _check_size(spans.height, width, horizon)
    placed = (
        cells.join(spans.with_row_index("row"), on="series")
        .with_columns(column=pl.col("place") - pl.col("end") + width - 1)
        .filter(pl.col("column").is_between(0, width - 1))
    )
    values = np.full((spans.height, width), np.nan)
    breaks = np.zeros(values.shape, dtype=bool)
    at = placed["row"].to_numpy(), placed["column"].to_numpy()
    values[at], breaks[at] = placed["value"].to_numpy(), placed["broken"].to_numpy()
    if left_out := cells.join(spans, on="series")["value"].count() - count_values(values).sum():
        notes.append(
            f"Only the latest {LONGEST_HISTORY:,} periods of a series are used, which leaves out "
            f"{count(int(left_out), 'older value')}."
        )
    return Panel(values, breaks, spans["end"].to_numpy())
