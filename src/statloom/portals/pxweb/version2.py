"""PxWeb 2: tables listed by id, and described in JSON-stat."""

from collections.abc import Iterator
from urllib.parse import quote, urlencode

from statloom.cubes.cube import Metadata
from statloom.formats import json_stat
from statloom.formats.components import Component
from statloom.formats.documents import malformed, plain
from statloom.portals.portal import Dataset
from statloom.portals.pxweb.tables import KIND, Json, PxWeb, Selection
from statloom.portals.replies import Reply, check_count

LONGEST_QUERY = 1800


class PxWeb2(PxWeb):
    @property
    def _language(self) -> dict[str, str]:
        return {name: value for name, value in self.location.parameters.items() if name == "lang"}

    def answers(self) -> bool:
        return b"maxDataCells" in self.client.peek(f"{self.url}/config")

    def _config(self) -> Reply:
        return self.client.get(f"{self.url}/config")

    def datasets(self, query: str | None = None) -> Iterator[Dataset]:
        asked = self._language | ({"query": query} if query else {})
        seen: set[str] = set()
        for number in range(1, 100_000):
            answer = self._get(
                f"{self.url}/tables", asked | {"pageNumber": number, "pageSize": 1000}
            )
            with malformed(f"The list of tables at {self.url}", KIND):
                fresh = [_table(t["id"], t) for t in answer["tables"] if t["id"] not in seen]
                total = int(answer["page"]["totalElements"])
            seen.update(each.id for each in fresh)
            self.client.progress("Listing tables", len(seen), total)
            yield from fresh
            if not fresh or len(seen) >= total:
                break
        check_count(len(seen), total, "tables")

    def dataset(self, id: str) -> Dataset:
        described = self._get(f"{self.url}/tables/{quote(id)}/metadata", self._language)
        with malformed(f"The description of {id}", KIND):
            return _table(id, described)

    def _variables(self, dataset: Dataset) -> list[Component]:
        described = dataset if "dimension" in dataset.record else self.dataset(dataset.id)
        with malformed(f"The description of {dataset.id}", KIND):
            return json_stat.dimensions_of(described.record)

    def _data(self, dataset: Dataset, selection: Selection, whole: Selection) -> Reply:
        url = f"{self.url}/tables/{quote(dataset.id)}/data"
        asked = self._language | {"outputFormat": "json-stat2"}
        starred = {
            name: ["*"] if codes == whole[name] else codes for name, codes in selection.items()
        }
        for each in (selection, starred):
            codes = {f"valuecodes[{name}]": ",".join(codes) for name, codes in each.items()}
            has_commas = any("," in code for codes in each.values() for code in codes)
            if len(urlencode(codes)) <= LONGEST_QUERY and not has_commas:
                return self.client.get(url, asked | codes)
        body = [{"variableCode": name, "valueCodes": codes} for name, codes in starred.items()]
        return self.client.post(f"{url}?{urlencode(asked)}", json={"selection": body})


def _table(id: str, record: Json) -> Dataset:
    metadata = Metadata(title=plain(record.get("label")), publisher=plain(record.get("source")))
    return Dataset(id, id, metadata, plain(record.get("updated")), record)
