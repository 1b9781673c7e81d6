"""Write a cube as one long table, or as an RDF Data Cube."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.errors import BadOption
from statloom.jobs.cubes.wording import counted
from statloom.jobs.job import job
from statloom.jobs.options import Options, argument, option, workspace_option
from statloom.jobs.result import Result, refuse_overwriting
from statloom.workspace.store import Workspace

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class ExportOptions(Options):
    cube: str = argument("The cube's id.")
    out: Path | None = option(
        None,
        help="The file to write: .csv, .tsv, .parquet, .xlsx, or .ttl, .nt, .rdf, .jsonld for RDF.",
        role="file",
    )
    names: bool = option(False, help="Add a column of names beside each column of codes.")
    workspace: Path | None = workspace_option()


@dataclass(frozen=True, repr=False)
class ExportResult(Result):
    id: str
    n_observations: int
    observations: pl.LazyFrame
    out: Path | None

    @property
    def frame(self) -> pl.DataFrame:
        return self.observations.collect()

    def summary(self) -> str:
        size = counted(self.n_observations, "observation")
        return (
            f"Exported {size} of {self.id}."
            if self.out
            else f"{self.id} has {size}; --out writes them to a file."
        )

    def overview(self) -> pl.DataFrame | None:
        return None if self.out else self.observations.head(10).collect()

    def to_dict(self) -> dict[str, Any]:
        columns = self.observations.collect_schema().names()
        return {
            "id": self.id,
            "n_observations": self.n_observations,
            "columns": columns,
            "out": self.out,
        }


@job(ExportOptions)
def export_cube(options: ExportOptions) -> ExportResult:
    """Write a cube with a row for each observation, in a form that `add` reads back.

    The columns are area, period, each dimension, measure, unit, value and flag. A cube with a
    categorical measure also has category. In Python the result's `frame` holds the same table.
    """
    import polars as pl

    from statloom.cubes.names import dimension_name
    from statloom.formats.rdf.writer import RDF_SUFFIXES, write_data_cube
    from statloom.formats.writers import write_frame

    workspace = Workspace.open(options.workspace)
    record = workspace.record(options.cube)
    cube = workspace.cube(record)
    names = cube.observations.collect_schema().names()
    columns = []
    for name in names:
        if name != "category" or record.n_members["category"]:
            columns.append(pl.col(name))
        if options.names and name in cube.labels:
            label = pl.col(name).replace_strict(dict(cube.labels[name]), default=None)
            columns.append(label.alias(dimension_name(f"{name}_name", names)))
    table = cube.observations.select(columns)
    if out := options.out:
        sources = map(Path, record.origin.details.get("paths", ()))
        refuse_overwriting([path for path in sources if path.exists()], [out])
        if workspace.holds(out):
            raise BadOption(f"{out} lies among the workspace's own files. Choose another --out.")
        if out.suffix.lower() in RDF_SUFFIXES:
            write_data_cube(cube, out)
        else:
            write_frame(table, out)
    return ExportResult(record.id, record.n_observations, table, options.out)
