"""The ways in which an endpoint fails while seeming to succeed, staged over a real query engine."""

from urllib.parse import parse_qs

import pyoxigraph as ox
import pytest

import statloom
from statloom.errors import Cancelled, NotFound, StatloomError
from statloom.portals.sparql.endpoint import MOST_VALUES
from statloom.workspace.store import Workspace
from tests.portals.servers import Answer, serve


@pytest.fixture(scope="module")
def store(shared):
    store = ox.Store()
    for path in (shared / "responses").glob("scot-cube-*.nt"):
        store.load(path=path)
    return store


def query_of(request):
    return request.query.get("query") or parse_qs(request.body.decode())["query"][0]


def endpoint(store, fault):
    """`fault` sees the lines of each answer that holds observations, and may replace it."""

    def respond(request):
        query = query_of(request)
        table = store.query(query).serialize(format=ox.QueryResultsFormat.CSV)
        spoiled = fault(table.splitlines(keepends=True)) if "OPTIONAL" in query else None
        return spoiled or Answer(table)

    return serve(respond)


def over(rows, answer):
    return lambda lines: answer(b"".join(lines[: rows + 1])) if len(lines) > rows + 1 else None


@pytest.mark.parametrize(
    "fault",
    [
        over(50, Answer),
        over(50, lambda cut: Answer(cut, headers={"X-SPARQL-MaxRows": 50})),
        over(50, lambda cut: Answer(cut, headers={"X-SQL-State": "S1TAT"})),
        over(50, lambda cut: Answer(cut, 206, {"X-SPARQL-Anytime": "timeout=1"})),
        over(50, lambda cut: Answer("Response too large", 400)),
        over(50, lambda cut: Answer("Request Timeout", 503)),
        over(50, lambda cut: Answer(cut, headers={"Content-Length": None}, cut=len(cut) - 3)),
    ],
    ids=["silent", "max-rows", "partial", "anytime", "too-large", "timeout", "dropped"],
)
def test_a_cut_answer_is_split_until_the_cube_is_whole(store, fault):
    with endpoint(store, fault) as server:
        (cube,) = statloom.add_cubes(f"{server.url}/sparql").cubes

    assert (cube.id, cube.n_observations) == ("127-0-0-1-healthy-life-expectancy", 152)
    assert "open-government-licence" in cube.metadata.licence


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda lines: Answer(b"".join(lines[:-1])), "cuts its answers short"),
        (lambda lines: Answer(b"".join(lines), headers={"X-SQL-State": "S1TAT"}), "cuts"),
        (lambda lines: Answer("<html><h1>Maintenance</h1></html>"), "web page .Maintenance"),
        (lambda lines: Answer("Sorry"), "something other than the table"),
    ],
)
def test_an_endpoint_that_never_answers_whole_adds_nothing(store, fault, words):
    with endpoint(store, fault) as server, pytest.raises(StatloomError, match=words):
        statloom.add_cubes(f"{server.url}/sparql")
    assert Workspace.open().cube_ids() == []


def test_an_interrupted_harvest_does_not_fetch_its_pages_again(store):
    served = []

    def counting(lines):
        if len(lines) > 51:
            return Answer(b"".join(lines[:51]))
        served.append(len(lines) - 1)
        return None

    def stop_half_way(stage, done, total):
        if stage.startswith("Fetching") and done > 60:
            raise Cancelled("Stopped.")

    with endpoint(store, counting) as server:
        with pytest.raises(Cancelled):
            statloom.add_cubes(f"{server.url}/sparql", progress=stop_half_way)
        assert Workspace.open().cube_ids() == []
        (cube,) = statloom.add_cubes(f"{server.url}/sparql").cubes

    assert cube.n_observations == sum(served) == 152
    assert not list((Workspace.open().root / "harvests").iterdir())


def test_cubes_in_named_graphs_are_found_on_a_server_that_speaks_only_json(store):
    graph = ox.NamedNode("http://example.org/graph")
    named = ox.Store()
    named.extend(ox.Quad(*quad.triple, graph) for quad in store)

    def respond(request):
        asked = parse_qs(request.body.decode()).get("default-graph-uri")
        results = named.query(
            query_of(request), default_graph=asked and list(map(ox.NamedNode, asked))
        )
        return Answer(results.serialize(format=ox.QueryResultsFormat.JSON))

    with serve(respond) as server:
        assert statloom.add_cubes(f"{server.url}/ds/query").cubes[0].n_observations == 152


def test_an_unknown_dataset_is_named_with_those_that_exist(store):
    with endpoint(store, lambda lines: None) as server, pytest.raises(NotFound, match="Did you"):
        statloom.add_cubes(f"{server.url}/sparql", dataset="healthy-life")


@pytest.mark.parametrize("refusal", [Answer("", 405), Answer("<html>Query form</html>")])
def test_an_endpoint_that_takes_only_get_is_asked_in_short_addresses(store, refusal, monkeypatch):
    monkeypatch.setitem(MOST_VALUES, "GET", 5)

    def respond(request):
        if request.method == "POST":
            return refusal
        if len(query := query_of(request)) > 2000:
            return Answer("", 414)
        return Answer(store.query(query).serialize(format=ox.QueryResultsFormat.CSV))

    with serve(respond) as server:
        assert statloom.add_cubes(f"{server.url}/sparql").cubes[0].n_observations == 152

    assert [request.method for request in server.requests].count("POST") == 1
