"""SDMX-CSV 1 and 2, with codes, with names beside them, or with both in one cell."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from statloom.cubes.assembly import assemble
from statloom.cubes.cube import Cube, Metadata
from statloom.errors import Unreadable
from statloom.formats.observed import respelled_numbers, ungrouped_years
from statloom.formats.sdmx.observations import (
    TIME,
    VALUE,
    Definition,
    has_partial_key,
    likely_dimensions,
    matching,
    sdmx_cube,
)
from statloom.formats.source import ReadOptions
from statloom.formats.tables.survey import few_rows
from statloom.formats.tabular.sheet import Sheet
from statloom.values import Notation

_ROWS_AT_A_TIME = 500_000
_ABOUT_THE_MESSAGE = (
    *("DATAFLOW", "STRUCTURE", "STRUCTURE_ID", "STRUCTURE_NAME", "ACTION", "LAST UPDATE"),
    *("SERIES_KEY", "OBS_KEY", "KEY"),
)


def is_sdmx(sheet: Sheet) -> bool:
    codes = {_code(name).upper() for name in sheet.table.frame.columns}
    return len(codes & {VALUE, TIME, "DATAFLOW", "STRUCTURE_ID"}) > 1


def sdmx_csv_cube(sheet: Sheet, options: ReadOptions) -> Cube:
    columns = [sheet.text(name) for name in sheet.table.frame.columns]
    notation = sheet.table.notation
    head, definition, notes = _message(sheet.table.frame.select(columns), notation)
    if sheet.lazy is None:
        notes[:0] = sheet.table.notes
        return sdmx_cube(head, definition, options, kind="SDMX-CSV", notes=notes)
    pieces: list[Cube] = []
    labels: dict[str, dict[str, str]] = {}
    notes = []
    # Rows of attributes serve the observations of every batch.
    shared = sheet.table.frame.select(columns).clear()
    if {TIME, *definition.measures} <= set(shared.columns):
        rows = few_rows(sheet.frame.select(columns), has_partial_key(definition.measures))
        shared = rows.collect(engine="streaming")

    def parts() -> Iterator[pl.DataFrame]:
        for batch in sheet.batches(columns, _ROWS_AT_A_TIME):
            options.progress(f"Reading {sheet.table.name}", len(pieces), None)
            frame, own, remarks = _message(pl.concat([batch, shared]), notation, definition)
            if not any(frame[name].count() for name in own.measures):
                continue
            piece = sdmx_cube(frame, own, options, kind="SDMX-CSV", notes=remarks)
            if pieces and piece.dimensions != pieces[0].dimensions:
                raise Unreadable("Its dimensions change part way through. Add each part alone.")
            for column, names in piece.labels.items():
                labels.setdefault(column, {}).update(names)
            notes.extend(piece.notes)
            pieces.append(replace(piece, observations=pl.LazyFrame()))
            yield piece.observations.collect()

    whole = assemble(parts(), notes=notes, scratch=options.scratch, year_start=options.year_start)
    return replace(
        whole, metadata=pieces[0].metadata, understood=pieces[0].understood, labels=labels
    )


def _message(
    frame: pl.DataFrame, notation: Notation, earlier: Definition | None = None
) -> tuple[pl.DataFrame, Definition, list[str]]:
    """The components' codes, what the file says about them, and notes for the user."""
    about = {
        _code(name).upper(): frame.drop_in_place(name)
        for name in frame.columns
        if _code(name).upper() in _ABOUT_THE_MESSAGE
    }
    notes = []
    if "ACTION" in about and (deleted := about["ACTION"].eq_missing("D")).any():
        frame = frame.filter(~deleted)
        notes.append(f"{deleted.sum():,} rows delete observations, and were left out.")
    flows = about.get("STRUCTURE_ID", about.get("DATAFLOW", pl.Series(dtype=pl.String)))
    flow, _, title = str(flows.drop_nulls().first() or "").partition(": ")
    if "STRUCTURE_NAME" in about:
        title = str(about["STRUCTURE_NAME"].drop_nulls().first() or "")
        frame, titles, labels = _names_beside(frame)
    else:
        frame, titles, labels = _names_within(frame)
    frame = frame.rename(lambda name: name.upper() if name.upper() in (VALUE, TIME) else name)
    measures = earlier.measures if earlier else _measures(frame)
    if not measures:
        raise Unreadable(
            f"It has no {VALUE} or other column of values, or its columns of codes and names do "
            "not pair up. Download it again."
        )
    frame = frame.with_columns(respelled_numbers(frame[name], notation) for name in measures)
    if TIME in frame.columns:
        frame = frame.with_columns(ungrouped_years(frame[TIME]))
    if flows.n_unique() > 1 and flows.len() == frame.height:
        frame.insert_column(0, flows.rename("dataflow"))
    agency = flow.partition(":")[0] if ":" in flow else None
    metadata = Metadata(title or None, publisher=agency, dataset=flow or None)
    if earlier and ("dataflow" in frame.columns or flow != (earlier.metadata.dataset or "")):
        raise Unreadable("It holds several dataflows, and is too large for that. Split it.")
    dimensions = earlier.dimensions if earlier else _dimensions(frame, measures)
    definition = Definition(dimensions, measures, titles=titles, labels=labels, metadata=metadata)
    return frame, definition, notes


