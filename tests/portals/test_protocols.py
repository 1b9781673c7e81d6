"""Each protocol, as a user meets it through `add` and `portal search`."""

import json

import pytest

import statloom
from statloom.errors import NotFound, StatloomError, Unavailable
from statloom.portals.replies import Incomplete
from statloom.workspace.store import Workspace
from tests.formats.structured_support import rows, values_at
from tests.portals import fakes
from tests.portals.servers import Answer, serve


@pytest.fixture
def recorded(shared):
    return lambda name: (shared / "responses" / name).read_text(encoding="utf-8")


def added(address, **options):
    (record,) = statloom.add_cubes(address, **options).cubes
    return Workspace.open().cube(record.id)


def refused(error, words, address, **options):
    with pytest.raises(error, match=words):
        statloom.add_cubes(address, **options)
    return Workspace.open().cube_ids() == []


def found(address, *words):
    return [each["id"] for each in statloom.portal_search(address, words).to_dict()["datasets"]]


def test_a_plain_file_is_named_by_its_link_or_its_header():
    named = {"Content-Disposition": 'attachment; filename="../../Fire Rates.csv"'}
    with serve(lambda request: Answer(fakes.table(), headers=named)) as server:
        assert added(f"{server.url}/files/births.csv").id == "births"
        assert added(f"{server.url}/get?id=7").id == "fire-rates"


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Answer("<!DOCTYPE html><title>Sign in</title>"), "web page .Sign in"),
        (Answer(fakes.table(), cut=200), "No whole answer"),
        (Answer(fakes.table(), headers={"Content-Length": None}, cut=200), "middle of a row"),
        (Answer("area,year,value\nA,2020,1\n", 202), "still preparing"),
        (Answer(fakes.table(), headers={"X-SPARQL-MaxRows": 30}), "cut its answer"),
    ],
)
def test_a_download_that_is_not_the_file_adds_nothing(answer, words):
    with serve(lambda request: answer) as server:
        assert refused(Unavailable, words, f"{server.url}/a.csv")


def test_ckan_is_listed_whole_despite_a_clamped_page_and_its_credits_are_kept():
    with serve(fakes.Ckan({name: fakes.table(start=ord(name)) for name in "abcde"})) as server:
        assert found(server.url) == list("abcde")
        assert found(server.url, "c") == ["c"]
        cube = added(f"{server.url}/dataset/c")

    assert (cube.id, len(rows(cube, "value"))) == ("127-0-0-1-c", 30)
    assert (cube.metadata.title, cube.metadata.publisher, cube.metadata.licence) == (
        "C",
        "An office",
        "OGL",
    )


def test_ckans_recorded_replies_are_understood(recorded):
    answers = {"package_search": Answer(recorded("ckan-package-search.json"))}
    answers["package_show"] = Answer(recorded("ckan-404.json"), 404)
    with serve(lambda request: answers[request.path.rpartition("/")[2]]) as server:
        api = f"{server.url}/api/3/action"
        assert statloom.portal_search(api, limit=1).rows[0]["id"] == "corridas-do-taxigov"
        # It counts 13,786 datasets, and only ever sends these two.
        assert refused(Incomplete, "13,786", api)
        assert refused(Unavailable, "404", api, dataset="no-dataset")


def test_each_table_of_a_ckan_dataset_is_read_once_and_a_missed_one_is_asked_for_again():
    portal = fakes.Ckan({"a": fakes.table(), "b": Answer("", 500)})
    files = [("Births", "CSV", "a"), ("Births (XLSX)", "XLSX", "x"), ("Deaths", "CSV", "b")]
    resources = [
        {"id": id, "name": name, "format": kind, "url": f"/resource/{id}", "url_type": "upload"}
        for name, kind, id in files
    ]
    package = portal.package("a") | {"resources": resources}
    portal.package = lambda name: package
    with serve(portal) as server:
        first = statloom.add_cubes(server.url, dataset="a")
        portal.files["b"] = fakes.table(start=1)
        second = statloom.add_cubes(server.url, dataset="a")

    assert [each.path for each in first.skipped] == ["a/deaths"]
    assert [(cube.id, cube.title) for cube in second.cubes] == [
        ("127-0-0-1-a-births", "A: Births"),
        ("127-0-0-1-a-deaths", "A: Deaths"),
    ]


