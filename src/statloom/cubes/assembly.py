"""Make a cube from a long frame: the one way in, for every format.

>>> cube = assemble(pl.DataFrame({"area": ["NA", "NA"], "period": "2020", "value": [1.5, 1.5]}))
>>> cube.observations.collect().select("area", "period", "value").rows()
[('NA', '2020', 1.5)]
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import polars as pl

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.members import Spellings, plain_member
from statloom.cubes.names import ROLES, dimension_name, is_uri, uri_tail
from statloom.cubes.ordering import Duplicates, Tidy, in_order
from statloom.cubes.period import Period, standard_label
from statloom.cubes.period_labels import read_periods
from statloom.cubes.period_spellings import from_uri, tidy_label
from statloom.errors import Ambiguous, BadOption, Unreadable, listing

__all__ = ["assemble", "dimension_name", "with_period_and_unit"]

_NO_VALUES = "It holds no values: every cell is empty or marked as missing."
_DIGIT = re.compile(r"\d")
_NO_METADATA = Metadata()


def assemble(
    observations: pl.DataFrame | Iterable[pl.DataFrame],
    *,
    id: str = "",
    metadata: Metadata = _NO_METADATA,
    labels: Mapping[str, Mapping[str, str]] | None = None,
    periods: Mapping[str, Period] | None = None,
    understood: Mapping[str, str] | None = None,
    notes: Iterable[str] = (),
    scratch: Path | None = None,
    year_start: int | None = None,
    context: str = "",
) -> Cube:
    """A cube whose dimensions are the columns not named after a role.

    Period cells are labels or URIs; `periods` gives the intervals that the file itself states.
    Several frames that together outgrow memory are sorted in `scratch`. `notes` is read last,
    so a reader may add to it while it yields frames.
    """
    parts = iter([observations] if isinstance(observations, pl.DataFrame) else observations)
    if (first := next(parts, None)) is None:
        raise Unreadable(_NO_VALUES)
    dimensions = [name for name in first.columns if name not in ROLES]
    labels = dict(labels or {})
    times = _Times(labels.pop("period", {}), periods or {})
    # A publisher who names its codes means each of them, whatever their case.
    spellings = {
        n: Spellings() for n in ("measure", "unit", *dimensions, "area") if n not in labels
    }
    areas = _Areas(spellings.get("area"))
    keys: dict[str, Tidy] = dict.fromkeys(["measure", "unit", *dimensions], plain_member)
    keys |= {"period": times.label, "area": areas.code}
    keys |= {name: each.member for name, each in spellings.items() if name != "area"}
    filled = (_filled(part, keys) for part in chain([first], parts))
    frame, duplicates = in_order(filled, keys, scratch)
    remarks = _judge(duplicates)
    if merged := [f"{a!r} as {b!r}" for each in spellings.values() for a, b in each.merged.items()]:
        remarks.append(
            f"Members that differ only in case or spacing were read as one: {listing(merged, 3)}."
        )
    present = pl.col("value").is_not_null() | pl.col("category").is_not_null()
    if not duplicates.rows or frame.filter(present).head(1).collect().is_empty():
        raise Unreadable(_NO_VALUES)

    context = " ".join([context, metadata.title or "", *dimensions])
    reading = read_periods(times.cells, times.cells, context=context, year_start=year_start)
    intervals = reading.periods | times.stated
    if unread := [label for label in reading.unread if label not in intervals]:
        # Rows such as "Total" among the years are kept, but cannot pass for a period.
        dimensions.append(dimension_name("time", dimensions))
        odd = pl.col("period").is_in(unread)
        frame = frame.with_columns(
            pl.when(odd).then("period").alias(dimensions[-1]), period=pl.when(~odd).then("period")
        )
        remarks.append(
            f"These are not periods that Statloom knows, so they are kept in the dimension "
            f"{dimensions[-1]!r}: {listing(unread, 5)}."
        )
    if "area" in labels:
        labels["area"] = {areas.known(cell): name for cell, name in labels["area"].items()}
    return Cube(
        id=id,
        observations=frame.select(*ROLES[:2], *dimensions, *ROLES[2:]),
        dimensions=tuple(dimensions),
        periods=dict(sorted(intervals.items(), key=lambda item: item[1])),
        metadata=metadata,
        labels={
            column: {plain_member(code): name for code, name in names.items()}
            for column, names in labels.items()
            if names
        },
        understood=dict(understood or {}),
        notes=tuple(dict.fromkeys([*notes, *(() if times.stated else reading.notes), *remarks])),
    )


def with_period_and_unit(
    cube: Cube, period: str | None, unit: str | None, year_start: int | None = None
) -> Cube:
    """The cube with the user's period if it has none, and unit unless it has several."""
    if period is not None:
        reading = read_periods([tidy_label(period)], year_start=year_start)
        if reading.unread:
            raise BadOption(
                f"--period {period!r} is not a period. Write it like 2016, 2015/16, 2016-Q3, "
                "2016-07 or 2014-2016."
            )
        if not cube.periods:
            cube = _fixed(cube, "period", *reading.periods)
            cube = _noted(replace(cube, periods=reading.periods), *reading.notes)
        elif cube.periods.keys() != reading.periods.keys():
            cube = _noted(cube, f"It states its own periods, so --period {period} was not used.")
    if unit is not None:
        units = cube.observations.select(pl.col("unit").unique()).collect(engine="streaming")
        if units.height == 1:
            cube = _fixed(cube, "unit", unit)
        elif units["unit"].has_nulls() and unit not in units["unit"]:
            cube = replace(
                cube, observations=cube.observations.with_columns(pl.col("unit").fill_null(unit))
            )
        else:
            cube = _noted(cube, f"It states several units, so --unit {unit} was not used.")
    return cube


