"""Whatever stops the server or its jobs, nothing stored is lost and the next start works."""

import json
import os
import random
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import polars as pl
import psutil
import pytest

import statloom
from statloom.workspace.runs import Runs
from tests.web.serving import PATIENCE, serving, slow_portal

N_AREAS = 3000
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def cube(value, n_areas=N_AREAS):
    rows = "".join(f"Z{area:05},2020,{value}\n" for area in range(n_areas))
    return f"area,year,value\n{rows}"


def stored_values(workspace, folder):
    statloom.export_cube("rents", out=folder / "rents.parquet", workspace=workspace)
    return pl.read_parquet(folder / "rents.parquet")["value"].to_list()


def wait_until_gone(processes):
    deadline = time.monotonic() + 60
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            while process.status() != psutil.STATUS_ZOMBIE:
                assert time.monotonic() < deadline, "a worker outlived its server"
                time.sleep(0.01)


def keep_busy(server, first_value, accepted):
    """Upload, replace a cube and clean a table, over and over, until the server has gone."""
    with suppress(httpx2.TransportError):
        for value in range(first_value, first_value + 1000):
            path = server.upload("rents.csv", cube(value))
            accepted[server.run("clean", wait=0, table=path)["id"]] = None
            run = server.run("add", wait=0, sources=[path], replace=True)
            accepted[run["id"]] = value
            server.client.get(run["url"], params={"wait": PATIENCE})


def test_a_server_killed_at_random_moments_loses_nothing(tmp_path):
    workspace, accepted, draw = tmp_path / "workspace", {}, random.Random(0)
    for turn in range(1, 5):
        with serving(workspace) as server, ThreadPoolExecutor(1) as visitor:
            first = server.upload("rents.csv", cube(1000 * turn))
            assert server.run("add", sources=[first], replace=True)["state"] == "done"
            visit = visitor.submit(keep_busy, server, 1000 * turn + 1, accepted)
            time.sleep(draw.uniform(0.05, 0.8))
            workers = psutil.Process(server.process.pid).children()
            server.process.kill()
            visit.result()
        wait_until_gone(workers)

        runs = Runs(workspace)
        states = {run.id: run.state for run in runs.all()}
        assert states.keys() >= accepted.keys()
        assert set(states.values()) <= {"done", "interrupted"}
        for id, state in states.items():
            files = runs.files(id)
            assert json.loads(files["result.json"].read_bytes()) if state == "done" else not files
            if "cleaned.csv" in files:
                assert pl.read_csv(files["cleaned.csv"]).height == N_AREAS
        confirmed = [value for id, value in accepted.items() if value and states[id] == "done"]
        values = stored_values(workspace, tmp_path)
        assert values == [values[0]] * N_AREAS
        assert values[0] >= max([1000 * turn, *confirmed])
        for upload in workspace.glob("uploads/[!.]*/rents.csv"):
            assert pl.read_csv(upload).height == N_AREAS
    assert "interrupted" in states.values()


@posix_only
def test_a_full_disk_is_named_and_loses_nothing(tmp_path):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    workspace, draw = tmp_path / "workspace", random.Random(0)
    workspace.mkdir()
    statloom.add_cubes(pl.read_csv(cube(1, 3).encode()), id="rents", workspace=workspace)
    rows = "".join(f"Z{area:05},2020,{draw.random()},{draw.random()}\n" for area in range(9000))
    (workspace / "big.csv").write_text(f"area,year,value,title\n{rows}")
    # Python would leave its compiled modules cut short.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    with serving(workspace, preexec_fn=limit, env=environment) as server:
        # Past a megabyte, an upload is first spooled to a file.
        for size in (50_000, 2_000_000):
            reply = server.client.post("/api/uploads", files={"files": ("a.csv", b"x" * size)})
            assert "no room on the disk" in reply.json()["error"]["message"]
            page = server.client.post("/jobs/add", files={"sources:upload": ("a.csv", b"x" * size)})
            assert "no room on the disk" in page.text
        failed = [
            server.run("add", sources=["big.csv"], id="rents", replace=True, ignore=["title"]),
            server.run("clean", table="big.csv"),
            server.run("catalog-add", source="big.csv"),
        ]
        for run in failed:
            assert "no room on the disk" in run["error"]["message"]
        assert server.run("list")["state"] == "done"
    assert stored_values(workspace, tmp_path) == [1, 1, 1]
    assert list(workspace.glob("uploads/*")) == list(workspace.rglob("*.partial*")) == []


@posix_only
def test_ctrl_c_ends_the_server_and_its_job_without_a_word(tmp_path):
    workspace = tmp_path / "workspace"
    with (
        slow_portal() as (address, asked),
        serving(workspace, stderr=subprocess.PIPE) as server,
        ThreadPoolExecutor(1) as visitor,
    ):
        # A request that never finishes.
        stalled = socket.create_connection(("127.0.0.1", server.client.base_url.port))
        stalled.sendall(
            b"POST /api/jobs/list HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
        )
        waiting = visitor.submit(server.run, "add", sources=[address])
        assert asked.acquire(timeout=PATIENCE)
        workers = psutil.Process(server.process.pid).children()
        server.process.send_signal(signal.SIGINT)

        assert waiting.result()["state"] == "interrupted"
        assert (server.process.wait(60), server.process.stderr.read()) == (0, b"")
        stalled.close()
    wait_until_gone(workers)


def test_training_an_adviser_carries_on_from_an_unfinished_run(client):
    site = client.app.state.site
    (site.root / "tables").mkdir()
    stopped = site.runs.create("train-adviser", {"tables": "tables"})
    (site.runs.outputs(stopped.id) / "measured.json").write_text("{}")
    site.runs.finish(stopped, "interrupted", keep_outputs=True)
    assert ">Resume<" in client.get(f"/results/{stopped.id}").text

    for tables, kept in (("other", []), ("tables", ["measured.json"])):
        run = client.post("/api/jobs/train-adviser", json={"tables": tables}).json()
        client.post(f"{run['url']}/cancel")
        assert [path.name for path in site.runs.outputs(run["id"]).iterdir()] == kept
