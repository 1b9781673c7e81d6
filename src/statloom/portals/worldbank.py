"""The World Bank's indicators API, which reports its errors with status 200."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import polars as pl

from statloom.cubes.assembly import assemble
from statloom.cubes.cube import Cube, Metadata
from statloom.errors import NotFound, Unavailable, Unsuitable
from statloom.formats.documents import malformed, plain
from statloom.formats.roles import stated_unit
from statloom.portals.portal import Dataset, Order, Portal
from statloom.portals.replies import Refused, check_count
from statloom.portals.spool import Spool

PAGE = 20_000
_KIND = "World Bank JSON"
# gapfill is not among them, since it passes earlier values off as later ones.
_PASSED_ON = ("date", "source", "mrv", "frequency")

Json = Mapping[str, Any]


class WorldBank(Portal):
    def answers(self) -> bool:
        start = self.client.peek(f"{self.url}/indicator", {"format": "json", "per_page": 1})
        return bool(re.match(rb'\W*\[\s*\{\s*"page"', start))

    def datasets(self, query: str | None = None) -> Iterator[Dataset]:
        found = map(_described, self._rows(f"{self.url}/indicator", {}, None))
        return (each for each in found if each.mentions(query))

    def dataset(self, id: str) -> Dataset:
        try:
            _, rows = json.loads(self._page(f"{self.url}/indicator/{id}", {}))
        except NotFound, Refused:
            # The request for data will say whether the indicator is really unknown.
            rows = []
        return _described(rows[0]) if rows and "name" in rows[0] else Dataset(id, id, Metadata())

    def version(self, dataset: Dataset, order: Order, known: str | None) -> str | None:
        header, _ = json.loads(self._page(self._data_url(dataset), self._asked | {"per_page": 1}))
        return plain(header.get("lastupdated"))

    def fetch(self, dataset: Dataset, order: Order) -> Iterator[Cube]:
        rows = list(self._rows(self._data_url(dataset), self._asked, order.spool))
        if not rows:
            raise Unsuitable(f"The World Bank has no data for {dataset.id} in that selection.")
        with malformed(f"The answer for {dataset.id}", _KIND):
            # Some series have no three-letter code beside their own, which may itself be one.
            areas = [
                row.get("countryiso3code") or row["country"]["id"] or row["country"]["value"]
                for row in rows
            ]
            titles = [row["indicator"]["value"] for row in rows]
            names = {area: row["country"]["value"] for area, row in zip(areas, rows, strict=True)}
            units = {title: stated_unit(title) for title in set(titles)}
            frame = pl.DataFrame(
                {
                    "area": areas,
                    "period": [row["date"] for row in rows],
                    "measure": titles,
                    "unit": [r.get("unit") or units[t] for r, t in zip(rows, titles, strict=True)],
                    "value": [None if r["value"] is None else float(r["value"]) for r in rows],
                    "flag": [row.get("obs_status") or None for row in rows],
                },
                schema_overrides={"unit": pl.String, "flag": pl.String, "value": pl.Float64},
            )
        cells = frame.select("area", "period", "measure").n_unique()
        check_count(cells, len(rows), f"distinct rows of {dataset.id}")
        metadata = Metadata(title=plain(titles[0]), dataset=dataset.id)
        understood = {"format": "World Bank API"}
        yield assemble(frame, metadata=metadata, labels={"area": names}, understood=understood)

    @property
    def _asked(self) -> dict[str, Any]:
        return {k: v for k, v in self.location.parameters.items() if k in _PASSED_ON}

    def _data_url(self, dataset: Dataset) -> str:
        return f"{self.url}/country/{self.location.part or 'all'}/indicator/{dataset.id}"

    def _rows(self, url: str, asked: Json, spool: Spool | None) -> Iterator[Json]:
        received, page = 0, 1
        while True:
            fetch = partial(self._page, url, {**asked, "per_page": PAGE, "page": page})
            header, rows = json.loads(spool.kept(page, fetch) if spool else fetch())
            received += len(rows)
            self.client.progress("Fetching from the World Bank", received, header["total"])
            yield from rows
            if not rows or received >= header["total"]:
                check_count(received, header["total"], "rows")
                return
            page += 1

    def _page(self, url: str, asked: Json) -> bytes:
        """The paging header and the rows, once it is sure that they are no error."""
        reply = self.client.get(url, {**asked, "format": "json"})
        with malformed(f"The answer from {reply.url}", _KIND):
            header, *rest = reply.json()
            for message in header.get("message") or []:
                failure = NotFound if str(message.get("id")) in ("120", "175") else Unavailable
                raise failure(
                    f"The World Bank refused {url}: {plain(message.get('key'))} "
                    f"({plain(message.get('value'))}). Check the indicator's code with "
                    "`statloom portal search worldbank WORDS`."
                )
            rows = [dict(row) for row in rest[0] or []]
            return json.dumps([header | {"total": int(header["total"] or 0)}, rows]).encode()


def _described(record: Json) -> Dataset:
    code = str(record.get("id"))
    metadata = Metadata(
        title=plain(record.get("name")), description=plain(record.get("sourceNote"))
    )
    return Dataset(code, code, metadata)
