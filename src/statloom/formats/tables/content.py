"""A file's bytes, within the stated limits."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from statloom.errors import NotFound, TooLarge, Unreadable, is_full_disk

MOST_BYTES = 2 * 2**30
MOST_CELLS = 300_000_000
MOST_COLUMNS = 50_000
# Real tables shrink up to about 100 times. Below the floor, any expansion is harmless.
MOST_EXPANSION, EXPANSION_FLOOR = 500, 64 * 2**20


def most_unpacked(packed: int) -> int:
    return min(MOST_BYTES, max(EXPANSION_FLOOR, packed * MOST_EXPANSION))


def too_large(name: object, limit: int) -> TooLarge:
    return TooLarge(
        f"{name} holds more than {limit / 2**20:,.0f} MB. The limit is {MOST_BYTES // 2**30} GB, "
        f"and {MOST_EXPANSION} times the size of a compressed file. Unpack it, split it, or save "
        "it as Parquet."
    )


def check_shape(name: object, rows: int, columns: int, most: int = MOST_CELLS) -> None:
    if columns > MOST_COLUMNS or rows * columns > most:
        raise TooLarge(
            f"{name} has {rows:,} rows and {columns:,} columns. The limits are "
            f"{MOST_COLUMNS:,} columns and {most:,} cells. Split it, or remove stray cells."
        )


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """The file's content, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
    except FileNotFoundError, NotADirectoryError:
        raise NotFound(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise Unreadable(f"{path} is a folder. Give the name of a file in it.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise Unreadable(f"{path} is damaged or cut short ({error}). Fetch it again.") from None
    except OSError as error:
        if is_full_disk(error):  # from writing a copy of it
            raise
        raise Unreadable(f"{path} cannot be opened: {error.strerror}.") from None


def read_bytes(path: Path) -> bytes:
    with opened(path) as file:
        size = path.stat().st_size
        limit = most_unpacked(size) if path.is_file() else MOST_BYTES
        pieces, total = [], 0
        while size <= limit and total <= limit and (piece := file.read(2**26)):
            pieces.append(piece)
            total += len(piece)
    if max(size, total) > limit:
        raise too_large(path, limit)
    return b"".join(pieces)
