"""A plain file at an address, and the downloading of the files that other protocols point to."""

import mimetypes
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from email.message import Message
from pathlib import Path
from urllib.parse import unquote, urlsplit

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.names import file_stem, slug
from statloom.errors import Unavailable, Unsuitable
from statloom.formats.source import ReadOptions, Skipped
from statloom.portals.addresses import without_secrets
from statloom.portals.http import Client
from statloom.portals.portal import Dataset, Order, Portal
from statloom.portals.replies import Incomplete, Reply, refuse_web_page

_SUFFIXES = {
    "text/turtle": ".ttl",
    "application/n-triples": ".nt",
    "application/ld+json": ".jsonld",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
}


class Download(Portal):
    # Asking for the version is the download itself, made on condition of a change.
    _path: Path
    _reply: Reply

    def answers(self) -> bool:
        return True

    def datasets(self, query: str | None = None) -> Iterator[Dataset]:
        raise Unsuitable(
            f"{without_secrets(self.url)} answers as none of the portals that Statloom knows. "
            "Give the address of the portal's API, and if need be its --protocol."
        )

    def dataset(self, id: str) -> Dataset:
        address = without_secrets(self.url)
        return Dataset(address, "", Metadata(source=address))

    def version(self, dataset: Dataset, order: Order, known: str | None) -> str | None:
        condition = "If-None-Match" if (known or "").endswith('"') else "If-Modified-Since"
        headers = {condition: known} if known else {}
        self._path = order.spool.folder / "download"
        self._reply = fetch_file(self.client, self.url, self._path, headers=headers)
        if self._reply.status == 304:
            return known
        stamp = self._reply.headers.get("ETag") or self._reply.headers.get("Last-Modified")
        return stamp if stamp and stamp.isascii() else None

    def fetch(self, dataset: Dataset, order: Order) -> Iterator[Cube | Skipped]:
        return read_download(self._path, self.url, self._reply, order.reading)


def fetch_file(
    client: Client,
    url: str,
    path: Path,
    params: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Reply:
    """Download a file, and refuse a web page or a broken-off table in its place."""
    reply = client.download(url, path, params, headers)
    if reply.status == 304:
        return reply
    with path.open("rb") as file:
        start = file.read(65_536)
        file.seek(max(0, path.stat().st_size - 65_536))
        end = file.read()
    refuse_web_page(start, reply.url)
    if reply.status == 202:
        raise Unavailable(f"{reply.url} is still preparing the file. Run the same command later.")
    if reply.has_timed_out or reply.is_capped:
        raise Incomplete(
            f"The SPARQL endpoint cut its answer to {reply.url[:200]} short, so it was not kept. "
            "Give the endpoint's address without a query, or narrow the query."
        )
    if not reply.has_known_length and _ends_within_a_row(start, end):
        raise Incomplete(
            f"The download from {reply.url} stops in the middle of a row, so it was not kept. "
            "Run the same command again."
        )
    return reply


def _ends_within_a_row(start: bytes, end: bytes) -> bool:
    """Packed and bracketed formats show their own damage. A table shows it by its last line."""
    is_table = b"\0" not in start and start.lstrip()[:1] not in (b"{", b"[", b"<")
    return is_table and not end.endswith((b"\n", b"\r", b";"))


def read_download(
    path: Path, url: str, reply: Reply, options: ReadOptions, suffix: str = ""
) -> Iterator[Cube | Skipped]:
    """The cubes of a downloaded file, with the ids that it would have had on disk."""
    from statloom.formats.dispatch import read_path

    named = path.with_name(f"{path.name}-named") / _file_name(url, reply, suffix)
    named.parent.mkdir(exist_ok=True)
    path.replace(named)
    address = without_secrets(url)
    for found in read_path(named, options):
        if isinstance(found, Skipped):
            yield Skipped(*(t.replace(str(named), address) for t in (found.path, found.reason)))
        elif reply.has_known_length:
            yield found
        else:
            doubt = "The server stated no length, so a download cut between rows would not show."
            yield replace(found, notes=(*found.notes, doubt))


def _file_name(url: str, reply: Reply, suffix: str) -> str:
    """A safe name, from the first of the address, the header and the redirect to give a format."""
    header = Message()
    header["Content-Disposition"] = reply.headers.get("Content-Disposition", "")
    asked, final = (unquote(urlsplit(each).path).rstrip("/") for each in (url, reply.url))
    names = [re.split(r"[/\\]", each)[-1] for each in (asked, header.get_filename() or "", final)]
    for name in names:
        if (stem := file_stem(name)) != name and name:
            return (slug(stem) or "download") + name[len(stem) :].lower()[-20:]
    media = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    suffix = suffix or _SUFFIXES.get(media) or mimetypes.guess_extension(media) or ""
    known = file_stem(f"a{suffix}") == "a" and suffix
    path = re.sub(r"(?i)(/(download|export|data|file))+$", "", asked)
    return (slug(names[1] or path.rpartition("/")[2]) or "download") + (known or ".csv")
