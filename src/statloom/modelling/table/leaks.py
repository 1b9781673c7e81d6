"""Find columns that give the target away: copies, bands, telling words, and parts that rebuild it.

In a narrow table, one column may rightly predict almost everything, as length does weight. There
a column is left out only if it is an exact copy or is named after the target.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from statloom.formats.roles import words
from statloom.learn.sums import addends
from statloom.modelling.table.learners import without_dates
from statloom.modelling.table.sample import Sample
from statloom.modelling.table.target import Target
from statloom.prepare.encoding.columns import terms
from statloom.prepare.encoding.encoder import FEW_LEVELS
from statloom.prepare.labels import as_text

MOST_ROWS, MOST_TEXTS = 20_000, 2000
FEWEST_ROWS = 30
WIDE = 5
EXACT, CLOSE, NAMED, SUSPECT = 0.9999, 0.995, 0.98, 0.97
MOST_PAIRED_COLUMNS = 150


@dataclass(frozen=True)
class Leak:
    """A column that is left out, or one that is only suspect and stays in."""

    column: str
    reason: str
    certain: bool = True


def find_leaks(sample: Sample, target: Target) -> list[Leak]:
    rows = np.random.default_rng(0).permutation(len(sample))[:MOST_ROWS]
    frame, y = without_dates(sample.frame[rows]), sample.values[rows]
    wide = frame.width >= WIDE
    check = _class_leak if target.classes else _number_leak
    found = [check(column, y, target.name, wide) for column in frame]
    leaks = [leak for leak in found if leak]
    if not target.classes:
        rest = frame.drop(leak.column for leak in leaks if leak.certain)
        numbers = [c for c in rest.head(500) if c.dtype.is_numeric() and c.count() > len(c) / 2]
        rebuilding = (numbers, y[:500], target.name, wide)
        parts = _sum_leaks(*rebuilding) or _pair_leaks(*rebuilding)
        leaks = list({leak.column: leak for leak in leaks + parts}.values())
    if sum(leak.certain for leak in leaks) == frame.width:
        return [Leak(leak.column, leak.reason, certain=False) for leak in leaks]
    return leaks


def _named_after(column: str, target: str) -> bool:
    shared = set(words(column)) & set(words(target))
    return any(len(word) > 2 and word.isalpha() for word in shared)


def _levels(column: pl.Series) -> np.ndarray:
    """Codes in the values' order, with 0 for an empty cell."""
    return column.rank("dense").fill_null(0).to_numpy().astype(np.int64)


def _number_leak(column: pl.Series, y: np.ndarray, target: str, wide: bool) -> Leak | None:
    named, levels = _named_after(column.name, target), _levels(column)
    known = levels > 0
    levels, y = levels[known], y[known]
    if len(y) < 10 or not np.ptp(y) or not np.ptp(levels):
        return None
    cells, strength = column.drop_nulls(), 0.0
    if column.dtype.is_numeric():
        strength = abs(np.corrcoef(cells.rank(), pl.Series(y).rank())[0, 1])
    elif levels.max() > FEW_LEVELS and _quotes(cells[:MOST_TEXTS], y[:MOST_TEXTS]):
        return Leak(column.name, f"its text often holds the row's own {target}")
    in_step = f"it moves in step with {target} (rank correlation {strength:.3f})"
    if len(y) < FEWEST_ROWS:
        # A few rows can fall in the same order by chance, but not on one straight line.
        copy = strength >= NAMED and (named or abs(np.corrcoef(cells, y)[0, 1]) >= EXACT)
        return Leak(column.name, in_step, bool(copy)) if strength >= CLOSE or copy else None
    if strength >= (NAMED if named else CLOSE if wide else EXACT):
        return Leak(column.name, in_step)
    if (1 if named else 2) < levels.max() <= len(y) / 10:
        low, high = np.full(levels.max(), np.inf), np.full(levels.max(), -np.inf)
        np.minimum.at(low, levels - 1, y)
        np.maximum.at(high, levels - 1, y)
        order = np.lexsort((high, low))
        if (high[order][:-1] <= low[order][1:]).all() and len(np.unique(low)) == len(low):
            return Leak(column.name, f"each of its values is one band of {target}", named or wide)
    return Leak(column.name, in_step, certain=False) if strength >= SUSPECT else None


def _quotes(texts: pl.Series, y: np.ndarray) -> bool:
    """Whether texts repeat the target, as an advert does its price."""
    numbers = texts.str.replace_all(r"([0-9])[,.' ]([0-9]{3})", "${1}${2}").str.extract_all(
        "[0-9]+"
    )
    rows = pl.DataFrame({"numbers": numbers, "y": as_text(pl.Series(y.round()))}).filter(y >= 100)
    quoting = rows.filter(pl.col("numbers").list.contains(pl.col("y")))
    return quoting.height > 0.2 * len(y) and quoting["y"].n_unique() >= 10


