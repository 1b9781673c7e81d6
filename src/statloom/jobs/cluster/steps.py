"""From a user's table to its segments."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import polars as pl
from threadpoolctl import threadpool_limits

from statloom.errors import BadOption, NotFound, Unsuitable, listing
from statloom.formats.tables import Table, with_added
from statloom.formats.writers import as_flat
from statloom.jobs.cluster.describing import describe
from statloom.jobs.cluster.result import ClusterResult
from statloom.learn.clustering.partitions import METHODS
from statloom.modelling.segments.agreement import agreement
from statloom.modelling.segments.cases import case_column, first_of_each
from statloom.modelling.segments.finding import find_segments, learning_rows
from statloom.modelling.segments.model import numbered
from statloom.modelling.segments.profiles import traits
from statloom.prepare.events import Rollup
from statloom.prepare.kinds import Schema, infer_schema
from statloom.report.wording import count

if TYPE_CHECKING:
    from statloom.jobs.cluster.run import ClusterOptions

MOST_GAPS = 0.5
_PROFILE_ROWS = 200_000


def segment(options: ClusterOptions) -> ClusterResult:
    source = table = options.read()
    compared = None if options.compare is None else source.column(options.compare)
    ignored = set(map(source.column, options.ignore))
    if options.one_row_per:
        rollup = Rollup.learn(source, options.one_row_per, target=compared, ignore=ignored)
        table, ignored = rollup.apply(source), {rollup.key}
    else:
        rollup = None
    options.progress("Finding what each column holds", 0, None)
    names = [name for name in table.frame.columns if name not in ignored and name != compared]
    if not names:
        raise BadOption("No column is left to find segments in. Name fewer with --ignore.")
    schema, frame, left_out, notes = _usable(table, names)
    rows = learning_rows(frame, options.seed)
    others = [as_flat(cells.gather(rows)) for cells in table.frame if cells.name != compared]
    owners = case_column(frame[rows], others)
    first = first_of_each(frame[rows], owners)
    if owners is not None:
        notes.append(
            f"Several rows have the same {owners.name}, so segments were sought among one row for "
            f"each. To give each a single segment, pass --one-row-per {owners.name}."
        )
        if owners.name in frame.schema and frame.width > 1:
            frame, left_out[owners.name] = frame.drop(owners.name), "it names the rows"
            schema = schema.select(frame.columns)
    elif first.mean() < 0.99:
        notes.append("Rows that repeat another counted only once in the search for segments.")
    known = None if compared is None else infer_schema(table, [compared], [compared]).apply(table)
    method = "mixture" if options.model == "gmm" else options.model
    # Threads inside these small products would gain nothing, and change their rounding.
    with threadpool_limits(1):
        found = find_segments(
            frame,
            rows[first],
            schema,
            METHODS if method == "auto" else [method],
            clusters=options.clusters,
            most=options.max_clusters,
            seed=options.seed,
            jobs=options.jobs,
            progress=options.progress,
        )
    options.progress("Describing the segments", 0, None)
    placed = (found.labels >= 0).nonzero()[0]
    shown = placed if len(placed) <= _PROFILE_ROWS else _sample(placed, options.seed)
    profile = traits(frame[shown], found.labels[shown], found.model.space)
    segments = describe(found, profile, schema)
    model = replace(found.model, names=tuple(segments["name"]), rollup=rollup)
    clusters = numbered(found.labels)
    summed = None
    if rollup:
        summed = with_added(table.frame, clusters.to_frame())[0]
        clusters = clusters.gather(rollup.owners(source, table))
    clustered, used = with_added(source.frame, clusters.to_frame())
    if used["cluster"] != "cluster":
        notes.append(
            f"The table has a column 'cluster', so the segments are in {used['cluster']!r}."
        )
    if blank := len(found.labels) - len(placed):
        notes.append(f"No segment was given to {count(blank, 'row')} with no usable value.")
    if options.clusters and segments.height < options.clusters:
        notes.append(f"The rows fill only {segments.height} of the {options.clusters} segments.")
    if not options.clusters and segments.height == options.max_clusters:
        notes.append("There may be more segments than were tried. Raise --max-clusters to see.")
    return ClusterResult(
        source=source.name,
        clusters=clustered,
        segments=segments,
        found=replace(found, model=model),
        traits=profile,
        agreement=None if known is None else agreement(found.labels, known.frame.to_series()),
        left_out=left_out,
        notes=(*table.notes, *notes, *(known.notes if known else ())),
        seed=options.seed,
        summed=summed,
        areas=_areas(table, numbered(found.labels), options),
    )


def _sample(rows: Any, seed: int) -> Any:
    return pl.Series(rows).sample(_PROFILE_ROWS, seed=seed).to_numpy()


def _usable(
    table: Table, names: list[str]
) -> tuple[Schema, pl.DataFrame, dict[str, str], list[str]]:
    """The columns that can shape segments, their values, why others cannot, and notes."""
    schema = infer_schema(table, names)
    reasons = {"text": "free text", "id": "an id"}
    left_out = {
        kind.name: reasons.get(kind.kind, kind.reason)
        for kind in schema.columns
        if kind.kind in ("text", "id", "constant")
    }
    typed = schema.select(name for name in names if name not in left_out).apply(table)
    for cells in typed.frame:
        if cells.dtype != pl.String and cells.null_count() > MOST_GAPS * len(cells):
            left_out[cells.name] = "mostly empty"
    used = [name for name in names if name not in left_out]
    reasons_given = listing(f"{name} ({reason})" for name, reason in left_out.items())
    if not used:
        raise Unsuitable(
            f"No column of {table.name} can shape segments: {reasons_given}. Give a table with "
            "several rows of numbers, dates or categories."
        )
    notes = [*typed.notes, *([f"Left out: {reasons_given}."] if left_out else [])]
    return schema.select(used), typed.frame.select(used), left_out, notes


def _areas(
    table: Table, clusters: pl.Series, options: ClusterOptions
) -> dict[str, tuple[Any, int]]:
    """For a table of areas, such as `features` writes, each area's outline and segment."""
    if (name := table.find("area")) is None or table.frame[name].dtype != pl.String:
        return {}
    codes = table.frame[name]
    if codes.n_unique() < len(codes) or codes.has_nulls():
        return {}
    from statloom.workspace.areas import boundaries_for
    from statloom.workspace.store import Workspace

    try:
        workspace = Workspace.open(options.workspace)
    except NotFound:
        if options.workspace:
            raise
        return {}
    outlines = boundaries_for(workspace, codes.to_list())
    pairs = zip(codes, clusters, strict=True)
    return {code: (outlines[code], number) for code, number in pairs if code in outlines and number}
