"""Concept lattices: every set of objects that is exactly those sharing some attributes.

>>> lattice = build_lattice(Context([["air", "water"], ["air"], ["soil"]]))
>>> lattice.n_concepts, lattice.n_edges, lattice.n_levels
(5, 5, 4)
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any, Literal, NamedTuple

import numpy as np

from statloom.errors import TooLarge

MOST_CONCEPTS = 1_000_000
# Cover pairs, or attributes summed over all intents, for each concept allowed.
MOST_ROOM = 128
# About a second of the kernel's work, and no limit.
QUICK_STEPS, ALL_STEPS = 400_000_000, 2**62


class Context:
    """Objects, each with its attributes. Objects that are alike are counted, and kept once.

    `attributes` names those that exist, even if no object has them.
    """

    def __init__(self, rows: Sequence[Collection[Any]], attributes: Iterable[Any] = ()) -> None:
        self.rows = rows
        distinct = Counter(map(tuple, rows))
        self.weights = np.fromiter(distinct.values(), np.int64, len(distinct))
        self.lengths = np.fromiter(map(len, distinct), np.int64, len(distinct))
        met: dict[Any, int] = defaultdict(count().__next__)
        cells = np.fromiter(map(met.__getitem__, chain.from_iterable(distinct)), np.int64)
        names = [*met, *(each for each in dict.fromkeys(attributes) if each not in met)]
        commonest = np.argsort(-np.bincount(cells, minlength=len(names)), kind="stable")
        self.attributes: list[Any] = list(map(names.__getitem__, commonest.tolist()))
        # The attributes' codes, one distinct object after another.
        self.cells = np.argsort(commonest)[cells]

    @cached_property
    def packed(self) -> tuple[np.ndarray, ...]:
        return _pack(self)

    @cached_property
    def codes(self) -> dict[Any, int]:
        return {attribute: code for code, attribute in enumerate(self.attributes)}

    @cached_property
    def _objects_with(self) -> list[np.ndarray]:
        members: list[list[int]] = [[] for _ in self.attributes]
        for place, row in enumerate(self.rows):
            for attribute in set(row):
                members[self.codes[attribute]].append(place)
        return [np.array(each, dtype=np.int64) for each in members]

    def extent(self, attributes: Iterable[Hashable]) -> np.ndarray:
        """The positions of the objects that have all these attributes."""
        columns = sorted((self._objects_with[self.codes[each]] for each in attributes), key=len)
        common = columns[0] if columns else np.arange(len(self.rows))
        for column in columns[1:]:
            common = np.intersect1d(common, column, assume_unique=True)
        return common


@dataclass(frozen=True)
class Lattice:
    """Concepts by number, the top being 0. `edges` holds (upper, lower) cover pairs."""

    context: Context
    supports: np.ndarray
    # Concept i has the attribute codes intents[starts[i]:starts[i + 1]].
    starts: np.ndarray
    intents: np.ndarray
    edges: np.ndarray
    # Concepts on the longest chain from the top down; 0 if covers were not asked for.
    n_levels: int

    @property
    def n_concepts(self) -> int:
        return len(self.supports)

    @property
    def n_edges(self) -> int:
        return len(self.edges)

    def intent(self, concept: int) -> list[Any]:
        """A concept's attributes, commonest first."""
        codes = self.intents[self.starts[concept] : self.starts[concept + 1]]
        return [self.context.attributes[code] for code in sorted(codes.tolist())]

    def extent(self, concept: int) -> np.ndarray:
        return self.context.extent(self.intent(concept))

    def upper(self, concept: int) -> np.ndarray:
        return self.edges[self.edges[:, 1] == concept, 0]

    def lower(self, concept: int) -> np.ndarray:
        return self.edges[self.edges[:, 0] == concept, 1]

    def find(self, attributes: Iterable[Hashable]) -> int | None:
        """The widest concept that has all these attributes, unless it is below the support."""
        codes = list({self.context.codes[each] for each in attributes})
        held = np.concatenate([[0], np.cumsum(np.isin(self.intents, codes))])
        matches = np.flatnonzero(np.diff(held[self.starts]) == len(codes))
        return int(matches[self.supports[matches].argmax()]) if len(matches) else None


