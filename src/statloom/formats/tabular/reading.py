"""Read a table's file as cubes: one for a text file or Parquet, one for each sheet of data."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from statloom.cubes.cube import Cube
from statloom.cubes.names import file_stem
from statloom.errors import Cancelled, StatloomError, Unreadable, listing
from statloom.formats import roles
from statloom.formats.code_lists import with_standard_names
from statloom.formats.source import ReadOptions, Skipped
from statloom.formats.tables import Grid, read_grids, read_table
from statloom.formats.tabular.blocks import tables_in
from statloom.formats.tabular.descriptions import describe_measures
from statloom.formats.tabular.eurostat import eurostat_plan
from statloom.formats.tabular.exported import exported_plan
from statloom.formats.tabular.heading import sheet_of
from statloom.formats.tabular.large import scanned_sheet
from statloom.formats.tabular.layout import plan_for
from statloom.formats.tabular.portal_slice import slice_plan
from statloom.formats.tabular.sdmx_csv import is_sdmx, sdmx_csv_cube
from statloom.formats.tabular.sheet import Sheet
from statloom.formats.tabular.titles import licence_in, read_titles
from statloom.values.digits import looks_like_number

# A sheet with no areas and under this share of the largest one's cells holds workings.
_WORKINGS = 0.01


def read_file(
    path: Path, options: ReadOptions, companions: Sequence[Path] = ()
) -> Iterator[Cube | Skipped]:
    described = [grid for other in companions for grid in _grids_or_none(other)]
    if sheet := scanned_sheet(path, options):
        yield _cube(sheet, options, described)
        return
    if file_stem(path) != path.name and {".parquet", ".pq"} & set(map(str.lower, path.suffixes)):
        yield read_frame(path, options, (file_stem(path),))
        return
    grids = read_grids(path, **options.writing)
    if grids[0].name:
        yield from _workbook(path, grids, options, described)
    else:
        yield from _cubes(path, _keyed(grids), options, described)


def read_frame(frame: Any, options: ReadOptions, names: tuple[str, ...] = ()) -> Cube:
    table = read_table(frame, **options.writing)
    return _cube(Sheet(table.flat(), names=("", *names)), options, ())


def _grid_cube(grid: Grid, options: ReadOptions, described: Sequence[Grid]) -> Cube:
    if plan := slice_plan(grid):
        return plan.cube(options)
    return _cube(sheet_of(grid), options, described)


def _cube(sheet: Sheet, options: ReadOptions, described: Sequence[Grid]) -> Cube:
    if sheet.table.frame.is_empty():
        raise Unreadable("It has a header but no rows.")
    if is_sdmx(sheet) and not options.names_columns(besides=("area", "period")):
        return with_standard_names(sdmx_csv_cube(sheet, options))
    if plan := eurostat_plan(sheet, options):
        return with_standard_names(plan.cube(options))
    plan = None if options.names_columns() else exported_plan(sheet)
    if plan is None:
        plan = plan_for(sheet, options)
        read_titles(plan, seek_period=not options.period and not options.period_column)
        describe_measures(plan, described)
    return plan.cube(options)


def _workbook(
    path: Path, grids: list[Grid], options: ReadOptions, described: list[Grid]
) -> Iterator[Cube | Skipped]:
    data = [grid for grid in grids if len(grids) == 1 or _holds_numbers(grid)]
    largest = max(map(_size, data), default=0)
    data = [grid for grid in data if _size(grid) >= _WORKINGS * largest or _has_areas(grid)]
    others = [grid for grid in grids if grid.name not in {each.name for each in data}]
    licence = licence_in([" ".join(row) for grid in others for row in grid.head()])
    tables = _keyed(data)
    notes: tuple[str, ...] = ()
    if options.sheet:
        name = read_grids(path, sheet=options.sheet)[0].name
        chosen = next(grid for grid in grids if grid.name == name)
        tables = {key: grid for key, grid in tables.items() if grid.name == chosen.name}
        tables = tables or {chosen.name: chosen}
    elif not tables:
        names = listing(grid.name for grid in grids)
        raise Unreadable(f"None of its sheets holds a table of numbers: {names}.")
    elif unread := [grid.name for grid in others if _size(grid)]:
        notes = (f"These sheets were not read as data (--sheet reads one): {listing(unread)}.",)
    for found in _cubes(path, tables, options, others + described):
        if isinstance(found, Cube):
            metadata = replace(found.metadata, licence=found.metadata.licence or licence)
            found, notes = replace(found, metadata=metadata, notes=found.notes + notes), ()
        yield found


def _keyed(grids: list[Grid]) -> dict[str, Grid]:
    """Each table by its sheet's name and its number there, as far as those are needed."""
    keyed = {}
    for grid in grids:
        name, tables = grid.name if len(grids) > 1 else "", tables_in(grid)
        for number, table in enumerate(tables, 1):
            keyed[f"{name} {number}".strip() if len(tables) > 1 else name] = table
    return keyed


def _cubes(
    path: Path, tables: dict[str, Grid], options: ReadOptions, described: list[Grid]
) -> Iterator[Cube | Skipped]:
    for key, grid in tables.items():
        try:
            cube = _grid_cube(grid, options, described)
        except StatloomError as error:
            if len(tables) == 1 or isinstance(error, Cancelled):
                raise
            yield Skipped(f"{path}, table {key!r}", str(error))
        else:
            sheet = {"sheet": grid.name} if grid.name else {}
            yield replace(cube, id=key, understood=sheet | dict(cube.understood))


def _size(grid: Grid) -> int:
    return sum(column.count() for column in grid.cells)


def _has_areas(grid: Grid) -> bool:
    with suppress(StatloomError):
        return plan_for(sheet_of(grid), ReadOptions()).has("area")
    return False


def _holds_numbers(grid: Grid) -> bool:
    said = roles.words(grid.name)
    if grid.hidden or (len(said) <= 3 and roles.has_word(grid.name, "descriptions", "sheet_words")):
        return False
    cells = [cell for row in grid.head() for cell in row[:200] if cell]
    numbers = sum(map(looks_like_number, cells))
    return grid.cells.width > 1 and numbers >= max(0.1 * len(cells), 1)


def _grids_or_none(path: Path) -> list[Grid]:
    with suppress(StatloomError):
        return read_grids(path)
    return []
