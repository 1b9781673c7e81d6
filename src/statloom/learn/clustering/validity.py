"""Measures of a division into groups. Labels are whole numbers from 0.

Silhouettes follow Rousseeuw (1987), the adjusted Rand index Hubert and Arabie (1985), and the
recovery of each group Hennig (2007).
"""

from itertools import combinations

import numpy as np


def distances(points: np.ndarray, precision: type = np.float64) -> np.ndarray:
    points = points.astype(precision)
    norms = np.square(points).sum(axis=1)
    squares = points @ (-2 * points.T)
    squares += norms
    squares += norms[:, None]
    np.fill_diagonal(squares, 0)
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def silhouettes(between: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each point's silhouette, from the distances between all points."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return np.zeros(len(labels))
    totals = between @ np.eye(len(sizes), dtype=between.dtype)[labels]
    own = np.arange(len(labels)), labels
    within = totals[own] / np.maximum(sizes[labels] - 1, 1)
    means = totals / sizes
    means[own] = np.inf
    nearest = means.min(axis=1)
    widths = (nearest - within) / np.maximum(np.maximum(nearest, within), 1e-12)
    return np.where(sizes[labels] > 1, widths, 0.0)


def all_apart(points: np.ndarray, labels: np.ndarray) -> bool:
    """Whether, on the line between the means of any two groups, the middle is plainly emptier."""
    groups = [points[labels == label] for label in np.unique(labels)]
    for first, second in combinations(groups, 2):
        start = first.mean(axis=0)
        line = second.mean(axis=0) - start
        places = (np.vstack([first, second]) - start) @ line / max(line @ line, 1e-12)
        one, middle, other = (np.sum(np.abs(places - at) < 0.15) for at in (0, 0.5, 1))
        peak = min(one, other)
        if 2 * middle >= peak or peak - middle < 2.5 * np.sqrt(peak + middle):
            return False
    return True


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How many points have each pair of labels."""
    shape = first.max() + 1, second.max() + 1
    return np.bincount(first * shape[1] + second, minlength=shape[0] * shape[1]).reshape(shape)


def adjusted_rand(counts: np.ndarray) -> float:
    def pairs(sizes: np.ndarray) -> float:
        return float((sizes * (sizes - 1.0) / 2).sum())

    rows, columns = pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
    expected = rows * columns / max(pairs(counts.sum(keepdims=True)), 1)
    room = (rows + columns) / 2 - expected
    return (pairs(counts) - expected) / room if room else 1.0


def recovery(counts: np.ndarray) -> np.ndarray:
    """For each group of the rows, its Jaccard overlap with the most alike of the columns."""
    either = counts.sum(axis=1, keepdims=True) + counts.sum(axis=0) - counts
    return (counts / np.maximum(either, 1)).max(axis=1)
