"""Find datasets in the workspace's catalogues, by words and by meaning."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl

from statloom.catalogues.search import Index, combined, related_tags, word_scores
from statloom.errors import BadOption, NotFound, choices_hint
from statloom.formats.catalogues.catalogue import has_any, plain_tag
from statloom.jobs.catalog.options import MeaningOptions
from statloom.jobs.job import job
from statloom.jobs.options import argument, option, out_folder_option
from statloom.jobs.result import Result
from statloom.report.wording import count
from statloom.workspace.catalogues import OWN_CUBES, Catalogues

LONGEST_QUERY = 1000
HITS_FOR_TAGS = 40
INDEXES_KEPT = 32
# Each catalogue's index with the hash of its content, so that later searches answer at once.
_loaded: dict[tuple[Path, str], tuple[str, Index]] = {}


@dataclass(frozen=True)
class CatalogSearchOptions(MeaningOptions):
    query: str = argument("What you are looking for, in your own words.", default="")
    name: tuple[str, ...] = option((), help="Search only this catalogue.")
    category: tuple[str, ...] = option((), help="Keep datasets in this category, or any of these.")
    tag: tuple[str, ...] = option((), help="Keep datasets with this tag, or all of these.")
    publisher: str | None = option(None, help="Keep datasets whose publisher or portal has this.")
    by: str = option(
        "both", help="Match by words, by meaning or by both.", choices=("both", "words", "meaning")
    )
    limit: int = option(10, help="How many datasets to show.", minimum=1, maximum=10_000)
    out: Path | None = out_folder_option()


@dataclass(frozen=True, repr=False)
class CatalogSearchResult(Result):
    template: ClassVar[str] = "jobs/catalog/search.html"

    query: str
    n_hits: int
    # The best, best first. `add` is what to give `statloom add`, where the record says.
    hits: pl.DataFrame
    related_tags: Sequence[str]

    def summary(self) -> str:
        sought = f" for “{self.query}”" if self.query else ""
        if not self.n_hits:
            return f"Found no datasets{sought}. Try other words, or fewer filters."
        lines = [f"Found {count(self.n_hits, 'dataset')}{sought}."]
        if self.n_hits > self.hits.height:
            lines[0] += f" These are the best {self.hits.height:,}."
        if self.related_tags:
            lines.append(f"Related tags: {', '.join(self.related_tags)}.")
        if address := self.hits["add"][0]:
            lines.append(f"To fetch the first: statloom add {shlex.quote(address)}")
        return "\n".join(lines)

    def overview(self) -> pl.DataFrame | None:
        source = pl.coalesce("add", "id").alias("to add, or id")
        return self.hits.select("title", "catalogue", "score", source) if self.n_hits else None

    def files(self) -> Mapping[str, pl.DataFrame]:
        return {"hits.csv": self.hits.with_columns(pl.col("tags", "categories").list.join("|"))}

    def to_dict(self) -> dict[str, Any]:
        found = {"n_hits": self.n_hits, "hits": self.hits.to_dicts()}
        return {"query": self.query, **found, "related_tags": list(self.related_tags)}


@job(CatalogSearchOptions)
def catalog_search(options: CatalogSearchOptions) -> CatalogSearchResult:
    """Find datasets across the workspace's catalogues, even where they use other words.

    The first search by meaning reads every record of a catalogue, which takes a while once.
    """
    query, store = " ".join(options.query.split()), options.store()
    if not (query or options.category or options.tag or options.publisher):
        raise BadOption("Say what to look for, or give --category, --tag or --publisher.")
    if len(query) > LONGEST_QUERY:
        raise BadOption(f"A query takes up to {LONGEST_QUERY:,} characters. Shorten it.")
    names = list(dict.fromkeys(map(store.resolve, options.name))) or store.names()
    if not names:
        raise NotFound("The workspace has no catalogues. Add one with `statloom catalog add`.")
    indexes = [_index(store, name) for name in names]
    _check_categories(options.category, indexes)
    by_words = query and options.by != "meaning"
    words = word_scores(indexes, query) if by_words else [None] * len(indexes)
    meanings = (
        _cosines(options, indexes, query)
        if query and options.by != "words"
        else [None] * len(indexes)
    )

    n_hits, parts, most = 0, [], max(options.limit, HITS_FOR_TAGS)
    for name, index, lexical, cosines in zip(names, indexes, words, meanings, strict=True):
        scores = combined(index, lexical, cosines) * _passes(options, index)
        found = np.flatnonzero(scores > 0)
        best = found[np.argsort(-scores[found], kind="stable")[:most]]
        n_hits += len(found)
        parts.append(_hits(name, index, best, scores[best]))
    hits = pl.concat(parts).sort("score", descending=True, maintain_order=True)
    asked = {*map(plain_tag, options.tag), plain_tag(query)}
    related = [tag for tag in related_tags(hits.head(HITS_FOR_TAGS), indexes) if tag not in asked]
    shown = hits.head(options.limit).with_columns(pl.col("score").round(3))
    return CatalogSearchResult(query, n_hits, shown, related)


def _index(store: Catalogues, name: str) -> Index:
    key, content = (store.workspace.root, name), store.record(name)["content_hash"]
    found = _loaded.pop(key, None)
    if found is None or found[0] != content:
        found = content, Index(store.load(name))
    _loaded[key] = found
    for stale in list(_loaded)[:-INDEXES_KEPT]:
        _loaded.pop(stale, None)
    return found[1]


def _cosines(
    options: CatalogSearchOptions, indexes: Sequence[Index], query: str
) -> list[np.ndarray]:
    model = options.model()
    for index in indexes:
        if model.fingerprint not in index.vectors:
            index.vectors[model.fingerprint] = options.embed(index.texts)
    sought = model.encode([query])[0].astype(np.float32)
    return [index.vectors[model.fingerprint] @ sought for index in indexes]


def _check_categories(typed: Sequence[str], indexes: Sequence[Index]) -> None:
    catalogues = [index.catalogue for index in indexes]
    for each in typed:
        if not any(catalogue.spellings(each) for catalogue in catalogues):
            known = (one.label(name) for one in catalogues for name in one.distinct("categories"))
            raise NotFound(f"No catalogue has the category {each!r}. {choices_hint(each, known)}")


def _passes(options: CatalogSearchOptions, index: Index) -> np.ndarray | bool:
    catalogue = index.catalogue
    tests = [has_any("tags", [plain_tag(tag)]) for tag in options.tag]
    if options.category:
        wanted = [name for typed in options.category for name in catalogue.spellings(typed)]
        tests.append(has_any("categories", wanted))
    if options.publisher:
        named = pl.col("publisher", "portal").str.to_lowercase()
        tests.append(pl.any_horizontal(named.str.contains(options.publisher.lower(), literal=True)))
    return (
        catalogue.datasets.select(pl.all_horizontal(tests)).to_series().to_numpy()
        if tests
        else True
    )


def _hits(name: str, index: Index, rows: np.ndarray, scores: np.ndarray) -> pl.DataFrame:
    # A Socrata dataset is fetched by its page, which its portal and id are enough to give.
    on_socrata = pl.col("published_id").str.contains(r"^[a-z0-9]{4}-[a-z0-9]{4}$")
    page = pl.when(on_socrata).then(
        pl.format("https://{}/d/{}", pl.col("portal").replace("", None), "published_id")
    )
    url = pl.coalesce(pl.col("url").replace("", None), page)
    web = [
        pl.when(each.str.contains(r"^https?://[^\s\p{C}]+$")).then(each)
        for each in (pl.col("download"), url)
    ]
    return index.catalogue.datasets[rows].select(
        pl.lit(name).alias("catalogue"),
        *("id", "title", "description", "publisher"),
        pl.col("categories").list.eval(pl.element().replace(dict(index.catalogue.labels))),
        "tags",
        url=url,
        score=pl.Series(scores, dtype=pl.Float64),
        add=pl.lit(None, pl.String) if name == OWN_CUBES else pl.coalesce(web),
    )
