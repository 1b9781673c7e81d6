"""A form for any job, and the address to which every job's form is sent."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from statloom.errors import StatloomError
from statloom.jobs.registry import JOBS, Entry
from statloom.web.arguments import find_job, offered
from statloom.web.choices import job_form
from statloom.web.forms import read_form
from statloom.web.layouts import layout
from statloom.web.messages import options_in
from statloom.web.site import Site, TheSite
from statloom.web.submitted import Submitted

router = APIRouter()


@router.get("/jobs")
def all_jobs(site: TheSite) -> Response:
    return site.show("jobs", jobs=[(entry, layout(entry)) for entry in JOBS])


@router.get("/jobs/{name}")
def blank_job(name: str, request: Request, site: TheSite) -> Response:
    entry = find_job(name)
    return _form_page(site, entry, read_form(offered(entry), request.query_params.multi_items()))


@router.post("/jobs/{name}")
def start_job(name: str, items: Submitted, site: TheSite) -> Response:
    entry = find_job(name)
    given = read_form(offered(entry), items)
    try:
        run = site.start(entry, given)
    except StatloomError as error:
        return _form_page(site, entry, given, str(error))
    return RedirectResponse(f"/results/{run.id}", 303)


def _form_page(
    site: Site, entry: Entry, given: dict[str, Any], error: str | None = None
) -> Response:
    form = job_form(site, entry, given).showing(options_in(error or ""))
    return site.show("job", status=400 if error else 200, form=form, error=error)
