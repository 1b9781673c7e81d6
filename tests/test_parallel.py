"""A real Dask scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import statloom
from tests.small_world import noise, put, rows

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard")


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    from distributed import Client

    folder = tmp_path_factory.mktemp("cluster")
    contact = folder / "scheduler.json"

    def start(role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *options]
        return subprocess.Popen(
            [*command, "--scheduler-file", contact], cwd=folder, stderr=subprocess.DEVNULL
        )

    http = ("--dashboard-address", "127.0.0.1:0")
    processes = [start("scheduler", "--port", "0", *http)]

    def staffed():
        """The cluster, with a new worker in place of any that was killed."""
        while len(workers := [each for each in processes[1:] if each.poll() is None]) < 2:
            processes.append(start("worker", "--no-nanny", "--nthreads", "1", *http))
        client.wait_for_workers(2, timeout=60)
        return json.loads(contact.read_text())["address"], workers, client

    try:
        with Client(scheduler_file=str(contact), timeout=60, set_as_default=False) as client:
            yield staffed
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(scheduler):
    return scheduler()


def killing(worker, stage):
    """A progress callback that kills the worker when the stage has its first result."""

    def progress(at, done, total):
        if at == stage and 0 < done < total:
            worker.kill()

    return progress


def tasks_run(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_forecasts_equal_local_ones_though_a_worker_is_killed(cluster, monkeypatch):
    address, workers, client = cluster
    monkeypatch.setattr("statloom.modelling.forecasting.panel.CELLS_IN_A_CHUNK", 600)
    walks = 100 + np.random.default_rng(0).normal(size=(40, 15)).cumsum(axis=1)
    table = pl.DataFrame(
        {
            "id": np.repeat([f"s{n}" for n in range(40)], 15),
            "year": np.tile(np.arange(2000, 2015), 40),
            "sales": walks.ravel(),
        }
    )
    options = {"time": "year", "value": "sales", "series": "id", "horizon": 2}
    local, kill = (
        statloom.forecast(table, **options),
        killing(workers[0], "Forecasting and backtesting"),
    )

    remote = statloom.forecast(table, **options, scheduler=address, progress=kill)

    assert workers[0].wait(10) != 0 and tasks_run(client) > 0
    assert remote.forecasts.equals(local.forecasts) and remote.to_json() == local.to_json()


def test_an_adviser_equals_a_local_one_though_a_worker_is_killed(cluster, tmp_path):
    address, workers, client = cluster
    (tmp_path / "tables").mkdir()
    for seed in range(8):
        x = noise(seed, 60)
        table = pl.DataFrame({"x": x, "z": noise(9, 60), "y": np.where(abs(x) < 0.6, "in", "out")})
        table.write_csv(tmp_path / f"tables/{seed}.csv")
    options = {"tables": tmp_path / "tables", "model": "naive-bayes", "repeats": 2}
    local = statloom.train_adviser(**options, jobs=1, out=tmp_path / "local")
    kill = killing(workers[0], "Measuring tables")

    remote = statloom.train_adviser(
        **options, scheduler=address, out=tmp_path / "remote", progress=kill
    )

    assert workers[0].wait(10) != 0 and tasks_run(client) > 0
    assert remote.adviser == local.adviser


def test_a_sweep_equals_a_local_one_though_a_worker_is_killed(cluster):
    address, workers, client = cluster
    for seed in range(16):
        put(f"cube-{seed}", rows(noise(seed) + noise(99)))

    def kill_one(stage, done, total):
        if stage == "Studying each indicator" and done == 3:
            workers[0].kill()

    local = statloom.sweep(period=2020)
    remote = statloom.sweep(period=2020, scheduler=address, progress=kill_one)

    assert workers[0].wait(10) != 0 and len(client.nthreads()) == 1
    assert local.links.height and remote.to_dict() == local.to_dict()
