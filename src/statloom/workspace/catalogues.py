"""Keep catalogues, what was last proposed for them, and what their keepers decided.

A catalogue's datasets lie in a file named after its hash. Its record is written last and in one
step, so a kill leaves the old catalogue or the new one, whole.
"""

import hashlib
import io
import shutil
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from statloom.cubes.names import slug
from statloom.errors import BadOption, Conflict, NotFound, Unreadable, choices_hint
from statloom.files import read_versioned, replacing, to_json, write_atomically
from statloom.formats.catalogues.assembly import assemble, columns_of
from statloom.formats.catalogues.catalogue import Catalogue
from statloom.workspace.store import Workspace

FORMAT_VERSION = 1
# The name under which the workspace's own cubes appear.
OWN_CUBES = "workspace"
_DETAILS = [each.name for each in fields(Catalogue) if each.name != "datasets"]


@dataclass
class Decisions:
    """True for accepted and False for rejected, by dataset and category, or by tag and target."""

    categories: dict[str, dict[str, bool]] = field(default_factory=dict)
    merges: dict[str, dict[str, bool]] = field(default_factory=dict)


class Catalogues:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._root = workspace.root / "catalogues"

    def names(self) -> list[str]:
        stored = sorted(path.parent.name for path in self._root.glob("*/catalogue.json"))
        return stored + [OWN_CUBES] * bool(self.workspace.cube_ids())

    def resolve(self, typed: str) -> str:
        if slug(typed) not in (names := self.names()):
            hint = choices_hint(typed, names) if names else "Add one with `statloom catalog add`."
            raise NotFound(f"The workspace has no catalogue {typed!r}. {hint}")
        return slug(typed)

    def record(self, typed: str) -> dict[str, Any]:
        """The name, source, date, counts and content hash, without reading the datasets."""
        name = self.resolve(typed)
        if name == OWN_CUBES:
            catalogue = self._own_cubes()
            return _describe(name, catalogue, "the workspace's cubes", _parquet(catalogue))
        record = read_versioned(self._root / name / "catalogue.json", FORMAT_VERSION)
        if not record.keys() >= {"name", "source", "added", "content_hash", "counts", *_DETAILS}:
            raise self._damaged(name)
        return record

    def load(self, typed: str) -> Catalogue:
        name = self.resolve(typed)
        if name == OWN_CUBES:
            return self._own_cubes()
        record = self.record(name)
        try:
            datasets = pl.read_parquet(self._content(name, record).read_bytes())
        except FileNotFoundError, pl.exceptions.PolarsError:
            if self.record(name)["content_hash"] != record["content_hash"]:
                return self.load(name)
            raise self._damaged(name) from None
        details = {key: record[key] for key in _DETAILS}
        details["notes"] = tuple(details["notes"])
        return Catalogue(datasets, **details)

    def check_free(self, typed: str, source: str, replace: bool) -> str:
        """The name as it will be stored. Only the same source may overwrite it unasked."""
        name = slug(typed)
        if not name or name == OWN_CUBES:
            raise BadOption(
                f"{typed!r} cannot name a catalogue. Use letters and digits, and not "
                f"{OWN_CUBES!r}, which stands for the workspace's own cubes."
            )
        if not replace and name in self.names():
            held = self.record(name)["source"]
            if held != source or not source:
                raise Conflict(
                    f"The catalogue {name!r} already holds {held or 'a data frame'}. Choose "
                    "another --name, or give --replace."
                )
        return name

    def put(self, typed: str, catalogue: Catalogue, source: str, replace: bool) -> dict[str, Any]:
        """Store a catalogue. The keeper's decisions outlive its being fetched again."""
        content = _parquet(catalogue)
        with self.workspace.lock():
            name = self.check_free(typed, source, replace)
            record = _describe(name, catalogue, source, content)
            if replace:
                for kind in ("merges", "suggestions"):
                    (self._root / name / f"{kind}.parquet").unlink(missing_ok=True)
            write_atomically(current := self._content(name, record), content)
            write_atomically(self._root / name / "catalogue.json", to_json(record))
            for old in (*current.parent.glob("datasets-*"), *current.parent.glob(".*.partial.*")):
                if old != current:
                    old.unlink()
        return record

    def remove(self, typed: str) -> str:
        with self.workspace.lock():
            name = self.resolve(typed)
            if name == OWN_CUBES:
                raise BadOption(f"{name!r} is the workspace's own cubes. Use `statloom remove`.")
            (self._root / name / "catalogue.json").unlink()
            shutil.rmtree(self._root / name)
        return name

    def decisions(self, typed: str) -> Decisions:
        path = self._root / self.resolve(typed) / "decisions.json"
        if not path.exists():
            return Decisions()
        stored = read_versioned(path, FORMAT_VERSION)
        return Decisions(stored.get("categories", {}), stored.get("merges", {}))

    def put_decisions(self, typed: str, decisions: Decisions) -> None:
        """Hold the workspace's lock from reading the decisions until this returns."""
        document = {"format_version": FORMAT_VERSION, **asdict(decisions)}
        write_atomically(self._root / self.resolve(typed) / "decisions.json", to_json(document))

    def proposals(self, typed: str, kind: str) -> pl.DataFrame | None:
        """The "merges" or "suggestions" last shown to the keeper. They can be made again."""
        try:
            return pl.read_parquet(
                (self._root / self.resolve(typed) / f"{kind}.parquet").read_bytes()
            )
        except FileNotFoundError, pl.exceptions.PolarsError:
            return None

    def put_proposals(self, typed: str, kind: str, frame: pl.DataFrame) -> None:
        with self.workspace.lock():
            path = self._root / self.resolve(typed) / f"{kind}.parquet"
            with replacing(path) as scratch:
                frame.write_parquet(scratch)

    def _content(self, name: str, record: dict[str, Any]) -> Path:
        return self._root / name / f"datasets-{slug(record['content_hash'][:16])}.parquet"

    def _damaged(self, name: str) -> Unreadable:
        return Unreadable(f"The stored catalogue {name!r} is damaged. Add it again with --replace.")

    def _own_cubes(self) -> Catalogue:
        """Each cube as a dataset, tagged with its dimensions and measures."""
        rows = [
            {
                "id": record.id,
                "title": record.metadata.title or record.id.replace("-", " "),
                "description": record.metadata.description,
                "publisher": record.metadata.publisher,
                "url": record.metadata.source,
                "licence": record.metadata.licence,
                "tags": [*record.dimensions, *filter(None, record.members.get("measure", ()))],
            }
            for record in self.workspace.records()
        ]
        return assemble(columns_of(rows), "The workspace", format="cubes")


def _parquet(catalogue: Catalogue) -> bytes:
    catalogue.datasets.write_parquet(buffer := io.BytesIO(), compression_level=1)
    return buffer.getvalue()


def _describe(name: str, catalogue: Catalogue, source: str, content: bytes) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "name": name,
        "source": source,
        "added": datetime.now(UTC).isoformat(timespec="seconds"),
        "content_hash": hashlib.sha256(content).hexdigest(),
        "counts": catalogue.counts(),
        **{key: getattr(catalogue, key) for key in _DETAILS},
    }
