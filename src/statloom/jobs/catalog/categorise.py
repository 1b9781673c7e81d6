"""Suggest categories for the datasets that have none, and doubt those that look wrong."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from statloom.errors import BadOption, listing
from statloom.jobs.catalog.options import ReductionOptions, name_argument
from statloom.jobs.job import job
from statloom.jobs.options import option, out_folder_option, seed_option
from statloom.jobs.reading import encoding_option
from statloom.jobs.result import Result
from statloom.report.wording import count, share

if TYPE_CHECKING:
    from statloom.catalogues.themes import Theme


@dataclass(frozen=True)
class CatalogCategoriseOptions(ReductionOptions):
    name: str = name_argument()
    categories: tuple[str, ...] = option(
        (),
        help="Choose among these instead, each as NAME or NAME: what it covers. Repeat it, or "
        "give a text file with one a line.",
        role="input",
    )
    review_below: float = option(
        0.9, help="Mark suggestions below this confidence for review.", minimum=0, maximum=1
    )
    encoding: str | None = encoding_option()
    seed: int = seed_option()
    out: Path | None = out_folder_option()


@dataclass(frozen=True, repr=False)
class CatalogCategoriseResult(Result):
    template: ClassVar[str] = "jobs/catalog/categorise.html"

    name: str
    n_datasets: int
    review_below: float
    # A row for each suggestion, a dataset's best first.
    suggestions: pl.DataFrame
    # Datasets that have a category, with the one that seems to fit better.
    miscategorised: pl.DataFrame
    notes: Sequence[str]

    @property
    def best(self) -> pl.DataFrame:
        return self.suggestions.unique("id", keep="first", maintain_order=True)

    @property
    def n_review(self) -> int:
        return int(self.best["review"].sum())

    def summary(self) -> str:
        total, unsure = self.best.height, self.n_review
        first = (
            f"Suggested a category for {count(total, 'dataset')} of {self.name}: "
            f"{total - unsure:,} with a confidence of {share(self.review_below)} or more, and "
            f"{unsure:,} to review."
            if total
            else f"Every dataset of {self.name} has a category already."
        )
        doubts = self.miscategorised.height
        return first + (f"\nPerhaps miscategorised: {count(doubts, 'dataset')}." if doubts else "")

    def remarks(self) -> Sequence[str]:
        return self.notes

    def overview(self) -> pl.DataFrame | None:
        rows = self.best if self.best.height else self.miscategorised
        surest = rows.sort("confidence", descending=True, maintain_order=True).head(10)
        return (
            surest.select("title", suggested="label", confidence="confidence")
            if rows.height
            else None
        )

    def by_category(self) -> pl.DataFrame:
        """How many first suggestions each of the commonest categories has."""
        commonest = self.best["label"].value_counts().sort(-pl.col("count").cast(int), "label")
        return commonest.head(15).rename({"label": "Category", "count": "Datasets"})

    def files(self) -> Mapping[str, pl.DataFrame]:
        return {"suggestions.csv": self.suggestions, "miscategorised.csv": self.miscategorised}

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "n_datasets": self.n_datasets,
            "n_uncategorised": self.best.height,
            "n_review": self.n_review,
            "suggestions": self.suggestions.to_dicts(),
            "miscategorised": self.miscategorised.to_dicts(),
        }


@job(CatalogCategoriseOptions)
def catalog_categorise(options: CatalogCategoriseOptions) -> CatalogCategoriseResult:
    """Suggest categories for uncategorised datasets, each with a confidence and a reason.

    It learns from the portal's own categorised datasets; a portal with none gets the EU data
    themes. Nothing is written to the portal: accept and export with `catalog review`.
    """
    from threadpoolctl import threadpool_limits

    from statloom.catalogues.decisions import with_verdicts
    from statloom.catalogues.suggestions import portals_of, suggest, suggest_themes
    from statloom.catalogues.themes import eu_themes
    from statloom.catalogues.weighing import FEWEST_GROUPS

    store, listed = options.store(), _listed(options)
    name, catalogue = store.resolve(options.name), store.load(options.name)
    learnable = not listed and catalogue.distinct("categories")
    merges = options.merges(catalogue, name) if learnable else {}
    found, bare, thin = [], [], []
    with threadpool_limits(options.jobs):
        for host, portal in portals_of(catalogue).items():
            n_labelled = int((portal.datasets["categories"].list.len() > 0).sum())
            if n_labelled and not listed:
                found.append(suggest(portal, options.embed, merges, options.seed, options.progress))
                if n_labelled < min(FEWEST_GROUPS, portal.datasets.height):
                    thin.append(host or name)
            else:
                found.append(suggest_themes(portal, listed or eu_themes(), options.embed))
                bare.append(host or name)

    unsure = (pl.col("confidence") < options.review_below).alias("review")
    suggestions, doubts = (
        pl.concat(part).with_columns(unsure) for part in zip(*found, strict=True)
    )
    doubts = doubts.with_columns(review=True).sort(
        "confidence", descending=True, maintain_order=True
    )
    store.put_proposals(name, "suggestions", pl.concat([suggestions, doubts]))
    verdicts = store.decisions(name).categories
    notes = []
    if bare:
        why = (
            "These come from your list"
            if listed
            else f"{listing(bare)}: no categories to learn from, so these are EU data themes"
        )
        notes.append(f"{why}. With no examples to check them on, no confidence is above 50%.")
    if thin:
        notes.append(f"{listing(thin)}: too few categorised datasets for a confidence above 50%.")
    return CatalogCategoriseResult(
        name,
        catalogue.datasets.height,
        options.review_below,
        with_verdicts(suggestions, verdicts).drop("current"),
        with_verdicts(doubts, verdicts),
        notes,
    )


def _listed(options: CatalogCategoriseOptions) -> dict[str, Theme]:
    from statloom.catalogues.themes import listed_themes
    from statloom.formats.tables import decode, read_bytes

    lines: Sequence[str] = options.categories
    if len(lines) == 1:
        if not Path(lines[0]).is_file():
            raise BadOption(
                f"{lines[0]!r} is not a file, and one category is no choice. Give --categories "
                "once for each, or a text file with one a line."
            )
        lines = decode(read_bytes(Path(lines[0])), lines[0], options.encoding).text.splitlines()
    themes = listed_themes(lines)
    if options.categories and not 2 <= len(themes) <= 1000:
        raise BadOption(f"Give 2 to 1,000 categories to choose among, not {len(themes):,}.")
    return themes
