"""One series of a cube, at one level: what a study and a forecast both start from."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from statloom.combine import selection
from statloom.combine.areas import Target
from statloom.combine.library import Library
from statloom.combine.meaning import Meaning, meaning_of
from statloom.cubes.area_codes import AGGREGATE, Place
from statloom.cubes.area_names import NAMED
from statloom.cubes.geography import is_guessed
from statloom.cubes.kinds import subject_of, words
from statloom.errors import Unsuitable, listing
from statloom.workspace.summaries import Slice, Summary


@dataclass(frozen=True)
class Pinned:
    summary: Summary
    slices: list[Slice]
    target: Target
    # Each of the target's areas as the publisher writes it.
    areas: list[str]
    column_of: Mapping[str, int]
    within: str | None
    notes: list[str]

    @property
    def meaning(self) -> Meaning:
        return meaning_of(self.summary, self.slices[-1])

    @property
    def title(self) -> str:
        meaning, title = self.meaning, self.summary.title
        what = meaning.describe()
        if not subject_of(what) and words(what) in words(title):
            what = ""
        if not what or words(what) == words(title):
            return title
        return f"{title}: {what}" if subject_of(what) else f"{title} ({what})"


def pin(
    library: Library,
    summary: Summary,
    slices: list[Slice],
    level: str | None,
    within: str | None,
    one_period: bool,
) -> Pinned:
    """Choose the level and the areas for slices that must be one series."""
    index = library.index(summary)
    chosen, positions = selection.at_level(summary, index, slices, level)
    at_level = index.mask(positions)
    notes = [] if level else _level_note(chosen, selection.level_sizes(index, slices))
    slices = [each for each in slices if each.present & at_level]
    if not slices:
        raise Unsuitable(f"{summary.id} has no values at the level {level!r} for this choice.")
    selection.require_pinned(summary, slices, with_period=one_period)
    within_name = None
    if within:
        places = [index.places[position] for position in positions]
        within_name, keys = selection.inside(library.geography, places, within, "--within")
        positions = [position for position in positions if index.places[position].key in keys]
    has_value = index.bits(slices[-1].present)
    # A recoded area keeps the code under which its value is published.
    spelling = {
        index.places[position].key: index.areas[position]
        for position in sorted(positions, key=lambda position: has_value[position])
    }
    keys_in_order = sorted(spelling, key=spelling.__getitem__)
    names = {key: name for key, area in spelling.items() if (name := summary.area_names.get(area))}
    target = Target(chosen, keys_in_order, library.geography, names)
    column_of = {index.areas[p]: target.position[index.places[p].key] for p in positions}
    twice = {index.areas[p] for p in positions if has_value[p]} - set(spelling.values())
    if twice and one_period:
        repeats = listing(sorted(twice))
        notes.append(f"These repeat an area under another spelling, and are left out: {repeats}.")
        column_of = {area: column for area, column in column_of.items() if area not in twice}
    others = [
        (area, place)
        for area, place, present in zip(index.areas, index.places, has_value, strict=True)
        if present and area and place.level != chosen
    ]
    areas = [spelling[key] for key in keys_in_order]
    notes += _left_out(others, chosen)
    return Pinned(summary, slices, target, areas, column_of, within_name, notes)


def with_areas(pinned: Pinned, spelling: Mapping[str, str]) -> Pinned:
    """The same series over other areas, given as each key's spelling."""
    old, keys = pinned.target, sorted(spelling, key=spelling.__getitem__)
    target = Target(old.level, keys, old.geography, old.names)
    column_of = {
        area: target.position[old.keys[at]]
        for area, at in pinned.column_of.items()
        if old.keys[at] in spelling
    }
    areas = [spelling[key] for key in keys]
    return replace(pinned, target=target, areas=areas, column_of=column_of)


def display_names(target: Target, areas: list[str]) -> list[str]:
    """The best known name of each area, else its code."""
    return [
        target.names.get(key) or target.geography.name(key, target.level) or area
        for key, area in zip(target.keys, areas, strict=True)
    ]


def _level_note(chosen: str, sizes: Mapping[str, int]) -> list[str]:
    others = listing(f"{n:,} {level}" for level, n in sizes.items() if level != chosen and n > 1)
    if not others:
        return []
    return [
        f"Using {chosen}, the level with most values ({sizes[chosen]:,}). "
        f"--level can choose {others}."
    ]


def _left_out(others: list[tuple[str, Place]], level: str) -> list[str]:
    notes, unplaced = [], (AGGREGATE, NAMED)
    if totals := [area for area, place in others if place.level == AGGREGATE]:
        notes.append(f"These are totals or no place, and are left out: {listing(totals, 6)}.")
    sizes = Counter(place.level for _, place in others)
    alone = [a for a, place in others if sizes[place.level] == 1 and place.level not in unplaced]
    # In a known scheme a lone area is the nation's total. Elsewhere that is only a guess.
    if alone and is_guessed(level):
        notes.append(f"These are another kind of area, and are left out: {listing(alone)}.")
    if unmatched := [area for area, place in others if place.level == NAMED]:
        notes.append(
            f"These names match no known area and are left out: {listing(unmatched)}. A lookup "
            "of codes and names (`statloom areas add`) can place them."
        )
    return notes
