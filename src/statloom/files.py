"""Atomic writes, and the versioned JSON in which everything stored is described."""

import hashlib
import json
import os
import re
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from statloom.errors import NewerFormat, NotFound, Unreadable

PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(6)}.partial{path.suffix}")
    try:
        with system_errors(path):
            yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        _patiently(lambda: scratch.replace(path))
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def system_errors(path: Path) -> Iterator[None]:
    """XlsxWriter wraps the system's error in one of its own, and Polars gives only its text."""
    try:
        yield
    except Exception as error:
        if error.args and isinstance(error.args[0], OSError):
            raise OSError(error.args[0].errno, error.args[0].strerror, str(path)) from None
        if found := re.search(r"\(os error (\d+)\)", str(error)):
            raise OSError(number := int(found[1]), os.strerror(number), str(path), number) from None
        raise


def _patiently[T](action: Callable[[], T]) -> T:
    """Windows will not replace a file that is being read, nor open one that is being replaced."""
    for pause in PAUSES if os.name == "nt" else ():
        try:
            return action()
        except PermissionError:
            time.sleep(pause)
    return action()


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def to_json(document: object, indent: int | None = 2) -> str:
    """Strict JSON: NumPy values become plain ones, and NaN and infinities become null."""
    loose = json.dumps(document, default=_plain)
    return json.dumps(
        json.loads(loose, parse_constant=lambda _: None), indent=indent, ensure_ascii=False
    )


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def check_format(document: object, newest: int, what: str) -> None:
    """Refuse a stored document that has no format version, or one from a later release."""
    version = document.get("format_version") if isinstance(document, Mapping) else None
    if not isinstance(version, int):
        raise Unreadable(f"{what} has no format_version, so Statloom did not write it.")
    if version > newest:
        raise NewerFormat(
            f"{what} has format {version}, and this release reads formats up to {newest}. "
            "Upgrade Statloom to open it."
        )


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """Read a JSON document that Statloom stored."""
    try:
        document: dict[str, Any] = json.loads(_patiently(path.read_bytes))
    except FileNotFoundError, NotADirectoryError:
        raise NotFound(f"{path} does not exist. Check the path.") from None
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"{path} is damaged ({error}). Restore it or make it again.") from None
    check_format(document, newest, str(path))
    return document


def cache_folder() -> Path:
    """Where to keep what can be made or downloaded again."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("STATLOOM_CACHE") or user_cache_path("statloom"))


def file_hash(path: Path) -> str:
    with path.open("rb") as source:
        return hashlib.file_digest(source, "sha256").hexdigest()
