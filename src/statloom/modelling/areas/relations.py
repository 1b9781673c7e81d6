"""Which datasets predict one response of a sweep, from folds that all responses share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtr

from statloom.learn.lasso import LassoCV
from statloom.modelling.areas.ablation import ablate
from statloom.modelling.areas.model import nearness_to_model
from statloom.modelling.linear import LinearModel
from statloom.modelling.objective import SQUARED
from statloom.modelling.scores import regression_scores
from statloom.prepare.area_features import AreaPreparation

INNER_FOLDS = 5
# In each fold, the datasets that the Lasso leans on most are tried alone and left out.
MOST_DATASETS_TRIED = 12


@dataclass(frozen=True)
class SharedFold:
    """`columns` are the features that this fold's training areas picked for the response."""

    is_test: np.ndarray
    columns: np.ndarray
    preparation: AreaPreparation


def relate(
    X: np.ndarray,
    values: np.ndarray,
    log: bool,
    dataset_of: np.ndarray,
    regions: np.ndarray,
    folds: Sequence[SharedFold],
    seed: int,
) -> dict[str, Any]:
    """Out-of-fold scores, and the evidence for each dataset that every fold's Lasso used.

    Areas with the same number in `regions` are neighbours, and count as one piece of evidence.
    """
    known = ~np.isnan(values)
    X, y = X[known], np.log(values[known]) if log else values[known]
    regions = np.unique(regions[known], return_inverse=True)[1]
    predicted, guess = np.empty(len(y)), np.empty(len(y))
    alone: dict[str, np.ndarray] = {}
    without: dict[str, np.ndarray] = {}
    for fold in folds:
        test, own = fold.is_test[known], dataset_of[fold.columns]
        guess[test] = predicted[test] = (y if test.all() else y[~test]).mean()
        if not test.any() or not len(own) or len(np.unique(regions[~test])) < 2:
            continue
        Z = fold.preparation.apply(X[:, fold.columns])
        seen, unseen = Z[~test], Z[test]
        lasso = LassoCV(INNER_FOLDS, random_state=seed).fit(seen, y[~test], regions[~test])
        linear = LinearModel.of(lasso, seen)
        predicted[test] = linear.raw(unseen)
        weights = np.abs(lasso.coef_) * seen.std(axis=0)
        used = sorted(set(own[weights > 0]), key=lambda id: (-weights[own == id].sum(), id))
        if not (used := used[:MOST_DATASETS_TRIED]):
            continue
        nearness = nearness_to_model(seen, y[~test], linear, SQUARED)
        members = [own == id for id in used]
        tried = ablate(seen, y[~test, None], unseen, members, nearness, lasso.lambda_min_)
        for at, id in enumerate(used):
            alone.setdefault(id, np.full(len(y), np.nan))[test] = tried.alone[:, at, 0]
            without.setdefault(id, np.full(len(y), np.nan))[test] = tried.without[:, at, 0]

    def gain(worse: np.ndarray, better: np.ndarray) -> dict[str, float]:
        saved = (y - worse) ** 2 - (y - better) ** 2
        p = _p_value(np.bincount(regions, saved) / np.bincount(regions))
        return {"share": float(saved.mean() / np.mean((y - guess) ** 2)), "p": p}

    in_units = np.exp if log else np.asarray
    return {
        "n_areas": len(y),
        "log": log,
        "scores": regression_scores(values[known], in_units(predicted), in_units(guess)),
        "explained": gain(guess, predicted),
        "datasets": {
            str(id): {"alone": gain(guess, alone[id]), "added": gain(without[id], predicted)}
            for id in sorted(alone)
            if not np.isnan(alone[id]).any()
        },
    }


def _p_value(saved: np.ndarray) -> float:
    """One-sided paired t-test that the loss saved is above zero."""
    spread = saved.std(ddof=1) / np.sqrt(len(saved)) if len(saved) > 1 else 0
    return float(stdtr(len(saved) - 1, -saved.mean() / spread)) if spread > 0 else 1.0


def adjusted(p_values: Sequence[float], n_tests: int) -> np.ndarray:
    """Benjamini and Hochberg's q-values, where the tests that were not run count as p = 1.

    >>> adjusted([0.01, 0.04, 0.03], 4).round(4).tolist()  # R: p.adjust(p, "BH", n = 4)
    [0.04, 0.0533, 0.0533]
    """
    from scipy.stats import false_discovery_control

    if not len(p_values):
        return np.empty(0)
    return np.minimum(false_discovery_control(p_values) * n_tests / len(p_values), 1)
