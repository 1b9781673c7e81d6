"""Show one concept of a catalogue's lattice, with its neighbours and datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from statloom.catalogues.mapping import reduced
from statloom.errors import NotFound, choices_hint, listing
from statloom.formats.catalogues.catalogue import plain_tag
from statloom.jobs.catalog.options import ReductionOptions, name_argument, reduce_option
from statloom.jobs.job import job
from statloom.jobs.options import option
from statloom.jobs.result import Result
from statloom.learn.lattice import Context, Lattice, build_lattice
from statloom.report.wording import count

DATASETS_SHOWN = 50
LATTICES_KEPT = 4
# A page that steps from neighbour to neighbour asks about one lattice many times.
_recent: dict[str, tuple[pl.DataFrame, dict[str, str], Lattice]] = {}


@dataclass(frozen=True)
class CatalogConceptOptions(ReductionOptions):
    name: str = name_argument()
    tag: tuple[str, ...] = option((), help="A tag of the concept; with none, start at the top.")
    category: str | None = option(None, help="Use only the datasets of this category.")
    reduce: str = reduce_option("none")
    min_support: int = option(
        1, help="Keep only concepts with at least this many datasets.", minimum=1
    )


@dataclass(frozen=True, repr=False)
class CatalogConceptResult(Result):
    tags: Sequence[str]
    n_datasets: int
    # Each has tags, n_datasets, and the change: the tags that it drops or adds.
    broader: Sequence[dict[str, Any]]
    narrower: Sequence[dict[str, Any]]
    datasets: pl.DataFrame

    def summary(self) -> str:
        held = f"with the tags {listing(self.tags)}" if self.tags else "at the top"
        return (
            f"The concept {held} holds {count(self.n_datasets, 'dataset')}.\n"
            f"Next to it lie {len(self.broader):,} broader and {len(self.narrower):,} narrower."
        )

    def overview(self) -> pl.DataFrame | None:
        steps = [("drop", each) for each in self.broader[:5]]
        steps += [("add", each) for each in self.narrower[:12]]
        rows = [(step, listing(each["change"], 5), each["n_datasets"]) for step, each in steps]
        return pl.DataFrame(rows, ["step", "tags", "datasets"], orient="row") if rows else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "concept": {"tags": list(self.tags), "n_datasets": self.n_datasets},
            "broader": list(self.broader),
            "narrower": list(self.narrower),
            "datasets": self.datasets.head(DATASETS_SHOWN).to_dicts(),
        }


@job(CatalogConceptOptions)
def catalog_concept(options: CatalogConceptOptions) -> CatalogConceptResult:
    """Show the datasets that share some tags, and the concepts one step broader and narrower."""
    datasets, merges, lattice = _lattice(options)
    asked = [merges.get(tag, tag) for tag in map(plain_tag, options.tag)]
    for tag in asked:
        if tag not in lattice.context.codes:
            raise NotFound(
                f"No dataset has the tag {tag!r}. {choices_hint(tag, lattice.context.codes)}"
            )
    concept = lattice.find(asked)
    if concept is None:
        raise NotFound(
            f"There is no concept of {count(options.min_support, 'dataset')} or more with all of "
            f"the tags {listing(asked)}. Leave one out."
        )
    tags = lattice.intent(concept)

    def described(concepts: Any) -> list[dict[str, Any]]:
        neighbours = []
        for other in sorted(concepts.tolist(), key=lambda other: (-lattice.supports[other], other)):
            theirs = lattice.intent(other)
            change = [tag for tag in max(tags, theirs, key=len) if (tag in tags) != (tag in theirs)]
            neighbours.append(
                {"tags": theirs, "change": change, "n_datasets": int(lattice.supports[other])}
            )
        return neighbours

    members = datasets[lattice.extent(concept)].sort(pl.col("title") == "", maintain_order=True)
    neighbours = map(described, (lattice.upper(concept), lattice.lower(concept)))
    return CatalogConceptResult(tags, members.height, next(neighbours), next(neighbours), members)


def _lattice(options: CatalogConceptOptions) -> tuple[pl.DataFrame, dict[str, str], Lattice]:
    store = options.store()
    name = store.resolve(options.name)
    settings = ("category", "reduce", "threshold", "vectors", "sentence_model", "min_support")
    state = store.record(name)["content_hash"], store.decisions(name).merges
    key = repr((state, [getattr(options, each) for each in settings]))
    if (found := _recent.pop(key, None)) is None:
        whole = store.load(name)
        datasets = (whole.in_category(options.category) if options.category else whole).datasets
        merges = options.merges(whole, name)
        context = Context(reduced(datasets["tags"].to_list(), merges))
        lattice = build_lattice(context, min_support=options.min_support)
        found = datasets.select("id", "title", "url"), merges, lattice
    _recent[key] = found
    for stale in list(_recent)[:-LATTICES_KEPT]:
        _recent.pop(stale, None)
    return found
