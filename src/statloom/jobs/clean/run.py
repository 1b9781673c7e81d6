"""The `clean` job."""

from dataclasses import dataclass
from pathlib import Path

from statloom.errors import BadOption, Unsuitable
from statloom.files import replacing
from statloom.jobs.clean.result import CleanResult
from statloom.jobs.job import job
from statloom.jobs.options import option
from statloom.jobs.reading import TableOptions
from statloom.jobs.result import refuse_overwriting


@dataclass(frozen=True)
class CleanOptions(TableOptions):
    out: Path | None = option(
        None,
        help="A CSV, xlsx or Parquet file for the clean table. The log is written beside it.",
        role="file",
    )
    report: Path | None = option(None, help="A folder for a report of the changes.", role="folder")
    broken: str = option(
        "auto",
        help="What to do with rows that have gaps. auto repairs them in a table of under 5,000 "
        "rows, and removes them from a larger one if that costs at most 2% of its rows.",
        choices=("auto", "repair", "remove", "keep"),
    )
    duplicates: str = option(
        "auto",
        help="remove-copies removes rows that repeat another, id included; auto does so up to 2% "
        "of the rows; remove also removes rows that only look alike.",
        choices=("auto", "keep", "remove-copies", "remove"),
    )
    outliers: str = option(
        "keep",
        help="What to do with extreme values. cap moves them to the nearest ordinary value.",
        choices=("keep", "cap", "remove"),
    )
    scale: str | None = option(
        None, help="Put all numbers on one scale.", choices=("min-max", "mean", "z-score")
    )
    drop_unused: bool = option(False, help="Remove id and constant columns.")
    ignore: tuple[str, ...] = option((), help="A column to leave just as it is.")
    keep_gaps: tuple[str, ...] = option(
        (), help="A column whose gaps are to stay, such as one that you will predict."
    )


@job(CleanOptions)
def clean(options: CleanOptions) -> CleanResult:
    """Clean a table, and log each change with its row and reason.

    Numbers, dates and labels are written in one way, and gaps, duplicates and extreme values
    are found. The input is never changed.
    """
    from statloom.formats.writers import check_writable, write_frame
    from statloom.prepare.cleaning import Policy, clean_table

    log = None
    if options.out:
        stem = options.out.name[: -len(check_writable(options.out))]
        log = options.out.with_name(f"{stem}.changes.csv")
        if isinstance(options.table, str | Path) and Path(options.table).is_file():
            refuse_overwriting([Path(options.table)], [log])
    table = options.read()
    if table.frame.is_empty():
        raise Unsuitable(f"{table.name} has a header but no rows, so there is nothing to clean.")
    ignored = set(map(table.column, options.ignore))
    if len(ignored) == table.frame.width:
        raise BadOption("--ignore names every column. Leave at least one to clean.")
    policy = Policy(
        options.broken,
        options.duplicates,
        options.outliers,
        options.scale,
        options.drop_unused,
        ignored,
        set(map(table.column, options.keep_gaps)),
    )
    cleaned = clean_table(table, policy, options.progress)
    if options.out and log:
        options.progress("Writing the table", 0, None)
        # The log takes its place only after the table, so a failure cannot pair it with an old one.
        with replacing(log) as scratch:
            write_frame(cleaned.changes, scratch)
            write_frame(cleaned.frame, options.out)
    return CleanResult(
        table.name,
        table.frame.height,
        cleaned.frame,
        cleaned.changes,
        cleaned.findings,
        cleaned.columns,
        cleaned.notes,
        log,
    )
