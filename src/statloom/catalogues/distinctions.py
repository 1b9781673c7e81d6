"""Tell apart tags that a sentence model finds alike: opposites, years, places, narrower terms.

Such a model scores "male smokers" close to "female smokers", since both are about one subject.
So the words in which two tags differ are examined on their own.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np

from statloom.catalogues.folding import folded_words, words_of
from statloom.knowledge import facts

# The cosine that the differing words must reach by themselves, if they share their stems.
LEAST_FOR_FORMS = 0.6
# Related terms ("crops", "agriculture") reach 0.8 too, so other words must reach the first figure,
# and the whole tags the second.
LEAST_FOR_OTHERS = 0.78, 0.88
# A word this close to the three nearest known places, on average, is taken for a place.
PLACE_THRESHOLD = 0.55
LONGEST_PLACE = 4
SHORTEST_PART = 6
# Filler elsewhere, but not at the end: "hepatitis a", "drop in".
LOOSE_ENDS = ("a", "in", "on")
_MARKED = re.compile(r"\d|[<>+%#=≤≥]")


class Distinctions:
    """`embed` gives unit vectors; `knows` says whether the model has learnt a word whole."""

    def __init__(
        self, embed: Callable[[Sequence[str]], np.ndarray], knows: Callable[[str], bool]
    ) -> None:
        self._embed, self._knows = embed, knows
        known = facts("tags")
        self._filler = set(_all_folded(known["filler"]))
        self._records = set(_all_folded(known["records"]))
        groups = [_all_folded(line.split()) for line in known["synonyms"]]
        self._usual = {word: group[0] for group in groups for word in group}
        self._negations = set(_all_folded(known["negations"]))
        self._sides = {
            word: rival
            for line in known["contrasts"]
            for rival in line.split()
            for word in _all_folded(rival.split("/"))
        }

    def interchangeable(self, pairs: Sequence[tuple[str, str, float]]) -> list[bool]:
        """For each two tags and their cosine, whether nothing that matters tells them apart."""
        marks = {tag: self._marks(tag) for tag in {tag for pair in pairs for tag in pair[:2]}}
        differences = [
            self._difference(a, b) if marks[a] == marks[b] else None for a, b, _ in pairs
        ]
        sides = sorted({side for each in differences for side in each or () if side})
        if not sides:
            return [each == ("", "") for each in differences]
        words = sorted({word for side in sides for word in side.split()})
        vectors = dict(zip(sides, self._embed(sides), strict=True))
        nearest = np.sort(self._embed(words) @ self._embed(facts("tags")["places"]).T)[:, -3:]
        is_place = dict(zip(words, nearest.mean(axis=1) >= PLACE_THRESHOLD, strict=True))

        def alike(first: str, second: str, cosine: float) -> bool:
            if not first or not second:
                return first == second
            if any(is_place[word] for word in f"{first} {second}".split()):
                return False
            apart = vectors[first] @ vectors[second]
            if _share_stems(first, second):
                return bool(apart >= LEAST_FOR_FORMS)
            return bool(apart >= LEAST_FOR_OTHERS[0]) and cosine >= LEAST_FOR_OTHERS[1]

        cases = zip(differences, pairs, strict=True)
        return [each is not None and alike(*each, pair[2]) for each, pair in cases]

    def _marks(self, tag: str) -> list[str]:
        """The numbers, places, negations and sides of a contrast that a tag names, in order."""
        words, places = folded_words(tag), _places()
        marks = []
        for start, word in enumerate(words):
            if _MARKED.search(word) or (word in LOOSE_ENDS and 0 < start == len(words) - 1):
                marks.append(word)
            elif word in self._negations:
                marks.append("not")
            else:
                # A compound takes the side of its last part: "Steuereinnahmen".
                ends = (word[cut:] for cut in range(max(len(word) - SHORTEST_PART, 0) + 1))
                marks += [self._sides[end] for end in ends if end in self._sides][:1]
            spans = (words[start : start + size] for size in range(1, LONGEST_PLACE + 1))
            marks += sorted({places[span] for span in spans if span in places})
        return marks

    def _difference(self, first: str, second: str) -> tuple[str, str] | None:
        """The words that each tag has of its own, or None if those settle it against merging."""
        ours, theirs = self._content(first), self._content(second)
        if not ours or not theirs:
            return None
        if ours.keys() == theirs.keys():
            # "School bus" is no "bus school", but "date of birth" is "birth date".
            turned = list(ours) != list(theirs)
            return None if turned and len(words_of(first)) == len(words_of(second)) else ("", "")
        own = [[key for key in a if key not in b] for a, b in ((ours, theirs), (theirs, ours))]
        if any(_opposed(a, b) for a in own[0] for b in own[1]):
            return None
        left = [ours[key] for key in own[0]], [theirs[key] for key in own[1]]
        # To the model, a word that it has not learnt resembles whatever is spelt alike.
        if not all(map(self._knows, left[0] + left[1])):
            return None
        return " ".join(left[0]), " ".join(left[1])

    def _content(self, tag: str) -> dict[str, str]:
        """Each word that is not filler, by its folded form or its usual synonym's."""
        words = words_of(tag)
        keys = _all_folded(words)
        idle = self._filler | {""}
        return {
            self._usual.get(key, key): word
            for word, key, after in zip(words, keys, [*keys[1:], ""], strict=False)
            if key not in idle and not (key in self._records and after in idle | self._records)
        }


def _all_folded(words: Iterable[str]) -> list[str]:
    return ["".join(folded_words(word)) for word in words]


def _share_stems(first: str, second: str) -> bool:
    """
    >>> [_share_stems(*pair) for pair in (("mapping", "maps"), ("nurse", "nurseries"))]
    [True, False]
    """

    def stems(word: str) -> set[str]:
        for british, american in facts("tags")["spellings"].items():
            word = word.replace(british, american)
        cut = {word, *(word.removesuffix(ending) for ending in facts("tags")["endings"])}
        return {re.sub(r"(.)\1$", r"\1", stem) for stem in cut if len(stem) >= 3}

    ours, theirs = (_all_folded(side.split()) for side in (first, second))
    return len(ours) == len(theirs) and all(
        map(set.intersection, map(stems, ours), map(stems, theirs), strict=True)
    )


def _opposed(first: str, second: str) -> bool:
    """
    >>> _opposed("import", "export"), _opposed("employer", "employee"), _opposed("bike", "bicycle")
    (True, True, False)
    """
    known = facts("tags")
    for key, strip in (("prefixes", str.removeprefix), ("suffixes", str.removesuffix)):
        for affixes in known[f"opposite_{key}"]:
            ours, theirs = ({strip(word, affix) for affix in affixes} for word in (first, second))
            if "" not in affixes:
                ours, theirs = ours - {first}, theirs - {second}
            # "Employed" and "unemployment" are as opposed as if their endings agreed.
            if key == "prefixes" and first[:3] != second[:3]:
                ours, theirs = ({stem[:4] for stem in stems} for stems in (ours, theirs))
            if any(len(stem) >= 3 for stem in ours & theirs):
                return True
    return False


@cache
def _places() -> dict[tuple[str, ...], str]:
    """Each name of a country or region, and the place that it names."""
    import pycountry

    names = {name: name for name in facts("tags")["places"]}
    names |= {region.name.partition(" [")[0]: region.name for region in pycountry.subdivisions}
    for country in pycountry.countries:
        for key in ("name", "common_name", "official_name"):
            names[getattr(country, key, country.name).partition(",")[0]] = country.name
    return {folded_words(name): place for name, place in names.items()}
