"""Fetch again the cubes whose sources have changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.errors import BadOption, Cancelled, StatloomError, Unavailable, listing
from statloom.files import to_json
from statloom.formats.source import Skipped
from statloom.jobs.job import job
from statloom.jobs.options import Options, argument, option, workspace_option
from statloom.jobs.portal.options import token_option
from statloom.jobs.result import Result
from statloom.portals.directory import site_of
from statloom.progress import tracked
from statloom.workspace.records import CubeRecord
from statloom.workspace.store import Workspace

if TYPE_CHECKING:
    import polars as pl

    from statloom.portals.portal import Portal


@dataclass(frozen=True)
class RefreshOptions(Options):
    cubes: tuple[str, ...] = argument("The cubes to check; all of them if not given.", default=())
    force: bool = option(False, help="Fetch even what the portal says has not changed.")
    token: str | None = token_option()
    workspace: Path | None = workspace_option()


@dataclass(frozen=True)
class Refreshed:
    id: str
    # updated, unchanged or failed
    status: str
    n_observations: int
    reason: str | None = None


@dataclass(frozen=True, repr=False)
class RefreshResult(Result):
    cubes: tuple[Refreshed, ...]

    def _with(self, status: str) -> list[Refreshed]:
        return [each for each in self.cubes if each.status == status]

    def summary(self) -> str:
        if not self.cubes:
            return "No cube in the workspace came from a portal or a file."
        updated = [each.id for each in self._with("updated")]
        parts = [f"Updated {listing(updated)}." if updated else "Nothing was updated."]
        if unchanged := self._with("unchanged"):
            parts.append(f"Already up to date: {len(unchanged):,}.")
        if failed := self._with("failed"):
            parts.append(f"Could not be checked, and kept as they were: {len(failed):,}.")
        return " ".join(parts)

    def remarks(self) -> Sequence[str]:
        return [f"{each.id}: {each.reason}" for each in self._with("failed")]

    def overview(self) -> pl.DataFrame | None:
        import polars as pl

        rows = [(c.id, c.status, c.n_observations) for c in self.cubes if c.status != "unchanged"]
        return (
            pl.DataFrame(rows, ["cube", "status", "observations"], orient="row") if rows else None
        )

    def to_dict(self) -> dict[str, Any]:
        return {"cubes": [vars(each) for each in self.cubes]}


@job(RefreshOptions)
def refresh(options: RefreshOptions) -> RefreshResult:
    """Check each cube against its portal or file, and take in what has changed.

    A cube whose source cannot be had, or arrives incomplete, stays as it was.
    """
    workspace = Workspace.open(options.workspace)
    workspace.sweep()
    records = [workspace.record(id) for id in dict.fromkeys(options.cubes)] or workspace.records()
    by_portal: dict[str, list[CubeRecord]] = defaultdict(list)
    outcomes = []
    for record in records:
        if record.origin.kind == "portal":
            request = record.origin.details["request"] | {"dataset": None, "where": None}
            by_portal[to_json(request)].append(record)
    hosts = {str(site_of(own[0].origin.location)) for own in by_portal.values()}
    if options.token and len(hosts) > 1:
        raise BadOption(
            f"--token belongs to one portal, but these cubes come from {listing(sorted(hosts))}. "
            "Name the cubes of that portal."
        )
    for record in tracked(records, "Checking files", options.progress):
        if record.origin.kind == "file":
            outcomes.append(_from_file(record, workspace, options))
        elif record.origin.kind != "portal" and options.cubes:
            outcomes.append(_failed(record, "It came from a data frame. Add it again instead."))
    for own in by_portal.values():
        outcomes += _from_portal(own, workspace, options)
    if outcomes and all(each.status == "failed" for each in outcomes):
        raise Unavailable(f"Nothing could be refreshed. {outcomes[0].id}: {outcomes[0].reason}")
    return RefreshResult(tuple(sorted(outcomes, key=lambda each: each.id)))


def _failed(record: CubeRecord, cause: object) -> Refreshed:
    if isinstance(cause, Cancelled):
        raise cause
    return Refreshed(record.id, "failed", record.n_observations, str(cause))


def _unchanged(record: CubeRecord) -> Refreshed:
    return Refreshed(record.id, "unchanged", record.n_observations)


def _from_file(record: CubeRecord, workspace: Workspace, options: RefreshOptions) -> Refreshed:
    from statloom.jobs.cubes.add import read_again

    try:
        kept = read_again(record, workspace, options.progress).kept[0]
    except StatloomError as error:
        return _failed(record, error)
    return Refreshed(record.id, kept.status, kept.record.n_observations)


def _from_portal(
    records: list[CubeRecord], workspace: Workspace, options: RefreshOptions
) -> list[Refreshed]:
    """The cubes of one portal, in one session so that its limit on requests holds."""
    from statloom.jobs.portal.fetching import Request
    from statloom.portals.connect import connect
    from statloom.portals.pace import RateLimited

    by_dataset: dict[str, list[CubeRecord]] = defaultdict(list)
    for record in records:
        by_dataset[to_json([record.origin.details["request"], record.origin.options])].append(
            record
        )
    outcomes: list[Refreshed] = []
    location = Request(**records[0].origin.details["request"]).location
    stopped = None
    with connect(location, token=options.token, progress=options.progress) as portal:
        for own in tracked(by_dataset.values(), f"Checking {location.name}", options.progress):
            try:
                if stopped:
                    raise stopped
                outcomes += list(_from_dataset(portal, own, workspace, options))
            except StatloomError as error:
                stopped = error if isinstance(error, RateLimited) else None
                outcomes += [_failed(record, error) for record in own]
    return outcomes


def _from_dataset(
    portal: Portal, records: list[CubeRecord], workspace: Workspace, options: RefreshOptions
) -> Iterator[Refreshed]:
    from statloom.jobs.cubes.corrections import read_options
    from statloom.jobs.cubes.keeping import Keeper
    from statloom.jobs.portal.fetching import Request, fetch, harvests

    request, given = Request(**records[0].origin.details["request"]), records[0].origin.options
    versions = {each.origin.details["version"] for each in records}
    known = versions.pop() if len(versions) == 1 and not options.force else None
    spool = harvests(workspace).within("refresh", vars(request))
    with spool.claimed(options.progress), workspace.scratch() as scratch:
        reading = read_options(given, scratch, options.progress)
        dataset = portal.dataset(request.dataset)
        found = fetch(portal, dataset, request, spool, reading, given, known)
        spool.clear()
        if found is None:
            yield from map(_unchanged, records)
            return
        fresh = {each[1].key: each for each in found if not isinstance(each, Skipped)}
        reasons = [each.reason for each in found if isinstance(each, Skipped)]
        # Whoever holds all of a dataset's cubes wants those that it gains. These go in first, so
        # that an interrupted refresh still sees an old edition.
        held = {each.origin.key for each in request.held(workspace.records())}
        if len(held) >= min(each.origin.details["n_cubes"] for each in records):
            keeper = Keeper(workspace)
            for key in sorted(fresh.keys() - held):
                keeper.keep(*fresh[key])
            yield from (
                Refreshed(k.record.id, "updated", k.record.n_observations)
                for k in keeper.kept
                if k.status != "unchanged"
            )
        for record in records:
            if record.origin.key not in fresh:
                yield _failed(record, (reasons or ["The portal no longer has it."])[0])
                continue
            cube, origin = fresh[record.origin.key]
            keeper = Keeper(workspace, replacing=True, id_is_chosen=True)
            keeper.keep(replace(cube, id=record.id), origin)
            new = keeper.kept[0].record
            same = (new.content_hash, new.metadata) == (record.content_hash, record.metadata)
            yield Refreshed(record.id, "unchanged" if same else "updated", new.n_observations)
