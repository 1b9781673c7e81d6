"""Divide points by k-means, a Gaussian mixture or Ward's hierarchy, as rules for new points."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

METHODS = ("kmeans", "mixture", "hierarchical")
# Points have about unit spread. Without a floor, a component collapses onto tied values.
_LEAST_VARIANCE = 0.01
_MOST_ROUNDS = 50
# A block this small stays in the processor's cache.
_BLOCK_CELLS = 100_000


@dataclass(frozen=True)
class Partition:
    """A point takes the label of its nearest centre.

    A mixture's centres have `shapes`, which stretch distances, and `costs`, which add to them.
    A hierarchy's centres are the points from which it was built.
    """

    centres: np.ndarray
    labels: np.ndarray
    shapes: np.ndarray | None = None
    costs: np.ndarray | None = None

    def assign(self, points: np.ndarray) -> np.ndarray:
        step = max(1, _BLOCK_CELLS // max(self.centres.shape))
        nearest = np.empty(len(points), int)
        for start in range(0, len(points), step):
            nearest[start : start + step] = self.remoteness(points[start : start + step]).argmin(1)
        return self.labels[nearest]

    @cached_property
    def _planes(self) -> np.ndarray:
        """A squared distance, less the point's own square, is linear in the point."""
        return np.vstack([-2 * self.centres.T, np.square(self.centres).sum(axis=1)])

    def remoteness(self, points: np.ndarray) -> np.ndarray:
        if self.shapes is None:
            return np.column_stack([points, np.ones(len(points))]) @ self._planes
        pairs = zip(self.centres, self.shapes, strict=True)
        stretched = (shape.T @ (points - centre).T for centre, shape in pairs)
        return np.array([np.einsum("ij,ij->j", each, each) for each in stretched]).T + self.costs

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Partition:
        parts: dict[str, Any] = {
            name: None if part is None else np.array(part) for name, part in stored.items()
        }
        return cls(**parts)


class Divider:
    """Partitions of one set of points. Methods and numbers of groups share what work they can."""

    def __init__(self, points: np.ndarray, seed: int) -> None:
        self.points, self.seed = points, seed
        self._kmeans: dict[int, Partition] = {}

    @cached_property
    def _tree(self) -> np.ndarray:
        from scipy.cluster.hierarchy import ward

        return ward(self.points)

    def divide(self, method: str, k: int) -> Partition:
        if method == "hierarchical":
            from scipy.cluster.hierarchy import fcluster

            return Partition(self.points, fcluster(self._tree, k, "maxclust") - 1)
        if k not in self._kmeans:
            self._kmeans[k] = kmeans(self.points, k, self.seed)
        start = self._kmeans[k]
        return mixture(self.points, start.centres) if method == "mixture" else start


def kmeans(points: np.ndarray, start: int | np.ndarray, seed: int, tries: int = 4) -> Partition:
    """Lloyd's algorithm, from given centres or from the best of several k-means++ starts."""
    from statloom.learn.clustering.kmeans import settle, spread_out

    axes = np.array(points.T, np.float64, order="C")
    if isinstance(start, np.ndarray):
        starts = np.array([start], np.float64, order="C")
    else:
        starts = np.empty((tries, start, len(axes)))
        draws = np.random.default_rng(seed).random((tries, start, 2 + int(np.log(start))))
        for drawn, centres in zip(draws, starts, strict=True):
            spread_out(axes, drawn, centres)
    tolerance = 1e-4 * axes.var(axis=1).mean()
    centres = starts[np.argmin([settle(axes, centres, tolerance) for centres in starts])]
    return Partition(centres, np.arange(len(centres)))


def mixture(points: np.ndarray, centres: np.ndarray) -> Partition:
    """Expectation-maximisation with full covariances, from given centres."""
    k, width = centres.shape
    labels, identity = np.arange(k), np.eye(width)
    nearest = Partition(centres, labels).assign(points)
    within = np.mean(np.square(points - centres[nearest])) + _LEAST_VARIANCE
    # With few points to a dimension, covariances are mostly noise, and need more damping.
    damping = (_LEAST_VARIANCE + within * min(1, k * width / len(points))) * identity
    fitted = Partition(centres, labels, np.tile(identity / np.sqrt(within), (k, 1, 1)), np.zeros(k))
    axes, before = points.T.copy(), -np.inf
    for _ in range(_MOST_ROUNDS):
        logs = -0.5 * fitted.remoteness(axes.T).T
        shares = np.exp(logs - (top := logs.max(axis=0)))
        shares /= (totals := shares.sum(axis=0))
        sizes = shares.sum(axis=1) + 1e-14
        means = shares @ points / sizes[:, None]
        squares = np.array([(axes * share) @ points for share in shares]) / sizes[:, None, None]
        roots = np.linalg.cholesky(squares - means[:, :, None] * means[:, None] + damping)
        costs = 2 * (np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1) - np.log(sizes))
        fitted = Partition(means, labels, np.linalg.inv(roots).transpose(0, 2, 1).copy(), costs)
        likelihood = np.mean(top + np.log(totals))
        if abs(likelihood - before) < 1e-3:
            break
        before = likelihood
    return fitted
