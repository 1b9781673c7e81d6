"""Build the concept lattice of a catalogue, of one of its categories, or of a context file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from statloom.catalogues import lattice_export
from statloom.catalogues.mapping import reduced
from statloom.catalogues.measures import by_category
from statloom.errors import BadOption, NotFound
from statloom.formats.catalogues.catalogue import Catalogue, Reading
from statloom.formats.catalogues.contexts import is_context, read_context
from statloom.jobs.catalog.diagram import diagram_data
from statloom.jobs.catalog.options import ReductionOptions, reduce_option
from statloom.jobs.catalog.tags import PAPER_CAUTION
from statloom.jobs.job import job
from statloom.jobs.options import argument, option, out_folder_option
from statloom.jobs.reading import encoding_option
from statloom.jobs.result import Result
from statloom.learn.lattice import MOST_CONCEPTS, Context, Lattice, build_lattice
from statloom.report.wording import count

EXPORTS = ("json", "graphml", "cxt")


@dataclass(frozen=True)
class CatalogLatticeOptions(ReductionOptions):
    source: str = argument("A catalogue's name or file, or a .cxt or FIMI file.", role="input")
    reduce: str = reduce_option("none")
    category: str | None = option(None, help="Use only the datasets of this category.")
    where: Mapping[str, str] = option((), help="Use only datasets with this, as portal=HOST.")
    min_support: int = option(
        0, help="Keep only concepts with at least this many datasets.", minimum=0
    )
    max_concepts: int = option(
        MOST_CONCEPTS, help="Stop past this many concepts.", minimum=1, maximum=20_000_000
    )
    export: tuple[str, ...] = option(
        (), help="A format to write in --out; all three if not given.", choices=EXPORTS
    )
    encoding: str | None = encoding_option()
    out: Path | None = out_folder_option()


@dataclass(frozen=True, repr=False)
class CatalogLatticeResult(Result):
    template: ClassVar[str] = "jobs/catalog/lattice.html"

    name: str
    options: CatalogLatticeOptions
    ids: Sequence[str]
    titles: Sequence[str]
    # The lattice asked for and, if its tags were reduced, the lattice of the original tags.
    lattice: Lattice
    before: Lattice | None = None
    merges: Mapping[str, str] = field(default_factory=dict)
    categories: pl.DataFrame = field(default_factory=pl.DataFrame)
    # What its objects and attributes are called.
    nouns: tuple[str, str] = ("dataset", "tag")
    notes: Sequence[str] = ()

    @property
    def n_concepts(self) -> int:
        return self.lattice.n_concepts

    @property
    def n_edges(self) -> int:
        return self.lattice.n_edges

    @property
    def n_levels(self) -> int:
        return self.lattice.n_levels

    def summary(self) -> str:
        support, (objects, attributes) = self.options.min_support, self.nouns
        lines = [
            f"The lattice of {self.name} has {count(self.n_concepts, 'concept')}"
            + (f" of at least {count(support, objects)}" if support else "")
            + f", on {count(self.n_levels, 'level')} with {count(self.n_edges, 'edge')}.",
            f"They come from {count(len(self.ids), objects)} and "
            f"{count(len(self.lattice.context.attributes), attributes)}.",
        ]
        if self.before:
            lines[1] += (
                f" Before its {len(self.before.context.attributes):,} tags were reduced, it had "
                f"{count(self.before.n_concepts, 'concept')} on "
                f"{count(self.before.n_levels, 'level')}."
            )
        return "\n".join(lines)

    def remarks(self) -> Sequence[str]:
        form = lattice_export.cxt_form(self.lattice)
        notes = [*self.notes, *[PAPER_CAUTION] * (self.options.reduce == "paper")]
        if self.options.out and "cxt" in (self.options.export or EXPORTS) and form != "whole":
            notes.append(
                "To keep context.cxt small, datasets with the same tags share a row. Its lattice "
                "has the same shape."
                if form
                else "The context is too large for a .cxt file; lattice.json holds it whole."
            )
        return notes

    def overview(self) -> pl.DataFrame | None:
        if self.categories.height < 2:
            return None
        widest = self.categories.sort("datasets", descending=True, maintain_order=True).head(20)
        table = widest.select("category", "datasets", pl.col("^(tags|nodes)_(before|after)$"))
        return table if self.before else table.rename(lambda name: name.removesuffix("_before"))

    def diagram(self) -> dict[str, Any]:
        lattices = (
            {"Before": self.before, "After": self.lattice} if self.before else {"": self.lattice}
        )
        return diagram_data(lattices, self.titles, self.merges) | {"nouns": self.nouns}

    def files(self) -> Mapping[str, pl.DataFrame | str | bytes]:
        wanted, lattice = self.options.export or EXPORTS, self.lattice
        files: dict[str, pl.DataFrame | str | bytes] = {}
        if "json" in wanted:
            files["lattice.json"] = lattice_export.lattice_json(lattice, self.ids)
        if "graphml" in wanted:
            files["lattice.graphml"] = lattice_export.lattice_graphml(lattice)
        if "cxt" in wanted and lattice_export.cxt_form(lattice):
            files["context.cxt"] = lattice_export.context_cxt(lattice, self.ids)
        if self.categories.height:
            files["categories.csv"] = self.categories
        return files

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "reduce": self.options.reduce,
            "min_support": self.options.min_support,
            **_sizes(self.lattice),
            "before": _sizes(self.before) if self.before else None,
            "categories": self.categories.to_dicts(),
        }


def _sizes(lattice: Lattice) -> dict[str, int]:
    return {
        "n_objects": len(lattice.context.rows),
        "n_attributes": len(lattice.context.attributes),
        "n_concepts": lattice.n_concepts,
        "n_edges": lattice.n_edges,
        "n_levels": lattice.n_levels,
    }


@job(CatalogLatticeOptions)
def catalog_lattice(options: CatalogLatticeOptions) -> CatalogLatticeResult:
    """Find every concept (a set of tags, with all the datasets that share it) and how they nest.

    With --reduce, the lattices before and after merging tags are compared.
    """
    from statloom.cubes.names import file_stem

    build = partial(
        build_lattice, min_support=options.min_support, most_concepts=options.max_concepts
    )
    path, stored = Path(options.source), _stored_name(options)
    if stored is None and is_context(path):
        if options.reduce != "none" or options.category or options.where:
            raise BadOption("A context file takes no --reduce, --category or --where.")
        objects, attributes, rows = read_context(path, options.encoding)
        options.progress("Finding concepts", 0, None)
        lattice = build(Context(rows, attributes))
        nouns = ("object", "attribute")
        return CatalogLatticeResult(path.name, options, objects, objects, lattice, nouns=nouns)

    whole = _catalogue(options, stored)
    name, catalogue = stored or file_stem(path), whole.narrowed(options.where, {})
    if options.category:
        catalogue = catalogue.in_category(options.category)
        name = f"{name}: {catalogue.label(catalogue.spellings(options.category)[0])}"
    merges = options.merges(whole, stored)
    tags = catalogue.datasets["tags"].to_list()
    merged = None if options.reduce == "none" else reduced(tags, merges)
    options.progress("Finding concepts", 0, None)
    before = build(Context(tags))
    lattice = before if merged is None else build(Context(merged))
    only = catalogue.spellings(options.category) if options.category else None
    table = by_category(catalogue, tags, merged, build, options.progress, only)
    return CatalogLatticeResult(
        name,
        options,
        catalogue.datasets["id"].to_list(),
        catalogue.datasets["title"].to_list(),
        lattice,
        None if merged is None else before,
        merges,
        table,
        notes=() if before.context.attributes else ["These datasets have no tags to build on."],
    )


def _stored_name(options: CatalogLatticeOptions) -> str | None:
    """None if the source is a file."""
    if Path(options.source).is_file():
        return None
    try:
        return options.store().resolve(options.source)
    except NotFound as error:
        raise NotFound(f"{options.source} is not a file. {error}") from None


def _catalogue(options: CatalogLatticeOptions, stored: str | None) -> Catalogue:
    from statloom.formats.catalogues.reading import read_catalogue

    options.progress("Reading the catalogue", 0, None)
    if stored:
        return options.store().load(stored)
    return read_catalogue(options.source, Reading(encoding=options.encoding))
