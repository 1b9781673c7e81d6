"""A workspace's cubes as the criteria see them: summaries first, values only on request."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from statloom.combine.areas import AreaIndex, index_areas
from statloom.combine.meaning import meaning_of
from statloom.combine.missing import stand_ins
from statloom.knowledge import facts
from statloom.workspace.areas import geography_of
from statloom.workspace.records import CubeRecord
from statloom.workspace.store import Workspace
from statloom.workspace.summaries import Slice, Summary, summary_of


@dataclass(frozen=True)
class Values:
    """A row for each slice and a column for each area, NaN where there is no value."""

    numbers: np.ndarray
    # Where the publisher wrote a zero or a sentinel in place of a value.
    suppressed: np.ndarray


class Library:
    """`cubes` and `lookups` limit it to those ids, so that a study can be repeated exactly."""

    def __init__(
        self,
        workspace: Workspace,
        cubes: Collection[str] | None = None,
        lookups: Collection[str] | None = None,
    ) -> None:
        self.workspace, self._cubes = workspace, cubes
        self.geography = geography_of(workspace, lookups)
        self._seen: dict[str, Summary] = {}

    @cached_property
    def summaries(self) -> list[Summary]:
        records = self.workspace.records()
        return [self._of(each) for each in records if self._cubes is None or each.id in self._cubes]

    @property
    def notes(self) -> list[str]:
        """Which cubes play no part because they cannot be read."""
        read = {summary.id for summary in self.summaries}
        ids = self.workspace.cube_ids() if self._cubes is None else self._cubes
        return [
            f"{id} is damaged, and is left out. Add it again with --replace, or remove it."
            for id in ids
            if id not in read and self.workspace.is_damaged(id)
        ]

    def summary(self, cube_id: str) -> Summary:
        return self._of(self.workspace.record(cube_id))

    def _of(self, record: CubeRecord) -> Summary:
        """A cube stays as it was first seen, whatever another command does to it meanwhile."""
        if record.id not in self._seen:
            self._seen[record.id] = summary_of(self.workspace, record)
        return self._seen[record.id]

    def index(self, summary: Summary) -> AreaIndex:
        return index_areas(self.geography, summary.area_list)

    def cells(
        self, summary: Summary, slices: Sequence[Slice], column_of: Mapping[str, int]
    ) -> pl.DataFrame:
        """Some slices and areas: `row`, `column`, `value`, `category`, `flag`."""
        keys = ["period", *summary.columns]
        rows = [(each.period, *each.members) for each in slices]
        wanted = pl.DataFrame(rows, schema=dict.fromkeys(keys, pl.String), orient="row")
        # These filters let the Parquet reader skip whole row groups.
        narrowed = [
            pl.col(key).is_in(wanted[key].unique().to_list())
            for key in keys
            if not wanted[key].has_nulls()
        ]
        areas = pl.LazyFrame(
            {"area": list(column_of), "__column": list(column_of.values())},
            schema={"area": pl.String, "__column": pl.UInt32},
        )
        return (
            self.workspace.cube(summary.record)
            .observations.filter(*narrowed)
            .join(wanted.lazy().with_row_index("__row"), on=keys, nulls_equal=True)
            .with_columns(pl.col("area").fill_null(""))
            .join(areas, on="area")
            .select("value", "category", "flag", row="__row", column="__column")
            .collect()
        )

    def values(
        self, summary: Summary, slices: Sequence[Slice], column_of: Mapping[str, int], width: int
    ) -> Values:
        """The numbers of some slices; `column_of` places each of the cube's own areas."""
        numbers = np.full((len(slices), width), np.nan)
        suppressed = np.zeros(numbers.shape, bool)
        if slices:
            cells = self.cells(summary, slices, column_of).filter(pl.col("value").is_finite())
            numbers[cells["row"].to_numpy(), cells["column"].to_numpy()] = cells["value"].to_numpy()
        for row, each in enumerate(slices):
            if each.lowest <= 0 or each.highest in facts("measures")["missing"]["sentinels"]:
                meaning = meaning_of(summary, each)
                about = (*meaning.texts, "" if meaning.subject[-1] else summary.title)
                suppressed[row] = stand_ins(numbers[row], meaning.kind, about)
        numbers[suppressed] = np.nan
        return Values(numbers, suppressed)

    def categories(
        self, summary: Summary, each: Slice, column_of: Mapping[str, int], width: int
    ) -> np.ndarray:
        """The text of one categorical slice, None where there is none."""
        cells = self.cells(summary, [each], column_of).drop_nulls("category")
        texts = np.full(width, None, object)
        texts[cells["column"].to_numpy()] = cells["category"].to_list()
        return texts
