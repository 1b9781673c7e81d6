"""New rows with their predictions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from statloom.formats.tables import Table, with_added
from statloom.jobs.result import Result

ROWS_IN_JSON = 20
ROWS_IN_REPORT = 5000


@dataclass(frozen=True, repr=False)
class PredictResult(Result):
    """`added` holds the new columns under their usual names."""

    table: Table
    added: pl.DataFrame
    subject: str
    lines: list[str]
    notes: list[str]
    unit: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    template = "jobs/predict/report.html"

    @property
    def predictions(self) -> pl.DataFrame:
        """The input rows in order, and the new columns."""
        return with_added(self.table.frame, self.added)[0]

    @property
    def names(self) -> dict[str, str]:
        """What each new column is called, since none may overwrite an input column."""
        return with_added(self.table.frame.clear(), self.added.clear())[1]

    @property
    def shown(self) -> pl.DataFrame:
        """The first rows, with the new columns leading."""
        new = list(self.names.values())
        return self.predictions.head(ROWS_IN_REPORT).select(*new, *self.table.frame.columns)

    def summary(self) -> str:
        return "\n".join(self.lines)

    def remarks(self) -> list[str]:
        renamed = [
            f"The table already has a column {wanted!r}, so the new one is {name!r}."
            for wanted, name in self.names.items()
            if wanted != name
        ]
        return list(dict.fromkeys([*self.table.notes, *self.notes, *renamed]))

    def overview(self) -> pl.DataFrame:
        chances = [name for name in self.added.columns if name.startswith("probability_")]
        return self.added.drop(chances if len(chances) > 3 else []).head(5)

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_rows": self.added.height,
            **self.details,
            "columns": self.names,
            "rows": self.added.head(ROWS_IN_JSON).to_dicts(),
        }

    def files(self) -> Mapping[str, pl.DataFrame]:
        return {"predictions.csv": self.predictions}
