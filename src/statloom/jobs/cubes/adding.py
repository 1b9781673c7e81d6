"""Read one file or frame after another into the workspace, and carry on past bad ones."""

import errno
import hashlib
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from statloom.cubes.cube import Cube
from statloom.cubes.names import slug
from statloom.errors import Cancelled, Conflict, NewerFormat, StatloomError
from statloom.files import file_hash
from statloom.formats.source import Skipped, Source
from statloom.jobs.cubes.corrections import merged, read_options
from statloom.jobs.cubes.keeping import Keeper, Kept
from statloom.progress import Progress
from statloom.workspace.records import CubeRecord, Origin


@dataclass
class Adding:
    keeper: Keeper
    progress: Progress
    given: Mapping[str, Any]
    id: str | None = None
    skipped: list[Skipped] = field(default_factory=list)

    def attempt(self, name: str, step: Callable[[], None], alone: bool) -> None:
        """Among several sources, one that fails is reported and the rest go in."""
        try:
            step()
        except Cancelled, NewerFormat:
            raise
        except StatloomError as error:
            if not alone:
                self.skipped.append(Skipped(name, str(error)))
                return
            if Path(name).name not in str(error):
                error.args = (f"{name}: {error}",)
            raise
        except OSError as error:
            # A file that cannot be opened is that file's trouble; a full disk is everyone's.
            its_own = error.errno in (errno.EACCES, errno.ENOENT) and str(error.filename) == name
            if alone or not its_own:
                raise
            self.skipped.append(Skipped(name, f"{error.strerror}."))

    def source(self, source: Source, in_folder: bool) -> None:
        from statloom.cubes.assembly import with_period_and_unit

        origin, given = _origin_of(source), dict(self.given)
        # A folder's --period is for the tables that give no sign of theirs.
        fallback = given.pop("period", None) if in_folder else None
        editions = self._earlier.get(str(source.paths[0].resolve()))
        earlier = editions.get(origin().fingerprint) if editions else None
        if earlier and given.get("sheet") not in (None, earlier.understood.get("sheet")):
            earlier = None
        if earlier:
            given = merged(earlier.origin.options, given)
            if given == earlier.origin.options and (earlier.n_periods or not fallback):
                self.keeper.kept.append(Kept(earlier, "unchanged"))
                return
        with closing(self._cubes(source, origin, given)) as cubes:
            for cube, its_origin in cubes:
                if fallback and not cube.periods:
                    cube = with_period_and_unit(cube, fallback, None, given.get("year_start"))
                    options = {**its_origin.options, "period": fallback}
                    its_origin = replace(its_origin, options=options)
                id = earlier.id if earlier else self._id(cube, its_origin.key)
                self._keep(replace(cube, id=id), its_origin)

    def again(self, source: Source, record: CubeRecord) -> None:
        """Replace one cube with what its source now gives."""
        other_sheet = self.given.get("sheet") != record.origin.options.get("sheet")
        with closing(self._cubes(source, _origin_of(source), self.given)) as cubes:
            for cube, origin in cubes:
                if other_sheet or origin.key == record.origin.key:
                    self.keeper.keep(replace(cube, id=record.id), origin)
                    return

    def frame(self, frame: Any) -> None:
        from statloom.formats.dispatch import read_frame

        id = slug(self.id or self.given.get("title", "")) or "table"
        with self.keeper.workspace.scratch() as scratch:
            cube = read_frame(frame, read_options(self.given, scratch, self.progress))
            origin = Origin("frame", "a data frame", options=self.given)
            self.keeper.keep(replace(cube, id=id), origin)

    @cached_property
    def _earlier(self) -> dict[str, dict[str, CubeRecord]]:
        """By path and fingerprint, the cubes that are alone in a file and need no reading again."""
        found: dict[str, dict[str, CubeRecord]] = {}
        for record in [] if self.keeper.replacing else self.keeper.workspace.records():
            if not record.origin.key and (not self.id or record.id == slug(self.id)):
                found.setdefault(record.origin.location, {})[record.origin.fingerprint] = record
        return found

    def _cubes(
        self, source: Source, origin: Callable[[], Origin], given: Mapping[str, Any]
    ) -> Generator[tuple[Cube, Origin]]:
        from statloom.formats.dispatch import read_source

        with self.keeper.workspace.scratch() as scratch:
            for found in read_source(source, read_options(given, scratch, self.progress)):
                if isinstance(found, Skipped):
                    self.skipped.append(found)
                    continue
                key, cube = found
                sheet = (
                    {"sheet": cube.understood["sheet"]}
                    if key and "sheet" in cube.understood
                    else {}
                )
                yield cube, replace(origin(), key=key, options={**given, **sheet})

    def _id(self, cube: Cube, key: str) -> str:
        if not self.id:
            return cube.id
        whole_sheet = "sheet" in self.given and key == cube.understood.get("sheet")
        return slug(self.id if whole_sheet else f"{self.id} {key}")

    def _keep(self, cube: Cube, origin: Origin) -> None:
        try:
            self.keeper.keep(cube, origin)
        except Conflict as error:
            if not origin.key:
                raise
            self.skipped.append(Skipped(f"{origin.location}, {origin.key!r}", str(error)))


def fingerprint(paths: Iterable[Path]) -> str:
    hashes = sorted(map(file_hash, paths))
    return hashes[0] if len(hashes) == 1 else hashlib.sha256("".join(hashes).encode()).hexdigest()


def _origin_of(source: Source) -> Callable[[], Origin]:
    """The files are hashed on another core while they are being read."""
    return ThreadPoolExecutor(1).submit(_origin, source).result


def _origin(source: Source) -> Origin:
    details = {
        "paths": [str(path.resolve()) for path in source.paths],
        "companions": [str(path.resolve()) for path in source.companions],
    }
    return Origin("file", details["paths"][0], "", fingerprint(source.paths), details=details)
