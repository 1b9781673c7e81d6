"""Keep lookups and boundaries, each as one Parquet file that describes itself."""

import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from statloom.cubes.geography import Geography, Lookup, LookupColumn
from statloom.errors import Conflict, Unreadable
from statloom.files import check_format, replacing
from statloom.workspace.store import Workspace

FORMAT_VERSION = 1
OUTLINE = "__outline__"
# Each folder, and what one of its files is called.
KINDS = {"lookups": "lookup", "boundaries": "boundaries"}


def put_lookup(
    workspace: Workspace, id: str, columns: Mapping[str, LookupColumn], replace: bool
) -> bool:
    """Store a lookup, and say whether that changed anything."""
    cells = {}
    for number, column in enumerate(columns.values()):
        cells[f"key {number}"] = column.keys
        cells[f"name {number}"] = [column.names.get(key or "") for key in column.keys]
    frame = pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))
    levels = [column.level for column in columns.values()]
    return _put(workspace, "lookups", id, frame, {"levels": levels}, replace)


def put_boundaries(
    workspace: Workspace, id: str, identifiers: pl.DataFrame, outlines: Sequence[Any], replace: bool
) -> bool:
    """Store shapely outlines beside each property that could identify them."""
    import shapely

    stored = pl.Series(OUTLINE, list(shapely.to_wkb(outlines)), pl.Binary)
    return _put(workspace, "boundaries", id, identifiers.with_columns(stored), {}, replace)


def stored_ids(workspace: Workspace, kind: str) -> list[str]:
    return [path.stem for path in _stored(workspace, kind)]


def levels_of(workspace: Workspace, kind: str, id: str) -> dict[str, int]:
    """How many areas a lookup or boundaries have at each level."""
    path = _path(workspace, kind, id)
    if kind == "lookups":
        return {column.level: len(column.distinct) for column in _lookup(path).columns}
    from statloom.formats.lookups import main_level

    areas = _read(path)[1].to_series().drop_nulls().unique().to_list()
    return {main_level(Geography().places(areas)): len(areas)}


def remove(workspace: Workspace, kind: str, id: str) -> None:
    with workspace.lock():
        _path(workspace, kind, id).unlink(missing_ok=True)


def lookup_hashes(workspace: Workspace) -> dict[str, str]:
    """A hash of each lookup's content, which does not depend on how Parquet lays it out."""
    return {
        path.stem: hashlib.sha256(_read(path)[1].write_csv().encode()).hexdigest()
        for path in _stored(workspace, "lookups")
    }


def geography_of(workspace: Workspace, lookups: Collection[str] | None = None) -> Geography:
    paths = [p for p in _stored(workspace, "lookups") if lookups is None or p.stem in lookups]
    return _geography(tuple((path, path.stat().st_mtime_ns) for path in paths))


def boundaries_for(workspace: Workspace, areas: Collection[str]) -> dict[str, Any]:
    """The shapely outline of each area that any stored boundaries know."""
    paths = _stored(workspace, "boundaries")
    if not paths:
        return {}
    import shapely

    geography = geography_of(workspace)
    wanted = {place.key: area for area, place in geography.places(areas).items()}
    matches = []
    for path in paths:
        frame = _read(path)[1]
        by_column = (_rows_by_area(frame[name], wanted, geography) for name in frame.columns[:-1])
        matches.append((max(by_column, key=len), frame[OUTLINE]))
    outlines: dict[str, Any] = {}
    for rows, stored in sorted(matches, key=lambda match: len(match[0])):
        for area, positions in rows.items():
            parts = [shapely.from_wkb(stored[position]) for position in positions]
            outlines[area] = shapely.union_all(shapely.make_valid(parts)) if parts[1:] else parts[0]
    return outlines


def _rows_by_area(
    cells: pl.Series, wanted: Mapping[str, str], geography: Geography
) -> dict[str, list[int]]:
    places = geography.places(cells.drop_nulls().unique().to_list())
    rows: dict[str, list[int]] = {}
    for position, cell in enumerate(cells):
        if cell is not None and places[cell].key in wanted:
            rows.setdefault(wanted[places[cell].key], []).append(position)
    return rows


def _path(workspace: Workspace, kind: str, id: str) -> Path:
    return workspace.root / kind / f"{id}.parquet"


def _stored(workspace: Workspace, kind: str) -> list[Path]:
    return sorted((workspace.root / kind).glob("[!.]*.parquet"))


def _put(
    workspace: Workspace,
    kind: str,
    id: str,
    frame: pl.DataFrame,
    header: dict[str, Any],
    replace: bool,
) -> bool:
    path = _path(workspace, kind, id)
    with workspace.lock():
        # A damaged file is simply written again.
        with suppress(FileNotFoundError, Unreadable):
            if _read(path)[1].equals(frame):
                return False
            if not replace:
                raise Conflict(
                    f"The workspace has different {kind} named {id!r}. Use --id to keep both, or "
                    "--replace to keep the new."
                )
        described = json.dumps({"format_version": FORMAT_VERSION, **header})
        with replacing(path) as scratch:
            frame.write_parquet(scratch, metadata={"statloom": described})
    return True


def _read(path: Path) -> tuple[dict[str, Any], pl.DataFrame]:
    content = path.read_bytes()
    try:
        header = json.loads(pl.read_parquet_metadata(content).get("statloom", "{}"))
        check_format(header, FORMAT_VERSION, str(path))
        return header, pl.read_parquet(content)
    except ValueError, OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException:
        raise Unreadable(
            f"{path} is damaged. Add its source again with `statloom areas add`, or run "
            f"`statloom areas remove {path.stem}`."
        ) from None


@lru_cache(maxsize=4)
def _geography(versions: tuple[tuple[Path, int], ...]) -> Geography:
    return Geography([_lookup(path) for path, _ in versions])


def _lookup(path: Path) -> Lookup:
    header, frame = _read(path)
    columns = []
    for number, level in enumerate(header["levels"]):
        named = frame.select(f"key {number}", f"name {number}").drop_nulls().unique()
        columns.append(LookupColumn(level, frame[f"key {number}"].to_list(), dict(named.rows())))
    return Lookup(path.stem, columns)