def test_ckans_datastore_is_paged_and_counted():
    portal = fakes.Ckan(
        {"a": ""}, resource={"datastore_active": True, "url_type": "datastore"}, hidden=1
    )
    with serve(portal) as server:
        assert refused(Incomplete, "31 rows", server.url, dataset="a")
        portal.hidden = 0
        assert len(rows(added(server.url, dataset="a"), "value")) == 30
        portal.hidden, portal.estimates = -16, True
        link = f"{server.url}/api/3/action/datastore_search?resource_id=a&limit=5"
        assert len(rows(added(link, id="linked"), "value")) == 30


@pytest.mark.parametrize(
    ("resource", "words"),
    [({"size": 9999}, "9,999 bytes"), ({"url": "file:///a.csv"}, "not an http")],
)
def test_a_ckan_file_that_is_short_or_not_on_the_web_is_refused(resource, words):
    with serve(fakes.Ckan({"a": fakes.table()}, resource=resource)) as server:
        assert refused(Unavailable, words, server.url, dataset="a")


def test_socrata_is_scrolled_and_paged_past_its_default_limit(recorded):
    cells = [
        {"fips": f"{n:05}", "year": "2020", "value": str(n), "at": {"x": 1}} for n in range(2500)
    ]
    portal = fakes.Socrata(json.loads(recorded("socrata-catalog.json")), cells, hidden=1)
    with serve(portal) as server:
        link = f"{server.url}/resource/abcd-1234.json"
        assert refused(Incomplete, "2,501 rows", link)
        portal.hidden = 0
        assert len(found(server.url)) == 7
        added(f"{server.url}/d/abcd-1234?no_mobile=true", id="page")
        assert "no_mobile" not in server.requests[-1].query
        cube = added(f"{link}?$order=year", token="s3cret")

    assert (len(rows(cube, "value")), values_at(cube, "01001")) == (2500, [1001])
    assert server.requests[-1].headers["X-App-Token"] == "s3cret"
    assert server.requests[-1].query["$order"] == "year,:id"


def test_the_world_bank_is_paged_and_its_errors_are_not_data():
    portal = fakes.WorldBank(hidden=1)
    with serve(portal) as server:
        link = f"{server.url}/v2/country/all/indicator"
        assert refused(NotFound, "Invalid value", f"{link}/SP.LIF")
        assert refused(Incomplete, "11 rows", f"{link}/SP.LIFE")
        portal.hidden = 0
        assert found(f"{server.url}/v2", "life") == ["SP.LIFE"]
        cube = added(f"{link}/SP.LIFE?format=json&per_page=1")

    assert len(rows(cube, "value")) == 8
    assert values_at(cube, "NAM", "2020", "years") == values_at(cube, "ZAF", "2020") == [59.5]


@pytest.mark.parametrize("table", ["/api/v2/tables/TAB6471/data", "/api/v1/sv/db/BE/TAB6471.px"])
@pytest.mark.parametrize("stated_limit", [1000, 100_000])
def test_pxweb_sends_every_cell_in_blocks_whatever_limit_it_states(recorded, table, stated_limit):
    whole = json.loads(recorded("pxweb2-data.json"))
    with serve(fakes.PxWeb(whole, stated_limit)) as server:
        cube = added(server.url + table)

    assert (cube.id, cube.metadata.licence) == ("127-0-0-1-tab6471", "CC0")
    assert sorted(value for (value,) in rows(cube, "value")) == sorted(whole["value"])
    assert values_at(cube, "01", "0-9", "TotSa", "2026M01", "antal") == whole["value"][:1]


@pytest.mark.parametrize(("longest", "method"), [(250, "GET"), (0, "POST")])
def test_pxweb_selections_too_long_for_a_link_still_arrive(recorded, monkeypatch, longest, method):
    monkeypatch.setattr("statloom.portals.pxweb.version2.LONGEST_QUERY", longest)
    with serve(fakes.PxWeb(json.loads(recorded("pxweb2-data.json")))) as server:
        cube = added(f"{server.url}/api/v2/tables/TAB6471")

    assert (len(rows(cube, "value")), server.requests[-1].method) == (21 * 11 * 3 * 4, method)


