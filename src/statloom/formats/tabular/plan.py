"""What each column of a sheet is for, and the cube that follows from that."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from statloom.cubes.assembly import assemble
from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.names import ROLES, dimension_name
from statloom.errors import listing
from statloom.formats.source import ReadOptions
from statloom.formats.tabular.melting import ValueColumn, melt
from statloom.formats.tabular.sheet import Sheet

CELLS_AT_A_TIME = 1_000_000
_MOST_CELLS_IN_MEMORY = 6_000_000


@dataclass
class Plan:
    sheet: Sheet
    # For each role or dimension that varies by row, how to get its member, and perhaps its name.
    keys: dict[str, pl.Expr] = field(default_factory=dict)
    names: dict[str, pl.Expr] = field(default_factory=dict)
    values: list[ValueColumn] = field(default_factory=list)
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    metadata: Metadata = field(default_factory=Metadata)
    understood: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # The sheet's columns that have a use, and those of them that tell one row from another.
    used: set[str] = field(default_factory=set)
    identifying: list[str] = field(default_factory=list)
    columns_of: dict[str, list[str]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    @property
    def free(self) -> list[str]:
        return [name for name in self.sheet.columns if name not in self.used]

    def has(self, role: str) -> bool:
        return role in self.keys or any(role in value.fixed for value in self.values)

    def take(self, role: str, *columns: str, member: pl.Expr | None = None) -> None:
        """Give a role, or the name of a dimension, to one column or to several together."""
        self.keys[role] = self.sheet.text(columns[0]) if member is None else member
        self.used.update(columns)
        self.identifying = list(dict.fromkeys([*self.identifying, *columns]))
        self.columns_of[role] = list(columns)
        if role in ROLES:
            self.understood[role] = f"column {' and '.join(map(repr, columns))}"

    def take_dimension(self, column: str, title: str | None = None) -> str:
        name = dimension_name(title or column, self.keys)
        self.take(name, column)
        return name

    def leave_out(self, *columns: str) -> None:
        self.used.update(columns)
        self.left_out += columns

    def name_with(self, role: str, column: str) -> None:
        self.names[role] = self.sheet.text(column)
        self.used.add(column)

    def fix(self, role: str, member: str, where: str) -> None:
        """Give every value the member, unless its own header says otherwise."""
        self.values = [
            replace(v, fixed={**v.fixed, role: v.fixed.get(role, member)}) for v in self.values
        ]
        if role in ROLES:
            self.understood.setdefault(role, f"{member}, from {where}")

    def cube(self, options: ReadOptions) -> Cube:
        sheet = self.sheet
        self.notes[:0] = sheet.table.notes
        if left_out := [name for name in self.left_out if name not in self.identifying]:
            self.understood["left out"] = listing(map(repr, left_out))
        fits = sheet.lazy is None and sheet.height * len(self.values) <= _MOST_CELLS_IN_MEMORY
        cube = assemble(
            self._parts(options),
            metadata=self.metadata,
            labels=self.labels | self._names(),
            understood=self.understood,
            notes=self.notes,
            scratch=None if fits else options.scratch,
            year_start=options.year_start,
            context=" ".join([*sheet.names, *self.identifying]),
        )
        return replace(cube, source_columns=tuple(sheet.table.frame.columns))

    def _parts(self, options: ReadOptions) -> Iterator[pl.DataFrame]:
        sheet = self.sheet
        places = {f"\0{n}": value for n, value in enumerate(self.values)}
        columns = [member.alias(role) for role, member in self.keys.items()]
        columns += [pl.col(value.column).alias(place) for place, value in places.items()]
        columns += [v.flag.alias(place * 2) for place, v in places.items() if v.flag is not None]
        done = 0
        rows = max(CELLS_AT_A_TIME // len(self.values), 1)
        for part in melt(sheet.batches(columns, rows), list(self.keys), places, sheet, self.notes):
            yield part
            if sheet.lazy is not None:
                done += part.height
                options.progress(f"Reading {sheet.table.name}", done, None)

    def _names(self) -> dict[str, dict[str, str]]:
        found = {}
        for role, name in self.names.items():
            pairs = self.sheet.frame.select(code=self.keys[role], name=name).drop_nulls().unique()
            rows = sorted(pairs.collect(engine="streaming").rows())
            found[role] = {code.strip(): text.strip() for code, text in rows if code != text}
        return found
