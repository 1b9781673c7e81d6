"""Add a portal's catalogue to the workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from statloom.errors import BadOption, NotFound
from statloom.jobs.catalog.options import StoreOptions
from statloom.jobs.job import job
from statloom.jobs.options import argument, option
from statloom.jobs.reading import ReadingOptions
from statloom.jobs.result import Result
from statloom.report.wording import count


@dataclass(frozen=True)
class CatalogAddOptions(ReadingOptions, StoreOptions):
    source: Any = argument(
        "A CKAN or Socrata portal, or a file or address of CKAN JSON, data.json, DCAT or an "
        "inventory.",
        role="input",
    )
    name: str | None = option(None, help="What to call the catalogue; else its file's name.")
    language: str | None = option(None, help="Which translation to read, as a code such as fr.")
    column: Mapping[str, str] = option(
        (), help="An inventory's column for a role, such as categories=Theme."
    )
    token: str | None = option(None, help="The portal's API token. It is not kept.", role="secret")
    replace: bool = option(False, help="Overwrite a catalogue that came from another source.")


@dataclass(frozen=True, repr=False)
class CatalogAddResult(Result):
    name: str
    format: str
    counts: Mapping[str, int]
    # The column or field that was taken for each role.
    understood: Mapping[str, str]
    notes: Sequence[str]

    def summary(self) -> str:
        n = self.counts
        portals = f" from {n['n_portals']:,} portals" if n["n_portals"] > 1 else ""
        roles = "; ".join(f"{role} from {field!r}" for role, field in self.understood.items())
        return (
            f"Added {self.name} ({self.format}): {count(n['n_datasets'], 'dataset')}{portals}, "
            f"with {count(n['n_categories'], 'category')} and "
            f"{count(n['n_tags'], 'distinct tag')}.\n"
            f"Without a category: {n['n_uncategorised']:,}. Without tags: {n['n_untagged']:,}."
            + (f"\nRead {roles}." if roles else "")
        )

    def remarks(self) -> Sequence[str]:
        return self.notes

    def to_dict(self) -> dict[str, Any]:
        described = {"format": self.format, "understood": dict(self.understood)}
        return {"name": self.name, **self.counts, **described}


@job(CatalogAddOptions)
def catalog_add(options: CatalogAddOptions) -> CatalogAddResult:
    """Add a portal's catalogue: the titles, tags and categories of its datasets.

    Adding the same source again brings it up to date, and keeps your decisions about it.
    """
    from statloom.cubes.names import file_stem
    from statloom.formats.catalogues.catalogue import Reading
    from statloom.formats.catalogues.reading import read_catalogue
    from statloom.portals.addresses import is_url, without_secrets
    from statloom.portals.directory import is_short_name

    source, layout = options.source, (options.sheet, options.decimal, options.date_order)
    reading = Reading(options.language, options.column, *layout, options.encoding)
    is_named = isinstance(source, str | Path)
    is_remote = is_named and not Path(source).exists()
    if is_remote and not (is_url(str(source)) or is_short_name(str(source))):
        raise NotFound(f"{source} does not exist. Check the path, or give a portal's address.")
    if is_remote:
        origin = without_secrets(str(source))
        name = options.name or origin.split("://")[-1].split("/")[0]
    else:
        origin = str(Path(source).resolve()) if is_named else ""
        name = options.name or file_stem(origin)
    if not name:
        raise BadOption("A data frame has no name of its own. Give the catalogue one with --name.")

    options.progress("Reading the catalogue", 0, None)
    if is_remote:
        from statloom.jobs.catalog.fetching import fetch_catalogue

        store = options.store(create=True)
        store.check_free(name, origin, options.replace)
        with store.workspace.scratch() as folder:
            catalogue = fetch_catalogue(
                str(source), reading, folder, options.token, options.progress
            )
    else:
        catalogue = read_catalogue(source, reading)
    record = options.store(create=True).put(name, catalogue, origin, options.replace)
    return CatalogAddResult(
        record["name"], catalogue.format, record["counts"], catalogue.understood, catalogue.notes
    )