def _fixed(cube: Cube, role: str, member: str) -> Cube:
    return replace(
        cube,
        observations=cube.observations.with_columns(pl.lit(member).alias(role)),
        understood={**cube.understood, role: f"{member}, from --{role}"},
    )


def _noted(cube: Cube, *notes: str) -> Cube:
    return replace(cube, notes=(*cube.notes, *notes))


def _filled(part: pl.DataFrame, keys: Iterable[str]) -> pl.DataFrame:
    """The part with every column that a cube has, and without rows that say nothing."""

    def column(name: str, kind: type[pl.DataType] = pl.String) -> pl.Expr:
        return (pl.col(name) if name in part.columns else pl.lit(None)).cast(kind).alias(name)

    value = column("value", pl.Float64)
    texts = [column(name).str.strip_chars() for name in ("category", "flag")]
    part = part.with_columns(
        *map(column, keys),
        pl.when(value.is_finite()).then(value),
        *(pl.when(text != "").then(text) for text in texts),
    )
    says_something = pl.any_horizontal(pl.col("value", "category", "flag").is_not_null())
    return part.filter(says_something).select(*keys, "value", "category", "flag")


def _judge(found: Duplicates) -> list[str]:
    examples = "; ".join(found.examples)
    if found.conflicting_rows * 2 > found.rows:
        raise Ambiguous(
            f"Most rows share their area, period and dimensions with a row that has another "
            f"value ({examples}). If a column tells them apart, name it with --dimension. If "
            "these are individual records and not statistics, use fit or cluster on the table."
        )
    notes = []
    if found.conflicting_cells:
        notes.append(
            f"Conflicting duplicates: {found.conflicting_cells:,} of its cells came with more "
            f"than one value ({examples}). They are kept as missing, with the flag 'conflict'."
        )
    if found.repeats:
        notes.append(f"Rows that only repeat another were kept once: {found.repeats:,}.")
    return notes


@dataclass
class _Areas:
    """Cuts area URIs down to codes, unless two of them end in the same way."""

    names: Spellings | None
    owners: dict[str, str] = field(default_factory=dict)

    def code(self, cell: str) -> str:
        cell = plain_member(cell)
        if not is_uri(cell):
            return self.names.member(cell) if self.names and not _DIGIT.search(cell) else cell
        code = uri_tail(cell)
        return code if self.owners.setdefault(code, cell) == cell else cell

    def known(self, cell: str) -> str:
        code = uri_tail(cell.strip())
        return code if self.owners.get(code, cell) == cell or not is_uri(cell) else cell


@dataclass
class _Times:
    """Gives each period cell its label, and never one label to two different intervals."""

    published: Mapping[str, str]
    given: Mapping[str, Period]
    cells: dict[str, str] = field(default_factory=dict)
    stated: dict[str, Period] = field(default_factory=dict)

    def label(self, raw: str) -> str | None:
        cell = tidy_label(raw)
        interval = self.given.get(raw) or from_uri(cell)
        for label in self._candidates(raw, cell, interval):
            owner = self.cells.setdefault(label, cell)
            other = self.stated.get(label) or from_uri(owner)
            if owner == cell or (interval and other and _same_days(interval, other)):
                if raw in self.given:
                    self.stated[label] = replace(self.given[raw], label=label)
                return label
        return None

    def _candidates(self, raw: str, cell: str, interval: Period | None) -> Sequence[str]:
        published = tidy_label(self.published.get(raw, ""))
        if interval:
            # The URI of a year or a quarter ends in its label; that of an interval does not.
            tail = uri_tail(cell) if is_uri(cell) and uri_tail(cell)[:4].isdecimal() else ""
            own = published or interval.label or tidy_label(tail) or standard_label(interval)
            return own, f"{interval.start}/{interval.end}"
        code = uri_tail(cell)
        # A code that is no period, such as "0" or "t1", may have a label that is one.
        named = published if published and read_periods([code]).unread else ""
        return [label for label in (named, code, cell) if label]


def _same_days(one: Period, other: Period) -> bool:
    return (one.start, one.end) == (other.start, other.end)
