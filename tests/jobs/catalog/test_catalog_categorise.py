import json

import polars as pl
import pytest

from statloom.errors import BadOption, NotFound, Unsuitable
from statloom.jobs.catalog.add import catalog_add
from statloom.jobs.catalog.categorise import catalog_categorise
from statloom.jobs.catalog.evaluate import catalog_evaluate
from statloom.jobs.catalog.lattice import catalog_lattice
from statloom.jobs.catalog.review import catalog_review
from statloom.jobs.catalog.tags import catalog_tags
from tests.catalogues.samples import inventory, model, with_rows

NEW = [("x", "Hospital nurse staffing", "hospital", None), ("y", "Train timetables", "", None)]


@pytest.fixture(autouse=True)
def needs_the_model():
    model()


def suggested(frame, **options):
    catalog_add(frame, name="town", replace=True)
    return catalog_categorise("town", **options)


def test_suggestions_come_with_a_reason_that_can_be_counted(tmp_path):
    frame = with_rows(inventory(), *NEW, ("z", "Untitled 7", "", None))
    suggested(frame, out=tmp_path)

    found = pl.read_csv(tmp_path / "suggestions.csv")

    assert found.columns[:4] == ["id", "category", "confidence", "reason"]
    assert found.select("id", "category").rows()[:2] == [("x", "Health"), ("y", "Transport")]
    tagged = inventory()["tags"].str.contains("hospital").sum()
    assert f"Health holds {tagged} of the {tagged} categorised" in found["reason"][0]
    assert found["review"].gather([0, 2]).to_list() == [False, True]


def test_a_dataset_in_the_wrong_category_is_flagged():
    wrong = ("w", "Bus and railway traffic", "bus|railway", "Health")

    doubts = suggested(with_rows(inventory(), wrong)).miscategorised

    assert doubts.select("id", "current", "category").rows() == [("w", "Health", "Transport")]


def test_several_categories_are_suggested_where_the_portal_uses_several():
    both = pl.col("category").replace("Health", "Health|Society")

    found = suggested(with_rows(inventory().with_columns(both), *NEW)).suggestions

    assert sorted(found.filter(id="x")["category"]) == ["Health", "Society"]
    assert found.filter(id="y")["category"].to_list() == ["Transport"]


def test_each_portal_gets_only_its_own_categories():
    north = with_rows(inventory(), NEW[0]).with_columns(host=pl.lit("north"))
    south = north.with_columns(pl.col("id", "category") + " S", host=pl.lit("south"))

    found = suggested(pl.concat([north, south])).suggestions

    assert found.select("id", "category").rows() == [("x", "Health"), ("x S", "Health S")]


def test_a_portal_without_categories_gets_themes_or_the_users_list():
    frame = pl.DataFrame({"title": ["Hospital waiting times", "Haltestellen im Busverkehr"]})

    themes = suggested(frame).suggestions
    listed = suggested(frame, categories=["Care: hospitals, doctors", "Verkehr"]).suggestions

    assert [each[-4:] for each in themes["category"]] == ["HEAL", "TRAN"]
    assert listed["category"].to_list() == ["Care", "Verkehr"]
    assert themes["review"].all()


def test_the_list_can_be_a_file_and_is_never_one_name(tmp_path):
    frame = pl.DataFrame({"title": ["Hospital waiting times"]})
    (path := tmp_path / "list.txt").write_text("Roads\r\n\r\nHealth\r\n", encoding="utf-8-sig")

    assert suggested(frame, categories=path).suggestions["category"].to_list() == ["Health"]
    with pytest.raises(BadOption, match="once for each"):
        suggested(frame, categories="Roads,Health")


@pytest.mark.parametrize("known", [inventory(1), inventory().filter(category="Health")])
def test_too_little_to_learn_from_is_never_confident(known):
    assert suggested(with_rows(known, *NEW)).suggestions["confidence"].max() <= 0.5


def test_shuffled_categories_score_at_chance_and_without_confidence():
    frame = inventory(50)
    catalog_add(frame.with_columns(pl.col("category").shuffle(seed=1)), name="noise")

    result = catalog_evaluate("noise", folds=3)

    assert max(result.accuracy.values()) < 0.45
    assert result.sure["share"] == 0


