"""The folder where cubes are kept, safe against a kill, a full disk and other commands.

A cube's content lies in files named after its hash, which never change. Its record is written
last and in one step, so that readers, who take no lock, see the old cube or the new one whole.
"""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from statloom.cubes.cube import Cube
from statloom.cubes.names import slug
from statloom.cubes.period import Period
from statloom.errors import BadOption, Conflict, NotFound, Unreadable, choices_hint
from statloom.files import read_versioned, replacing, to_json, write_atomically
from statloom.workspace.records import CubeRecord, Origin

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT_VERSION = 1
DEFAULT_FOLDER = "statloom-workspace"
LOCK_WAIT_SECONDS = 600
_PARTIAL = ".*.partial.*"
# A study that began before a cube was replaced goes on reading the old content for this long.
SUPERSEDED_KEPT_SECONDS = 24 * 3600


class Workspace:
    """Make one with `Workspace.open`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._records = root / "cubes"
        self._contents = root / "contents"

    @classmethod
    def open(cls, path: Path | str | None = None, create: bool = False) -> Workspace:
        root = workspace_root(path)
        marker = root / "workspace.json"
        if root.is_file():
            raise BadOption(f"{root} is a file. Give --workspace the name of a folder.")
        if not marker.exists():
            if not create:
                raise NotFound(
                    f"There is no workspace at {root}. Make one with `statloom add`, or point "
                    "to yours with --workspace."
                )
            owned = [root / name for name in ("cubes", "contents", "scratch")]
            # The marker is written first, so these can only be someone else's folders.
            if any(folder.exists() for folder in owned) and not marker.exists():
                raise Conflict(
                    f"{root} is not a workspace, and has folders that one would use. Give "
                    "--workspace a new folder."
                )
            write_atomically(marker, to_json({"format_version": FORMAT_VERSION}))
        read_versioned(marker, FORMAT_VERSION)
        return cls(root)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other writers out. The system releases the lock if its holder is killed."""
        from filelock import Timeout

        try:
            held = _file_lock(self.root / "write.lock").acquire(LOCK_WAIT_SECONDS)
        except Timeout:
            raise Conflict(
                f"Another command has been writing to {self.root} for over "
                f"{LOCK_WAIT_SECONDS // 60} minutes. Try again when it has finished."
            ) from None
        with held:
            yield

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the workspace's disk, removed afterwards or by the next command."""
        folder = self.root / "scratch" / secrets.token_hex(8)
        folder.parent.mkdir(exist_ok=True)
        in_use = _file_lock(folder.with_suffix(".lock"))
        with self.lock():
            self._sweep_scratch()
            in_use.acquire()
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            in_use.release()
            with suppress(OSError):
                folder.with_suffix(".lock").unlink()

    def cube_ids(self) -> list[str]:
        names = os.listdir(self._records) if self._records.is_dir() else []  # noqa: PTH208
        return sorted(name[:-5] for name in names if name.endswith(".json") and name[0] != ".")

    def __contains__(self, id: str) -> bool:
        return self._record_path(id).exists()

    def records(self) -> list[CubeRecord]:
        """Those that can be read: one that is damaged, or was just removed, is passed over."""
        found = []
        for id in self.cube_ids():
            with suppress(NotFound, Unreadable):
                found.append(_read_record(f"{self._records}{os.sep}{id}.json"))
        return found

    def is_damaged(self, id: str) -> bool:
        return id in self and self._current_content(id) is None

    def holds(self, path: Path) -> bool:
        """Whether a path lies among the files in which cubes are stored."""
        return any(
            path.resolve().is_relative_to(own.resolve()) for own in (self._records, self._contents)
        )

    def record(self, id: str) -> CubeRecord:
        return _read_record(self._existing(id))

    def cube(self, cube: str | CubeRecord) -> Cube:
        """The cube with this id, or the edition that this record describes."""
        import polars as pl

        from statloom.cubes.parquet import checksum, scan_observations

        record = self.record(cube) if isinstance(cube, str) else cube
        path = self.derived(record, "observations.parquet")
        try:
            details = read_versioned(self.derived(record, "details.json"), FORMAT_VERSION)
            observations = scan_observations([path])
            observations.collect_schema()
            # Damage within a page would show only later, or as wrong values. A file that nothing
            # has written to since is spared the check, so that one slice stays cheap to read.
            untouched = details.get("written_ns") == path.stat().st_mtime_ns
            intact = untouched or "crc32" not in details or details["crc32"] == checksum(path)
        except NotFound, Unreadable, FileNotFoundError, pl.exceptions.PolarsError:
            intact = False
        if not intact:
            raise Unreadable(
                f"The stored observations of {record.id} are missing or damaged. Add the cube "
                "again with --replace."
            )
        periods = {
            label: Period(date.fromisoformat(start), date.fromisoformat(end), label)
            for label, (start, end) in details["periods"].items()
        }
        return Cube(
            record.id,
            observations,
            record.dimensions,
            periods,
            record.metadata,
            details["labels"],
            record.understood,
            record.notes,
            record.source_columns,
        )

    def derived(self, record: CubeRecord, name: str) -> Path:
        """Where to keep a file made from one cube's content. It goes when that content does."""
        return self._contents / f"{record.id}.{record.content_hash[:16]}" / name

    def put(self, cube: Cube, origin: Origin, record: CubeRecord | None = None) -> CubeRecord:
        """Store the cube in place of any with its id. `record` saves describing it again."""
        from statloom.cubes.parquet import checksum, write_observations

        if not cube.id or cube.id != slug(cube.id):
            raise BadOption(f"{cube.id!r} cannot be an id. Use letters, digits and hyphens.")
        record = record or describe(cube, origin)
        periods = {label: (str(p.start), str(p.end)) for label, p in cube.periods.items()}
        details = {"format_version": FORMAT_VERSION, "periods": periods, "labels": cube.labels}
        with self.lock():
            try:
                if not self._is_intact(record):
                    path = self.derived(record, "observations.parquet")
                    with replacing(path) as scratch:
                        write_observations(cube.observations, scratch)
                    details |= {"crc32": checksum(path), "written_ns": path.stat().st_mtime_ns}
                    write_atomically(self.derived(record, "details.json"), json.dumps(details))
            except BaseException:
                if self._current_content(cube.id) != self.derived(record, ""):
                    shutil.rmtree(self.derived(record, ""), ignore_errors=True)
                raise
            if old := self._current_content(cube.id):
                with suppress(FileNotFoundError):
                    os.utime(old)
            document = {"format_version": FORMAT_VERSION, **record.to_dict()}
            write_atomically(self._record_path(record.id), to_json(document))
        return record

    def remove(self, id: str) -> None:
        with self.lock():
            path = self._existing(id)
            path.unlink()
            for folder in self._contents.glob(f"{path.stem}.*"):
                shutil.rmtree(folder, ignore_errors=True)

    def sweep(self) -> None:
        """Delete what killed commands left half-written, and content long since replaced."""
        with self.lock():
            for partial in (*self._records.glob(_PARTIAL), *self._contents.glob(f"*/{_PARTIAL}")):
                partial.unlink(missing_ok=True)
            for folder in self._contents.glob("*.*"):
                id = folder.name.rpartition(".")[0]
                age = time.time() - folder.stat().st_mtime
                current = self._current_content(id)
                if id not in self or (
                    current not in (folder, None) and age > SUPERSEDED_KEPT_SECONDS
                ):
                    shutil.rmtree(folder, ignore_errors=True)

    def _sweep_scratch(self) -> None:
        from filelock import Timeout

        for marker in (self.root / "scratch").glob("*.lock"):
            with suppress(Timeout, OSError):
                with _file_lock(marker, shared=False).acquire(0):
                    shutil.rmtree(marker.with_suffix(""), ignore_errors=True)
                marker.unlink()

    def _is_intact(self, record: CubeRecord) -> bool:
        """Whether this content is stored already, in files that a reader may have open."""
        import polars as pl

        with suppress(Unreadable, KeyError, OSError, pl.exceptions.PolarsError):
            return describe(self.cube(record), record.origin).content_hash == record.content_hash
        return False

    def _current_content(self, id: str) -> Path | None:
        try:
            return self.derived(self.record(id), "") if id in self else None
        except NotFound, Unreadable:
            return None

    def _record_path(self, id: str) -> Path:
        return self._records / f"{slug(id)}.json"

    def _existing(self, id: str) -> Path:
        if id not in self:
            hint = choices_hint(id, self.cube_ids())
            raise NotFound(f"The workspace {self.root} has no cube {id!r}. {hint}")
        return self._record_path(id)


