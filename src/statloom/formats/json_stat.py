"""Read JSON-stat: version 1 bundles, and version 2 datasets and collections."""

from collections.abc import Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from statloom.cubes.cube import Cube, Metadata
from statloom.errors import StatloomError, Unreadable
from statloom.formats.components import Component, build_cube, scaled_unit
from statloom.formats.dense import member_indexes, members_at
from statloom.formats.documents import check_cells, malformed, plain, read_json
from statloom.formats.observed import observed_values
from statloom.formats.source import ReadOptions, Skipped

KIND = "JSON-stat"
_ROLES = {"geo": "area", "time": "period", "metric": "measure"}


def read(path: Path, options: ReadOptions) -> Iterator[Cube | Skipped]:
    with malformed(path.name, KIND):
        datasets = _datasets(read_json(path))
    if not datasets:
        raise Unreadable(f"{path.name} holds no JSON-stat dataset with values. Download the data.")
    for key, dataset in datasets.items():
        try:
            with malformed(path.name, KIND):
                components, observed = read_cells(dataset, path.name)
                metadata = metadata_of(dataset)
            yield build_cube(components, observed, options, kind=KIND, key=key, metadata=metadata)
        except StatloomError as error:
            if len(datasets) == 1:
                raise
            yield Skipped(f"{path} ({key})", str(error))


def _datasets(document: Any) -> dict[str, Any]:
    if "dimension" in document:
        return {"": document}
    if document.get("class") == "collection":
        named = {str(n): item for n, item in enumerate(document["link"]["item"], start=1)}
    else:
        named = document
    return {key: item for key, item in named.items() if isinstance(item, dict) and "value" in item}


def metadata_of(dataset: Mapping[str, Any]) -> Metadata:
    extension = dataset.get("extension") or {}
    notes = dataset.get("note") or []
    identifier = (extension.get("px") or {}).get("tableid") or extension.get("id")
    return Metadata(
        title=plain(dataset.get("label")),
        description=plain(" ".join(notes) if isinstance(notes, list) else notes),
        publisher=plain(dataset.get("source")),
        licence=plain(extension.get("license") or extension.get("licence")),
        source=plain(dataset.get("href")),
        dataset=plain(identifier),
    )


def dimensions_of(dataset: Mapping[str, Any]) -> list[Component]:
    """The dimensions in order, each with its members as its cells."""
    described = dataset["dimension"]
    # Version 1 keeps these three beside the dimensions.
    layout = dataset if "size" in dataset else described
    declared = layout.get("role") or {}
    roles = {name: role for word, role in _ROLES.items() for name in (declared.get(word) or [])[:1]}
    dimensions = []
    for name in layout["id"]:
        category = described[name]["category"]
        labels = {str(k): str(v).strip() for k, v in (category.get("label") or {}).items()}
        codes = _codes(category.get("index") or list(labels))
        if len(set(codes)) < len(codes):
            raise ValueError(f"{name!r} lists a member twice")
        title = plain(described[name].get("label"))
        cells = pl.Series(codes, dtype=pl.String)
        dimensions.append(Component(name, cells, title, roles.get(name), labels))
    sizes, counted = list(map(int, layout["size"])), [len(each.cells) for each in dimensions]
    # Some publishers misplace or omit a size of 1, which moves no cell.
    if [size for size in sizes if size != 1] != [size for size in counted if size != 1]:
        raise ValueError(f"its sizes are {sizes}, but its dimensions list {counted} members")
    return dimensions


def _codes(index: Any) -> list[str]:
    if not isinstance(index, dict):
        return [str(code) for code in index]
    if sorted(map(int, index.values())) != list(range(len(index))):
        raise ValueError("a dimension's members are not numbered from 0 without gaps")
    return sorted(index, key=lambda code: int(index[code]))


def read_cells(dataset: Mapping[str, Any], name: str) -> tuple[list[Component], pl.DataFrame]:
    """The members of each cell that the dataset gives, and what was observed there."""
    dimensions = dimensions_of(dataset)
    sizes = [len(each.cells) for each in dimensions]
    total, values, status = prod(sizes), dataset["value"], dataset.get("status")
    positions = None
    if isinstance(values, dict):
        # Only the cells that are given cost memory, so a sparse cube may declare many more.
        check_cells(total // 1_000_000, name)
        keys = list(values | status if isinstance(status, dict) else values)
        positions = _positions(keys, total)
        values = [values.get(key) for key in keys]
    else:
        check_cells(total, name)
        if len(values) != total:
            raise ValueError(f"its dimensions make {total:,} cells, but it has {len(values):,}")
    components, unit = [], None
    for each, index in zip(dimensions, member_indexes(sizes, positions), strict=True):
        codes = each.cells.to_list()
        cells = members_at(codes, index)
        components.append(Component(each.name, cells, each.title, each.role, each.labels))
        units = dataset["dimension"][each.name]["category"].get("unit")
        if units and (unit is None or each.role == "measure"):
            unit = members_at([_unit(units.get(code) or {}) for code in codes], index)
    if unit is not None and unit.null_count() < len(unit):
        components.append(Component("unit", unit, role="unit", attribute=True))
    return components, observed_values(_values(values), _flags(status, positions, total))


def _positions(keys: list[str], total: int) -> np.ndarray:
    positions = np.array([int(key) for key in keys], dtype=np.int64)
    if len(keys) and not 0 <= positions.min() <= positions.max() < total:
        raise ValueError(f"it places a value outside its {total:,} cells")
    return positions


def _values(values: list[Any]) -> pl.Series:
    try:
        return pl.Series(values, dtype=pl.Float64)
    except TypeError, OverflowError:
        return _texts(values)


def _texts(values: list[Any]) -> pl.Series:
    return pl.Series([None if each is None else str(each) for each in values], dtype=pl.String)


def _flags(status: Any, positions: np.ndarray | None, total: int) -> pl.Series | None:
    count = total if positions is None else len(positions)
    if not status:
        return None
    if isinstance(status, dict):
        if positions is not None:
            return _texts([status.get(str(position)) for position in positions.tolist()])
        flags = pl.repeat(None, total, dtype=pl.String, eager=True)
        return flags.scatter(_positions(list(status), total), _texts(list(status.values())))
    if isinstance(status, str) or len(status) == 1:
        return _texts([status] if isinstance(status, str) else status).new_from_index(0, count)
    if len(status) != total:
        raise ValueError(f"it has {total:,} cells, but {len(status):,} statuses")
    return _texts(status) if positions is None else _texts(status).gather(positions)


def _unit(unit: Mapping[str, Any]) -> str | None:
    name = plain(unit.get("label") or unit.get("base") or unit.get("symbol"))
    return scaled_unit(name, unit.get("multiplier"))