def test_near_duplicates_share_a_fold_and_tiny_portals_are_refused():
    years = [pl.col("title") + f" {year}" for year in (2019, 2020)]
    catalog_add(pl.concat(inventory().with_columns(each) for each in years), name="twins")

    folds = catalog_evaluate("twins", folds=3).predictions["fold"]

    assert folds[:48].to_list() == folds[48:].to_list()
    with pytest.raises(Unsuitable, match="--min-datasets"):
        catalog_evaluate("twins", min_datasets=100)


def test_in_german_it_beats_the_linear_svm_and_keeps_its_promise(shared, cli, tmp_path):
    cli("catalog", "add", shared / "catalogs/zurich-2024.json.gz", "--name", "zurich")

    found = cli("catalog", "evaluate", "zurich", "--json", "--out", tmp_path).json

    assert found["methods"]["both"] > found["methods"]["baseline"] > 0.88
    assert found["confident"]["accuracy"] >= 0.9


def test_decisions_from_an_edited_file_are_kept_and_exported(tmp_path):
    suggested(with_rows(inventory(), *NEW), out=tmp_path)
    edited = pl.read_csv(tmp_path / "suggestions.csv").with_columns(
        decision=pl.Series(["Yes", "no"])
    )
    edited.write_csv(tmp_path / "edited.csv", separator=";")

    catalog_review("town", decisions=tmp_path / "edited.csv")
    later = catalog_review("town", accept_above=0, out=tmp_path / "out")

    assert later.accepted.select("id", "category").rows() == [("x", "Health")]
    assert catalog_categorise("town").suggestions["decision"].to_list() == ["accept", "reject"]
    with pytest.raises(NotFound, match="no category 'Helth'"):
        catalog_review("town", reject="x", accept="y=Helth")
    with pytest.raises(BadOption, match="maybe"):
        catalog_review("town", decisions=edited.with_columns(decision=pl.lit("maybe")))
    assert catalog_review("town").tally()["n_accepted"] == 1


@pytest.mark.parametrize(
    ("held", "other", "patch"),
    [
        (
            {"groups": [{"name": "g-air", "title": "Air"}]},
            {"groups": [{"name": "g-sea", "title": "Sea"}]},
            {"groups": [{"name": "g-air"}, {"name": "g-sea"}]},
        ),
        ({"subject": ["air"]}, {"subject": ["sea"]}, {"subject": ["air", "sea"]}),
        (
            {"extras": [{"key": "unit", "value": "t"}, {"key": "theme", "value": '["Air"]'}]},
            {"extras": [{"key": "theme", "value": '["Sea"]'}]},
            {
                "extras": [
                    {"key": "unit", "value": "t"},
                    {"key": "theme", "value": '["Air", "Sea"]'},
                ]
            },
        ),
    ],
)
def test_a_patch_keeps_all_that_ckan_would_otherwise_replace(tmp_path, held, other, patch):
    records = [
        {"id": id, "name": id, "num_tags": 0} | own for id, own in (("a", held), ("b", other))
    ]
    (tmp_path / "ckan.json").write_text(json.dumps(records))
    catalog_add(tmp_path / "ckan.json")

    catalog_review("ckan", accept="a=SEA", out=tmp_path / "out")

    assert json.loads((tmp_path / "out/ckan-patches.jsonl").read_text()) == {"id": "a", **patch}


def test_an_edited_mapping_is_followed_from_then_on(tmp_path):
    catalog_add(pl.DataFrame({"tags": ["map|=sum", "map|maps", "ferry"]}), name="town")
    assert catalog_tags("town", out=tmp_path).merged["tag"].to_list() == ["maps"]
    text = (tmp_path / "tags.csv").read_text()
    (tmp_path / "tags.csv").write_text(
        text.replace("maps,map", "maps,").replace(",'=sum", ",ferry")
    )

    catalog_review("town", decisions=tmp_path / "tags.csv")

    assert catalog_lattice("town", reduce="meaning").merges == {"=sum": "ferry"}
    assert catalog_lattice("town").to_dict()["n_attributes"] == 4
