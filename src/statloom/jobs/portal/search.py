"""List or search a portal's datasets, without fetching any."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statloom.jobs.job import job
from statloom.jobs.options import Options, argument, option
from statloom.jobs.portal.options import protocol_option, token_option
from statloom.jobs.result import Result
from statloom.knowledge import facts
from statloom.portals.addresses import is_url, without_secrets

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class PortalSearchOptions(Options):
    portal: str | None = argument(
        "A portal's short name or address. Without one, the short names are listed.", default=None
    )
    words: tuple[str, ...] = argument("Words that a dataset must mention.", default=())
    limit: int = option(50, help="The most datasets to list.", minimum=1)
    protocol: str | None = protocol_option()
    token: str | None = token_option()


@dataclass(frozen=True, repr=False)
class PortalSearchResult(Result):
    # None when the short names themselves are listed.
    portal: str | None
    rows: tuple[dict[str, str | None], ...]
    has_more: bool = False

    @property
    def datasets(self) -> pl.DataFrame:
        import polars as pl

        return pl.DataFrame(self.rows, infer_schema_length=None)

    def summary(self) -> str:
        if self.portal is None:
            return "These portals have short names. Search one with `statloom portal search NAME`."
        if not self.rows:
            return f"No dataset on {self.portal} matches. Try fewer words, or others."
        count = f"{len(self.rows):,} dataset{'s' * (len(self.rows) > 1)}"
        found = f"The first {count} (--limit shows more)" if self.has_more else count
        add = f"{self.portal} --dataset ID" if is_url(self.portal) else f"{self.portal}:ID"
        return f"{found} on {self.portal}. Fetch one with `statloom add {add}`."

    def overview(self) -> pl.DataFrame | None:
        if not self.rows:
            return None
        shown = self.datasets.drop("description", "licence", strict=False)
        return shown.select(column for column in shown if column.count())

    def to_dict(self) -> dict[str, Any]:
        if self.portal is None:
            return {"portals": self.rows}
        return {"portal": self.portal, "datasets": self.rows, "has_more": self.has_more}


@job(PortalSearchOptions)
def portal_search(options: PortalSearchOptions) -> PortalSearchResult:
    """List a portal's datasets, or those that mention some words, before fetching any."""
    if options.portal is None:
        known = facts("portals").items()
        rows = ({"name": n, "protocol": p.get("protocol"), "url": p.get("url")} for n, p in known)
        return PortalSearchResult(None, tuple(rows))
    from statloom.portals.connect import connect

    with connect(
        options.portal, protocol=options.protocol, token=options.token, progress=options.progress
    ) as portal:
        found = portal.search(" ".join(options.words) or None, options.limit + 1)
        name = without_secrets(portal.url) if is_url(options.portal) else portal.location.name
    datasets = (
        {
            "id": each.id,
            "title": each.metadata.title,
            "publisher": each.metadata.publisher,
            "licence": each.metadata.licence,
            "modified": each.modified,
            "description": each.metadata.description,
        }
        for each in found[: options.limit]
    )
    return PortalSearchResult(name, tuple(datasets), len(found) > options.limit)
