"""The ways to carry a cube's values to the study's areas: as they are, rolled up, handed down.

It goes by the overlap of keys, so it works for a geography that Statloom has never heard of.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, lru_cache

import numpy as np

from statloom.combine.areas import AreaIndex, Target
from statloom.cubes.area_codes import other_vintage
from statloom.cubes.area_names import NAMED, fold
from statloom.cubes.geography import BY_CODES, Nesting
from statloom.cubes.unknown_codes import is_unknown
from statloom.workspace.summaries import Summary

# Two numberings from 1 are of different areas once one runs this many times as far as the other.
FURTHER = 1.5


class Way(Enum):
    DIRECT = "direct"
    ROLL_UP = "roll up"
    HAND_DOWN = "hand down"


@dataclass(eq=False)
class Conversion:
    way: Way
    index: AreaIndex
    target: Target
    # The areas whose values are read, and where in `source` each position of the index lands.
    source: Target
    source_of: Mapping[int, int]
    # Parallel arrays: each pair of a source area and a target area that it informs.
    from_source: np.ndarray
    to_target: np.ndarray
    nesting: Nesting | None = None
    _coverage: dict[int, int] = field(default_factory=dict)

    @cached_property
    def column_of(self) -> dict[str, int]:
        return {self.index.areas[position]: to for position, to in self.source_of.items()}

    @cached_property
    def _n_parts(self) -> np.ndarray:
        return np.bincount(self.to_target, minlength=len(self.target.keys))

    @cached_property
    def _read_positions(self) -> np.ndarray:
        return np.array(list(self.source_of.items())).T

    def covered(self, present: int) -> int:
        """How many of the needed areas get a value from a slice."""
        if present not in self._coverage:
            positions, sources = self._read_positions
            known = np.full(len(self.source.keys), np.nan)
            known[sources[self.index.bits(present)[positions]]] = 1
            reached = ~np.isnan(self.carry(known))
            needed = self.target.needed
            self._coverage[present] = int((reached if needed is None else reached[needed]).sum())
        return self._coverage[present]

    def carry(self, values: np.ndarray) -> np.ndarray:
        """Copy values down or sum them up. A sum with a missing part is missing."""
        sums = np.bincount(self.to_target, values[self.from_source], len(self.target.keys))
        return np.where(self._n_parts > 0, sums, np.nan)

    def average(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """A weighted mean of the parts, where those with a value hold nearly all the weight."""
        known = np.where(np.isnan(values), 0, weights)
        weight = self.carry(known)
        enough = (weight > 0) & (weight >= 0.9 * self.carry(weights))
        return self.carry(np.nan_to_num(values) * known) / np.where(enough, weight, np.nan)

    def describe(self) -> str:
        if self.nesting is None:
            return ""
        source, through = self.source.level, self.nesting.source
        if other_vintage(source, self.target.level):
            return f"carried across from {source} through {through}, which is only approximate"
        verb = "rolled up" if self.way is Way.ROLL_UP else "handed down"
        unchecked = self.way is Way.ROLL_UP and through == BY_CODES
        caveat = ", using only the parts that it lists" if unchecked else ""
        return f"{verb} from {source} through {through}{caveat}"


def conversions(summary: Summary | None, index: AreaIndex, target: Target) -> Iterator[Conversion]:
    """Each possible conversion, the most faithful first."""
    direct = _direct(index, target)
    if direct is None and NAMED in (target.level, *index.by_level):
        direct = _by_name(summary.area_names if summary else {}, index, target)
    if direct and not _is_coincidence(summary, direct):
        yield direct
    yield from _indirect(index, target)


def only_numbers_match(summary: Summary | None, index: AreaIndex, target: Target) -> bool:
    """Whether a cube is kept apart although it uses the same numbers for its areas."""
    direct = _direct(index, target)
    return direct is not None and _is_coincidence(summary, direct)


def _is_coincidence(summary: Summary | None, direct: Conversion) -> bool:
    """Plain numbers recur between geographies: 01001 is in Alabama and in Schleswig-Holstein."""
    target, names = direct.target, summary.area_names if summary else {}
    if not target.keys[0].isdigit():
        return False
    share_a_word = [
        bool(set(fold(name).split()) & set(fold(target.names[target.keys[to]]).split()))
        for area, to in direct.column_of.items()
        if (name := names.get(area)) and target.keys[to] in target.names
    ]
    if len(share_a_word) >= 3:
        return sum(share_a_word) < 0.2 * len(share_a_word)
    return _is_another_numbering(direct.index, target, next(iter(direct.source_of)))


@lru_cache(maxsize=128)
def _is_another_numbering(index: AreaIndex, target: Target, matched: int) -> bool:
    """Districts 1 to 12 are not the first twelve of zones 1 to 120."""
    level = index.places[matched].level
    if not is_unknown(level) or not is_unknown(target.level):
        return False
    theirs = [index.places[position].key for position in index.by_level[level]]
    shorter, longer = sorted(map(_counts_up_to, (target.keys, theirs)))
    return shorter > 0 and longer >= FURTHER * shorter


def _counts_up_to(keys: Sequence[str]) -> int:
    """The last of a numbering that starts at 0 or 1 and has few gaps; 0 for any other codes."""
    if not all(key.isdecimal() and len(key) < 10 for key in keys):
        return 0
    numbers = list(map(int, keys))
    return max(numbers) if min(numbers) <= 1 and len(numbers) >= 0.8 * max(numbers) else 0


def _as_it_is(index: AreaIndex, target: Target, source_of: dict[int, int]) -> Conversion | None:
    every = np.arange(len(target.keys))
    return (
        Conversion(Way.DIRECT, index, target, target, source_of, every, every)
        if source_of
        else None
    )


def _positions(index: AreaIndex, wanted: Target) -> dict[int, int]:
    to = wanted.position
    # Region 3 is not district 3.
    others = wanted.geography.levels_beside(wanted.level)
    found = {
        at: to[key]
        for at, (key, level) in enumerate(index.places)
        if key in to and not (level in others and key.isdigit())
    }
    if len(found) == len(to) or not wanted.keys[0].isdigit():
        return found
    # A spreadsheet drops the zero from 01001. The codes that did match show which level is meant.
    taken = set(found.values())
    unmatched = {key.lstrip("0"): at for key, at in to.items() if at not in taken}
    levels = {index.places[at].level for at in found}
    if not found and len(index.by_level) == 1:
        levels = {level for level in index.by_level if is_unknown(level)}
    for at in (at for level in levels for at in index.by_level.get(level, ()) if at not in found):
        key = index.places[at].key
        if key.isdigit() and (match := unmatched.get(key.lstrip("0"))) is not None:
            found[at] = match
    return found


@lru_cache(maxsize=128)
def _direct(index: AreaIndex, target: Target) -> Conversion | None:
    return _as_it_is(index, target, _positions(index, target))


def _by_name(labels: Mapping[str, str], index: AreaIndex, target: Target) -> Conversion | None:
    """One side has only names; the other's own labels place them, where they are unique."""
    ours = [
        key if target.level == NAMED else fold(target.names.get(key, "")) for key in target.keys
    ]
    repeats = Counter(ours)
    position = {name: to for to, name in enumerate(ours) if name and repeats[name] == 1}
    best: dict[int, int] = {}
    for positions in index.by_level.values():
        names = {p: fold(labels.get(index.areas[p], index.areas[p])) for p in positions}
        theirs = Counter(names.values())
        found = {p: position[n] for p, n in names.items() if n in position and theirs[n] == 1}
        best = max(best, found, key=len)
    return _as_it_is(index, target, best)


