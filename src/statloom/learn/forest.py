"""Apply boosted trees that LightGBM wrote as text, and credit each score to its features.

Rows are sorted down each tree a block at a time, which is several times as fast as LightGBM's
own walk of one row, and needs none of its imports.
"""

import re
from typing import NamedTuple, Self

import numpy as np
from numba import njit

ROWS_AT_ONCE = 4096
CELLS_AT_ONCE = 1_000_000
# The bits of a split's decision_type, as LightGBM's tree.h has them.
CATEGORICAL, DEFAULT_LEFT, ZERO_IS_MISSING, NAN_IS_MISSING = 1, 2, 4, 8


class Forest(NamedTuple):
    """Every tree's nodes in one row: its splits, parents first, and then its leaves."""

    n_features: int
    n_scores: int
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    gaps_go_left: np.ndarray
    children: np.ndarray
    value: np.ndarray

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError for trees that do not hang together, as the kernel checks nothing."""
        lines: dict[str, list[str]] = {}
        for name, numbers in re.findall(r"^(\w+)=(.*)$", text, flags=re.MULTILINE):
            lines.setdefault(name, []).append(numbers)

        def field(name: str, kind: type = np.int64) -> np.ndarray:
            return np.fromstring(" ".join(filter(None, lines.get(name, ()))), kind, sep=" ")

        n_features, n_scores = field("max_feature_idx")[0] + 1, field("num_tree_per_iteration")[0]
        n_splits = field("num_leaves") - 1
        roots = np.r_[0, np.cumsum(2 * n_splits + 1)]
        tree = np.repeat(np.arange(len(n_splits)), 2 * n_splits + 1)
        is_split = np.arange(len(tree)) - roots[tree] < n_splits[tree]
        tree = tree[is_split, None]

        def for_splits(values: np.ndarray, for_leaves: int = 0) -> np.ndarray:
            spread = np.full((len(is_split), *values.shape[1:]), for_leaves, values.dtype)
            spread[is_split] = values
            return spread

        # LightGBM writes leaf k as the child ~k.
        children = np.column_stack([field("left_child"), field("right_child")])
        children = roots[tree] + np.where(children < 0, n_splits[tree] + ~children, children)
        feature, kinds = field("split_feature"), field("decision_type")
        follow = (np.flatnonzero(is_split)[:, None] < children) & (children < roots[tree + 1])
        sound = follow.all() and ((feature >= 0) & (feature < n_features)).all() and n_scores > 0
        if not sound or (kinds & (CATEGORICAL | ZERO_IS_MISSING)).any():
            raise ValueError("its trees are not as Statloom writes them")
        threshold, value = field("threshold", float), for_splits(field("internal_value", float))
        value[~is_split] = field("leaf_value", float)
        # A split that met no gaps in training takes one for zero.
        gaps_go_left = np.where(kinds & NAN_IS_MISSING, kinds & DEFAULT_LEFT > 0, threshold >= 0)
        nodes = (for_splits(feature, -1), *map(for_splits, (threshold, gaps_go_left, children)))
        return cls(int(n_features), int(n_scores), roots, *nodes, value)  # type: ignore[call-arg]

    def apply(self, X: np.ndarray, *, credit: bool) -> tuple[np.ndarray, np.ndarray]:
        """The scores, (rows, scores), and with `credit` each feature's part in each of them.

        A split credits its feature with the change that it makes to the node's mean.
        """
        if X.shape[1] < self.n_features:
            raise ValueError("its trees read more features than it has")
        width = self.n_features * credit
        scores, parts = np.empty((len(X), self.n_scores)), np.empty((len(X), self.n_scores, width))
        step = min(max(CELLS_AT_ONCE // self.n_features // self.n_scores, 64), ROWS_AT_ONCE)
        for start in range(0, len(X), step):
            rows = slice(start, start + step)
            columns = np.array(X[rows, : self.n_features].T, np.float64, order="C")
            sums = np.zeros((self.n_scores, columns.shape[1]))
            credits = np.zeros((self.n_scores, width, columns.shape[1]))
            _descend(columns, *self[2:], sums, credits)
            scores[rows], parts[rows] = sums.T, credits.transpose(2, 0, 1)
        return scores, parts


@njit(cache=True, nogil=True, error_model="numpy")
def _descend(
    columns: np.ndarray,
    roots: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    gaps_go_left: np.ndarray,
    children: np.ndarray,
    value: np.ndarray,
    sums: np.ndarray,
    credits: np.ndarray,
) -> None:
    n_rows, one = columns.shape[1], np.uint64(1)
    # A node's rows are a stretch of one line of `order`, and its children's lie in the other.
    order = np.empty((2, n_rows), np.uint32)
    stretch = np.zeros((len(value), 3), np.uint64)
    for tree in range(len(roots) - 1):
        score = tree % len(sums)
        for row in range(n_rows):
            order[0, row] = row
        stretch[roots[tree], 1] = n_rows
        for node in range(roots[tree], roots[tree + 1]):
            start, end, line = stretch[node, 0], stretch[node, 1], stretch[node, 2]
            if start == end:
                continue
            rows, parted = order[line], order[one - line]
            if feature[node] < 0:
                total, leaf = sums[score], value[node]
                for place in range(start, end):
                    total[rows[place]] += leaf
                continue
            cells, limit, gap_left = columns[feature[node]], threshold[node], gaps_go_left[node]
            front, back = start, end - one
            for place in range(start, end):
                row = rows[place]
                # Writing to both ends spares a branch that no processor could foresee.
                left = np.uint64((cells[row] <= limit) | (gap_left & np.isnan(cells[row])))
                parted[front] = parted[back] = row
                front += left
                back -= one - left
            for side, (first, last) in enumerate(((start, front), (front, end))):
                child = children[node, side]
                stretch[child, 0], stretch[child, 1], stretch[child, 2] = first, last, one - line
                if credits.shape[1]:
                    part, change = credits[score, feature[node]], value[child] - value[node]
                    for place in range(first, last):
                        part[parted[place]] += change
