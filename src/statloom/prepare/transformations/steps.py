"""Fit a sequence of steps on training rows, and apply it to other rows.

A step names columns of the original table. It acts on whatever earlier steps made of them, as
far as that is still the kind of column it takes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statloom.errors import listing
from statloom.formats.tables.table import column_names
from statloom.learn.classifiers.coded import Coded, Column, Layout, State, side_by_side
from statloom.prepare.transformations.base import (
    AnyTransformation,
    ColumnTransformation,
    RowTransformation,
    Target,
    Transformation,
)

# The origin of a column that was made from several.
MIXED = -1


class Step(NamedTuple):
    transformation: AnyTransformation
    columns: tuple[int, ...] = ()


class Change(NamedTuple):
    """One fit: the columns at `places` give way to new ones, at the first of those places."""

    places: list[int]
    state: State


class FittedStep(NamedTuple):
    transformation: Transformation
    changes: list[Change]

    def outputs(self, table: Coded) -> list[Coded]:
        return [
            self.transformation.apply(state, table.columns(places))
            for places, state in self.changes
        ]


def fit_steps(
    steps: Sequence[Step], table: Coded, target: Target, seed: int = 0
) -> tuple[list[FittedStep], Coded, np.ndarray]:
    """The fitted steps, the table to train on, and which of the given rows it holds."""
    fitted, rows = [], np.arange(table.n_rows)
    origins = list(range(len(table.levels)))
    # Rows are chosen last, or a repeated row would count twice in what the other steps learn.
    for transformation, columns in sorted(steps, key=_acts_on_rows):
        if isinstance(transformation, RowTransformation):
            chosen = transformation.choose(table, target, np.random.default_rng(seed))
            table, target = table.rows(chosen), Target(target.y[chosen], target.k)
            rows = rows[chosen]
            continue
        wanted, nominal = set(columns), (table.levels > 0).tolist()
        places = [
            j
            for j, origin in enumerate(origins)
            if origin in wanted and nominal[j] == transformation.nominal
        ]
        changes, outputs, new_origins = [], [], []
        for group in groups_of(transformation, places):
            taken = table.columns(group)
            state = transformation.fit(taken, target)
            changes.append(Change(group, state))
            outputs.append(transformation.apply_to_training(state, taken, target))
            origin = origins[group[0]] if len(group) == 1 else MIXED
            new_origins.append([origin] * len(outputs[-1].levels))
        fitted.append(FittedStep(transformation, changes))
        table, origins = spliced(table, changes, outputs), splice(origins, changes, new_origins)
    return fitted, table, rows


def apply_steps(fitted: Sequence[FittedStep], table: Coded) -> Coded:
    for step in fitted:
        table = spliced(table, step.changes, step.outputs(table))
    return table


def groups_of(transformation: Transformation, places: Sequence[int]) -> list[list[int]]:
    """The sets of columns on which the transformation is fitted separately."""
    if isinstance(transformation, ColumnTransformation):
        return [[j] for j in places]
    return [list(places)] if places else []


def _acts_on_rows(step: Step) -> bool:
    return isinstance(step.transformation, RowTransformation)


def splice(items: Sequence, changes: Sequence[Change], new: Sequence[Sequence]) -> list:
    """One item for each column, after the changes."""
    slots: list[Sequence] = [[item] for item in items]
    for (places, _), replacement in zip(changes, new, strict=True):
        for j in places:
            slots[j] = []
        slots[places[0]] = replacement
    return [item for slot in slots for item in slot]


def spliced(table: Coded, changes: Sequence[Change], outputs: Sequence[Coded]) -> Coded:
    """New columns keep the old ones' place, because trees break ties by position."""
    added, at = [], len(table.levels)
    for output in outputs:
        added.append(range(at, at := at + len(output.levels)))
    return side_by_side([table, *outputs]).columns(splice(range(len(table.levels)), changes, added))


def layout_after(fitted: Sequence[FittedStep], layout: Layout) -> Layout:
    columns, table = list(layout.columns), Coded(np.zeros((len(layout.levels), 1)), layout.levels)
    for step in fitted:
        outputs = step.outputs(table)
        named = [
            step.transformation.columns(state, [columns[j] for j in places], output)
            for (places, state), output in zip(step.changes, outputs, strict=True)
        ]
        columns, table = splice(columns, step.changes, named), spliced(table, step.changes, outputs)
    names = [column.name for column in columns]
    if len(set(names)) < len(names):
        names = column_names(names)
    return Layout(tuple(Column(name, old.labels) for name, old in zip(names, columns, strict=True)))


def sentence(step: Step, names: Sequence[str], most: int = 8) -> str:
    """The step in words, without a full stop."""
    action = step.transformation.action or f"Apply {step.transformation.name}"
    columns = listing((names[j] for j in step.columns), most)
    return f"{action}: {columns}" if columns else action
