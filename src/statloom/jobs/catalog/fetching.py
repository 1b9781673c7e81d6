"""Fetch a whole catalogue from a portal, through the client that `statloom add` uses."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode, urljoin, urlsplit

from statloom.errors import TooLarge, Unsuitable
from statloom.formats.catalogues.catalogue import Catalogue, Reading
from statloom.formats.catalogues.ckan import read_ckan
from statloom.formats.catalogues.dcat import DcatPages
from statloom.formats.catalogues.reading import is_rdf, read_catalogue, read_json
from statloom.formats.documents import malformed
from statloom.formats.tables import read_bytes
from statloom.portals import ckan, socrata
from statloom.portals.addresses import without_secrets
from statloom.portals.connect import connect
from statloom.portals.directory import Location
from statloom.portals.http import Client
from statloom.portals.replies import Incomplete, check_count
from statloom.progress import Progress

MOST_PAGES = 50_000


def fetch_catalogue(
    address: str, reading: Reading, scratch: Path, token: str | None, progress: Progress
) -> Catalogue:
    name = without_secrets(address)
    with connect(address, token=token, progress=progress) as portal:
        client, location = portal.client, portal.location
        if location.protocol == "ckan":
            root = ckan.api_root(location.url)
            records = list(ckan.packages(client, root, location.parameters.get("q")))
            site = without_secrets(root).removesuffix("/api/3/action")
            with malformed(name, "CKAN JSON"):
                return read_ckan(records, name, reading, site)
        if location.protocol == "socrata":
            url = f"{location.url}?{urlencode(dict(location.parameters))}"
            return read_json(list(socrata.records(client, url)), name, reading)
        if location.protocol == "file":
            return _download(client, location, name, reading, scratch)
    raise Unsuitable(
        f"{name} is a {location.protocol} service, which keeps no tags or categories. Look into "
        "it with `statloom portal search`."
    )


def _download(
    client: Client, location: Location, name: str, reading: Reading, scratch: Path
) -> Catalogue:
    suffixes = "".join(Path(urlsplit(location.url).path).suffixes[-2:])
    path = scratch / f"catalogue{suffixes if suffixes.replace('.', '').isalnum() else ''}"
    reply = client.download(location.url, path)
    if not is_rdf(path, name):
        catalogue = read_catalogue(path, reading, name)
        return replace(catalogue, notes=tuple(n.replace(path.name, name) for n in catalogue.notes))
    pages, seen = DcatPages(), {reply.url}
    pages.add(read_bytes(path), path.name, reply.url)
    while pages.next_page:
        url, before = urljoin(reply.url, pages.next_page), len(pages.datasets)
        if url in seen:
            raise Incomplete(f"The pages of {name} lead in a circle, so none were kept.")
        if len(seen) > MOST_PAGES:
            raise TooLarge(f"{name} has more than {MOST_PAGES:,} pages, which is the limit.")
        seen.add(url)
        client.progress("Listing datasets", before, pages.stated_total)
        reply = client.download(url, path)
        if not is_rdf(path, reply.url):
            raise Incomplete(f"{reply.url} is not a page of DCAT, so none were kept.")
        pages.add(read_bytes(path), path.name, reply.url)
        if len(pages.datasets) == before and pages.next_page:
            raise Incomplete(f"{reply.url} adds no dataset but promises more, so none were kept.")
    if pages.stated_total and len(pages.datasets) < pages.stated_total:
        check_count(len(pages.datasets), pages.stated_total, "datasets")
    return pages.catalogue(name, reading)
