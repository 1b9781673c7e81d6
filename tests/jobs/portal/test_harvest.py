"""Short names, discovery, resuming and refreshing, through the command line and the library."""

import json

import pytest
import stamina

import statloom
from statloom.errors import Cancelled, StatloomError, Unavailable
from statloom.workspace.store import Workspace
from tests.portals import fakes
from tests.portals.servers import Answer, serve


@pytest.fixture(autouse=True)
def no_back_off():
    with stamina.set_testing(True, attempts=2):
        yield


def downloads(server):
    return [r.path.split("/")[2] for r in server.requests if r.path.endswith("/download")]


def statuses(**options):
    return {each.id[-1]: each.status for each in statloom.refresh(**options).cubes}


def test_a_short_name_of_ones_own_works_and_no_secret_reaches_the_disk(cli, tmp_path, monkeypatch):
    with serve(fakes.Ckan({"fire": fakes.table()})) as server:
        (tmp_path / "portals.toml").write_text(f'[town]\nprotocol = "ckan"\nurl = "{server.url}"')
        monkeypatch.setenv("STATLOOM_KNOWLEDGE", str(tmp_path))
        link = server.url.replace("//", "//me:s3cret@") + "/resource/fire/download?api_key=s3cret"
        listed = cli("portal", "search", "town", "fire", "--json")
        added = cli("add", "town:fire", link, "--token", "s3cret", "--json")

    assert listed.json["datasets"][0]["title"] == "Fire"
    assert [cube["id"] for cube in added.json["cubes"]] == ["town-fire", "fire"]
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(b"s3cret" in each for each in [*stored, (added.out + added.err).encode()])


def test_only_the_datasets_that_mention_the_words_are_fetched():
    with serve(fakes.Ckan({"fire": fakes.table(), "flood": fakes.table()})) as server:
        statloom.add_cubes(server.url, mentioning="flood")

    assert downloads(server) == ["flood"]


def test_one_bad_dataset_is_reported_and_the_rest_go_in():
    with serve(fakes.Ckan({"a": Answer("<html>Oops</html>"), "b": fakes.table()})) as server:
        result = statloom.add_cubes(server.url)

    assert [cube.id for cube in result.cubes] == ["127-0-0-1-b"]
    assert "web page" in result.skipped[0].reason


def test_an_interrupted_harvest_carries_on_even_where_the_portal_gives_no_dates():
    def stop_at_the_third(stage, done, total):
        if stage == "Harvesting datasets" and done == 2:
            raise Cancelled("Stopped.")

    with serve(fakes.Ckan(dict.fromkeys("abc", fakes.table()), modified=None)) as server:
        with pytest.raises(Cancelled):
            statloom.add_cubes(server.url, progress=stop_at_the_third)
        assert len(statloom.add_cubes(server.url).cubes) == 3

    assert downloads(server) == ["a", "b", "c"]


def test_refresh_fetches_only_what_changed_and_keeps_what_it_cannot_get():
    portal = fakes.Ckan(dict.fromkeys("abc", fakes.table()))
    with serve(portal) as server:
        statloom.add_cubes(server.url, unit="%")
        statloom.add_cubes(server.url, unit="%")
        assert set(statuses().values()) == {"unchanged"}
        assert downloads(server) == ["a", "b", "c"]

        portal.modified = "2026-02-01"
        portal.files |= {"a": fakes.table(year=2021), "c": Answer(fakes.table(), cut=99)}
        assert statuses() == {"a": "updated", "b": "unchanged", "c": "failed"}
        server.requests.clear()
        statuses()
        assert set(downloads(server)) == {"c"}

    a, _, c = Workspace.open().records()
    assert (a.last_period, a.members["unit"], c.n_observations) == ("2021", ["%"], 30)


