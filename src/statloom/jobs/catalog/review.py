"""Keep a keeper's decisions on suggestions and merges, and export what was accepted."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from statloom.catalogues import decisions as verdicts
from statloom.catalogues.decisions import Verdict
from statloom.catalogues.mapping import mapping_frame, with_decisions
from statloom.catalogues.patches import ckan_patches
from statloom.errors import BadOption, NotFound, choices_hint, listing
from statloom.formats.catalogues.catalogue import Catalogue, plain_tag
from statloom.jobs.catalog.options import StoreOptions, name_argument
from statloom.jobs.job import job
from statloom.jobs.options import option, out_folder_option
from statloom.jobs.reading import ReadingOptions
from statloom.jobs.result import Result
from statloom.report.wording import count
from statloom.workspace.catalogues import Decisions

_NO_SUGGESTIONS = pl.Schema(
    {"id": pl.String, "category": pl.String, "confidence": pl.Float64, "label": pl.String}
)


@dataclass(frozen=True)
class CatalogReviewOptions(ReadingOptions, StoreOptions):
    name: str = name_argument()
    decisions: Any = option(
        None, help="An edited suggestions.csv, miscategorised.csv or tags.csv.", role="input"
    )
    accept: tuple[str, ...] = option((), help="ID=CATEGORY, or ID for its best suggestion.")
    reject: tuple[str, ...] = option((), help="ID=CATEGORY, or ID for its best suggestion.")
    accept_above: float | None = option(
        None,
        help="Accept the undecided suggestions for uncategorised datasets from this confidence up.",
        minimum=0,
        maximum=1,
    )
    accept_merge: tuple[str, ...] = option((), help="TAG=TARGET, or TAG for its proposed merge.")
    reject_merge: tuple[str, ...] = option((), help="TAG=TARGET, or TAG for its proposed merge.")
    out: Path | None = out_folder_option()


@dataclass(frozen=True, repr=False)
class CatalogReviewResult(Result):
    template: ClassVar[str] = "jobs/catalog/review.html"

    name: str
    decisions: Decisions
    # The last suggestions and the tag mapping, each with its `decision`.
    categories: pl.DataFrame
    merges: pl.DataFrame
    accepted: pl.DataFrame
    patches: Sequence[dict[str, Any]]
    notes: Sequence[str]

    def tally(self) -> dict[str, int]:
        counts: dict[str, int] = {}
        for kind, decided in (("", self.decisions.categories), ("merges_", self.decisions.merges)):
            flat = [accepted for targets in decided.values() for accepted in targets.values()]
            counts |= {
                f"n_{kind}accepted": flat.count(True),
                f"n_{kind}rejected": flat.count(False),
            }
        return counts | {"n_undecided": self.categories["decision"].null_count()}

    def summary(self) -> str:
        n = self.tally()
        return (
            f"Categories for {self.name}: {n['n_accepted']:,} accepted, {n['n_rejected']:,} "
            f"rejected and {n['n_undecided']:,} undecided.\n"
            f"Tag merges: {n['n_merges_accepted']:,} accepted and {n['n_merges_rejected']:,} "
            f"rejected. The export holds {count(len(self.patches), 'CKAN patch record')}; nothing "
            "is written to the portal."
        )

    def remarks(self) -> Sequence[str]:
        return self.notes

    def files(self) -> Mapping[str, pl.DataFrame | str]:
        lines = "".join(json.dumps(patch, ensure_ascii=False) + "\n" for patch in self.patches)
        return {
            "accepted.csv": self.accepted,
            "ckan-patches.jsonl": lines,
            "tags-reviewed.csv": self.merges,
        }

    def to_dict(self) -> dict[str, Any]:
        exported = {"accepted": self.accepted.to_dicts(), "patches": list(self.patches)}
        return {"name": self.name, **self.tally(), **exported}


@job(CatalogReviewOptions)
def catalog_review(options: CatalogReviewOptions) -> CatalogReviewResult:
    """Accept or reject category suggestions and tag merges, and export what is accepted.

    Decisions are kept in the workspace, and every later command follows them.
    """
    store = options.store()
    name, catalogue = store.resolve(options.name), store.load(options.name)
    suggestions, proposed = (store.proposals(name, kind) for kind in ("suggestions", "merges"))
    suggestions = pl.DataFrame(schema=_NO_SUGGESTIONS) if suggestions is None else suggestions
    proposed = mapping_frame(catalogue.uses("tags"), {}) if proposed is None else proposed
    table = None if options.decisions is None else options.read_table(options.decisions)
    with store.workspace.lock():
        decided = store.decisions(name)
        unchanged, mapping = repr(decided), with_decisions(proposed, decided.merges)
        on_tags, on_categories = (
            list(_typed_merges(options, mapping)),
            list(_typed(options, catalogue, suggestions)),
        )
        if table is not None and verdicts.is_about_tags(table):
            on_tags[:0] = verdicts.merge_verdicts(table, mapping)
        elif table is not None:
            on_categories[:0] = verdicts.category_verdicts(table)
        for verdict in _checked_merges(on_tags, catalogue):
            verdicts.record(decided.merges, verdict, only_one=True)
        for verdict in _checked(on_categories, catalogue, suggestions):
            verdicts.record(decided.categories, verdict)
        if options.accept_above is not None:
            bare = catalogue.datasets.filter(pl.col("categories").list.len() == 0)["id"].to_list()
            sure = (pl.col("confidence") >= options.accept_above) & pl.col("id").is_in(bare)
            for id, category in suggestions.filter(sure).select("id", "category").iter_rows():
                decided.categories.setdefault(id, {}).setdefault(category, True)
        mapping = with_decisions(proposed, decided.merges)
        if repr(decided) != unchanged:
            store.put_decisions(name, decided)
    return _exported(name, catalogue, decided, suggestions, mapping)


def _typed(
    options: CatalogReviewOptions, catalogue: Catalogue, suggestions: pl.DataFrame
) -> Iterator[Verdict]:
    ids = set(catalogue.datasets["id"])
    best = dict(suggestions.select("id", "category").reverse().iter_rows())
    for flag, texts in (("--accept", options.accept), ("--reject", options.reject)):
        for id, category in (verdicts.split_pair(text, ids, flag) for text in texts):
            yield Verdict(id, category or best.get(id, ""), flag == "--accept")


def _typed_merges(options: CatalogReviewOptions, mapping: pl.DataFrame) -> Iterator[Verdict]:
    listed = dict(mapping.select("tag", "merged_into").iter_rows())
    for flag, texts in (
        ("--accept-merge", options.accept_merge),
        ("--reject-merge", options.reject_merge),
    ):
        for tag, target in (verdicts.split_pair(plain_tag(text), listed, flag) for text in texts):
            yield Verdict(tag, target or listed.get(tag, ""), flag == "--accept-merge")


def _checked_merges(given: Sequence[Verdict], catalogue: Catalogue) -> Sequence[Verdict]:
    tags = catalogue.uses("tags")
    for tag, target, _ in given:
        if tag not in tags:
            raise NotFound(f"No dataset has the tag {tag!r}. {choices_hint(tag, tags)}")
        if target == tag:
            raise BadOption(f"No merge is proposed for {tag!r}. Give TAG=TARGET.")
    return given


def _checked(
    given: Sequence[Verdict], catalogue: Catalogue, suggestions: pl.DataFrame
) -> Iterator[Verdict]:
    """The verdicts with each category as its portal spells it."""
    portal_of = dict(catalogue.datasets.select("id", "portal").iter_rows())
    labels = {**catalogue.labels, **dict(suggestions.select("category", "label").iter_rows())}
    own: dict[str, dict[str, None]] = {}
    used = catalogue.datasets.select("portal", "categories").explode("categories").drop_nulls()
    offered = [
        (portal_of.get(id, ""), each)
        for id, each in suggestions.select("id", "category").iter_rows()
    ]
    for portal, category in [*used.unique(maintain_order=True).iter_rows(), *offered]:
        own.setdefault(portal, {})[category] = None
    for id, typed, accepted in given:
        if id not in portal_of:
            raise NotFound(
                f"The catalogue has no dataset {id!r}. Copy its id from suggestions.csv."
            )
        if not typed:
            raise BadOption(f"No category is given or suggested for {id!r}. Give ID=CATEGORY.")
        known = own.get(portal_of[id], {})
        alike = [c for c in known if plain_tag(typed) in map(plain_tag, (c, labels.get(c, c)))]
        if not alike:
            hint = choices_hint(typed, [labels.get(each, each) for each in known])
            raise NotFound(f"The portal of {id!r} has no category {typed!r}. {hint}")
        yield Verdict(id, typed if typed in known else alike[0], accepted)


def _exported(
    name: str,
    catalogue: Catalogue,
    decided: Decisions,
    suggestions: pl.DataFrame,
    mapping: pl.DataFrame,
) -> CatalogReviewResult:
    chosen = {id: [c for c in own if own[c]] for id, own in decided.categories.items()}
    pairs = [(id, category) for id, categories in chosen.items() for category in categories]
    wanted = pl.DataFrame(pairs, {"id": pl.String, "category": pl.String}, orient="row")
    held = catalogue.datasets.select("id", "title", existing=pl.col("categories").list.join("|"))
    accepted = wanted.join(held, on="id", maintain_order="left")
    patches, notes = ckan_patches(catalogue, chosen), []
    if gone := sorted(set(wanted["id"]) - set(accepted["id"])):
        notes.append(f"No longer in the catalogue, so not exported: {listing(gone, 5)}.")
    if patches:
        notes.append(
            "A patch replaces a dataset's whole list of categories, so each repeats those that it "
            "had when the catalogue was added. If the portal has changed since, add it again first."
        )
    if (
        patches
        and catalogue.ckan_field == "groups"
        and set(wanted["category"]) - {*catalogue.ckan_names}
    ):
        notes.append("Some groups' names were made from their titles. Check that CKAN has them.")
    shown = verdicts.with_verdicts(suggestions, decided.categories)
    return CatalogReviewResult(name, decided, shown, mapping, accepted, patches, notes)
