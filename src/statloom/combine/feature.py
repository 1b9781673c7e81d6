"""One column that helps to predict the response, traceable to what was published."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from statloom.combine.conversions import Conversion, Way
from statloom.combine.meaning import Meaning, meaning_of, rank_reading
from statloom.workspace.summaries import Slice, Summary


@dataclass(eq=False)
class Feature:
    summary: Summary
    slice: Slice
    # What it is, without its dataset and period: "Flats, % of total".
    what: str
    values: np.ndarray
    conversion: Conversion | None = None
    # The slice that it was divided by, in words, and that slice's cube.
    divided_by: str | None = None
    denominator: Summary | None = None
    # Set only where two features would otherwise share a name.
    suffix: str = ""

    @property
    def meaning(self) -> Meaning:
        return meaning_of(self.summary, self.slice)

    @property
    def series(self) -> str:
        """The same for each period of one indicator."""
        return (f"{self.summary.id}: {self.what}" if self.what else self.summary.id) + self.suffix

    @property
    def name(self) -> str:
        return f"{self.series}, {self.slice.period}" if self.slice.period else self.series

    @property
    def handed_down(self) -> Conversion | None:
        """How it came from larger areas, if it did."""
        way = self.conversion
        return way if way and way.way is Way.HAND_DOWN else None

    @property
    def rank_reading(self) -> str | None:
        return rank_reading(self.summary, self.slice)

    def to_dict(self) -> dict[str, Any]:
        members = zip(self.summary.columns, self.slice.members, strict=True)
        return {
            "name": self.name,
            "cube": self.summary.id,
            "period": self.slice.period,
            "where": {column: member for column, member in members if member is not None},
            "kind": self.meaning.kind.value,
            "divided_by": self.divided_by,
            "conversion": (self.conversion.describe() or None) if self.conversion else None,
            "n_missing": int(np.isnan(self.values).sum()),
        }
