"""Find an endpoint's cubes, and copy out the part of its graph that one of them needs."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import batched
from urllib.parse import urlencode

import polars as pl

from statloom.cubes.cube import Cube
from statloom.cubes.period_labels import read_periods
from statloom.errors import NotFound, choices_hint
from statloom.formats.components import assign_roles
from statloom.formats.rdf import vocabulary as v
from statloom.formats.rdf.cubes import read_cubes
from statloom.formats.rdf.descriptions import dataset_metadata, describe, tail
from statloom.formats.rdf.graph import TRIPLES, Graph
from statloom.formats.rdf.structure import declared_structure
from statloom.formats.source import ReadOptions, Skipped
from statloom.portals.directory import Location
from statloom.portals.http import Client
from statloom.portals.portal import Coverage, Dataset, Order, Portal
from statloom.portals.replies import Incomplete
from statloom.portals.sparql.endpoint import Endpoint, Question, iri, is_iri

_IS_DATASET = (
    f"{{ ?s a <{v.QB}DataSet> }} UNION {{ ?s <{v.QB}structure> [] }} "
    f"UNION {{ ?s a <{v.CUBE}Cube> }}"
)
_MODIFIED = (f"{v.DCT}modified", f"{v.SCHEMA}dateModified")
_LISTED = (*v.TITLES, f"{v.DCT}description", f"{v.RDFS}comment", f"{v.DCT}publisher", *_MODIFIED)
_OF_MEMBERS = (*v.LABELS, v.NOTATION, *v.STANDS_FOR)
_COMPONENTS = f"<{v.QB}structure>/<{v.QB}component>"
_SHAPES = f"<{v.CUBE}observationConstraint>/<{v.SHACL}property>"


class SparqlPortal(Portal):
    tells_coverage = True

    def __init__(self, client: Client, location: Location) -> None:
        super().__init__(client, location)
        query = urlencode(location.parameters)
        self._endpoint = Endpoint(client, f"{self.url}?{query}" if query else self.url)
        self._asked_about: set[str] = set()
        self._member_facts: list[pl.DataFrame] = []

    def answers(self) -> bool:
        accept = {"Accept": "application/sparql-results+json, application/sparql-results+xml"}
        start = self.client.peek(self._endpoint.url, {"query": "ASK {}"}, accept)
        return bool(re.search(rb'"boolean"\s*:|<boolean>|__ASK_RETVAL', start))

    def _triples(self, pattern: str, predicates: Iterable[str] = ()) -> pl.DataFrame:
        """What is said of each ?s that the pattern finds."""
        listed = ", ".join(map(iri, predicates))
        only = f"FILTER(?p IN ({listed}))" if listed else ""
        language = 'IF(isLiteral(?o), CONCAT("@", LANG(?o)), "")'
        question = Question(
            f"{pattern} ?s ?p ?o . {only}", ("s", "p", "o"), columns={"lang": language}
        )
        found = self._endpoint.select(question).drop_nulls(["s", "p", "o"])
        return found.with_columns(pl.col("lang").str.to_lowercase().str.extract(r"@([a-z]*)"))

    def _about(self, subjects: Iterable[str], predicates: Iterable[str] = ()) -> list[pl.DataFrame]:
        usable = sorted(set(filter(is_iri, subjects)))
        return [
            self._triples(f"VALUES ?s {{ {' '.join(map(iri, batch))} }}", predicates)
            for batch in batched(usable, self._endpoint.most_values, strict=False)
        ]

    @cached_property
    def _listed(self) -> list[Dataset]:
        found = self._endpoint.select(Question(_IS_DATASET, ("s",)))["s"]
        if found.is_empty():
            graphs = self._endpoint.select(Question("GRAPH ?g { ?s ?p ?o }", ("g",)))["g"]
            self._endpoint.graphs = sorted(filter(is_iri, graphs.drop_nulls()))
            anyhow = f"{_IS_DATASET} UNION {{ [] <{v.QB}dataSet> ?s }}"
            found = self._endpoint.select(Question(anyhow, ("s",)))["s"]
        iris = sorted(filter(is_iri, found.drop_nulls()))
        facts = self._about(iris, _LISTED)
        publishers = Graph(facts).pairs(f"{v.DCT}publisher")["o"]
        graph = Graph(facts + self._about(publishers, v.LABELS))
        names = [tail(each) for each in iris]
        modified = graph.texts(iris, _MODIFIED)
        return [
            Dataset(
                each,
                name if names.count(name) == 1 else "-".join(each.split("/")[-3:]),
                dataset_metadata(graph, each),
                modified.get(each),
            )
            for each, name in zip(iris, names, strict=True)
        ]

    def datasets(self, query: str | None = None) -> Iterator[Dataset]:
        return (each for each in self._listed if each.mentions(query))

    def dataset(self, id: str) -> Dataset:
        for each in self._listed:
            if id == each.id or id.casefold() == each.name.casefold():
                return each
        hint = choices_hint(id, (each.name for each in self._listed))
        raise NotFound(f"The endpoint has no cube {id!r}. {hint}")

    def _description(self, dataset: Dataset) -> tuple[list[pl.DataFrame], str]:
        """The dataset's own triples and structure, and the pattern that finds its observations."""
        node = iri(dataset.id)
        facts = self._about([dataset.id])
        # Blank nodes keep their names only within one answer, so each kind of component comes
        # whole and is then tied to the dataset here.
        for path, links in (
            (_COMPONENTS, (f"{v.QB}structure", f"{v.QB}component")),
            (_SHAPES, (f"{v.CUBE}observationConstraint", f"{v.SHACL}property")),
        ):
            if links[0] in facts[0]["p"]:
                parts = self._triples(f"{node} {path} ?s .")
                ties = [(dataset.id, links[0], "_:whole", None)]
                ties += [("_:whole", links[1], each, None) for each in parts["s"].unique()]
                facts += [parts, pl.DataFrame(ties, schema=TRIPLES, orient="row")]
        properties = Graph(facts[1:]).triples.filter(pl.col("lang").is_null())["o"]
        wanted = (*_OF_MEMBERS, v.TYPE, v.UNIT_MEASURE)
        facts += self._about([*properties, *facts[0]["o"]], wanted)
        if f"{v.CUBE}observationSet" in facts[0]["p"]:
            return facts, f"{node} <{v.CUBE}observationSet>/<{v.CUBE}observation> ?s ."
        stated = f"?s <{v.QB}dataSet> {node} ."
        if f"{v.QB}slice" in facts[0]["p"]:
            facts.append(self._triples(f"{node} <{v.QB}slice> ?s ."))
            return facts, f"{{ {stated} }} UNION {{ {node} <{v.QB}slice>/<{v.QB}observation> ?s }}"
        return facts, stated

    def coverage(self, dataset: Dataset) -> Coverage:
        facts, observations = self._description(dataset)
        graph = Graph(facts)
        structure = declared_structure(graph, dataset.id)
        found: dict[str, list[str]] = {}
        for predicate in (p for p, kind in structure.kinds.items() if kind == "dimension"):
            named = describe(graph, predicate, pl.Series(dtype=pl.String), structure.shapes)
            for role in assign_roles([named], ReadOptions()).keys() & {"area", "period"}:
                found.setdefault(role, self._members_of(dataset, observations, predicate))
        # Where IRIs are opaque, only the labels that come with the download can tell.
        periods = read_periods(
            map(tail, members := found.get("period", [])), {tail(m): m for m in members}
        )
        return Coverage(
            [tail(each) for each in found.get("area", [])] or None,
            None if periods.unread or not members else list(periods.periods.values()),
        )

    def _members_of(self, dataset: Dataset, observations: str, dimension: str) -> list[str]:
        """From the dataset's own list of the codes that it uses, which spares a scan, if any."""
        listed = (
            f"{iri(dataset.id)} {_COMPONENTS} ?c . ?c <{v.QB}dimension> {iri(dimension)} ; "
            f"<{v.QB}codeList>/<{v.SKOS}member> ?member ."
        )
        members = self._endpoint.select(Question(listed, ("member",)))["member"]
        if members.is_empty():
            used = f"{observations} ?s {iri(dimension)} ?member ."
            members = self._endpoint.select(Question(used, ("member",)))["member"]
        return members.drop_nulls().to_list()

    def version(self, dataset: Dataset, order: Order, known: str | None) -> str | None:
        if dataset.modified is None:
            return None
        count = self._endpoint.count(Question(f"?s <{v.QB}dataSet> {iri(dataset.id)} .", ("s",)))
        return f"{dataset.modified} {count}"

    def _properties(self, observations: str, declared: Iterable[str]) -> list[str]:
        try:
            used = list(self._endpoint.select(Question(f"{observations} ?s ?p ?o .", ("p",)))["p"])
        except Incomplete:
            # Looking through every observation takes longer than this server allows.
            if not (used := list(declared)):
                raise
        unwanted = (v.TYPE, *v.IN_DATASET, *v.LABELS)
        return sorted(each for each in used if each not in unwanted and is_iri(each))

    def fetch(self, dataset: Dataset, order: Order) -> Iterator[Cube | Skipped]:
        facts, observations = self._description(dataset)
        graph = Graph(facts)
        kinds = declared_structure(graph, dataset.id).kinds
        predicates = self._properties(observations, kinds)
        dimensions = [p for p in predicates if kinds.get(p) == "dimension"]
        question = Question(
            observations,
            ("s",),
            optional=" ".join(
                f"OPTIONAL {{ ?s {iri(p)} ?v{n} }}" for n, p in enumerate(predicates)
            ),
            # Virtuoso rounds a double to six digits in CSV unless it is asked for as text.
            columns={f"c{n}": f"STR(?v{n})" for n in range(len(predicates))},
            splits=tuple(sorted(dimensions, key=lambda p: "period" not in p.lower())),
        )
        table = self._endpoint.select(question, order.spool, f"Fetching {dataset.name}")
        cells = [table.select("s", p=pl.lit(v.IN_DATASET[0]), o=pl.lit(dataset.id))]
        for number, predicate in enumerate(predicates):
            cells.append(table.select("s", p=pl.lit(predicate), o=f"c{number}").drop_nulls())
        if table["s"].n_unique() < table.height:
            cells = [each.unique(maintain_order=True) for each in cells]
        facts += self._about(predicates, (*_OF_MEMBERS, v.TYPE, v.UNIT_MEASURE))
        slices = graph.triples.join(graph.pairs(f"{v.QB}slice").select(s="o"), on="s")
        on_slices = slices.filter(pl.col("p") != f"{v.QB}observation")
        members = [member for each in (*cells[1:], on_slices) for member in each["o"].unique()]
        facts += self._members(members)
        facts += [each.with_columns(lang=pl.lit("")) for each in cells]
        return read_cubes(Graph(facts), dataset.name, order.reading, "SPARQL")

    def _members(self, members: Iterable[str]) -> list[pl.DataFrame]:
        """The labels and dates of members, asked for once however many cubes share them."""
        fresh = set(filter(is_iri, members)) - self._asked_about
        self._asked_about |= fresh
        sides = (f"{v.TIME}hasBeginning", f"{v.TIME}hasEnd")
        found = self._about(fresh, (*_OF_MEMBERS, *sides))
        instants = Graph(found).pairs(*sides)["o"]
        self._member_facts += found + self._about(instants, v.MOMENTS)
        return self._member_facts
