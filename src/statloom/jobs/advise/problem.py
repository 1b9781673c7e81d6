"""Make a classification problem of a table as it was read, and say what was set aside."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from statloom.advice.trials import FOLDS, Problem
from statloom.errors import BadOption, TooLarge, Unsuitable, listing
from statloom.formats.tables import Table
from statloom.learn.classifiers.coded import Layout
from statloom.modelling.table.sample import duplicate_groups
from statloom.prepare.kinds import infer_schema
from statloom.prepare.transformations.base import Target
from statloom.report.wording import count

FEWEST_ROWS = 2 * FOLDS
MOST_CLASSES = 200
MOST_COLUMNS = 5000
SET_ASIDE = {
    "id": "they identify rows",
    "constant": "they never vary",
    "text": "they hold free text",
    "date": "they hold dates",
    "postcode": "they hold postcodes",
}


@dataclass(frozen=True)
class Posed:
    table: Table
    target: str
    classes: list[str]
    # Every row of the usable columns, as numbers and labels.
    typed: pl.DataFrame
    # The rows that have a class, which are those of the problem.
    labelled: np.ndarray
    problem: Problem
    # For each of the problem's rows, a number that it shares with its copies.
    copies: np.ndarray | None
    notes: tuple[str, ...]


def pose(table: Table, target: str, ignore: Sequence[str]) -> Posed:
    target, ignored = table.column(target), {table.column(name) for name in ignore}
    if target in ignored:
        raise BadOption(f"{target!r} is the target, so it cannot be ignored too.")
    wanted = [name for name in table.frame.columns if name not in ignored]
    if len(wanted) > MOST_COLUMNS:
        raise TooLarge(
            f"{table.name} has {len(wanted):,} columns, and advice is limited to "
            f"{MOST_COLUMNS:,}. Keep the columns that may matter."
        )
    schema = infer_schema(table, wanted, keep=(target,))
    usable = [name for name in schema.names("number", "category") if name != target]
    typed = schema.select([*usable, target]).apply(table)
    notes = [*table.notes, *typed.notes]
    for kind, reason in SET_ASIDE.items():
        if names := [name for name in schema.names(kind) if name != target]:
            notes.append(f"Columns left out because {reason}: {listing(names)}.")
    labelled = np.flatnonzero(typed.frame[target].is_not_null())
    if n_unlabelled := table.frame.height - len(labelled):
        notes.append(f"{count(n_unlabelled, 'row')} without a value for {target} played no part.")
    classes, y = np.unique(typed.frame[target].drop_nulls().to_numpy(), return_inverse=True)
    _check_classes(target, y, len(classes))
    if not usable:
        raise Unsuitable(
            f"{table.name} has no column of numbers or categories from which to predict {target}. "
            + " ".join(notes)
        )
    frame = typed.frame.drop(target)
    problem = Problem(Layout.of(frame).code(frame).rows(labelled), Target(y, len(classes)))
    labels = [f"{each:.15g}" if isinstance(each, float) else str(each) for each in classes]
    if rare := [labels[c] for c in np.flatnonzero(np.bincount(y) < FOLDS)]:
        notes.append(
            f"Classes with fewer than {FOLDS} rows are hard to learn and to score: {listing(rare)}."
        )
    copies = duplicate_groups(frame[labelled], y)
    if copies is not None and (n_copies := len(y) - int(copies.max()) - 1):
        notes.append(
            f"The inputs of {count(n_copies, 'row')} repeat an earlier row's. Such rows are "
            "always held out together."
        )
    return Posed(table, target, labels, frame, labelled, problem, copies, tuple(notes))


def _check_classes(target: str, y: np.ndarray, n_classes: int) -> None:
    if len(y) < FEWEST_ROWS:
        raise Unsuitable(
            f"Advice needs at least {FEWEST_ROWS} rows with a value for {target}, "
            f"and there are {len(y)}."
        )
    if n_classes < 2:
        raise Unsuitable(f"{target} is the same in every row, so there is nothing to predict.")
    if n_classes > min(MOST_CLASSES, len(y) / 3):
        raise Unsuitable(
            f"{target} has {n_classes:,} different values in {len(y):,} rows, so it is no set of "
            "classes. Advice is for classification: group the values first, or use fit to "
            "predict a quantity."
        )
