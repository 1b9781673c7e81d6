"""Choose a method and a number of segments, and say whether the segments are real.

A candidate earns credit for the silhouette that it gains over data without groups, and loses it
if its segments do not come back when the rows are sampled again. The silhouette tends to
merge close neighbours, so a finer division wins if empty space lies between all its segments.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from statloom.learn.clustering.partitions import Divider, Partition, kmeans
from statloom.learn.clustering.validity import all_apart, crossed, distances, recovery, silhouettes
from statloom.parallel import run_all
from statloom.progress import Progress

REFERENCES, RESAMPLES = 8, 8
STABLE = 0.75
SMALLEST_SHARE = 0.01
# Another method must beat k-means, the easiest to explain, by this factor.
_HANDICAP = {"kmeans": 1.0, "mixture": 0.95, "hierarchical": 0.95}
_REFERENCE_ROWS = 1000


@dataclass(frozen=True)
class Candidate:
    method: str
    k: int
    partition: Partition
    labels: np.ndarray
    silhouette: float
    chance: float
    chance_spread: float
    # The silhouette with straight borders. A core within a halo scores well, yet is one group.
    plain_silhouette: float
    apart: bool
    # For each segment, how much of it comes back. Measured only for candidates that could win.
    recovered: np.ndarray | None = None

    @property
    def stability(self) -> float | None:
        return None if self.recovered is None else float(self.recovered.mean())

    @property
    def gain(self) -> float:
        """The silhouette's lead over chance, as a share of the greatest possible lead."""
        return (self.silhouette - self.chance) / max(1 - self.chance, 0.05)

    @property
    def beats_chance(self) -> bool:
        return min(self.silhouette, self.plain_silhouette) - self.chance > max(
            0.02, 3 * self.chance_spread
        )

    @property
    def has_splinter(self) -> bool:
        sizes = np.bincount(self.labels, minlength=self.k)
        return bool(sizes.min() < max(2, SMALLEST_SHARE * len(self.labels)))

    @property
    def merit(self) -> tuple[bool, bool, float]:
        """What candidates are ranked by. Until stability is measured, it is an upper bound."""
        width = min(self.silhouette, self.plain_silhouette + 0.02)
        base = self.gain * width if self.beats_chance else width
        stability = 1.0 if self.stability is None else self.stability
        worth = max(base, 0) * stability**2 * _HANDICAP[self.method]
        return not self.has_splinter, self.beats_chance, worth

    @property
    def structure(self) -> str:
        """Kaufman and Rousseeuw's bands of the silhouette, for segments that beat chance."""
        stability = self.stability or 0
        if not self.beats_chance or stability < 0.6:
            return "none"
        if stability < STABLE or self.silhouette < 0.25 or self.gain < 0.08:
            return "weak"
        return "clear" if self.silhouette > 0.5 and self.gain > 0.2 else "moderate"


def search(
    points: np.ndarray,
    smooth: np.ndarray,
    references: Iterator[np.ndarray],
    methods: Sequence[str],
    counts: Sequence[int],
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> list[Candidate]:
    """Every candidate, best first. `smooth` holds the rows' continuous columns alone."""
    progress("Measuring what chance would score", 0, None)
    # Chance varies more in a small table, where it is also cheaper to measure.
    made = islice(references, int(np.clip(1500 // len(points), REFERENCES, 4 * REFERENCES)))
    tasks = [partial(_chance, each[:_REFERENCE_ROWS], counts, seed) for each in made]
    chance, between = np.array(list(run_all(tasks, jobs))).T, distances(points, np.float32)
    rng = np.random.default_rng(seed)
    size = max(min(int(0.7 * len(points)), _REFERENCE_ROWS), *counts)
    again = [Divider(rng.permutation(points)[:size], seed + n) for n in range(RESAMPLES)]
    whole = Divider(points, seed)

    def judge(method: str) -> list[Candidate]:
        waiting = []
        for k, scores in zip(counts, chance, strict=True):
            partition = whole.divide(method, k)
            labels = partition.assign(points)
            width = float(silhouettes(between, labels).mean())
            mean, spread = float(scores.mean()), float(scores.std(ddof=1))
            straight = _by_nearest_mean(points, labels)
            plain = width if (straight == labels).all() else silhouettes(between, straight).mean()
            apart = k > 2 and all_apart(smooth, labels)
            waiting.append(
                Candidate(method, k, partition, labels, width, mean, spread, float(plain), apart)
            )
        return _with_stability(waiting, points, again)

    judged: list[Candidate] = []
    progress("Trying each method", 0, len(methods))
    for done, found in enumerate(run_all([partial(judge, method) for method in methods], jobs), 1):
        judged += found
        progress("Trying each method", done, len(methods))
    judged.sort(key=lambda each: (each.recovered is not None, each.merit), reverse=True)
    finer = [each for each in judged if each.k > judged[0].k and _may_refine(each)]
    best = max(finer, key=lambda each: each.k, default=judged[0])
    return [best, *(each for each in judged if each is not best)]


def _may_refine(candidate: Candidate) -> bool:
    sound = candidate.apart and candidate.beats_chance and not candidate.has_splinter
    return sound and (candidate.stability is None or candidate.stability >= 0.9)


def _by_nearest_mean(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    present = np.unique(labels)
    means = np.array([points[labels == label].mean(axis=0) for label in present])
    return Partition(means, present).assign(points)


def _chance(made: np.ndarray, counts: Sequence[int], seed: int) -> list[float]:
    """The silhouette of k-means for each count, in data that has no groups."""
    between = distances(made, np.float32)
    labels = (kmeans(made, k, seed).assign(made) for k in counts)
    return [silhouettes(between, each).mean() for each in labels]


def _with_stability(
    waiting: list[Candidate], points: np.ndarray, again: Sequence[Divider]
) -> list[Candidate]:
    """Measure stability, most promising first, until no other candidate could overtake."""
    measured: list[Candidate] = []
    rest = []
    for each in sorted(waiting, key=lambda each: each.merit, reverse=True):
        if _may_refine(each) or all(each.merit > other.merit for other in measured):
            found = (other.divide(each.method, each.k).assign(points) for other in again)
            recovered = np.mean([recovery(crossed(each.labels, new)) for new in found], axis=0)
            measured.append(replace(each, recovered=recovered))
        else:
            rest.append(each)
    return measured + rest
