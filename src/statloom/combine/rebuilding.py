"""Find the features from which plain arithmetic gives the response back."""

from collections.abc import Iterator, Sequence

import numpy as np

from statloom.combine.feature import Feature
from statloom.combine.response import Response
from statloom.cubes.kinds import Kind
from statloom.learn.sums import EXACT, FEWEST_ROWS, addends, scatter

SEARCH_SAMPLE = 150
# The share of the response's variance that a rebuilding pair may leave.
REBUILT = 0.005
# What a rebuilding may leave of the response's scatter, and of that left by either feature alone.
CLOSE = 0.1
NEEDED = 0.25


def rebuilding_parts(
    features: Sequence[Feature], y: np.ndarray, rows: np.ndarray
) -> Iterator[Feature]:
    """Parts of one indicator, columns of one table or features of one period that add up to `y`."""
    groups: dict[tuple[object, ...], list[Feature]] = {}
    for each in features:
        period = each.slice.period
        for key in ((each.summary, each.slice.members[-2:]), (each.summary,), ()):
            groups.setdefault((period, *key), []).append(each)
    for parts in dict.fromkeys(tuple(group) for group in groups.values() if len(group) > 2):
        columns = np.column_stack([part.values[rows] for part in parts])
        # Shares that leave out only the response's own give it as the remainder.
        for whole in (y, -y):
            chosen = addends(whole, columns)
            if chosen.sum() > 2:
                yield from (part for part, taken in zip(parts, chosen, strict=True) if taken)


def rebuilding_pairs(
    features: Sequence[Feature], response: Response, rows: np.ndarray
) -> Iterator[tuple[Feature, Feature, str]]:
    """Two features whose sum, difference, product or ratio is the response."""
    if len(features) < 2:
        return
    y, values = response.values[rows], np.column_stack([each.values[rows] for each in features])
    scales = [(y, values, "sum or difference")]
    if (y >= 0).all() and (y > 0).sum() >= FEWEST_ROWS:
        logs = np.log(np.where(values > 0, values, np.nan)[y > 0])
        scales.append((np.log(y[y > 0]), logs, "ratio or product"))
    # Any measure of an area's size comes close to a count.
    close = EXACT if response.kind is Kind.COUNT else CLOSE
    for ours, columns, operation in scales:
        # Pairs are confirmed below, so a few areas are enough to search among many features.
        step = len(ours) // SEARCH_SAMPLE + 1 if len(features) > 500 else 1
        for first, second, sign in _pairs_that_give(ours[::step], columns[::step]):
            a, b = columns[:, first], sign * columns[:, second]
            left = scatter(ours - a - b)
            # Both must be needed, or any near-constant would make a pair with a strong feature.
            needs_both = left < NEEDED * min(scatter(ours - a), scatter(ours - b))
            if needs_both and left < close * scatter(ours):
                yield features[first], features[second], operation


def _pairs_that_give(y: np.ndarray, columns: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Each (a, b, sign) with y = a + sign * b + a constant, over the rows where both are known."""
    known = (~np.isnan(columns)).astype(float)
    filled = np.nan_to_num(columns)
    filled = (filled - filled.sum(axis=0) / np.maximum(known.sum(axis=0), 1)) * known
    centred = (y - y.mean())[:, None]
    rest = (centred - filled) * known
    spread = (filled**2).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    for start in range(0, columns.shape[1], 500):
        block = slice(start, start + 500)
        n = known[:, block].T @ known
        enough = n >= max(FEWEST_ROWS, len(y) / 3)
        n[~enough] = np.nan
        rest_squares = (rest[:, block] ** 2).T @ known
        squares = rest_squares + known[:, block].T @ filled**2
        products = rest[:, block].T @ filled
        rest_sums, other_sums = rest[:, block].T @ known, known[:, block].T @ filled
        sums = (known[:, block] * centred).T @ known
        variance = (known[:, block] * centred**2).T @ known / n - (sums / n) ** 2
        # What each leaves alone: a second feature must take most of that away.
        alone = rest_squares / n - (rest_sums / n) ** 2
        limit = np.minimum(REBUILT * variance, alone / 4)
        for sign in (1, -1):
            left = (squares - 2 * sign * products) / n - ((rest_sums - sign * other_sums) / n) ** 2
            for a, b in zip(*np.nonzero(left < limit), strict=True):
                # In a product either could go. The one that varies more carries the answer.
                if start + a != b and (sign == -1 or spread[start + a] >= spread[b]):
                    yield start + int(a), int(b), sign
