"""Make a cube of SDMX observations, whichever kind of message brought them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.period import Period
from statloom.errors import Unreadable
from statloom.formats.components import Component, build_cube, with_multiplier
from statloom.formats.observed import joined_flags, observed_values
from statloom.formats.source import ReadOptions
from statloom.knowledge import facts

VALUE = "OBS_VALUE"
TIME = "TIME_PERIOD"
_REPORTING_PERIOD = re.compile(r"(\d{4})-([ASTQM])(\d\d?)")
_MONTHS = {"A": 12, "S": 6, "T": 4, "Q": 3, "M": 1}


@dataclass(frozen=True)
class Definition:
    """What is known of a dataset's components, by their ids."""

    # None where no structure says which components are dimensions.
    dimensions: Sequence[str] | None = None
    measures: Sequence[str] = (VALUE,)
    time: str | None = None
    titles: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    # The intervals of the time dimension's members, where the message states them.
    periods: Mapping[str, Period] = field(default_factory=dict)
    metadata: Metadata = field(default_factory=Metadata)


def matching(meaning: str, names: Iterable[str]) -> list[str]:
    """The components that knowledge/sdmx.toml gives this meaning, best first."""
    names = list(names)
    patterns = facts("sdmx")[meaning]
    found = (n for pattern in patterns for n in names if re.fullmatch(pattern, n, re.IGNORECASE))
    return list(dict.fromkeys(found))


def kept_attributes(names: Iterable[str]) -> list[str]:
    """The attributes that bear on what a value means."""
    names = list(names)
    meanings = ("unit", "multiplier", "flags", "year_start")
    return [name for meaning in meanings for name in matching(meaning, names)]


def likely_dimensions(names: Sequence[str]) -> list[str]:
    """The components that are not known to be attributes."""
    meanings = ("attributes", "multiplier", "flags", "year_start")
    described = {name for meaning in meanings for name in matching(meaning, names)}
    return [name for name in names if name not in described]


def declared_roles(dimensions: Sequence[str], time: str | None) -> dict[str, str]:
    """The role of each dimension that has a standard one."""
    roles = {
        name: role for role in ("area", "period", "unit") for name in matching(role, dimensions)[:1]
    }
    return roles | ({time: "period"} if time else {})


def sdmx_cube(
    frame: pl.DataFrame,
    definition: Definition,
    options: ReadOptions,
    *,
    kind: str = "SDMX",
    key: str = "",
    notes: Sequence[str] = (),
) -> Cube:
    """The cube of a frame with a text column for each component."""
    frame = frame.with_columns(pl.col(pl.String).replace("", None))
    measures = [name for name in definition.measures if name in frame.columns]
    if frame.is_empty():
        raise Unreadable("The SDMX message holds no observations. Ask for a wider selection.")
    if not measures:
        raise Unreadable(
            f"The SDMX message has no {VALUE}. Ask for its data and not only its keys or, if it "
            "has other measures, put its structure file beside it."
        )
    frame = _without_partial_keys(frame, measures, definition)
    present = [n for n in frame.columns if n not in measures and frame[n].count()]
    if definition.dimensions is None:
        dimensions = likely_dimensions(present)
    else:
        dimensions = [name for name in definition.dimensions if name in present]
    attributes = [name for name in present if name not in dimensions]
    components = []
    if len(measures) > 1 or measures[0].upper() != VALUE:
        frame = frame.unpivot(measures, index=present, variable_name="\0", value_name="\1")
        titles = {name: definition.titles.get(name, name) for name in measures}
        components.append(Component("measure", frame["\0"], role="measure", labels=titles))
        measures = ["\1"]
    roles = declared_roles(dimensions, definition.time)
    units = (matching("unit", dimensions) or matching("unit", attributes))[:1]
    times = [name for name in roles if roles[name] == "period"]
    for time, start in zip(times, matching("year_start", attributes), strict=False):
        frame = frame.with_columns(_in_reporting_years(frame[time], frame[start]))
    for name in dict.fromkeys([*dimensions, *units]):
        role = "unit" if name in units else roles.get(name)
        title, labels = definition.titles.get(name), definition.labels.get(name, {})
        periods = definition.periods if name == definition.time else {}
        components.append(
            Component(name, frame[name], title, role, labels, periods, name in attributes)
        )
    for name in matching("multiplier", attributes)[:1]:
        unit = next((each for each in components if each.role == "unit"), None)
        components = [each for each in components if each is not unit]
        components.append(with_multiplier(unit, frame[name]))
    metadata = definition.metadata
    if "TITLE" in attributes and frame["TITLE"].n_unique() == 1:
        metadata = replace(metadata, title=metadata.title or frame["TITLE"][0])
    observed = observed_values(frame[measures[0]], _flags(frame, attributes))
    return build_cube(
        components, observed, options, kind=kind, key=key, metadata=metadata, notes=notes
    )


