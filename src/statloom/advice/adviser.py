"""A trained adviser: one ranker for each classifier and measure, in a zip of JSON documents."""

import json
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from statloom.advice.features import FEATURES_VERSION, Features
from statloom.advice.ranker import Ranker
from statloom.errors import NotFound, TooLarge, Unreadable, Unsuitable, listing
from statloom.files import check_format, to_json

FORMAT_VERSION = 1
ADVISER_FILE = "adviser.zip"
SHIPPED = Path(__file__).with_name(ADVISER_FILE)
MANIFEST = "manifest.json"
LARGEST_DOCUMENT = 100_000_000


class Adviser:
    """`manifest` says what it was trained on, and how well it ranked other families' tables."""

    def __init__(self, path: Path | None = None) -> None:
        path = path or SHIPPED
        self.path = path / ADVISER_FILE if path.is_dir() else path
        if not self.path.exists():
            raise NotFound(f"{self.path} does not exist. Give the folder of train-adviser.")
        self.manifest = self._read(MANIFEST)
        check_format(self.manifest, FORMAT_VERSION, str(self.path))
        if self.manifest.get("features_version") != FEATURES_VERSION:
            raise Unreadable(
                f"{self.path} was trained on other meta-features than this release computes. "
                "Run train-adviser again with the same --out; its measurements will be reused."
            )
        self._rankers: dict[str, Ranker] = {}

    def _read(self, name: str) -> Any:
        try:
            with zipfile.ZipFile(self.path) as archive:
                if archive.getinfo(name).file_size > LARGEST_DOCUMENT:
                    raise TooLarge(f"{name} in {self.path} is past the limit of 100 MB.")
                return json.loads(archive.read(name))
        except zipfile.BadZipFile, zlib.error, KeyError, ValueError:
            raise Unreadable(
                f"{self.path} is damaged, or is no adviser. Run train-adviser again."
            ) from None

    def record(self, classifier: str, measure: str) -> dict[str, Any]:
        """How many tables taught this ranker, and how it fared on families it had not seen."""
        trained = self.manifest["rankers"]
        if classifier not in trained:
            raise Unsuitable(
                f"{self.path} was trained for {listing(trained)}, and not for {classifier}. "
                f"Run train-adviser with --model {classifier}, or leave out --adviser."
            )
        return trained[classifier][measure]

    def promise(
        self, features: Features, transformations: Sequence[str], classifier: str, measure: str
    ) -> np.ndarray:
        self.record(classifier, measure)
        name = _member(classifier, measure)
        if name not in self._rankers:
            self._rankers[name] = Ranker.from_data(self._read(name))
        return self._rankers[name].promise(features, transformations)


def _member(classifier: str, measure: str) -> str:
    return f"{classifier}/{measure}.json"


def packed(manifest: Mapping[str, Any], rankers: Mapping[tuple[str, str], Ranker]) -> bytes:
    """The adviser's file. It holds no dates, so the same training gives the same bytes."""
    versions = {"format_version": FORMAT_VERSION, "features_version": FEATURES_VERSION}
    documents = {MANIFEST: versions | dict(manifest)}
    documents |= {_member(*key): ranker.to_data() for key, ranker in rankers.items()}
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, document in documents.items():
            archive.writestr(zipfile.ZipInfo(name), to_json(document, None), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
