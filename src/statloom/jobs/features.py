"""Write a response and its features as one table, for use in any other tool."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.jobs.job import job
from statloom.jobs.match import describe_response, response_facts
from statloom.jobs.options import option
from statloom.jobs.response_options import ResponseOptions
from statloom.jobs.result import Result
from statloom.report import wording

if TYPE_CHECKING:
    import polars as pl

    from statloom.combine.features import FeatureSet


@dataclass(frozen=True)
class FeaturesOptions(ResponseOptions):
    fill: bool = option(
        True, help="Give gaps the feature's median; --no-fill leaves them for your own folds."
    )
    out: Path | None = option(None, help="The file to write: CSV, Parquet or xlsx.", role="file")


@dataclass(frozen=True, repr=False)
class FeaturesResult(Result):
    built: FeatureSet
    filled: bool

    @cached_property
    def frame(self) -> pl.DataFrame:
        """`area`, `response` and a column for each feature."""
        import polars as pl

        response, frame = self.built.response, self.built.frame()
        values = pl.Series("response", response.values, nan_to_null=True)
        if response.classes:
            values = pl.Series("response", response.classes).gather(values.cast(pl.UInt32))
        if self.filled:
            numbers = pl.col(pl.Float64)
            frame = frame.with_columns(numbers.fill_null(numbers.median()))
        return frame.insert_column(1, values)

    def summary(self) -> str:
        return (
            f"{wording.count(len(self.built.features), 'feature')} from "
            f"{wording.count(len(self.built.cubes_used), 'cube')}, to predict "
            f"{describe_response(self.built.response)}."
        )

    def remarks(self) -> Sequence[str]:
        import numpy as np

        notes = [*self.built.response.notes, *self.built.notes, *self.built.cautions]
        gaps = sum(int(np.isnan(feature.values).sum()) for feature in self.built.features)
        if gaps and self.filled:
            notes.append(f"{wording.count(gaps, 'gap')} filled with the feature's median.")
        return notes

    def files(self) -> Mapping[str, pl.DataFrame]:
        return {"features.csv": self.frame}

    def to_dict(self) -> dict[str, Any]:
        return {
            "response": response_facts(self.built.response),
            "n_areas": int(self.built.response.published.sum()),
            "n_features": len(self.built.features),
            "cubes_used": self.built.cubes_used,
            "features": [feature.to_dict() for feature in self.built.features],
            "cubes": [verdict.to_dict() for verdict in self.built.verdicts],
        }


@job(FeaturesOptions)
def features(options: FeaturesOptions) -> FeaturesResult:
    """Build the features for a response: a row for each area, a column for each feature."""
    from statloom.formats.writers import check_writable, write_frame

    if options.out:
        check_writable(options.out)
    result = FeaturesResult(options.matching().build(options.progress), options.fill)
    if options.out:
        write_frame(result.frame, options.out)
    return result
