"""Data: the workspace's cubes, what was understood of each, portals, and areas."""

from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
from fastapi import APIRouter, Response

from statloom.combine.library import Library
from statloom.combine.response import choose_response
from statloom.errors import StatloomError
from statloom.jobs.cubes.preview import Preview
from statloom.jobs.match import response_choices
from statloom.knowledge import facts
from statloom.report import charts, maps
from statloom.web.arguments import find_job
from statloom.web.choices import job_form
from statloom.web.site import Site, TheSite
from statloom.workspace.areas import boundaries_for

router = APIRouter(prefix="/data")
MOST_BARS = 20


@router.get("")
def cubes(site: TheSite) -> Response:
    listed = site.ask("list")
    records = sorted(listed.cubes, key=lambda record: record.title.casefold())
    return site.show("data", records=records, notes=listed.remarks())


@router.get("/portals")
def portals(site: TheSite) -> Response:
    form = job_form(site, find_job("portal search"), {})
    return site.show("portals", form=form, portals=facts("portals"))


@router.get("/areas")
def areas(site: TheSite) -> Response:
    return site.show("areas", listed=site.ask("areas list"))


@router.get("/cubes/{cube_id}")
def cube(cube_id: str, site: TheSite) -> Response:
    shown = site.ask("show", cube=cube_id, preview=True)
    record, preview = shown.record, shown.preview
    by_area = None
    # A cube without separate areas has only its series to show.
    with suppress(StatloomError):
        by_area = _by_area(site, record.id, preview)
    series = None
    if preview.series.height > 1 and "value" in preview.series.columns:
        over_time = preview.series.select(Period="period", Value="value")
        series = charts.line(
            over_time, "Period", "Value", points=True, y_unit=preview.members["unit"], height=200
        )
    coverage = preview.coverage.select(Period="period", Areas="n_areas")
    return site.show(
        "cube",
        record=record,
        preview=preview,
        levels=[choice.label for choice in response_choices(site.root, record.id)["level"]],
        by_area=by_area,
        series=series,
        coverage=charts.bars(coverage, "Period", "Areas", vertical=True, height=200),
        form=job_form(site, find_job("correct"), {"cube": record.id}),
    )


def _by_area(site: Site, cube_id: str, preview: Preview) -> dict[str, Any]:
    """The previewed slice at its fullest level: a map if its boundaries are known, else a chart."""
    where = {name: member or "" for name, member in preview.members.items()}
    response = choose_response(Library(site.workspace), cube_id, preview.period, where)
    names = response.summary.area_names if response.summary else {}
    kept = np.flatnonzero(response.published)
    areas = [response.areas[place] for place in kept]
    values = response.values[kept].tolist()
    if response.classes:
        values = [response.classes[int(code)] for code in values]
    frame = pl.DataFrame({"Area": [names.get(area, area) for area in areas], "Value": values})
    shown = {"response": response, "map": None, "chart": None}
    if shapes := boundaries_for(site.workspace, response.areas):
        outlines, by_code = maps.Outlines(shapes, names), dict(zip(areas, values, strict=True))
        return shown | {"map": maps.choropleth(outlines, by_code, "Value", unit=response.unit)}
    if response.classes:
        counts = frame["Value"].value_counts(sort=True, name="Areas").head(MOST_BARS)
        return shown | {"chart": charts.bars(counts, "Value", "Areas")}
    if frame.height <= MOST_BARS:
        ranked = frame.sort("Value", descending=True)
        return shown | {"chart": charts.bars(ranked, "Area", "Value", unit=response.unit)}
    return shown | {"chart": charts.histogram(values, "Value", unit=response.unit)}
