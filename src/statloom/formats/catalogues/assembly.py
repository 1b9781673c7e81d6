"""Make a catalogue of what a reader found: split joined lists, tidy text, and settle ids."""

import html
import json
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl

from statloom.cubes.names import is_uri, uri_tail
from statloom.errors import Unreadable, listing
from statloom.formats.catalogues.catalogue import LIST_FIELDS, TEXT_FIELDS, Catalogue, plain_tag
from statloom.knowledge import facts

_MARKUP = re.compile(
    r"</?(?:p|br|div|span|a|b|i|u|em|strong|ul|ol|li|h\d|table|tbody|tr|td|th|font|img)\b[^<>]*>",
    re.IGNORECASE,
)
# Category names often hold a comma and a space, so only a bare comma parts them.
_BARE_COMMA = r",(?=[^\s\d])"
_PRINTED_ITEM = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_CONTROLS = r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f]"
_ENTITIES = {"&amp;": "&", "&nbsp;": " ", "&quot;": '"', "&#39;": "'", "&apos;": "'"}
_ALWAYS = (*TEXT_FIELDS, "extras")

# A value for each dataset: text, or for a list field perhaps a list of it.
Values = Sequence[Any] | pl.Series


def assemble(columns: Mapping[str, Values], name: str, **details: Any) -> Catalogue:
    """`details` are the catalogue's other fields."""
    size = max(map(len, columns.values()), default=0)
    if not size:
        raise Unreadable(f"{name} lists no datasets. Check that it is the portal's catalogue.")
    blank = pl.repeat("", size, eager=True)
    given = dict.fromkeys((*_ALWAYS, *LIST_FIELDS), blank) | {**columns}
    frame = pl.DataFrame({key: _texts(given[key]) for key in given if key not in LIST_FIELDS})
    frame = frame.with_columns(
        tags=_split(given["tags"], ",", plain_tag),
        categories=_split(given["categories"], _BARE_COMMA, _category),
        title=pl.col("title").str.replace_many(_ENTITIES),
        description=pl.Series(map(_without_markup, frame["description"].to_list())),
    ).with_columns(pl.col("title", "description").str.replace_all(r"\s+", " ").str.strip_chars())
    # What a CKAN patch repeats must stay as the portal spells it.
    if "ckan_field" not in details:
        frame = _with_one_spelling(_with_lists_parted(frame))
    frame, note = _with_unique_ids(frame)
    catalogue = Catalogue(frame, **details)
    if signs := [tag for tag in catalogue.uses("tags") if not any(map(str.isalnum, tag))]:
        note += (f"Tags with no letter or digit are kept as published: {listing(signs, 5)}.",)
    lists = [tag for tag in catalogue.uses("tags") if "," in tag]
    if 10 * len(lists) > len(catalogue.uses("tags")):
        note += (
            f"Tags such as {lists[0]!r} are kept whole, because other records part theirs in "
            "another way. If they are lists, use one separator throughout.",
        )
    labels = {each: _uri_label(each) for each in catalogue.distinct("categories") if is_uri(each)}
    return replace(catalogue, labels=labels | {**catalogue.labels}, notes=catalogue.notes + note)


def columns_of(records: Sequence[Mapping[str, Any]]) -> dict[str, list[Any]]:
    return {key: [record[key] for record in records] for key in (records[0] if records else ())}


def _texts(values: Values) -> pl.Series:
    try:
        series = pl.Series(values, dtype=pl.String)
    except UnicodeError:
        series = pl.Series([_whole(value or "") for value in values], dtype=pl.String)
    return series.fill_null("").str.replace_all(_CONTROLS, "").str.strip_chars()


def _whole(text: str) -> str:
    """JSON can hold half of a character, where a portal cut a text short."""
    return text.encode(errors="replace").decode()


def _without_markup(text: str) -> str:
    return html.unescape(_MARKUP.sub(" ", text)) if "<" in text or "&" in text else text


def _category(text: str) -> str:
    return "" if plain_tag(text) in facts("catalogues")["categories"]["none"] else text.strip()


