"""Turn bytes into text, and say so when the encoding was a guess.

>>> decode("Район;Год\\nМосква;2020".encode("cp1251")).text
'Район;Год\\nМосква;2020'
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from statloom.errors import BadOption, Unreadable

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What Excel writes around the world, less those that Western files are taken for: with cp1250
# among them, one £ in twenty became Ł, and its number was lost.
_CODE_PAGES = (
    *("cp1252", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "cp949", "gb18030"),
)


class Decoded(NamedTuple):
    text: str
    encoding: str
    notes: tuple[str, ...]


def decode(
    data: bytes, name: object = "The file", encoding: str | None = None, declared: str | None = None
) -> Decoded:
    """The text in the user's encoding, or else in the likeliest.

    A code page that the file has `declared` is the only one that competes with Unicode.
    """
    chosen = encoding or likely_encoding(data, (declared,) if declared else _CODE_PAGES)
    with decoding(name, chosen):
        text = data.decode(chosen)
    return Decoded(text, chosen, () if encoding or declared else guess_notes(name, chosen, text))


def likely_encoding(data: bytes, code_pages: tuple[str, ...] = _CODE_PAGES) -> str:
    import chardet

    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=(*_UNICODE, *code_pages),
        no_match_encoding=code_pages[0],
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


@contextmanager
def decoding(name: object, encoding: str) -> Iterator[None]:
    try:
        yield
    except LookupError:
        raise BadOption(f"--encoding cannot be {encoding!r}. Give a name such as cp1252.") from None
    except UnicodeError:
        raise Unreadable(
            f"{name} is not text in {encoding}: it is binary, cut short, or in another encoding. "
            "Name that with --encoding, or save it as CSV in UTF-8."
        ) from None


def guess_notes(name: object, encoding: str, text: str) -> tuple[str, ...]:
    """A note with a word by which the user can tell a wrong guess."""
    if encoding.lower().startswith(("utf", "ascii")) or not (
        letter := re.search(r"[^\x00-\x7f]", text)
    ):
        return ()
    around = re.findall(r"[^\t\r\n,;|\"]+", text[max(letter.start() - 20, 0) : letter.end() + 20])
    example = next(cell for cell in around if not cell.isascii()).strip()
    return (
        f"{name} is not UTF-8. It was read as {encoding}, which gives {example!r}. If that looks "
        "wrong, name its encoding with --encoding, such as cp1252 for Western Europe or cp1250 "
        "for Central Europe.",
    )
