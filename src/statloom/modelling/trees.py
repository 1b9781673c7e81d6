"""Gradient-boosted trees from LightGBM, kept in its text format.

Each fit has one thread, so that its result does not depend on the machine's cores.
"""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from statloom.errors import Unavailable, Unreadable
from statloom.learn.folds import Split
from statloom.modelling.blend import Trial
from statloom.modelling.objective import SQUARED, Objective

if TYPE_CHECKING:
    from statloom.learn.forest import Forest

STRIDE = 10
PATIENCE = 30


def lightgbm() -> ModuleType:
    try:
        import lightgbm
    except OSError as error:
        raise Unavailable(
            "Boosted trees need LightGBM, which could not load its OpenMP library. Install it "
            "with 'brew install libomp' on macOS or 'apt install libgomp1' on Debian and Ubuntu. "
            f"The system said: {error}"
        ) from None
    return lightgbm


@dataclass(frozen=True)
class TreeModel:
    """Boosted trees that read the leading columns of X. `base` is added to their sum."""

    text: str
    base: np.ndarray

    @cached_property
    def _forest(self) -> Forest:
        from statloom.learn.forest import Forest

        return Forest.parse(self.text)

    def raw(self, X: np.ndarray) -> np.ndarray:
        return self._forest.apply(X, credit=False)[0].reshape(len(X), *self.base.shape) + self.base

    def contributions(self, X: np.ndarray) -> np.ndarray:
        parts = self._forest.apply(X, credit=True)[1]
        return parts.reshape(len(X), *self.base.shape, parts.shape[-1])

    def to_dict(self) -> dict[str, Any]:
        digest = hashlib.sha256(self.text.encode()).hexdigest()
        return {"type": "trees", "base": self.base.tolist(), "sha256": digest, "text": self.text}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        if hashlib.sha256(stored["text"].encode()).hexdigest() != stored["sha256"]:
            raise Unreadable("The saved model's trees are damaged. Restore it or fit it again.")
        model = cls(stored["text"], np.array(stored["base"], dtype=np.float64))
        if model._forest.n_scores != model.base.size:
            raise ValueError("its trees give the wrong number of scores")
        return model


def tree_settings(n_rows: int, n_features: int, objective: Objective) -> dict[str, Any]:
    """Larger tables get larger trees. Few rows get small leaves, or nothing could be split."""
    many_classes = objective.n_classes > 2
    rate = 0.06 if n_rows < 25_000 and objective.name != "classes" else 0.1
    names = {"squared": "regression", "classes": "multiclass" if many_classes else "binary"}
    return {
        "objective": names.get(objective.name, objective.name),
        "num_class": objective.n_classes if many_classes else 1,
        "num_iterations": 1500 if n_rows < 5000 else 1000 if n_rows < 100_000 else 400,
        # Each class has trees of its own, so many classes on many rows take longer steps.
        "learning_rate": 0.2 if many_classes and n_rows * objective.n_classes > 100_000 else rate,
        "num_leaves": int(np.clip(n_rows**0.5 / 3.5, 6, 127)),
        "min_data_in_leaf": int(np.clip(n_rows / 60, 2, 10)),
        "min_data_in_bin": 1 if n_rows < 1000 else 3,
        "max_bin": 255 if n_features <= 100 and n_rows > 2000 else 63,
        "feature_fraction": float(np.clip(4 / n_features**0.5, 0.15, 0.9)),
        "lambda_l2": 0.3 if objective.name == "classes" else 1.0,
        "boost_from_average": False,
        "metric": "none",
        "deterministic": True,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }


def fit_trees(
    X: np.ndarray,
    y: np.ndarray,
    objective: Objective = SQUARED,
    splits: list[Split] | None = None,
    seed: int = 0,
    jobs: int = 1,
    *,
    weights: np.ndarray | None = None,
    settings: Mapping[str, Any] | None = None,
    tick: Callable[[], None] = lambda: None,
) -> Trial:
    """Boost on all `splits` together until their loss stops falling, then refit on all rows.

    Without splits, `settings["num_iterations"]` rounds are fitted. `tick` is called often, and
    can raise to cancel.
    """
    from joblib import Parallel, delayed

    chosen = {**tree_settings(len(X), X.shape[1], objective), "seed": seed, **(settings or {})}
    rounds = chosen.pop("num_iterations")
    base = objective.constant(y, weights)
    start = np.broadcast_to(base, (len(y), *base.shape))
    library = lightgbm()
    # LightGBM holds labels as 32-bit numbers, so they go in centred, or divided by their mean.
    label, offset = y, start.copy()
    if objective.name != "classes":
        # It also refuses counts that are all zero, as a fold's may be.
        label = np.maximum(y / np.exp(base), 1e-12) if objective.power else y - base
        offset = 0 * offset
    data = library.Dataset(X, label, weight=weights, init_score=offset, params=chosen).construct()
    held_out = np.full(start.shape, np.nan)
    if splits:
        tested = np.concatenate([test for _, test in splits])
        held_out[tested] = best_raw = start[tested]
        tested_weights = None if weights is None else weights[tested]
        best_loss, best_rounds = objective.loss(y[tested], best_raw, tested_weights), 0
        # The loss of separable classes falls for ever, so their gains are judged from the start.
        floor = best_loss / 2 if objective.name == "classes" else 0
        boosters = [library.Booster(chosen, data.subset(train.tolist())) for train, _ in splits]
        tests, raw = [X[test] for _, test in splits], best_raw
        with Parallel(min(jobs, len(splits)), prefer="threads") as parallel:
            for done in range(STRIDE, rounds + 1, STRIDE):
                tick()
                grown = parallel(map(delayed(_grow), boosters, tests, strict=True))
                raw = raw + np.concatenate(grown)
                loss = objective.loss(y[tested], raw, tested_weights)
                # Gains of under a thousandth are not worth their time.
                if loss < best_loss - 1e-3 * max(best_loss, floor):
                    best_loss, best_rounds, held_out[tested] = loss, done, raw
                elif done - best_rounds >= PATIENCE:
                    break
        rounds = max(int(best_rounds * 1.15), 1)
    booster = library.Booster(chosen, data)
    for done in range(rounds):
        booster.update()
        if done % STRIDE == 0:
            tick()
    return Trial(TreeModel(booster.model_to_string(), base), held_out)


def _grow(booster: Any, X: np.ndarray) -> np.ndarray:
    """Add a stride of trees, and return what they add to the scores of X."""
    before = booster.current_iteration()
    for _ in range(STRIDE):
        booster.update()
    added = booster.predict(X, start_iteration=before, raw_score=True, num_threads=1)
    return added if booster.current_iteration() > before else 0 * added
