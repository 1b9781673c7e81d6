"""Train an adviser on a folder of tables."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from statloom.advice.names import CLASSIFIERS
from statloom.errors import BadOption, NotFound, StatloomError, Unsuitable
from statloom.jobs.advise.run import transformation_option
from statloom.jobs.job import job
from statloom.jobs.options import argument, jobs_option, option, scheduler_option, seed_option
from statloom.jobs.reading import ReadingOptions
from statloom.jobs.result import Result
from statloom.report.wording import count

if TYPE_CHECKING:
    import polars as pl

    from statloom.advice.learning import Source
    from statloom.advice.measuring import Effort

INDEX = "index.csv"
MEASUREMENTS = "measurements"


@dataclass(frozen=True)
class TrainAdviserOptions(ReadingOptions):
    tables: Path = argument(
        "A folder of tables, or its index.csv with the columns file, target, ignore and family.",
        role="input",
    )
    out: Path = option(help="Folder for the adviser. Give it again to resume.", role="folder")
    target: str | None = option(
        None, help="The class column of tables that no index names one for; else the last column."
    )
    model: tuple[str, ...] = option(
        (), help="A classifier to learn about; all if not given.", choices=tuple(CLASSIFIERS)
    )
    transformation: tuple[Any, ...] = transformation_option()
    rows: int = option(1000, help="The most rows to use of a table.", minimum=50)
    candidates: int = option(40, help="The most candidates to measure on a table.", minimum=2)
    repeats: int = option(4, help="Cross-validations of each candidate.", minimum=2, maximum=100)
    ensemble_tables: int = option(
        100, help="The most tables on which to measure forest and boosted.", minimum=1
    )
    seed: int = seed_option()
    jobs: int | None = jobs_option()
    scheduler: str | None = scheduler_option()


@dataclass(frozen=True, repr=False)
class TrainAdviserResult(Result):
    template: ClassVar[str] = "jobs/advise/training.html"

    manifest: dict[str, Any]
    adviser: bytes
    # By classifier: a row for each table and candidate, with its gains and features.
    meta_datasets: dict[str, pl.DataFrame]
    notes: tuple[str, ...]

    def summary(self) -> str:
        manifest = self.manifest
        lines = [
            f"Trained an adviser for {count(len(manifest['rankers']), 'classifier')} on "
            f"{count(manifest['n_tables'], 'table')}. Use it with advise --adviser."
        ]
        if (scores := self.overview()) is None:
            lines.append("It could not be scored: that needs tables of two families or more.")
        else:
            adviser, fixed, random = scores.select("Adviser", "Fixed", "Random").mean().row(0)
            lines.append(
                f"On families that it had not learned from, its order by accuracy scores "
                f"{adviser:.2f} (normalised DCG), against {fixed:.2f} for one fixed order and "
                f"{random:.2f} for a random one."
            )
        return "\n".join(lines)

    def scores(self, measure: str = "accuracy", part: str = "whole") -> pl.DataFrame | None:
        """Normalised DCG on other families, over the `whole` ranking or at the `top`."""
        import polars as pl

        from statloom.advice.evaluation import ORDERS

        rows = [
            {"Classifier": name, "Tables": found["tables"]}
            | {order.capitalize(): round(found[f"{order}_{part}"], 3) for order in ORDERS}
            for name, records in self.manifest["rankers"].items()
            if (found := records[measure]["held_out"]) and found["tables"]
        ]
        return pl.DataFrame(rows) if rows else None

    def overview(self) -> pl.DataFrame | None:
        return self.scores()

    def remarks(self) -> Sequence[str]:
        return self.notes

    def to_dict(self) -> dict[str, Any]:
        return self.manifest

    def files(self) -> Mapping[str, pl.DataFrame | bytes]:
        from statloom.advice.adviser import ADVISER_FILE

        tables = {f"meta/{name}.parquet": frame for name, frame in self.meta_datasets.items()}
        return {ADVISER_FILE: self.adviser, **tables}


@job(TrainAdviserOptions)
def train_adviser(options: TrainAdviserOptions) -> TrainAdviserResult:
    """Measure transformations on your own tables, and train an adviser on the results."""
    from joblib import cpu_count

    from statloom.advice.adviser import packed
    from statloom.advice.learning import Course, gather, meta_dataset, train
    from statloom.advice.measuring import Effort
    from statloom.prepare.transformations.catalogue import catalogue

    known = catalogue(options.transformation)
    effort = Effort(options.rows, options.candidates, options.repeats, options.seed)
    sources, notes = read_sources(options, effort)
    classifiers = [name for name in CLASSIFIERS if name in options.model or not options.model]
    course = Course(
        classifiers,
        list(known.values()),
        effort,
        options.out / MEASUREMENTS,
        options.ensemble_tables,
    )
    jobs = options.jobs or (len(sources) if options.scheduler else cpu_count())
    lessons = gather(sources, course, jobs, options.progress)
    rankers, records = train(lessons, list(known), jobs, options.progress)
    if not rankers:
        raise Unsuitable("No transformation suits these tables, so there is nothing to learn.")
    manifest = {
        "n_tables": len(sources),
        "n_families": len({source.family for source in sources}),
        "effort": asdict(effort),
        "transformations": list(known),
        "rankers": records,
    }
    frames = {name: meta_dataset(taught) for name, taught in lessons.items() if taught}
    return TrainAdviserResult(manifest, packed(manifest, rankers), frames, tuple(notes))


def read_sources(options: TrainAdviserOptions, effort: Effort) -> tuple[list[Source], list[str]]:
    """The tables that can be learned from, and why any other cannot."""
    from urllib.parse import quote

    from statloom.advice.learning import Source
    from statloom.advice.measuring import trimmed
    from statloom.errors import Cancelled
    from statloom.formats.documents import inside
    from statloom.jobs.advise.problem import pose

    folder, entries = _listed(options)
    sources, notes = [], []
    for name, entry in entries.items():
        try:
            table = options.read_table(inside(folder, name, "The list of tables"))
            target = entry.get("target") or options.target
            if not target:
                target = table.frame.columns[-1]
                notes.append(f"{name}: the last column, {target}, was taken as the class.")
            ignored = [part for part in (entry.get("ignore") or "").split(";") if part.strip()]
            problem = trimmed(pose(table, target, ignored).problem, effort)
        except Cancelled:
            raise
        except StatloomError as error:
            notes.append(f"{name} was left out: {error}")
        else:
            sources.append(Source(quote(name, safe=""), entry.get("family") or name, problem))
    if not sources:
        raise Unsuitable(f"{folder} has no table to learn from. {' '.join(notes[:3])}".strip())
    return sources, notes


def _listed(options: TrainAdviserOptions) -> tuple[Path, dict[str, dict[str, Any]]]:
    """The tables' folder, and what the index says of each file."""
    from statloom.formats.tables import TABLE_SUFFIXES, read_table

    given = options.tables
    if not given.exists():
        raise NotFound(f"{given} does not exist. Give a folder of tables, or its {INDEX}.")
    index = given / INDEX if given.is_dir() else given
    if not index.exists():
        names = sorted(path.name for path in given.iterdir() if path.is_file())
        suffixes = tuple(TABLE_SUFFIXES)
        return given, {n: {} for n in names if n.lower().removesuffix(".gz").endswith(suffixes)}
    table = read_table(index)
    if table.find("file") is None:
        raise BadOption(
            f"{index} has no column 'file', so it is no index. Give a folder of tables, or an "
            "index with the columns file, target, ignore and family."
        )
    columns = {key: table.find(key) for key in ("file", "target", "ignore", "family")}
    rows = [
        {key: row[name] for key, name in columns.items() if name} for row in table.frame.to_dicts()
    ]
    return index.parent, {row["file"].strip(): row for row in rows if row["file"]}
