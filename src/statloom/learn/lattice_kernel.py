"""Depth-first search for every formal concept and its lower covers.

The search is LCM's (Uno, Kiyomi and Arimura, 2004): each concept keeps only the attributes
present in its extent, and tries the rarest first. Objects come 64 to a machine word, and only
words that are not empty are kept, so sparse and dense contexts are both quick.

As in CHARM (Zaki and Hsiao, 2002), a table keyed by a hash of the extent tells whether a concept
was met before. Each hit is verified, so the result is exact. Covers follow by Lindig's (2000)
count: a concept is a lower cover when every attribute that it adds leads straight to it.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import intrinsic

DONE, TOO_MANY_CONCEPTS, OUT_OF_ROOM, OUT_OF_STEPS = range(4)

# One attribute's objects within one word. `next` links the entries of one slot.
ENTRY = np.dtype([("bits", "u8"), ("slot", "i4"), ("next", "i4"), ("run", "i4")], align=True)
# The consecutive entries of one word.
RUN = np.dtype([("word", "i4"), ("start", "i4"), ("stop", "i4")], align=True)
# One attribute within the extent of one concept on the search path.
SLOT = np.dtype(
    [("hash", "u8"), ("support", "i8")]
    + [(name, "i4") for name in ("attribute", "first", "child", "parent", "open", "target")],
    align=True,
)
# One concept on the search path, and where its share of each stack ends.
FRAME = np.dtype(
    [(name, "i8") for name in ("concept", "start", "cursor", "stop", "slots", "entries", "runs")]
)
CONCEPT = np.dtype(
    [("hash", "u8"), ("support", "i8"), ("start", "i8"), ("size", "i4"), ("height", "i4")]
)


@intrinsic
def _count_bits(typing_context: Any, bits: Any) -> Any:
    from numba import int64

    return int64(bits), lambda context, builder, signature, values: builder.ctpop(values[0])


# Compiled code calls an intrinsic without its first argument.
_popcount: Any = _count_bits


@njit(cache=True, nogil=True)
def search(
    entries: np.ndarray,
    runs: np.ndarray,
    slots: np.ndarray,
    frames: np.ndarray,
    repeated: np.ndarray,
    weights: np.ndarray,
    min_support: int,
    with_covers: bool,
    steps: int,
    concepts: np.ndarray,
    intents: np.ndarray,
    edges: np.ndarray,
    table: np.ndarray,
    order: np.ndarray,
    votes: np.ndarray,
    in_intent: np.ndarray,
) -> tuple[int, int, int]:
    """Fill `concepts`, `intents` and `edges`; return a status and the numbers of both.

    The first frame holds the context, with one extra attribute that every object has.
    `repeated` marks, word by word, the objects whose weight is above one. `steps` bounds the work.
    """
    one = np.uint64(1)
    table_mask = len(table) - 1
    depth = n_concepts = n_edges = n_intent = 0
    while True:
        frame = frames[depth]
        own_size = concepts[frame.concept].size if depth else 0
        own_start = concepts[frame.concept].start if depth else 0

        if frame.cursor == frame.stop:
            if depth == 0:
                return DONE, n_concepts, n_edges
            if with_covers:
                if n_edges + frame.stop - frame.start > len(edges):
                    return OUT_OF_ROOM, n_concepts, n_edges
                own = concepts[frame.concept]
                for place in range(frame.start, frame.stop):
                    lower = slots[order[place] & 0xFFFFFFFF].target
                    votes[lower] += 1
                    if votes[lower] == concepts[lower].size - own_size:
                        edges[n_edges, 0], edges[n_edges, 1] = frame.concept, lower
                        n_edges += 1
                        own.height = max(own.height, concepts[lower].height + 1)
                for place in range(frame.start, frame.stop):
                    votes[slots[order[place] & 0xFFFFFFFF].target] = 0
            depth -= 1
            kept = concepts[frames[depth].concept].size if depth else 0
            for place in range(own_start + kept, own_start + own_size):
                in_intent[intents[place]] = 0
            continue

        tried = slots[order[frame.cursor] & 0xFFFFFFFF]
        frame.cursor += 1
        steps -= 16

        # Equal support and an intent that holds ours prove that the extents are the same.
        bucket = np.int64(tried.hash >> np.uint64(24)) & table_mask
        in_intent[tried.attribute] = 1
        while table[bucket]:
            known = concepts[table[bucket] - 1]
            if known.hash == tried.hash and known.support == tried.support:
                shared = 0
                for place in range(known.start, known.start + known.size):
                    shared += in_intent[intents[place]]
                if shared == own_size + 1:
                    break
            bucket = (bucket + 1) & table_mask
        in_intent[tried.attribute] = 0
        if table[bucket]:
            tried.target = table[bucket] - 1
            tried.open &= with_covers
            continue

        if n_concepts == len(concepts):
            return TOO_MANY_CONCEPTS, n_concepts, n_edges
        if steps < 0:
            return OUT_OF_STEPS, n_concepts, n_edges
        below = frames[max(depth - 1, 0)]
        if (
            2 * frame.entries - (below.entries if depth else 0) > len(entries)
            or 2 * frame.slots - (below.slots if depth else 0) > len(slots)
            or 2 * frame.runs - (below.runs if depth else 0) > len(runs)
            or n_intent + len(in_intent) > len(intents)
        ):
            return OUT_OF_ROOM, n_concepts, n_edges

        # Narrow every open attribute to the objects that also have the one tried.
        n_slots, n_entries, n_runs = frame.slots, frame.entries, frame.runs
        occurrence = tried.first
        while occurrence >= 0:
            extent, run = entries[occurrence].bits, runs[entries[occurrence].run]
            occurrence = entries[occurrence].next
            word, run_start = run.word, n_entries
            salt = np.uint64(word + 1) * np.uint64(0x9E3779B97F4A7C15)
            heavy = repeated[word]
            steps -= run.stop - run.start
            # Unsigned places spare each look-up its check for a negative index.
            for at in range(np.uint64(run.start), np.uint64(run.stop)):
                bits = entries[at].bits & extent
                if bits == 0:
                    continue
                source = slots[entries[at].slot]
                if source.open == 0:
                    continue
                if source.child == 0:
                    source.child = n_slots
                    fresh = slots[n_slots]
                    fresh.attribute, fresh.parent = source.attribute, entries[at].slot
                    fresh.hash, fresh.support, fresh.first, fresh.child = 0, 0, -1, 0
                    n_slots += 1
                slot, entry = slots[source.child], entries[n_entries]
                entry.bits, entry.slot = bits, source.child
                entry.next, entry.run = slot.first, n_runs
                slot.first = n_entries
                n_entries += 1
                mixed = (bits ^ salt) * np.uint64(0xBF58476D1CE4E5B9)
                slot.hash += (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x94D049BB133111EB)
                slot.support += _popcount(bits)
                bits &= heavy
                while bits:
                    slot.support += weights[64 * word + _popcount(~bits & (bits - one))] - 1
                    bits &= bits - one
            runs[n_runs].word, runs[n_runs].start, runs[n_runs].stop = word, run_start, n_entries
            n_runs += 1

        found = concepts[n_concepts]
        found.hash, found.support, found.start, found.height = (
            tried.hash,
            tried.support,
            n_intent,
            1,
        )
        for place in range(own_start, own_start + own_size):
            intents[n_intent] = intents[place]
            n_intent += 1
        stop = frame.slots
        for place in range(frame.slots, n_slots):
            slot = slots[place]
            slots[slot.parent].child = 0
            slot.open = min_support <= slot.support < tried.support
            if slot.support == tried.support:
                intents[n_intent] = slot.attribute
                in_intent[slot.attribute] = 1
                n_intent += 1
            elif slot.open:
                order[stop] = slot.support << 32 | place
                stop += 1
        found.size = n_intent - found.start

        # Shell sort: nearly all lists are a few items long, and it needs no allocation.
        gap = (stop - frame.slots) // 3 | 1
        while gap:
            for place in range(frame.slots + gap, stop):
                key, hole = order[place], place
                while hole - gap >= frame.slots and order[hole - gap] > key:
                    order[hole] = order[hole - gap]
                    hole -= gap
                order[hole] = key
            gap = 0 if gap == 1 else gap // 3 | 1

        # Without covers, what lies under a finished attribute need never be looked at again.
        tried.open &= with_covers
        tried.target = n_concepts
        depth += 1
        child = frames[depth]
        child.concept, child.start, child.cursor = n_concepts, frame.slots, frame.slots
        child.stop, child.slots, child.entries, child.runs = stop, n_slots, n_entries, n_runs
        n_concepts += 1
        table[bucket] = n_concepts
