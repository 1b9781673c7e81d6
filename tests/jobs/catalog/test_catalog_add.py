import gzip

import pytest

from tests.portals.servers import Answer, serve

PREFIXES = """@prefix dcat: <http://www.w3.org/ns/dcat#> .
@prefix dct: <http://purl.org/dc/terms/> .
@prefix hydra: <http://www.w3.org/ns/hydra/core#> .
"""


def dcat_page(number, following, total=3):
    link = f'; hydra:nextPage "/catalog.ttl?page={following}"' if following else ""
    return Answer(
        f'{PREFIXES}<d{number}> a dcat:Dataset ; dct:title "Set {number}" ; dcat:keyword "a" .\n'
        f"<page{number}> a hydra:PagedCollection ; hydra:totalItems {total} {link} ."
    )


def test_a_ckan_portal_is_paged_and_its_hits_go_straight_to_add(cli, tmp_path):
    def portal(request):
        if request.path == "/rents.csv":
            return Answer("area,year,value\nS12000005,2020,1\nS12000006,2020,2\n")
        if request.path == "/api/3/action/package_search":
            files = [{"url": f"{server.url}/notes.pdf"}, {"url": f"{server.url}/rents.csv"}]
            records = [
                {"id": name, "name": name, "title": name, "groups": [], "resources": files}
                for name in ("buses", "parks", "rents", "trees", "wards")
            ]
            start = int(request.query.get("start", 0))
            result = {"count": 5, "results": records[start : start + 2]}
            return Answer({"success": True, "result": result})
        return None

    with serve(portal) as server:
        added = cli("catalog", "add", server.url, "--name", "town", "--token", "s3cret", "--json")
        hit = cli("catalog", "search", "rent", "--by", "words", "--json").json["hits"][0]
        fetched = cli("add", hit["add"], "--json")

    assert (added.json["n_datasets"], hit["url"]) == (5, f"{server.url}/dataset/rents")
    assert fetched.json["cubes"][0]["n_observations"] == 2
    assert not any(b"s3cret" in path.read_bytes() for path in tmp_path.rglob("*.json"))
    own = cli("catalog", "search", "rents", "--name", "workspace", "--by", "words", "--json")
    assert own.json["hits"][0]["id"] == fetched.json["cubes"][0]["id"]


def test_a_socrata_portal_is_scrolled(cli):
    records = [
        {
            "resource": {"id": f"aaaa-000{n}", "name": "x"},
            "classification": {"domain_category": "A"},
        }
        for n in range(3)
    ]

    def portal(request):
        later = [each for each in records if each["resource"]["id"] > request.query["scroll_id"]]
        return Answer({"resultSetSize": 3, "results": later[:2]})

    with serve(portal) as server:
        added = cli("catalog", "add", f"{server.url}/api/catalog/v1", "--name", "s", "--json").json

    assert (added["format"], added["n_datasets"], added["n_categories"]) == ("Socrata", 3, 1)


@pytest.mark.parametrize(
    ("pages", "fault"),
    [
        ({1: dcat_page(1, 2), 2: dcat_page(2, 3), 3: dcat_page(3, None)}, None),
        ({1: dcat_page(1, 2), 2: dcat_page(2, 2)}, "circle"),
        ({1: dcat_page(1, 2), 2: dcat_page(2, None)}, "counts 3 datasets"),
        ({1: dcat_page(1, 2)}, "404"),
    ],
)
def test_dcat_pages_are_kept_only_if_all_arrive(cli, pages, fault):
    with serve(lambda request: pages.get(int(request.query.get("page", 1)))) as server:
        added = cli("catalog", "add", f"{server.url}/catalog.ttl", "--name", "d")

    kept = [each["n_datasets"] for each in cli("catalog", "list", "--json").json["catalogues"]]
    assert kept == ([] if fault else [3])
    assert (fault or "") in added.err


def test_a_file_is_fetched_from_an_address_and_can_be_removed(cli):
    with serve(lambda _: Answer(gzip.compress(b"title,tags\nTrees,a|b\n"))) as server:
        added = cli("catalog", "add", f"{server.url}/list.csv.gz", "--name", "f", "--json")

    assert added.json["n_tags"] == 2
    assert cli("catalog", "remove", "f").status == 0
    assert cli("catalog", "tags", "f", "--json").json["error"]["code"] == "not_found"


@pytest.mark.parametrize("text", ["title;tags\nCíle;řeč\n", '[{"title": "Cíle", "tags": ["řeč"]}]'])
def test_an_encoding_can_be_named(cli, tmp_path, text):
    (tmp_path / "city.dump").write_bytes(text.encode("cp852"))
    cli("catalog", "add", tmp_path / "city.dump", "--name", "city", "--encoding", "cp852")

    hits = cli("catalog", "search", "--tag", "řeč", "--json").json["hits"]
    assert [hit["title"] for hit in hits] == ["Cíle"]
