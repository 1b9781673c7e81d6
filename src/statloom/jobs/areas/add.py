"""Add lookups and boundaries to the workspace."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.errors import BadOption, NotFound, StatloomError, Unsuitable, listing
from statloom.jobs.areas.listing import Kept
from statloom.jobs.job import job
from statloom.jobs.options import Options, argument, option, workspace_option
from statloom.jobs.reading import encoding_option
from statloom.jobs.result import Result
from statloom.progress import tracked

if TYPE_CHECKING:
    from statloom.workspace.store import Workspace


@dataclass(frozen=True)
class AreasOptions(Options):
    paths: tuple[Path, ...] = argument(
        "A lookup table, a GeoJSON or TopoJSON file, or a folder of them.", role="input"
    )
    id: str | None = option(None, help="The name to keep it under; else the file's name.")
    crs: str | None = option(None, help="The boundaries' coordinates, such as EPSG:27700.")
    sheet: str | None = option(None, help="The sheet of a workbook that holds the lookup.")
    encoding: str | None = encoding_option()
    replace: bool = option(False, help="Replace a different lookup or boundaries of that name.")
    workspace: Path | None = workspace_option()


@dataclass(frozen=True)
class Added(Kept):
    changed: bool
    notes: Sequence[str]


@dataclass(frozen=True, repr=False)
class AreasResult(Result):
    added: Sequence[Added]
    skipped: dict[str, str]

    def summary(self) -> str:
        return "\n".join(
            f"{'Added' if each.changed else 'Already had'} the {each}" for each in self.added
        )

    def remarks(self) -> Sequence[str]:
        notes = [f"{each.id}: {note}" for each in self.added for note in each.notes]
        return notes + [f"Skipped {path}: {reason}" for path, reason in self.skipped.items()]

    def to_dict(self) -> dict[str, Any]:
        skipped = [{"path": path, "reason": reason} for path, reason in self.skipped.items()]
        return {"areas": [asdict(each) for each in self.added], "skipped": skipped}


@job(AreasOptions)
def add_areas(options: AreasOptions) -> AreasResult:
    """Add a lookup (which areas lie in which, and their names) or boundaries for maps."""
    from statloom.workspace.store import Workspace

    sources = [source for path in options.paths for source in _sources(path)]
    if not sources:
        raise NotFound("There is nothing to add. Name a lookup or a file of boundaries.")
    if options.id and len(sources) > 1:
        raise BadOption("--id names one lookup or set of boundaries, but there are several.")
    workspace = Workspace.open(options.workspace, create=True)
    added, errors = [], {}
    for path in tracked(sources, "Adding areas", options.progress):
        try:
            added.append(_add(workspace, path, options))
        except StatloomError as error:
            errors[str(path)] = error
    if not added:
        raise next(iter(errors.values()))
    return AreasResult(added, {path: str(error) for path, error in errors.items()})


def _sources(path: Path) -> list[Path]:
    """A folder of nothing but boundaries is one set of them; any other is its contents."""
    from statloom.formats.boundaries import is_boundaries

    if not path.exists():
        raise NotFound(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        return [path]
    contents = sorted(path.glob("[!.]*"))
    if contents and all(each.is_file() and is_boundaries(each) for each in contents):
        return [path]
    return [source for each in contents for source in _sources(each)]


def _add(workspace: Workspace, path: Path, options: AreasOptions) -> Added:
    from statloom.cubes.names import file_stem, slug
    from statloom.formats.boundaries import is_boundaries

    id = slug(options.id or file_stem(path.resolve() if path.is_dir() else path))
    if not id:
        raise BadOption(f"{path} gives no name to keep it under. Give --id letters or digits.")
    add = _add_boundaries if path.is_dir() or is_boundaries(path) else _add_lookup
    return add(workspace, path, id, options)


def _add_lookup(workspace: Workspace, path: Path, id: str, options: AreasOptions) -> Added:
    import polars as pl

    from statloom.formats.lookups import read_lookup
    from statloom.formats.tables import read_table
    from statloom.workspace.areas import levels_of, put_lookup

    table = read_table(path, sheet=options.sheet, encoding=options.encoding)
    reading = read_lookup(table.frame.cast(pl.String), path.name)
    changed = put_lookup(workspace, id, reading.columns, options.replace)
    notes = list(table.notes)
    if reading.unused:
        notes.append(f"These columns are neither codes nor names: {listing(reading.unused)}.")
    return Added(id, "lookup", levels_of(workspace, "lookups", id), changed, notes)


def _add_boundaries(workspace: Workspace, path: Path, id: str, options: AreasOptions) -> Added:
    import polars as pl

    from statloom.formats.boundaries import read_boundaries
    from statloom.formats.lookups import identifying_columns
    from statloom.workspace.areas import levels_of, put_boundaries

    boundaries = read_boundaries(path, options.crs)
    names = dict.fromkeys(name for feature in boundaries.features for name in feature.properties)
    properties = pl.DataFrame(
        {name: [feature.properties.get(name) for feature in boundaries.features] for name in names},
        schema=dict.fromkeys(names, pl.String),
    )
    keys = identifying_columns(properties)
    if not keys:
        raise Unsuitable(
            f"No property of {path.name} tells its areas apart. Save it with each area's code."
        )
    outlines = [feature.geometry for feature in boundaries.features]
    changed = put_boundaries(workspace, id, properties.select(keys), outlines, options.replace)
    levels = levels_of(workspace, "boundaries", id)
    return Added(id, "boundaries", levels, changed, boundaries.notes)
