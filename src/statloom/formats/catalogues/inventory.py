"""Inventories, whose fields are known by their names: tables, flat JSON and `data.json`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from statloom.errors import BadOption, NotFound, Unreadable, choices_hint, listing
from statloom.formats.catalogues.assembly import Values, assemble
from statloom.formats.catalogues.catalogue import LIST_FIELDS, OTHER, Catalogue, Reading
from statloom.formats.catalogues.fields import Languages, best_download
from statloom.formats.roles import words as header_words
from statloom.knowledge import facts

MOST_FIELDS = 1000
_COUNTING_WORDS = {"num", "n", "number", "count", "no", "has"}
# "Contact name" is no title, and "owner id" no dataset's id.
_WHOLE_NAME_ONLY = {"name", "nom", "id", "uid", "uuid", "group", "dataset", "domain", "download"}


def read_flat_records(records: Sequence[dict[str, Any]], name: str, reading: Reading) -> Catalogue:
    keys = dict.fromkeys(key for record in records for key in record)
    if len(keys) > MOST_FIELDS:
        raise Unreadable(f"{name} has over {MOST_FIELDS:,} fields, so it is not a catalogue.")
    columns = {key: [record.get(key) for record in records] for key in keys}
    if files := columns.pop("distribution", None):
        columns["download"] = [_download(each) for each in files]
    return read_inventory(columns, name, reading, "data.json" if files else "JSON inventory")


def _download(distributions: Any) -> str:
    return best_download(
        (
            str(each.get("downloadURL") or each.get("accessURL") or ""),
            f"{each.get('mediaType', '')} {each.get('format', '')}",
        )
        for each in (distributions if isinstance(distributions, list) else [distributions])
        if isinstance(each, dict)
    )


def read_inventory(
    columns: Mapping[str, Values],
    name: str,
    reading: Reading,
    format: str,
    notes: Sequence[str] = (),
) -> Catalogue:
    columns = _with_numbered_joined(columns, reading)
    roles, doubts = _roles(columns, reading)
    if columns and not roles.keys() & {"title", "description", "tags"}:
        raise Unreadable(
            f"{name} has no column of titles, descriptions or tags, only {listing(columns)}. "
            "If it is a catalogue, name them: --column title=NAME --column tags=NAME."
        )
    languages = Languages(reading.language).survey(columns.get(roles.get("title", ""), ()))
    others = {OTHER + header: header for header in columns if header not in roles.values()}
    fields: dict[str, Values] = {}
    for role, header in (roles | others).items():
        read = languages.texts if role in LIST_FIELDS else languages.text
        values = columns[header]
        fields[role] = values if isinstance(values, pl.Series) else list(map(read, values))
    notes = (*notes, *doubts, *languages.notes())
    return assemble(fields, name, format=format, understood=roles, notes=notes)


def _with_numbered_joined(columns: Mapping[str, Values], reading: Reading) -> Mapping[str, Values]:
    """Columns such as "Tag 1" and "Tag 2" as one of lists."""
    known, joined = facts("catalogues")["fields"], dict(columns)
    chosen = {header.casefold() for header in reading.columns.values()}
    stems = {
        header: "".join(_words(header)).rstrip("0123456789")
        for header in columns
        if header.casefold() not in chosen
    }
    for name in (name.replace(" ", "") for role in LIST_FIELDS for name in known[role]):
        headers = [header for header in stems if stems[header] == name]
        if len(headers) > 1 and any(header.rstrip()[-1].isdigit() for header in headers):
            rows = zip(*(joined.pop(header) for header in headers), strict=True)
            joined[" + ".join(headers)] = list(map(list, rows))
    return joined


def _roles(columns: Mapping[str, Values], reading: Reading) -> tuple[dict[str, str], list[str]]:
    """The header that plays each role, and a note for each close call."""
    known = facts("catalogues")["fields"]
    roles, doubts = {}, []
    for typed_role, typed in reading.columns.items():
        if typed_role not in known:
            raise BadOption(
                f"--column cannot set {typed_role!r}. {choices_hint(typed_role, known)}"
            )
        matches = [header for header in columns if header.casefold() == typed.casefold()]
        if not matches:
            raise NotFound(f"There is no column {typed!r}. {choices_hint(typed, columns)}")
        roles[typed_role] = typed if typed in columns else matches[0]
    words = {header: _words(header) for header in columns}
    for exact in (True, False):
        for role in (role for role in known if role not in roles):
            found = [
                header
                for name in known[role]
                for header in columns
                if header not in roles.values() and _is_named(words[header], name, exact)
            ]
            # An empty column still counts, as in a catalogue that has no categories yet.
            found = [header for header in found if any(columns[header])] or found[:1]
            if found:
                roles[role] = found[0]
            if role in LIST_FIELDS and len(found := list(dict.fromkeys(found))) > 1:
                doubts.append(
                    f"The {role} were taken from {found[0]!r}. To use {found[1]!r} instead, give "
                    f'--column "{role}={found[1]}".'
                )
    return roles, doubts


def _words(header: str) -> list[str]:
    """
    >>> _words("dcat:landingPage"), _words("ODSCategories"), _words("Keyword(s)")
    (['landing', 'page'], ['ods', 'categories'], ['keywords'])
    """
    bare = re.sub(r"\(.*\)|\d* \+ .*", "", header.replace("(s)", "s"))
    return list(header_words(bare.rstrip(": ").rpartition(":")[2]))


def _is_named(words: list[str], name: str, exact: bool) -> bool:
    name, whole = name.replace(" ", ""), "".join(words)
    if exact:
        return whole in (name, f"dataset{name}", f"{name}en", f"{name}name")
    counts = bool(_COUNTING_WORDS.intersection(words))
    return name not in _WHOLE_NAME_ONLY and not counts and whole.endswith(name) and len(name) > 3
