"""Give each component of a structured file its role in a cube.

The user's word comes first, then the file's own, then what a component's name suggests.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import polars as pl

from statloom.cubes.assembly import assemble
from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.names import dimension_name, slug
from statloom.cubes.period import Period
from statloom.cubes.period_labels import read_periods
from statloom.cubes.period_spellings import from_uri
from statloom.errors import NotFound, choices_hint
from statloom.formats import roles
from statloom.formats.source import ReadOptions
from statloom.knowledge import facts

_NAME_TESTS: dict[str, Callable[[str], bool]] = {
    "period": roles.is_period_name,
    "area": roles.is_area_name,
    "measure": roles.is_measure_name,
    "unit": roles.is_unit_name,
}


@dataclass(frozen=True, eq=False)
class Component:
    """One column of codes, a cell for each observation."""

    name: str
    cells: pl.Series
    title: str | None = None
    # The role that the file declares: area, period, measure, unit, or dimension for none.
    role: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    # Intervals that the file states outright.
    periods: Mapping[str, Period] = field(default_factory=dict)
    # An attribute describes observations but does not tell them apart. It is kept only in a role.
    attribute: bool = False

    @property
    def names(self) -> list[str]:
        return [self.name, self.title] if self.title else [self.name]

    def members(self) -> list[str]:
        return self.cells.unique(maintain_order=True).drop_nulls().to_list()

    def used_labels(self) -> dict[str, str]:
        return {code: self.labels[code] for code in self.members() if code in self.labels}


def build_cube(
    components: Sequence[Component],
    observed: pl.DataFrame,
    options: ReadOptions,
    *,
    kind: str,
    key: str = "",
    metadata: Metadata,
    notes: Iterable[str] = (),
) -> Cube:
    """The cube of `observed` (value, and perhaps category and flag), keyed by the components."""
    ignored = [_named(components, typed) for typed in options.ignore]
    kept = [each for each in components if each not in ignored]
    chosen = assign_roles(kept, options)
    columns = dict(chosen)
    if "period" in chosen:
        columns["period"] = by_telling_periods(chosen["period"])
    notes = list(notes)
    for each in kept:
        if not each.attribute and each not in chosen.values():
            columns[dimension_name(each.name, columns)] = each
            if each.role == "period" and "period" not in chosen:
                notes.append(f"{each.name!r} is kept as a dimension: its members are not dates.")
    understood = {
        role: f"{'attribute' if each.attribute else 'dimension'} {each.name!r}"
        for role, each in chosen.items()
    }
    cube = assemble(
        pl.DataFrame([each.cells.alias(name) for name, each in columns.items()] + [*observed]),
        id=key,
        metadata=metadata,
        labels={name: each.used_labels() for name, each in columns.items() if each.labels},
        periods=columns["period"].periods if "period" in columns else {},
        understood={"format": kind, **understood},
        notes=notes,
        year_start=options.year_start,
        context=" ".join(columns["period"].names) if "period" in columns else "",
    )
    return replace(cube, source_columns=tuple(each.name for each in components))


def by_telling_periods(time: Component) -> Component:
    """The component with its labels for cells, if its codes are mere numbers and they say more.

    Publishers give the school year 2019/2020 the code 2019, and week 11 the code 202011.
    """
    labels = time.used_labels()
    is_numbered = labels and all(code.isdecimal() for code in time.members())
    if not is_numbered or time.periods or len(set(labels.values())) < len(time.members()):
        return time
    coded, named = read_periods(labels), read_periods(labels.values())
    days = [[(p.start, p.end) for p in sorted(each.periods.values())] for each in (coded, named)]
    if named.unread or days[0] == days[1]:
        return time
    return replace(time, cells=time.cells.cast(pl.String).replace(labels), labels={})


def assign_roles(components: Sequence[Component], options: ReadOptions) -> dict[str, Component]:
    """The component that plays each of area, period, measure and unit, where one does."""
    typed = {role: getattr(options, f"{role}_column") for role in _NAME_TESTS}
    refused = {role for role, name in typed.items() if name and name.casefold() == "none"}
    chosen = {r: _named(components, name) for r, name in typed.items() if name and r not in refused}
    taken = {*chosen.values(), *(_named(components, name) for name in options.dimension)}
    keys_first = sorted(components, key=lambda each: each.attribute)
    for suits in (_is_declared, _is_named, _is_titled, _has_telling_members):
        for role, each in product(
            (role for role in _NAME_TESTS if role not in refused), keys_first
        ):
            free = role not in chosen and each not in taken and each.role != "dimension"
            if free and suits(each, role) and (role != "period" or _has_dates(each)):
                chosen[role] = each
                taken.add(each)
    return chosen


def _is_declared(component: Component, role: str) -> bool:
    return component.role == role


def _is_named(component: Component, role: str) -> bool:
    return _NAME_TESTS[role](component.name)


def _is_titled(component: Component, role: str) -> bool:
    return _NAME_TESTS[role](component.title or "")


def _has_telling_members(component: Component, role: str) -> bool:
    if role not in ("area", "period") or component.attribute:
        return False
    rules = facts("roles")[role]
    if set(slug(" ".join(component.names)).split("-")) & set(rules["not_with"]):
        return False
    members = component.members()
    if role == "area":
        shape = re.compile("|".join(rules["code_shapes"]))
        return sum(bool(shape.fullmatch(member)) for member in members) > len(members) / 2
    texts = {*members, *(component.labels.get(member, member) for member in members)}
    has_years = all(re.search(r"(1[89]|20)\d\d", text) for text in texts)
    return bool(texts) and has_years and not read_periods(texts).unread


def _has_dates(component: Component) -> bool:
    """Whether most members are periods, by their codes or by their labels."""
    members = component.members()
    codes = [code for code in members if code not in component.periods and not from_uri(code)]
    unread = read_periods(codes).unread
    labels = [component.labels.get(code, code) for code in unread]
    return len(read_periods(labels).unread) <= len(members) / 2


def _named(components: Sequence[Component], typed: str) -> Component:
    for each in components:
        if typed.strip().casefold() in (name.strip().casefold() for name in each.names):
            return each
    hint = choices_hint(typed, (each.name for each in components))
    raise NotFound(f"The file has no dimension {typed!r}. {hint}")


def with_multiplier(unit: Component | None, powers: pl.Series) -> Component:
    """The unit with each observation's multiplier, so that millions never pass for thousands."""
    unit = unit or Component(powers.name, powers.clear(len(powers)), role="unit", attribute=True)
    pairs = pl.DataFrame({"code": unit.cells, "power": powers}).cast(pl.String)
    seen = pairs.unique()
    scaled = [scaled_unit(code, power) for code, power in seen.iter_rows()]
    labels = {
        text: scaled_unit(unit.labels[code], power) or text
        for text, (code, power) in zip(scaled, seen.iter_rows(), strict=True)
        if text and code in unit.labels
    }
    seen = seen.with_columns(unit=pl.Series(scaled, dtype=pl.String))
    cells = pairs.join(seen, on=["code", "power"], nulls_equal=True, maintain_order="left")["unit"]
    return replace(unit, cells=cells, labels=labels)


def scaled_unit(unit: str | None, power: object) -> str | None:
    """A unit's name with its multiplier, given as a power of ten or in words.

    >>> scaled_unit("Persons", "3"), scaled_unit("Thousands of persons", 3), scaled_unit(None, 0)
    ('Persons (thousands)', 'Thousands of persons', None)
    """
    text = str(power).strip().lower().removesuffix(".0")
    if power is None or text in facts("sdmx")["unmultiplied"]:
        return unit
    is_number = text.removeprefix("-").isdecimal()
    word = facts("sdmx")["multipliers"].get(text, f"× 10^{text}" if is_number else text)
    if not unit:
        return word
    return unit if word.removesuffix("s") in unit.lower() else f"{unit} ({word})"
