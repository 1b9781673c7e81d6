"""Try steps for real: cross-validation with every step fitted inside the folds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from statloom.advice.classifiers import METHODS
from statloom.advice.names import MEASURES
from statloom.learn.classifiers.coded import Coded
from statloom.learn.folds import Split, make_folds
from statloom.modelling.scores import classification_measures
from statloom.prepare.transformations.base import Target
from statloom.prepare.transformations.steps import Step, apply_steps, fit_steps

FOLDS = 10


class Problem(NamedTuple):
    table: Coded
    target: Target

    def rows(self, chosen: np.ndarray) -> Problem:
        return Problem(self.table.rows(chosen), Target(self.target.y[chosen], self.target.k))

    def sample(self, n_rows: int, seed: int) -> Problem:
        """At most so many rows, with the classes in proportion."""
        y = self.target.y
        if len(y) <= n_rows:
            return self
        shuffled = np.random.default_rng(seed).permutation(len(y))
        by_class = shuffled[y[shuffled].argsort(kind="stable")]
        return self.rows(np.sort(by_class[np.linspace(0, len(y) - 1, n_rows).astype(int)]))

    def splits(
        self, seed: int, repeat: int, folds: int = FOLDS, groups: np.ndarray | None = None
    ) -> list[Split]:
        y = self.target.y
        return make_folds(len(y), folds, np.random.default_rng([seed, repeat]), groups, y)

    @property
    def positive(self) -> int:
        """Of two classes, the one whose precision and recall count: the rarer."""
        return int(np.bincount(self.target.y, minlength=self.target.k).argmin())

    def scores(
        self, probabilities: np.ndarray, rows: np.ndarray | slice = slice(None)
    ) -> dict[str, float]:
        found = classification_measures(self.target.y[rows], probabilities[rows], self.positive)
        return {name: 0.5 if (score := found[name]) is None else score for name in MEASURES}


def try_fold(
    problem: Problem, steps: Sequence[Step], classifiers: Sequence[str], split: Split
) -> np.ndarray:
    """Each classifier's probabilities for the test rows. They share one fit of the steps."""
    train, test = split
    table, target = problem.rows(train)
    fitted, table, rows = fit_steps(steps, table, target)
    asked, y = apply_steps(fitted, problem.table.rows(test)), target.y[rows]
    methods = [METHODS[name] for name in classifiers]
    return np.array([each.probabilities(each.fit(table, y, target.k), asked) for each in methods])


def gathered(folds: Sequence[np.ndarray], splits: Sequence[Split]) -> np.ndarray:
    """The folds' probabilities, by classifier, row and class."""
    order = np.concatenate([test for _, test in splits]).argsort()
    return np.concatenate(folds, axis=1)[:, order]


def held_out(
    problem: Problem, steps: Sequence[Step], classifiers: Sequence[str], splits: Sequence[Split]
) -> np.ndarray:
    return gathered([try_fold(problem, steps, classifiers, split) for split in splits], splits)
