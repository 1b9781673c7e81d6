"""Fetch one dataset unless the workspace has it as it stands, and record where it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from statloom.cubes.cube import Cube
from statloom.cubes.names import slug
from statloom.errors import BadOption, Unreadable
from statloom.formats.dispatch import corrected
from statloom.formats.source import ReadOptions, Skipped
from statloom.portals.addresses import is_secret, without_secrets
from statloom.portals.directory import Location, with_settings
from statloom.portals.portal import Dataset, Missed, Order, Portal
from statloom.portals.replies import Miscounted
from statloom.portals.spool import Spool, digest
from statloom.workspace.records import CubeRecord, Origin
from statloom.workspace.store import Workspace

Found = tuple[Cube, Origin] | Skipped


def harvests(workspace: Workspace) -> Spool:
    spool = Spool(workspace.root / "harvests")
    spool.sweep()
    return spool


@dataclass(frozen=True)
class Request:
    """All that is needed to ask for a dataset again, and no secret."""

    protocol: str
    url: str
    name: str
    dataset: str
    part: str | None
    parameters: Mapping[str, str]
    where: Mapping[str, str]

    @classmethod
    def of(cls, location: Location, dataset: Dataset, where: Mapping[str, str]) -> Request:
        parameters = {k: v for k, v in location.parameters.items() if not is_secret(k)}
        url = without_secrets(location.url)
        return cls(
            location.protocol,
            url,
            location.name,
            dataset.id,
            location.part,
            parameters,
            dict(where),
        )

    @property
    def location(self) -> Location:
        return with_settings(
            Location(self.protocol, self.url, self.name, self.dataset, self.part, self.parameters)
        )

    def held(self, records: Sequence[CubeRecord]) -> list[CubeRecord]:
        own = asdict(self)
        return [each for each in records if each.origin.details.get("request") == own]


def known_version(held: Sequence[CubeRecord], given: Mapping[str, Any]) -> str | None:
    """The edition that the workspace has of a dataset, if it has all of it, read in this way."""
    origins = [each.origin for each in held]
    if origins and all(o.options == given and o.details["n_cubes"] == len(held) for o in origins):
        versions = {each.details["version"] for each in origins}
        return versions.pop() if len(versions) == 1 else None
    return None


def fetch(
    portal: Portal,
    dataset: Dataset,
    request: Request,
    spool: Spool,
    reading: ReadOptions,
    given: Mapping[str, Any],
    known: str | None,
) -> list[Found] | None:
    """The dataset's cubes, or None if the portal says that the `known` edition still stands."""
    if request.where and not portal.selects:
        raise BadOption(
            "This portal sends whole datasets, so --where cannot narrow them. Leave it out, and "
            "choose the slice when you run a study."
        )
    # Corrections are applied once, below, after the portal's own description.
    bare = replace(reading, period=None, unit=None, title=None, publisher=None, licence=None)
    order = Order(bare, spool.within(asdict(request)), request.where)
    version = portal.version(dataset, order, known)
    if version is not None and version == known:
        order.spool.clear()
        return None
    try:
        # Parts kept from another edition must not be mixed with this one's.
        results = list(portal.fetch(dataset, replace(order, spool=order.spool.within(version))))
    except Miscounted, Unreadable:
        order.spool.clear()
        raise
    order.spool.clear()
    cubes = [each for each in results if isinstance(each, Cube)]
    details = {
        "request": asdict(request),
        "version": None if any(isinstance(each, Missed) for each in results) else version,
        "n_cubes": len(cubes),
    }
    found: list[Found] = [each for each in results if isinstance(each, Skipped)]
    for cube in cubes:
        key = cube.id if len(cubes) > 1 or request.protocol == "ckan" else ""
        id = cube.id if request.protocol == "file" else slug(f"{request.name} {dataset.name} {key}")
        cube = corrected(_credited(replace(cube, id=id), portal, dataset), reading, dataset.name)
        narrowing = (request.part, request.parameters, request.where)
        place = " ".join(filter(None, [dataset.id, key, digest(narrowing)[:8] * any(narrowing)]))
        origin = Origin("portal", request.url, place, options=given, details=details | {"key": key})
        found.append((cube, origin))
    return found


def _credited(cube: Cube, portal: Portal, dataset: Dataset) -> Cube:
    """The cube's own description, then the portal's for what it lacks."""
    settings, url = portal.location.settings, without_secrets(portal.url)
    layers = [
        {"source": url, "dataset": dataset.name and f"{portal.location.name}:{dataset.id}"},
        asdict(dataset.metadata),
        asdict(cube.metadata),
        {"publisher": settings.get("publisher")},
    ]
    known = {name: text for layer in layers for name, text in layer.items() if text}
    return replace(cube, metadata=replace(cube.metadata, **known))
