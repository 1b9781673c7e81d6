"""Turn the options of a request into a job's arguments, none of which leaves the workspace."""

import os
import re
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from statloom.errors import BadOption, NotFound, choices_hint
from statloom.jobs.options import OptionSpec
from statloom.jobs.registry import JOBS, Entry
from statloom.web.layouts import layout
from statloom.web.uploads import HOUSING

# The server decides where a job works, and the other two would let a request run code here.
WITHHELD = ("workspace", "scheduler", "transformation")
FILE_NAME = re.compile(r"\w[\w .-]{0,100}")


def slug(command: str) -> str:
    return command.replace(" ", "-")


def find_job(name: str) -> Entry:
    entries = {slug(entry.command): entry for entry in JOBS}
    if slug(name) not in entries:
        raise NotFound(f"There is no job {name!r}. {choices_hint(name, entries)}")
    return entries[slug(name)]


def offered(entry: Entry) -> list[OptionSpec]:
    """The options that a request may give."""
    specs = entry.load().specs
    return [spec for spec in specs if spec.name not in WITHHELD and spec.role != "folder"]


def is_input(spec: OptionSpec) -> bool:
    return spec.role == "input" or (spec.role is None and spec.scalar is Path)


def inside(root: Path, name: str) -> Path:
    """The place in the workspace that a request names."""
    try:
        path = Path(os.path.realpath(root / name))
    except ValueError:
        raise BadOption(f"{name!r} is not a file's name.") from None
    if not path.is_relative_to(root) or name.lower().startswith(("~", "file:")):
        raise BadOption(f"{name!r} is outside the workspace. Upload the file instead.")
    return path


def arguments(
    entry: Entry, given: Mapping[str, Any], root: Path, outputs: Path | None
) -> dict[str, Any]:
    """Checked arguments that JSON can carry to a worker. Without `outputs`, nothing is written."""
    known = {spec.name: spec for spec in offered(entry)}
    for odd in given.keys() - known.keys():
        raise BadOption(f"{entry.command} has no option {odd!r} here. {choices_hint(odd, known)}")
    chosen: dict[str, Any] = {}
    for spec in entry.load().specs:
        value = given.get(spec.name)
        if spec.name == "workspace":
            chosen[spec.name] = str(root)
        elif outputs is None and spec.role in ("folder", "file", "input"):
            if value:
                raise BadOption(f"With {spec.flag}, start {entry.command} as a run.")
        elif outputs and spec.role == "folder":
            chosen[spec.name] = str(outputs)
        elif outputs and spec.role == "file":
            name = value or (layout(entry).output if spec.name == "out" or spec.required else None)
            chosen[spec.name] = name and str(outputs / _file_name(spec, name))
        elif value is not None or spec.required:
            chosen[spec.name] = _checked(spec, value, root)
    return {name: value for name, value in chosen.items() if value is not None}


def _file_name(spec: OptionSpec, name: Any) -> str:
    if (
        not isinstance(name, str)
        or not FILE_NAME.fullmatch(name)
        or name in ("report.html", "result.json")
    ):
        raise BadOption(f"{spec.flag} takes a plain name such as data.csv, but got {name!r}.")
    return name


def _checked(spec: OptionSpec, value: Any, root: Path) -> Any:
    value = spec.coerce(value)
    if spec.shape == "pairs":
        return value
    if spec.shape == "one":
        return _confined(spec, value, root)
    if spec.required and not value:
        raise BadOption(f"{spec.flag} is missing. {spec.help}")
    return [_confined(spec, item, root) for item in value]


def _confined(spec: OptionSpec, value: Any, root: Path) -> Any:
    if is_input(spec):
        if not isinstance(value, str | Path) or not str(value).strip():
            raise BadOption(f"{spec.flag} takes a name or a path in the workspace, not {value!r}.")
        path = inside(root, str(value))
        # What is not a file may be a cube's id or a portal's address.
        return str(path if path.exists() else value)
    if spec.scalar is object and not isinstance(value, str):
        raise BadOption(f"{spec.flag} takes text, but got {value!r}.")
    if isinstance(value, str) and HOUSING.match(value):
        # A study takes a file in place of a cube.
        return str(inside(root, value))
    if isinstance(value, str) and _leads_out(value):
        # Some options take either a name or a folder, as a sentence model's does.
        inside(root, value)
    return value


def _leads_out(text: str) -> bool:
    """Whether text is shaped like a path that starts elsewhere or climbs."""
    path = PureWindowsPath(text)
    has_root = bool(path.root) and len(path.parts) > 1
    return has_root or ".." in path.parts or text.startswith("~/")
