"""A clean table, with what was changed and what was only noticed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.jobs.result import Result
from statloom.report.wording import count, joined

if TYPE_CHECKING:
    import polars as pl

# Beyond this, the JSON lists the first entries, and the log's file holds them all.
MOST_LISTED = 100_000
MOST_SHOWN = 5000
_DONE = {
    "read as number": ("read {} from text", "number"),
    "read as date": ("rewrote {}", "date"),
    "respelt": ("gave {} the usual spelling", "label"),
    "trimmed": ("trimmed {}", "cell"),
    "emptied": ("emptied {} with no usable value", "cell"),
    "filled": ("filled {}", "gap"),
    "capped": ("capped {}", "extreme value"),
    "row removed": ("removed {}", "row"),
    "column removed": ("removed {}", "column"),
    "scaled": ("scaled {}", "column"),
}
_LEFT = {
    "duplicate": ("{}", "duplicate row"),
    "look-alike": ("{}", "look-alike row"),
    "extreme value": ("{}", "extreme value"),
    "gap": ("{}", "gap"),
    "mostly empty": ("{} with many gaps", "column"),
    "id column": ("{}", "id column"),
    "constant column": ("{}", "constant column"),
}
_REMEDIES = {
    ("look-alike",): "--duplicates remove for look-alike rows",
    ("extreme value",): "--outliers cap or remove for extreme values",
    ("id column", "constant column"): "--drop-unused for id and constant columns",
}


@dataclass(frozen=True, repr=False)
class CleanResult(Result):
    template = "jobs/clean/report.html"

    source: str
    n_rows_read: int
    table: pl.DataFrame
    changes: pl.DataFrame
    findings: pl.DataFrame
    columns: pl.DataFrame
    notes: tuple[str, ...]
    log: Path | None

    def summary(self) -> str:
        done, left = _phrases(self.changes, _DONE), _phrases(self.findings, _LEFT)
        size = f"{count(self.table.height, 'row')} and {count(self.table.width, 'column')}"
        lines = [f"The clean table has {size}, after {count(self.changes.height, 'change')}."]
        if done:
            lines.append(f"Statloom {joined(done)}.")
        if left:
            lines.append(f"Found and left for you to judge: {joined(left)}.")
        if self.log and done:
            lines.append(f"Each change is in {self.log.name}, with its row and reason.")
        return "\n".join(lines)

    def remarks(self) -> Sequence[str]:
        from statloom.prepare.cleaning import MEDIAN

        filled = self.changes.filter(action="filled", reason=MEDIAN)["column"]
        filled = filled.unique(maintain_order=True)
        caution = (
            f"The values filled into {joined(map(repr, filled[:8]))}"
            f"{' and other columns' * (len(filled) > 8)} are guesses. If you will predict one of "
            "these columns, name it with --keep-gaps, or give fit the original table."
        )
        left = set(self.findings["action"].unique())
        remedies = [remedy for kinds, remedy in _REMEDIES.items() if left.intersection(kinds)]
        advice = [f"To act on what was left, pass {'; '.join(remedies)}."] if remedies else []
        return (*self.notes, *([caution] if len(filled) else []), *advice)

    def overview(self) -> pl.DataFrame:
        return self.columns

    def to_dict(self) -> dict[str, Any]:
        return {
            "n_rows_read": self.n_rows_read,
            "n_rows": self.table.height,
            "n_changes": self.changes.height,
            "n_findings": self.findings.height,
            "columns": self.columns.to_dicts(),
            "changes": self.changes.head(MOST_LISTED).to_dicts(),
            "findings": self._named_findings().head(MOST_LISTED).to_dicts(),
        }

    def files(self) -> Mapping[str, pl.DataFrame]:
        return {
            "cleaned.csv": self.table,
            "cleaned.changes.csv": self.changes,
            "findings.csv": self._named_findings(),
        }

    def _named_findings(self) -> pl.DataFrame:
        return self.findings.drop("new").rename({"action": "finding", "old": "value"})

    def tally(self) -> pl.DataFrame:
        """Each kind of change in each column, with one example."""
        import polars as pl

        return self.changes.group_by(Column="column", Change="action", maintain_order=True).agg(
            Times=pl.len(), **{"For example": pl.first("old"), "Became": pl.first("new")}
        )

    def shown(self, *, findings: bool = False) -> pl.DataFrame:
        """The log for a page. If it is long, each kind of entry keeps its first few."""
        import polars as pl

        entries = self._named_findings() if findings else self.changes
        kind = ["column", "finding" if findings else "action"]
        if entries.height > MOST_SHOWN:
            each = max(1, MOST_SHOWN // entries.n_unique(kind))
            entries = entries.filter(pl.int_range(pl.len()).over(kind) < each)
        return entries.rename(str.capitalize)


def _phrases(entries: pl.DataFrame, wordings: Mapping[str, tuple[str, str]]) -> list[str]:
    counts = dict(entries["action"].value_counts().iter_rows())
    return [
        phrase.format(count(counts[action], noun))
        for action, (phrase, noun) in wordings.items()
        if action in counts
    ]
