"""What a graph says about a cube's properties and members: codes, labels, dates and credits."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from urllib.parse import unquote

import polars as pl

from statloom.cubes.cube import Metadata
from statloom.cubes.period import Period
from statloom.cubes.period_spellings import from_uri
from statloom.formats import roles
from statloom.formats.components import Component
from statloom.formats.documents import plain
from statloom.formats.rdf import vocabulary as v
from statloom.formats.rdf.graph import Graph

IRI = re.compile(r"(https?://|file:|urn:|_:)")
_STANDARD_ROLES = {
    "refArea": "area",
    "REF_AREA": "area",
    "GeoCoordinates": "area",
    "GeoShape": "area",
    "refPeriod": "period",
    "timePeriod": "period",
    "TIME_PERIOD": "period",
    "GeneralDateTimeDescription": "period",
    "unitMeasure": "unit",
}
# SDMX's own codes carry their list's name: sdmx-code:sex-F.
_SDMX_CODE = re.compile(rf"{v.SDMX}code#\w+-(.+)")


def tail(iri: str) -> str:
    """The name that ends an IRI. A literal is its own name.

    >>> tail("http://purl.org/linked-data/sdmx/2009/code#sex-F"), tail("a/b")
    ('F', 'a/b')
    """
    if not IRI.match(iri):
        return iri
    if code := _SDMX_CODE.fullmatch(iri):
        return code[1]
    return unquote(re.split("[/#]", iri.rstrip("/#"))[-1])


def standard_names(graph: Graph, predicate: str) -> list[str]:
    """A property's own name, and those of the standard properties that it stands for."""
    parents = graph.objects(predicate, *v.STANDS_FOR)
    grandparents = [each for parent in parents for each in graph.objects(parent, *v.STANDS_FOR)]
    return [tail(each) for each in (predicate, *parents, *grandparents)]


def describe(
    graph: Graph, predicate: str, cells: pl.Series, shapes: Mapping[str, str]
) -> Component:
    """A property's cells as codes, with their labels and the property's role."""
    shape = shapes.get(predicate, predicate)
    kinds = graph.follow(shape, f"{v.CUBE}meta/dataKind", v.TYPE)
    names = [*standard_names(graph, predicate), *map(tail, kinds)]
    role = next((_STANDARD_ROLES[name] for name in names if name in _STANDARD_ROLES), None)
    for concept in graph.objects(predicate, f"{v.QB}concept"):
        role = concept.removeprefix(v.OWN_ROLES) if concept.startswith(v.OWN_ROLES) else role
    title = graph.text(shape) or graph.text(predicate)
    members = [each for each in cells.drop_nulls().unique() if each not in (v.UNDEFINED, "")]
    labels = graph.texts(members)
    labels |= {m: name for m in members if m in shapes and (name := graph.text(shapes[m]))}
    codes = _codes(graph, members)
    periods = {}
    if role == "period" or any(roles.is_period_name(name) for name in (*names, title or "")):
        codes |= _interval_iris(graph, members)
        labels = {member: label for member, label in labels.items() if not from_uri(label)}
        stated = {m: _interval(graph, m, labels.get(m) or tail(m)) for m in members}
        periods = {codes[member]: period for member, period in stated.items() if period}
    known = pl.Enum(sorted(set(codes.values())))
    return Component(
        name=graph.text(predicate, [v.NOTATION]) or tail(predicate),
        cells=cells.replace_strict(codes, default=None, return_dtype=pl.String).cast(known),
        title=title,
        role=role,
        labels={codes[member]: label for member, label in labels.items()},
        periods=periods,
    )


def _codes(graph: Graph, members: list[str]) -> dict[str, str]:
    """The shortest names that still tell the members apart."""
    notations = graph.texts(members, [v.NOTATION])
    blank = graph.texts(each for each in members if each.startswith("_:"))
    for codes in (
        {each: notations.get(each) or blank.get(each) or tail(each) for each in members},
        {each: tail(each) for each in members},
        {each: "/".join(map(unquote, each.rsplit("/", 2)[-2:])) for each in members},
    ):
        if len(set(codes.values())) == len(members):
            return codes
    return {each: each for each in members}


def _interval_iris(graph: Graph, members: list[str]) -> dict[str, str]:
    """The UK's interval IRIs say exactly which days they mean, so they stay whole."""
    found = {}
    for member in members:
        for each in (member, *graph.objects(member, *v.STANDS_FOR)):
            if IRI.match(each) and from_uri(each):
                found[member] = each
    return found


def _interval(graph: Graph, member: str, label: str) -> Period | None:
    """The days that OWL-Time gives a period."""
    ends = [
        [
            moment
            for instant in graph.objects(member, v.TIME + side)
            for moment in graph.objects(instant, *v.MOMENTS)
        ]
        for side in ("hasBeginning", "hasEnd")
    ]
    try:
        start, end = (date.fromisoformat(moments[0][:10]) for moments in ends)
        # An interval that ends at the first instant of a day does not include that day.
        end -= timedelta(days=ends[1][0][10:].startswith("T00:00"))
    except IndexError, ValueError, OverflowError:
        return None
    return Period(start, end, label) if start <= end else None


def dataset_metadata(graph: Graph, dataset: str) -> Metadata:
    # A catalogue entry may hold the credits, and point at the cube as its distribution.
    holders = [dataset, *graph.subjects(f"{v.DCAT}distribution", dataset)]

    def first(*predicates: str) -> str | None:
        for holder in holders:
            for predicate in predicates:
                if found := graph.text(holder, [predicate]):
                    return plain(graph.text(found) or found)
        return None

    public = dataset if dataset.startswith(("http://", "https://")) else None
    return Metadata(
        title=first(*v.TITLES),
        description=first(
            f"{v.DCT}description",
            f"{v.SCHEMA}description",
            f"{v.DC}description",
            f"{v.RDFS}comment",
        ),
        publisher=first(
            f"{v.DCT}publisher", f"{v.SCHEMA}publisher", f"{v.DC}publisher", f"{v.DCT}creator"
        ),
        licence=first(f"{v.DCT}license", f"{v.SCHEMA}license", f"{v.DCT}rights", f"{v.DC}rights"),
        source=first(f"{v.DCT}source", f"{v.DCAT}landingPage") or public,
        dataset=public or first(f"{v.DCT}identifier"),
    )
