"""Clean a table: tidy its cells, then decide what becomes of broken, repeated and extreme rows.

A large table can spare its broken rows, and a small one cannot, so there they are repaired.
Rows that merely look alike or hold extreme values may be real, and go only on request.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from statloom.formats.tables import Table
from statloom.prepare.changes import Log
from statloom.prepare.kinds import ColumnKind, Schema, Typed, for_columns, infer_schema
from statloom.prepare.labels import as_text
from statloom.prepare.outliers import fences
from statloom.prepare.scaling import Scaling
from statloom.prepare.tidying import tidied
from statloom.progress import Progress, silent

LARGE_TABLE = 5000
MOST_REMOVED = 0.02
UNKNOWN, MEDIAN = "unknown", "the column's median"
# Past this share, a column's gaps tend to mean "does not apply", and its rows are not broken.
MOST_GAPS, MOST_GAPS_IF_ASKED = 0.2, 0.5


@dataclass(frozen=True)
class Policy:
    broken: str = "auto"
    duplicates: str = "auto"
    outliers: str = "keep"
    scale: str | None = None
    drop_unused: bool = False
    ignore: Collection[str] = ()
    keep_gaps: Collection[str] = ()


@dataclass(frozen=True)
class Cleaned:
    """`changes` were made to the table, and `findings` were left as they are."""

    frame: pl.DataFrame
    changes: pl.DataFrame
    findings: pl.DataFrame
    columns: pl.DataFrame
    notes: tuple[str, ...]


def clean_table(table: Table, policy: Policy, progress: Progress = silent) -> Cleaned:
    progress("Finding what each column holds", 0, None)
    schema = infer_schema(
        table, [name for name in table.frame.columns if name not in policy.ignore]
    )
    typed = schema.apply(table)
    work = _Cleaning(table, schema, typed, policy)
    progress("Tidying cells", 0, None)
    work.tidy()
    progress("Checking rows", 0, None)
    work.handle_duplicates()
    work.handle_outliers()
    work.handle_gaps()
    work.handle_unused_columns()
    work.scale()
    return Cleaned(
        pl.DataFrame(work.columns).filter(~work.removed),
        work.changes.frame(),
        work.findings.frame(),
        _describe_columns(schema, typed, work.changes.by_column),
        (*table.notes, *typed.notes, *work.notes),
    )


class _Cleaning:
    def __init__(self, table: Table, schema: Schema, typed: Typed, policy: Policy) -> None:
        self.rows, self.schema, self.typed, self.policy = table.rows, schema, typed, policy
        self.columns = table.frame.to_dict()
        self.changes, self.findings = Log(self.rows), Log(self.rows)
        self.removed = pl.repeat(False, len(self.rows), eager=True)
        self.unasked = 0
        self.notes: list[str] = []

    def tidy(self) -> None:
        def tidy_one(kind: ColumnKind) -> Log:
            log, name = Log(self.rows), kind.name
            self.columns[name] = tidied(self.columns[name], kind, self.typed.columns[name], log)
            return log

        for log in for_columns(tidy_one, self.schema.columns, len(self.rows)):
            self.changes.extend(log)

    def _remove(self, rows: pl.Series, reason: pl.Series | str, column: str | None = None) -> None:
        rows = rows.fill_null(False) & ~self.removed
        old = None if column is None else self.columns[column]
        self.changes.add(rows, column, "row removed", reason, old)
        self.removed |= rows

    def _may_remove_unasked(self, rows: pl.Series) -> bool:
        allowed = self.unasked + rows.sum() <= MOST_REMOVED * len(rows)
        self.unasked += int(rows.sum()) * allowed
        return allowed

    def _earlier_twin(self, names: list[str]) -> pl.Series:
        """For each row, the number of the first earlier row with the same cells."""
        cells = [self.columns[name] for name in names]
        cells = [as_text(c) if c.dtype.is_nested() or c.dtype == pl.Object else c for c in cells]
        keys = pl.DataFrame({str(n): column for n, column in enumerate(cells)})
        if not names or keys.hash_rows().n_unique() == keys.height:
            return pl.repeat(None, len(self.rows), dtype=pl.Int64, eager=True)
        first = keys.with_columns(row=self.rows).select(pl.first("row").over(keys.columns))["row"]
        return first.set(first == self.rows, None)

    def handle_duplicates(self) -> None:
        ids, choice = self.schema.names("id"), self.policy.duplicates
        alike = self._earlier_twin([name for name in self.columns if name not in ids])
        if not alike.count():
            return
        same = self._earlier_twin(list(self.columns)) if ids else alike
        identified = pl.repeat(False, len(alike), eager=True)
        for name in ids:
            identified |= self.columns[name].is_not_null()
        copies = same.is_not_null() & identified
        copy_of = "the same as row " + same.cast(pl.String) + ", id included"
        looks_like = (
            "the same as row " + alike.cast(pl.String) + (", but for its id" if ids else "")
        )
        if choice in ("remove", "remove-copies") or (
            choice == "auto" and self._may_remove_unasked(copies)
        ):
            self._remove(copies, copy_of)
        elif choice == "auto":
            self.notes.append(
                f"Rows that repeat another, id included ({copies.sum():,}), were kept: they are "
                f"over {MOST_REMOVED:.0%} of the table. Pass --duplicates remove-copies."
            )
        look_alikes = alike.is_not_null() & ~copies
        if choice == "remove":
            self._remove(look_alikes, looks_like)
        self.findings.add(copies & ~self.removed, None, "duplicate", copy_of)
        self.findings.add(look_alikes & ~self.removed, None, "look-alike", looks_like)

    def handle_outliers(self) -> None:
        for name in self.schema.names("number"):
            values = self.typed.frame[name]
            low, high = fences(values.drop_nulls().to_numpy())
            extreme = (~values.is_between(low, high)).fill_null(False) & ~self.removed
            if not extreme.any():
                continue
            ordinary = values.filter(values.is_between(low, high)).to_numpy()
            low, high = ordinary.min(), ordinary.max()
            reason = f"far outside the other values, which run from {low:,.10g} to {high:,.10g}"
            cells = self.columns[name]
            if self.policy.outliers == "remove":
                self._remove(extreme, reason, name)
            elif self.policy.outliers == "cap":
                self.columns[name] = values.clip(low, high).cast(cells.dtype)
                self.changes.add(extreme, name, "capped", reason, cells, self.columns[name])
            else:
                self.findings.add(extreme, name, "extreme value", reason, cells)

    def _gaps(self) -> dict[str, pl.Series]:
        """The gaps that make a row broken. A sound number in another unit is no such gap."""
        gaps, most = {}, MOST_GAPS if self.policy.broken == "auto" else MOST_GAPS_IF_ASKED
        for name in self.schema.names("number", "category", "date", "postcode"):
            read = self.typed.columns[name]
            missing = read.values.is_null() & ~self.removed
            if read.flags is not None:
                missing &= read.flags.is_null()
            if missing.sum() > max(most * len(missing), min(3, len(missing) / 2)):
                reason = f"{missing.sum() / len(missing):.0%} empty, so its gaps were left"
                self.findings.add(None, name, "mostly empty", reason)
            elif missing.any() and name not in self.policy.keep_gaps:
                gaps[name] = missing
        return gaps

    def handle_gaps(self) -> None:
        if not (gaps := self._gaps()):
            return
        broken = pl.select(pl.any_horizontal(gaps.values())).to_series()
        choice = self.policy.broken
        if choice == "auto" and len(broken) < LARGE_TABLE:
            choice = "repair"
        elif choice == "auto" and self._may_remove_unasked(broken):
            choice = "remove"
        elif choice == "auto":
            self.notes.append(
                f"Rows with gaps ({broken.sum():,}) were kept as they are: they are over "
                f"{MOST_REMOVED:.0%} of the table. Pass --broken remove or --broken repair."
            )
        for name, missing in gaps.items():
            if choice == "remove":
                self._remove(missing, "has no usable value in this column", name)
            elif choice == "repair" and self.schema[name].kind in ("number", "category"):
                self._fill(name, missing)
            else:
                self.findings.add(missing, name, "gap", "has no usable value in this column")

    def _fill(self, name: str, missing: pl.Series) -> None:
        cells = self.columns[name]
        known = cells.filter(~self.removed & self.typed.frame[name].is_not_null())
        if known.is_empty():
            return
        if self.schema[name].kind == "number":
            guess: Any = known.median()
            guess = round(guess) if cells.dtype.is_integer() else guess
            reason = MEDIAN
        else:
            # The commonest label would be an invention: a gap often means "has none".
            spelt = [label for label in self.schema[name].labels if label.lower() == UNKNOWN]
            cells, guess, reason = as_text(cells), (*spelt, UNKNOWN)[0], "a label for the gap"
        self.columns[name] = pl.select(
            pl.when(missing).then(pl.lit(guess).cast(cells.dtype)).otherwise(cells)
        ).to_series()
        self.changes.add(missing, name, "filled", reason, None, self.columns[name])

    def handle_unused_columns(self) -> None:
        unused = self.schema.select(self.schema.names("id", "constant")).columns
        for kind in unused:
            if self.policy.drop_unused and len(self.columns) > 1:
                del self.columns[kind.name]
                self.changes.add(None, kind.name, "column removed", kind.reason)
            else:
                self.findings.add(None, kind.name, f"{kind.kind} column", kind.reason)

    def scale(self) -> None:
        if (method := self.policy.scale) is None:
            return
        for name in self.schema.names("number"):
            values = self.columns[name].cast(pl.Float64)
            scaling = Scaling.fit(method, values.filter(~self.removed).to_numpy())
            self.columns[name] = pl.Series(scaling.apply(values.to_numpy()), nan_to_null=True)
            formula = f"{method}: (value - {scaling.centre:.10g}) / {scaling.spread:.10g}"
            self.changes.add(None, name, "scaled", formula)


def _describe_columns(
    schema: Schema, typed: Typed, changed: Mapping[str | None, int]
) -> pl.DataFrame:
    rows = [
        (
            kind.name,
            kind.kind,
            kind.unit,
            typed.frame[kind.name].null_count(),
            typed.frame[kind.name].drop_nulls().n_unique(),
            changed.get(kind.name, 0),
        )
        for kind in schema.columns
    ]
    texts = dict.fromkeys(("column", "kind", "unit"), pl.String)
    counts = dict.fromkeys(("missing", "distinct", "changes"), pl.Int64)
    return pl.DataFrame(rows, schema={**texts, **counts}, orient="row")
