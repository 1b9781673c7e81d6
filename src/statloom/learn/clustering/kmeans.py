"""Lloyd's algorithm from greedy k-means++ starts (Arthur and Vassilvitskii 2007).

A search makes hundreds of small fits, in which a library spends its time on checking arguments.
Points come a dimension to a row, so that the inner loops run over the points.
"""

import numpy as np
from numba import njit

MOST_ROUNDS = 300

kernel = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def _squares_from(centre: np.ndarray, axes: np.ndarray, squares: np.ndarray) -> None:
    for point in range(len(squares)):
        squares[point] = 0
    for axis in range(len(axes)):
        place = centre[axis]
        for point in range(len(squares)):
            squares[point] += (axes[axis, point] - place) ** 2


@kernel
def spread_out(axes: np.ndarray, draws: np.ndarray, centres: np.ndarray) -> None:
    """Fill `centres` with points far from each other, each the best of its row of `draws`."""
    n_points = axes.shape[1]
    nearest, squares, best = np.ones(n_points), np.empty(n_points), np.empty(n_points)
    running, trial = np.empty(n_points), np.empty(len(axes))
    for number in range(len(centres)):
        total, least = 0.0, np.inf
        for point in range(n_points):
            total += nearest[point]
            running[point] = total
        for draw in draws[number, : draws.shape[1] if number else 1]:
            drawn = 0
            while drawn < n_points - 1 and running[drawn] <= draw * total:
                drawn += 1
            for axis in range(len(axes)):
                trial[axis] = axes[axis, drawn]
            _squares_from(trial, axes, squares)
            left = 0.0
            for point in range(n_points):
                squares[point] = min(squares[point], nearest[point] if number else np.inf)
                left += squares[point]
            if left < least:
                least, best, squares = left, squares, best
                for axis in range(len(axes)):
                    centres[number, axis] = trial[axis]
        nearest, best = best, nearest


@kernel
def settle(axes: np.ndarray, centres: np.ndarray, tolerance: float) -> float:
    """Move `centres` to their points' means until they rest. Returns the sum of squares."""
    n_points = axes.shape[1]
    nearest, squares, labels = np.empty(n_points), np.empty(n_points), np.zeros(n_points, np.int64)
    total = 0.0
    for _ in range(MOST_ROUNDS):
        for number in range(len(centres)):
            _squares_from(centres[number], axes, squares)
            for point in range(n_points):
                closer = (number == 0) | (squares[point] < nearest[point])
                labels[point] = number if closer else labels[point]
                nearest[point] = squares[point] if closer else nearest[point]
        sums, sizes, total, moved = np.zeros(centres.shape), np.zeros(len(centres)), 0.0, 0.0
        for point in range(n_points):
            sizes[labels[point]] += 1
            total += nearest[point]
            for axis in range(len(axes)):
                sums[labels[point], axis] += axes[axis, point]
        for number in range(len(centres)):
            for axis in range(len(axes) if sizes[number] else 0):
                mean = sums[number, axis] / sizes[number]
                moved += (mean - centres[number, axis]) ** 2
                centres[number, axis] = mean
        if moved <= tolerance:
            break
    return total
