"""Notice that a table has several rows for each person or thing.

A model that is tested on a patient whom it has already seen only has to recognise them, so such
rows must be held out together.
"""

import numpy as np
import polars as pl

from statloom.prepare.inference import names_individuals

FEWEST = 10
FEWEST_UNNAMED, MOST_ROWS_EACH = 20, 50
MOST_COLUMNS, MOST_ROWS = 300, 50_000
# How much a row's target may differ from those with its value, relative to those with the next.
ALIKE_BY_NUMBER, ALIKE_BY_LABEL = 0.25, 0.02


def named_entities(columns: list[pl.Series]) -> pl.Series | None:
    """The first column that is named like `patient_id` or `customer`, and has repeats."""
    for column in columns:
        if names_individuals(column) and FEWEST <= column.drop_nulls().n_unique() < column.count():
            return column
    return None


def recognisable_entities(
    columns: list[pl.Series], values: np.ndarray, rows: np.ndarray
) -> pl.Series | None:
    """A column whose many values each come with a target of their own, as a name or height does.

    Only `rows` count, which repeat no other. Neighbouring numbers are compared, since an honest
    cause gives them similar targets.
    """
    rows = np.random.default_rng(0).permutation(rows)
    best, least = None, 1.0
    for column in columns[:MOST_COLUMNS] if len(columns) > 1 else ():
        n_values, n_filled = column.n_unique(), min(column.count(), len(rows))
        if not max(FEWEST_UNNAMED, n_filled / MOST_ROWS_EACH) <= n_values <= n_filled / 2:
            continue
        pairs = pl.DataFrame({"key": column, "y": values})[rows].drop_nulls()
        pairs = pairs.sort("key", maintain_order=True)
        pairs = pairs.slice(max(pairs.height - MOST_ROWS, 0) // 2, MOST_ROWS)
        same = (pairs["key"][1:] == pairs["key"][:-1]).to_numpy()
        steps = np.diff(pairs["y"].rank().to_numpy())
        steps = steps**2 if values.dtype.kind == "f" else steps != 0
        if np.count_nonzero(steps[~same]) < max(FEWEST, n_values / 5) or not same.any():
            continue
        allowed = ALIKE_BY_NUMBER if column.dtype.is_numeric() else ALIKE_BY_LABEL
        if (ratio := steps[same].mean() / steps[~same].mean() / allowed) < least:
            best, least = column, ratio
    return best