@lru_cache(maxsize=128)
def _indirect(index: AreaIndex, target: Target) -> list[Conversion]:
    found = []
    # The coarsest parts first: they are the least likely to have suppressed values.
    for level, positions in sorted(index.by_level.items(), key=lambda item: len(item[1])):
        if level != target.level:
            for nesting in target.geography.parents([index.places[p] for p in positions]):
                # One-to-one codes need no adding up, and are simply handed across.
                merges = len(nesting.parents) < len(nesting.parent_of)
                if merges and nesting.parent_level == target.level:
                    found.append(_rolled_up(index, target, nesting))
    found += [_handed_down(index, target, nesting) for nesting in target.parents]
    return [conversion for conversion in found if conversion.source_of]


def _rolled_up(index: AreaIndex, target: Target, nesting: Nesting) -> Conversion:
    to = target.position
    parts = {child: to[parent] for child, parent in nesting.parent_of.items() if parent in to}
    source = Target(nesting.child_level, list(parts), target.geography)
    pairs = np.arange(len(parts)), np.array(list(parts.values()), int)
    return Conversion(
        Way.ROLL_UP, index, target, source, _positions(index, source), *pairs, nesting
    )


def _handed_down(index: AreaIndex, target: Target, nesting: Nesting) -> Conversion:
    source, *pairs = _parents_of(target, nesting)
    source_of = _positions(index, source) if nesting.parent_level in index.by_level else {}
    return Conversion(Way.HAND_DOWN, index, target, source, source_of, pairs[0], pairs[1], nesting)


@lru_cache(maxsize=64)
def _parents_of(target: Target, nesting: Nesting) -> tuple[Target, np.ndarray, np.ndarray]:
    parent = {
        to: nesting.parent_of[k] for k, to in target.position.items() if k in nesting.parent_of
    }
    source = Target(nesting.parent_level, sorted(set(parent.values())), target.geography)
    from_source = np.array([source.position[key] for key in parent.values()], int)
    return source, from_source, np.array(list(parent), int)