def has_partial_key(measures: Sequence[str]) -> pl.Expr:
    """SDMX-CSV may give the attributes of a series or a group on a row of their own."""
    is_timeless = pl.col(TIME).cast(pl.String).fill_null("~").is_in(["~", ""])
    return is_timeless & pl.all_horizontal(pl.col(measures).is_null())


def _without_partial_keys(
    frame: pl.DataFrame, measures: list[str], definition: Definition
) -> pl.DataFrame:
    if TIME not in frame.columns or (partial := frame.filter(has_partial_key(measures))).is_empty():
        return frame
    groups = [
        {name: cell for name, cell in row.items() if cell not in (None, "~")}
        for row in partial.unique(maintain_order=True).iter_rows(named=True)
    ]
    dimensions = definition.dimensions or likely_dimensions(frame.columns)
    return with_group_attributes(frame.filter(~has_partial_key(measures)), groups, dimensions)


def _in_reporting_years(times: pl.Series, starts: pl.Series) -> pl.Series:
    """Periods such as 2020-Q1 count from the day on which the reporter's year starts."""
    pairs = pl.concat_str(times, starts.cast(pl.String), separator="\0")
    keys = pl.select(pairs).to_series()
    intervals = {}
    for key in keys.drop_nulls().unique():
        code, _, start = key.partition("\0")
        period, day = _REPORTING_PERIOD.fullmatch(code), re.match(r"-*(\d\d)-(\d\d)", start)
        if period and day and day.groups() != ("01", "01"):
            length = _MONTHS[period[2]]
            first = int(period[1]) * 12 + int(day[1]) - 1 + (int(period[3]) - 1) * length
            intervals[key] = f"{first // 12}-{first % 12 + 1:02}-{day[2]}/P{length}M"
    stated = keys.replace_strict(intervals, default=None, return_dtype=pl.String)
    return stated.fill_null(times).alias(times.name)


def _flags(frame: pl.DataFrame, attributes: list[str]) -> pl.Series | None:
    normal = facts("sdmx")["normal"]
    flags = [
        frame[name].cast(pl.String).str.strip_chars().replace(normal.get(name.upper(), ""), None)
        for name in matching("flags", attributes)
    ]
    return joined_flags(flags)


def with_group_attributes(
    frame: pl.DataFrame, groups: Sequence[dict[str, str]], dimensions: Sequence[str]
) -> pl.DataFrame:
    """Hand attributes down from the groups of observations that carry them."""
    by_shape: dict[tuple[tuple[str, ...], str], list[dict[str, str]]] = {}
    wanted = set(kept_attributes({name for group in groups for name in group} - set(dimensions)))
    for group in groups:
        keys = tuple(name for name in dimensions if name in group and name in frame.columns)
        for name in wanted & group.keys():
            by_shape.setdefault((keys, name), []).append(group)
    for (keys, name), members in sorted(by_shape.items(), key=lambda item: -len(item[0][0])):
        given = pl.from_dicts(members, schema=dict.fromkeys((*keys, name), pl.String))
        if keys:
            known = frame.select(keys).cast(pl.String)
            handed = known.join(given.unique(keys), keys, "left", maintain_order="left")[name]
        else:
            handed = given[name].new_from_index(0, frame.height)
        own = frame[name].cast(pl.String).fill_null(handed) if name in frame.columns else handed
        frame = frame.with_columns(own)
    return frame