def _class_leak(column: pl.Series, codes: np.ndarray, target: str, wide: bool) -> Leak | None:
    leak = _value_leak(column, codes, target, wide)
    if leak or column.dtype != pl.String or codes.max() != 1 or column.n_unique() <= FEW_LEVELS:
        return leak
    # Each remark may differ, and still be written only in one class, or hold a word that tells.
    found, few = terms(column[:MOST_TEXTS]), codes[:MOST_TEXTS]
    excess = found.with_columns(lean=few[found["row"].to_numpy()] - few.mean())
    telling = excess.group_by("term").agg(pl.sum("lean").abs()).sort("lean", "term").tail(1)
    has_word = np.zeros(len(few), bool)
    has_word[found.filter(pl.col("term").is_in(telling["term"].implode()))["row"].to_numpy()] = True
    for marks, judged in ((column.is_null(), codes), (pl.Series(column.name, has_word), few)):
        if leak := _value_leak(marks, judged, target, wide):
            return Leak(leak.column, leak.reason, leak.certain and wide)
    return None


def _value_leak(column: pl.Series, codes: np.ndarray, target: str, wide: bool) -> Leak | None:
    naive_errors = len(codes) - np.bincount(codes).max()
    levels, n_classes = _levels(column), codes.max() + 1
    flat = np.bincount(levels * n_classes + codes, minlength=(levels.max() + 1) * n_classes)
    counts = flat.reshape(-1, n_classes)
    errors = len(codes) - counts.max(axis=1).sum()
    # A rule must be simple to count: each further cut, or value seen once, costs an error.
    if column.dtype.is_numeric():
        errors += max(np.count_nonzero(np.diff(counts[1:].argmax(axis=1))) - n_classes + 1, 0)
    else:
        errors += (counts.sum(axis=1) == 1).sum()
    if errors > 0.05 * naive_errors or naive_errors < 5:
        return None
    relabelled = np.count_nonzero(counts.sum(axis=1)) <= n_classes
    # With few cases, an honest column can sort them all by luck.
    certain = errors <= 0.02 * naive_errors and (
        (wide and naive_errors >= 15) or relabelled or _named_after(column.name, target)
    )
    right = "every row" if errors == 0 else f"{1 - errors / len(codes):.1%} of rows"
    return Leak(column.name, f"it alone tells {target} for {right}", bool(certain))


def _sum_leaks(numbers: list[pl.Series], y: np.ndarray, target: str, wide: bool) -> list[Leak]:
    """Each part of a total is known no sooner than the total is."""
    numbers = numbers[:MOST_PAIRED_COLUMNS]
    if len(numbers) < 2:
        return []
    X = np.column_stack([column.fill_null(0).to_numpy() for column in numbers]).clip(-1e30, 1e30)
    parts = [column.name for column, taken in zip(numbers, addends(y, X), strict=True) if taken]
    reason = f"it is one of {len(parts)} parts that add up to {target}"
    return [Leak(name, reason, wide) for name in parts if len(parts) > 1]


def _pair_leaks(numbers: list[pl.Series], y: np.ndarray, target: str, wide: bool) -> list[Leak]:
    """Columns such as a price per square metre, which with one other rebuild the target."""
    # Of a pair, the column named after the target, or else the finer one, was derived from it.
    numbers = sorted(numbers, key=lambda c: (not _named_after(c.name, target), -c.n_unique()))
    numbers = numbers[:MOST_PAIRED_COLUMNS]
    if len(numbers) < 2 or len(y) < FEWEST_ROWS:
        return []
    X = np.column_stack([column.to_numpy() for column in numbers])
    logs = [np.log(np.where(values > 0, values, np.nan)) for values in (X, y)]
    leaks = []
    for first, column in enumerate(numbers[:-1]):
        for (values, goal), verb in (((X, y), "added to or taken from"), (logs, "times or over")):
            second = _partner(values[:, first], values[:, first + 1 :], goal)
            if second is not None:
                other = numbers[first + 1 + second].name
                certain = wide or _named_after(column.name, target)
                leaks.append(Leak(column.name, f"{verb} {other}, it gives {target}", certain))
                break
    return leaks


def _partner(first: np.ndarray, others: np.ndarray, goal: np.ndarray) -> int | None:
    """Which of the others, added to or taken from the first, gives the goal plus a constant."""

    def scatter(values: np.ndarray) -> np.ndarray:
        """The width of the middle 80% of each column; infinite if most of it is empty."""
        ordered = np.sort(values.reshape(len(values), -1), axis=0)
        known, place = np.isfinite(ordered).sum(axis=0), np.arange(ordered.shape[1])
        width = ordered[known * 9 // 10 - 1, place] - ordered[known // 10, place]
        return np.where(known >= max(len(values) / 2, FEWEST_ROWS), width, np.inf)

    tolerance = 0.01 * scatter(goal)[0]
    if not 0 < tolerance < np.inf or not 10 * tolerance < scatter(first)[0] < np.inf:
        return None
    for rest in (goal - first, goal + first):
        if scatter(rest)[0] > 10 * tolerance:
            left = np.minimum(scatter(rest[:, None] - others), scatter(rest[:, None] + others))
            if left.min() <= tolerance:
                return int(left.argmin())
    return None
