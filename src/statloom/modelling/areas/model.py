"""Fit the Lasso, boosted trees and their blend to some areas, and keep what inner folds prefer."""

from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np

from statloom.learn.lasso import LassoCV, LogisticLassoCV
from statloom.modelling.areas.contributions import Contributions
from statloom.modelling.areas.surroundings import Surroundings
from statloom.modelling.blend import Model, Trial, choose
from statloom.modelling.linear import LinearModel
from statloom.modelling.objective import Objective
from statloom.modelling.splits import make_folds
from statloom.modelling.stored import model_from_dict
from statloom.modelling.trees import fit_trees
from statloom.prepare.area_features import AreaPreparation

# With fewer areas, inner folds cannot tell a better model from a luckier one.
FEWEST_FOR_A_CHOICE = 100
MOST_TREE_FEATURES = 300
# A study with more values than this uses fewer folds, and only its most promising features.
HUGE = 2e7
MOST_FEATURES_IF_HUGE = 600
SCREENING_ROWS = 5000


@dataclass(frozen=True)
class Areas:
    """Some of a study's areas. `y` is on the model's scale, or holds class codes."""

    # Every area's features, shared by all folds, and the rows of it that are these areas.
    all_features: np.ndarray
    positions: np.ndarray
    y: np.ndarray
    parents: np.ndarray
    objective: Objective
    # How many cases each value rests on, where that is known.
    cases: np.ndarray | None = None

    def rows(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            positions=self.positions[rows],
            y=self.y[rows],
            parents=self.parents[rows],
            cases=None if self.cases is None else self.cases[rows],
        )

    def sample(self, most: int) -> Self:
        return self.rows(np.arange(0, len(self.y), len(self.y) // most + 1))

    def features(self, columns: np.ndarray | None = None) -> np.ndarray:
        """A copy of these areas' features, or of some columns of them."""
        return (self.all_features if columns is None else self.all_features[:, columns])[
            self.positions
        ]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y), self.all_features.shape[1]

    @property
    def is_huge(self) -> bool:
        return prod(self.shape) >= HUGE

    @property
    def n_usable(self) -> int:
        """How many features any one fit may use."""
        return min(self.shape[1], MOST_FEATURES_IF_HUGE) if self.is_huge else self.shape[1]

    @property
    def n_folds(self) -> int:
        return 5 if self.is_huge else 10

    @property
    def strata(self) -> np.ndarray | None:
        return self.y if self.objective.n_classes else None


@dataclass(frozen=True)
class AreaModel:
    """`model` reads the prepared `features`, followed by the surroundings' columns."""

    name: str
    features: np.ndarray
    preparation: AreaPreparation
    surroundings: Surroundings | None
    model: Model

    def design(self, X: np.ndarray, parents: np.ndarray) -> np.ndarray:
        own = self.preparation.apply(X[:, self.features])
        return np.hstack([own, self.surroundings.columns(parents)]) if self.surroundings else own

    def raw(self, X: np.ndarray, parents: np.ndarray) -> np.ndarray:
        return self.model.raw(self.design(X, parents))

    def contributions(self, X: np.ndarray, parents: np.ndarray) -> Contributions:
        parts, n_own = self.model.contributions(self.design(X, parents)), len(self.features)
        surroundings = parts[..., n_own:].sum(axis=-1, keepdims=True)
        together = np.concatenate([parts[..., :n_own], surroundings], axis=-1, dtype=np.float32)
        return Contributions(self.features, together)

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "features": self.features.tolist(),
            "preparation": self.preparation.to_dict(),
            "surroundings": self.surroundings and self.surroundings.to_dict(),
            "model": self.model.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(
            stored["name"],
            np.array(stored["features"], int),
            AreaPreparation.from_dict(stored["preparation"]),
            stored["surroundings"] and Surroundings.from_dict(stored["surroundings"]),
            model_from_dict(stored["model"]),
        )


@dataclass(frozen=True)
class Fitted:
    """The model that predicts, and the plain Lasso that explains."""

    chosen: AreaModel
    lasso: AreaModel
    penalty: float


def new_lasso(objective: Objective, **settings: Any) -> Any:
    return (LogisticLassoCV if objective.n_classes else LassoCV)(**settings)


def prepared(areas: Areas) -> tuple[np.ndarray, AreaPreparation, np.ndarray]:
    """The columns that the Lasso may use, their preparation, and their prepared values."""
    columns = np.arange(areas.shape[1])
    if areas.n_usable < len(columns):
        sample = areas.sample(SCREENING_ROWS)
        X = sample.features()
        pull = _pull(AreaPreparation.of(X).apply(X), outcomes(sample.y, areas.objective))
        columns = np.sort(np.argsort(-pull, kind="stable")[: areas.n_usable])
    X = areas.features(columns)
    preparation = AreaPreparation.of(X)
    return columns, preparation, preparation.apply(X)


def fit_areas(areas: Areas, wanted: str, seed: int) -> Fitted:
    """`wanted` is `auto`, `lasso`, `trees` or `blend`."""
    y, objective = areas.y, areas.objective
    columns, preparation, Z = prepared(areas)
    splits = make_folds(len(y), areas.n_folds, seed, strata=areas.strata)
    lasso = new_lasso(objective, cv=splits).fit(Z, y)
    linear = LinearModel.of(lasso, Z)
    plain = AreaModel("lasso", columns, preparation, None, linear)
    if wanted == "lasso" or (wanted == "auto" and len(y) < FEWEST_FOR_A_CHOICE):
        return Fitted(plain, plain, lasso.lambda_min_)

    kept = _most_promising(Z, y, linear, objective)
    design, surroundings = Z[:, kept], None
    narrowed = replace(linear, coef=linear.coef[..., kept], centre=linear.centre[kept])
    trials = {"lasso": Trial(narrowed, lasso.oof_prediction_)}
    if areas.parents.size:
        expected = objective.expected(lasso.oof_prediction_).reshape(len(y), -1)
        actual = outcomes(y, objective)
        figures = np.hstack([actual, actual - expected])
        surroundings, averages = Surroundings.learn(areas.parents, figures, seed)
        design = np.hstack([design, averages])
        wider = new_lasso(objective, cv=splits).fit(design, y)
        trials["lasso with surroundings"] = Trial(
            LinearModel.of(wider, design), wider.oof_prediction_
        )
    trials["trees"] = fit_trees(
        design,
        y,
        objective,
        make_folds(len(y), 3, seed, strata=areas.strata),
        seed,
        weights=_reliability(areas.cases),
        settings=_tree_settings(len(y)),
    )
    if wanted == "trees":
        trials = {"trees": trials["trees"]}
    choice = choose(trials, y, objective, always_blend=wanted == "blend")
    if choice.name == "lasso":
        return Fitted(plain, plain, lasso.lambda_min_)
    chosen = AreaModel(
        choice.name, columns[kept], preparation.select(kept), surroundings, choice.model
    )
    return Fitted(chosen, plain, lasso.lambda_min_)


def outcomes(y: np.ndarray, objective: Objective) -> np.ndarray:
    """The response as columns of numbers: itself, or a yes-or-no for each class."""
    return np.eye(objective.n_classes)[y] if objective.n_classes else y[:, None]


def nearness_to_model(
    Z: np.ndarray, y: np.ndarray, linear: LinearModel, objective: Objective
) -> np.ndarray:
    """How close each feature is to entering the Lasso; infinite for those in it."""
    left = outcomes(y, objective) - objective.expected(linear.raw(Z)).reshape(len(y), -1)
    return np.where(np.atleast_2d(linear.coef).any(axis=0), np.inf, _pull(Z, left))


def _pull(Z: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each feature's largest covariance with a target, per standard deviation."""
    covariances = (targets - targets.mean(axis=0)).T.astype(Z.dtype) @ (Z - Z.mean(axis=0))
    return np.abs(covariances).max(axis=0) / np.maximum(Z.std(axis=0), 1e-12)


def _most_promising(
    Z: np.ndarray, y: np.ndarray, linear: LinearModel, objective: Objective
) -> np.ndarray:
    if Z.shape[1] <= MOST_TREE_FEATURES:
        return np.arange(Z.shape[1])
    nearness = nearness_to_model(Z, y, linear, objective)
    count = max(MOST_TREE_FEATURES, int(np.isinf(nearness).sum()))
    return np.sort(np.argsort(-nearness, kind="stable")[:count])


def _reliability(cases: np.ndarray | None) -> np.ndarray | None:
    """A median of three sales is mostly noise, and teaches less than one of thirty."""
    if cases is None:
        return None
    known = np.nan_to_num(np.maximum(cases, 1), nan=5.0)
    return known / (known + 5)


def _tree_settings(n_areas: int) -> dict[str, Any]:
    # Area statistics are smooth and noisy, which suits random cuts and full leaves.
    return {
        "extra_trees": True,
        "learning_rate": 0.08,
        "max_bin": 63,
        "min_data_in_leaf": int(np.clip(n_areas / 100, 4, 20)),
        "num_iterations": 600,
    }
