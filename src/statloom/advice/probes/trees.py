"""What one tree says about a candidate: how much the tree leans on the columns that it changes,
and how the new columns would fare at the tree's upper nodes."""

import numpy as np

from statloom.advice.pool import Pool
from statloom.learn.classifiers import tree
from statloom.learn.classifiers.splitting import (
    LEAF,
    branch_rows,
    class_weights,
    divide,
    root_block,
    score_tests,
    workspace,
)

N_NODES = 7


def figures(pool: Pool) -> dict[str, np.ndarray]:
    table, (y, k) = pool.problem
    grown = tree.fit(table, y, k)
    sizes = grown["counts"].sum(axis=1) / len(y)
    tests = grown["column"] != LEAF
    tested, n_pool = grown["column"][tests], len(pool.table.levels)
    gain, ratio, wins = _at_upper_nodes(pool, grown)
    by_column = {
        "reach": np.bincount(tested, sizes[tests], n_pool),
        "tests": np.bincount(tested, minlength=n_pool),
        "small_tests": np.bincount(tested, sizes[tests] < 0.1, n_pool),
        "gain": gain,
        "ratio": ratio,
        "wins": wins,
    }
    starts, columns, signs = pool.swaps
    n_candidates = len(starts) - 1
    owner = np.repeat(np.arange(n_candidates), np.diff(starts))
    found = {}
    for name, figure in by_column.items():
        old = found[f"tree_old_{name}"] = np.bincount(
            owner, figure[columns] * (signs < 0), n_candidates
        )
        if name in ("gain", "ratio", "wins"):
            new = np.bincount(owner, figure[columns] * (signs > 0), n_candidates)
            found |= {f"tree_new_{name}": new, f"tree_change_{name}": new - old}
    errors = (sizes - grown["counts"].max(axis=1) / len(y))[~tests].sum()
    whole = {"leaves": (~tests).sum() / len(y), "depth": sizes[tests].sum(), "errors": errors}
    return found | {f"tree_{name}": np.full(n_candidates, each) for name, each in whole.items()}


def _at_upper_nodes(pool: Pool, grown: dict[str, np.ndarray]) -> np.ndarray:
    """Each pooled column's gain, gain ratio and wins over the tree's own test, by node size."""
    (values, levels), (y, k) = pool.table, pool.problem.target
    work = workspace(pool.table, y, k)
    totals = np.zeros((3, len(levels)))
    waiting = [(0, root_block(pool.table), np.ones(len(y)))]
    for _ in range(N_NODES):
        if not waiting:
            break
        waiting.sort(key=lambda entry: len(entry[2]))
        node, block, weights = waiting.pop()
        counts = class_weights(block, weights, y, k)
        gain, spread, _ = score_tests(values, levels, y, block, weights, counts, 2.0, work).T
        gain = np.maximum(gain, 0)
        ratio, j = gain / np.maximum(spread, 1), grown["column"][node]
        size = counts.sum()
        totals += np.array([gain, ratio * size, (ratio >= ratio[j]) * (gain > 0) * size]) / len(y)
        if j == LEAF:
            continue
        cut = grown["threshold"][node]
        blocks, divided, starts, shares = divide(values[j], levels[j], cut, block, weights)
        for b in np.flatnonzero(shares * size >= 10).tolist():
            rows, row_weights = branch_rows(blocks, divided, starts, len(block), b)
            waiting.append((grown["first"][node] + b, rows, row_weights))
    return totals
