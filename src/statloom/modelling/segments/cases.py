"""Choose the rows in which to look for segments, so that no case counts twice.

Copies of a row, or a council's rows for several years, huddle together. They would pass for
structure, and come back in every resample.
"""

import numpy as np
import polars as pl

from statloom.prepare.inference import names_individuals

FEWEST_CASES = 20
_FEW_VALUES, _MOST_COLUMNS = 12, 50
# The share of a typical number's variance that may lie within one case's rows.
_MOST_WITHIN = 0.25


def case_column(typed: pl.DataFrame, cells: list[pl.Series]) -> pl.Series | None:
    """The column of `cells` that names whose each row is, if one case's rows are much alike."""
    labels = [each for each in cells if FEWEST_CASES <= each.n_unique() <= each.count() / 1.5]
    labels = [each for each in labels if each.dtype == pl.String or names_individuals(each)]
    numbers = typed.select(pl.selectors.float())[:, :_MOST_COLUMNS]
    ranks = numbers.select(pl.all().rank())
    for label in labels[:_MOST_COLUMNS] if numbers.width > 1 else ():
        if label.has_nulls() or (label.name in numbers.schema and not names_individuals(label)):
            continue
        within = ranks.select((pl.all() - pl.all().mean().over(label)).var() / pl.all().var())
        # Each value's own mean takes up some variance even by chance.
        room = 1 - label.n_unique() / len(label)
        if np.median(np.nan_to_num(within.to_numpy(), nan=1)) < _MOST_WITHIN * room:
            return label
    return None


def first_of_each(typed: pl.DataFrame, owners: pl.Series | None) -> np.ndarray:
    """Marks each case's first row. Rows of a few coarse columns repeat by chance, and all count."""
    if owners is not None:
        return (owners.is_first_distinct() | owners.is_null()).to_numpy()
    first = typed.hash_rows().is_first_distinct().to_numpy()
    if not first.all() and first.sum() >= FEWEST_CASES:
        shares = [cells.unique_counts().to_numpy() / len(cells) for cells in typed]
        twins_by_chance = typed.height * np.prod([each @ each for each in shares])
        if twins_by_chance < 0.5 and max(map(len, shares)) > _FEW_VALUES:
            return first
    return np.ones(typed.height, bool)
