"""One pass over a long table: a sample of its rows, and which of them are not data."""

from dataclasses import dataclass

import polars as pl

from statloom.formats.tables import stray_rows as stray
from statloom.formats.tables.scanning import Scan

SAMPLED_ROWS = 50_000
_USUAL_ROW_BYTES = 50
_ROWS_AT_A_TIME = 200_000
_ROW = "\0"
_CUT_SHORT = "The last row lacks cells that the others have, so the file may be cut short."


@dataclass(frozen=True)
class Survey:
    rows: pl.LazyFrame
    sample: pl.DataFrame
    footnotes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def survey(scan: Scan, size: int, first_row: int) -> Survey:
    """`size` is in bytes, and `first_row` is the number that a spreadsheet gives that row."""
    # The first rows and about as many from the rest, which in a sorted file look different.
    row, step = pl.col(_ROW).cast(pl.UInt64), size // (_USUAL_ROW_BYTES * SAMPLED_ROWS) + 1
    wanted = (row < SAMPLED_ROWS) | (row * 2_654_435_761 % 2**32 % step == 0)
    numbered = scan.frame.with_row_index(_ROW)
    if scan.top is None:
        return Survey(scan.frame, few_rows(numbered, wanted).drop(_ROW).collect(engine="streaming"))
    parts, repeated, tail = [], [], scan.head.clear().with_row_index(_ROW)
    for batch in numbered.collect_batches(chunk_size=_ROWS_AT_A_TIME):
        parts.append(few_rows(batch.lazy(), wanted).collect())
        repeated.append(batch[_ROW].filter(_repeats(batch.drop(_ROW))))
        tail = pl.concat([tail, batch]).tail(stray.SAMPLE_ROWS)
    sample = pl.concat(parts)
    height = tail[_ROW][-1] + 1
    end, footnotes = _ending(tail.drop(_ROW), scan.head)
    last, end = tail.drop(_ROW)[:end], height - tail.height + end
    again = pl.concat(repeated)
    notes = stray.note_text("below the table", footnotes)
    notes += stray.note_rows(stray.REPEATED, again + first_row, again < end)
    is_data = (row < end) & ~pl.col(_ROW).is_in(again.implode())
    sample = sample.filter(is_data)
    if _stops_early(last, sample.filter(row < end - 1).drop(_ROW)):
        notes.append(_CUT_SHORT)
    rows = numbered.filter(is_data).drop(_ROW) if footnotes or len(again) else scan.frame
    return Survey(rows, sample.drop(_ROW), footnotes, tuple(notes))


def is_tidy(cells: pl.DataFrame) -> bool:
    """Whether every row is data, and the last one whole."""
    tail = cells.tail(stray.SAMPLE_ROWS)
    return not (_ending(tail, cells)[1] or _stops_early(tail, cells[:-1]) or _repeats(cells).any())


def few_rows(frame: pl.LazyFrame, wanted: pl.Expr) -> pl.LazyFrame:
    """Their text is copied, or each cell would keep the text of its whole batch in memory."""
    return frame.filter(wanted).with_columns(pl.col(pl.String) + "")


def _repeats(cells: pl.DataFrame) -> pl.Series:
    """The exact test of one column is many times quicker, and nearly always enough."""
    alike = cells.to_series().eq_missing(cells.columns[0])
    return stray.repeats(cells, cells.columns) if alike.any() else alike


def _ending(tail: pl.DataFrame, head: pl.DataFrame) -> tuple[int, tuple[str, ...]]:
    sample = [row for row in stray.texts(head.head(stray.SAMPLE_ROWS)) if any(row)]
    return stray.footnotes(tail, stray.empty_rows(tail), sample)


def _stops_early(tail: pl.DataFrame, others: pl.DataFrame) -> bool:
    """Polars fills a short row with gaps, so it shows only by ending before all the others."""
    if tail.is_empty() or not any(cells := tail.row(-1)):
        return False
    rest = others[:, max(n for n, cell in enumerate(cells) if cell) + 1 :]
    return rest.width > 0 and not (stray.empty_rows(rest) & ~stray.empty_rows(others)).any()
