"""C4.5 decision trees: grown by gain ratio, then pruned by pessimistic error (Quinlan 1993).

A tree is a set of arrays over its nodes. A node's children lie side by side from `first[node]`.
The kernels keep their own stacks, because a tree can be as deep as the table is long.
"""

from collections.abc import Iterator, Sequence
from statistics import NormalDist

import numpy as np

from statloom.learn.classifiers.coded import Coded, Column, Layout, State
from statloom.learn.classifiers.splitting import (
    LEAF,
    PRUNING_MARGIN,
    SLACK,
    Workspace,
    best_test,
    branch_of,
    branch_rows,
    class_weights,
    divide,
    divisible,
    kernel,
    pessimistic_errors,
    root_block,
    score_tests,
    seen_threshold,
    total_and_most,
    workspace,
)


def fit(
    table: Coded, y: np.ndarray, k: int, confidence: float = 0.25, min_leaf: float = 2
) -> State:
    block = root_block(table)
    column, first, threshold = _grow(*table, y, k, block, float(min_leaf), workspace(table, y, k))
    z = NormalDist().inv_cdf(1 - confidence)
    counts, share = _prune(*table, y, k, block[:1], column, first, threshold, confidence, z)
    kept, first = _reachable(*table, block, column, first, threshold)
    nodes = {"column": column, "threshold": threshold, "counts": counts, "share": share}
    return {"first": first} | {name: array[kept] for name, array in nodes.items()}


def probabilities(tree: State, table: Coded) -> np.ndarray:
    return _descend(
        *table, tree["column"], tree["first"], tree["threshold"], tree["counts"], tree["share"]
    )


def is_sound(tree: State, levels: np.ndarray, k: int) -> bool:
    column, n_nodes = tree["column"], len(tree["counts"])
    tests = np.flatnonzero(column != LEAF)
    n_branches = np.where(levels, levels, 2)[column[tests]]
    return bool(
        tree["counts"].shape == (n_nodes, k)
        and all(tree[name].shape == (n_nodes,) for name in ("column", "threshold", "share"))
        and column.min() >= LEAF
        and 1 + n_branches.sum() == n_nodes
        and np.array_equal(tree["first"][tests], 1 + n_branches.cumsum() - n_branches)
        and (tree["first"][tests] > tests).all()
    )


