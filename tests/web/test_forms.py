import pytest
from lxml import html

from statloom.jobs.registry import JOBS
from statloom.web.arguments import find_job, offered, slug
from statloom.web.forms import read_form
from statloom.web.layouts import LAYOUTS, SECTIONS


def form_in(reply):
    return html.fromstring(reply.text).forms[0]


@pytest.mark.parametrize("entry", JOBS, ids=lambda entry: entry.command)
def test_every_job_has_a_form_with_every_option_and_it_starts_at_the_defaults(client, entry):
    form = form_in(client.get(f"/jobs/{slug(entry.command)}"))
    names = {spec.name for spec in offered(entry)}
    assert {control.name.partition(":")[0] for control in form.inputs} == names
    assert read_form(offered(entry), [(k, v or "") for k, v in form.form_values()]) == {}
    how = LAYOUTS[entry.command]
    assert {*how.main, *how.subject, *how.labels} <= names


def test_a_refused_form_shows_the_cause_and_keeps_its_values(client):
    typed = {
        "cube": "a",
        "where:lines": "sex=F\r\nage=16 to 64",
        "with_history": "true",
        "repeats": "0",
    }
    reply = client.post("/jobs/study", data=typed)
    assert reply.status_code == 400
    assert "<i>Repeats</i> must be at least 1" in reply.text
    kept = read_form(
        offered(find_job("study")), [(k, v or "") for k, v in form_in(reply).form_values()]
    )
    assert kept == {
        "cube": "a",
        "where": ["sex=F", "age=16 to 64"],
        "with_history": True,
        "repeats": "0",
    }


@pytest.mark.parametrize(
    "address", [*SECTIONS.values(), "/data/areas", "/catalogues/tags", "/jobs"]
)
def test_every_page_opens_on_an_empty_workspace(client, address):
    assert html.fromstring(client.get(address).raise_for_status().text).findtext(".//h1")


@pytest.mark.parametrize(
    "address", ["/no", "/results/no", "/data/cubes/no", "/jobs/no", "/assets/no"]
)
def test_what_does_not_exist_gets_a_page_that_says_so(client, address):
    reply = client.get(address)
    assert (reply.status_code, html.fromstring(reply.text).findtext(".//h1")) == (404, "Not found")


def test_a_named_encoding_serves_the_preview_the_columns_and_the_next_step(client):
    content = "Město;Cena\nPlzeň;1\nDěčín;2\n".encode("cp852")
    (table,) = client.post("/api/uploads", files={"files": ("a.csv", content)}).json()["paths"]
    reply = client.get("/tables", params={"table": table, "step": "fit", "encoding": "cp852"})
    page = html.fromstring(reply.text)

    assert "Plzeň" in page.xpath("//td/text()")
    assert "Město" in page.get_element_by_id("fit-target").value_options
    assert ("encoding", "cp852") in page.get_element_by_id("fit-form").form_values()
    assert all("encoding=cp852" in link for link in page.xpath("//nav[@class='tabs']/a/@href"))


def test_the_option_that_a_failure_names_is_in_view(server):
    table = server.upload("dates.csv", "day,n\n01/02/2020,1\n03/04/2020,2\n05/06/2020,4\n")
    run = server.run("forecast", source=table)
    page = html.fromstring(server.client.get(f"/results/{run['id']}").text)

    assert "--date-order" in run["error"]["message"]
    assert page.xpath("//select[@name='date_order'][not(ancestor::details)]")


def test_an_untouched_form_leaves_a_study_file_its_settings(client, monkeypatch):
    started = []
    site = client.app.state.site
    monkeypatch.setattr(site.runner, "submit", lambda run, arguments: started.append(arguments))
    untouched = {
        name: text or "" for name, text in form_in(client.get("/jobs/study")).form_values()
    }
    client.post("/jobs/study", data=untouched, files={"cube:upload": ("study.toml", b"")})

    assert started[0].keys() == {"cube", "workspace", "out"}
    assert (site.root / started[0]["cube"]).is_file()