def test_refresh_takes_a_datasets_new_file_but_not_one_that_was_removed():
    portal = fakes.Ckan({name: fakes.table(start=ord(name)) for name in "xyzw"})
    package = portal.package

    def publish(names):
        resources = [package(name)["resources"][0] | {"name": name} for name in names]
        portal.package = lambda name: package("x") | {"resources": resources}

    publish("xy")
    with serve(portal) as server:
        statloom.add_cubes(server.url, dataset="x")
        publish("xyz")
        assert statuses() == {"x": "unchanged", "y": "unchanged", "z": "updated"}
        Workspace.open().remove("127-0-0-1-x-y")
        assert statuses(force=True) == {"x": "unchanged", "z": "unchanged"}


def test_refresh_asks_a_plain_file_whether_it_changed_and_reads_local_files_again(tmp_path):
    edition = {"year": 2020}

    def respond(request):
        tag = f'"{edition["year"]}"'
        same = request.headers["If-None-Match"] == tag
        return Answer("", 304) if same else Answer(fakes.table(**edition), headers={"ETag": tag})

    (local := tmp_path / "b.csv").write_text(fakes.table(start=1), "utf-8")
    with serve(respond) as server:
        statloom.add_cubes([f"{server.url}/a.csv", local])
        assert statuses() == {"a": "unchanged", "b": "unchanged"}
        assert server.requests[-1].headers["If-None-Match"] == '"2020"'
        edition["year"] = 2021
        local.write_text(fakes.table(start=2), "utf-8")
        assert statuses() == {"a": "updated", "b": "updated"}
        server.respond = lambda request: None
        with pytest.raises(Unavailable, match="Nothing could be refreshed"):
            statloom.refresh("a")


def test_one_token_is_never_offered_to_two_portals():
    with (
        serve(fakes.Ckan({"a": fakes.table()})) as one,
        serve(fakes.Ckan({"b": fakes.table()})) as two,
    ):
        statloom.add_cubes([one.url, two.url])
        with pytest.raises(StatloomError, match="one portal"):
            statloom.refresh(token="s3cret")
        with pytest.raises(StatloomError, match="one portal"):
            statloom.add_cubes([one.url, two.url], token="s3cret")

    assert not any(request.headers["Authorization"] for request in one.requests + two.requests)


def test_discovery_on_ckan_keeps_only_what_could_predict_the_response(cli):
    files = {
        "prices": fakes.table(),
        "earlier": fakes.table(year=2019),
        "later": fakes.table(year=2022),
        "boards": fakes.table([f"S080000{n}" for n in range(15, 29)]),
    }
    with serve(fakes.Ckan(files)) as server:
        result = cli("add", server.url, "--for", "prices", "--period", "2020", "--json").json

    assert [cube["id"] for cube in result["cubes"]] == ["127-0-0-1-prices", "127-0-0-1-earlier"]
    assert [each["path"] for each in result["skipped"]] == ["127-0-0-1-boards", "127-0-0-1-later"]


@pytest.mark.parametrize("protocol", ["sdmx", "pxweb"])
@pytest.mark.parametrize(("year", "is_taken"), [(2027, True), (2001, False)])
def test_discovery_decides_before_downloading(shared, tmp_path, protocol, year, is_taken):
    if protocol == "sdmx":
        portal = fakes.Eurostat(
            (shared / "responses" / "eurostat-dataflow-reduced.xml").read_text()
        )
        root, areas = "/sdmx/2.1", ["BE", "BG"]
    else:
        portal = fakes.PxWeb(json.loads((shared / "responses" / "pxweb2-data.json").read_bytes()))
        root, areas = "/api/v2", portal.members["Region"]
    (tmp_path / "response.csv").write_text(fakes.table(areas, year), "utf-8")
    statloom.add_cubes(tmp_path / "response.csv")
    with serve(portal) as server:
        result = statloom.add_cubes(server.url + root, for_="response", period=str(year))

    assert (len(result.cubes), len(result.skipped)) == (is_taken, not is_taken)
    assert any("/data/" in f"{request.path}/" for request in server.requests) == is_taken
