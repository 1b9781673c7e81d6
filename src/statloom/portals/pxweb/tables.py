"""Fetch a table by asking for every member by name, in blocks within the server's cell limit."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from math import prod
from typing import Any

import polars as pl

from statloom.cubes.cube import Cube
from statloom.cubes.period_labels import read_periods
from statloom.formats import json_stat
from statloom.formats.components import Component, assign_roles, build_cube, by_telling_periods
from statloom.formats.documents import check_cells, malformed, plain
from statloom.formats.source import ReadOptions
from statloom.portals.portal import Coverage, Dataset, Order, Portal, chosen_members
from statloom.portals.replies import Incomplete, Refused, Reply, check_count

DEFAULT_CELLS = 100_000
KIND = "PxWeb JSON"

Selection = dict[str, list[str]]
Json = Mapping[str, Any]


def blocks(selection: Selection, most: int) -> Iterator[Selection]:
    """Split a selection into parts of at most so many cells.

    >>> [part["a"] for part in blocks({"a": ["1", "2", "3"], "b": ["x", "y"]}, 4)]
    [['1', '2'], ['3']]
    """
    if (cells := _cells(selection)) <= most:
        yield selection
        return
    name = max(selection, key=lambda each: len(selection[each]))
    step = max(1, most // (cells // len(selection[name])))
    for start in range(0, len(selection[name]), step):
        yield from blocks(selection | {name: selection[name][start : start + step]}, most)


def _cells(selection: Selection) -> int:
    return prod(map(len, selection.values()))


class PxWeb(Portal):
    tells_coverage = selects = True

    @abstractmethod
    def _config(self) -> Reply: ...

    @abstractmethod
    def _variables(self, dataset: Dataset) -> list[Component]:
        """The table's variables, each with its members as its cells."""

    @abstractmethod
    def _data(self, dataset: Dataset, selection: Selection, whole: Selection) -> Reply: ...

    @cached_property
    def _settings(self) -> Json:
        try:
            config = self._config().json()
        except Refused:
            return {}
        return config if isinstance(config, dict) else {}

    @cached_property
    def _most_cells(self) -> int:
        """The server's limit on cells. Reading it also sets the client to its limit on calls."""
        config = self._settings
        with malformed(f"The configuration of {self.url}", KIND):
            calls = config.get("maxCallsPerTimeWindow") or config.get("maxCalls")
            if calls and config.get("timeWindow"):
                self.client.pace.limit(int(calls), float(config["timeWindow"]))
            limits = (config.get(name) for name in ("maxDataCells", "maxCells", "maxValues"))
            return max(1, int(next(filter(None, limits), DEFAULT_CELLS)))

    def _get(self, url: str, parameters: Json | None = None) -> Any:
        _ = self._most_cells
        return self.client.get(url, parameters).json()

    def coverage(self, dataset: Dataset) -> Coverage:
        roles = assign_roles(self._variables(dataset), ReadOptions())
        periods = None
        if "period" in roles:
            time = by_telling_periods(roles["period"])
            read = (
                read_periods(time.members()).periods or read_periods(time.labels.values()).periods
            )
            periods = list(read.values())
        return Coverage(roles["area"].members() if "area" in roles else [], periods)

    def fetch(self, dataset: Dataset, order: Order) -> Iterator[Cube]:
        variables = self._variables(dataset)
        whole = {each.name: each.members() for each in variables}
        labels = {v.name: {c: v.labels.get(c, c) for c in whole[v.name]} for v in variables}
        selection = whole | chosen_members(self._pasted_selection() | dict(order.where), labels)
        check_cells(total := _cells(selection), dataset.id)
        waiting = list(blocks(selection, self._most_cells))[::-1]
        parts, done = [], 0
        while waiting:
            block = waiting.pop()
            try:
                content = order.spool.kept(block, partial(self._checked, dataset, block, whole))
            except Refused as refusal:
                if not _is_too_many(refusal.reply) or _cells(block) <= min(100, total // 64 + 1):
                    raise
                # The real limit is lower than the stated one, for the other blocks too.
                most = _cells(block) // 2
                waiting = [part for each in [*waiting, block] for part in blocks(each, most)]
                continue
            answer = json.loads(content)
            with malformed(f"The data of {dataset.id}", json_stat.KIND):
                parts.append(json_stat.read_cells(answer, dataset.id))
                metadata = json_stat.metadata_of(answer)
            done += _cells(block)
            self.client.progress(f"Fetching {dataset.name}", done, total)
        title = dataset.metadata.title or metadata.title
        licence = metadata.licence or plain(self._settings.get("license"))
        metadata = replace(metadata, title=title, licence=licence)
        observed = pl.concat(observed for _, observed in parts)
        components = _joined(parts, variables)
        yield build_cube(components, observed, order.reading, kind="PxWeb", metadata=metadata)

    def _pasted_selection(self) -> dict[str, str]:
        found = (
            (re.fullmatch(r"(?i)valuecodes\[(.+)\]", name), codes)
            for name, codes in self.location.parameters.items()
        )
        # Wildcards and expressions such as top(3) are widened to every member.
        return {n[1]: c.replace(",", "+") for n, c in found if n and not re.search(r"[*?(]", c)}

    def _checked(self, dataset: Dataset, block: Selection, whole: Selection) -> bytes:
        """The block's data, once it is sure to be what was asked for and no default slice."""
        answer = self._data(dataset, block, whole).json()
        with malformed(f"The data of {dataset.id}", json_stat.KIND):
            answer = answer.get("dataset", answer)
            sent = {each.name: set(each.members()) for each in json_stat.dimensions_of(answer)}
            values = answer["value"]
        for name, codes in block.items():
            if sent.get(name) != set(codes):
                raise Incomplete(
                    f"For {dataset.id}, the portal was asked for {len(codes):,} members of {name} "
                    f"but sent another selection, of {len(sent.get(name, ())):,}. Nothing was "
                    "kept. Try again later, or ask for a part with --where."
                )
        if isinstance(values, list):
            check_count(len(values), prod(map(len, sent.values())), f"cells of {dataset.id}")
        return json.dumps(answer).encode()


def _is_too_many(reply: Reply) -> bool:
    return reply.status in (403, 413) or (reply.status == 400 and b"many" in reply.content.lower())


def _joined(
    parts: Sequence[tuple[list[Component], pl.DataFrame]], variables: list[Component]
) -> list[Component]:
    """Each component's cells across all blocks."""
    roles = {each.name: each.role for each in variables}
    keyed = [{(each.name, each.attribute): each for each in found} for found, _ in parts]
    joined = []
    for key, first in {key: each for part in keyed for key, each in part.items()}.items():
        cells = [
            part[key].cells.cast(pl.String)
            if key in part
            else pl.Series([None] * len(observed), dtype=pl.String)
            for part, (_, observed) in zip(keyed, parts, strict=True)
        ]
        labels = {c: name for part in keyed if key in part for c, name in part[key].labels.items()}
        role = first.role or roles.get(first.name)
        joined.append(replace(first, cells=pl.concat(cells), labels=labels, role=role))
    return joined
