"""Parse RDF into one frame of triples, so that millions of them are never Python objects."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
import pyoxigraph as ox

from statloom.errors import TooLarge, Unreadable
from statloom.formats.documents import (
    bare_start,
    inside,
    malformed,
    parse_json,
    parse_xml,
    read_json,
)
from statloom.formats.rdf.vocabulary import LABELS, TYPE
from statloom.formats.tables import read_bytes

# `lang` is null where the object is a resource, and "" where it is a literal in no language.
TRIPLES = pl.Schema(dict.fromkeys(("s", "p", "o", "lang"), pl.String))
# Relative references resolve against a name that is no place on any machine.
BASE = "file:///statloom/"
MAX_NESTING = 100
_BATCH = 100_000
_LARGE, _MOST_SCANS = 5_000, 50
_SYNTAXES = {
    ".nt": ox.RdfFormat.N_TRIPLES,
    ".nq": ox.RdfFormat.N_QUADS,
    ".trig": ox.RdfFormat.TRIG,
}
_XML_START = re.compile(rb"<(\?xml|!|[\w.-]+(:[\w.-]+)?\s)")
_JSON_START = re.compile(rb'(\[\s*)?\{\s*"')
_LINE = r"^(<[^>]*>|_:\S+) (<[^>]*>) (.*)$"
_LANGUAGE_RANKS: dict[str | None, int] = {"en": 0, "": 1}

# Each subject's objects, with their languages.
Index = dict[str, list[tuple[str, str | None]]]


def parse_quads(
    data: bytes, name: str, base: str | None = None, folder: Path | None = None
) -> Iterator[ox.Quad]:
    """The statements of a document. A JSON-LD context may be a file in `folder`, nothing else."""
    start = bare_start(data[:4096])
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    if _XML_START.match(start):
        syntax, data = ox.RdfFormat.RDF_XML, _plain_xml(data, name)
    elif _JSON_START.match(start):
        document = _with_contexts(parse_json(data, name), name, folder, 0)
        syntax, data = ox.RdfFormat.JSON_LD, json.dumps(document).encode()
    else:
        # These syntaxes are UTF-8 by their standards.
        syntax, data = (
            _SYNTAXES.get(suffix, ox.RdfFormat.TURTLE),
            data.removeprefix(codecs.BOM_UTF8),
        )
        if b"(" in data and data.count(b"<<(") > 10 * MAX_NESTING:
            raise TooLarge(f"{name} nests statements within statements, which no cube needs.")
    # Publishers' IRIs often break rules that do not matter here.
    return ox.parse(data, syntax, base_iri=base or BASE, rename_blank_nodes=True, lenient=True)


def _plain_xml(data: bytes, name: str) -> bytes:
    """The document in UTF-8, with its own entities expanded within libxml2's limits."""
    from lxml import etree

    return etree.tostring(parse_xml(data, name, own_entities=True), encoding="utf-8")


