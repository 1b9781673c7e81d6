"""Keep uploaded files in the workspace, under their own names.

Files sent together share a folder, which is named by their content: nothing is overwritten, and
sending the same files again takes no more room.
"""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile

from statloom.errors import BadOption
from statloom.files import file_hash, replacing

FOLDER = "uploads"
MOST_FILES = 5_000
# A batch that is this old and still unfinished was left by a server that was killed.
ABANDONED_SECONDS = 3600
FORBIDDEN = re.compile(r'[\x00-\x1f<>:"|?*]')
HOUSING = re.compile(r"(uploads[/\\][0-9a-f]{12}|runs[/\\][\d-]+[0-9a-f]{6}[/\\]out)[/\\]")


def store(root: Path, files: Sequence[UploadFile]) -> list[str]:
    """Keep the files, and return the workspace paths of the outermost files and folders."""
    names = [_relative_name(file.filename or "") for file in files]
    folders = {parent for name in names for parent in name.parents}
    # On most Windows and macOS disks, letter case does not tell files apart.
    if len({str(name).casefold() for name in names}) < len(names) or folders & set(names):
        raise BadOption("Two of these files have the same name. Send them separately.")
    (root / FOLDER).mkdir(exist_ok=True)
    for left in (root / FOLDER).glob(".*"):
        with suppress(OSError):
            if time.time() - left.stat().st_mtime > ABANDONED_SECONDS:
                shutil.rmtree(left)
    # Not the workspace's scratch folder, which would wait for a running job's lock.
    with TemporaryDirectory(prefix=".", dir=root / FOLDER) as scratch:
        batch, digest = Path(scratch, "batch"), hashlib.sha256()
        for name, file in sorted(zip(names, files, strict=True), key=lambda pair: pair[0]):
            with replacing(batch / name) as partial, partial.open("wb") as copy:
                shutil.copyfileobj(file.file, copy, 2**20)
            digest.update(f"{name}\0{file_hash(batch / name)}".encode())
        home = root / FOLDER / digest.hexdigest()[:12]
        try:
            batch.rename(home)
        except OSError:
            if not home.is_dir():
                raise
            home.touch()
    return list(dict.fromkeys(f"{FOLDER}/{home.name}/{name.parts[0]}" for name in names))


def recent(root: Path, suffixes: Collection[str]) -> list[str]:
    """Files of some kinds that were uploaded outside any folder, newest first."""
    paths = [
        path
        for path in (root / FOLDER).glob("[!.]*/*")
        if path.is_file() and path.name.lower().removesuffix(".gz").endswith(tuple(suffixes))
    ]
    paths.sort(key=lambda path: (-path.parent.stat().st_mtime, path.name))
    return [path.relative_to(root).as_posix() for path in paths]


def plain_name(text: str, root: Path) -> str:
    """Text in which uploads and outputs go by the names that the user knows.

    >>> plain_name("Cannot read /w/uploads/0123456789ab/cars.csv.", Path("/w"))
    'Cannot read cars.csv.'
    """
    return HOUSING.sub("", text.replace(f"{root}{os.sep}", ""))


def _relative_name(sent: str) -> PurePosixPath:
    name = PurePosixPath(FORBIDDEN.sub("_", sent.replace("\\", "/")))
    is_plain = name.parts and all(
        part.strip(". ") and len(part.encode()) < 250 for part in name.parts
    )
    if name.is_absolute() or not is_plain or len(name.parts) > 20:
        raise BadOption(f"{sent!r} cannot be a file's name. Rename the file and send it again.")
    return name