def build_lattice(
    context: Context,
    *,
    min_support: int = 0,
    covers: bool = True,
    most_concepts: int = MOST_CONCEPTS,
) -> Lattice:
    """All concepts with at least `min_support` objects; above 0, that is an iceberg lattice."""
    n_attributes, n_objects = len(context.attributes), len(context.rows)
    supports, sizes = np.zeros(0, np.int64), np.zeros(0, np.int64)
    intents, edges = np.zeros(0, np.int32), np.zeros((0, 2), np.int32)
    heights = sizes
    if n_objects >= max(min_support, 1):
        found = _search(context, min_support, covers, most_concepts)
        if found is None:
            raise _too_large(context, min_support, most_concepts)
        concepts, intents, edges = found
        supports, sizes, heights = concepts["support"], concepts["size"], concepts["height"]
    n_levels = int(heights.max(initial=0))
    if min_support == 0 and not (sizes == n_attributes).any():
        # No object has every attribute, so the bottom is empty and lies under every leaf.
        leaves = np.flatnonzero(heights == 1) if covers else sizes[:0]
        to_bottom = np.column_stack([leaves, np.full(len(leaves), len(supports))])
        edges = np.concatenate([edges, to_bottom], dtype=np.int32)
        supports, sizes = np.append(supports, 0), np.append(sizes, n_attributes)
        intents = np.concatenate([intents, np.arange(n_attributes, dtype=np.int32)])
        n_levels += 1
    starts = np.concatenate([[0], np.cumsum(sizes)])
    return Lattice(context, supports.copy(), starts, intents, edges, n_levels if covers else 0)


