"""Socrata portals: the discovery API lists datasets, and SODA pages through their rows."""

import json
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from statloom.cubes.cube import Cube, Metadata
from statloom.formats.documents import malformed, plain
from statloom.portals.http import Client
from statloom.portals.portal import Dataset, Order, Portal
from statloom.portals.records import records_cube
from statloom.portals.replies import Incomplete, Refused, check_count

TOKEN_HEADER = "X-App-Token"
PAGE = 1000
ROWS_PAGE = 50_000
_KIND = "Socrata JSON"


def records(
    client: Client, url: str, query: str | None = None, limit: int | None = None
) -> Iterator[dict[str, Any]]:
    """The catalogue's records. Offsets stop at 10,000, so paging scrolls by id."""
    parts = urlsplit(url)
    catalogue = f"{parts.scheme}://{parts.netloc}/api/catalog/v1"
    given = dict(parse_qsl(parts.query))
    asked = {k: v for k, v in given.items() if k not in ("offset", "limit", "order")}
    if not (parts.hostname or "").endswith(".socrata.com") or not parts.netloc.startswith("api."):
        asked.setdefault("domains", parts.hostname or "")
    asked |= {"only": "dataset"} | ({"q": query} if query else {})
    seen: set[str] = set()
    last, total = "", None
    while True:
        reply = client.get(
            catalogue, asked | {"limit": min(PAGE, limit or PAGE), "scroll_id": last}
        )
        with malformed(f"The answer from {catalogue}", _KIND):
            answer = reply.json()
            total = int(answer["resultSetSize"]) if total is None else total
            keyed = {each["resource"]["id"]: each for each in answer["results"]}
        fresh = [each for key, each in keyed.items() if key not in seen]
        yield from fresh if limit is None else fresh[: limit - len(seen)]
        seen.update(keyed)
        client.progress("Listing datasets", min(len(seen), total), total)
        if limit is not None and len(seen) >= limit:
            return
        if not fresh or len(seen) >= total:
            check_count(len(seen), total, "datasets")
            return
        last = list(keyed)[-1]


class Socrata(Portal):
    token_header = TOKEN_HEADER

    def answers(self) -> bool:
        parts = urlsplit(self.url)
        start = self.client.peek(
            f"{self.url}/api/catalog/v1", {"domains": parts.hostname, "limit": 1}
        )
        return b'"resultSetSize"' in start

    def datasets(self, query: str | None = None, limit: int | None = None) -> Iterator[Dataset]:
        domains = self.location.parameters.get("domains")
        url = f"{self.url}?domains={domains}" if domains else self.url
        for record in records(self.client, url, query, limit):
            own = record["resource"]
            licence = (record.get("metadata") or {}).get("license")
            yield _described(own["id"], own, licence, own.get("data_updated_at"))

    def search(self, query: str | None, limit: int) -> list[Dataset]:
        return list(self.datasets(query, limit))

    def dataset(self, id: str) -> Dataset:
        try:
            view = self.client.get(f"{self.url}/api/views/{id}.json").json()
        except Refused as refusal:
            if refusal.reply.status not in (403, 404):
                raise
            # The rows may be open where their description is not.
            view = {}
        with malformed(f"The description of {id}", _KIND):
            licence = (view.get("license") or {}).get("name")
            return _described(id, view, licence, view.get("rowsUpdatedAt"))

    def fetch(self, dataset: Dataset, order: Order) -> Iterator[Cube]:
        yield records_cube(self._pages(dataset, order), order.reading)

    def _pages(self, dataset: Dataset, order: Order) -> Iterator[list[Mapping[str, Any]]]:
        url = f"{self.url}/resource/{dataset.id}.json"
        asked = {
            k: v
            for k, v in self.location.parameters.items()
            if k not in ("$limit", "$offset", "domains")
        }
        total = None if "$select" in asked or "$group" in asked else self._count(url, asked)
        # Unless the order leaves no ties, pages may overlap.
        asked["$order"] = ",".join(filter(None, [asked.get("$order"), asked.get("$group", ":id")]))
        offset, previous = 0, b""
        while total is None or offset < total:
            page = asked | {"$limit": str(ROWS_PAGE), "$offset": str(offset)}
            content = order.spool.kept((total, page), partial(self._rows, url, page))
            if not (rows := json.loads(content)):
                break
            if content == previous and total is None:
                raise Incomplete(f"{url} sends the same page again and again, so none was kept.")
            offset, previous = offset + len(rows), content
            self.client.progress(f"Fetching {dataset.id}", offset, total)
            yield rows
        if total is not None:
            check_count(offset, total, f"rows in {dataset.id}")

    def _count(self, url: str, asked: Mapping[str, str]) -> int | None:
        unordered = {name: value for name, value in asked.items() if name != "$order"}
        rows = json.loads(self._rows(url, unordered | {"$select": "count(*)"}))
        cells = [str(cell) for row in rows for cell in row.values()]
        return int(cells[0]) if len(cells) == 1 and cells[0].isdecimal() else None

    def _rows(self, url: str, parameters: Mapping[str, str]) -> bytes:
        reply = self.client.get(url, parameters)
        with malformed(f"The answer from {url}", _KIND):
            rows = reply.json()
            if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
                raise ValueError(f"it is no list of rows ({str(rows)[:100]})")
        return reply.content


def _described(id: str, record: Mapping[str, Any], licence: object, modified: object) -> Dataset:
    metadata = Metadata(
        title=plain(record.get("name")),
        description=plain(record.get("description")),
        publisher=plain(record.get("attribution")),
        licence=plain(licence),
    )
    return Dataset(id, id, metadata, plain(modified))