def test_pxwebs_default_slice_never_passes_for_the_table(recorded):
    with serve(
        fakes.PxWeb(json.loads(recorded("pxweb2-data.json")), ignores_selection=True)
    ) as server:
        assert refused(Incomplete, "another selection", f"{server.url}/api/v2/tables/TAB6471")


def test_pxweb_is_listed_and_can_be_narrowed(recorded):
    with serve(fakes.PxWeb(json.loads(recorded("pxweb2-data.json")))) as server:
        assert found(f"{server.url}/api/v1/sv/db", "folkmängden") == ["BE/TAB6471.px"]
        assert found(f"{server.url}/api/v2") == ["TAB6471"]
        cube = added(f"{server.url}/api/v2", dataset="TAB6471", where={"region": "Uppsala län"})

    assert rows(cube, "area") == [("03",)] * (11 * 3 * 4)


@pytest.mark.parametrize(
    "behaviour",
    [{}, {"most_rows": 4}, {"statuses": ["EXPIRED", "PROCESSING", "AVAILABLE"]}],
    ids=["at once", "too large", "queued"],
)
def test_eurostats_data_arrive_whole_and_labelled(recorded, behaviour):
    with serve(fakes.Eurostat(recorded("eurostat-dataflow-reduced.xml"), **behaviour)) as server:
        cube = added(f"{server.url}/sdmx/2.1/data/gov_10q_ggnfa")

    assert (cube.id, rows(cube, "flag")) == ("127-0-0-1-gov-10q-ggnfa", [("bu",)] * 8)
    assert values_at(cube, "Belgium", "2020-Q3", "MIO_EUR") == [3.5]
    assert "general government" in cube.metadata.title


@pytest.mark.parametrize(
    ("behaviour", "key", "words"),
    [
        ({"stated_count": 9}, "", "counts 9 observations"),
        ({"statuses": ["ERROR"]}, "", "could not prepare"),
        ({"most_rows": 1}, "", "too large"),
        ({}, ".....CZ", "no data for that selection"),
    ],
)
def test_eurostats_failures_add_nothing(recorded, behaviour, key, words):
    with serve(fakes.Eurostat(recorded("eurostat-dataflow-reduced.xml"), **behaviour)) as server:
        assert refused(StatloomError, words, f"{server.url}/sdmx/2.1/data/gov_10q_ggnfa/{key}")


def test_the_oecds_recorded_reply_is_read_without_its_structure(recorded):
    path = "/public/rest/data/OECD.SDD.TPS,DSD_RHPI_TARGET@DF_RHPI_TARGET,1.0/COU.GBR.Q.RHPI.IX...."
    with serve(lambda r: Answer(recorded("oecd-data.csv")) if r.path == path else None) as server:
        cube = added(f"{server.url}{path}?startPeriod=2020-01&detail=dataonly")

    assert values_at(cube, "GBR", "2020-Q3", "IX") == [120.812]
    assert server.requests[-1].query == {"startPeriod": "2020-01"}


def test_sdmx_3_is_asked_in_its_own_way_and_204_means_nothing_matched():
    table = (
        "STRUCTURE,STRUCTURE_ID,ACTION,GEO,TIME_PERIOD,OBS_VALUE\ndataflow,A:F(1.0),I,NA,2020,7\n"
    )
    answers = {"/v2/data/dataflow/A/F/1.0/NA": Answer(table)}
    answers["/v2/data/dataflow/A/F/1.0/ZA"] = Answer("", 204)
    with serve(lambda request: answers.get(request.path)) as server:
        flow = f"{server.url}/v2/data/dataflow/A/F/1.0"
        assert refused(NotFound, "no data", f"{flow}/ZA")
        assert rows(added(f"{flow}/NA"), "area", "value") == [("NA", 7)]

    assert "version=2.0.0" in server.requests[-1].headers["Accept"]


@pytest.mark.parametrize("data", ["oecd-data.csv", "../cubes/formats/sdmx-ml/imf-weo.xml"])
def test_the_oecds_own_count_is_checked(recorded, data):
    def respond(request):
        return Answer(recorded(data if "/data/" in request.path else "oecd-constraint.xml"))

    with serve(respond) as server:
        assert refused(Incomplete, "48 observations", f"{server.url}/rest/data/A,B,1.0/all")
