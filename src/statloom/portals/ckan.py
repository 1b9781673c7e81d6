"""CKAN portals: a dataset is a set of files, or of tables in the DataStore."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.names import file_stem, slug
from statloom.errors import Cancelled, StatloomError, Unavailable, Unsuitable
from statloom.formats.documents import malformed, plain
from statloom.formats.source import Skipped
from statloom.portals.download import fetch_file, read_download
from statloom.portals.http import Client
from statloom.portals.pace import RateLimited
from statloom.portals.portal import Dataset, Missed, Order, Portal
from statloom.portals.records import records_cube
from statloom.portals.replies import Incomplete, check_count

PAGE = 1000
DATASTORE_PAGE = 32_000
# Where one table comes in several formats, the earliest of these is read.
_FORMATS = (
    *("csv", "tsv", "parquet", "json-stat", "px", "ttl", "nt", "rdf"),
    *("xlsx", "xls", "ods", "zip", "gz", "json", "xml"),
)

Json = Mapping[str, Any]


def api_root(url: str) -> str:
    """The address of the actions, from any address on the portal.

    >>> api_root("https://open.canada.ca/data/api/3/action/package_search?q=x")
    'https://open.canada.ca/data/api/3/action'
    """
    site = re.sub(r"(/api(/3|/action).*|/dataset(/.*)?|/api)?/?([?#].*)?$", "", url, count=1)
    return f"{site}/api/3/action"


def action(client: Client, root: str, name: str, **parameters: Any) -> Any:
    reply = client.get(f"{root}/{name}", parameters)
    with malformed(f"The answer from {reply.url}", "CKAN JSON"):
        answer = reply.json()
        if not answer["success"]:
            raise Unavailable(f"{reply.url} reports an error: {str(answer.get('error'))[:200]}.")
        return answer["result"]


def packages(
    client: Client, root: str, query: str | None = None, limit: int | None = None
) -> Iterator[dict[str, Any]]:
    """The portal's records. Sites clamp the page size silently, so paging goes by what came."""
    seen: set[str] = set()
    start = 0
    while True:
        rows = min(PAGE, limit or PAGE)
        found = action(
            client,
            root,
            "package_search",
            q=query or "*:*",
            sort="name asc",
            start=start,
            rows=rows,
        )
        with malformed(f"The answer from {root}", "CKAN JSON"):
            total, start = int(found["count"]), start + len(found["results"])
            keyed = {each.get("id") or each["name"]: each for each in found["results"]}
        fresh = [each for key, each in keyed.items() if key not in seen]
        client.progress("Listing datasets", min(start, total), total)
        yield from fresh if limit is None else fresh[: limit - len(seen)]
        seen.update(keyed)
        if limit is not None and len(seen) >= limit:
            return
        if not fresh or start >= total:
            check_count(len(seen), total, "datasets")
            return