def workable_support(context: Context, above: int, most_concepts: int) -> int:
    """A minimum support at which the lattice is quickly found and fits the limit."""
    support = max(len(context.rows), above + 1)
    while (lower := support * 3 // 4) > above:
        if not isinstance(_run(context, lower, False, most_concepts, QUICK_STEPS // 4), _Found):
            break
        support = lower
    return support


def _too_large(context: Context, min_support: int, most_concepts: int) -> TooLarge:
    # Probing with a tenth of the limit keeps the refusal quick, and the advice comfortable.
    support = workable_support(context, max(min_support, 1), max(most_concepts // 10, 1))
    return TooLarge(
        f"This lattice is past the limit of {most_concepts:,} concepts. Keep only the concepts "
        f"that many objects share (an iceberg lattice): --min-support {support} fits. "
        "Or raise --max-concepts."
    )


class _Found(NamedTuple):
    concepts: np.ndarray
    intents: np.ndarray
    edges: np.ndarray


def _search(context: Context, min_support: int, covers: bool, most_concepts: int) -> _Found | None:
    """None means that the lattice is past the limit."""
    found = _run(context, min_support, covers, most_concepts, QUICK_STEPS)
    if found == "slow":
        # The commonest attributes alone never give more concepts, and reach the limit far sooner.
        kept = 16
        while kept < len(context.attributes) // 2:
            if _run(context, min_support, False, most_concepts, ALL_STEPS, kept) == "large":
                return None
            kept += kept // 2
        found = _run(context, min_support, covers, most_concepts, ALL_STEPS)
    return found if isinstance(found, _Found) else None


def _run(
    context: Context,
    min_support: int,
    covers: bool,
    most_concepts: int,
    steps: int,
    kept: int | None = None,
) -> _Found | Literal["large", "slow"]:
    """Run the kernel with ever more room, on all the attributes or the `kept` commonest."""
    from statloom.learn import lattice_kernel as kernel

    n_attributes, n_rows = len(context.attributes), len(context.weights)
    order_of_rows, words, attributes, bits = context.packed
    if kept is not None:
        wanted = (attributes < kept) | (attributes == n_attributes)
        words, attributes, bits = words[wanted], attributes[wanted], bits[wanted]
    n_words, n_entries, n_slots = int(words[-1]) + 1, len(words), n_attributes + 1
    weights = np.zeros(64 * n_words, np.int64)
    weights[:n_rows] = context.weights[order_of_rows]
    repeated = np.packbits(weights > 1, bitorder="little").view("<u8")
    bounds = np.searchsorted(words, np.arange(n_words + 1))
    capacity = min(most_concepts, 2 ** min(n_attributes, n_rows, 62))

    room = 32
    while room <= MOST_ROOM:
        # Untouched pages of an empty array cost nothing, so the stacks can be generous.
        depth = min(room**2 // 64, n_slots) + 2
        entries = np.empty(depth * n_entries, kernel.ENTRY)
        runs = np.empty(depth * n_words, kernel.RUN)
        slots = np.zeros(depth * n_slots, kernel.SLOT)
        frames = np.zeros(min(n_attributes, n_rows) + 3, kernel.FRAME)
        order = np.empty(len(slots), np.int64)

        root = entries[:n_entries]
        root["bits"], root["slot"], root["run"] = bits, attributes, words
        everything = bounds[1:] - 1
        root["next"][everything] = np.append(everything[1:], -1)
        runs["word"][:n_words] = np.arange(n_words)
        runs["start"][:n_words], runs["stop"][:n_words] = bounds[:-1], bounds[1:]
        slots["attribute"][:n_slots] = np.arange(n_slots)
        slots["open"][:n_attributes] = 1
        slots["first"][n_attributes] = everything[0]
        slots["support"][n_attributes] = len(context.rows)
        order[0] = n_attributes
        frames[0] = (0, 0, 0, 1, n_slots, n_entries, n_words)

        concepts = np.empty(capacity, kernel.CONCEPT)
        intents = np.empty(room * (capacity + n_entries) + 2 * n_slots, np.int32)
        edges = np.empty((room * capacity // 2 + n_entries if covers else 0, 2), np.int32)
        status, n_concepts, n_edges = kernel.search(
            *(entries, runs, slots, frames, repeated, weights, max(min_support, 1), covers, steps),
            *(concepts, intents, edges, np.zeros(2 << capacity.bit_length(), np.int32), order),
            *(np.zeros(capacity, np.int32), np.zeros(n_slots, np.int32)),
        )
        if status == kernel.DONE:
            concepts = concepts[:n_concepts]
            return _Found(concepts, intents[: concepts["size"].sum()], edges[:n_edges])
        if status != kernel.OUT_OF_ROOM:
            return "slow" if status == kernel.OUT_OF_STEPS else "large"
        room *= 2
    return "large"


def _pack(context: Context) -> tuple[np.ndarray, ...]:
    """An order of the objects; then each word of 64, each attribute in it, and who has that."""
    width = len(context.attributes) + 1
    # Every object ends with one more attribute, from which the search starts.
    starts = np.cumsum(context.lengths + 1) - context.lengths - 1
    codes = np.insert(context.cells, np.cumsum(context.lengths), width - 1)
    # Sorting by the commonest attributes puts like objects in one word, so extents take few.
    common = np.bitwise_or.reduceat(np.uint64(1 << 63) >> codes.astype(np.uint64), starts)
    rarer = np.minimum.reduceat(np.where(codes < 64, width, codes), starts)
    order = np.lexsort((rarer, common))
    rows = np.repeat(np.argsort(order), context.lengths + 1)
    cells = np.sort(((rows >> 6) * width + codes) << 6 | rows & 63)
    firsts = np.flatnonzero(np.diff(cells >> 6, prepend=-1))
    bits = np.bitwise_or.reduceat(np.uint64(1) << (cells & 63).astype(np.uint64), firsts)
    words, attributes = np.divmod(cells[firsts] >> 6, width)
    return order, words, attributes, bits
