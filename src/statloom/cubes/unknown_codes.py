"""Separate the levels in a column of codes from a geography that Statloom has never heard of.

>>> sorted(levels_by_shape(["01", "0114", "0115"]))
[('01', 'areas coded ##'), ('0114', 'areas coded ####'), ('0115', 'areas coded ####')]
>>> {level for _, level in levels_by_shape([f"R{n}" for n in range(1, 200)])}
{'areas coded R#'}
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise

CODE = re.compile(r"(\D*)(.*)", re.DOTALL)
# A scheme with more prefixes than this uses them for places (postcodes), not for levels.
MOST_LEVEL_PREFIXES = 6
UNKNOWN = "areas coded "


def is_unknown(level: str) -> bool:
    """Whether a level is known only by the shape of its codes."""
    return level.startswith(UNKNOWN)


def levels_by_shape(codes: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each code with a name for its level."""
    tails: dict[str, dict[str, str]] = defaultdict(dict)
    for code in codes:
        prefix, tail = CODE.fullmatch(code).groups()  # type: ignore[union-attr]
        tails[prefix if tail else ""][code] = tail
    if not _prefixes_mark_levels([len(group) for group in tails.values()]):
        lone = {code for group in tails.values() if len(group) == 1 for code in group}
        if len(tails) - len(lone) > 1 or len(lone) == len(codes):
            tails = {"…": {code: tail for group in tails.values() for code, tail in group.items()}}
    for prefix, group in tails.items():
        by_width = _widths_mark_levels(set(group.values()))
        for code, tail in group.items():
            yield code, f"{UNKNOWN}{prefix}{'#' * (len(tail) if by_width else 1)}"


def _prefixes_mark_levels(sizes: list[int]) -> bool:
    """Levels are few, and a finer one has several times the areas of the next."""
    ordered = sorted(sizes, reverse=True)
    return len(ordered) <= 1 or (
        len(ordered) <= MOST_LEVEL_PREFIXES and ordered[0] >= 3 * ordered[1]
    )


def _widths_mark_levels(tails: set[str]) -> bool:
    """Fixed-width codes differ in width by level; counted ones (9, 10, 11) do not."""
    widths = sorted({len(tail) for tail in tails})
    if len(widths) == 1 or any(len(tail) > 1 and tail[0] == "0" for tail in tails):
        return True
    if any(wider - narrower > 1 for narrower, wider in pairwise(widths)):
        return True
    longest = [tail for tail in tails if len(tail) == widths[-1]]
    counted = any(tail.endswith("0") for tail in longest)
    return not counted and all(tail[:-1] in tails for tail in longest)
