"""Nested cross-validation: each area is predicted by a model that never saw it.

Everything that is learned (filling gaps, the penalty, the choice of model, the neighbours'
averages) is learned again inside each fold.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from statloom.modelling.areas.ablation import Ablation, ablate
from statloom.modelling.areas.contributions import Contributions
from statloom.modelling.areas.model import Areas, Fitted, fit_areas, nearness_to_model, outcomes
from statloom.modelling.linear import LinearModel
from statloom.modelling.splits import Split, fold_numbers, make_folds
from statloom.parallel import run_all
from statloom.progress import Progress

REGION_FOLDS = 5
FEWEST_REGIONS = 4
# Refitting for every dataset uses at most this many areas.
MOST_ROWS = 8000


@dataclass(frozen=True)
class Validation:
    """Raw out-of-fold scores, a row for each area, and the model fitted to all areas."""

    final: Fitted
    fold: np.ndarray
    raw: np.ndarray
    lasso_raw: np.ndarray
    baseline_raw: np.ndarray
    contributions: Contributions
    # The name of the model that each fold chose.
    choices: list[str]
    # For each dataset, the Lasso's predicted outcomes with it alone, and without it. Then with all.
    alone: np.ndarray
    without: np.ndarray
    together: np.ndarray
    # With whole main parents left out, where there are enough of them.
    region_raw: np.ndarray | None


@dataclass(frozen=True)
class Fold:
    """What a model fitted to the other folds says of one fold's areas."""

    choice: str
    raw: np.ndarray
    lasso_raw: np.ndarray
    baseline_raw: np.ndarray
    contributions: Contributions
    ablation: Ablation


def validate(
    areas: Areas, dataset_of: np.ndarray, wanted: str, seed: int, jobs: int, progress: Progress
) -> Validation:
    n = len(areas.y)
    splits = make_folds(n, areas.n_folds, seed, strata=areas.strata)
    regions = _region_splits(areas, seed)
    tasks: list[Callable[[], Any]] = [partial(fit_areas, areas, wanted, seed)]
    tasks += [partial(_fold, areas, split, dataset_of, wanted, seed) for split in splits]
    tasks += [partial(_region_fold, areas, split, wanted, seed) for split in regions]
    done: list[Any] = []
    progress("Cross-validating", 0, len(tasks))
    # Each fit holds a few copies of the features that it may use.
    threads = min(jobs, max(int(2e8 / (n * areas.n_usable)), 1))
    for outcome in run_all(tasks, threads):
        done.append(outcome)
        progress("Cross-validating", len(done), len(tasks))
    folds: list[Fold] = done[1 : len(splits) + 1]
    tests = [test for _, test in splits]
    return Validation(
        final=done[0],
        fold=fold_numbers(splits, n),
        raw=_in_order([fold.raw for fold in folds], splits),
        lasso_raw=_in_order([fold.lasso_raw for fold in folds], splits),
        baseline_raw=_in_order([fold.baseline_raw for fold in folds], splits),
        contributions=Contributions.joined([fold.contributions for fold in folds], tests),
        choices=[fold.choice for fold in folds],
        alone=_in_order([fold.ablation.alone for fold in folds], splits),
        without=_in_order([fold.ablation.without for fold in folds], splits),
        together=_in_order([fold.ablation.together for fold in folds], splits),
        region_raw=_in_order(done[len(splits) + 1 :], regions) if regions else None,
    )


def _in_order(parts: Sequence[np.ndarray], splits: Sequence[Split]) -> np.ndarray:
    return np.concatenate(parts)[np.argsort(np.concatenate([test for _, test in splits]))]


def _region_splits(areas: Areas, seed: int) -> list[Split]:
    if not areas.parents.size or len(np.unique(areas.parents[:, 0])) < FEWEST_REGIONS:
        return []
    splits = make_folds(len(areas.y), REGION_FOLDS, seed, groups=areas.parents[:, 0])
    n_classes = areas.objective.n_classes
    learnable = all(
        len(train) >= 10 and (not n_classes or len(np.unique(areas.y[train])) == n_classes)
        for train, _ in splits
    )
    return splits if learnable else []


def _region_fold(areas: Areas, split: Split, wanted: str, seed: int) -> np.ndarray:
    training, tested = map(areas.rows, split)
    return fit_areas(training, wanted, seed).chosen.raw(tested.features(), tested.parents)


def _fold(areas: Areas, split: Split, dataset_of: np.ndarray, wanted: str, seed: int) -> Fold:
    training, tested = map(areas.rows, split)
    fitted, X = fit_areas(training, wanted, seed), tested.features()
    constant = areas.objective.constant(training.y)
    return Fold(
        choice=fitted.chosen.name,
        raw=fitted.chosen.raw(X, tested.parents),
        lasso_raw=fitted.lasso.raw(X, tested.parents),
        baseline_raw=np.broadcast_to(constant, (len(X), *constant.shape)),
        contributions=fitted.chosen.contributions(X, tested.parents),
        ablation=_by_dataset(fitted, training.sample(MOST_ROWS), X, dataset_of),
    )


def _by_dataset(
    fitted: Fitted, training: Areas, X_test: np.ndarray, dataset_of: np.ndarray
) -> Ablation:
    seen = fitted.lasso.preparation.apply(training.features(fitted.lasso.features))
    unseen = fitted.lasso.preparation.apply(X_test[:, fitted.lasso.features])
    linear = fitted.lasso.model
    assert isinstance(linear, LinearModel)
    nearness = nearness_to_model(seen, training.y, linear, training.objective)
    members = [dataset_of[fitted.lasso.features] == each for each in range(dataset_of.max() + 1)]
    targets = outcomes(training.y, training.objective)
    return ablate(seen, targets, unseen, members, nearness, fitted.penalty)
