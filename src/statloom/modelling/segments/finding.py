"""Find the segments of a typed table.

Candidates are compared on a sample, so the time hardly grows with the table. The winner is then
refined on more rows, and every row is assigned by the saved model itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from statloom.errors import Unsuitable
from statloom.learn.clustering.partitions import Partition, kmeans, mixture
from statloom.learn.clustering.reference import is_smooth, without_groups
from statloom.learn.clustering.validity import distances, silhouettes
from statloom.modelling.segments.model import SegmentModel, is_blank
from statloom.modelling.segments.search import Candidate, search
from statloom.prepare.distance import Space
from statloom.prepare.kinds import Schema
from statloom.progress import Progress

FEWEST_ROWS, SEARCH_ROWS, LEARNING_ROWS = 10, 2000, 30_000
_LEARNING_CELLS = 2_000_000


@dataclass(frozen=True)
class Segmentation:
    model: SegmentModel
    labels: np.ndarray
    # Best first. Their labels are for the rows `sampled`, which lie at `points`.
    candidates: list[Candidate]
    sampled: np.ndarray
    points: np.ndarray
    silhouette: float
    silhouettes: np.ndarray
    recovered: np.ndarray


def learning_rows(typed: pl.DataFrame, seed: int) -> np.ndarray:
    """As many rows with data as can be afforded, in random order."""
    affordable = min(LEARNING_ROWS, max(SEARCH_ROWS, _LEARNING_CELLS // typed.width))
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~is_blank(typed)))[:affordable]
    if len(rows) < FEWEST_ROWS:
        raise Unsuitable(
            f"Only {len(rows)} rows hold data, and segments need at least {FEWEST_ROWS}. Add rows."
        )
    return rows


def find_segments(
    typed: pl.DataFrame,
    rows: np.ndarray,
    schema: Schema,
    methods: Sequence[str],
    *,
    clusters: int | None,
    most: int,
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> Segmentation:
    """Segments learned from `rows`, and given to every row."""
    rng = np.random.default_rng([seed, 1])
    learning = typed[rows]
    learning = learning.select(cells.name for cells in learning if cells.count())
    space = Space.learn(learning)
    wide = space.wide(learning)
    points = space.narrowed(wide)
    sample = points[:SEARCH_ROWS]
    references = map(space.narrowed, without_groups(wide[:SEARCH_ROWS], space.blocks, rng))
    counts = _counts(sample, clusters, most)
    smooth = wide[:SEARCH_ROWS, [is_smooth(column) for column in wide[:SEARCH_ROWS].T]]
    candidates = search(sample, smooth, references, methods, counts, seed, jobs, progress)
    progress("Giving each row its segment", 0, None)
    best = candidates[0]
    partition = _refined(best, points, seed)
    model = _model(schema, space, partition, points)
    labels, _ = model.assign(typed)
    order = np.argsort(-np.bincount(labels[labels >= 0], minlength=best.k), kind="stable")
    model, labels = _largest_first(model, labels, order)
    k = labels.max() + 1
    # Where the table is large enough, these rows played no part in the choice.
    judged = labels[rows[-SEARCH_ROWS:]]
    widths = silhouettes(distances(points[-SEARCH_ROWS:], np.float32), judged)
    each = np.bincount(judged, widths, k) / np.maximum(np.bincount(judged, minlength=k), 1)
    recovered = np.resize(np.asarray(best.recovered), best.k)[order][:k]
    sampled = rows[:SEARCH_ROWS]
    return Segmentation(
        model, labels, candidates, sampled, sample, float(widths.mean()), each, recovered
    )


def _counts(sample: np.ndarray, clusters: int | None, most: int) -> list[int]:
    different = len(np.unique(sample.round(9), axis=0))
    if different < 2:
        raise Unsuitable("The rows are all alike, so there are no segments. Add other columns.")
    limit = min(different, len(sample) // 2)
    if clusters is None:
        return list(range(2, max(2, min(most, limit, len(sample) // 5)) + 1))
    if clusters > limit:
        raise Unsuitable(
            f"These rows can fill at most {limit:,} segments, but --clusters is {clusters}. "
            "Lower it, or leave it out."
        )
    return [clusters]


def _refined(best: Candidate, points: np.ndarray, seed: int) -> Partition:
    if len(points) <= SEARCH_ROWS or best.method == "hierarchical":
        return best.partition
    centres = best.partition.centres
    return kmeans(points, centres, seed) if best.method == "kmeans" else mixture(points, centres)


def _model(schema: Schema, space: Space, partition: Partition, points: np.ndarray) -> SegmentModel:
    labels = partition.assign(points)
    k = partition.labels.max() + 1
    middles, reaches = np.zeros((k, points.shape[1])), np.zeros(k)
    for label in np.unique(labels):
        members = points[labels == label]
        middles[label] = members.mean(axis=0)
        reaches[label] = np.quantile(np.linalg.norm(members - middles[label], axis=1), 0.99)
    return SegmentModel(schema, space, partition, middles, np.maximum(reaches, 0.5))


def _largest_first(
    model: SegmentModel, labels: np.ndarray, order: np.ndarray
) -> tuple[SegmentModel, np.ndarray]:
    """Number the segments by size, and forget any centre that won no row."""
    order = order[np.isin(order, labels)]
    renumber = np.full(len(model.middles) + 1, -1)
    renumber[order] = np.arange(len(order))
    new = renumber[model.partition.labels]
    stored = model.partition.to_dict()
    parts = {name: part[new >= 0] for name, part in stored.items() if part is not None}
    partition = Partition(**(parts | {"labels": new[new >= 0]}))
    model = replace(
        model, partition=partition, middles=model.middles[order], reaches=model.reaches[order]
    )
    return model, renumber[labels]
