"""`study.toml`: a study's choices, seed and inputs, from which it runs again to the same result."""

import tomllib
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from statloom.combine.library import Library
from statloom.errors import Conflict, NotFound, Unreadable, choices_hint, listing
from statloom.files import check_format
from statloom.jobs.options import describe
from statloom.jobs.study.options import StudyOptions
from statloom.workspace.areas import lookup_hashes
from statloom.workspace.store import Workspace

FORMAT_VERSION = 1
# These say where and how fast a study runs, not what it is.
NOT_RECORDED = ("workspace", "out", "jobs", "use_current")


def choices_of(options: StudyOptions) -> dict[str, Any]:
    given = {spec.name: getattr(options, spec.name) for spec in describe(StudyOptions)}
    return {k: v for k, v in given.items() if k not in NOT_RECORDED and v not in (None, (), {})}


def study_toml(options: StudyOptions, library: Library) -> str:
    used = {lookup.id for lookup in library.geography.lookups}
    return tomli_w.dumps(
        {
            "format_version": FORMAT_VERSION,
            "statloom": version("statloom"),
            "study": choices_of(options),
            "cubes": {summary.id: summary.record.content_hash for summary in library.summaries},
            "lookups": {k: v for k, v in lookup_hashes(library.workspace).items() if k in used},
        }
    )


def open_study(options: StudyOptions) -> tuple[StudyOptions, Library]:
    """The options and cubes that the user means, whether by flags or by a study file."""
    if not options.cube.lower().endswith(".toml"):
        return options, Library(Workspace.open(options.workspace))
    document = _read(Path(options.cube))
    known = [spec.name for spec in describe(StudyOptions)]
    for name in document["study"].keys() - known:
        raise Unreadable(f"{options.cube} has no option {name!r}. {choices_hint(name, known)}")
    # What is given beside the file wins over it.
    recorded = {
        name: value
        for name, value in document["study"].items()
        if name == "cube" or name not in (*NOT_RECORDED, *options.named)
    }
    path, options = options.cube, replace(options, **recorded)
    workspace = Workspace.open(options.workspace)
    if options.use_current or "cubes" not in document:
        return options, Library(workspace)
    cubes, lookups = document["cubes"], document.get("lookups", {})
    now = {record.id: record.content_hash for record in workspace.records()}
    if changed := _changed(cubes, now) + _changed(lookups, lookup_hashes(workspace)):
        raise Conflict(
            f"The data behind {path} is not in this workspace as it was: {listing(changed)}. Add "
            "the original files, or use --use-current to run it on today's data."
        )
    return options, Library(workspace, cubes, lookups)


def _read(path: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        raise NotFound(f"The study file {path} does not exist. Check the path.") from None
    except ValueError as error:
        raise Unreadable(f"{path} is not valid TOML: {error}. Correct that line.") from None
    check_format(document, FORMAT_VERSION, str(path))
    tables = [document.get("study"), document.get("cubes", {}), document.get("lookups", {})]
    if not all(isinstance(table, dict) for table in tables) or "cube" not in document["study"]:
        raise Unreadable(f"{path} needs a [study] table that names a cube.")
    return document


def _changed(recorded: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [
        f"{id} ({'changed' if id in now else 'missing'})"
        for id, digest in recorded.items()
        if now.get(id) != digest
    ]
