"""What each slice of a cube covers, worked out once so that matching reads no observations.

A summary is derived from its cube alone, and is made again whenever it is missing.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from statloom.cubes.area_names import fold, names_no_place, shipped_index
from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.period import Period
from statloom.cubes.survey import slice_figures
from statloom.files import write_atomically
from statloom.knowledge import facts
from statloom.workspace.records import CubeRecord
from statloom.workspace.store import Workspace

FILE_NAME = "summary.json"
MOST_KEPT_IN_MEMORY = 1000


class Slice(NamedTuple):
    """One value per area: a cube with everything but the area fixed."""

    period: str | None
    # A member of each of the summary's `columns`.
    members: tuple[str | None, ...]
    # Bit i is set where the summary's i-th area has a value.
    present: int
    lowest: float
    highest: float
    total: float
    whole: bool
    categorical: bool

    @property
    def negative(self) -> bool:
        """Whether it has real values below zero, as far as its lowest tells."""
        return self.lowest < 0 and self.lowest not in facts("measures")["missing"]["sentinels"]


@dataclass(eq=False)
class Summary:
    record: CubeRecord
    _stored: dict[str, Any] = field(repr=False)
    _slices: dict[str | None, list[Slice]] = field(default_factory=dict, repr=False)

    @property
    def id(self) -> str:
        return self.record.id

    @property
    def metadata(self) -> Metadata:
        return self.record.metadata

    @property
    def title(self) -> str:
        return self.metadata.title or self.id

    @property
    def columns(self) -> Sequence[str]:
        """The dimensions, then `measure` and `unit`."""
        return self._stored["columns"]

    @property
    def area_list(self) -> str:
        """The areas, and those named as totals, as one JSON text that is quick to compare."""
        return self._stored["areas"]

    @cached_property
    def area_names(self) -> Mapping[str, str]:
        return json.loads(self._stored["area_names"])

    @cached_property
    def periods(self) -> Mapping[str, Period]:
        return {
            label: Period(date.fromisoformat(start), date.fromisoformat(end), label)
            for label, (start, end) in self._stored["periods"].items()
        }

    @property
    def period_labels(self) -> list[str | None]:
        """The periods that have values; None stands for an unstated one."""
        return [label or None for label in self._stored["slices"]]

    @property
    def member_labels(self) -> Sequence[str]:
        """Every member of any column, by its label."""
        return self._stored["member_labels"]

    def slices(self, period: str | None) -> list[Slice]:
        if period not in self._slices:
            masks = self._masks
            self._slices[period] = [
                Slice(period, tuple(members), masks[mask], *figures)
                for members, mask, *figures in json.loads(self._stored["slices"][period or ""])
            ]
        return self._slices[period]

    def period_of(self, each: Slice) -> Period | None:
        return self.periods.get(each.period or "")

    def all_slices(self) -> list[Slice]:
        return [each for period in self.period_labels for each in self.slices(period)]

    def label(self, column: str, member: str | None) -> str:
        return "" if member is None else self._stored["labels"].get(column, {}).get(member, member)

    @cached_property
    def _masks(self) -> list[int]:
        return [int(mask, 16) for mask in self._stored["masks"]]


_summaries: dict[tuple[Path, str, Metadata], Summary] = {}


def summary_of(
    workspace: Workspace, cube: str | CubeRecord, content: Cube | None = None
) -> Summary:
    """`content` saves reading the cube back, for a caller that has just stored it."""
    record = workspace.record(cube) if isinstance(cube, str) else cube
    path = workspace.derived(record, FILE_NAME)
    key = (path, record.id, record.metadata)
    if key not in _summaries:
        if len(_summaries) >= MOST_KEPT_IN_MEMORY:
            _summaries.clear()
        try:
            stored = json.loads(path.read_bytes())
        except OSError, ValueError:
            stored = _summarise(content or workspace.cube(record))
            with suppress(OSError):  # A read-only workspace can still be studied.
                write_atomically(path, json.dumps(stored))
        _summaries[key] = Summary(record, stored)
    return _summaries[key]


def _summarise(cube: Cube) -> dict[str, Any]:
    columns = [*cube.dimensions, "measure", "unit"]
    # A cube without areas has the one area "".
    area = pl.col("area").fill_null("")
    areas = cube.observations.select(area.unique().sort()).collect(engine="streaming")["area"]
    grouped = slice_figures(cube, areas)
    masks: dict[bytes, int] = {}
    slices: dict[str, list[list[Any]]] = {}
    positions = grouped["area"].explode().to_numpy()
    ends = grouped["area"].list.len().cum_sum()
    start = 0
    keys, figures = grouped.select("period", *columns), grouped["value"].struct.unnest()
    for (period, *members), end, row in zip(keys.rows(), ends, figures.rows(), strict=True):
        present = np.zeros(len(areas), bool)
        present[positions[start:end]] = True
        mask = masks.setdefault(np.packbits(present, bitorder="little").tobytes(), len(masks))
        slices.setdefault(period or "", []).append([members, mask, *row])
        start = end
    # Nested JSON texts are parsed only for the periods and cubes that a request touches.
    return {
        "columns": columns,
        "areas": json.dumps(
            {"areas": areas.to_list(), "totals": _totals(cube.labels.get("area", {}))}
        ),
        "area_names": json.dumps(dict(cube.labels.get("area", {}))),
        "labels": {name: dict(cube.labels[name]) for name in columns if name in cube.labels},
        "member_labels": [
            cube.labels.get(name, {}).get(member, member)
            for name in columns
            for member in grouped[name].drop_nulls().unique().sort()
        ],
        "periods": {k: [p.start.isoformat(), p.end.isoformat()] for k, p in cube.periods.items()},
        "masks": [mask[::-1].hex() for mask in masks],
        "slices": {period: json.dumps(rows) for period, rows in slices.items()},
    }


def _totals(names: Mapping[str, str]) -> list[str]:
    """The codes whose names show them to be totals, such as 00 for "Sweden" among its counties."""
    return sorted(
        code
        for code, name in names.items()
        if names_no_place(name) or (re.fullmatch(r"\D*0+", code) and fold(name) in shipped_index())
    )
