"""Show what a cube holds and how it was read. Observations are opened only for a preview."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.jobs.cubes.wording import brief, counted, understood_lines
from statloom.jobs.job import job
from statloom.jobs.options import Options, argument, option, workspace_option
from statloom.jobs.result import Result
from statloom.workspace.records import CubeRecord
from statloom.workspace.store import Workspace

if TYPE_CHECKING:
    import polars as pl

    from statloom.jobs.cubes.preview import Preview

_ROWS_SHOWN = 10


@dataclass(frozen=True)
class ShowOptions(Options):
    cube: str = argument("The cube's id.")
    preview: bool = option(False, help="Also show one slice by area, and one series over time.")
    workspace: Path | None = workspace_option()


@dataclass(frozen=True, repr=False)
class ShowResult(Result):
    record: CubeRecord
    preview: Preview | None = None

    def summary(self) -> str:
        record = self.record
        opening = f"{record.id}: {counted(record.n_observations, 'observation')}"
        lines = [f"{opening}, from {record.origin.location}.", *understood_lines(record)]
        return "\n".join([*lines, *([self.preview.caption] if self.preview else [])])

    def remarks(self) -> Sequence[str]:
        return self.record.notes

    def overview(self) -> pl.DataFrame | None:
        if self.preview is None:
            return None
        by_area = self.preview.by_area
        return (
            by_area.head(_ROWS_SHOWN)
            if self.record.n_areas > 1
            else self.preview.series.tail(_ROWS_SHOWN)
        )

    def to_dict(self) -> dict[str, Any]:
        record = self.record
        return {
            **asdict(record.metadata),
            **brief(record),
            "period_kinds": record.period_kinds,
            "members": record.members,
            "n_members": record.n_members,
            "labels": record.member_labels,
            "understood": record.understood,
            "columns": record.source_columns,
            "origin": asdict(record.origin),
            "content_hash": record.content_hash,
            "added": record.added,
            "preview": self.preview and self.preview.to_dict(),
        }


@job(ShowOptions)
def show_cube(options: ShowOptions) -> ShowResult:
    """Show a cube's areas, periods, measures and dimensions, and where each was found."""
    workspace = Workspace.open(options.workspace)
    record = workspace.record(options.cube)
    if not options.preview:
        return ShowResult(record)
    from statloom.jobs.cubes.preview import preview_of

    return ShowResult(record, preview_of(workspace.cube(record)))
