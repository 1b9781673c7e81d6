"""The log of what cleaning did, and of what it only noticed."""

from collections import Counter

import polars as pl

from statloom.prepare.labels import as_text

Cells = pl.Series | str | None
_TEXTS = ("column", "action", "old", "new", "reason")


class Log:
    """Entries with a `row`, `column`, `action`, `old` and `new` value, and `reason`."""

    def __init__(self, rows: pl.Series) -> None:
        self._rows = rows.cast(pl.Int64)
        self.by_column: Counter[str | None] = Counter()
        self._parts = [pl.DataFrame(schema={"row": pl.Int64, **dict.fromkeys(_TEXTS, pl.String)})]

    def add(
        self,
        where: pl.Series | None,
        column: str | None,
        action: str,
        reason: Cells,
        old: Cells = None,
        new: Cells = None,
    ) -> None:
        """Record the rows that `where` marks, or with None a whole column."""
        where = None if where is None else where.fill_null(False)
        if where is not None and not where.any():
            return
        rows = pl.Series([None], dtype=pl.Int64) if where is None else self._rows.filter(where)
        self.by_column[column] += len(rows)
        fields = {
            name: as_text(cells.filter(where))
            if isinstance(cells, pl.Series) and where is not None
            else pl.lit(cells, pl.String)
            for name, cells in zip(_TEXTS, (column, action, old, new, reason), strict=True)
        }
        self._parts.append(rows.to_frame("row").with_columns(**fields))

    def extend(self, other: Log) -> None:
        self._parts += other._parts
        self.by_column += other.by_column

    def frame(self) -> pl.DataFrame:
        return pl.concat(self._parts, rechunk=True).sort("row", maintain_order=True)
