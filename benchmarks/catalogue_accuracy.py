"""How often category suggestions and tag merges are right. Takes several minutes."""

import tempfile

import polars as pl

import statloom
from benchmarks.harness import SHARED_DATA, print_table
from statloom.catalogues.meaning import sentence_model
from statloom.catalogues.reduction import THRESHOLD, merge_as_published, merge_by_meaning

CATALOGS = SHARED_DATA / "catalogs"
NO_GEOGRATIS = {"without": {"collection": "geogratis"}}
# The method's settings were chosen on the first five. Scotland's categories are keyword rules.
TUNED_ON = {
    "Canada without geogratis": ("canada-2021.csv.gz", NO_GEOGRATIS),
    "NYC 2026": ("nyc-2026.json.gz", {}),
    "CDC": ("cdc-2025.data.json.gz", {}),
    "Germany": ("germany-municipal-2020.csv.gz", {}),
    "Zurich": ("zurich-2024.json.gz", {}),
}
UNSEEN = {
    "US Socrata 2017": ("us-socrata-2017.csv.gz", {}),
    "Canada 2013": ("formats/canada-2013.ckan.jsonl.gz", {}),
    "Depositar": ("formats/depositar-2023.ckanapi.jsonl.gz", {}),
    "Opendatasoft": ("formats/opendatasoft-2015.dcat.ttl.gz", {}),
    "Belgium": ("formats/belgium-finance.dcat-ap.rdf.gz", {}),
}
# Model-labelled. The lists of synonyms and spellings were written later, and hold some of these.
EQUIVALENT = """
    road accidents=traffic accidents; property tax=property taxes; day care=daycare;
    greenhouse gas emissions=ghg emissions; public transport=public transportation;
    doctors=physicians; neighbourhoods=neighborhoods; garbage collection=trash collection;
    house prices=housing prices; crime statistics=crime data; e-mail=email; lawyers=attorneys;
    renewable energy=renewables; cell phones=mobile phones; vaccination=immunization;
    labour force=labor force"""
DISTINCT = """
    soil quality=air quality; school buses=school meals; income tax=sales tax;
    budget 2019=budget 2020; inbound tourism=outbound tourism; insured=uninsured;
    birth rate=death rate; leeds parking=york parking; east coast=west coast;
    fire stations=police stations; lung cancer=breast cancer; drinking water=waste water;
    immigration=emigration; quebec forests=ontario forests; wind energy=solar energy;
    primary schools=secondary schools"""


def suggestions(catalogues, workspace, publisher):
    rows = []
    for name, (file, options) in catalogues.items():
        statloom.catalog_add(CATALOGS / file, name=name, workspace=workspace)
        # Most Canadian records have no title, so their plain case is tags alone.
        ignore = [] if publisher else ["publisher", *["title"] * (options is NO_GEOGRATIS)]
        result = statloom.catalog_evaluate(name, workspace=workspace, ignore=ignore, **options)
        scores, sure = result.accuracy, result.sure
        fewer = 1 - (1 - scores["both"]) / (1 - scores["baseline"])
        methods = ("lattice", "lattice_reduced", "text", "both", "baseline")
        shares = (fewer, sure["share"], sure["accuracy"] or 0.0)
        rows.append([name, result.predictions.height, *(scores[m] for m in methods), *shares])
    header = ["Catalogue", "Datasets", "Lattice", "Reduced", "Text", "Both", "SVM", "Fewer errors"]
    print(f"{'With' if publisher else 'Without'} publishers.", end=" ")
    print(f"Mean share of errors saved: {sum(row[7] for row in rows) / len(rows):.3f}\n")
    print_table([*header, "Confident", "Right when confident"], rows)


def themes(workspace):
    """Zurich's and Belgium's own categories are EU themes, so they can be hidden and sought."""
    from statloom.formats.catalogues.reading import read_catalogue

    rows = []
    for name in ("Zurich", "Belgium"):
        datasets = read_catalogue(CATALOGS / (TUNED_ON | UNSEEN)[name][0]).datasets
        bare = datasets.select("id", "title", "description", "tags")
        statloom.catalog_add(bare, name="bare", replace=True, workspace=workspace)
        found = statloom.catalog_categorise("bare", workspace=workspace).best.join(
            datasets, on="id"
        )
        rows.append([name, found.select(pl.col("category").is_in("categories").mean()).item()])
    print_table(["EU themes without examples", "Right"], rows)


def tag_pairs():
    model = sentence_model()
    rules = {
        "meaning": lambda pair: merge_by_meaning(pair, model.embed, model.knows, THRESHOLD),
        "paper": lambda pair: merge_as_published(pair, model.embed, THRESHOLD),
    }
    sets = [
        [pair.strip().split("=") for pair in text.split(";")] for text in (EQUIVALENT, DISTINCT)
    ]
    rows = [
        [name, *(f"{sum(bool(rule(pair)) for pair in pairs)} of {len(pairs)}" for pairs in sets)]
        for name, rule in rules.items()
    ]
    print_table(["Rule", "Equivalent pairs merged", "Distinct pairs merged"], rows)


if __name__ == "__main__":
    tag_pairs()
    with tempfile.TemporaryDirectory() as folder:
        themes(folder)
        suggestions(UNSEEN, folder, publisher=True)
        suggestions(TUNED_ON, folder, publisher=False)
        suggestions(TUNED_ON, folder, publisher=True)
