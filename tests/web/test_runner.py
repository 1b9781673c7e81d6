import time

import psutil

from tests.web.serving import PATIENCE, serving, slow_portal


def state_of(server, run, wait=0):
    return server.client.get(run["url"], params={"wait": wait}).json()["state"]


def test_runs_queue_can_be_cancelled_and_survive_a_crash(tmp_path):
    with slow_portal() as (address, asked), serving(tmp_path / "workspace") as server:
        done = server.run("list")
        first, second, third, fourth = (
            server.run("add", wait=0, sources=[f"{address}?n={n}"], token="my-secret-token")
            for n in range(4)
        )
        assert asked.acquire(timeout=PATIENCE) and asked.acquire(timeout=PATIENCE)
        assert [state_of(server, run) for run in (first, second, third)] == [
            "running",
            "running",
            "waiting",
        ]
        assert server.client.get(first["url"]).json()["progress"]["stage"]
        assert server.client.get("/results").is_success
        assert server.client.delete(first["url"]).status_code == 409
        for run in (third, fourth, first):
            assert server.client.post(f"{run['url']}/cancel").json()["state"] == "cancelled"

        (worker,) = psutil.Process(server.process.pid).children()
        server.process.kill()
        deadline = time.monotonic() + 60
        while worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline, "the worker outlived its server"
            time.sleep(0.05)

    with serving(tmp_path / "workspace") as server:
        assert [state_of(server, run) for run in (done, first, second)] == [
            "done",
            "cancelled",
            "interrupted",
        ]
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"my-secret-token" not in stored


def test_a_worker_that_dies_fails_its_run_and_the_next_run_works(client):
    with slow_portal() as (address, asked):
        run = client.post("/api/jobs/add", json={"sources": [address]}).json()
        assert asked.acquire(timeout=PATIENCE)
        client.app.state.site.runner.tasks[run["id"]].worker.process.kill()
        ended = client.get(run["url"], params={"wait": PATIENCE}).json()
    assert (ended["state"], ended["error"]["code"]) == ("failed", "system")
    assert client.post("/api/jobs/list", params={"wait": PATIENCE}).json()["state"] == "done"


def test_a_port_in_use_is_explained(server, cli):
    outcome = cli("serve", "--port", server.url.rsplit(":", 1)[1])
    assert outcome.status == 1
    assert "Choose another --port" in outcome.err
