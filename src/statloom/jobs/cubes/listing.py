"""List the workspace's cubes, from their records alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.jobs.cubes.wording import brief, counted
from statloom.jobs.job import job
from statloom.jobs.options import Options, workspace_option
from statloom.jobs.result import Result
from statloom.workspace.records import CubeRecord
from statloom.workspace.store import Workspace, workspace_root

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class ListOptions(Options):
    workspace: Path | None = workspace_option()


@dataclass(frozen=True, repr=False)
class ListResult(Result):
    workspace: Path
    cubes: tuple[CubeRecord, ...]
    damaged: tuple[str, ...] = ()

    def summary(self) -> str:
        if not self.cubes:
            return f"There are no cubes in {self.workspace}. Add some with `statloom add`."
        size = counted(sum(record.n_observations for record in self.cubes), "observation")
        return f"{counted(len(self.cubes), 'cube')} with {size} in {self.workspace}."

    def remarks(self) -> Sequence[str]:
        return [
            f"The record of {id} is damaged. Add it again with --replace." for id in self.damaged
        ]

    def overview(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(
            {
                "cube": [record.id for record in self.cubes],
                "title": [record.metadata.title or "unknown" for record in self.cubes],
                "observations": [record.n_observations for record in self.cubes],
                "areas": [record.n_areas for record in self.cubes],
                "periods": [record.period_range or "none" for record in self.cubes],
            }
        )

    def to_dict(self) -> dict[str, Any]:
        return {"workspace": str(self.workspace), "cubes": list(map(brief, self.cubes))}


@job(ListOptions)
def list_cubes(options: ListOptions) -> ListResult:
    """List the cubes in the workspace."""
    root = workspace_root(options.workspace)
    if not root.exists() or (root.is_dir() and not any(root.iterdir())):
        return ListResult(root, ())
    workspace = Workspace.open(root)
    records = workspace.records()
    unread = set(workspace.cube_ids()) - {record.id for record in records}
    return ListResult(root, tuple(records), tuple(sorted(filter(workspace.is_damaged, unread))))
