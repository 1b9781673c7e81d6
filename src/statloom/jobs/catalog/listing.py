"""List the workspace's catalogues."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statloom.errors import NotFound
from statloom.jobs.catalog.options import StoreOptions
from statloom.jobs.job import job
from statloom.jobs.result import Result
from statloom.report.wording import count

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class CatalogListResult(Result):
    catalogues: Sequence[dict[str, Any]]

    def summary(self) -> str:
        if not self.catalogues:
            return "The workspace has no catalogues. Add one with `statloom catalog add`."
        return f"The workspace has {count(len(self.catalogues), 'catalogue')}."

    def overview(self) -> pl.DataFrame | None:
        import polars as pl

        if not self.catalogues:
            return None
        counts = ("datasets", "categories", "tags", "uncategorised")
        return pl.DataFrame(self.catalogues).select(
            "name", **{each: f"n_{each}" for each in counts}
        )

    def to_dict(self) -> dict[str, Any]:
        return {"catalogues": list(self.catalogues)}


@job(StoreOptions)
def catalog_list(options: StoreOptions) -> CatalogListResult:
    """List the workspace's catalogues. Its own cubes are the one called `workspace`."""
    try:
        store = options.store()
    except NotFound:
        return CatalogListResult([])
    records = map(store.record, store.names())
    keys = ("name", "format", "source", "added")
    return CatalogListResult(
        [{key: each[key] for key in keys} | each["counts"] for each in records]
    )
