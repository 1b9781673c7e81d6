"""Read the cubes in a graph: RDF Data Cube, in full or abbreviated, and cube.link."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from statloom.cubes.cube import Cube
from statloom.errors import StatloomError, Unreadable, listing
from statloom.formats import roles
from statloom.formats.components import Component, build_cube, with_multiplier
from statloom.formats.observed import joined_flags, observed_values
from statloom.formats.rdf import vocabulary as v
from statloom.formats.rdf.descriptions import IRI, dataset_metadata, describe, standard_names, tail
from statloom.formats.rdf.graph import Graph
from statloom.formats.rdf.structure import (
    Structure,
    declared_structure,
    observations_by_dataset,
    own_kind,
)
from statloom.formats.source import ReadOptions, Skipped

KIND = "RDF Data Cube"
_NOT_COMPONENTS = (v.RDF, v.RDFS, v.OWL, v.SKOS, v.PROV, v.CUBE, v.FOAF, *v.IN_DATASET)
_ABOUT_THE_RECORD = re.compile(rf"({v.DCT}|{v.DC})(?!date$|spatial$|temporal$)")
_FLAG = re.compile(r"status|marker|flag|symbol", re.IGNORECASE)
_UNIT = re.compile(r"unit(?!.?mult)|currency", re.IGNORECASE)
_MULTIPLIER = re.compile(r"unit.?mult", re.IGNORECASE)
_PLAIN_VALUE = re.compile(r"(obs.?)?value", re.IGNORECASE)


def read_cubes(
    graph: Graph, name: str, options: ReadOptions, kind: str = KIND
) -> Iterator[Cube | Skipped]:
    datasets = observations_by_dataset(graph)
    if not datasets:
        raise Unreadable(
            f"{name} holds no observations of an RDF Data Cube. If it describes a cube that is "
            "in other files, add the folder that holds them all."
        )
    tails = [tail(dataset) for dataset in datasets]
    for dataset, observations in datasets.items():
        key = tail(dataset) if len(set(tails)) == len(tails) else dataset.partition("//")[2]
        try:
            yield _Reading(graph, dataset, observations).cube(key, options, kind)
        except StatloomError as error:
            if len(datasets) == 1:
                raise
            yield Skipped(f"{name} ({key})", str(error))


class _Reading:
    """One dataset's observations, numbered, with the values that each has or inherits."""

    def __init__(self, graph: Graph, dataset: str, observations: pl.Series) -> None:
        self.graph = graph
        self.dataset = dataset
        self.structure: Structure = declared_structure(graph, dataset)
        self.rows = observations.to_frame("s").with_row_index("row")
        self.own = {
            predicate: found
            for predicate in sorted(graph.predicates)
            if predicate in self.structure.kinds or not _is_bookkeeping(predicate)
            if (found := self._numbered(graph.pairs(predicate))).height
        }
        slices = pl.Series(graph.objects(dataset, f"{v.QB}slice"), dtype=pl.String).implode()
        held = graph.pairs(f"{v.QB}observation").filter(pl.col("s").is_in(slices))
        self.slices = self._numbered(held.select(s="o", o="s")).select("row", s="o")
        self.notes: list[str] = []

    def _numbered(self, pairs: pl.DataFrame) -> pl.DataFrame:
        # Publishers usually write each observation's properties together, which spares a join.
        if pairs.height == self.rows.height and pairs["s"].equals(self.rows["s"]):
            return pairs.with_columns(self.rows["row"]).drop("s")
        return pairs.join(self.rows, on="s").drop("s")

    def cube(self, key: str, options: ReadOptions, kind: str) -> Cube:
        kinds = self._kinds()
        measures = [each for each in kinds if kinds[each] == "measure" and each in self.own]
        if not measures:
            raise Unreadable(f"The observations of {self.dataset} have no values.")
        keys = {p: self._cells(p) for p in kinds if kinds[p] == "dimension" and p != v.MEASURE_TYPE}
        keys = {predicate: cells for predicate, cells in keys.items() if cells.count()}
        values = self._values(measures)
        others = [each for each in kinds if kinds[each] in ("attribute", "undeclared")]
        flags, units, multipliers = (
            [p for p in others if any(map(pattern.search, standard_names(self.graph, p)))]
            for pattern in (_FLAG, _UNIT, _MULTIPLIER)
        )
        spare = [p for p in others if kinds[p] == "undeclared" and p not in (*units, *multipliers)]
        # A name such as maritalStatus looks like a flag's, until it proves to be needed.
        keys |= self._needed(keys, values, [p for p in spare if p not in flags])
        keys |= self._needed(keys, values, [p for p in spare if p in flags])
        flags = [each for each in flags if each not in keys]
        unused = [each for each in others if each not in (*flags, *units, *multipliers)]
        if left := [tail(each) for each in unused if each in self.own and each not in keys]:
            self.notes.append(f"These attributes of observations are not kept: {listing(left)}.")
        components = [
            self._component(predicate, cells, values["row"]) for predicate, cells in keys.items()
        ]
        named = values["measure"].unique().to_list()
        if len(named) > 1 or not _PLAIN_VALUE.fullmatch(tail(named[0])):
            measure = describe(self.graph, v.MEASURE_TYPE, values["measure"], self.structure.shapes)
            components.append(replace(measure, role="measure"))
        if unit := self._unit(units, multipliers, values):
            components.append(unit)
        observed = _observed(
            self.graph,
            values,
            joined_flags([each.cells for each in self._attribute(flags, values)]),
        )
        metadata = dataset_metadata(self.graph, self.dataset)
        return build_cube(
            components, observed, options, kind=kind, key=key, metadata=metadata, notes=self.notes
        )

    def _kinds(self) -> dict[str, str]:
        """Each property's kind: as declared, else as typed, else by its name and values."""
        kinds = dict(self.structure.kinds)
        has_dimensions, has_measures = "dimension" in kinds.values(), "measure" in kinds.values()
        has_measures = has_measures and any(kinds.get(each) == "measure" for each in self.own)
        typed = set(self._cells(v.MEASURE_TYPE).drop_nulls().unique())
        has_measures = has_measures or bool((typed | {v.OBS_VALUE}) & self.own.keys())
        sliced = self.graph.triples.join(self.slices.select("s").unique(), on="s")["p"].unique()
        on_slices = sorted(p for p in sliced if not _is_bookkeeping(p) and not p.startswith(v.QB))
        for predicate in (each for each in (*self.own, *on_slices) if each not in kinds):
            name = tail(predicate)
            if predicate in typed or predicate == v.OBS_VALUE:
                kinds[predicate] = "measure"
            elif declared := own_kind(self.graph, predicate):
                is_stray = has_dimensions and declared == "dimension"
                kinds[predicate] = "undeclared" if is_stray else declared
            elif predicate.startswith(f"{v.SDMX}attribute#"):
                kinds[predicate] = "attribute"
            elif _FLAG.search(name) or _MULTIPLIER.search(name):
                kinds[predicate] = "undeclared"
            elif not has_measures and self._is_numeric(predicate) and not _names_a_key(name):
                kinds[predicate] = "measure"
            else:
                is_rare = 2 * self._cells(predicate).count() < self.rows.height
                kinds[predicate] = "undeclared" if has_dimensions or is_rare else "dimension"
        if not has_dimensions:
            self.notes.append(
                "The file declares no structure, so dimensions and measures were told apart by "
                "their names and values."
            )
        return kinds

    def _is_numeric(self, predicate: str) -> bool:
        cells = self._cells(predicate).replace("", None)
        return cells.cast(pl.Float64, strict=False).count() > cells.count() / 2

    def _cells(self, predicate: str) -> pl.Series:
        """Each observation's value: its own, else its slice's, else the dataset's."""
        cells = pl.repeat(None, self.rows.height, dtype=pl.String, eager=True)
        inherited = self.slices.join(self.graph.pairs(predicate), on="s")
        for found in (inherited, self.own.get(predicate, inherited.clear())):
            if found["row"].equals(self.rows["row"]):
                cells = found["o"]
            elif found.height:
                found = found.sort("row", "o").unique(["row", "o"], maintain_order=True)
                single = found.unique("row", keep="first", maintain_order=True)
                if single.height < found.height:
                    self.notes.append(
                        f"{found.height - single.height:,} observations give {tail(predicate)} "
                        "more than once. The first in alphabetical order was taken."
                    )
                cells = cells.scatter(single["row"], single["o"])
        if cells.null_count() and (shared := self.graph.text(self.dataset, [predicate])):
            cells = cells.fill_null(shared)
        return cells

    def _values(self, measures: list[str]) -> pl.DataFrame:
        """A row for each value, and for each observation that has none but may have a flag."""
        stated = pl.concat(
            self.own[each].select("row", "o", measure=pl.lit(each)) for each in measures
        )
        bare = self.rows.filter(~pl.col("row").is_in(stated["row"].implode()))
        bare = bare.select("row", o=pl.lit(None, pl.String), measure=pl.lit(measures[0]))
        values = pl.concat([stated, bare])
        named = self._cells(v.MEASURE_TYPE).gather(values["row"])
        # Under qb:measureType an observation's one value may sit under a general property.
        general = pl.col("o").is_null() | (pl.col("row").is_unique() if len(measures) > 1 else True)
        return values.with_columns(
            measure=pl.when(general).then(named.fill_null(values["measure"])).otherwise("measure")
        )

    def _needed(
        self, keys: dict[str, pl.Series], values: pl.DataFrame, undeclared: list[str]
    ) -> dict[str, pl.Series]:
        """The undeclared properties without which observations could not be told apart."""

        def count(*extra: pl.Series) -> int:
            columns = [cells.gather(values["row"]) for cells in (*keys.values(), *extra)]
            named = {str(n): column for n, column in enumerate([values["measure"], *columns])}
            return pl.DataFrame(named).n_unique()

        if not undeclared or (known := count()) == values.height:
            return {}
        cells = {predicate: self._cells(predicate) for predicate in undeclared}
        return {
            predicate: own
            for predicate, own in cells.items()
            if (own.n_unique() < len(own) or not self._is_numeric(predicate)) and count(own) > known
        }

    def _component(self, predicate: str, cells: pl.Series, rows: pl.Series) -> Component:
        component = describe(self.graph, predicate, cells, self.structure.shapes)
        return replace(component, cells=component.cells.gather(rows))

    def _attribute(self, predicates: list[str], values: pl.DataFrame) -> list[Component]:
        """Attributes for each value, which may also be attached to its measure."""
        components = []
        for predicate in predicates:
            cells = self._cells(predicate).gather(values["row"])
            by_measure = self.graph.texts(values["measure"].unique(), [predicate])
            if predicate == v.UNIT_MEASURE:
                by_measure |= self.structure.units
            if by_measure:
                cells = cells.fill_null(values["measure"].replace_strict(by_measure, default=None))
            if cells.count():
                components.append(describe(self.graph, predicate, cells, {}))
        return components

    def _unit(
        self, units: list[str], multipliers: list[str], values: pl.DataFrame
    ) -> Component | None:
        found = self._attribute(list(dict.fromkeys([v.UNIT_MEASURE, *units])), values)
        powers = self._attribute([*multipliers, v.UNIT_MULTIPLIER], values)
        unit = None
        if found:
            cells = pl.select(pl.coalesce(each.cells.cast(pl.String) for each in found)).to_series()
            labels = {code: name for each in found for code, name in each.labels.items()}
            unit = replace(found[0], cells=cells, labels=labels, role="unit", attribute=True)
        return with_multiplier(unit, powers[0].cells.alias(powers[0].name)) if powers else unit


