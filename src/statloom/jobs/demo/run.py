"""Predict life expectancy by country, in a workspace of the demo's own."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from statloom.jobs.areas.add import add_areas
from statloom.jobs.cubes.add import add_cubes
from statloom.jobs.job import job
from statloom.jobs.options import Options, jobs_option, option, seed_option
from statloom.jobs.study.run import study
from statloom.progress import tracked

if TYPE_CHECKING:
    from statloom.jobs.study.result import StudyResult

DATA = Path(__file__).with_name("data")


@dataclass(frozen=True)
class DemoOptions(Options):
    seed: int = seed_option()
    jobs: int | None = jobs_option()
    out: Path = option(
        Path("statloom-demo"),
        help="Folder for the report, the predictions and the demo's own workspace.",
        role="folder",
    )


@job(DemoOptions)
def demo(options: DemoOptions) -> StudyResult:
    """Run a whole study offline: life expectancy by country, from data that ships with it."""
    workspace = options.out / "demo-workspace"
    described = json.loads((DATA / "cubes.json").read_text(encoding="utf-8"))
    units = {each["name"]: each["unit"] for each in described}
    for id in tracked(units, "Adding the demo's data", options.progress):
        about = {"metadata": DATA / "cubes.json", "unit": units[id]}
        add_cubes(sources=(DATA / f"{id}.csv",), **about, replace=True, workspace=workspace)
    add_areas((DATA / "countries.geojson",), replace=True, workspace=workspace)
    return study(
        "life-expectancy",
        period="2015",
        workspace=workspace,
        seed=options.seed,
        jobs=options.jobs,
        progress=options.progress,
    )
