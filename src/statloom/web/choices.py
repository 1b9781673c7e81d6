"""Offer only what exists: the workspace's cubes, a cube's members and a table's columns."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from statloom.advice.names import CLASSIFIERS
from statloom.cubes.members import is_total
from statloom.errors import NotFound, StatloomError
from statloom.formats.tables import read_table, scan_table
from statloom.jobs.match import response_choices
from statloom.jobs.options import describe
from statloom.jobs.reading import ReadingOptions
from statloom.jobs.registry import Entry
from statloom.web.arguments import inside
from statloom.web.forms import Form, make_form
from statloom.web.site import Site
from statloom.workspace.catalogues import Catalogues

PREVIEW_ROWS = 12
# Above this, only the top of a tidy file is read for its preview.
LARGE_BYTES = 5_000_000
COLUMN_OPTIONS = (
    *("target", "ignore", "include", "exposure", "group", "time", "one_row_per", "area"),
    *("compare", "value", "series", "keep_gaps"),
)
USUAL = ("mean", "median", "ratio", "rate", "percent")
CUBE_OPTIONS = {"cube", "cubes", "exclude", "include", "only", "for_"}
ROLE_OPTIONS = ("area_column", "period_column", "measure_column", "unit_column")


@dataclass(frozen=True)
class Preview:
    head: pl.DataFrame
    n_rows: int | None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Pinned:
    """One slice of a cube as a job's options, and what could be chosen instead."""

    options: dict[str, Any]
    choices: dict[str, dict[str, str]]


def cube_titles(site: Site) -> dict[str, str]:
    """Each cube's title by its id, in alphabetical order. A shared title gains the id."""
    titles = {record.id: record.title for record in site.workspace.records()}
    uses = Counter(titles.values())
    named = {id: title if uses[title] == 1 else f"{title} ({id})" for id, title in titles.items()}
    return dict(sorted(named.items(), key=lambda item: item[1].casefold()))


def pin_slice(site: Site, cube: str, given: Mapping[str, Any], with_period: bool = True) -> Pinned:
    """Settle each choice in turn: as given where that exists, else on the likeliest."""
    wanted = dict(pair.partition("=")[::2] for pair in given.get("where", ()))
    options: dict[str, Any] = {"level": None, "period": None, "where": {}}
    offered: dict[str, dict[str, str]] = {}
    while True:
        found = response_choices(site.root, cube, **options)
        open_names = [
            name
            for name, choices in found.items()
            if choices and name not in offered and (with_period or name != "period")
        ]
        if not open_names:
            return Pinned({name: value for name, value in options.items() if value}, offered)
        name = open_names[0]
        offered[name] = choices = dict(found[name])
        typed, settled = (
            (given, options) if name in ("level", "period") else (wanted, options["where"])
        )
        usual = [v for v, label in choices.items() if is_total(label) or label.lower() in USUAL]
        settled[name] = typed[name] if typed.get(name) in choices else [*usual, *choices][0]


def reading_of(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a job's options that say how its table is read."""
    return {spec.name: options.get(spec.name) for spec in describe(ReadingOptions)}


def preview(site: Site, table: str, options: Mapping[str, Any]) -> Preview:
    path = inside(site.root, table)
    if not path.is_file():
        raise NotFound(f"There is no file {table!r} in the workspace. Upload it again.")
    return _preview(path, path.stat().st_mtime_ns, **reading_of(options))


@lru_cache(maxsize=32)
def _preview(path: Path, _version: int, sheet: str | None, **reading: Any) -> Preview:
    if path.stat().st_size > LARGE_BYTES and (scan := scan_table(path, **reading)):
        return Preview(scan.head.head(PREVIEW_ROWS), None)
    table = read_table(path, sheet=sheet, **reading)
    # A copy, so that the cache does not keep the whole table alive.
    head = pl.DataFrame(table.frame.head(PREVIEW_ROWS).to_dict(as_series=False), strict=False)
    return Preview(head, table.frame.height, tuple(table.notes))


def job_form(site: Site, entry: Entry, values: Mapping[str, Any]) -> Form:
    """A job's form, with lists to choose from wherever the workspace can supply them."""
    specs = {spec.name: spec for spec in entry.load().specs}
    choices: dict[str, Mapping[str, str]] = {}
    table = values.get("table") or (entry.command == "forecast" and values.get("source"))
    if isinstance(table, str):
        # The job itself will say what is wrong with a table that cannot be read.
        with suppress(StatloomError):
            columns = preview(site, table, values).head.columns
            named = {name: name for name in columns}
            choices = dict.fromkeys(COLUMN_OPTIONS, named)
    elif specs.keys() & CUBE_OPTIONS and "table" not in specs:
        choices = dict.fromkeys(CUBE_OPTIONS, cube_titles(site))
    if "exclude" in specs:
        choices["exclude"] = cube_titles(site)
    if entry.command.startswith("catalog") and entry.command != "catalog add":
        chosen = values.get("name") or values.get("source")
        choices = _catalogue_choices(site, chosen if "category" in specs else None)
    if entry.command == "advise":
        choices["model"] = {name: text.removeprefix("the ") for name, text in CLASSIFIERS.items()}
    if entry.command == "correct" and values.get("cube") in choices["cube"]:
        named = {name: name for name in site.workspace.record(values["cube"]).source_columns}
        choices |= dict.fromkeys(("value_column", "dimension", "ignore"), named)
        choices |= dict.fromkeys(ROLE_OPTIONS, named and named | {"none": "There is none"})
    form = make_form(entry, values, choices)
    if entry.command == "predict" and (maker := site.maker(values.get("model_dir", ""))):
        needed = "period" if maker.command in ("study", "demo") else "table"
        return replace(form, layout=replace(form.layout, main=(needed,)))
    return form


def _catalogue_choices(site: Site, chosen: object) -> dict[str, Mapping[str, str]]:
    store = Catalogues(site.workspace)
    choices: dict[str, Mapping[str, str]] = {"name": {name: name for name in store.names()}}
    if isinstance(chosen, str):
        with suppress(StatloomError):
            catalogue = store.load(chosen)
            categories = sorted(catalogue.distinct("categories"), key=catalogue.label)
            choices["category"] = {each: catalogue.label(each) for each in categories}
    return choices
