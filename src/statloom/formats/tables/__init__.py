"""The one table reader, for cubes, users' tables and catalogues."""

from statloom.formats.tables.content import read_bytes
from statloom.formats.tables.encoding import decode
from statloom.formats.tables.grid import Grid
from statloom.formats.tables.reading import TABLE_SUFFIXES, read_grids, read_table, unguarded
from statloom.formats.tables.scanning import scan_table
from statloom.formats.tables.table import Table, with_added

__all__ = [
    "TABLE_SUFFIXES",
    "Grid",
    "Table",
    "decode",
    "read_bytes",
    "read_grids",
    "read_table",
    "scan_table",
    "unguarded",
    "with_added",
]
