"""Find the levels in a lookup: which columns are codes, and which name them.

`LA_Code` and `LA_Name` are one level. Coordinates, populations and row numbers are no level.
"""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from statloom.cubes.area_codes import AGGREGATE, Place
from statloom.cubes.area_names import looks_like_code
from statloom.cubes.geography import Geography, LookupColumn, is_guessed
from statloom.errors import Unsuitable
from statloom.formats.roles import stem, words
from statloom.values.digits import looks_like_number

ROW_NUMBER = re.compile(r"(f|object ?|gml ?|row ?|global ?|_)id( \d+)?|index|ogc fid|cartodb id")
QUANTITY = re.compile(r".*(pop|easting|northing|\b(lat|lon|long|x|y|weight|year|len|leng)\b).*")


@dataclass(frozen=True)
class LookupReading:
    columns: dict[str, LookupColumn]
    unused: list[str]


def read_lookup(table: pl.DataFrame, name: str) -> LookupReading:
    """The levels in a table of text cells, by the header of each one's code column."""
    table = table.select(pl.all().str.strip_chars().replace("", None))
    distinct = {header: table[header].drop_nulls().unique().to_list() for header in table.columns}
    codes = [h for h, cells in distinct.items() if cells and _holds_codes(h, cells)]
    texts = [h for h, cells in distinct.items() if cells and h not in codes and _holds_names(cells)]
    named: dict[str, str | None] = {}
    for code in codes:
        named[code] = _name_column(table, code, [t for t in texts if t not in named.values()])
    # A well-filled column of names that belongs to no code is a level known by name alone.
    alone = [t for t in texts if t not in named.values() and table[t].count() > table.height / 2]
    named |= {text: text for text in alone}
    columns: dict[str, LookupColumn] = {}
    for header, name_header in named.items():
        column = _level(table, header, name_header, {each.level for each in columns.values()})
        if len(column.distinct) > 1 or header in codes:
            columns[header] = column
    if not columns or (len(columns) == 1 and not next(iter(columns.values())).names):
        raise Unsuitable(
            f"{name} is not a lookup: it needs a column of area codes, and beside it their names "
            "or the areas that they lie in."
        )
    used = {*columns, *(named[header] for header in columns)}
    return LookupReading(columns, [header for header in table.columns if header not in used])


def identifying_columns(properties: pl.DataFrame) -> list[str]:
    """The properties of boundaries that could tell which area each is, codes before names."""
    distinct = {each.name: each.drop_nulls().unique().to_list() for each in properties}
    varied = {h: cells for h, cells in distinct.items() if len(cells) > properties.height / 3}
    codes = [header for header, cells in varied.items() if _holds_codes(header, cells)]
    codes.sort(key=lambda header: (varied[header][0].isdigit(), -len(varied[header])))
    return codes + [h for h, cells in varied.items() if h not in codes and _holds_names(cells)]


def main_level(places: Mapping[str, Place]) -> str:
    return Counter(place.level for place in places.values()).most_common(1)[0][0]


def _is_row_number(header: str) -> bool:
    return bool(ROW_NUMBER.fullmatch(" ".join(words(header)))) or header == "_id"


def _holds_codes(header: str, cells: list[str]) -> bool:
    if _is_row_number(header) or sum(map(looks_like_code, cells)) < 0.9 * len(cells):
        return False
    if all(looks_like_number(cell) for cell in cells):
        whole = all(cell.isdigit() for cell in cells)
        return whole and not QUANTITY.fullmatch(" ".join(words(header)))
    return True


def _holds_names(cells: list[str]) -> bool:
    return sum(looks_like_number(cell) or looks_like_code(cell) for cell in cells) < len(cells) / 2


def _name_column(table: pl.DataFrame, code: str, texts: list[str]) -> str | None:
    """The column with the same stem, else the one that changes just when the code does."""
    same_stem = [
        text for text in texts if stem(text) in (stem(code), stem(code).rstrip("0123456789 "))
    ]
    n_codes = table[code].n_unique()
    in_step = (
        text
        for text in texts
        if table.select(code, text).n_unique() == n_codes
        and table[text].n_unique() >= 0.9 * n_codes
    )
    return same_stem[0] if same_stem else next(in_step, None)


def _level(table: pl.DataFrame, header: str, names: str | None, taken: set[str]) -> LookupColumn:
    cells = table[header].to_list()
    places = Geography().places(set(filter(None, cells)))
    keys = [
        places[cell].key if cell and places[cell].level != AGGREGATE else None for cell in cells
    ]
    level = main_level(places)
    if is_guessed(level) or level in taken:
        level = re.sub(r" (?=\d)", "", stem(header) or header) + " areas"
    elif re.fullmatch(r"\w\d\d areas", level):
        level = f"{stem(header).upper().replace(' ', '')} areas"
    pairs = zip(keys, table[names], strict=True) if names else ()
    return LookupColumn(level, keys, {key: name for key, name in pairs if key and name})
