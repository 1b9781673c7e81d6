"""The columns that explain each prediction: its class, its reasons and its cautions."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from statloom.modelling.evaluation import decide
from statloom.modelling.explain import top_reasons
from statloom.modelling.table.model import TableModel
from statloom.modelling.table.target import Target
from statloom.report.wording import signed

LONGEST_VALUE = 40


def class_names(target: Target, codes: np.ndarray) -> pl.Series:
    """Classes that are whole numbers come back as numbers."""
    names = pl.Series(target.classes)
    numbers = names.cast(pl.Int64, strict=False)
    return (numbers if numbers.cast(pl.String).equals(names) else names).gather(codes)


def class_columns(target: Target, probabilities: np.ndarray) -> dict[str, pl.Series]:
    codes = decide(probabilities, target.positive, target.miss_cost)
    pairs = zip(target.classes, probabilities.T, strict=True)
    chances = {f"probability_{name}": pl.Series(values) for name, values in pairs}
    return {"predicted": class_names(target, codes), **chances}


def reasons(
    target: Target, frame: pl.DataFrame, parts: np.ndarray, expected: np.ndarray
) -> pl.Series:
    """The three columns that move each prediction most, from that of an average row."""
    rows = np.arange(frame.height)
    if target.classes:
        codes = decide(expected, target.positive, target.miss_cost)
        if parts.ndim == 3:
            parts = parts[rows, codes] - parts.mean(axis=1)
        else:
            parts = parts * (2 * codes - 1)[:, None]
    cells = pl.concat([_written(column) for column in frame])
    texts = []
    for places in top_reasons(parts).T:
        moves = parts[rows, places]
        words = _moves(moves, target).set(pl.Series(moves == 0), None)
        texts.append(cells.gather(places * frame.height + rows) + " (" + words + ")")
    return _joined(texts)


def _written(column: pl.Series) -> pl.Series:
    if column.dtype.is_numeric():
        text = column.round_sig_figs(7).cast(pl.String).str.strip_suffix(".0")
    else:
        text = column.cast(pl.Date if column.dtype.is_temporal() else pl.String).cast(pl.String)
    return f"{column.name} is " + text.str.slice(0, LONGEST_VALUE).fill_null("empty")


def _moves(moves: np.ndarray, target: Target) -> pl.Series:
    if target.classes:
        return pl.Series(np.where(moves > 0, "for", "against"))
    sizes = np.expm1(np.minimum(moves, 50)) if target.multiplies else moves
    rounded = pl.Series(sizes).round_sig_figs(2).to_numpy()
    distinct, places = np.unique(rounded, return_inverse=True)
    unit = "share" if target.multiplies else target.unit
    per = f" per {target.exposure}" if target.exposure and not target.multiplies else ""
    return pl.Series([signed(size, unit, 2) + per for size in distinct.tolist()]).gather(places)


def cautions(model: TableModel, frame: pl.DataFrame, unread: dict[str, pl.Series]) -> pl.Series:
    """What makes each row unlike those that the model learned from; null if nothing does."""

    def flags() -> Iterator[tuple[str, pl.Series]]:
        empty = frame.select(pl.all_horizontal(pl.all().is_null())).to_series()
        yield "every input is empty", empty
        for name, far in model.known.outside(frame).items():
            yield f"{name} is far outside the training data", pl.Series(far)
        if model.horizon:
            later = pl.Series(model.horizon.ahead(frame) > 0)
            yield f"{model.horizon.column} is later than the training data", later
        for name, levels in model.known.levels.items():
            yield f"{name} has a value not seen in training", ~frame[name].is_in(levels)
        for name, failed in unread.items():
            yield f"{name} could not be read", failed
        for name in model.known.complete:
            gap = frame[name].is_null() & ~empty
            yield f"{name} is empty", gap & ~unread[name] if name in unread else gap

    texts = [
        pl.select(pl.when(flagged).then(pl.lit(words))).to_series()
        for words, flagged in flags()
        if flagged.any()
    ]
    return _joined(texts or [pl.repeat(None, frame.height, dtype=pl.String, eager=True)])


def _joined(texts: Iterable[pl.Series]) -> pl.Series:
    frame = pl.DataFrame([text.rename(str(place)) for place, text in enumerate(texts)])
    joined = pl.concat_str(pl.all(), separator="; ", ignore_nulls=True)
    return frame.select(joined.replace("", None)).to_series()
