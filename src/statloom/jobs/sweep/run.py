"""The steps of a sweep, each response kept once finished so that an interruption loses little."""

import hashlib
import json
import shutil
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from statloom.errors import TooLarge, Unsuitable
from statloom.files import to_json, write_atomically
from statloom.jobs.job import job
from statloom.jobs.options import (
    Options,
    jobs_option,
    option,
    out_folder_option,
    scheduler_option,
    seed_option,
    workspace_option,
)
from statloom.jobs.response_options import years_back_option
from statloom.parallel import run_all

if TYPE_CHECKING:
    from statloom.jobs.sweep.pool import Pool
    from statloom.jobs.sweep.result import SweepResult

MOST_RESPONSES = 10_000


@dataclass(frozen=True)
class SweepOptions(Options):
    period: str = option(help="The period whose indicators are predicted, such as 2016.")
    level: str | None = option(
        None, help="The kind of area, by name or code prefix; else the one with most values."
    )
    within: str | None = option(None, help="Use only the areas inside this one.")
    only: tuple[str, ...] = option((), help="Predict only this cube's indicators.")
    exclude: tuple[str, ...] = option((), help="Leave this cube out.")
    years_back: int = years_back_option()
    false_discoveries: float = option(
        0.05, help="The share of reported links that may be chance.", minimum=0.0001, maximum=0.5
    )
    seed: int = seed_option()
    jobs: int | None = jobs_option()
    scheduler: str | None = scheduler_option()
    workspace: Path | None = workspace_option()
    out: Path | None = out_folder_option()


@job(SweepOptions)
def sweep(options: SweepOptions) -> SweepResult:
    """Study every indicator at a level and period, and report which datasets predict which."""
    from threadpoolctl import threadpool_limits

    from statloom.combine.enrich import features_for_target, typed_period
    from statloom.combine.features import Rules
    from statloom.combine.library import Library
    from statloom.jobs.sweep.pool import FEWEST_AREAS, Pool, choose_areas
    from statloom.jobs.sweep.result import SweepResult
    from statloom.workspace.store import Workspace

    library, period = Library(Workspace.open(options.workspace)), typed_period(options.period)
    only = [library.summary(id).id for id in options.only]
    target = choose_areas(library, period, options.level, options.within)
    rules = Rules(options.years_back, options.exclude)
    pool = Pool(
        features_for_target(library, target, period, rules).build(options.progress),
        only,
        options.seed,
    )
    if not pool.responses or len(pool.built.cubes_used) < 2:
        raise Unsuitable(
            f"A sweep needs two cubes with numbers for at least {FEWEST_AREAS} of the "
            f"{target.level}, one of them for {period.label}. Add more, or choose another period."
        )
    if len(pool.responses) > MOST_RESPONSES:
        raise TooLarge(
            f"There are {len(pool.responses):,} indicators, and a sweep takes {MOST_RESPONSES:,}. "
            "Choose some cubes with --only."
        )
    folder = library.workspace.root / "sweeps" / _fingerprint(pool)
    paths = [folder / f"{at}.json" for at in range(len(pool.responses))]
    found = {at: json.loads(path.read_bytes()) for at, path in enumerate(paths) if path.exists()}
    n_resumed, to_do = len(found), [at for at in range(len(paths)) if at not in found]
    options.progress("Studying each indicator", len(found), len(paths))
    with threadpool_limits(1):
        for at, outcome in zip(to_do, run_all(map(pool.task, to_do), options.jobs), strict=True):
            write_atomically(paths[at], text := to_json(outcome))
            found[at] = json.loads(text)
            options.progress("Studying each indicator", len(found), len(paths))
    shutil.rmtree(folder, ignore_errors=True)
    outcomes = [found[at] for at in range(len(paths))]
    return SweepResult(
        pool.built, pool.responses, pool.regions, outcomes, options.false_discoveries, n_resumed
    )


def _fingerprint(pool: Pool) -> str:
    """Equal only for sweeps that would give the same results."""
    digest = hashlib.sha256(
        to_json([version("statloom"), pool.seed, [f.name for f in pool.responses]]).encode()
    )
    if pool.regions:
        digest.update(pool.regions.of_area.tobytes())
    for feature in pool.built.features:
        digest.update(feature.name.encode())
        digest.update(feature.values.tobytes())
    return digest.hexdigest()[:24]
