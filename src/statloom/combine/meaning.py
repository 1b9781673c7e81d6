"""What a slice stands for: its kind, its name in words, and whether it is a total."""

import re
from dataclasses import dataclass
from functools import lru_cache, partial

from statloom.cubes.kinds import Kind, judge, mentions, says, subject_of, words
from statloom.cubes.members import is_total
from statloom.knowledge import facts
from statloom.workspace.summaries import Slice, Summary

Members = tuple[str | None, ...]


@dataclass(frozen=True)
class Meaning:
    kind: Kind
    # The labels of its members, without totals; then the measure and the unit.
    members: tuple[str, ...]
    measure: str
    unit: str
    n_totals: int
    # Equal for slices that are different statistics of one thing, such as its count and its rate.
    subject: tuple[str, ...]
    # Equal for slices that are parts or statistics of one indicator.
    indicator: tuple[str, ...]

    @property
    def texts(self) -> tuple[str, ...]:
        return (*self.members, self.measure, self.unit)

    def describe(self, with_statistic: bool = True) -> str:
        members, measure = ", ".join(self.members), self.measure
        if words(measure) == "value" or f" {words(measure)} " in f" {words(members)} ":
            return members
        if subject_of(measure):
            return f"{members}, {measure}" if members else measure
        if not with_statistic or not measure:
            return members
        return f"{members} ({measure.lower()})" if members else measure.lower()


def meaning_of(summary: Summary, each: Slice) -> Meaning:
    return _meaning(summary, each.members, each.whole, each.negative, each.categorical)


def rank_reading(summary: Summary, each: Slice) -> str | None:
    """Which way a rank runs."""
    meaning = meaning_of(summary, each)
    if meaning.kind not in (Kind.RANK, Kind.BAND):
        return None
    about = (summary.id, summary.title, *meaning.texts)
    known = (rank for rank in facts("measures")["ranks"] if mentions(rank["about"], *about))
    unknown = "a higher rank is further from first place; see the source for which end is first"
    return next((rank["reading"] for rank in known), unknown)


@lru_cache(maxsize=100_000)
def totals_parts(summary: Summary, column: str, member: str | None) -> bool:
    """Whether a member stands for all the others: `All`, `T`, `Total dwellings`."""
    label = summary.label(column, member)
    # T is also an industry, and tonnes: where it has a name, that decides.
    return is_total(label) or (len(member or "") > 1 and is_total(member))


@lru_cache(maxsize=200_000)
def _meaning(
    summary: Summary, members: Members, whole: bool, negative: bool, categorical: bool
) -> Meaning:
    *dimensions, (_, measure), (_, unit) = (
        (column, summary.label(column, member))
        for column, member in zip(summary.columns, members, strict=True)
    )
    # A column's own header, where it is in words, says it more briefly than its description.
    if len(re.findall(r"[a-z]{3,}", members[-2] or "")) >= 2:
        measure = members[-2] or ""
    parts = [
        (column, label)
        for (column, label), member in zip(dimensions, members, strict=False)
        if label and not (totals_parts(summary, column, member) and _says_only_total(label))
    ]
    named = tuple(text if _speaks(text) else f"{words(column)} {text}" for column, text in parts)
    is_limit = any(_is_limit(column, label) for column, label in parts)
    stated = ["confidence limit"] if is_limit else [label for _, label in parts]
    title = "" if subject_of(measure) else summary.title
    kind = judge([measure, unit], stated, whole, -1 if negative else 0, title)
    indicators = [label for column, label in parts if says("indicator_dimension", column)]
    return Meaning(
        kind=Kind.CATEGORY if categorical else kind,
        members=named,
        measure=measure.replace("_", " "),
        unit=unit,
        n_totals=sum(
            map(partial(totals_parts, summary), summary.columns[:-2], members, strict=False)
        ),
        subject=(*(subject_of(label) or label for _, label in parts), subject_of(measure)),
        indicator=(*indicators, subject_of(measure)),
    )


def _is_limit(column: str, label: str) -> bool:
    return says("bound", column) and bool(re.search(r"\b(low|upp|high)", words(label)))


@lru_cache(maxsize=100_000)
def _speaks(label: str) -> bool:
    """Whether a member can be understood without its dimension's name, unlike "5" or "Yes"."""
    has_word = re.search(r"[^\W\d_][a-z]{2}|^[A-Z]{4}$", label)
    return bool(has_word and subject_of(label)) and words(label) not in ("yes", "true", "false")


def _says_only_total(label: str) -> bool:
    """`All` and `All ages` add nothing to a name, but `Total dwellings` does."""
    return not words(label).startswith("total ")
