"""Keep the checked parts of an unfinished harvest, so that running it again carries on."""

import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from statloom.files import write_atomically
from statloom.progress import Progress

# Older parts may belong to an older edition, even where the portal does not say so.
KEEP_SECONDS = 24 * 3600


def digest(*identity: object) -> str:
    text = json.dumps(identity, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def within(self, *identity: object) -> Spool:
        return Spool(self.folder / digest(*identity))

    @contextmanager
    def claimed(self, progress: Progress) -> Iterator[None]:
        """Wait for any other command that is filling this spool, or their bytes would mix."""
        from filelock import FileLock, Timeout

        lock = FileLock(marker := self.folder.with_suffix(".lock"))
        while not lock.is_locked:
            try:
                lock.acquire(0.5)
            except Timeout:
                progress("Waiting for another command that fetches the same", 0, None)
        try:
            yield
        finally:
            with suppress(OSError):
                marker.unlink()
            lock.release()

    def kept(self, identity: object, fetch: Callable[[], bytes]) -> bytes:
        """The part from an earlier run, or else from `fetch`, which raises unless it is whole."""
        path = self.folder / digest(identity)
        if not path.exists():
            write_atomically(path, fetch())
        return path.read_bytes()

    def has(self, identity: object) -> bool:
        return (self.folder / digest(identity)).exists()

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def sweep(self) -> None:
        """Delete the harvests in this folder that are too old to carry on."""
        for each in self.folder.glob("*"):
            ages = (time.time() - path.stat().st_mtime for path in (each, *each.rglob("*")))
            # Another command may finish its harvest meanwhile.
            with suppress(FileNotFoundError):
                if max(ages) > KEEP_SECONDS:
                    Spool(each).clear()
