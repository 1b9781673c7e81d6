"""Read PC-Axis (.px) files, in their main language."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np
import polars as pl

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.period_labels import read_periods
from statloom.errors import Unreadable, listing
from statloom.formats.components import Component, build_cube
from statloom.formats.dense import distinct, member_indexes, members_at
from statloom.formats.documents import check_cells, malformed, plain
from statloom.formats.observed import observed_values
from statloom.formats.source import ReadOptions
from statloom.formats.tables import read_bytes
from statloom.formats.tables.encoding import decode

KIND = "PC-Axis"
_ENTRY = re.compile(
    r'[\s;]*+([A-Za-z][\w-]*+)\s*+(\[[^\]]*+\])?\s*+(\((?:"[^"]*+"|[^")])*+\))?\s*+='
)
_CONTENT = re.compile(r'((?:"[^"]*+"|[^";]++)*+);')
_PIECE = re.compile(r'"([^"]*)"|(,)|([^\s",]+)')
_KEYED_CELL = re.compile(r'"[^"]*"|[^\s",;]+')
_CODE_PAGE = re.compile(
    rb'(?i)CODEPAGE\s*=\s*"((?:windows-|cp)125[0-8]|iso-8859-(?:[1-9]|1[013-6])|big5|gb2312)"'
)
_SEPARATORS = bytes.maketrans(b" \t\r,;\x1a", b"\n" * 6)
_TIME_SCALES = {"A": "{}", "H": "{}-S{}", "Q": "{}-Q{}", "M": "{}-{:0>2}", "W": "{}-W{:0>2}"}
_MOST_CAUTIONS = 12

Keywords = dict[tuple[str, ...], list[str]]


def read(path: Path, options: ReadOptions) -> Iterator[Cube]:
    content = read_bytes(path).removesuffix(b"\x1a")
    declared = _CODE_PAGE.search(content[:4096])
    decoded = decode(content, path.name, options.encoding, declared and declared[1].decode())
    notes = list(decoded.notes)
    with malformed(path.name, KIND):
        keywords, data = _parse(decoded.text.strip("\ufeff\x1a"))
        stub = keywords.get(("STUB",), [])
        names = stub + keywords.get(("HEADING",), [])
        if not names:
            raise KeyError("STUB and HEADING")
        english = keywords.get(("STUB[en]",), []) + keywords.get(("HEADING[en]",), [])
        titles = dict(zip(names, english, strict=True)) if len(english) == len(names) else {}
        variables = [replace(_variable(keywords, name), title=titles.get(name)) for name in names]
        sizes = [len(each.cells) for each in variables]
        check_cells(prod(sizes), path.name)
        if any(key[0] == "KEYS" for key in keywords):
            texts, positions = _keyed_cells(data, keywords, stub, sizes)
            if len(omitted := np.setdiff1d(np.arange(prod(sizes)), positions)):
                texts = texts.extend_constant("0", len(omitted))
                positions = np.concatenate([positions, omitted])
                notes.append(
                    f"The file omits {len(omitted):,} cells. They were read as 0, which is what "
                    "PC-Axis means by a missing row."
                )
        else:
            texts, positions = _all_cells(data, prod(sizes), path.name), None
        if data[-1:] != ";" and not data[-1:].isspace():
            raise ValueError("its data end in the middle of a line, so it may be cut short")
        components = []
        for each, index in zip(variables, member_indexes(sizes, positions), strict=True):
            components.append(replace(each, cells=members_at(each.cells.to_list(), index)))
            if each.role == "measure":
                contents = keywords["VALUES", each.name]
                units = [_first(keywords, ("UNITS", name), ("UNITS",)) for name in contents]
                components.append(_unit(members_at(units, index)))
    if len(components) == len(variables) and (unit := _first(keywords, ("UNITS",))):
        components.append(_unit(members_at([unit], np.zeros(len(texts), dtype=np.uint32))))
    observed = observed_values(texts)
    if dashes := observed["flag"].eq("-").sum():
        notes.append(f'{dashes:,} cells hold "-", which may mean nil. They are kept as missing.')
    notes += _cautions(keywords)
    yield build_cube(
        components, observed, options, kind=KIND, metadata=_metadata(keywords), notes=notes
    )


def _parse(text: str) -> tuple[Keywords, str]:
    """The keywords, each with its language (if not the main one) and arguments, and the data."""
    keywords: Keywords = {}
    position = 0
    while entry := _ENTRY.match(text, position):
        keyword = entry[1].upper()
        if keyword == "DATA":
            return keywords, text[entry.end() :]
        if not (content := _CONTENT.match(text, entry.end())):
            raise ValueError(f"its {keyword} has no end")
        if not entry[2] or keyword in ("STUB", "HEADING"):
            key = keyword + (entry[2] or ""), *_items((entry[3] or "")[1:-1])
            keywords[key] = _items(content[1])
        position = content.end()
    line = text.count("\n", 0, position) + 1
    if not position:
        raise ValueError("it starts with no keyword. If it was saved again, give its --encoding")
    raise ValueError(f"no keyword follows line {line:,}, and DATA has not been reached")


def _items(text: str) -> list[str]:
    """A list's items. Quoted pieces with no comma between them are one long text.

    >>> _items('"a, b" " and c", "d"')
    ['a, b and c', 'd']
    """
    items: list[list[str]] = [[]]
    for quoted, comma, bare in _PIECE.findall(text):
        if comma:
            items.append([])
        else:
            items[-1].append(quoted or bare)
    return ["".join(pieces).strip() for pieces in items if pieces]


def _first(keywords: Keywords, *keys: tuple[str, ...]) -> str | None:
    return next((plain(keywords[key][0]) for key in keys if keywords.get(key)), None)


def _variable(keywords: Keywords, name: str) -> Component:
    """A variable, with its members as its cells."""
    timeval = keywords.get(("TIMEVAL", name))
    dates = _dates(timeval) if timeval else []
    values = keywords.get(("VALUES", name)) or dates
    if not values:
        raise KeyError(f"VALUES for {name}")
    codes = keywords.get(("CODES", name), [])
    codes = codes if len(set(codes)) == len(codes) == len(values) and all(codes) else values
    declared = (_first(keywords, ("VARIABLE-TYPE", name)) or "").lower()
    role = None
    if timeval or declared in ("t", "time"):
        role = "period"
        codes = dates if _explain(dates, values) else values
    elif name == _first(keywords, ("CONTVARIABLE",)):
        role = "measure"
    elif ("MAP", name) in keywords or declared == "g" or declared.startswith(("geo", "region")):
        role = "area"
    codes = distinct(codes)
    labels = dict(zip(codes, values, strict=True)) if codes != values else {}
    return Component(name, pl.Series(codes, dtype=pl.String), role=role, labels=labels)


def _dates(timeval: list[str]) -> list[str]:
    """TIMEVAL's periods in ISO spelling, whether it lists them or gives their range.

    >>> _dates(["TLIST(Q1)", "20044", "20051"]), _dates(["TLIST(H1", "20042-20052)"])
    (['2004-Q4', '2005-Q1'], ['2004-S2', '2005-S1', '2005-S2'])
    """
    scale = timeval[0].upper().removeprefix("TLIST(")[:1]
    listed = ",".join(timeval[1:])
    points = [(int(y), int(n or 1)) for y, n in re.findall(r"(\d{4})[A-Z]?(\d{0,2})", listed)]
    if scale not in _TIME_SCALES:
        return []
    if len(points) == 2 and "-" in listed and scale != "W":
        parts = {"A": 1, "H": 2, "Q": 4, "M": 12}[scale]
        first, last = (year * parts + part - 1 for year, part in points)
        points = [(n // parts, n % parts + 1) for n in range(first, last + 1)]
    return [_TIME_SCALES[scale].format(*point) for point in points]


def _explain(dates: list[str], values: list[str]) -> bool:
    """Whether TIMEVAL is needed, and fits. It cannot express a school year or a window, and
    some files list it in another order than their values."""
    if len(set(dates)) != len(values) or not read_periods(values).unread:
        return False
    years = (re.findall(r"\d{4}", value) for value in values)
    return all(own in ([], [date[:4]]) for own, date in zip(years, dates, strict=True))


def _unit(cells: pl.Series) -> Component:
    return Component("UNITS", cells, role="unit", attribute=True)


def _all_cells(data: str, total: int, name: str) -> pl.Series:
    lines = data.encode().translate(_SEPARATORS)
    cells = pl.read_csv(
        lines + b"\n",
        has_header=False,
        separator="\0",
        quote_char=None,
        schema={"cell": pl.String},
        raise_if_empty=False,
        truncate_ragged_lines=True,
    )["cell"].drop_nulls()
    if len(cells) != total:
        raise Unreadable(
            f"{name} declares {total:,} cells, but its data has {len(cells):,}. "
            "It may be cut short: download it again."
        )
    return cells.str.strip_chars('"')


def _keyed_cells(
    data: str, keywords: Keywords, stub: list[str], sizes: list[int]
) -> tuple[pl.Series, np.ndarray]:
    """The cells of a sparse file, in which each row begins with its stub's members."""
    cells = [cell.strip('"').strip() for cell in _KEYED_CELL.findall(data)]
    across = prod(sizes[len(stub) :])
    width = len(stub) + across
    if len(cells) % width or not data.rstrip().endswith(";"):
        raise ValueError("its last row is incomplete")
    rows: np.ndarray = np.zeros(len(cells) // width, dtype=np.int64)
    for axis, name in enumerate(stub):
        members = keywords[keywords["KEYS", name][0].upper(), name]
        index = {member: n for n, member in enumerate(members[: sizes[axis]])}
        rows = rows * sizes[axis] + [index[member] for member in cells[axis::width]]
    values = [cell for n, cell in enumerate(cells) if n % width >= len(stub)]
    positions = (rows[:, None] * across + np.arange(across if cells else 0)).ravel()
    return pl.Series(values, dtype=pl.String), positions.astype(np.int64)


def _cautions(keywords: Keywords) -> list[str]:
    """The notes on variables, members and cells that the format says must be shown."""
    places: dict[str, list[str]] = {}
    for (keyword, *where), items in keywords.items():
        mandatory = keyword in ("NOTEX", "VALUENOTEX", "CELLNOTEX")
        if mandatory and where and (text := _prose(" ".join(items))):
            place = " ".join(member for member in where if member != "*")
            places.setdefault(text, []).append(place or "every cell")
    notes = [
        f"The publisher notes, of {listing(where, 5)}: {text}" for text, where in places.items()
    ]
    if (more := len(notes) - _MOST_CAUTIONS) > 0:
        notes[_MOST_CAUTIONS:] = [f"Further notes by the publisher are in the file: {more:,}."]
    return notes


def _prose(text: str) -> str | None:
    # "#" is the format's line break.
    return plain(re.sub(r"</?\w[^<>]{0,200}>|#", " ", text))


def _metadata(keywords: Keywords) -> Metadata:
    def words(*names: str) -> str | None:
        return _prose(_first(keywords, *((name,) for name in names)) or "")

    reserved = words("COPYRIGHT")
    return Metadata(
        title=words("TITLE", "DESCRIPTION", "CONTENTS"),
        description=words("NOTEX", "NOTE", "DESCRIPTION"),
        publisher=words("SOURCE"),
        licence="Copyright of the publisher" if reserved and reserved.upper() == "YES" else None,
        source=words("LINK"),
        dataset=words("TABLEID"),
    )
