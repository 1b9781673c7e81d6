"""Past and present runs of jobs, each in a folder of its own under `runs/`.

Whoever has a run in hand holds its lock. So a run that is recorded as unfinished, but whose lock
is free, was cut short by a crash or a restart.
"""

import re
import secrets
import shutil
import threading
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from statloom.errors import Conflict, NotFound, StatloomError, Unreadable
from statloom.files import read_versioned, to_json, write_atomically

FORMAT_VERSION = 1
RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")

State = Literal["waiting", "running", "done", "failed", "cancelled", "interrupted"]


@dataclass(frozen=True)
class Run:
    id: str
    command: str
    # As the user gave them, without secrets. Paths are relative to the workspace.
    options: dict[str, Any]
    created: str
    state: State = "waiting"
    seconds: float | None = None
    summary: str = ""
    notes: list[str] = field(default_factory=list)
    has_report: bool = False
    error: dict[str, str] | None = None

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


class Runs:
    def __init__(self, workspace_root: Path) -> None:
        self.root = workspace_root / "runs"
        self._held: dict[str, Any] = {}
        # Runs in hand, and any whose end a full disk kept from being recorded. Their files are
        # not read, since Windows cannot replace a file while a page is reading it.
        self._own: dict[str, Run] = {}
        self._read: dict[str, tuple[int, Run]] = {}
        self._probing = threading.Lock()

    def create(self, command: str, options: dict[str, Any], resuming: Run | None = None) -> Run:
        """Record a new run, which this process holds until `finish`.

        It takes over whatever outputs the unfinished run `resuming` left.
        """
        now = datetime.now(UTC)
        run = Run(f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}", command, options, now.isoformat())
        self.folder(run.id).mkdir(parents=True)
        try:
            self._held[run.id] = self._lock(run.id)
            self._held[run.id].acquire()
            self.update(run)
            if resuming:
                with suppress(FileNotFoundError):
                    self.outputs(resuming.id).rename(self.outputs(run.id))
            self.outputs(run.id).mkdir(exist_ok=True)
        except OSError:
            self._own.pop(run.id, None)
            self._held.pop(run.id).release()
            shutil.rmtree(self.folder(run.id), ignore_errors=True)
            raise
        return run

    def update(self, run: Run, **changes: Any) -> None:
        changed = replace(run, **changes)
        document = {"format_version": FORMAT_VERSION, **asdict(changed)}
        write_atomically(self.folder(run.id) / "run.json", to_json(document))
        self._own[run.id] = changed

    def finish(self, run: Run, state: State, keep_outputs: bool = False, **changes: Any) -> None:
        if state != "done" and not keep_outputs:
            shutil.rmtree(self.outputs(run.id), ignore_errors=True)
        try:
            self.update(run, state=state, **changes)
            del self._own[run.id]
        except OSError:
            self._own[run.id] = replace(run, state=state, **changes)
        finally:
            self._held.pop(run.id).release()

    def get(self, run_id: str) -> Run:
        if run := self._own.get(run_id):
            return run
        run = self._stored(run_id)
        if run.is_active:
            # One at a time, or a second reader would take the first for the run's owner.
            with self._probing, suppress(Timeout), self._lock(run_id):
                run = self._stored(run_id)
                return replace(run, state="interrupted") if run.is_active else run
        return run

    def all(self) -> list[Run]:
        """Newest first. A damaged record does not hide the others."""
        runs = []
        for folder in self.root.iterdir() if self.root.exists() else ():
            with suppress(StatloomError):
                runs.append(self.get(folder.name))
        return sorted(runs, key=lambda run: run.created, reverse=True)

    def remove(self, run_id: str) -> None:
        if self.get(run_id).is_active:
            raise Conflict("That run has not finished. Cancel it first.")
        (self.folder(run_id) / "run.json").unlink()
        self._own.pop(run_id, None)
        shutil.rmtree(self.folder(run_id))

    def folder(self, run_id: str) -> Path:
        if not RUN_ID.fullmatch(run_id):
            raise _missing(run_id)
        return self.root / run_id

    def outputs(self, run_id: str) -> Path:
        return self.folder(run_id) / "out"

    def files(self, run_id: str) -> dict[str, Path]:
        """What a finished run wrote, by its path below the outputs, bar a workspace of its own."""
        if self.get(run_id).state != "done":
            return {}
        folder = self.outputs(run_id)
        inner = {marker.parent for marker in folder.glob("*/workspace.json")}
        paths = [p for p in folder.rglob("[!.]*") if p.is_file() and inner.isdisjoint(p.parents)]
        return {path.relative_to(folder).as_posix(): path for path in sorted(paths)}

    def _lock(self, run_id: str) -> Any:
        return FileLock(self.folder(run_id) / "run.lock", timeout=0, thread_local=False)

    def _stored(self, run_id: str) -> Run:
        path = self.folder(run_id) / "run.json"
        try:
            written = path.stat().st_mtime_ns
        except FileNotFoundError, NotADirectoryError:
            raise _missing(run_id) from None
        seen, run = self._read.get(run_id, (None, None))
        if run is None or run.is_active or seen != written:
            document = read_versioned(path, FORMAT_VERSION)
            del document["format_version"]
            try:
                run = Run(**document)
            except TypeError:
                raise Unreadable(f"{path} is damaged. Delete that run's folder.") from None
            self._read[run_id] = written, run
        return run


def _missing(run_id: str) -> NotFound:
    return NotFound(f"There is no run {run_id!r}. It may have been deleted: see Results.")
