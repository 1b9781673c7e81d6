"""Read the cubes in tables that a CSV on the Web file describes."""

from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import urljoin

import polars as pl

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.names import file_stem
from statloom.formats.csvw.cells import read_cells
from statloom.formats.csvw.metadata import KIND, Description, Table
from statloom.formats.csvw.triples import common_triples, table_triples
from statloom.formats.documents import malformed
from statloom.formats.rdf.cubes import read_cubes
from statloom.formats.rdf.descriptions import dataset_metadata
from statloom.formats.rdf.graph import BASE, Graph
from statloom.formats.source import ReadOptions, Skipped


def read(description: Description, options: ReadOptions) -> Iterator[Cube | Skipped]:
    name = description.path.name
    with malformed(name, KIND):
        common = common_triples(description)
        subject = description.document.get("@id") or description.tables[0].url
        credits = dataset_metadata(Graph([common]), urljoin(BASE, subject))
        tables = [(table, *read_cells(table, options)) for table in description.tables]
        triples = [common]
        for table, cells, _ in tables if description.is_cube else ():
            triples += table_triples(table, cells)
    if description.is_cube:
        notes = [note for _, _, own in tables for note in own]
        for found in read_cubes(Graph(triples), name, options, KIND):
            yield _credited(found, credits, notes) if isinstance(found, Cube) else found
        return
    from statloom.formats.dispatch import read_frame

    # Without the Data Cube vocabulary these are ordinary tables, whose roles must be worked out.
    for table, cells, own in tables:
        if not table.suppressed:
            cube = read_frame(_titled(cells, table), options)
            yield _credited(replace(cube, id=file_stem(table.path)), credits, list(own))


def _titled(cells: pl.DataFrame, table: Table) -> pl.DataFrame:
    shown = [column for column in table.columns if not column.virtual and not column.suppressed]
    titles = [(*column.titles, column.name)[0] for column in shown]
    names = titles if len(set(titles)) == len(titles) else [column.name for column in shown]
    if not shown:
        return cells
    return pl.DataFrame([cells[c.name].alias(name) for c, name in zip(shown, names, strict=True)])


def _credited(cube: Cube, credits: Metadata, notes: list[str]) -> Cube:
    stated = {name: value for name, value in vars(cube.metadata).items() if value}
    return replace(cube, metadata=replace(credits, **stated), notes=(*notes, *cube.notes))
