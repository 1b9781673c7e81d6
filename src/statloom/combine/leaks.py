"""Leaks that show in the values: near-copies of the response, and features that rebuild it."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from statloom.combine.conversions import Way, conversions
from statloom.combine.feature import Feature
from statloom.combine.library import Library
from statloom.combine.provenance import own_statistics
from statloom.combine.rebuilding import rebuilding_pairs, rebuilding_parts
from statloom.combine.response import Response
from statloom.cubes.kinds import Kind
from statloom.learn.sums import FEWEST_ROWS

# Honest predictors reach about 0.9; another statistic of the same records passes these.
SAME_ORDER = 0.99
SAME_ORDER_IF_SAME_SIZE = 0.95
SAME_SIZE = 0.1
SAME_SIZE_OF_COUNTS = 0.03
MOST_BANDS = 20
SAMPLE = 1000


def value_leaks(
    features: Sequence[Feature], response: Response, staying: Collection[Feature] = ()
) -> dict[Feature, str]:
    """Each feature that gives the response away, with the reason.

    The features in `staying` are used whatever they show, so in a pair the other one is blamed.
    """
    rows = np.flatnonzero(response.published)
    if len(rows) < FEWEST_ROWS or not features:
        return {}
    rows = rows[:: -(-len(rows) // SAMPLE)]
    y = response.values[rows]
    # Quintiles and yes-or-no flags are classes too, though written as numbers.
    levels, codes = np.unique(y, return_inverse=True)
    few_levels = response.classes or len(levels) <= min(MOST_BANDS, len(y) / 3)
    leaks = dict(_class_copies(features, codes, rows)) if few_levels else {}
    if response.classes:
        return leaks
    leaks |= _near_copies(features, response, rows)
    others = [feature for feature in features if feature not in leaks or feature in staying]
    for first, second, operation in rebuilding_pairs(others, response, rows):
        if first in staying:
            first, second = second, first
        leaks[first] = f"rebuilds the response as a {operation} with {second.name!r}"
    parts = rebuilding_parts([feature for feature in features if feature not in leaks], y, rows)
    return dict.fromkeys(parts, "is one of the parts whose sum gives the response") | leaks


def renamed_copies(
    library: Library, features: Sequence[Feature], response: Response
) -> Iterator[tuple[Feature, str]]:
    """Features that repeat the response's series or a statistic beside it, for any of its areas."""
    own, chosen = response.summary, response.slice
    if own is None or chosen is None or chosen.categorical:
        return
    periods = {feature.slice.period for feature in features} & {*own.period_labels}
    slices = [each for period in periods for each in own_statistics(own, chosen, period)]
    way = next(conversions(own, library.index(own), response.target), None)
    if not slices or way is None or way.way is not Way.DIRECT:
        return
    published = library.values(own, slices, way.column_of, len(response.areas)).numbers
    for each, ours in zip(slices, published, strict=True):
        rows = np.flatnonzero(~np.isnan(ours))
        rows = rows[:: len(rows) // SAMPLE + 1]
        for feature in (f for f in features if f.slice.period == each.period):
            theirs = feature.values[rows]
            same = theirs[theirs == ours[rows]]
            if len(same) >= 0.9 * (~np.isnan(theirs)).sum() and len(set(same)) >= FEWEST_ROWS:
                yield feature, "is the response's own dataset under another name"


def _class_copies(
    features: Sequence[Feature], codes: np.ndarray, rows: np.ndarray
) -> Iterator[tuple[Feature, str]]:
    """A feature that sorts the areas exactly into their classes is what defines them."""
    n_classes, commonest = len(np.unique(codes)), np.bincount(codes).max()
    for feature in features if len(codes) - commonest >= FEWEST_ROWS else ():
        values = feature.values[rows]
        known = ~np.isnan(values)
        ranges = [values[known & (codes == code)] for code in np.unique(codes)]
        spans = sorted((each.min(), each.max()) for each in ranges if each.size)
        apart = all(low[1] < high[0] for low, high in pairwise(spans))
        marks_one = feature.meaning.kind is Kind.CATEGORY and all(a == b for a, b in spans)
        if len(spans) == n_classes and (apart or marks_one):
            yield feature, "sorts the areas exactly into the response's classes"


def _near_copies(
    features: Sequence[Feature], response: Response, rows: np.ndarray
) -> Iterator[tuple[Feature, str]]:
    pairs = [_comparable(feature, response, rows) for feature in features]
    for feature, (ours, theirs), order in zip(
        features, pairs, _rank_correlations(pairs), strict=True
    ):
        if not abs(order) >= SAME_ORDER_IF_SAME_SIZE:
            continue
        known = ~np.isnan(ours + theirs)
        gap = np.median(np.abs(theirs - ours)[known])
        near = SAME_SIZE_OF_COUNTS if response.kind is Kind.COUNT else SAME_SIZE
        same_size = gap <= near * np.median(np.abs(ours[known])) and gap < np.std(ours[known])
        # All counts rise together with the size of an area, and a few areas can agree by chance.
        strict = response.kind is Kind.COUNT or known.sum() < 20
        if (same_size and order > 0) or abs(order) >= (0.9995 if strict else SAME_ORDER):
            yield feature, f"is a near-copy of the response (rank correlation {order:.3f})"


def _comparable(
    feature: Feature, response: Response, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A parent's value is compared with the average response of its children."""
    if (way := feature.handed_down) is None:
        return response.values[rows], feature.values[rows]
    ours, theirs = response.values[way.to_target], feature.values[way.to_target]
    known = ~np.isnan(ours + theirs)
    parents = way.from_source[known]
    sizes = np.bincount(parents)
    means = [
        np.bincount(parents, side[known])[sizes > 0] / sizes[sizes > 0] for side in (ours, theirs)
    ]
    return means[0], means[1]


def _rank_correlations(pairs: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    long = pl.DataFrame(
        {
            "pair": np.repeat(np.arange(len(pairs)), [len(ours) for ours, _ in pairs]),
            "ours": np.concatenate([ours for ours, _ in pairs]),
            "theirs": np.concatenate([theirs for _, theirs in pairs]),
        }
    )
    found = (
        long.drop_nans()
        .group_by("pair")
        .agg(pl.corr("ours", "theirs", method="spearman"), pl.len())
        .filter(pl.col("len") >= FEWEST_ROWS)
    )
    correlations = np.zeros(len(pairs))
    correlations[found["pair"].to_numpy()] = found["ours"].to_numpy()
    return correlations