class Ckan(Portal):
    @property
    def _root(self) -> str:
        return api_root(self.url)

    def answers(self) -> bool:
        start = self.client.peek(f"{self._root}/package_search", {"rows": 0})
        return bool(re.search(rb'"success"\s*:', start))

    def datasets(self, query: str | None = None) -> Iterator[Dataset]:
        query = query or self.location.parameters.get("q")
        return map(self._described, packages(self.client, self._root, query))

    def search(self, query: str | None, limit: int) -> list[Dataset]:
        return [self._described(each) for each in packages(self.client, self._root, query, limit)]

    def dataset(self, id: str) -> Dataset:
        if id == self.location.part:
            # The link names a resource, and not the dataset that holds it.
            with malformed(f"The record of {id}", "CKAN JSON"):
                id = action(self.client, self._root, "resource_show", id=id)["package_id"]
        return self._described(action(self.client, self._root, "package_show", id=id))

    def _described(self, package: Json) -> Dataset:
        with malformed(f"A record from {self._root}", "CKAN JSON"):
            name = str(package.get("name") or package["id"])
            metadata = Metadata(
                title=_words(package, "title"),
                description=_words(package, "notes") or _words(package, "description"),
                publisher=_words(package.get("organization") or {}, "title"),
                licence=plain(package.get("license_title") or package.get("license_id")),
            )
            return Dataset(name, name, metadata, plain(package.get("metadata_modified")), package)

    def version(self, dataset: Dataset, order: Order, known: str | None) -> str | None:
        resources = self._resources(dataset)
        # A file on another site, or rows in the DataStore, can change without a new date.
        if dataset.modified is None or any(each.get("url_type") != "upload" for each in resources):
            return None
        return " ".join([dataset.modified, *(str(r.get("last_modified")) for r in resources)])

    def _resources(self, dataset: Dataset) -> list[Json]:
        with malformed(f"The record of {dataset.id}", "CKAN JSON"):
            listed = dataset.record.get("resources") or []
            wanted = [each for each in listed if self.location.part in (None, each.get("id"))]
            readable = [each for each in wanted if _format(each) or each.get("datastore_active")]
            best: dict[str, str] = {}
            for each in sorted(readable, key=lambda each: (*_FORMATS, "").index(_format(each))):
                best.setdefault(_name(each), _format(each))
            return [each for each in readable if best[_name(each)] == _format(each)]

    def fetch(self, dataset: Dataset, order: Order) -> Iterator[Cube | Skipped]:
        resources = self._resources(dataset)
        if not resources:
            raise Unsuitable(f"{dataset.id} has no file in a format that Statloom reads.")
        names = [_name(each) for each in resources]
        for number, (resource, name) in enumerate(zip(resources, names, strict=True), start=1):
            key = name if names.count(name) == 1 else f"{name}-{resource.get('id', number)!s:.8}"
            key = key if len(resources) > 1 or self.location.part else ""
            try:
                found = list(self._read(resource, number, order))
            except StatloomError as error:
                if len(resources) == 1 or isinstance(error, Cancelled | RateLimited):
                    raise
                kind = Missed if isinstance(error, Unavailable) else Skipped
                found = [kind(f"{dataset.id}/{name}", str(error))]
            several = sum(isinstance(each, Cube) for each in found) > 1
            for each in found:
                if isinstance(each, Cube):
                    title = ": ".join(
                        filter(None, [dataset.metadata.title, key and _words(resource, "name")])
                    )
                    metadata = replace(
                        each.metadata, title=(several and each.metadata.title) or title or None
                    )
                    each = replace(
                        each, id=slug(f"{key} {each.id if several else ''}"), metadata=metadata
                    )
                yield each

    def _read(self, resource: Json, number: int, order: Order) -> Iterator[Cube | Skipped]:
        in_store = resource.get("datastore_active")
        if in_store and (resource.get("url_type") == "datastore" or not resource.get("url")):
            yield records_cube(self._rows(resource["id"]), order.reading)
            return
        url = urljoin(f"{self.url}/", str(resource.get("url") or ""))
        path = order.spool.folder / f"resource-{number}"
        reply = fetch_file(self.client, url, path)
        size = str(resource.get("size"))
        if (
            resource.get("url_type") == "upload"
            and size.isdecimal()
            and path.stat().st_size < int(size)
        ):
            raise Incomplete(
                f"The portal gives {reply.url} {int(size):,} bytes, but sent "
                f"{path.stat().st_size:,}, so it was not kept. Run the same command again."
            )
        yield from read_download(path, url, reply, order.reading, f".{_format(resource)}")

    def _rows(self, resource: str) -> Iterator[list[Json]]:
        offset = 0
        while True:
            page = action(
                self.client,
                self._root,
                "datastore_search",
                resource_id=resource,
                limit=DATASTORE_PAGE,
                offset=offset,
                sort="_id",
            )
            with malformed(f"The answer from {self._root}", "CKAN JSON"):
                rows, total = page["records"], int(page["total"])
                yield [{k: v for k, v in row.items() if k != "_id"} for row in rows]
            offset += len(rows)
            self.client.progress("Fetching rows", offset, total)
            # A site may be set to estimate the size of a large table.
            if not page.get("total_was_estimated") and (not rows or offset >= total):
                check_count(offset, total, "rows")
                return
            if not rows:
                return


def _words(record: Json, name: str) -> str | None:
    given = record.get(name) or record.get(f"{name}_translated")
    if isinstance(given, dict):
        given = given.get("en") or next(iter(given.values()), None)
    return plain(given)


def _name(resource: Json) -> str:
    name = slug(file_stem(_words(resource, "name") or "")) or slug(str(resource.get("id")))
    return re.sub(rf"-({'|'.join(_FORMATS)}|excel)$", "", name)


def _format(resource: Json) -> str:
    stated = str(resource.get("format") or "").lower().strip(". ")
    ending = str(resource.get("url") or "").partition("?")[0].rpartition(".")[2].lower()
    return next((each for each in (stated, ending) if each in _FORMATS), "")
