"""Read SDMX-JSON data messages, versions 1 and 2, flat or in series."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import polars as pl

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.period import Period
from statloom.errors import Unreadable
from statloom.formats.documents import malformed, plain, read_json
from statloom.formats.sdmx.observations import (
    VALUE,
    Definition,
    kept_attributes,
    sdmx_cube,
    with_group_attributes,
)
from statloom.formats.source import ReadOptions

KIND = "SDMX-JSON"
_LEVELS = ("dataSet", "series", "observation")

Json = Mapping[str, Any]


def read(path: Path, options: ReadOptions) -> Iterator[Cube]:
    with malformed(path.name, KIND):
        message = read_json(path)
        # Codes below 100 only inform.
        if errors := [e for e in message.get("errors") or [] if int(e.get("code", 100)) >= 100]:
            said = plain(errors[0].get("detail") or errors[0].get("title"))
            raise Unreadable(f"{path.name} reports an error ({said}). Download it again.")
        data = message.get("data") or message
        structures = data.get("structures") or [data["structure"]]
        sender = (message.get("meta") or message.get("header") or {}).get("sender") or {}
        found = []
        for number, structure in enumerate(structures):
            own = [each for each in data["dataSets"] if int(each.get("structure") or 0) == number]
            kept = [each for each in own if each.get("action") != "Delete"]
            definition = _definition(structure, sender)
            if frames := [_frame(each, structure, definition) for each in kept]:
                found.append((pl.concat(frames, how="diagonal"), definition, len(own) - len(kept)))
    if not found:
        raise Unreadable(f"{path.name} holds no observations. Ask for a wider selection.")
    for number, (frame, definition, deleted) in enumerate(found, start=1):
        notes = ["Observations that the message deletes were left out."] if deleted else []
        yield sdmx_cube(frame, definition, options, kind=KIND, key=str(number), notes=notes)


def _words(holder: Json, member: str = "name") -> str | None:
    given = holder.get(f"{member}s") or holder.get(member)
    if isinstance(given, dict):
        given = given.get("en") or next(iter(given.values()), None)
    return plain(given)


def _at(structure: Json, kind: str, level: str) -> list[Json]:
    by_level = structure.get(kind) or {}
    return by_level.get(level) or by_level.get(level.lower()) or []


def _code(value: Any) -> str | None:
    if isinstance(value, dict):
        return plain(value.get("id", value.get("value"))) or _words(value)
    return plain(value)


def _definition(structure: Json, sender: Json) -> Definition:
    dimensions = [each for level in _LEVELS for each in _at(structure, "dimensions", level)]
    dimensions.sort(key=lambda each: float(each.get("keyPosition", "inf")))
    attributes = [each for level in _LEVELS for each in _at(structure, "attributes", level)]
    measures = _at(structure, "measures", "observation")
    everything = [*dimensions, *attributes, *measures]
    timed = [each for each in dimensions if _is_time(each)][:1]
    return Definition(
        dimensions=[each["id"] for each in dimensions],
        measures=[each["id"] for each in measures] or [VALUE],
        time=next((each["id"] for each in timed), None),
        periods={code: p for each in timed for code, p in _periods(each).items()},
        titles={each["id"]: _words(each) or each["id"] for each in everything},
        labels={each["id"]: _labels(each) for each in everything},
        metadata=Metadata(
            title=_words(structure),
            description=_words(structure, "description"),
            publisher=_words(sender) or plain(sender.get("id")),
        ),
    )


def _is_time(dimension: Json) -> bool:
    return any("TIME_PERIOD" in str(dimension.get(member)) for member in ("id", "role", "roles"))


def _labels(component: Json) -> dict[str, str]:
    values = (each for each in component.get("values") or [] if isinstance(each, dict))
    return {code: name for each in values if (code := _code(each)) and (name := _words(each))}


def _frame(dataset: Json, structure: Json, definition: Definition) -> pl.DataFrame:
    """A text column for each dimension and measure, and each attribute that a cube keeps."""
    series = dataset.get("series") or {"": {**dataset, "attributes": []}}
    held = [each.get("observations") or {} for each in series.values()]
    owner = pl.Series([n for n, each in enumerate(held) for _ in each], dtype=pl.UInt32)
    cells = [cell for each in held for cell in each.values()]
    one = pl.zeros(len(cells), dtype=pl.UInt32, eager=True)
    measures = _at(structure, "measures", "observation") or [{"id": VALUE}]
    columns = [_column(each, cells, place) for place, each in enumerate(measures)]
    observation_keys = [key for each in held for key in each]
    observation_dimensions = _at(structure, "dimensions", "observation")
    series_dimensions = _at(structure, "dimensions", "series")
    if dataset.get("series"):
        columns += [each.gather(owner) for each in _keyed(series_dimensions, list(series))]
    else:
        observation_dimensions = series_dimensions + observation_dimensions
    columns += _keyed(observation_dimensions, observation_keys)
    columns += [
        _column(each, [[0]], 0).gather(one) for each in _at(structure, "dimensions", "dataSet")
    ]
    for level, arrays, offset, rows in (
        ("dataSet", [dataset.get("attributes") or []], 0, one),
        ("series", [each.get("attributes") or [] for each in series.values()], 0, owner),
        ("observation", cells, len(measures), None),
    ):
        for place, each in enumerate(_at(structure, "attributes", level), start=offset):
            if kept_attributes({each["id"]} - {column.name for column in columns}):
                column = _column(each, arrays, place)
                columns.append(column if rows is None else column.gather(rows))
    if len({column.name for column in columns}) < len(columns):
        raise ValueError("two of its components have the same id")
    groups = list(_groups(dataset, structure))
    return with_group_attributes(pl.DataFrame(columns), groups, definition.dimensions or [])


def _column(component: Json, arrays: Sequence[Sequence[Any]], place: int) -> pl.Series:
    """One place of each array: an index into the component's values, or the value itself."""
    given: list[Any] = [array[place] if place < len(array) else None for array in arrays]
    if codes := dict(enumerate(map(_code, component.get("values") or []))):
        texts = [codes[int(each)] if _is_index(each) else _code(each) for each in given]
    else:
        texts = [None if each is None else str(each) for each in given]
    column = pl.Series(component["id"], texts, dtype=pl.String)
    default = plain(component.get("default"))
    return column if default is None else column.fill_null(default)


