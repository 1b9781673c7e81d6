"""A table as it was read, and the rule by which columns are added to it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from unicodedata import normalize

import polars as pl

from statloom.errors import NotFound, choices_hint, listing
from statloom.values.notation import UNSTATED, Notation


@dataclass(frozen=True)
class Table:
    """Rows under a header. Cells of text files and workbooks are text, just as written."""

    frame: pl.DataFrame
    name: str = "the table"
    notation: Notation = UNSTATED
    notes: tuple[str, ...] = ()
    title: tuple[str, ...] = ()
    footnotes: tuple[str, ...] = ()
    source_rows: pl.Series | None = None

    @property
    def rows(self) -> pl.Series:
        """Each row's number as a spreadsheet shows it, or from 1 if the source is no sheet."""
        if self.source_rows is not None:
            return self.source_rows
        return pl.int_range(1, self.frame.height + 1, eager=True).rename("row")

    def find(self, typed: str) -> str | None:
        """The column of that name, whatever its case and spacing."""
        alike = self._loose_names.get(_loose(typed), [])
        return typed if typed in alike else alike[0] if len(alike) == 1 else None

    def flat(self) -> Table:
        """Without lists, structures and bytes, which are neither members nor values."""
        odd = [
            c.name for c in self.frame if c.dtype.is_nested() or c.dtype in (pl.Binary, pl.Object)
        ]
        note = f"Columns that hold neither text nor numbers were left out: {listing(odd)}."
        return replace(self, frame=self.frame.drop(odd), notes=(*self.notes, note)) if odd else self

    @cached_property
    def _loose_names(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self.frame.columns:
            names.setdefault(_loose(name), []).append(name)
        return names

    def column(self, typed: str) -> str:
        if (name := self.find(typed)) is None:
            hint = choices_hint(typed, self.frame.columns)
            raise NotFound(f"There is no column {typed!r} in {self.name}. {hint}")
        return name


def _loose(name: str) -> str:
    return "".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def free_name(wanted: str, taken: set[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name


def column_names(header: Iterable[str | None]) -> list[str]:
    """Names that are filled, distinct, and safe to select by."""
    written = [" ".join((cell or "").replace("\ufeff", "").split()) for cell in header]
    # Polars would take these two forms as patterns that stand for other columns.
    written = [f"({n})" if n == "*" or (n[:1], n[-1:]) == ("^", "$") else n for n in written]
    names, reserved, seen = [], set(written), set()
    for place, name in enumerate(written, 1):
        if not name or name in seen:
            name = free_name(name or f"column_{place}", reserved)
            reserved.add(name)
        seen.add(name)
        names.append(name)
    return names


def with_added(frame: pl.DataFrame, added: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, str]]:
    """The input with further columns, and the names that those took.

    >>> with_added(pl.DataFrame({"cluster": ["x"]}), pl.DataFrame({"cluster": [1]}))[1]
    {'cluster': 'cluster_2'}
    """
    taken, names = set(frame.columns) | set(added.columns), {}
    for wanted in added.columns:
        names[wanted] = free_name(wanted, taken) if wanted in frame.schema else wanted
        taken.add(names[wanted])
    return frame.hstack(added.rename(names)), names
