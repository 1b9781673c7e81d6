"""SDMX REST, versions 2.1 and 3: Eurostat, the OECD, the ECB, the ILO and their like."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import polars as pl

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.period import Period
from statloom.cubes.period_labels import read_periods
from statloom.errors import NotFound, TooLarge, Unavailable, Unsuitable
from statloom.formats.dispatch import read_frame
from statloom.formats.documents import head
from statloom.formats.sdmx import ml
from statloom.formats.sdmx.observations import Definition, declared_roles, sdmx_cube
from statloom.formats.sdmx.structures import Dataflow, Structures, read_structures
from statloom.formats.tables import read_bytes, read_table
from statloom.portals.download import fetch_file
from statloom.portals.pace import Pace, wait
from statloom.portals.portal import Coverage, Dataset, Order, Portal, chosen_members
from statloom.portals.replies import Refused, check_count, gist, refuse_web_page
from statloom.portals.spool import digest

QUEUE_SECONDS = 3600
MAX_PARTS = 256
_PASSED_ON = re.compile(r"(start|end)Period|(first|last)NObservations|c\[.+\]")
_OBSERVATION = re.compile(rb"<(?:\w+:)?Obs[\s>]")
_NOTHING = re.compile(rb"(?i)no ?(records|results|data)")

Selection = dict[str, list[str]]


class Sdmx(Portal):
    tells_coverage = selects = True

    @cached_property
    def _is_version_3(self) -> bool:
        return bool(re.search(r"/(3\.\d|v2)$", self.url)) or "/" in (self.location.dataset or "")

    @property
    def _agency(self) -> str:
        return self.location.settings.get("agency") or ("*" if self._is_version_3 else "all")

    @property
    def _flows_url(self) -> str:
        return f"{self.url}/structure/dataflow" if self._is_version_3 else f"{self.url}/dataflow"

    def answers(self) -> bool:
        start = self.client.peek(f"{self._flows_url}/{self._agency}", {"detail": "allstubs"})
        return bool(re.search(rb"<(\w+:)?Structure\s[^>]*(?i:sdmx)", start))

    def _structures(self, url: str, parameters: Mapping[str, str]) -> Structures:
        version = "3.0.0" if self._is_version_3 else "2.1"
        accept = f"application/vnd.sdmx.structure+xml;version={version}, application/xml;q=0.8"
        reply = self.client.get(url, parameters, {"Accept": accept})
        refuse_web_page(reply.content, reply.url)
        return read_structures(reply.content, reply.url) if reply.content else Structures()

    def _optional(self, url: str, parameters: Mapping[str, str], *failures: int) -> Structures:
        """Structures that help, but that a service need not offer."""
        try:
            return self._structures(url, parameters)
        except Refused as refusal:
            if refusal.reply.status not in (400, 404, 405, 406, 501, *failures):
                raise
        return Structures()

    def datasets(self, query: str | None = None) -> Iterator[Dataset]:
        found = self._structures(f"{self._flows_url}/{self._agency}", {"detail": "allstubs"})
        listed = (self._described(flow, None) for flow in found.dataflows)
        return (each for each in listed if each.mentions(query))

    def _described(self, flow: Dataflow, structures: Structures | None) -> Dataset:
        is_plain = flow.agency == self.location.settings.get("agency") and not self._is_version_3
        id = flow.id if is_plain else f"{flow.agency},{flow.id},{flow.version}"
        metadata = Metadata(title=flow.title, description=flow.description, dataset=flow.id)
        name = flow.id.rpartition("@")[2]
        return Dataset(id, name, metadata, flow.annotations.get("UPDATE_DATA"), structures)

    def _reference(self, id: str) -> tuple[str, str, str]:
        """The agency, id and version in a flow's reference, however much of it is given."""
        parts = re.split(r"[,/]", id)
        latest = "~" if self._is_version_3 else "latest"
        agency, flow, version = [self._agency, id, ""] if len(parts) == 1 else [*parts, ""][:3]
        return agency, flow, version or latest

    def dataset(self, id: str) -> Dataset:
        agency, name, version = self._reference(id)
        asked = {"references": "descendants"}
        found = self._optional(f"{self._flows_url}/{agency}/{name}/{version}", asked)
        for flow in found.dataflows:
            if flow.id.casefold() == name.casefold():
                described = self._described(flow, found)
                return replace(described, id=described.id if self._is_version_3 else id)
        return Dataset(id, name.rpartition("@")[2], Metadata(dataset=name), record=found)

    def _detailed(self, dataset: Dataset) -> Dataset:
        return dataset if dataset.record is not None else self.dataset(dataset.id)

    def version(self, dataset: Dataset, order: Order, known: str | None) -> str | None:
        return dataset.modified or self._detailed(dataset).modified

    def _definition(self, dataset: Dataset) -> Definition:
        return dataset.record.definition_for([self._reference(dataset.id)[1]]) or Definition()

    def _constraints(self, dataset: Dataset) -> Structures:
        agency, id, version = self._reference(dataset.id)
        usual = (
            "availability/dataflow/{agency}/{id}/{version}"
            if self._is_version_3
            else "availableconstraint/{reference}"
        )
        path = self.location.settings.get("constraints", usual)
        path = path.format(agency=agency, id=id, version=version, reference=dataset.id)
        # Working out what a large dataflow holds can be too much for a service that can send it.
        return self._optional(f"{self.url}/{path}", {}, 413, 500, 504)

    def coverage(self, dataset: Dataset) -> Coverage:
        members = self._constraints(dataset).available
        if not members:
            # Code lists hold every member that could occur, so they never rule out too much.
            dataset = self._detailed(dataset)
            definition = self._definition(dataset)
            members = {n: list(definition.labels.get(n, ())) for n in definition.dimensions or ()}
        named = {role: name for name, role in declared_roles(list(members), None).items()}
        ends = members.get(named.get("period", "")) or [
            text for key, text in _annotations(dataset).items() if key.startswith("OBS_PERIOD_")
        ]
        return Coverage(members.get(named.get("area", "")) or None, _years_spanned(ends))

    def fetch(self, dataset: Dataset, order: Order) -> Iterator[Cube]:
        dataset = self._detailed(dataset)
        definition = self._definition(dataset)
        keyed = [name for name in definition.dimensions or () if name != definition.time]
        pasted = [part.split("+") for part in (self.location.part or "").split(".")]
        if len(pasted) > 1 and len(pasted) != len(keyed):
            # The key does not fit the structure, so the portal alone can say what it means.
            keyed = []
        selection = {
            n: p for n, p in zip(keyed, pasted, strict=False) if p[0] not in ("", "*", "all")
        }
        if order.where and not keyed:
            raise Unsuitable(
                f"The portal does not describe {dataset.id}, so --where cannot be used."
            )
        selection |= chosen_members(order.where, {n: definition.labels.get(n, {}) for n in keyed})
        paths = list(self._parts(dataset, keyed, selection, order, MAX_PARTS))
        if not paths:
            raise NotFound(f"{dataset.id} has no data for that selection. Check its codes.")
        if head(paths[0]).startswith(b"<"):
            cubes = list(ml.read_with(paths, dataset.record, order.reading))
            rows = sum(len(_OBSERVATION.findall(read_bytes(path))) for path in paths)
        else:
            frame = pl.concat((read_table(path).frame for path in paths), how="diagonal")
            rows = frame.height
            if keyed and set(keyed) <= set(frame.columns):
                cubes = [sdmx_cube(frame, definition, order.reading, kind="SDMX-CSV")]
            else:
                cubes = [read_frame(frame, order.reading)]
        is_whole = not (selection or self._asked or (self.location.part or "all") != "all")
        if is_whole:
            self._check_count(dataset, rows)
        yield from cubes

    def _check_count(self, dataset: Dataset, rows: int) -> None:
        stated = _annotations(dataset).get("OBS_COUNT")
        stated = stated or self._constraints(dataset).annotations.get("obs_count", "")
        # Rows with only a flag may go uncounted, so more rows than stated is no fault.
        if stated.isdecimal() and rows < int(stated):
            check_count(rows, int(stated), f"observations in {dataset.id}")

    @property
    def _asked(self) -> dict[str, str]:
        return {k: v for k, v in self.location.parameters.items() if _PASSED_ON.fullmatch(k)}

    def _parts(
        self, dataset: Dataset, keyed: list[str], selection: Selection, order: Order, budget: int
    ) -> Iterator[Path]:
        """The files that make up a selection, which is halved while it is too large."""
        path = order.spool.folder / f"part-{digest(selection)}"
        try:
            if path.exists() or self._download(*self._request(dataset, keyed, selection), path):
                yield path
            return
        except Refused as refusal:
            if refusal.reply.status == 404 and (
                budget < MAX_PARTS or _NOTHING.search(refusal.reply.content)
            ):
                return
            if refusal.reply.status != 413:
                raise
        known = self._constraints(dataset).available
        labels = self._definition(dataset).labels
        members = {n: selection.get(n) or known.get(n) or list(labels.get(n, ())) for n in keyed}
        # A dimension with few members keeps the address short.
        splittable = sorted(
            (n for n in keyed if len(members[n]) > 1), key=lambda n: len(members[n])
        )
        if not splittable or budget < 2:
            raise TooLarge(
                f"{dataset.id} is too large for the portal to send. Narrow it with --where."
            )
        name, middle = splittable[0], len(members[splittable[0]]) // 2
        for half in (members[name][:middle], members[name][middle:]):
            yield from self._parts(dataset, keyed, selection | {name: half}, order, budget // 2)

    def _request(
        self, dataset: Dataset, keyed: list[str], selection: Selection
    ) -> tuple[str, dict[str, str]]:
        asked = dict(self.location.settings.get("data_parameters", {})) | self._asked
        key = "" if keyed else self.location.part or ""
        if self._is_version_3:
            asked |= {f"c[{name}]": ",".join(codes) for name, codes in selection.items()}
            flow = "dataflow/" + "/".join(self._reference(dataset.id))
        else:
            key = ".".join("+".join(selection.get(n, ())) for n in keyed) if selection else key
            flow = dataset.id
        if "/eurostat/" in self.url or self._agency == "ESTAT":
            asked |= {"compress": "false"} if self._is_version_3 else {"format": "SDMX-CSV"}
        return f"{self.url}/data/{flow}/{key}".rstrip("/"), asked

    def _download(self, url: str, asked: Mapping[str, str], path: Path) -> bool:
        """Fetch one selection, waiting if it is queued. False if nothing matches it."""
        version = "2.0.0" if self._is_version_3 else "1.0.0"
        accept = {
            "Accept": f"application/vnd.sdmx.data+csv;version={version}, application/xml;q=0.5"
        }
        arriving = path.with_suffix(".arriving")
        for _ in range(3):
            self._data_calls.take_turn(self.client.progress)
            if fetch_file(self.client, url, arriving, asked, accept).status == 204:
                return False
            if ticket := _queue_ticket(head(arriving)):
                if not self._becomes_available(ticket):
                    continue
                fetch_file(self.client, f"{self._queue_url}/data/{ticket}", arriving)
            _check_is_data(arriving, url)
            arriving.replace(path)
            return True
        raise Unavailable(f"The portal keeps dropping the request for {url}. Try again later.")

    @cached_property
    def _data_calls(self) -> Pace:
        return Pace(*self.location.settings.get("rate", ()))

    @property
    def _queue_url(self) -> str:
        return re.sub(r"/sdmx/[\d.]+$", "", self.url) + "/1.0/async"

    def _becomes_available(self, ticket: str) -> bool:
        waited, pause = 0.0, 0.1
        while waited < QUEUE_SECONDS:
            answer = self.client.get(f"{self._queue_url}/status/{ticket}").content
            if re.search(rb"\b(EXPIRED|UNKNOWN_REQUEST)\b", answer):
                return False
            if re.search(rb"\bAVAILABLE\b", answer):
                return True
            if not re.search(rb"\b(SUBMITTED|PROCESSING)\b", answer):
                raise Unavailable(f"The portal could not prepare the data ({gist(answer)}).")
            wait(pause, "Waiting in the portal's queue", self.client.progress)
            waited, pause = waited + pause, min(2 * pause, 20)
        raise Unavailable("The portal's queue has taken an hour. Run the same command later.")


def _annotations(dataset: Dataset) -> Mapping[str, str]:
    flows = dataset.record.dataflows if dataset.record else []
    return next((f.annotations for f in flows if f.id == dataset.metadata.dataset), {})


def _years_spanned(ends: list[str]) -> list[Period] | None:
    """Every year from the first period mentioned to the last, since a range hides its steps."""
    years = [int(text[:4]) for text in ends if text[:4].isdecimal()]
    if not years:
        return None
    labels = map(str, range(min(years), min(max(years), 2199) + 1))
    return list(read_periods(labels).periods.values())


def _queue_ticket(start: bytes) -> str | None:
    if not (start.startswith(b"<") and re.search(rb"<(\w+:)?queued\b", start)):
        return None
    found = re.search(rb"""[<:]id>\s*([\w-]+)|\sid=["']([\w-]+)""", start)
    return (found[1] or found[2]).decode() if found else None


def _check_is_data(path: Path, url: str) -> None:
    start = head(path)
    if not re.search(
        rb"<(\w+:)?DataSet\b" if start.startswith(b"<") else rb"OBS_VALUE|STRUCTURE_ID", start
    ):
        raise Unavailable(f"{url} sent a notice in place of data ({gist(start)}). Try again later.")
