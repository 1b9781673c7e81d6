"""Formal contexts: Burmeister's `.cxt`, and FIMI's one line of items for each object."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from statloom.errors import Unreadable
from statloom.formats.tables import decode, read_bytes

CONTEXT_SUFFIXES = (".cxt", ".dat", ".fimi", ".txt")


class NamedContext(NamedTuple):
    objects: list[str]
    attributes: list[str]
    rows: list[list[str]]


def is_context(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(CONTEXT_SUFFIXES)


def read_context(path: Path, encoding: str | None = None) -> NamedContext:
    text = decode(read_bytes(path), path, encoding).text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise Unreadable(f"{path} is empty. Check the path.")
    if ".cxt" in path.name.lower() or text.startswith("B\n\n"):
        return _read_cxt(text.lstrip().split("\n"), str(path))
    if any(mark in text for mark in ",;|"):
        raise Unreadable(
            f"{path} is not in FIMI form, where spaces part the items. If it is an inventory, "
            "name it .csv."
        )
    rows = [line.split() for line in text.rstrip().split("\n")]
    attributes = list(dict.fromkeys(item for row in rows for item in row))
    return NamedContext([str(number + 1) for number in range(len(rows))], attributes, rows)


def _read_cxt(raw: list[str], name: str) -> NamedContext:
    def damaged(cause: str) -> Unreadable:
        return Unreadable(
            f"{name} is not a valid .cxt file: {cause}. Correct it or export it again."
        )

    lines = [line.strip() for line in raw]
    if lines[0].upper() != "B":
        raise damaged("its first line is not B")
    # The second line is the context's name, which is usually empty and sometimes left out.
    start = next((at for at in (2, 1) if sum(map(str.isdecimal, lines[at : at + 2])) == 2), None)
    if start is None or max(map(len, lines[start : start + 2])) > 12:
        raise damaged("it does not give the numbers of objects and attributes")
    n_objects, n_attributes = map(int, lines[start : start + 2])
    body = [line for line in lines[start + 2 :] if line]
    n_names = n_objects + n_attributes
    expected = n_names + (n_objects if n_attributes else 0)
    if len(body) != expected:
        raise damaged(
            f"{n_objects:,} objects and {n_attributes:,} attributes need {expected:,} lines of "
            f"names and crosses, but it has {len(body):,}"
        )
    objects, attributes = body[:n_objects], body[n_objects:n_names]
    if len(set(attributes)) < n_attributes:
        attributes = [f"{each} ({number + 1})" for number, each in enumerate(attributes)]
    rows = []
    for subject, crosses in zip(objects, body[n_names:] or [""] * n_objects, strict=True):
        if len(crosses) != n_attributes or crosses.strip("Xx."):
            raise damaged(f"the row of {subject!r} is not {n_attributes:,} crosses and dots")
        rows.append([attributes[place] for place in _crosses(crosses.upper())])
    return NamedContext(objects, attributes, rows)


def _crosses(row: str) -> list[int]:
    places = [row.find("X")]
    while places[-1] >= 0:
        places.append(row.find("X", places[-1] + 1))
    return places[:-1]


def cxt_bytes(
    objects: Sequence[str], attributes: Sequence[str], rows: Sequence[Collection[str]]
) -> bytes:
    r"""
    >>> cxt_bytes(["frog"], ["swims", "flies"], [["swims"]])
    b'B\n\n1\n2\n\nfrog\nswims\nflies\nX.\n'
    """
    names = [" ".join(each.split()) for each in (*objects, *attributes)]
    header = "\n".join(["B", "", str(len(objects)), str(len(attributes)), "", *names, ""])
    places = {attribute: place for place, attribute in enumerate(attributes)}
    crosses = bytearray(b"." * len(attributes) + b"\n") * len(rows)
    for number, row in enumerate(rows):
        for attribute in row:
            crosses[number * (len(attributes) + 1) + places[attribute]] = ord("X")
    return header.encode() + crosses