def _is_index(given: Any) -> bool:
    return isinstance(given, int | float) or (isinstance(given, str) and given.isdecimal())


def _periods(dimension: Json) -> dict[str, Period]:
    """The days that the message gives each period, which also settle its years' first month."""
    periods = {}
    for each in dimension["values"]:
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            start, end = (datetime.fromisoformat(each[side]) for side in ("start", "end"))
            # Some services give local midnight in UTC, which falls on the day before.
            days = [(moment + timedelta(hours=12)).date() for moment in (start, end)]
            last = end.date() if len(each["end"]) == 10 else days[1] - timedelta(days=1)
            if days[0] <= last:
                periods[str(each["id"])] = Period(days[0], last, str(each["id"]))
    return periods


def _keyed(dimensions: Sequence[Json], keys: list[str]) -> list[pl.Series]:
    """The members that keys such as "0:4:1" stand for."""
    parts = pl.Series(keys, dtype=pl.String).str.split(":")
    if dimensions and (parts.list.len() != len(dimensions)).any():
        raise ValueError(f"a key does not have its {len(dimensions)} parts")
    columns = []
    for place, each in enumerate(dimensions):
        codes = pl.Series(each["id"], [_code(value) for value in each["values"]], dtype=pl.String)
        index = parts.list.get(place).cast(pl.UInt32, strict=False)
        if index.null_count() or (index >= len(codes)).any():
            raise ValueError(f"a key names a member that {each['id']} does not have")
        columns.append(codes.gather(index))
    return columns


def _groups(dataset: Json, structure: Json) -> Iterator[dict[str, Any]]:
    dimensions = [each for level in _LEVELS for each in _at(structure, "dimensions", level)]
    attributes = _at(structure, "attributes", "dimensionGroup")
    for key, given in (dataset.get("dimensionGroupAttributes") or {}).items():
        row = {
            each["id"]: _column(each, [given], place)[0]
            for place, each in enumerate(attributes)
            if kept_attributes([each["id"]])
        }
        if row := {name: value for name, value in row.items() if value}:
            parts = zip(dimensions, key.split(":"), strict=True)
            yield row | {d["id"]: _code(d["values"][int(part)]) for d, part in parts if part}
