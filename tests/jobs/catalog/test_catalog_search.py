import polars as pl
import pytest

from statloom.errors import BadOption, NotFound
from statloom.jobs.catalog.add import catalog_add
from statloom.jobs.catalog.search import catalog_search
from tests.browsing import HOSTILE
from tests.catalogues.samples import model

COLUMNS = ["id", "title", "tags", "category", "publisher", "host"]


@pytest.fixture(autouse=True)
def two_catalogues():
    north = [
        ("abcd-1234", "Bicycle lanes", "cycling|roads", "Travel", "Roads Office", "north.test"),
        ("n2", "Hospital beds", "care", "Health", "Health Board", "north.test"),
        ("n3", HOSTILE, "hostile", "Travel", "", "north.test"),
    ]
    south = [("s1", "Fahrradstellplätze", "", "", "", ""), ("s2", "河川水質", "", "", "", "")]
    south += [("s3", "Road works", "roads", "Streets", "", "")]
    for name, rows in {"north": north, "south": south}.items():
        catalog_add(pl.DataFrame(rows, COLUMNS, orient="row"), name=name)


def ids(query="", by="words", **options):
    return catalog_search(query, by=by, **options).hits["id"].to_list()


def test_words_match_across_catalogues_plurals_compounds_and_scripts():
    assert ids("ROAD") == ["s3", "abcd-1234"]
    assert (ids("Stellplaetze"), ids("水質"), ids("?!"), ids("bike")) == (["s1"], ["s2"], [], [])


def test_a_common_word_alone_makes_no_hit():
    titles = ["Rats in flats", *(f"Trees in park {n}" for n in range(20)), "Rats" + " seen" * 300]
    catalog_add(pl.DataFrame({"id": map(str, range(22)), "title": titles}), name="city")

    assert ids("rats in", name="city") == ["0", "21"]


def test_meaning_finds_what_shares_no_word():
    model()

    found = catalog_search("bike paths")

    assert found.hits.select("id", "add").row(0) == ("abcd-1234", "https://north.test/d/abcd-1234")
    assert "cycling" in found.related_tags
    assert "n2" not in found.hits["id"]


def test_filters_narrow_the_hits():
    assert ids("road", name="north") == ids("road", category="travel") == ["abcd-1234"]
    assert ids(tag=["Roads", "cycling"]) == ids(publisher="roads") == ["abcd-1234"]
    with pytest.raises(NotFound, match="Did you mean 'Travel'"):
        ids("road", category="Travle")
    with pytest.raises(BadOption, match="what to look for"):
        ids(" ")


def test_a_replaced_catalogue_is_searched_afresh():
    assert ids("ferry") == []
    catalog_add(pl.DataFrame({"title": ["Ferries"]}), name="south", replace=True)

    assert ids("ferry") == ["Ferries"]


def test_a_publishers_text_stays_text_in_the_report():
    page = catalog_search("hostile", by="words").html()

    assert "&lt;img src=x" in page
    assert "<img src=x" not in page
