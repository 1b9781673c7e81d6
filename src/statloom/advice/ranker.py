"""Learn which candidates gain most, from tables on which they were measured.

Only the order within a table matters, so gains and probes are divided by their spread in that
table. A linear fit to the probes gives the broad order, and LightGBM trees correct it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from statloom.advice.features import Features
from statloom.modelling.trees import TreeModel, lightgbm

N_TREES = 200
SETTINGS = {
    "objective": "regression",
    "learning_rate": 0.03,
    "num_leaves": 16,
    "min_data_in_leaf": 25,
    "feature_fraction": 0.3,
    "extra_trees": True,
    "lambda_l2": 10.0,
    "max_bin": 31,
    "feature_pre_filter": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
RIDGE = 3.0
# Verifying discards a candidate that does harm, so a loss counts for less than a gain.
LOSS_WEIGHT = 0.35
PROBES = ("swap_", "landmark_", "tree_change_")


class Lesson(NamedTuple):
    """One table's measured candidates. `gains[measure]` is candidates by repeats."""

    table: str
    family: str
    keys: list[str]
    transformations: list[str]
    features: Features
    gains: dict[str, np.ndarray]


def _scaled(values: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(values)
    return values / (np.abs(values).max(axis=0) + 1e-9)


def scaled_gains(lesson: Lesson, measure: str) -> np.ndarray:
    return _scaled(lesson.gains[measure].mean(axis=1))


def _inputs(
    features: Features, transformations: Sequence[str], known: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """What the linear fit reads, and what the trees read."""
    probed = [name for name in features if name.startswith(PROBES) and not name.endswith("base")]
    probes = _scaled(np.column_stack([features[name] for name in probed]))
    kinds = np.array(transformations)[:, None] == np.array(known)
    return probes, np.column_stack([probes, kinds, np.array(list(features.values())).T])


@dataclass(frozen=True)
class Ranker:
    transformations: list[str]
    weights: np.ndarray
    trees: TreeModel

    @classmethod
    def train(cls, lessons: Sequence[Lesson], measure: str, transformations: Sequence[str]) -> Self:
        inputs = [_inputs(each.features, each.transformations, transformations) for each in lessons]
        probes, X = (np.concatenate(part) for part in zip(*inputs, strict=True))
        gains = np.concatenate([scaled_gains(each, measure) for each in lessons])
        gains = np.where(gains < 0, LOSS_WEIGHT * gains, gains)
        ridge = RIDGE * np.eye(probes.shape[1])
        weights = np.linalg.solve(probes.T @ probes + ridge, probes.T @ gains)
        library = lightgbm()
        data = library.Dataset(np.column_stack([probes @ weights, X]), gains - probes @ weights)
        booster = library.train(SETTINGS, data, N_TREES)
        return cls(
            list(transformations), weights, TreeModel(booster.model_to_string(), np.zeros(()))
        )

    def promise(self, features: Features, transformations: Sequence[str]) -> np.ndarray:
        """A score for each candidate: the higher, the more it is worth trying."""
        probes, X = _inputs(features, transformations, self.transformations)
        broad = probes @ self.weights
        return broad + self.trees.raw(np.column_stack([broad, X]))

    def to_data(self) -> dict[str, Any]:
        return {
            "transformations": self.transformations,
            "weights": self.weights.tolist(),
            "trees": self.trees.to_dict(),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        weights = np.array(data["weights"])
        return cls(data["transformations"], weights, TreeModel.from_dict(data["trees"]))
