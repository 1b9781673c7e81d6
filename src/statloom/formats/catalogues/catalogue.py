"""A portal's records about its datasets, in the one shape that every reader produces."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl

from statloom.errors import NotFound, choices_hint, listing

TEXT_FIELDS = ("id", "title", "description", "publisher", "portal", "url", "download", "licence")
LIST_FIELDS = ("tags", "categories")
# Marks a column that came with an inventory and has no role, kept for `--where`.
OTHER = "other:"


@dataclass(frozen=True)
class Reading:
    """What the user has said about how to read a catalogue."""

    language: str | None = None
    # For a role such as "categories", the inventory's column that holds it.
    columns: Mapping[str, str] = field(default_factory=dict)
    sheet: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class Catalogue:
    """One row for each dataset.

    `datasets` has the text fields (empty where unknown), the list fields, `published_id` (which
    differs from `id` only where a portal repeats one) and `extras` (see `ckan_field`). Tags are in
    lower case. Categories are as published.
    """

    datasets: pl.DataFrame
    format: str
    # Readable names of the categories that are codes.
    labels: Mapping[str, str] = field(default_factory=dict)
    # The field that a CKAN patch must set, and each category as that field spells it. With
    # "extras:KEY", the column `extras` holds each record's own, which a patch must repeat.
    ckan_field: str = "groups"
    ckan_names: Mapping[str, str] = field(default_factory=dict)
    understood: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def label(self, category: str) -> str:
        return self.labels.get(category, category)

    def uses(self, column: str) -> Mapping[str, int]:
        """How many datasets have each member of a list field, commonest first."""
        if column not in self._uses:
            counts = self.datasets[column].explode().drop_nulls().value_counts()
            self._uses[column] = dict(counts.sort("count", column, descending=[True, False]).rows())
        return self._uses[column]

    @cached_property
    def _uses(self) -> dict[str, dict[str, int]]:
        return {}

    def distinct(self, column: str) -> list[str]:
        return list(self.uses(column))

    def counts(self) -> dict[str, int]:
        lacking = {name: int((self.datasets[name].list.len() == 0).sum()) for name in LIST_FIELDS}
        return {
            "n_datasets": self.datasets.height,
            "n_categories": len(self.distinct("categories")),
            "n_tags": len(self.distinct("tags")),
            "n_uncategorised": lacking["categories"],
            "n_untagged": lacking["tags"],
            "n_portals": self.datasets["portal"].n_unique(),
        }

    def spellings(self, typed: str) -> list[str]:
        """The categories that a typed code or label means, whatever its case."""
        known = self.distinct("categories")
        if typed in known:
            return [typed]
        wanted = _loose(typed)
        return [each for each in known if wanted in (_loose(each), _loose(self.label(each)))]

    def in_category(self, typed: str) -> Catalogue:
        found = self.spellings(typed)
        if not found:
            hint = choices_hint(typed, map(self.label, self.distinct("categories")))
            raise NotFound(f"The catalogue has no category {typed!r}. {hint}")
        return replace(self, datasets=self.datasets.filter(has_any("categories", found)))

    def narrowed(self, where: Mapping[str, str], without: Mapping[str, str]) -> Catalogue:
        """The datasets that have every value in `where`, and none of those in `without`."""
        tests = [self._holds(*pair) for pair in where.items()]
        tests += [~self._holds(*pair) for pair in without.items()]
        return replace(self, datasets=self.datasets.filter(*tests)) if tests else self

    def _holds(self, typed: str, value: str) -> pl.Expr:
        names = [*TEXT_FIELDS, *(each for each in self.datasets.columns if each.startswith(OTHER))]
        columns = {name.removeprefix(OTHER).casefold(): name for name in reversed(names)}
        if typed.casefold() not in columns:
            hint = choices_hint(typed, sorted(columns))
            raise NotFound(f"The catalogue has no field {typed!r}. {hint}")
        column = columns[typed.casefold()]
        test = pl.col(column).str.to_lowercase() == value.lower()
        if not self.datasets.select(test.any()).item():
            known = listing(self.datasets[column].value_counts(sort=True)[column])
            raise NotFound(f"No dataset has {value!r} as its {typed}. The commonest are: {known}.")
        return test


def has_any(column: str, members: list[str]) -> pl.Expr:
    tests = [pl.col(column).list.contains(each) for each in members]
    return pl.any_horizontal(tests) if tests else pl.repeat(False, pl.len())


def plain_tag(tag: str) -> str:
    """A tag as catalogues store it.

    >>> plain_tag("  Air   Quality ")
    'air quality'
    """
    return " ".join(tag.lower().split())


def _loose(name: str) -> str:
    return plain_tag(name.replace("_", " "))
