"""Tell by its content which kind of catalogue a file is, and read it."""

import json
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from statloom.errors import Unreadable
from statloom.formats.catalogues.catalogue import Catalogue, Reading
from statloom.formats.catalogues.ckan import is_ckan, read_ckan
from statloom.formats.catalogues.inventory import read_flat_records, read_inventory
from statloom.formats.catalogues.socrata import is_socrata, read_socrata
from statloom.formats.documents import head, malformed, parse_json
from statloom.formats.tables import decode, read_bytes, read_table

# JSON behind a comment or a Markdown fence is refused as JSON, and not misread as a table.
_JSON_START = re.compile(r'\s*((```|//|/\*|#)[^\r\n]*[\r\n]\s*)*(\{\s*["}]|\[\s*[{\]])')
_RDF_START = re.compile(
    r"\s*(#[^\r\n]*[\r\n]\s*)*(<|@prefix|@base|prefix\s+\S*:|base\s+<|_:)", re.IGNORECASE
)
_WEB_PAGE = re.compile(r"\s*<(!doctype\s+html|html)", re.IGNORECASE)
_RECORD_LISTS = ("result", "results", "dataset", "datasets", "packages", "records", "data", "items")


def read_catalogue(source: Any, reading: Reading | None = None, name: str = "") -> Catalogue:
    """Read a file or a data frame. `name` is what messages call it."""
    reading = reading or Reading()
    if isinstance(source, str | Path):
        path, name = Path(source), name or str(source)
        syntax = _syntax(head(path), name)
        data = read_bytes(path) if syntax else b""
        # XML names its own encoding.
        if data and reading.encoding and not data.startswith(b"<?xml"):
            data = decode(data, name, reading.encoding).text.encode()
        document = _parse(data, name) if syntax == "json" else None
        if syntax == "json" and not _is_linked_data(document):
            return read_json(document, name, reading)
        if syntax:
            from statloom.formats.catalogues.dcat import DcatPages

            pages = DcatPages()
            pages.add(data, name)
            return pages.catalogue(name, reading)
    table = read_table(
        source,
        sheet=reading.sheet,
        decimal=reading.decimal,
        date_order=reading.date_order,
        encoding=reading.encoding,
    )
    frame = table.frame.with_columns(pl.selectors.float().fill_nan(None))
    columns = {each.name: each if each.dtype == pl.String else each.to_list() for each in frame}
    return read_inventory(columns, name or table.name, reading, "table", table.notes)


def is_rdf(path: Path, name: str) -> bool:
    syntax = _syntax(head(path), name)
    return syntax == "rdf" or (syntax == "json" and _is_linked_data(_parse(read_bytes(path), name)))


def _syntax(start: bytes, name: str) -> str | None:
    """From a file's first bytes: "json", "rdf", or None for a table."""
    text = start[:4096].replace(b"\0", b"").decode("ascii", "ignore")
    if _WEB_PAGE.match(text):
        raise Unreadable(
            f"{name} is a web page, not a catalogue. Give the address of a CKAN or Socrata "
            "portal, of its data.json, or of its DCAT feed."
        )
    return "json" if _JSON_START.match(text) else "rdf" if _RDF_START.match(text) else None


def _parse(data: bytes, name: str) -> Any:
    """One JSON document, or one on each line."""
    lines = re.split(r"\r\n?|\n", decode(data, name).text)
    opening = list(islice(filter(None, map(str.strip, lines)), 2))
    if len(opening) < 2 or not all(line[0] == "{" and line[-1] == "}" for line in opening):
        return parse_json(data, name)
    records = []
    for number, line in enumerate(lines, start=1):
        if line.strip():
            with malformed(f"Line {number} of {name}", "JSON"):
                records.append(json.loads(line))
    return records


def _is_linked_data(document: Any) -> bool:
    """Whether JSON is JSON-LD that must be read as RDF. `data.json` has a context, but is flat."""
    first = document[0] if isinstance(document, list) and document else document
    if not isinstance(first, dict) or isinstance(first.get("dataset"), list):
        return False
    return "@graph" in first or "@context" in first or any("://" in key for key in first)


def read_json(document: Any, name: str, reading: Reading) -> Catalogue:
    with malformed(name, "catalogue JSON"):
        records, stated = _records(document, name)
        if records and is_socrata(records[0]):
            catalogue = read_socrata(records, name)
        elif records and is_ckan(records[0]):
            catalogue = read_ckan(records, name, reading)
        else:
            catalogue = read_flat_records(records, name, reading)
    if stated <= len(records):
        return catalogue
    note = (
        f"This is one page of a catalogue: {len(records):,} of its {stated:,} datasets. Give the "
        "portal's address to fetch them all."
    )
    return replace(catalogue, notes=(*catalogue.notes, note))


def _records(document: Any, name: str) -> tuple[list[dict[str, Any]], int]:
    """The list of datasets within a reply, and how many the reply says there are."""
    stated = 0
    while isinstance(document, dict) and not is_ckan(document):
        if document.get("success") is False:
            error = json.dumps(document.get("error"), ensure_ascii=False)[:200]
            raise Unreadable(f"{name} is a portal's error message, not a catalogue: {error}.")
        count = document.get("count", document.get("resultSetSize"))
        stated = count if isinstance(count, int) else stated
        inner = {key.lower(): v for key, v in document.items() if isinstance(v, list | dict)}
        known = [inner[key] for key in _RECORD_LISTS if key in inner]
        lists = [v for v in inner.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if not known and not lists:
            break
        document = known[0] if known else max(lists, key=len)
    records = document if isinstance(document, list) else [document]
    if not all(isinstance(record, dict) for record in records):
        raise Unreadable(
            f"{name} does not hold a record for each dataset. From CKAN, save the reply of "
            "package_search, not package_list."
        )
    return records, stated
