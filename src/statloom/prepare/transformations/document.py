"""Unfitted steps as they are written in `pipeline.json`."""

from collections.abc import Sequence
from typing import Any

FORMAT_VERSION = 1
PIPELINE_FILE = "pipeline.json"

NamedSteps = Sequence[tuple[str, Sequence[str]]]
"""Pairs of a transformation's name and the columns that it takes."""


def document_of(steps: NamedSteps) -> dict[str, Any]:
    listed = [{"transformation": name, "columns": list(taken)} for name, taken in steps]
    return {"format_version": FORMAT_VERSION, "steps": listed}


def steps_in(document: dict[str, Any]) -> NamedSteps:
    return [
        (str(step["transformation"]), list(map(str, step["columns"]))) for step in document["steps"]
    ]