def _code(header: str) -> str:
    """The id in headers such as "REF_AREA: Reference area" and "STRUCTURE[;]"."""
    return header.partition(":")[0].partition("[")[0].strip()


Named = tuple[pl.DataFrame, dict[str, str], dict[str, dict[str, str]]]


def _names_beside(frame: pl.DataFrame) -> Named:
    titles = dict(zip(frame.columns[::2], frame.columns[1::2], strict=False))
    labels = {
        code: dict(sorted(frame.select(code, name).drop_nulls().unique().rows()))
        for code, name in titles.items()
        if code != VALUE
    }
    return frame.drop(titles.values()), titles, labels


def _names_within(frame: pl.DataFrame) -> Named:
    titles, labels = {}, {}
    for header in frame.columns:
        code, _, title = (part.strip() for part in header.partition(":"))
        if not title or code in frame.columns:
            continue
        titles[code] = title
        cells = frame[header].drop_nulls().unique().sort()
        if code.upper() != VALUE and cells.str.contains(r"^[\w@$.-]+: ").any():
            labels[code] = dict(cell.split(": ", 1) for cell in cells if ": " in cell)
            frame = frame.with_columns(pl.col(header).str.split(": ").list.first())
        frame = frame.rename({header: code})
    return frame, titles, labels


def _measures(frame: pl.DataFrame) -> list[str]:
    """Since SDMX 3 there may be several, under any names. They follow the period."""
    if VALUE in frame.columns or TIME not in frame.columns:
        return [VALUE] if VALUE in frame.columns else []
    after = likely_dimensions(frame.columns[frame.columns.index(TIME) + 1 :])
    is_number = {
        name: frame[name].str.contains(r"^([-+]?[\d.,]+(?i:e[-+]?\d+)?|NaN)$") for name in after
    }
    return [name for name, cells in is_number.items() if cells.sum() > cells.count() / 2]


def _dimensions(frame: pl.DataFrame, measures: Sequence[str]) -> list[str]:
    """Dimensions come before the values. An upload may put one after them, among attributes."""
    frame = frame.filter(~has_partial_key(measures)) if TIME in frame.columns else frame
    first = frame.columns.index(measures[0])
    before = frame.columns[:first]
    after = likely_dimensions([name for name in frame.columns[first:] if name not in measures])
    if not likely_dimensions(before):
        return after
    cut = before.index(TIME) + 1 if TIME in before else first
    dimensions = [name for name in before[:cut] if name not in matching("flags", before)]
    dimensions += likely_dimensions(before[cut:])
    dimensions += [name for name in after if name == TIME]
    dimensions += [] if matching("area", dimensions) else matching("area", after)[:1]
    for name in (name for name in after if name not in dimensions):
        cells = frame.n_unique(dimensions)
        if cells == frame.height:
            break
        if frame.n_unique([*dimensions, name]) > cells:
            dimensions.append(name)
    return dimensions
