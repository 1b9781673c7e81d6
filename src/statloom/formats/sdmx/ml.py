"""Read SDMX-ML data messages: generic, compact, cross-sectional and structure-specific."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl
from lxml import etree

from statloom.cubes.cube import Cube, Metadata
from statloom.cubes.names import dimension_name
from statloom.errors import TooLarge, Unreadable
from statloom.formats.documents import XML_GUARDS, malformed, plain
from statloom.formats.sdmx.observations import (
    TIME,
    VALUE,
    Definition,
    likely_dimensions,
    matching,
    sdmx_cube,
    with_group_attributes,
)
from statloom.formats.sdmx.structures import (
    Structures,
    local_name,
    read_structures,
    reference,
    words,
)
from statloom.formats.source import ReadOptions
from statloom.formats.tables import read_bytes

KIND = "SDMX-ML"
MAX_COMPONENTS = 500
_EDITION = "\0edition"
_BATCH = 50_000
_IN_NAMESPACE = re.compile(r"=[^:=]+:([^(:]+)")

Row = dict[str, str]


@dataclass
class _Dataset:
    """The observations of one structure, gathered from any number of messages."""

    references: list[str]
    metadata: Metadata
    # The components seen in keys, or (where a message does not mark its keys) on series.
    keys: dict[str, None] = field(default_factory=dict)
    keys_are_marked: bool = False
    # Each DataSet element's observations, and the attributes that it gives to groups of them.
    parts: list[tuple[pl.DataFrame, list[Row]]] = field(default_factory=list)
    frames: list[pl.DataFrame] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    deleted: int = 0
    # When the rows now being gathered were published.
    edition: str = ""

    def flush(self) -> None:
        names = dict.fromkeys(name for row in self.rows for name in row)
        if len(names) > MAX_COMPONENTS:
            raise TooLarge(f"The SDMX message has more than {MAX_COMPONENTS} components.")
        if self.rows:
            frame = pl.from_dicts(self.rows, schema=dict.fromkeys(names, pl.String))
            self.frames.append(frame.with_columns(pl.lit(self.edition).alias(_EDITION)))
        self.rows = []

    def finish(self, groups: list[Row]) -> None:
        self.flush()
        if self.frames:
            self.parts.append((pl.concat(self.frames, how="diagonal"), groups))
        elif self.parts:
            self.parts[-1][1].extend(groups)
        self.frames = []


def read(
    paths: Sequence[Path], structure_paths: Sequence[Path], options: ReadOptions
) -> Iterator[Cube]:
    """The cubes in data messages that are parts of one whole."""
    structures = Structures()
    for path in structure_paths:
        read_structures(read_bytes(path), path.name, structures)
    return read_with(paths, structures, options)


def read_with(
    paths: Sequence[Path], structures: Structures, options: ReadOptions
) -> Iterator[Cube]:
    datasets: dict[str, _Dataset] = {}
    for path in paths:
        with malformed(path.name, KIND):
            _Message(path.name, datasets).read(read_bytes(path))
    if not any(dataset.parts for dataset in datasets.values()):
        raise Unreadable(f"{paths[0].name} holds no observations. Ask for a wider selection.")
    for key, dataset in datasets.items():
        if dataset.parts:
            yield _cube(key, dataset, structures, options)


class _Message:
    def __init__(self, name: str, datasets: dict[str, _Dataset]) -> None:
        self._name = name
        self._datasets = datasets
        self._header: Any = etree.Element("Header")
        self._current: tuple[Any, _Dataset, str] | None = None

    def read(self, data: bytes) -> None:
        tags = [f"{{*}}{tag}" for tag in ("Header", "Series", "Section", "DataSet", "Footer")]
        for _, element in etree.iterparse(io.BytesIO(data.lstrip()), tag=tags, **XML_GUARDS):
            tag = local_name(element)
            if tag == "Header":
                self._header = element
                if element.findtext("{*}Truncated", "").strip() == "true":
                    raise Unreadable(f"{self._name} says it is cut short. Ask for smaller parts.")
            elif tag == "Footer":
                self._check_footer(element)
            elif tag == "DataSet":
                self._finish(element)
            else:
                self._series(element)
                element.clear()
        if self._current:
            # A message may have series but no DataSet element around them.
            self._current[1].finish([])

    def _check_footer(self, footer: Any) -> None:
        for message in footer.iter("{*}Message"):
            # 413 and 510 mean that the answer was too large, and the data is elsewhere or cut.
            if message.get("severity") == "Error" or message.get("code") in ("413", "510"):
                said = plain(" ".join(message.itertext())) or "no reason given"
                raise Unreadable(f"{self._name} is incomplete ({said[:300]}). Download it again.")

    def _dataset(self, element: Any) -> tuple[_Dataset, str]:
        """The dataset that an element fills, and the dimension that its observations vary."""
        if self._current is None or self._current[0] is not element:
            named = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
            described = self._header.findall("{*}Structure")
            own = [
                each for each in described if each.get("structureID") == named.get("structureRef")
            ]
            structure = (own or described or [etree.Element("Structure")])[0]
            found = [
                *map(reference, structure),
                self._header.findtext("{*}DataSetID"),
                element.findtext("{*}KeyFamilyRef") or self._header.findtext("{*}KeyFamilyRef"),
                *_IN_NAMESPACE.findall(element.tag),
            ]
            references = [each.strip() for each in found if each]
            fresh = _Dataset(references, self._metadata(named, references))
            dataset = self._datasets.setdefault("".join(references[:1]), fresh)
            dataset.edition = named.get("validFromDate") or self._header.findtext("{*}Prepared", "")
            self._current = element, dataset, structure.get("dimensionAtObservation", TIME)
        return self._current[1:]

    def _metadata(self, attributes: Row, references: list[str]) -> Metadata:
        sender = self._header.find("{*}Sender")
        sent_by = None if sender is None else words(sender, "Name") or sender.get("id")
        return Metadata(
            title=words(self._header, "Name") or plain(attributes.get("TITLE")),
            description=plain(attributes.get("FULL_DESCRIPTION")),
            publisher=plain(attributes.get("PUBLISHER")) or sent_by,
            licence=plain(attributes.get("LICENSE")),
            dataset=plain(self._header.findtext("{*}DataSetID")) or next(iter(references), None),
        )

    def _series(self, series: Any) -> None:
        ancestors = list(series.iterancestors())
        owner = next(series.iterancestors("{*}DataSet"), ancestors[-1])
        dataset, varied = self._dataset(owner)
        shared: Row = {}
        for holder in [*reversed(ancestors[: ancestors.index(owner)]), series]:
            shared |= _components(holder, dataset, is_key=True)
        if local_name(series) == "Section":
            shared = _components(owner, dataset, is_key=True) | shared
            rows = [_section_row(each, dataset) for each in series.iterchildren("{*}*")]
        else:
            rows = [_observation(each, dataset, varied) for each in series.iterchildren("{*}Obs")]
        self._keep(owner, dataset, [shared | row for row in rows])

    def _finish(self, element: Any) -> None:
        dataset, varied = self._dataset(element)
        flat = [_observation(each, dataset, varied) for each in element.iterchildren("{*}Obs")]
        if not dataset.keys_are_marked:
            dataset.keys |= dict.fromkeys(name for row in flat for name in row)
        self._keep(element, dataset, flat)
        groups = []
        for child in element.iterchildren("{*}*"):
            if "Group" in local_name(child) or local_name(child) == "Atts":
                groups.append(_components(child, dataset))
        dataset.finish([*groups, _components(element, dataset)])

    def _keep(self, owner: Any, dataset: _Dataset, rows: list[Row]) -> None:
        actions = [value for key, value in owner.attrib.items() if key.endswith("action")]
        if (actions or [self._header.findtext("{*}DataSetAction")])[0] == "Delete":
            dataset.deleted += len(rows)
            return
        dataset.rows += rows
        if len(dataset.rows) >= _BATCH:
            dataset.flush()


def _components(element: Any, dataset: _Dataset, *, is_key: bool = False) -> Row:
    """The values that an element gives, as XML attributes or in the generic layout."""
    row = {name: value for name, value in element.items() if name[0] != "{"}
    if is_key:
        dataset.keys |= dict.fromkeys(row)
    for child in element.iterchildren("{*}SeriesKey", "{*}GroupKey", "{*}ObsKey", "{*}Attributes"):
        values = {
            each.get("id") or each.attrib["concept"]: each.attrib["value"]
            for each in child.iterchildren("{*}Value")
        }
        row |= values
        if child.tag.endswith("Key"):
            dataset.keys |= dict.fromkeys(values)
            dataset.keys_are_marked = True
    return row


def _observation(element: Any, dataset: _Dataset, varied: str) -> Row:
    if not len(element):
        row = dict(element.items())
    else:
        row = _components(element, dataset)
        for child in element:
            tag = local_name(child)
            if tag == "ObsValue":
                row[VALUE] = child.get("value")
            elif tag == "ObsDimension":
                row[child.get("id") or varied] = child.attrib["value"]
            elif tag == "Time":
                row[varied] = child.text.strip()
    if varied in row:
        dataset.keys[varied] = None
    return row


def _section_row(element: Any, dataset: _Dataset) -> Row:
    """A cross-sectional observation, whose element is named for its measure."""
    row = _components(element, dataset, is_key=True)
    if local_name(element) != VALUE:
        row["MEASURE"], dataset.keys["MEASURE"] = local_name(element), None
    return row | {VALUE: row.pop("value", "")}


def _cube(key: str, dataset: _Dataset, structures: Structures, options: ReadOptions) -> Cube:
    columns = list(dict.fromkeys(name for part, _ in dataset.parts for name in part.columns))
    definition = structures.definition_for(dataset.references) or Definition()
    declared = definition.dimensions
    notes = []
    if dataset.keys_are_marked:
        dimensions = list(dataset.keys)
    elif declared is not None and set(declared) - {definition.time} <= set(columns):
        dimensions = [
            *declared,
            *(n for n in matching("period", columns) if n not in declared),
        ]
    else:
        known = dict.fromkeys([*dataset.keys, *matching("period", columns)])
        dimensions = likely_dimensions([name for name in known if name in columns])
        notes.append(
            "The message came without its structure, so its dimensions were told from its "
            "attributes by name. Put the structure file beside it to be sure, and to get labels."
        )
    parts = (with_group_attributes(part, groups, dimensions) for part, groups in dataset.parts)
    frame = pl.concat(parts, how="diagonal")
    edition = pl.col(_EDITION)
    is_latest = edition == edition.max().over([n for n in dimensions if n in columns] or _EDITION)
    if frame[_EDITION].n_unique() > 1 and (revised := frame.filter(~is_latest).height):
        release = dimension_name("release", frame.columns)
        named = pl.format("superseded (published {})", edition)
        frame = frame.with_columns(
            pl.when(is_latest).then(pl.lit("latest")).otherwise(named).alias(release)
        )
        dimensions = [*dimensions, release]
        notes.append(
            f"{revised:,} of its values were revised by a later release. --where {release}=latest "
            f"chooses the {frame.height - revised:,} current ones."
        )
    frame = frame.drop(_EDITION)
    if dataset.deleted:
        notes.append(f"{dataset.deleted:,} observations that the message deletes were left out.")
    for name in definition.measures[:1]:
        frame = frame.rename({VALUE: name}, strict=False) if name not in frame.columns else frame
    stated = {name: value for name, value in vars(definition.metadata).items() if value}
    definition = replace(
        definition, dimensions=dimensions, metadata=replace(dataset.metadata, **stated)
    )
    return sdmx_cube(frame, definition, options, kind=KIND, key=key, notes=notes)
