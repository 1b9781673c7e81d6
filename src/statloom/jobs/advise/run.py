"""Advise on the pre-processing of one table for one classifier."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.advice.names import CLASSIFIERS, MEASURES
from statloom.errors import BadOption, NotFound, TooLarge, choices_hint
from statloom.jobs.advise.result import AdviseResult
from statloom.jobs.job import job
from statloom.jobs.options import jobs_option, option, out_folder_option, seed_option
from statloom.jobs.reading import TableOptions

if TYPE_CHECKING:
    from statloom.advice.verification import Plan
    from statloom.jobs.advise.problem import Posed
    from statloom.prepare.transformations.steps import Step

# Up to this many rows, one cross-validation is too noisy to compare candidates by.
SMALL_TABLE = 2000
# Nearest neighbour compares every row with every other, in every trial.
MOST_NEIGHBOUR_ROWS = 100_000


def transformation_option() -> Any:
    return option(
        (),
        help="A transformation of your own, as MODULE:NAME. It is imported and run as Python.",
    )


@dataclass(frozen=True)
class AdviseOptions(TableOptions):
    target: str = option(help="The column whose classes are to be predicted.")
    model: str = option(help="The classifier that you mean to use.", choices=tuple(CLASSIFIERS))
    ignore: tuple[str, ...] = option((), help="A column to leave out.")
    metric: str = option("accuracy", help="The score to improve.", choices=tuple(MEASURES))
    verify: str = option("5", help="How many of the best-ranked candidates to try, or 'all'.")
    search: bool = option(False, help="Also look for combinations of steps and columns.")
    budget: float = option(30.0, help="Seconds that the search may take.", minimum=0, maximum=86400)
    apply: str | None = option(
        None, help="Try only this: a transformation's name, or NAME:COLUMN,COLUMN."
    )
    repeats: int | None = option(
        None,
        help="Cross-validations for each trial; 3 up to 2,000 rows and 1 above, if not given.",
        minimum=1,
        maximum=100,
    )
    adviser: Path | None = option(
        None, help="An adviser from train-adviser, in place of the shipped one.", role="input"
    )
    transformation: tuple[Any, ...] = transformation_option()
    out: Path | None = out_folder_option()
    seed: int = seed_option()
    jobs: int | None = jobs_option()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.verify.isdecimal() or self.verify.lower() == "all"):
            raise BadOption(f"--verify takes a whole number or 'all', but got {self.verify!r}.")
        if self.apply and self.search:
            raise BadOption("--apply tries one step and --search many. Give one of them.")


@job(AdviseOptions)
def advise(options: AdviseOptions) -> AdviseResult:
    """Rank the pre-processing most likely to help a classifier, and try the best of it."""
    from joblib import cpu_count
    from threadpoolctl import threadpool_limits

    from statloom.advice.adviser import Adviser
    from statloom.advice.advising import rank, verify
    from statloom.advice.verification import Bench
    from statloom.jobs.advise.problem import pose
    from statloom.prepare.transformations.catalogue import catalogue

    adviser = Adviser(options.adviser)
    record = adviser.record(options.model, options.metric)
    known = catalogue(options.transformation)
    posed = pose(options.read(), options.target, options.ignore)
    problem = posed.problem
    if options.model == "ibk" and problem.table.n_rows > MOST_NEIGHBOUR_ROWS:
        raise TooLarge(
            f"Advice for ibk is limited to {MOST_NEIGHBOUR_ROWS:,} rows, and the table has "
            f"{problem.table.n_rows:,}. Give a sample of them, or choose another --model."
        )
    repeats = options.repeats or (3 if problem.table.n_rows <= SMALL_TABLE else 1)
    jobs = options.jobs or cpu_count()
    bench = Bench(
        problem,
        options.model,
        options.metric,
        repeats,
        options.seed,
        jobs,
        options.progress,
        posed.copies,
    )
    options.progress("Ranking transformations", 0, None)
    with threadpool_limits(1, "blas"):
        ranked = rank(problem, options.model, options.metric, adviser, list(known.values()))
        advice = verify(
            bench,
            ranked,
            int(options.verify) if options.verify.isdecimal() else len(ranked),
            options.budget if options.search else None,
            _chosen(options.apply, ranked, posed) if options.apply else (),
        )
    return AdviseResult(
        posed=posed,
        advice=advice,
        model=options.model,
        metric=options.metric,
        repeats=repeats,
        seed=options.seed,
        asked_for=bool(options.apply),
        record=record,
        unlearned=tuple(name for name in known if name not in adviser.manifest["transformations"]),
    )


def _chosen(typed: str, ranked: list[Step], posed: Posed) -> Plan:
    """The step that `--apply` names; without columns, on all that it suits."""
    name, _, listed = (part.strip() for part in typed.partition(":"))
    offered = [step for step in ranked if step.transformation.name.lower() == name.lower()]
    if not offered:
        names = sorted({step.transformation.name for step in ranked})
        raise NotFound(
            f"{name!r} is no transformation that could matter to this table and classifier. "
            + choices_hint(name, names)
        )
    widest = max(offered, key=lambda step: len(step.columns))
    if not listed:
        return (widest,)
    suited = {posed.typed.columns[j]: j for j in widest.columns}
    parts = [listed] if posed.table.find(listed) else listed.split(",")
    columns = [posed.table.column(part) for part in parts]
    for column in columns:
        if column not in suited:
            raise BadOption(f"{name} does not suit {column!r}. {choices_hint(column, suited)}")
    return (widest._replace(columns=tuple(sorted({suited[column] for column in columns}))),)
