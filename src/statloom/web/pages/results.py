"""Results: every run, and each run's progress, outcome, downloads and way to repeat it."""

from contextlib import suppress
from typing import Any

import polars as pl
from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from statloom.errors import StatloomError
from statloom.web.arguments import find_job
from statloom.web.choices import job_form, reading_of
from statloom.web.messages import options_in
from statloom.web.repeat import repeatable
from statloom.web.site import TheSite
from statloom.web.worker import OVERVIEW

router = APIRouter()
RUNS_A_PAGE = 100


@router.get("/results")
def results(site: TheSite, start: int = 0) -> Response:
    runs = site.runs.all()
    following = start + RUNS_A_PAGE
    older = following if following < len(runs) else None
    return site.show("results", runs=runs[start:following], older=older)


@router.get("/results/{run_id}")
def one_run(run_id: str, site: TheSite) -> Response:
    run = site.runs.get(run_id)
    entry = find_job(run.command)
    context: dict[str, Any] = dict.fromkeys(("result", "repeat", "overview"))
    if run.state == "done":
        paths = site.runs.files(run_id)
        names = sorted(paths, key=lambda name: (name != "report.html", name.endswith(".json")))
        files = {name: paths[name].stat().st_size for name in names}
        context |= {"result": site.result(run), "files": files}
        # A run from another release may have options that this one lacks.
        with suppress(StatloomError):
            context["repeat"] = repeatable(entry, run.options, site.root)
        if (overview := site.runs.folder(run_id) / OVERVIEW).exists():
            context["overview"] = pl.read_parquet(overview, glob=False)
    named = options_in(run.error["message"]) if run.error else ()
    form = job_form(site, entry, run.options).showing(named)
    return site.show("run", run=run, form=form, reading=reading_of(run.options), **context)


@router.post("/results/{run_id}/cancel")
def cancel(run_id: str, site: TheSite) -> Response:
    site.runner.cancel(site.runs.get(run_id).id)
    return RedirectResponse(f"/results/{run_id}", 303)


@router.post("/results/{run_id}/delete")
def delete(run_id: str, site: TheSite) -> Response:
    site.runs.remove(run_id)
    return RedirectResponse("/results", 303)
