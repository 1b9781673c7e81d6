"""Turn a log of events, such as listings viewed, into one row for each customer.

A column that never varies within a customer is kept. Otherwise a number gives its mean, a
category the share of each common label and how many labels occur, and a date how long the
customer was active and how long ago that ended.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from statloom.errors import BadOption, Unsuitable
from statloom.formats.tables import Table
from statloom.formats.tables.table import column_names
from statloom.prepare.kinds import ColumnKind, Schema, infer_schema

_MOST_SHARES = 12


@dataclass(frozen=True)
class Rollup:
    """How a log was summed up, so that a later log can be summed up alike."""

    key: str
    schema: Schema
    steady: tuple[str, ...]
    shares: Mapping[str, list[str]]
    target: str | None = None

    @classmethod
    def learn(
        cls, table: Table, column: str, *, target: str | None = None, ignore: Iterable[str] = ()
    ) -> Rollup:
        key = table.column(column)
        target = None if target is None else table.column(target)
        if key == target:
            raise BadOption(f"--one-row-per names {key!r} too. Give it the customer's column.")
        left_out = {key, *map(table.column, ignore)} - {target}
        others = [name for name in table.frame.columns if name not in left_out]
        schema = infer_schema(table, others, keep=[target] if target else [])
        used = schema.select(schema.names("number", "date", "category", "postcode", "text"))
        schema = Schema((ColumnKind(key, "id"), *used.columns))
        events = schema.apply(table).frame.drop_nulls(key)
        if events[key].n_unique() == events.height:
            raise Unsuitable(
                f"No value of {key!r} occurs twice, so the table has one row for each already. "
                "Leave out --one-row-per, or name another column."
            )
        counts = events.group_by(key).agg(pl.all().drop_nulls().n_unique())
        steady = tuple(name for name in used.names() if (counts[name] <= 1).all())
        if target and target not in steady and schema[target].kind != "number":
            example = counts.filter(pl.col(target) > 1)[key].sort()[0]
            raise Unsuitable(
                f"{target!r} differs between the rows of {key} {example!r}, so it cannot be given "
                f"for each {key}. Give each one answer, or leave out --one-row-per."
            )
        shares = {
            name: _common_labels(events[name])
            for name in used.names("category", "postcode")
            if name not in steady
        }
        return cls(key, schema, steady, shares, target)

    def apply(self, table: Table) -> Table:
        """One row for each value of the key, in order of first appearance."""
        absent = self.target if self.target and table.find(self.target) is None else None
        schema = self.schema.select(name for name in self.schema.names() if name != absent)
        typed = schema.apply(table)
        events = typed.frame.drop_nulls(self.key)
        summaries = [pair for kind in schema.columns[1:] for pair in self._summaries(kind, events)]
        summaries.append(("number of rows", pl.len()))
        names = column_names([self.key, *(name for name, _ in summaries)])[1:]
        frame = events.group_by(self.key, maintain_order=True).agg(
            summary.alias(name) for name, (_, summary) in zip(names, summaries, strict=True)
        )
        notes = [f"{events.height:,} rows became {frame.height:,}, one for each {self.key}."]
        if keyless := typed.frame.height - events.height:
            notes.append(f"Rows without a {self.key} were left out: {keyless:,}.")
        if self.target and not absent and self.target not in self.steady:
            notes.append(f"{self.target!r} varies within a {self.key}, so its mean was taken.")
        notes = [*table.notes, *typed.notes, *notes]
        return replace(table, frame=frame, notes=tuple(notes), source_rows=None)

    def owners(self, table: Table, summed: Table) -> pl.Series:
        """For each event, the index of its row in `summed`; null if it has no key."""
        keys = self.schema.select([self.key]).apply(table).frame[self.key]
        places = pl.int_range(summed.frame.height, eager=True)
        return keys.replace_strict(summed.frame[self.key], places, default=None)

    def _summaries(self, kind: ColumnKind, events: pl.DataFrame) -> list[tuple[str, pl.Expr]]:
        name, cells = kind.name, pl.col(kind.name).drop_nulls()
        if name in self.steady:
            return [(name, cells.first())]
        if kind.kind == "number":
            return [(name if name == self.target else f"mean {name}", cells.mean())]
        if kind.kind == "date":
            latest = pl.lit(events[name].max(), pl.Datetime("us"))
            return [
                (f"days from first to last {name}", (cells.max() - cells.min()).dt.total_days()),
                (f"days since last {name}", (latest - cells.max()).dt.total_days()),
            ]
        labels = self.shares.get(name, [])
        shares = [(f"share with {name} {label}", (cells == label).mean()) for label in labels]
        variety = [] if len(labels) == 1 else [(f"variety of {name}", cells.n_unique())]
        return shares + variety

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "schema": self.schema.to_dict(), "steady": list(self.steady)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Rollup:
        schema, steady = Schema.from_dict(stored["schema"]), tuple(stored["steady"])
        return cls(stored["key"], schema, steady, stored["shares"], stored["target"])


def _common_labels(cells: pl.Series) -> list[str]:
    counts = cells.rename("label").drop_nulls().value_counts()
    common = counts.filter(pl.col("count") >= 0.01 * len(cells))
    labels = common.sort("count", "label", descending=[True, False])["label"].to_list()
    # The second of two shares only mirrors the first.
    return labels[: 1 if counts.height == 2 else _MOST_SHARES]
