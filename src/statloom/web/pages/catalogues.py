"""Catalogues: search, walk the lattice, and review tag merges and category suggestions."""

from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

from statloom.errors import StatloomError
from statloom.web.arguments import find_job
from statloom.web.choices import job_form
from statloom.web.site import Site, TheSite, url

router = APIRouter(prefix="/catalogues")
Tags = Annotated[list[str] | None, Query()]
Review = Literal["tags", "categories"]
HITS = 20
ROWS_A_PAGE = 40


@router.get("")
def search(
    site: TheSite, name: str = "", query: str = "", tag: Tags = None, everywhere: bool = False
) -> Response:
    context: dict[str, Any] = _chosen(site, name) | {
        "found": None,
        "query": query,
        "tags": tag or [],
    }
    if context["chosen"]:
        names = list(context["offered"]) if everywhere else [context["chosen"]["name"]]
        context |= {"names": names, "knows_meaning": _searched_before(site, names)}
        try:
            if query.strip() or tag:
                by = "both" if context["knows_meaning"] else "words"
                context["found"] = site.ask(
                    "catalog search", query=query, name=names, tag=tag, by=by, limit=HITS
                )
        except StatloomError as error:
            context["error"] = str(error)
    return site.show("catalogue_search", **context, everywhere=everywhere)


@router.get("/lattice")
def lattice(site: TheSite, name: str = "", tag: Tags = None, min_support: int = 1) -> Response:
    context: dict[str, Any] = _chosen(site, name) | {"concept": None, "min_support": min_support}
    if context["chosen"]:
        name = context["chosen"]["name"]
        context["form"] = job_form(site, find_job("catalog lattice"), {"source": name})
        try:
            context["concept"] = site.ask(
                "catalog concept", name=name, tag=tag, min_support=min_support
            )
        except StatloomError as error:
            context["error"] = str(error)
    return site.show("catalogue_lattice", **context)


@router.get("/{kind}")
def review(
    kind: Review, site: TheSite, name: str = "", start: int = 0, undecided: bool = False
) -> Response:
    context: dict[str, Any] = _chosen(site, name) | {"kind": kind, "undecided": undecided}
    if context["chosen"]:
        name = context["chosen"]["name"]
        proposals = _proposals(_review(site, name), kind)
        # Pages go by place in the whole list, which deciding does not shift.
        listed = proposals.with_row_index("place").slice(max(start, 0))
        listed = listed.filter(pl.col("decision").is_null()) if undecided else listed
        job = find_job("catalog tags" if kind == "tags" else "catalog categorise")
        context |= {"form": job_form(site, job, {"name": name}), "tally": _tally(proposals)}
        context |= {"rows": listed.head(ROWS_A_PAGE).to_dicts(), "start": start}
        context |= {"n_listed": listed.height, "n_proposals": proposals.height, "step": ROWS_A_PAGE}
    return site.show("catalogue_review", **context)


@router.post("/{kind}")
def decide(
    kind: Review,
    name: Annotated[str, Form()],
    pair: Annotated[str, Form()],
    decision: Annotated[Literal["accept", "reject"], Form()],
    request: Request,
    site: TheSite,
) -> Response:
    option = f"{decision}_merge" if kind == "tags" else decision
    reviewed = _review(site, name, **{option: (pair,)})
    if request.headers.get("accept") == "application/json":
        return JSONResponse({"tally": _tally(_proposals(reviewed, kind))})
    return RedirectResponse(url(f"/catalogues/{kind}", name=name, undecided=True), 303)


def _chosen(site: Site, name: str) -> dict[str, Any]:
    catalogues = {each["name"]: each for each in site.ask("catalog list").catalogues}
    chosen = catalogues.get(name) or next(iter(catalogues.values()), None)
    return {"offered": {each: each for each in catalogues}, "chosen": chosen, "error": None}


def _searched_before(site: Site, names: list[str]) -> bool:
    """A catalogue's first search by meaning takes minutes, so it has to be a run."""
    searched = {
        name
        for run in site.runs.all()
        if (run.command, run.state) == ("catalog search", "done")
        and run.options.get("by") != "words"
        for name in run.options.get("name", ())
    }
    return searched.issuperset(names)


def _review(site: Site, name: str, **decisions: Any) -> Any:
    return find_job("catalog review").load()(name, **decisions, workspace=site.root)


def _proposals(reviewed: Any, kind: Review) -> pl.DataFrame:
    merges: pl.DataFrame = reviewed.merges.filter(pl.col("tag") != pl.col("merged_into"))
    # Spelling merges are seldom wrong, so they come last.
    merges = merges.sort("similarity", maintain_order=True)
    return merges if kind == "tags" else reviewed.categories


def _tally(proposals: pl.DataFrame) -> str:
    decisions = proposals["decision"].to_list()
    accepted, rejected, open_ = (decisions.count(each) for each in ("accept", "reject", None))
    return f"{accepted:,} accepted, {rejected:,} rejected, {open_:,} undecided"
