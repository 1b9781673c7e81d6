"""Open a session with whichever portal an address leads to."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from statloom.portals.directory import Location, candidates
from statloom.portals.http import Client
from statloom.portals.portal import Portal
from statloom.progress import Progress, silent

_CLASSES = {
    "file": "download.Download",
    "sparql": "sparql.cubes.SparqlPortal",
    "ckan": "ckan.Ckan",
    "socrata": "socrata.Socrata",
    "sdmx": "sdmx.Sdmx",
    "pxweb1": "pxweb.version1.PxWeb1",
    "pxweb2": "pxweb.version2.PxWeb2",
    "worldbank": "worldbank.WorldBank",
}


@contextmanager
def connect(
    address: str | Location,
    *,
    protocol: str | None = None,
    token: str | None = None,
    progress: Progress = silent,
) -> Iterator[Portal]:
    found = [(address, True)] if isinstance(address, Location) else candidates(address, protocol)
    for location, is_sure in found:
        module, _, name = _CLASSES[location.protocol].rpartition(".")
        kind: type[Portal] = getattr(import_module(f"statloom.portals.{module}"), name)
        header = location.settings.get("token_header", kind.token_header)
        with Client(location.url, token=token, token_header=header, progress=progress) as client:
            portal = kind(client, location)
            if is_sure or portal.answers():
                yield portal
                return