@kernel
def _grow(
    values: np.ndarray,
    levels: np.ndarray,
    y: np.ndarray,
    k: int,
    root: np.ndarray,
    min_leaf: float,
    work: Workspace,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    waiting = [(0, root, np.ones(len(y)))]
    grown = [(0, 0, 0, 0.0, 0.0)][:0]
    n_nodes = 1
    while waiting:
        node, block, weights = waiting.pop()
        counts = class_weights(block, weights, y, k)
        total, most = total_and_most(counts)
        j, cut = LEAF, 0.0
        if divisible(counts, min_leaf):
            tests = score_tests(values, levels, y, block, weights, counts, min_leaf, work)
            j = best_test(tests, levels, counts, len(y))
            cut = tests[j, 2]
        grown.append((node, j, n_nodes, cut, total - most))
        if j != LEAF:
            blocks, divided, starts, shares = divide(values[j], levels[j], cut, block, weights)
            for b in range(len(shares)):
                rows, row_weights = branch_rows(blocks, divided, starts, len(root), b)
                waiting.append((n_nodes, rows, row_weights))
                n_nodes += 1
    column, first = np.zeros(n_nodes, np.int64), np.zeros(n_nodes, np.int64)
    threshold, errors = np.zeros(n_nodes), np.zeros(n_nodes)
    while grown:
        node, j, child, cut, own_errors = grown.pop()
        column[node], first[node], threshold[node] = j, child, cut
        if j == LEAF:
            errors[node] = own_errors
            continue
        for b in range(levels[j] if levels[j] else 2):
            errors[node] += errors[child + b]
        # A subtree that does not even fit the training rows better is dropped at once.
        if errors[node] >= own_errors - 1e-3:
            column[node] = LEAF
    return column, first, threshold


@kernel
def _prune(
    values: np.ndarray,
    levels: np.ndarray,
    y: np.ndarray,
    k: int,
    root: np.ndarray,
    column: np.ndarray,
    first: np.ndarray,
    threshold: np.ndarray,
    confidence: float,
    z: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Replace each subtree by a leaf, or by its largest branch, where that promises no worse."""
    counts, share = np.zeros((len(column), k)), np.ones(len(column))
    expected = np.zeros(len(column))
    entered = np.zeros(len(column), np.int64)
    n_lines = len(root)
    waiting = [(0, root, np.ones(len(y)))]
    while waiting:
        node, block, weights = waiting.pop()
        j = column[node]
        own = class_weights(block, weights, y, k)
        for c in range(k):
            counts[node, c] = own[c]
        expected[node] = pessimistic_errors(own, confidence, z)
        if j == LEAF:
            continue
        entered[node] = 1 - entered[node]
        if entered[node]:
            waiting.append((node, block, weights))
            blocks, divided, starts, shares = divide(
                values[j], levels[j], threshold[node], block, weights
            )
            for b in range(len(shares)):
                share[first[node] + b] = shares[b]
                rows, row_weights = branch_rows(blocks, divided, starts, n_lines, b)
                waiting.append((first[node] + b, rows, row_weights))
            continue
        as_tree, largest = 0.0, first[node]
        for child in range(first[node], first[node] + (levels[j] if levels[j] else 2)):
            as_tree += expected[child]
            if share[child] >= share[largest] - SLACK:
                largest = child
        as_branch = 0.0
        sent = [(largest, block, weights)]
        while sent:
            at, reached, reached_weights = sent.pop()
            test = column[at]
            if test == LEAF:
                arrived = class_weights(reached, reached_weights, y, k)
                as_branch += pessimistic_errors(arrived, confidence, z)
            elif len(reached_weights):
                blocks, divided, starts, shares = divide(
                    values[test], levels[test], threshold[at], reached, reached_weights
                )
                for b in range(len(shares)):
                    rows, row_weights = branch_rows(blocks, divided, starts, n_lines, b)
                    sent.append((first[at] + b, rows, row_weights))
        if expected[node] <= min(as_tree, as_branch) + PRUNING_MARGIN + SLACK:
            column[node] = LEAF
        elif as_branch <= as_tree + PRUNING_MARGIN + SLACK:
            column[node], first[node] = column[largest], first[largest]
            threshold[node] = threshold[largest]
            waiting.append((node, block, weights))
        else:
            expected[node] = as_tree
    return counts, share


@kernel
def _reachable(
    values: np.ndarray,
    levels: np.ndarray,
    root: np.ndarray,
    column: np.ndarray,
    first: np.ndarray,
    threshold: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that pruning left, and their children's new places. Thresholds are settled."""
    kept, new_first = np.zeros(len(column), np.int64), np.zeros(len(column), np.int64)
    done, n_kept = 0, 1
    while done < n_kept:
        node = kept[done]
        j = column[node]
        if j != LEAF:
            new_first[done] = n_kept
            if not levels[j]:
                threshold[node] = seen_threshold(values, levels, root, j, threshold[node])
            for b in range(levels[j] if levels[j] else 2):
                kept[n_kept] = first[node] + b
                n_kept += 1
        done += 1
    return kept[:n_kept], new_first[:n_kept]


@kernel
def _descend(
    values: np.ndarray,
    levels: np.ndarray,
    column: np.ndarray,
    first: np.ndarray,
    threshold: np.ndarray,
    counts: np.ndarray,
    share: np.ndarray,
) -> np.ndarray:
    votes = np.zeros((values.shape[1], counts.shape[1]))
    nodes, weights = np.zeros(len(column), np.int64), np.zeros(len(column))
    for row in range(len(votes)):
        nodes[0], weights[0], n_waiting = 0, 1.0, 1
        while n_waiting:
            n_waiting -= 1
            node, weight = nodes[n_waiting], weights[n_waiting]
            j = column[node]
            while j != LEAF:
                b = branch_of(values[j, row], levels[j], threshold[node])
                # A branch that no training row took answers as its parent does.
                if b < 0 or total_and_most(counts[first[node] + b])[0] < SLACK:
                    break
                node = first[node] + b
                j = column[node]
            if j != LEAF and np.isnan(values[j, row]):
                for child in range(first[node], first[node] + (levels[j] if levels[j] else 2)):
                    if share[child] > 0:
                        nodes[n_waiting], weights[n_waiting] = child, weight * share[child]
                        n_waiting += 1
            else:
                total = total_and_most(counts[node])[0]
                for c in range(counts.shape[1]):
                    votes[row, c] += weight * counts[node, c] / total
    return votes


def condition(column: Column, threshold: float, branch: int) -> str:
    if column.labels is not None:
        return f"{column.name} = {column.labels[branch]}"
    return f"{column.name} {'>' if branch else '<='} {threshold:.10g}"


def verdict(counts: np.ndarray, classes: Sequence[str]) -> str:
    """The class, the training rows that it covers and, after a slash, those it gets wrong."""
    total, wrong = round(counts.sum(), 2), round(counts.sum() - counts.max(), 2)
    return f"{classes[int(counts.argmax())]} ({total:.10g}{f'/{wrong:.10g}' if wrong else ''})"


def describe(tree: State, layout: Layout, classes: Sequence[str]) -> str:
    if tree["column"][0] == LEAF:
        return f"always: {verdict(tree['counts'][0], classes)}"
    return "\n".join(_lines(tree, layout, classes))


def _lines(tree: State, layout: Layout, classes: Sequence[str]) -> Iterator[str]:
    def branches(node: int, depth: int) -> list[tuple[int, int, int]]:
        labels = layout.columns[tree["column"][node]].labels
        return [(node, b, depth) for b in reversed(range(len(labels) if labels else 2))]

    waiting = branches(0, 0)
    while waiting:
        node, b, depth = waiting.pop()
        child = tree["first"][node] + b
        test = condition(layout.columns[tree["column"][node]], tree["threshold"][node], b)
        line = "|   " * depth + test
        if tree["column"][child] != LEAF:
            waiting += branches(child, depth + 1)
            yield line
        elif tree["counts"][child].any():
            yield f"{line}: {verdict(tree['counts'][child], classes)}"
        else:
            yield f"{line}: {classes[tree['counts'][node].argmax()]} (0)"
