"""The pages that start from a user's own table: Tables and Advice."""

from contextlib import suppress
from typing import Annotated, Any

import polars as pl
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from statloom.errors import BadOption, StatloomError
from statloom.formats.tables import TABLE_SUFFIXES
from statloom.web import uploads
from statloom.web.arguments import find_job, offered
from statloom.web.choices import job_form, preview, reading_of
from statloom.web.forms import read_form
from statloom.web.site import Site, TheSite, url
from statloom.web.submitted import Submitted

router = APIRouter()
STEPS = {"clean": "Review the cleaning", "fit": "Predict a column", "cluster": "Find segments"}


@router.post("/tables")
@router.post("/advice")
@router.post("/forecast")
def upload_table(request: Request, items: Submitted) -> Response:
    paths = [path for name, path in items if name == "table:upload"]
    if len(paths) != 1:
        raise BadOption("Send one table at a time.")
    kept = {name: text for name, text in items if name in ("step", "adviser")}
    return RedirectResponse(url(request.url.path, table=paths[0], **kept), 303)


@router.get("/tables")
def tables(request: Request, site: TheSite, step: str = "clean") -> Response:
    step = step if step in STEPS else "clean"
    models = [run for run in site.runs.all() if run.command == "fit" and run.state == "done"]
    return site.show(
        "tables", **table_bench(site, request, step), step=step, steps=STEPS, models=models
    )


@router.get("/advice")
def advice(request: Request, site: TheSite) -> Response:
    return site.show("advice", **table_bench(site, request, "advise"))


def table_bench(
    site: Site, request: Request, command: str, option: str = "table"
) -> dict[str, Any]:
    """A job's form for the chosen table, the table's first rows, and the other tables."""
    entry, table = find_job(command), request.query_params.get("table")
    given = read_form(offered(entry), request.query_params.multi_items())
    recent = [*([table] if table else []), *uploads.recent(site.root, TABLE_SUFFIXES)]
    context: dict[str, Any] = {
        "table": table,
        "recent": {path: path for path in recent},
        "given": given,
        "reading": reading_of(given),
    }
    context |= {"shown": None, "error": None}
    if table:
        try:
            context["shown"] = preview(site, table, given)
        except StatloomError as error:
            context["error"] = str(error)
    return context | {"form": job_form(site, entry, given | {option: table})}


@router.get("/tables/models/{run_id}")
def one_row(
    run_id: str, site: TheSite, value: Annotated[list[str] | None, Query()] = None, actual: str = ""
) -> Response:
    """Fill in one new row, and get its prediction, range and reasons."""
    run = site.runs.get(run_id)
    if (run.command, run.state) != ("fit", "done"):
        raise BadOption("That run made no model of a table. Predict a column first.")
    model = site.result(run)
    inputs = model["inputs"]
    context: dict[str, Any] = {"answer": None, "error": None}
    values = [_example(each) for each in inputs]
    if value and len(value) == len(inputs):
        values = value
        cells = [
            _cell(each["name"], each["kind"], text)
            for each, text in zip(inputs, value, strict=True)
        ]
        row = pl.DataFrame(cells + ([_cell(model["target"], "number", actual)] if actual else []))
        try:
            predict = find_job("predict").load()
            context["answer"] = predict(site.runs.outputs(run_id), row, workspace=site.root)
        except StatloomError as error:
            context["error"] = str(error)
    return site.show("one_row", run=run, model=model, values=values, actual=actual, **context)


def _example(column: dict[str, Any]) -> str:
    text = "" if column["example"] is None else str(column["example"])
    if column["kind"] == "date":
        return text[: len("2000-01-01")]
    return text.removesuffix(".0") if column["kind"] == "number" else text


def _cell(name: str, kind: str, text: str) -> pl.Series:
    """Browsers send numbers and dates in one spelling, whichever the model's table used."""
    cell = pl.Series(name, [text.strip() or None], pl.String)
    with suppress(pl.exceptions.PolarsError):
        return cell.cast({"number": pl.Float64, "date": pl.Date}.get(kind, pl.String))
    return cell