def _with_contexts(node: Any, name: str, folder: Path | None, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise TooLarge(f"{name} is nested more than {MAX_NESTING} levels deep.")
    if isinstance(node, list):
        return [_with_contexts(item, name, folder, depth + 1) for item in node]
    if not isinstance(node, dict):
        return node
    if "@context" in node:
        given = node["@context"] if isinstance(node["@context"], list) else [node["@context"]]
        node = node | {"@context": [c for each in given for c in _context(each, name, folder)]}
    return {key: _with_contexts(value, name, folder, depth + 1) for key, value in node.items()}


def _context(context: Any, name: str, folder: Path | None) -> list[Any]:
    if not isinstance(context, str):
        return [context]
    if folder is None:
        raise Unreadable(f"{name} needs the JSON-LD context {context!r}, which is never fetched.")
    with malformed(context, "JSON-LD"):
        loaded = read_json(inside(folder, context, name))["@context"]
    return loaded if isinstance(loaded, list) else [loaded]


def read_triples(path: Path) -> Iterator[pl.DataFrame]:
    """A file's triples, in batches."""
    quads = parse_quads(read_bytes(path), path.name, folder=path.parent)
    return triple_batches(quads, path.name)


def triple_batches(quads: Iterator[ox.Quad], name: str) -> Iterator[pl.DataFrame]:
    with malformed(name, "RDF"):
        while lines := ox.serialize(islice(quads, _BATCH), format=ox.RdfFormat.N_QUADS):
            yield _split(lines)


def _split(lines: bytes) -> pl.DataFrame:
    """Take canonical N-Quads apart."""
    if b"\0" in lines:
        # Literals come escaped, so this is in an IRI.
        raise ValueError("an IRI holds a NUL character")
    line = pl.read_csv(
        lines, has_header=False, separator="\0", quote_char=None, schema={"line": pl.String}
    ).to_series()
    parts = line.str.splitn(" ", 3).struct.rename_fields(["s", "p", "o"]).struct.unnest()
    s, p, o = pl.col("s"), pl.col("p"), pl.col("o")
    whole = p.str.starts_with("<") & p.str.ends_with(">")
    if not parts.select(whole.all()).item():
        # An IRI holds a space.
        parts = line.str.extract_groups(_LINE).struct.rename_fields(["s", "p", "o"]).struct.unnest()
    parts = parts.drop_nulls().with_columns(
        s.str.strip_prefix("<").str.strip_suffix(">"), p.str.strip_prefix("<").str.strip_suffix(">")
    )
    is_literal, is_iri = (parts["o"].str.starts_with(mark) for mark in '"<')
    no_language = pl.lit(None, pl.String).alias("lang")
    iris = o.str.strip_prefix("<").str.splitn(">", 2).struct[0].alias("o")
    blanks = o.str.splitn(" ", 2).struct[0].alias("o")
    return pl.concat(
        [
            parts.filter(is_iri).with_columns(iris, no_language),
            parts.filter(~is_iri & ~is_literal).with_columns(blanks, no_language),
            _literals(parts.filter(is_literal)),
        ]
    )


def _literals(parts: pl.DataFrame) -> pl.DataFrame:
    if parts["o"].str.contains("\\", literal=True).any():
        # N-Quads escapes are a subset of JSON's.
        text = parts["o"].str.extract(r'^(".*")').str.json_decode(pl.String)
        rest = parts["o"].str.extract(r'"([^"]*)$')
    else:
        _, text, rest = parts["o"].str.splitn('"', 3).struct.unnest()
    return parts.with_columns(o=text, lang=rest.str.extract(r"^@([a-z]+)").fill_null(""))


class Graph:
    """Triples, looked up by predicate."""

    def __init__(self, batches: Iterable[pl.DataFrame]) -> None:
        self.triples = pl.concat([pl.DataFrame(schema=TRIPLES), *batches])
        parts = self.triples.partition_by("p", as_dict=True, include_key=False)
        self._parts = {str(key[0]): part for key, part in parts.items()}
        self._indexes: dict[str, Index] = {}
        self._scans: Counter[str] = Counter()
        self._instances: dict[str, set[str]] = {}

    @property
    def predicates(self) -> list[str]:
        return list(self._parts)

    def pairs(self, *predicates: str) -> pl.DataFrame:
        """The columns `s`, `o` and `lang` of these predicates' triples."""
        found = [self._parts[each] for each in predicates if each in self._parts]
        return pl.concat(found) if found else self.triples.clear().drop("p")

    def objects(self, subject: str, *predicates: str) -> list[str]:
        found = (o for each in predicates for o, _ in self._index(each, [subject]).get(subject, ()))
        return list(dict.fromkeys(found))

    def follow(self, subject: str, *path: str) -> list[str]:
        """Where a chain of predicates leads."""
        nodes = [subject]
        for predicate in path:
            nodes = list(dict.fromkeys(o for s in nodes for o in self.objects(s, predicate)))
        return nodes

    def subjects(self, predicate: str, value: str) -> pl.Series:
        return self.pairs(predicate).filter(pl.col("o") == value)["s"].unique(maintain_order=True)

    def instances(self, kind: str) -> set[str]:
        if kind not in self._instances:
            self._instances[kind] = set(self.subjects(TYPE, kind))
        return self._instances[kind]

    def texts(self, subjects: Iterable[str], predicates: Sequence[str] = LABELS) -> dict[str, str]:
        """One object for each subject that has any: English if there is some, else untagged."""
        subjects = list(subjects)
        indexes = [self._index(predicate, subjects) for predicate in predicates]
        best = {}
        for subject in subjects:
            found = [
                (_LANGUAGE_RANKS.get(lang, 2), order, lang or "", text)
                for order, index in enumerate(indexes)
                for text, lang in index.get(subject, ())
                if text
            ]
            if found:
                best[subject] = min(found)[-1]
        return best

    def text(self, subject: str, predicates: Sequence[str] = LABELS) -> str | None:
        return self.texts([subject], predicates).get(subject)

    def _index(self, predicate: str, subjects: list[str]) -> Index:
        """A predicate's objects by subject, for these subjects at least."""
        if predicate in self._indexes:
            return self._indexes[predicate]
        index: Index = {}
        part = self.pairs(predicate)
        # A property of every observation is asked about only a few other things.
        self._scans[predicate] += 1
        if part.height > _LARGE and self._scans[predicate] <= _MOST_SCANS:
            part = part.filter(pl.col("s").is_in(subjects))
        else:
            self._indexes[predicate] = index
        for subject, value, lang in part.iter_rows():
            index.setdefault(subject, []).append((value, lang))
        return index
