"""List the workspace's lookups and boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from statloom.errors import NotFound, Unreadable
from statloom.jobs.job import job
from statloom.jobs.options import Options, workspace_option
from statloom.jobs.result import Result
from statloom.workspace.store import Workspace


@dataclass(frozen=True)
class ListAreasOptions(Options):
    workspace: Path | None = workspace_option()


@dataclass(frozen=True)
class Kept:
    id: str
    kind: str
    # How many areas there are at each level.
    levels: dict[str, int]

    def __str__(self) -> str:
        levels = ", ".join(f"{n:,} {level}" for level, n in self.levels.items())
        return f"{self.kind} {self.id}: {levels}."


@dataclass(frozen=True, repr=False)
class ListAreasResult(Result):
    kept: Sequence[Kept]
    damaged: Sequence[str] = ()

    def summary(self) -> str:
        if not self.kept:
            return "The workspace has no lookups or boundaries. Add some with `statloom areas add`."
        return "\n".join(f"The {each}" for each in self.kept)

    def remarks(self) -> Sequence[str]:
        return self.damaged

    def to_dict(self) -> dict[str, Any]:
        return {"areas": [vars(each) for each in self.kept], "damaged": list(self.damaged)}


@job(ListAreasOptions)
def list_areas(options: ListAreasOptions) -> ListAreasResult:
    """List the workspace's lookups and boundaries, with the areas that each holds."""
    from statloom.workspace.areas import KINDS, levels_of, stored_ids

    try:
        workspace = Workspace.open(options.workspace)
    except NotFound:
        return ListAreasResult([])
    kept, damaged = [], []
    for kind in KINDS:
        for id in stored_ids(workspace, kind):
            try:
                kept.append(Kept(id, KINDS[kind], levels_of(workspace, kind, id)))
            except Unreadable as error:
                damaged.append(str(error))
    return ListAreasResult(kept, damaged)
