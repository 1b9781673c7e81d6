"""PART: a list of rules, each the best leaf of a partial C4.5 tree on the rows still uncovered.

Frank and Witten, "Generating accurate rule sets without global optimization" (1998).

Rule r is lines `starts[r]` to `starts[r + 1]` of `conditions`. Each line holds a column, a
threshold, a branch and that branch's share of the rows.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from statloom.learn.classifiers.coded import Coded, Layout, State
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
    information,
    kernel,
    pessimistic_errors,
    root_block,
    score_tests,
    seen_threshold,
    total_and_most,
    workspace,
)
from statloom.learn.classifiers.tree import condition, verdict


def fit(
    table: Coded, y: np.ndarray, k: int, confidence: float = 0.25, min_leaf: float = 2
) -> State:
    block = root = root_block(table)
    weights, work = np.ones(len(y)), workspace(table, y, k)
    z = NormalDist().inv_cdf(1 - confidence)
    conditions, counts = [], []
    while len(weights):
        rule, covered = _next_rule(
            *table, y, k, root, block, weights, float(min_leaf), work, confidence, z
        )
        block, weights = _uncovered(*table, rule, block, weights)
        conditions.append(rule)
        counts.append(covered)
    return {
        "conditions": np.concatenate(conditions),
        "starts": np.cumsum([0, *map(len, conditions)]),
        "counts": np.array(counts),
    }


def probabilities(rules: State, table: Coded) -> np.ndarray:
    return _apply(*table, rules["conditions"], rules["starts"], rules["counts"])


def is_sound(rules: State, levels: np.ndarray, k: int) -> bool:
    tested = rules["conditions"][:, 0]
    return bool(
        rules["counts"].shape == (len(rules["starts"]) - 1, k)
        and rules["conditions"].shape == (rules["starts"][-1], 4)
        and ((tested >= 0) & (tested < len(levels))).all()
    )


@kernel
def _next_rule(
    values: np.ndarray,
    levels: np.ndarray,
    y: np.ndarray,
    k: int,
    root: np.ndarray,
    block: np.ndarray,
    weights: np.ndarray,
    min_leaf: float,
    work: Workspace,
    confidence: float,
    z: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Expand branches, purest first, until a subtree survives pruning; take its largest leaf."""
    known, n_lines = work.known, len(block)
    counts = class_weights(block, weights, y, k)
    # The partial tree is one path. Each node on it holds its test, its division of the rows,
    # its class counts and, for each branch, the entropy (infinite once expanded) and size.
    path = [(0, 0.0, (block[0], weights, levels, weights), counts, values)][:0]
    taken = [0][:0]
    while True:
        j = LEAF
        if divisible(counts, min_leaf):
            tests = score_tests(values, levels, y, block, weights, counts, min_leaf, work)
            j = best_test(tests, levels, counts, len(y))
        if j != LEAF:
            division = divide(values[j], levels[j], tests[j, 2], block, weights)
            branches = np.zeros((len(division[3]), 3))
            for b in range(len(branches)):
                rows, row_weights = branch_rows(division[0], division[1], division[2], n_lines, b)
                inside = class_weights(rows, row_weights, y, k)
                size = total_and_most(inside)[0]
                large = size >= min_leaf - SLACK
                branches[b, 0] = information(inside, known) / size if large else np.inf
                branches[b, 1] = size
                branches[b, 2] = pessimistic_errors(inside, confidence, z)
            path.append((j, tests[j, 2], division, counts, branches))
            taken.append(0)
        finished = True
        while path:
            _, _, division, counts, branches = path[-1]
            purest = largest = 0
            as_tree = 0.0
            for b in range(len(branches)):
                as_tree += branches[b, 2]
                if branches[b, 0] < branches[purest, 0] - SLACK:
                    purest = b
                if branches[b, 1] > branches[largest, 1] + SLACK:
                    largest = b
            finished = branches[purest, 0] == np.inf
            as_leaf = pessimistic_errors(counts, confidence, z)
            if finished and as_leaf <= as_tree + PRUNING_MARGIN + SLACK:
                path.pop()
                taken.pop()
                continue
            b = taken[-1] = largest if finished else purest
            branches[b, 0] = np.inf
            block, weights = branch_rows(division[0], division[1], division[2], n_lines, b)
            counts = class_weights(block, weights, y, k)
            break
        if finished:
            break
    length, leaf, most = 0, 0, 0.0
    for i in range(len(path) - 1, -1, -1):
        branches = path[i][4]
        for b in range(len(branches)):
            is_leaf = branches[b, 0] == np.inf and (b != taken[i] or i == len(path) - 1)
            if is_leaf and branches[b, 1] > most + SLACK:
                length, leaf, most = i + 1, b, branches[b, 1]
    if length:
        taken[length - 1], division = leaf, path[length - 1][2]
        block, weights = branch_rows(division[0], division[1], division[2], n_lines, leaf)
        counts = class_weights(block, weights, y, k)
    rule = np.zeros((length, 4))
    for i in range(length):
        j, threshold, division, _, _ = path[i]
        rule[i, 0], rule[i, 2], rule[i, 3] = j, taken[i], division[3][taken[i]]
        if not levels[j]:
            rule[i, 1] = seen_threshold(values, levels, root, j, threshold)
    return rule, counts


