"""How far each feature moves each area's raw score, kept only for the features in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from statloom.modelling.explain import group_contributions, importance


@dataclass(frozen=True)
class Contributions:
    """The last axis of `parts` has each of `features`, and then the surroundings together."""

    features: np.ndarray
    parts: np.ndarray

    @classmethod
    def joined(cls, pieces: Sequence[Self], rows: Sequence[np.ndarray]) -> Self:
        """One for all areas, from models that each predicted some `rows` of them."""
        features = np.unique(np.concatenate([piece.features for piece in pieces]))
        shape = (sum(map(len, rows)), *pieces[0].parts.shape[1:-1], len(features) + 1)
        parts = np.zeros(shape, np.float32)
        for piece, at in zip(pieces, rows, strict=True):
            widened = np.zeros((len(at), *shape[1:]), np.float32)
            widened[..., [*np.searchsorted(features, piece.features), -1]] = piece.parts
            parts[at] = widened
        return cls(features, parts)

    def importance(self, n_features: int) -> np.ndarray:
        """A figure for every feature, which is zero for those not in use."""
        sizes = np.zeros(n_features)
        sizes[self.features] = importance(self.parts)[:-1]
        return sizes

    def by_group(self, group_of: np.ndarray, n_groups: int) -> np.ndarray:
        """Summed within groups of features; the surroundings count in the last group."""
        groups = np.append(group_of[self.features], n_groups - 1)
        return group_contributions(self.parts, groups, n_groups)
