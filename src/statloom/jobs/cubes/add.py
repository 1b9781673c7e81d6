"""Bring statistics into the workspace from files, folders, frames and portals."""

import os
import re
from dataclasses import dataclass, fields
from functools import partial
from pathlib import Path
from typing import Any

from statloom.cubes.names import slug
from statloom.errors import BadOption, NotFound, Unreadable, listing
from statloom.formats.source import Skipped
from statloom.jobs.cubes.adding import Adding, fingerprint
from statloom.jobs.cubes.corrections import Corrections, as_stored, merged, read_options
from statloom.jobs.cubes.keeping import Keeper, Kept
from statloom.jobs.cubes.outcome import AddResult
from statloom.jobs.job import job
from statloom.jobs.options import argument, option, workspace_option
from statloom.jobs.portal.options import PortalOptions
from statloom.portals.addresses import without_secrets
from statloom.portals.directory import is_short_name
from statloom.progress import Progress, silent
from statloom.workspace.records import CubeRecord
from statloom.workspace.store import Workspace


@dataclass(frozen=True)
class AddOptions(PortalOptions, Corrections):
    sources: tuple[Any, ...] = argument(
        "Files, folders, links, portals' short names, or data frames.", role="input"
    )
    id: str | None = option(None, help="The cube's id; else it comes from the file's name.")
    replace: bool = option(False, help="Replace a different cube that has the same id.")
    workspace: Path | None = workspace_option()


@job(AddOptions)
def add_cubes(options: AddOptions) -> AddResult:
    """Add statistics to the workspace, and say what was understood.

    Adding a file again changes nothing, unless new options correct how it was read.
    """
    from statloom.formats.dispatch import sources_in

    named = [each for each in options.sources if isinstance(each, str | os.PathLike)]
    frames = [each for each in options.sources if not isinstance(each, str | os.PathLike)]
    addresses = [str(each) for each in named if _is_remote(str(each))]
    paths = [Path(each) for each in named if str(each) not in addresses]
    _check(options, remote=bool(addresses))
    sources = [(source, path.is_dir()) for path in paths for source in sources_in(path)]
    total = len(sources) + len(frames) + len(addresses)
    if not total:
        raise NotFound(f"There are no files in {listing(paths)}.")
    if options.id and total > 1:
        raise BadOption(f"--id names one cube, but there are {total} sources. Add them in turn.")

    workspace = Workspace.open(options.workspace, create=True)
    workspace.sweep()
    keeper = Keeper(workspace, options.replace, options.id is not None)
    adding = Adding(keeper, options.progress, options.given(), options.id)
    steps = [(str(s.paths[0]), partial(adding.source, s, in_folder)) for s, in_folder in sources]
    steps += [("The data frame", partial(adding.frame, frame)) for frame in frames]
    steps += [(without_secrets(a), partial(_harvest, adding, a, options)) for a in addresses]
    for done, (name, step) in enumerate(steps):
        options.progress("Adding cubes", done, total)
        adding.attempt(name, step, alone=total == 1)
    options.progress("Adding cubes", total, total)
    if adding.skipped and not keeper.kept and not options.for_:
        reasons = (f"{each.path}: {each.reason}" for each in adding.skipped[:5])
        raise Unreadable(f"Nothing was added. {' '.join(reasons)}")
    return AddResult(tuple(keeper.kept), tuple(adding.skipped))


def read_again(
    record: CubeRecord, workspace: Workspace, progress: Progress = silent, **corrections: Any
) -> AddResult:
    """Read a cube's file as it is now, with its earlier corrections and these."""
    from statloom.formats.dispatch import sources_among

    origin = record.origin
    if origin.kind != "file":
        raise BadOption(f"{record.id} did not come from a file. Add it again with --replace.")
    paths = [Path(path) for path in origin.details["paths"]]
    if gone := [path for path in paths if not path.is_file()]:
        raise NotFound(f"{gone[0]}, the source of {record.id}, is no longer there.")
    if not corrections and fingerprint(paths) == origin.fingerprint:
        return AddResult((Kept(record, "unchanged"),))
    companions = tuple(Path(p) for p in origin.details["companions"] if Path(p).is_file())
    keeper = Keeper(workspace, replacing=True, id_is_chosen=True)
    adding = Adding(keeper, progress, merged(origin.options, as_stored(corrections)))
    adding.again(sources_among(paths, companions=companions)[0], record)
    if not keeper.kept:
        why = adding.skipped[0].reason if adding.skipped else "Add the file again with --replace."
        raise Unreadable(f"{origin.location} no longer gives the cube {record.id}. {why}")
    new = keeper.kept[0].record
    same = (new.content_hash, new.metadata) == (record.content_hash, record.metadata)
    return AddResult((Kept(new, "unchanged" if same else "updated"),))


def _check(options: AddOptions, remote: bool) -> None:
    if not options.sources or "" in (each for each in options.sources if isinstance(each, str)):
        raise BadOption("Give a file, a folder or a link to add.")
    if options.id is not None and not slug(options.id):
        raise BadOption(f"--id {options.id!r} has no letters or digits. Choose another.")
    if options.metadata and not options.metadata.exists():
        raise NotFound(f"--metadata {options.metadata} does not exist. Check the path.")
    for declared in fields(PortalOptions):
        if declared.metadata and getattr(options, declared.name) and not remote:
            flag = declared.name.rstrip("_")
            raise BadOption(f"--{flag} is for portals, and no link or portal's name was given.")


def _is_remote(source: str) -> bool:
    # Two letters at least, so that a Windows drive is not taken for a portal.
    named = re.match(r"[A-Za-z][\w.+-]+:", source) is not None or is_short_name(source)
    return named and not Path(source).exists()


def _harvest(adding: Adding, address: str, options: AddOptions) -> None:
    from statloom.jobs.portal.harvest import harvest

    workspace = adding.keeper.workspace
    with workspace.scratch() as scratch:
        reading = read_options(adding.given, scratch, options.progress)
        for found in harvest(address, options, workspace, reading):
            if isinstance(found, Skipped):
                adding.skipped.append(found)
            else:
                adding.keeper.keep(*found)