@kernel
def _cover(values: np.ndarray, levels: np.ndarray, rule: np.ndarray, row: int) -> float:
    """How much of a row the rule covers: a part, where it tests a missing value."""
    part = 1.0
    for i in range(len(rule)):
        j = int(rule[i, 0])
        b = branch_of(values[j, row], levels[j], rule[i, 1])
        if b < 0:
            part *= rule[i, 3]
        elif b != rule[i, 2]:
            return 0.0
    return part


@kernel
def _uncovered(
    values: np.ndarray, levels: np.ndarray, rule: np.ndarray, block: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    left = np.empty(values.shape[1])
    remaining, n_left = np.empty(len(weights)), 0
    for i in range(len(weights)):
        row = block[0, i]
        left[row] = remaining[n_left] = weights[i] * (1 - _cover(values, levels, rule, row))
        n_left += left[row] > SLACK
    rest, at = np.empty(len(block) * n_left + 1, np.int32), 0
    for line in range(len(block)):
        for i in range(len(weights)):
            rest[at] = block[line, i]
            at += left[block[line, i]] > SLACK
    return rest[:at].reshape(len(block), n_left), remaining[:n_left]


@kernel
def _apply(
    values: np.ndarray,
    levels: np.ndarray,
    conditions: np.ndarray,
    starts: np.ndarray,
    counts: np.ndarray,
) -> np.ndarray:
    votes = np.zeros((values.shape[1], counts.shape[1]))
    for row in range(len(votes)):
        left = 1.0
        for r in range(len(counts)):
            part = left * _cover(values, levels, conditions[starts[r] : starts[r + 1]], row)
            if part > 0:
                total = total_and_most(counts[r])[0]
                for c in range(counts.shape[1]):
                    votes[row, c] += part * counts[r, c] / total
                left -= part
                if left <= 0:
                    break
    return votes


def describe(rules: State, layout: Layout, classes: Sequence[str]) -> str:
    lines: list[str] = []
    each = np.split(rules["conditions"], rules["starts"][1:-1])
    for rule, counts in zip(each, rules["counts"], strict=True):
        tests = [condition(layout.columns[int(j)], cut, int(b)) for j, cut, b, _ in rule]
        opening = f"{'else if' if lines else 'if'} {' and '.join(tests)}"
        closing = "otherwise" if lines else "always"
        lines.append(f"{opening if tests else closing}: {verdict(counts, classes)}")
    return "\n".join(lines)
