"""All that is known about areas: their keys, levels, names and what contains what."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from statloom.cubes.area_codes import CONVINCING, Place, identify, implied_parents
from statloom.cubes.area_names import (
    NAMED,
    NameIndex,
    index_names,
    looks_like_code,
    match_names,
    shipped_index,
    shipped_names,
)
from statloom.cubes.unknown_codes import is_unknown

BY_CODES = "their codes"


def is_guessed(level: str) -> bool:
    """Whether a level comes from no known scheme or lookup."""
    return level == NAMED or is_unknown(level)


@dataclass(frozen=True, eq=False)
class LookupColumn:
    """One level of a lookup: for each row, the key of the area at that level."""

    level: str
    keys: Sequence[str | None]
    names: Mapping[str, str]

    @cached_property
    def distinct(self) -> frozenset[str]:
        return frozenset(filter(None, self.keys))


@dataclass(frozen=True)
class Lookup:
    """A user's table of which areas lie in which."""

    id: str
    columns: Sequence[LookupColumn]


@dataclass(frozen=True, eq=False)
class Nesting:
    """Which area of a larger (or redrawn) level holds each area of another."""

    child_level: str
    parent_level: str
    parent_of: Mapping[str, str]
    source: str

    @cached_property
    def parents(self) -> frozenset[str]:
        return frozenset(self.parent_of.values())


class Geography:
    """The shipped knowledge of codes and names, with a workspace's lookups."""

    def __init__(self, lookups: Sequence[Lookup] = ()) -> None:
        self.lookups = lookups
        self._columns = [column for lookup in lookups for column in lookup.columns]
        self._nestings: dict[LookupColumn, list[Nesting]] = {}

    def places(self, areas: Collection[str]) -> dict[str, Place]:
        """The place behind each code or name in one column."""
        codes = [area for area in areas if looks_like_code(area)]
        places = identify(codes)
        if len(codes) < len(areas) / 2:
            # Among names in capitals, FIFE and OHIO are names, though UK and EU are still codes.
            places = {
                code: place
                for code, place in places.items()
                if not (code.strip().isalpha() and is_unknown(place.level))
            }
        if names := [area for area in areas if area not in places]:
            places |= match_names(names, [shipped_index(), self._name_index])
        return self._with_lookup_levels({area: places[area] for area in areas})

    def name(self, key: str, level: str | None = None) -> str | None:
        """`level` tells region 3 from district 3."""
        own = [column for column in self._columns if column.level == level and key.isdigit()]
        if own:
            return next((column.names[key] for column in own if key in column.names), None)
        return self._names.get(key)

    def levels_beside(self, level: str) -> set[str]:
        """The levels that a lookup shows to be different from this one."""
        together = [{column.level for column in lookup.columns} for lookup in self.lookups]
        return set().union(*(levels for levels in together if level in levels)) - {level}

    def parents(self, places: Collection[Place]) -> list[Nesting]:
        """Each level that contains these places, from the smallest parents to the largest."""
        keys = {place.key for place in places}
        found: dict[str, Nesting] = {}
        for nesting in [
            *_implied(places),
            *self._from_lookups(keys, {place.level for place in places}),
        ]:
            found.setdefault(nesting.parent_level, nesting)
        # A lookup from zones to wards and another from wards to councils also join up.
        for step in list(found.values()):
            for onward in self._from_lookups(step.parents, {step.parent_level}, step.source):
                if onward.parent_level not in (*found, step.child_level):
                    found[onward.parent_level] = _chained(step, onward)
        return sorted(found.values(), key=lambda each: -len(each.parents))

    def _from_lookups(
        self, keys: Collection[str], levels: Collection[str], except_from: str = ""
    ) -> Iterator[Nesting]:
        for lookup in self.lookups:
            source = f"the lookup {lookup.id}"
            if source == except_from:
                continue
            child = max(
                lookup.columns,
                key=lambda c: (len(c.distinct.intersection(keys)), c.level in levels),
            )
            shared = len(child.distinct.intersection(keys))
            if not shared or shared * 2 < min(len(keys), len(child.distinct)):
                continue
            if child not in self._nestings:
                self._nestings[child] = [
                    Nesting(child.level, parent.level, parent_of, source)
                    for parent in lookup.columns
                    if parent is not child and (parent_of := _single_parents(child, parent))
                ]
            yield from self._nestings[child]

    def _with_lookup_levels(self, places: dict[str, Place]) -> dict[str, Place]:
        """A lookup knows the levels of its own codes better than their shape tells."""
        guessed: dict[str, list[str]] = defaultdict(list)
        for area, place in places.items():
            if is_guessed(place.level):
                guessed[place.level].append(area)
        for areas in guessed.values() if self.lookups else ():
            keys = {places[area].key for area in areas}
            # Where levels reuse numbers, the one that is nearly this whole column is meant.
            alike = (
                column
                for column in self._columns
                if len(keys & column.distinct) >= CONVINCING * len(keys | column.distinct)
            )
            level_of = self._levels
            if closest := min(alike, key=lambda c: len(keys ^ c.distinct), default=None):
                level_of = level_of | dict.fromkeys(closest.distinct, closest.level)
            levels = {area: level_of.get(places[area].key) for area in areas}
            votes = Counter(filter(None, levels.values()))
            if votes.total() >= CONVINCING * len(areas):
                usual = votes.most_common(1)[0][0]
                places |= {area: Place(places[area].key, levels[area] or usual) for area in areas}
        return places

    @cached_property
    def _levels(self) -> dict[str, str]:
        # Finer columns come last and win: an urban-rural class 3 is not area 3.
        ordered = sorted(self._columns, key=lambda column: len(column.distinct))
        return {key: column.level for column in ordered for key in column.distinct}

    @cached_property
    def _names(self) -> dict[str, str]:
        shipped = {place.key: name for place, name in reversed(shipped_names())}
        return shipped | {k: name for column in self._columns for k, name in column.names.items()}

    @cached_property
    def _name_index(self) -> NameIndex:
        return index_names(
            (Place(key, column.level), name)
            for column in self._columns
            for key, name in column.names.items()
        )


def _single_parents(child: LookupColumn, parent: LookupColumn) -> dict[str, str]:
    """The parent of each child that has just one; nothing if the levels do not nest."""
    if len(parent.distinct) > 1.1 * len(child.distinct):
        return {}
    pairs = {(c, p) for c, p in zip(child.keys, parent.keys, strict=True) if c and p}
    parent_of = dict(pairs)
    if len(pairs) == len(parent_of):
        return parent_of
    split = {c for c, p in pairs if parent_of[c] != p}
    nests = len(split) <= 0.1 * len(parent_of)
    return {c: p for c, p in parent_of.items() if c not in split} if nests else {}


def _chained(first: Nesting, second: Nesting) -> Nesting:
    onward = second.parent_of
    chain = {child: onward[parent] for child, parent in first.parent_of.items() if parent in onward}
    return Nesting(first.child_level, second.parent_level, chain, second.source)


def _implied(places: Collection[Place]) -> list[Nesting]:
    found: dict[tuple[str, str], dict[str, str]] = {}
    for place in places:
        for parent in implied_parents(place):
            found.setdefault((place.level, parent.level), {})[place.key] = parent.key
    return [Nesting(*levels, parent_of, BY_CODES) for levels, parent_of in found.items()]