def workspace_root(path: Path | str | None) -> Path:
    return Path(path or os.environ.get("STATLOOM_WORKSPACE") or DEFAULT_FOLDER).absolute()


def describe(cube: Cube, origin: Origin) -> CubeRecord:
    """The record that the cube would have."""
    from statloom.cubes.survey import survey

    return CubeRecord.of(cube, survey(cube), origin)


def _read_record(path: Path | str) -> CubeRecord:
    try:
        status = os.stat(path)  # noqa: PTH116
    except FileNotFoundError:
        raise NotFound(f"{path} was just removed by another command.") from None
    return _parsed_record(str(path), (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4096)
def _parsed_record(name: str, edition: tuple[int, ...]) -> CubeRecord:
    """The web app asks for every record at every change, so each edition is parsed once."""
    path = Path(name)
    try:
        return CubeRecord.from_dict(read_versioned(path, FORMAT_VERSION))
    except KeyError, TypeError, Unreadable:
        raise Unreadable(
            f"The record {path} is damaged. Add {path.stem} again with --replace, or remove it."
        ) from None


def _file_lock(path: Path, shared: bool = True) -> BaseFileLock:
    from filelock import FileLock

    # One object for each path makes the lock re-entrant within a thread.
    return FileLock(path.resolve(), is_singleton=shared)
