"""Add up a ranker's trees straight from LightGBM's text.

Importing LightGBM brings scikit-learn and pandas with it, and takes longer than all the rest of
most advice. A ranker's trees test only numbers, so they are simple to follow.
"""

import re
from typing import NamedTuple, Self

import numpy as np
from numba import njit

# Bits of a node's decision type. Without the second, a missing value counts as zero.
MISSING_GOES_LEFT, KNOWS_MISSING = 2, 8


class Trees(NamedTuple):
    """All the trees' nodes and leaves, end to end. A child below zero is the leaf `~child`."""

    n_leaves: np.ndarray
    feature: np.ndarray
    decision: np.ndarray
    left: np.ndarray
    right: np.ndarray
    threshold: np.ndarray
    leaf_value: np.ndarray

    @classmethod
    def read(cls, text: str) -> Self:
        def field(name: str, kind: type) -> np.ndarray:
            return np.array(" ".join(re.findall(rf"\n{name}=(.*)", text)).split(), dtype=kind)

        whole = ("num_leaves", "split_feature", "decision_type", "left_child", "right_child")
        reals = [field(name, float) for name in ("threshold", "leaf_value")]
        return cls._make([*(field(name, np.int64) for name in whole), *reals])


@njit(cache=True, boundscheck=True)
def tree_sums(trees: Trees, X: np.ndarray) -> np.ndarray:
    sums, first_node, first_leaf = np.zeros(len(X)), 0, 0
    for n_leaves in trees.n_leaves:
        for row in range(len(X)):
            child = 0 if n_leaves > 1 else -1
            while child >= 0:
                node = first_node + child
                value, decision = X[row, trees.feature[node]], trees.decision[node]
                goes_left = (0.0 if np.isnan(value) else value) <= trees.threshold[node]
                if np.isnan(value) and decision & KNOWS_MISSING:
                    goes_left = decision & MISSING_GOES_LEFT > 0
                child = trees.left[node] if goes_left else trees.right[node]
            sums[row] += trees.leaf_value[first_leaf + ~child]
        first_node, first_leaf = first_node + n_leaves - 1, first_leaf + n_leaves
    return sums
