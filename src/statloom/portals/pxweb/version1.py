"""PxWeb 1: tables in a tree of folders."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import polars as pl

from statloom.cubes.cube import Metadata
from statloom.formats.components import Component
from statloom.formats.documents import malformed, plain
from statloom.portals.portal import Dataset
from statloom.portals.pxweb.tables import KIND, Json, PxWeb, Selection
from statloom.portals.replies import Refused, Reply

MAX_DEPTH = 12


class PxWeb1(PxWeb):
    """The address is a folder or a table, and a dataset's id is its path from there."""

    _format = "json-stat2"

    def answers(self) -> bool:
        start = self.client.peek(self.url)
        return bool(re.match(rb'\W*\[\s*\{\s*"(db)?id"|\W*\{.*"variables"\s*:', start, re.DOTALL))

    def _config(self) -> Reply:
        return self.client.get(f"{self.url}?config")

    def _address(self, path: str) -> str:
        return f"{self.url}/{quote(path)}".rstrip("/")

    def datasets(self, query: str | None = None) -> Iterator[Dataset]:
        return (each for each in self._walk("") if each.mentions(query))

    def _walk(self, path: str) -> Iterator[Dataset]:
        listed = self._get(self._address(path))
        self.client.progress(f"Listing {path}", 0, None)
        with malformed(f"The folder {self._address(path)}", KIND):
            if isinstance(listed, dict):
                yield self._table(path, listed["title"], listed)
                return
            entries = [(f"{path}/{e.get('id') or e['dbid']}".lstrip("/"), e) for e in listed]
        for inner, entry in entries:
            if entry.get("type") == "t":
                yield self._table(inner, entry.get("text"), entry)
            elif entry.get("type") != "h" and inner.count("/") < MAX_DEPTH:
                yield from self._walk(inner)

    def _table(self, path: str, title: object, record: Json) -> Dataset:
        name = re.sub(r"(?i)\.px$", "", self._address(path).rpartition("/")[2])
        return Dataset(
            path, name, Metadata(title=plain(title)), plain(record.get("updated")), record
        )

    def dataset(self, id: str) -> Dataset:
        described = self._get(self._address(id))
        with malformed(f"The table {self._address(id)}", KIND):
            return self._table(id, described["title"], described)

    def _variables(self, dataset: Dataset) -> list[Component]:
        described = dataset if "variables" in dataset.record else self.dataset(dataset.id)
        with malformed(f"The table {self._address(dataset.id)}", KIND):
            return [
                Component(
                    each["code"],
                    pl.Series(each["values"], dtype=pl.String),
                    each.get("text"),
                    "period" if each.get("time") else "area" if each.get("map") else None,
                    dict(zip(each["values"], each["valueTexts"], strict=True)),
                )
                for each in described.record["variables"]
            ]

    def _data(self, dataset: Dataset, selection: Selection, whole: Selection) -> Reply:
        query = [
            {"code": name, "selection": {"filter": "item", "values": codes}}
            for name, codes in selection.items()
        ]
        try:
            body = {"query": query, "response": {"format": self._format}}
            return self.client.post(self._address(dataset.id), json=body)
        except Refused as refusal:
            if refusal.reply.status not in (400, 404) or self._format == "json-stat":
                raise
        # Older servers know only the first version.
        self._format = "json-stat"
        return self._data(dataset, selection, whole)
