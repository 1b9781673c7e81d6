"""How C4.5 chooses a test and divides the rows by it; trees and rules both build on this.

Quinlan, C4.5: Programs for Machine Learning (1993), and his "Improved use of continuous
attributes in C4.5" (1996) for the charge on numeric thresholds.

A node's rows are a `block`: `block[0]` lists them, with `weights` alongside, and each further
line lists them again in the order of one numeric column, missing values last. Children inherit
these orders, so nothing is sorted twice.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from statloom.learn.classifiers.coded import Coded

kernel = njit(cache=True, nogil=True, error_model="numpy")

LEAF = -1
# Weights are sums of fractions, so they are compared with some slack.
SLACK = 1e-6
# Pruning prefers the simpler tree unless it is expected to miss this many rows more.
PRUNING_MARGIN = 0.1


def root_block(table: Coded) -> np.ndarray:
    numeric = table.values[table.levels == 0]
    block = np.empty((len(numeric) + 1, table.n_rows), np.int32)
    block[0] = np.arange(table.n_rows)
    # NumPy's vectorised sort falls back to a slow one when it meets NaN.
    block[1:] = np.argsort(np.fmin(numeric, np.inf), axis=1)
    return block


@lru_cache(maxsize=8)
def whole_bits(n_rows: int) -> np.ndarray:
    """n log2 n for each whole n, which spares most logarithms."""
    counts = np.arange(n_rows + 2.0)
    return counts * np.log2(np.maximum(counts, 1))


@kernel
def bits(weight: float, known: np.ndarray) -> float:
    whole = int(weight)
    if whole == weight:
        return known[whole]
    return weight * math.log2(weight) if weight > SLACK else 0.0


@kernel
def total_and_most(counts: np.ndarray) -> tuple[float, float]:
    total = most = 0.0
    for count in counts:
        total += count
        most = max(most, count)
    return total, most


@kernel
def information(counts: np.ndarray, known: np.ndarray) -> float:
    """Entropy of the counts, in bits, times their total."""
    total = parts = 0.0
    for count in counts:
        total += count
        parts += bits(count, known)
    return bits(total, known) - parts


@kernel
def class_weights(block: np.ndarray, weights: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    counts = np.zeros(k)
    for i in range(len(weights)):
        counts[y[block[0, i]]] += weights[i]
    return counts


@kernel
def pessimistic_errors(counts: np.ndarray, confidence: float, z: float) -> float:
    """The upper confidence limit of the errors that a leaf with these rows makes."""
    n, most = total_and_most(counts)
    if n < SLACK:
        return 0.0
    errors = n - most
    at_least_one = max(errors, 1.0)
    if at_least_one + 0.5 >= n:
        limit = max(n, at_least_one)
    else:
        rate = (at_least_one + 0.5) / n
        spread = z * math.sqrt(rate / n - rate * rate / n + z * z / (4 * n * n))
        limit = n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)
    if errors >= 1:
        return limit
    # The normal approximation fails below one error: interpolate from the exact limit for none.
    flawless = n * (1 - confidence ** (1 / n))
    return flawless + errors * (limit - flawless)


@kernel
def _numeric_test(
    column: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    weight_of: np.ndarray,
    counts: np.ndarray,
    min_leaf: float,
    known: np.ndarray,
    work: np.ndarray,
) -> tuple[float, float, float]:
    """Gain and split information (both times the node's weight), and the threshold."""
    k = len(counts)
    total = present = 0.0
    for c in range(k):
        work[0, c], work[1, c], work[2, c] = 0.0, counts[c], 0.0
        total += counts[c]
    end = len(order)
    while end > 0 and math.isnan(column[order[end - 1]]):
        end -= 1
        work[1, y[order[end]]] -= weight_of[order[end]]
    parts = 0.0
    for c in range(k):
        present += work[1, c]
        work[2, c] = bits(work[1, c], known)
        parts += work[2, c]
    before = bits(present, known) - parts
    least = min(max(0.1 * present / k, min_leaf), max(25.0, min_leaf)) - SLACK
    left = best_left = threshold = 0.0
    best, n_cuts = before, 0
    for i in range(end - 1):
        row = order[i]
        c, weight = y[row], weight_of[row]
        left += weight
        work[0, c] += weight
        work[1, c] -= weight
        both = bits(work[0, c], known) + bits(work[1, c], known)
        parts += both - work[2, c]
        work[2, c] = both
        if column[row] < column[order[i + 1]] and left >= least and present - left >= least:
            n_cuts += 1
            after = bits(left, known) + bits(present - left, known) - parts
            if after < best - SLACK:
                best, best_left = after, left
                threshold = column[row] / 2 + column[order[i + 1]] / 2
                if threshold >= column[order[i + 1]]:
                    threshold = column[row]
    if best_left == 0 or before - best - math.log2(n_cuts) <= SLACK:
        return -1.0, 0.0, 0.0
    sides = bits(best_left, known) + bits(present - best_left, known)
    spread = bits(total, known) - sides - bits(total - present, known)
    return before - best - math.log2(n_cuts), spread, threshold


@kernel
def _nominal_test(
    tally: np.ndarray, first: int, n_labels: int, min_leaf: float, known: np.ndarray
) -> tuple[float, float, float]:
    """From `first` on, the tally has a line for each label and then one for missing values."""
    present = absent = sides = parts = by_class = 0.0
    n_large = 0
    for line in range(first, first + n_labels):
        size = 0.0
        for c in range(tally.shape[1]):
            size += tally[line, c]
        present += size
        sides += bits(size, known)
        n_large += size >= min_leaf - SLACK
    if n_large < 2:
        return -1.0, 0.0, 0.0
    for c in range(tally.shape[1]):
        size = 0.0
        for line in range(first, first + n_labels):
            size += tally[line, c]
            parts += bits(tally[line, c], known)
        by_class += bits(size, known)
        absent += tally[first + n_labels, c]
    gain = bits(present, known) - by_class - (sides - parts)
    return max(gain, 0.0), bits(present + absent, known) - sides - bits(absent, known), 0.0


class Workspace(NamedTuple):
    """What all the nodes of one fit share."""

    known: np.ndarray
    # By row and nominal column, the row's place in the flattened tally.
    places: np.ndarray
    tally: np.ndarray
    sides: np.ndarray


def workspace(table: Coded, y: np.ndarray, k: int) -> Workspace:
    n_lines = int(table.levels.sum()) + np.count_nonzero(table.levels)
    places = _places(*table, y, k)
    return Workspace(whole_bits(len(y)), places, np.zeros((n_lines, k)), np.zeros((3, k)))


@kernel
def _places(values: np.ndarray, levels: np.ndarray, y: np.ndarray, k: int) -> np.ndarray:
    nominal = np.flatnonzero(levels)
    places, first = np.empty((len(y), len(nominal)), np.uint32), 0
    for at, j in enumerate(nominal):
        for row in range(len(y)):
            label = levels[j] if math.isnan(values[j, row]) else int(values[j, row])
            places[row, at] = (first + label) * k + y[row]
        first += levels[j] + 1
    return places


@kernel
def score_tests(
    values: np.ndarray,
    levels: np.ndarray,
    y: np.ndarray,
    block: np.ndarray,
    weights: np.ndarray,
    counts: np.ndarray,
    min_leaf: float,
    work: Workspace,
) -> np.ndarray:
    """Each column's gain (negative if it offers no test), split information and threshold."""
    known, places, tally, sides = work
    weight_of, cells = np.empty(len(y)), tally.reshape(tally.size)
    for at in range(len(cells)):
        cells[at] = 0.0
    # Row by row, successive additions go to different cells and need not wait for each other.
    for i in range(len(weights)):
        row, weight = block[0, i], weights[i]
        weight_of[row] = weight
        for at in range(places.shape[1]):
            cells[places[row, at]] += weight
    tests = np.empty((len(levels), 3))
    line = first = 0
    for j in range(len(levels)):
        if levels[j]:
            test = _nominal_test(tally, first, levels[j], min_leaf, known)
            first += levels[j] + 1
        else:
            line += 1
            test = _numeric_test(
                values[j], block[line], y, weight_of, counts, min_leaf, known, sides
            )
        tests[j, 0], tests[j, 1], tests[j, 2] = test
    return tests


@kernel
def divisible(counts: np.ndarray, min_leaf: float) -> bool:
    total, most = total_and_most(counts)
    return total >= 2 * min_leaf - SLACK and total - most > SLACK


@kernel
def best_test(tests: np.ndarray, levels: np.ndarray, counts: np.ndarray, n_rows: int) -> int:
    """The column of highest gain ratio among those of at least average gain."""
    all_many = True
    for n_labels in levels:
        all_many &= n_labels >= 0.3 * n_rows
    gains, n_tests = 0.0, 0
    for j in range(len(levels)):
        # A column with a label for every few rows has a gain that would distort the average.
        if tests[j, 0] >= 0 and (all_many or levels[j] < 0.3 * n_rows):
            gains += tests[j, 0]
            n_tests += 1
    chosen, best = LEAF, 0.0
    if n_tests:
        enough = gains / n_tests - 1e-3 * total_and_most(counts)[0]
        for j in range(len(levels)):
            gain, spread = tests[j, 0], tests[j, 1]
            if gain >= enough and spread > SLACK and gain / spread > best + SLACK:
                chosen, best = j, gain / spread
    return chosen


@kernel
def branch_of(value: float, n_labels: int, threshold: float) -> int:
    """The branch that a value takes, or -1 if it is missing."""
    if math.isnan(value):
        return -1
    return int(value) if n_labels else int(value > threshold)


@kernel
def divide(
    column: np.ndarray, n_labels: int, threshold: float, block: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """All branches' blocks and weights end to end, where each starts, and each one's share.

    A row whose value is missing goes down every branch, in proportion to the branch's share.
    """
    n_branches = n_labels if n_labels else 2
    n_lines, n_rows = block.shape
    branch = np.empty(len(column), np.int32)
    shares = np.zeros(n_branches)
    starts = np.zeros(n_branches + 1, np.int64)
    n_missing, present = 0, 0.0
    for i in range(n_rows):
        b = branch[block[0, i]] = branch_of(column[block[0, i]], n_labels, threshold)
        if b < 0:
            n_missing += 1
        else:
            shares[b] += weights[i]
            present += weights[i]
            starts[b + 1] += 1
    for b in range(n_branches):
        shares[b] = shares[b] / present if present > 0 else 1 / n_branches
        starts[b + 1] += starts[b] + (n_missing if shares[b] > 0 else 0)
    blocks = np.empty(n_lines * starts[-1], np.int32)
    divided = np.empty(starts[-1])
    at = np.zeros(n_branches, np.int64)
    for b in range(n_branches):
        at[b] = starts[b]
    for i in range(n_rows):
        taken = branch[block[0, i]]
        for b in range(max(taken, 0), taken + 1 if taken >= 0 else n_branches):
            if shares[b] > 0:
                divided[at[b]] = weights[i] if taken >= 0 else weights[i] * shares[b]
                at[b] += 1
    for b in range(n_branches):
        at[b] = starts[b] * n_lines
    for line in range(n_lines):
        for i in range(n_rows):
            row = block[line, i]
            taken = branch[row]
            if taken >= 0:
                blocks[at[taken]] = row
                at[taken] += 1
            else:
                for b in range(n_branches):
                    if shares[b] > 0:
                        blocks[at[b]] = row
                        at[b] += 1
    return blocks, divided, starts, shares


@kernel
def branch_rows(
    blocks: np.ndarray, weights: np.ndarray, starts: np.ndarray, n_lines: int, b: int
) -> tuple[np.ndarray, np.ndarray]:
    """One branch's block and weights, from what `divide` returned."""
    start, end = starts[b], starts[b + 1]
    block = blocks[start * n_lines : end * n_lines].reshape(n_lines, end - start)
    return block, weights[start:end]


@kernel
def seen_threshold(
    values: np.ndarray, levels: np.ndarray, root: np.ndarray, j: int, threshold: float
) -> float:
    """The greatest training value up to the threshold, so that tests name real values."""
    line = 1
    for earlier in range(j):
        line += levels[earlier] == 0
    low, high = 0, root.shape[1]
    while high - low > 1:
        middle = (low + high) // 2
        if values[j, root[line, middle]] <= threshold:
            low = middle
        else:
            high = middle
    return values[j, root[line, low]]
