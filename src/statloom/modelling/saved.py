"""The saved model: one versioned JSON file, which runs no code when it is opened."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from polars.exceptions import PolarsError

from statloom.errors import NotFound, Unreadable
from statloom.files import read_versioned, to_json

FORMAT_VERSION = 1
MODEL_FILE = "model/model.json"
KINDS = ("table", "cluster", "study")


def model_json(kind: str, body: Mapping[str, Any]) -> str:
    """The text of `MODEL_FILE`. NaN is stored as null."""
    text = to_json({"format_version": FORMAT_VERSION, "kind": kind, **body}, indent=None)
    return f'{text[:-1]}, "sha256": "{_checksum(json.loads(text))}"}}'


def _checksum(document: Mapping[str, Any]) -> str:
    """Of the content alone, so that an editor may indent the file."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()


def find_model(path: Path) -> Path:
    """The model's file, from a job's output folder, its `model` folder or the file itself."""
    places = (path / "model.json", path / MODEL_FILE, path)
    found = next((place for place in places if place.is_file()), None)
    if found is None:
        raise NotFound(
            f"There is no saved model at {path}. Give the folder that fit, cluster or study "
            "wrote with --out, or the model folder inside it."
        )
    return found


def read_model(path: Path) -> dict[str, Any]:
    found = find_model(path)
    document = read_versioned(found, FORMAT_VERSION)
    if document.get("kind") not in KINDS:
        raise Unreadable(f"{found} is not a saved model. Give the model folder of a finished run.")
    if (stored := document.pop("sha256", None)) is not None and stored != _checksum(document):
        raise Unreadable(
            f"{found} is damaged, or was edited after it was saved. Restore it or fit it again."
        )
    return document


@contextmanager
def restoring() -> Iterator[None]:
    """Turn the errors of reading an edited or incomplete model into a clear one."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, PolarsError) as error:
        raise Unreadable(
            f"The saved model is damaged ({type(error).__name__}: {error}). "
            "Restore it or fit it again."
        ) from None