def _split(values: Values, comma: str, tidy: Callable[[str], str]) -> pl.Series:
    """Real lists are left whole. Otherwise the field's commonest separator parts every cell."""
    joined = isinstance(values, pl.Series)
    # The semicolon that ends an entity parts nothing.
    rows = (
        zip(_texts(values).str.replace_many(_ENTITIES).to_list()) if joined else map(tuple, values)
    )
    distinct: dict[tuple[str, ...], int] = {}
    places = [distinct.setdefault(row, len(distinct)) for row in rows]
    cells = {cell for row in distinct for cell in row}
    parts = {cell: [cell] for cell in cells}
    if 2 * sum(cell.startswith(('["', "['")) for cell in cells) >= len(cells - {"", "[]"}) > 0:
        parts = {cell: _printed_list(cell) for cell in cells}
    elif all(len(row) <= 1 for row in distinct):
        uses = {
            mark: weight * sum(map(bool, map(re.compile(mark).search, cells)))
            for mark, weight in ((r"\|", 25), (";", 5), ("\n", 5), (comma, 1))
        }
        separator = max(uses, key=uses.__getitem__)
        parts = {cell: re.split(separator, cell) for cell in cells}
    tidied = {
        part: tidy(re.sub(_CONTROLS, "", _whole(part))) for part in set().union(*parts.values())
    }
    lists = [
        list(dict.fromkeys(tidied[part] for cell in row for part in parts[cell] if tidied[part]))
        for row in distinct
    ]
    return pl.Series(lists, dtype=pl.List(pl.String)).gather(places)


def _printed_list(cell: str) -> list[str]:
    """The items of a list that JSON or Python wrote into one cell."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return [cell]
    with suppress(ValueError, RecursionError):
        return [str(item) for item in json.loads(cell)]
    return [single or double for single, double in _PRINTED_ITEM.findall(cell)]


def _with_lists_parted(frame: pl.DataFrame) -> pl.DataFrame:
    """A name such as "Health, Transport" is a list where its portal also uses each part alone."""
    pairs = frame.select("portal", "categories").explode("categories").drop_nulls().unique().rows()
    alone = {(portal, plain_tag(each)) for portal, each in pairs}
    return _recategorised(
        frame,
        {
            (portal, each): parts
            for portal, each in pairs
            if len(parts := each.split(", ")) > 1
            and all((portal, plain_tag(part)) in alone for part in parts)
        },
    )


def _recategorised(
    frame: pl.DataFrame, changes: Mapping[tuple[str, str], list[str]]
) -> pl.DataFrame:
    """`changes` gives, for a portal and one of its categories, those that take its place."""
    if not changes:
        return frame
    rows = [
        list(dict.fromkeys(new for each in row for new in changes.get((portal, each), [each])))
        for portal, row in frame.select("portal", "categories").iter_rows()
    ]
    return frame.with_columns(categories=pl.Series(rows, dtype=pl.List(pl.String)))


def _with_one_spelling(frame: pl.DataFrame) -> pl.DataFrame:
    """Within a portal, categories that differ in case or spacing take the commonest spelling."""
    pairs = frame.select("portal", "categories").explode("categories").drop_nulls()
    uses = pairs.group_by("portal", "categories").len().sort(-pl.col("len").cast(int), "categories")
    usual: dict[tuple[str, str], str] = {}
    spelling = {
        (portal, each): usual.setdefault((portal, plain_tag(each)), each)
        for portal, each, _ in uses.iter_rows()
    }
    return _recategorised(frame, {key: [new] for key, new in spelling.items() if new != key[1]})


def _with_unique_ids(frame: pl.DataFrame) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """A dataset without an id takes its address or title, which outlast a change of order."""
    known = [pl.col(name).replace("", None) for name in ("id", "url", "title")]
    published = frame.select(pl.coalesce(*known, (pl.row_index() + 1).cast(pl.String))).to_series()
    if published.is_unique().all():
        return frame.with_columns(id=published, published_id=published), ()
    taken, turns, ids = set(published), Counter[str](), []
    for each in published:
        turns[each] += 1
        while turns[each] > 1 and f"{each}#{turns[each]}" in taken:
            turns[each] += 1
        ids.append(each if turns[each] == 1 else f"{each}#{turns[each]}")
    repeated = [each for each, count in turns.items() if count > 1]
    note = (
        f"Some ids occur more than once ({listing(repeated, 3)}). Every record is kept, and the "
        "later ones have #2, #3 and so on added."
    )
    frame = frame.with_columns(id=pl.Series(ids), published_id=published)
    return frame, (note,)


def _uri_label(uri: str) -> str:
    theme = facts("data_themes").get(uri_tail(uri).upper()) if "/data-theme/" in uri else None
    return str(theme["label"]) if theme else uri_tail(uri)
