"""Portals that behave as their documentation and recorded replies say, faults included."""

import json
import re
from dataclasses import dataclass, field
from itertools import product
from math import prod

from tests.portals.servers import Answer

COUNCILS = [f"S120000{n:02}" for n in range(5, 35)]


def table(areas=COUNCILS, year=2020, start=0):
    rows = (f"{area},{year},Ratio,{n * n % 17 + 1.5}\n" for n, area in enumerate(areas, start))
    return "\ufeffGeographyCode,DateCode,Measurement,Value\n" + "".join(rows)


@dataclass
class Ckan:
    files: dict
    # The page size is clamped without a word.
    clamp: int = 2
    hidden: int = 0
    estimates: bool = False
    modified: str = "2026-01-01"
    resource: dict = field(default_factory=dict)

    def package(self, name):
        resource = {"id": name, "format": "CSV", "url": f"/resource/{name}/download"}
        return {
            "id": name,
            "name": name,
            "title": name.title(),
            "description": "About it",
            "license_title": "OGL",
            "organization": {"title": "An office"},
            "metadata_modified": self.modified,
            "resources": [resource | {"url_type": "upload"} | self.resource, {"format": "PDF"}],
        }

    def __call__(self, request):
        action, query = request.path.removeprefix("/api/3/action/"), request.query
        if action == "package_search":
            names = [n for n in sorted(self.files) if query.get("q", "*:*") in ("*:*", n)]
            page = names[int(query.get("start", 0)) :][: min(self.clamp, int(query["rows"]))]
            result = {"count": len(names) + self.hidden, "results": list(map(self.package, page))}
        elif action == "package_show" and query["id"] in self.files:
            result = self.package(query["id"])
        elif action == "resource_show":
            result = {"package_id": query["id"]}
        elif action == "datastore_search":
            rows = [{"_id": n, "area": a, "year": 2020, "value": n} for n, a in enumerate(COUNCILS)]
            result = {"total": len(rows) + self.hidden, "records": rows[int(query["offset"]) :][:7]}
            result["total_was_estimated"] = self.estimates
        elif request.path.startswith("/resource/"):
            found = self.files[request.path.split("/")[2]]
            return found if isinstance(found, Answer) else Answer(found)
        else:
            return None
        return Answer({"success": True, "result": result})


@dataclass
class Socrata:
    catalogue: dict
    rows: list
    hidden: int = 0

    def __call__(self, request):
        query = request.query
        if request.path == "/api/catalog/v1":
            results = sorted(self.catalogue["results"], key=lambda each: each["resource"]["id"])
            later = [r for r in results if r["resource"]["id"] > query.get("scroll_id", "")]
            return Answer({"resultSetSize": len(results) + self.hidden, "results": later[:3]})
        if request.path != "/resource/abcd-1234.json":
            return None
        if query.get("$select") == "count(*)":
            return Answer([{"count": str(len(self.rows) + self.hidden)}])
        start = int(query.get("$offset", 0))
        return Answer(self.rows[start : start + min(1000, int(query.get("$limit", 1000)))])


@dataclass
class WorldBank:
    hidden: int = 0

    def __call__(self, request):
        code = request.path.rpartition("/")[2]
        if code == "indicator":
            rows = [{"id": "SP.LIFE", "name": "Life expectancy (years)"}, {"id": "X", "name": "Y"}]
        elif code != "SP.LIFE":
            message = {"id": "120", "key": "Invalid value", "value": "The value is not valid"}
            return Answer([{"message": [message]}])
        elif "/country/" not in request.path:
            rows = [{"id": code, "name": "Life expectancy (years)", "sourceNote": "At birth"}]
        else:
            countries = [("NA", "NAM", "Namibia"), ("ZAF", "", "South Africa")]
            rows = [
                {
                    "indicator": {"id": code, "value": "Life expectancy (years)"},
                    "country": {"id": id, "value": name},
                    "countryiso3code": iso,
                    "date": str(year),
                    "value": None if year == 2022 else year - 1960.5,
                }
                for (id, iso, name), year in product(countries, range(2018, 2023))
            ]
        size, page = (
            min(3, int(request.query.get("per_page", 50))),
            int(request.query.get("page", 1)),
        )
        header = {"page": page, "total": len(rows) + self.hidden, "lastupdated": "2026-07-01"}
        return Answer([header, rows[(page - 1) * size : page * size] or None])


