"""Open a publisher's JSON, XML or text within stated limits, reaching nothing outside it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from statloom.errors import TooLarge, Unreadable
from statloom.formats.tables.content import opened, read_bytes
from statloom.formats.tables.encoding import decode

MAX_CELLS = 50_000_000
XML_GUARDS: dict[str, Any] = {"resolve_entities": False, "no_network": True, "load_dtd": False}


def check_cells(count: int, name: str) -> None:
    if count > MAX_CELLS:
        raise TooLarge(
            f"{name} declares more than {MAX_CELLS:,} cells, which is the limit. "
            "Download a smaller selection."
        )


def head(path: Path, size: int = 65_536) -> bytes:
    """The first bytes of a file, plain or gzipped."""
    with opened(path) as source:
        return bare_start(source.read(size))


def bare_start(start: bytes) -> bytes:
    """Bytes by which to recognise a format, without any mark, UTF-16 padding or leading space."""
    return start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def read_json(path: Path) -> Any:
    return parse_json(read_bytes(path), path.name)


def parse_json(data: bytes, name: str) -> Any:
    try:
        return json.loads(decode(data, name).text)
    except RecursionError:
        raise TooLarge(f"{name} is nested too deeply to be statistics.") from None
    except ValueError as error:
        raise Unreadable(f"{name} is not valid JSON ({error}). Download it again.") from None


def parse_xml(data: bytes, name: str, *, own_entities: bool = False) -> Any:
    """The root element. Nothing is fetched, and at most the document's own entities expand."""
    from lxml import etree

    guards = XML_GUARDS | ({"resolve_entities": "internal"} if own_entities else {})
    parser = etree.XMLParser(remove_comments=True, remove_pis=True, **guards)
    with malformed(name, "XML"):
        return etree.fromstring(data.lstrip(), parser)


@contextmanager
def malformed(name: str, kind: str) -> Iterator[None]:
    """Report a document that breaks its format's rules, wherever the walk through it trips."""
    try:
        yield
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        SyntaxError,
        OverflowError,
        RecursionError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise Unreadable(
            f"{name} is not valid {kind}: {cause[:300].rstrip('.')}. "
            "Download it again, or ask its publisher."
        ) from error


def inside(folder: Path, reference: str, name: str) -> Path:
    """The file to which `name` refers, provided that it lies in `folder`."""
    target = (folder / reference.replace("\\", "/")).resolve()
    if "://" in reference or not target.is_relative_to(folder.resolve()):
        raise Unreadable(
            f"{name} refers to {reference!r}, which is outside its folder. Statloom follows no "
            "such reference: put that file beside it, and refer to it by name."
        )
    return target


def plain(value: object) -> str | None:
    """A publisher's words on one line, or None if there are none."""
    return (" ".join(str(value).split()) or None) if isinstance(value, str | int | float) else None
