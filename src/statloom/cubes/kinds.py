"""Judge what kind of number a slice holds, from its words and then its values.

The measure's name misleads: portals file life expectancy and medians under "Count". So the
unit and the members are heard first.

>>> judge(["Count", "Years"], [], whole=False, lowest=58).name
'QUANTILE'
>>> judge(["Count", ""], ["Median"], whole=True, lowest=2).name
'QUANTILE'
>>> judge(["Count", "Births"], ["Female"], whole=True, lowest=0).name
'COUNT'
"""

import re
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import lru_cache

from statloom.cubes.names import spaced
from statloom.knowledge import facts


class Kind(Enum):
    COUNT = "count"  # adds up over areas: people, tonnes, millions of euros
    RATE = "rate"
    MEAN = "mean"
    QUANTILE = "typical value"  # cannot be combined over areas: medians, prices, life expectancy
    RANK = "rank"
    BAND = "band of ranks"
    BOUND = "confidence limit"
    CATEGORY = "category"
    UNKNOWN = "number"


@lru_cache(maxsize=100_000)
def words(text: str) -> str:
    """Text as the knowledge files' patterns expect it.

    >>> words("GDP_perHead (£)")
    'gdp per head £'
    """
    return " ".join(re.findall(r"[^\W_]+|[%£€$]", spaced(text)))


def mentions(patterns: Sequence[str], *texts: str) -> bool:
    """Whether any of the texts has one of the patterns as whole words."""
    return any(_mentions(tuple(patterns), text) for text in texts if text)


def says(topic: str, *texts: str) -> bool:
    return any(topic in _topics(text) for text in texts)


@lru_cache(maxsize=100_000)
def _topics(text: str) -> frozenset[str]:
    vocabulary = facts("measures")["words"]
    return frozenset(topic for topic, patterns in vocabulary.items() if mentions(patterns, text))


@lru_cache(maxsize=200_000)
def _mentions(patterns: tuple[str, ...], text: str) -> bool:
    return bool(_whole_words(patterns).search(words(text)))


@lru_cache(maxsize=256)
def _whole_words(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(patterns)})(?!\S)")


@lru_cache(maxsize=100_000)
def subject_of(text: str) -> str:
    """A name without the words that say which statistic it is.

    >>> subject_of("Income_rate") == subject_of("income count"), subject_of("Lower Quartile")
    (True, '')
    """
    statistics = facts("measures")["statistics"]
    return " ".join(word for word in words(text).split() if word not in statistics)


def judge(
    measure_and_unit: Sequence[str],
    members: Iterable[str],
    whole: bool,
    lowest: float,
    title: str = "",
) -> Kind:
    """The kind of a numeric slice. `whole` says that all its values are whole numbers."""
    named = [*measure_and_unit, *members]
    if says("bound", *named):
        return Kind.BOUND
    for topic, kind in (("rank", Kind.RANK), ("band", Kind.BAND)):
        if says(topic, *measure_and_unit):
            return kind
    counted = says("count", *measure_and_unit) and whole and lowest >= 0
    for texts in (measure_and_unit, named):
        for text in texts:
            if stated := _stated_of_counted(text) if counted else _stated_kind(text):
                return stated
    if says("unit_rate", *measure_and_unit):
        return Kind.RATE
    if says("unit_level", *measure_and_unit):
        return Kind.QUANTILE
    if lowest >= 0 and says("amount", *measure_and_unit):
        return Kind.COUNT
    by_title = _stated_kind(title) or (Kind.QUANTILE if says("unit_level", title) else None)
    return Kind.COUNT if counted else by_title or Kind.UNKNOWN


def _stated_of_counted(text: str) -> Kind | None:
    """A count may be "Number of homes below the median", but not "Median age of people"."""
    spoken = words(text).split()
    if len(spoken) <= 3:
        return _stated_kind(text)
    return _stated_kind(" ".join(spoken[:2])) or (Kind.RATE if says("surely_rate", text) else None)


@lru_cache(maxsize=100_000)
def _stated_kind(text: str) -> Kind | None:
    for topic, kind in (("quantile", Kind.QUANTILE), ("mean", Kind.MEAN), ("rate", Kind.RATE)):
        if says(topic, text):
            return kind
    return None
