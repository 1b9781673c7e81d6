"""The areas of a cube and of a study, as keys that can be compared."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from statloom.cubes.area_codes import AGGREGATE, Place
from statloom.cubes.geography import Geography, Nesting
from statloom.cubes.unknown_codes import is_unknown


@dataclass(eq=False)
class AreaIndex:
    """A cube's areas, in the order of the bits of each slice's `present`."""

    areas: Sequence[str]
    places: Sequence[Place]

    @cached_property
    def by_level(self) -> dict[str, list[int]]:
        """The positions at each level, aggregates apart."""
        positions: dict[str, list[int]] = {}
        for position, place in enumerate(self.places):
            if place.level != AGGREGATE and self.areas[position]:
                positions.setdefault(place.level, []).append(position)
        return positions

    @cached_property
    def level_masks(self) -> dict[str, int]:
        return {level: self.mask(positions) for level, positions in self.by_level.items()}

    def mask(self, positions: Iterable[int]) -> int:
        bits = np.zeros(len(self.areas), bool)
        bits[list(positions)] = True
        return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")

    def bits(self, mask: int) -> np.ndarray:
        packed = np.frombuffer(mask.to_bytes(len(self.areas) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, bitorder="little")[: len(self.areas)].view(bool)


@lru_cache(maxsize=128)
def index_areas(geography: Geography, area_list: str) -> AreaIndex:
    areas, totals = json.loads(area_list).values()
    places = geography.places([area for area in areas if area])
    for code in totals:
        # A known scheme's code is believed over its name, as a real place may be called "Asia".
        if code in places and is_unknown(places[code].level):
            places[code] = Place(places[code].key, AGGREGATE)
    return AreaIndex(areas, [places.get(area, Place("", AGGREGATE)) for area in areas])


@dataclass(eq=False)
class Target:
    """The areas for which values are wanted, all at one level."""

    level: str
    keys: Sequence[str]
    geography: Geography
    names: Mapping[str, str] = field(default_factory=dict)
    # The areas that count when judging coverage: those with a published response.
    needed: np.ndarray | None = None

    @cached_property
    def position(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self.keys)}

    @cached_property
    def parents(self) -> list[Nesting]:
        return self.geography.parents([Place(key, self.level) for key in self.keys])

    @property
    def n_needed(self) -> int:
        return len(self.keys) if self.needed is None else int(self.needed.sum())