@dataclass
class PxWeb:
    """Versions 1 and 2, serving the cells of one recorded JSON-stat table."""

    recorded: dict
    stated_limit: int = 1000
    real_limit: int = 1000
    ignores_selection: bool = False

    def __post_init__(self):
        dimensions = self.recorded["dimension"]
        self.members = {n: list(dimensions[n]["category"]["index"]) for n in self.recorded["id"]}
        self.cells = dict(zip(product(*self.members.values()), self.recorded["value"], strict=True))

    def __call__(self, request):
        path = request.path
        if path.endswith("/config") or "config" in request.query:
            name = "maxDataCells" if "/v2" in path else "maxCells"
            return Answer(
                {name: self.stated_limit, "maxCalls": 100, "timeWindow": 1, "license": "CC0"}
            )
        if path == "/api/v2/tables":
            page = {"totalElements": 1, "totalPages": 1}
            return Answer({"tables": [{"id": "TAB6471", "label": "Folkmängden"}], "page": page})
        if path == "/api/v2/tables/TAB6471/metadata":
            return Answer(self.recorded | {"value": []})
        if path == "/api/v2/tables/TAB6471/data":
            given = {re.sub(r".*\[|\]", "", k): v.split(",") for k, v in request.query.items()}
            if request.method == "POST":
                selection = json.loads(request.body)["selection"]
                given = {each["variableCode"]: each["valueCodes"] for each in selection}
            return self.data(given, 400)
        if path == "/api/v1/sv/db":
            return Answer([{"id": "BE", "type": "l", "text": "Befolkning"}])
        if path == "/api/v1/sv/db/BE":
            return Answer([{"id": "TAB6471.px", "type": "t", "text": "Folkmängden"}])
        if path != "/api/v1/sv/db/BE/TAB6471.px":
            return None
        if request.method == "POST":
            query = json.loads(request.body)["query"]
            return self.data({each["code"]: each["selection"]["values"] for each in query}, 403)
        variables = [
            {
                "code": name,
                "text": name,
                "values": codes,
                "valueTexts": codes,
                "time": name == "Tid",
            }
            for name, codes in self.members.items()
        ]
        return Answer({"title": "Folkmängden", "variables": variables})

    def data(self, given, refusal):
        given = {} if self.ignores_selection else given
        chosen = {name: given.get(name, codes[:1]) for name, codes in self.members.items()}
        chosen |= {name: self.members[name] for name in chosen if chosen[name] == ["*"]}
        sizes = list(map(len, chosen.values()))
        if prod(sizes) > self.real_limit:
            return Answer({"title": "Too many cells selected"}, refusal)
        dimension = {
            name: own | {"category": own["category"] | {"index": chosen[name]}}
            for name, own in self.recorded["dimension"].items()
        }
        values = [self.cells[key] for key in product(*chosen.values())]
        return Answer(self.recorded | {"size": sizes, "dimension": dimension, "value": values})


@dataclass
class Eurostat:
    """The recorded dataflow, with data made up for two countries."""

    structure: str
    stated_count: int = 8
    most_rows: int = 100
    # What the queue answers in turn, if requests are queued at all.
    statuses: list | None = None
    header = (
        "DATAFLOW,LAST UPDATE,freq,unit,s_adj,sector,na_item,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\n"
    )

    def rows(self, key):
        parts = (key or ".....").split(".")
        cells = product(["Q"], ["MIO_EUR"], ["NSA"], ["S13"], ["B9"], ["BE", "BG"])
        kept = [
            c
            for c in cells
            if all(not p or m in p.split("+") for m, p in zip(c, parts, strict=True))
        ]
        return [f"ESTAT:F(1.0),x,{','.join(c)},2020-Q{q},{q}.5,bu\n" for c in kept for q in "1234"]

    def __call__(self, request):
        path = request.path.removeprefix("/sdmx/2.1")
        if path.startswith("/dataflow/"):
            count = r"<c:AnnotationTitle>\d+(?=</c:AnnotationTitle>\s*<c:AnnotationType>OBS_COUNT)"
            return Answer(re.sub(count, f"<c:AnnotationTitle>{self.stated_count}", self.structure))
        if path.startswith(("/contentconstraint/", "/availableconstraint/")):
            members = {"geo": "BE BG", "TIME_PERIOD": "2020-Q1 2020-Q4", "unit": "MIO_EUR"}
            members |= {"freq": "Q", "s_adj": "NSA", "sector": "S13", "na_item": "B9"}
            value = "<Value>{}</Value>".format
            keys = "".join(
                f'<KeyValue id="{n}">{"".join(map(value, ms.split()))}</KeyValue>'
                for n, ms in members.items()
            )
            return Answer(
                f"<S><ContentConstraint><CubeRegion>{keys}</CubeRegion></ContentConstraint></S>"
            )
        if path == "/1.0/async/status/ab-1":
            return Answer(
                f"<status><key>ab-1</key><status>{self.statuses.pop(0)}</status></status>"
            )
        if path == "/1.0/async/data/ab-1":
            return Answer(self.header + "".join(self.rows("")))
        if not path.startswith("/data/"):
            return None
        if self.statuses is not None:
            return Answer(
                "<e:Envelope><queued><id>ab-1</id><status>SUBMITTED</status></queued></e:Envelope>"
            )
        if len(rows := self.rows([*path.split("/"), ""][3])) > self.most_rows:
            return Answer("<Fault><faultstring>EXTRACTION_TOO_BIG</faultstring></Fault>", 413)
        return Answer(self.header + "".join(rows)) if rows else Answer("NoRecordsFound", 404)
