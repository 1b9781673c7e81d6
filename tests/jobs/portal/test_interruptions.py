"""Real commands, stopped or run side by side while a loopback portal answers them."""

import json
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import statloom
from statloom.workspace.store import Workspace
from tests.portals import fakes
from tests.portals.servers import Answer, serve

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
NAMES = "abcdef"
VALUES = sorted(float(line.rpartition(",")[2]) for line in fakes.table().splitlines()[1:])


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "statloom", *arguments, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.kill()


def stored_years():
    """The year of each stored cube, having checked that all of it is there."""
    workspace, years = Workspace.open(), {}
    for id in workspace.cube_ids():
        observations = workspace.cube(id).observations.collect()
        assert sorted(observations["value"]) == VALUES
        (years[id[-1]],) = observations["period"].unique()
    return years


def downloads(server):
    return [r.path.split("/")[2] for r in server.requests if r.path.endswith("/download")]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("command", ["add", "refresh"])
def test_a_kill_at_a_random_moment_loses_nothing_and_the_next_command_resumes(cli, command, seed):
    chance = random.Random(f"{command}{seed}")
    portal = fakes.Ckan(dict.fromkeys(NAMES, fakes.table(year=2020)))
    with serve(portal) as server:
        if command == "refresh":
            statloom.add_cubes(server.url)
        portal.files, portal.modified = dict.fromkeys(NAMES, fakes.table(year=2021)), "2027"
        arguments = ["add", server.url] if command == "add" else ["refresh"]
        server.requests.clear()
        last = chance.randint(2, len(NAMES) - 1)
        # The final dataset never comes, so the command cannot finish before it is killed.
        portal.files[NAMES[-1]] = Answer("", 503, {"Retry-After": 600})
        with running(*arguments) as process:
            while len(downloads(server)) < last:
                assert process.poll() is None, process.communicate()
                time.sleep(0.001)
            # About as long as it takes to read and store one of these cubes.
            time.sleep(chance.uniform(0, 0.06))
        assert process.returncode == -signal.SIGKILL

        years = stored_years()
        fresh = [name for name in years if years[name] == "2021"]
        assert len(fresh) >= last - 1 and (command == "add" or len(years) == len(NAMES))
        portal.files[NAMES[-1]] = fakes.table(year=2021)
        server.requests.clear()
        assert cli(*arguments).status == 0

    assert stored_years() == dict.fromkeys(NAMES, "2021")
    assert set(downloads(server)) == set(NAMES) - set(fresh)
    root = Workspace.open().root
    assert not [*root.rglob("*.partial*"), *root.glob("harvests/*"), *root.glob("scratch/*")]


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("add", Answer(fakes.table(), cut=100, stalls=True)),
        ("refresh", Answer("", 429, {"Retry-After": 600})),
    ],
    ids=["stalled download", "Retry-After"],
)
def test_ctrl_c_ends_a_wait_at_once(command, answer):
    with serve(lambda request: Answer(fakes.table())) as server:
        statloom.add_cubes(link := f"{server.url}/a.csv")
        asked = threading.Event()
        server.respond = lambda request: asked.set() or answer
        with running(*([command, link] if command == "add" else [command])) as process:
            assert asked.wait(120)
            time.sleep(0.2)
            process.send_signal(signal.SIGINT)
            # Either wait would last minutes.
            out, err = process.communicate(timeout=20)

    assert (process.returncode, json.loads(out)["error"]["code"]) == (130, "cancelled")
    assert b"Traceback" not in err and stored_years() == {"a": "2020"}


def test_two_commands_never_fill_one_download():
    waiting, under_way = threading.Event(), []

    def respond(request):
        under_way.append(request)
        # The first answer is held back until the other command waits, or asks as well.
        while not waiting.wait(0.01) and len(under_way) < 2:
            pass
        return Answer(fakes.table())

    def notice(stage, done, total):
        if stage.startswith("Waiting for another"):
            waiting.set()

    with serve(respond) as server, ThreadPoolExecutor() as pool:
        link = f"{server.url}/a.csv"
        results = [pool.submit(statloom.add_cubes, link, progress=notice) for _ in range(2)]
        assert [len(each.result().cubes) for each in results] == [1, 1]

    assert waiting.is_set() and stored_years() == {"a": "2020"}
