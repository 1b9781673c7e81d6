"""Decide which rows must be held out together: repeats, and the rows of one person or group."""

import numpy as np
import polars as pl

from statloom.errors import Unsuitable
from statloom.modelling.splits import merge_groups
from statloom.modelling.table.entities import named_entities, recognisable_entities
from statloom.modelling.table.sample import row_numbers

FEWEST_GROUPS = 3


def find_entities(
    inputs: list[pl.Series], unused: list[pl.Series], values: np.ndarray, copies: np.ndarray | None
) -> pl.Series | None:
    """The column that tells whose each row is. One that is not an input may still tell."""
    named = named_entities(inputs + unused)
    if named is not None or copies is None:
        return named
    labels = [c for c in unused if c.dtype == pl.String and not c.cast(float, strict=False).count()]
    rows = np.unique(copies, return_index=True)[1]
    return recognisable_entities(inputs + labels, values, rows)


def held_together(
    n_rows: int, copies: np.ndarray | None, owners: pl.Series | None, notes: list[str]
) -> np.ndarray:
    """Number the rows so that neither `copies` nor those with one of `owners` straddle folds."""
    alone = np.arange(n_rows)
    if copies is None:
        copies = alone
        notes.append(
            "The columns allow so few combinations that rows with the same inputs are taken to "
            "be separate cases, not duplicates."
        )
    elif repeats := n_rows - int(copies.max()) - 1:
        notes.append(
            f"Rows with the same inputs as an earlier one ({repeats:,}) were kept, and always "
            "held out together with it."
        )
    if owners is None:
        return copies
    own = np.where(owners.is_null(), n_rows + alone, row_numbers(owners.to_frame()))
    if len(np.unique(own)) < FEWEST_GROUPS:
        raise Unsuitable(
            f"{owners.name!r} has under {FEWEST_GROUPS} groups, too few to hold some out. "
            "Choose another column for --group."
        )
    merged = merge_groups(own, copies)
    if np.bincount(merged).max() > max(n_rows / 2, int(np.bincount(own).max())):
        notes.append(
            f"Rows with the same inputs link most groups of {owners.name}, so only the groups "
            "themselves were kept whole."
        )
        return own
    return merged