def _observed(graph: Graph, values: pl.DataFrame, flags: pl.Series | None) -> pl.DataFrame:
    """Each measure is judged alone, since one may be numbers and the next categories."""
    texts = values["o"]
    if texts.cast(pl.Float64, strict=False).null_count() == texts.null_count():
        return observed_values(texts, flags)
    is_resource = texts.str.contains(f"^{IRI.pattern}").fill_null(False)
    coded = describe(graph, v.OBS_VALUE, texts.set(~is_resource, None), {}).cells.cast(pl.String)
    frame = values.with_columns(
        o=texts.set(is_resource, None), flag=pl.lit(None, pl.String) if flags is None else flags
    )
    parts = frame.with_row_index("place").partition_by("measure")
    read = (observed_values(p["o"], p["flag"]).with_columns(p["place"]) for p in parts)
    observed = pl.concat(read).sort("place").drop("place")
    return observed.with_columns(category=coded.fill_null(observed["category"]))


def _is_bookkeeping(predicate: str) -> bool:
    if predicate == f"{v.RDF}value":
        return False
    return predicate.startswith(_NOT_COMPONENTS) or bool(_ABOUT_THE_RECORD.match(predicate))


def _names_a_key(name: str) -> bool:
    return roles.is_period_name(name) or roles.is_area_name(name)
