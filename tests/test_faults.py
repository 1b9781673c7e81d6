"""Interrupted and concurrent commands lose nothing. Faults in `add` are tested beside it."""

import json
import os
import signal
import subprocess
import sys
import threading

import httpx2
import pytest

import statloom
from tests.small_world import noise, put, rows
from tests.support import require

# Runs a study that stops itself, with the given signal, at the nth file that it renames into place.
SELF_STOPPING = """
import os, sys
from statloom.cli.main import main
left, number = int(sys.argv.pop(1)), int(sys.argv.pop(1))
def count(event, arguments):
    global left
    if event == "os.rename" and ".partial" in str(arguments[0]) and (left := left - 1) == 0:
        os.kill(os.getpid(), number)
sys.addaudithook(count)
sys.exit(main())
"""
# Runs a command in copies of a folder: whole, to time it, then killed at seeded moments within that
# time. It forks before Polars starts any thread, so that imports are paid for once.
KILLED_AT_RANDOM = """
import os, random, shutil, signal, sys, time
import statloom.formats.dispatch, statloom.jobs.study.view
from statloom.cli.main import main
original, times, *arguments = sys.argv[1:]
def start(turn):
    os.chdir(shutil.copytree(original, f"{original}-{turn}"))
    return os.fork() or os._exit(main([*arguments, "--workspace", "workspace"]))
began = time.monotonic()
assert os.waitpid(start("whole"), 0)[1] == 0
whole, draw = time.monotonic() - began, random.Random(0)
for turn in range(int(times)):
    child = start(turn)
    time.sleep(whole * draw.random())
    os.kill(child, signal.SIGKILL)
    os.wait()
"""
# Compiled code that outlasts any test, in place of a job's own.
BUSY_IN_COMPILED_CODE = """
import hashlib, statloom.cli.main
def busy():
    print(flush=True)
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)
statloom.cli.main.main = busy
statloom.cli.main.run()
"""


@pytest.fixture(autouse=True)
def world():
    put("outcome", rows(noise(1) + noise(2)))
    put("cause", rows(noise(1)))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("renames", "name"), [(2, "SIGKILL"), (4, "SIGINT")])
def test_a_study_stopped_while_writing_leaves_whole_files(tmp_path, renames, name):
    out, number = tmp_path / "out", getattr(signal, name)
    statloom.study("outcome", repeats=1, model="lasso", out=out)
    whole = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    arguments = ["study", "outcome", "--repeats", "1", "--model", "lasso", "--out", out]

    stopped = subprocess.run(
        [sys.executable, "-c", SELF_STOPPING, str(renames), str(number.value), *arguments],
        capture_output=True,
        text=True,
    )

    assert stopped.returncode == (130 if name == "SIGINT" else -number)
    assert "Traceback" not in stopped.stderr
    assert all(path.read_bytes() == content for path, content in whole.items())
    assert statloom.study(out / "study.toml", out=out).evaluation.informative


def killed_at_random(folder, times, *arguments):
    """The folder after a whole run, and after each killed one."""
    require(hasattr(os, "fork"), "fork")
    command = [sys.executable, "-c", KILLED_AT_RANDOM, folder, str(times), *arguments]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return [folder.with_name(f"{folder.name}-{turn}") for turn in ("whole", *range(times))]


def test_add_killed_at_random_leaves_each_cube_old_or_new(tmp_path):
    def write(value):
        for name in "abcd":
            rows(noise(ord(name)) + value).write_csv(folder / f"in/{name}.csv")

    def means(workspace):
        cubes = [statloom.export_cube(name, workspace=workspace).frame for name in "abcd"]
        return {(cube.height, round(cube["value"].mean())) for cube in cubes}

    folder = tmp_path / "project"
    (folder / "in").mkdir(parents=True)
    write(10)
    statloom.add_cubes(folder / "in", workspace=folder / "workspace")
    write(20)

    for copy in killed_at_random(folder, 10, "add", "in", "--replace"):
        assert means(copy / "workspace") <= {(120, 10), (120, 20)}
        statloom.add_cubes(copy / "in", replace=True, workspace=copy / "workspace")
        assert means(copy / "workspace") == {(120, 20)}


def test_a_study_killed_at_random_leaves_whole_files_and_runs_again(tmp_path):
    def written(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*.*")}

    folder = tmp_path / "project"
    folder.mkdir()
    (tmp_path / "workspace").rename(folder / "workspace")
    quick = {"repeats": 1, "model": "lasso"}
    statloom.study("outcome", **quick, seed=1, workspace=folder / "workspace", out=folder / "out")
    arguments = ["study", "outcome", "--repeats", "1", "--model", "lasso", "--out", "out"]

    whole, *copies = killed_at_random(folder, 4, *arguments)

    old, new = written(folder / "out"), written(whole / "out")
    for copy in copies:
        left = written(copy / "out")
        assert left.keys() == old.keys()
        assert all(left[name] in (old[name], new[name]) for name in left)
        again = statloom.study("outcome", **quick, workspace=copy / "workspace")
        assert again.scores == json.loads((whole / "out/result.json").read_bytes())["scores"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_ends_a_command_that_is_busy_in_compiled_code():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", BUSY_IN_COMPILED_CODE], **pipes) as busy:
        try:
            busy.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                busy.wait(0.3)
            busy.send_signal(signal.SIGINT)

            assert (busy.wait(60), busy.stderr.read().strip()) == (130, "Interrupted.")
        finally:
            busy.kill()


def with_room_for(n_bytes, *arguments):
    """Run a command that cannot write a longer file than that."""
    resource = pytest.importorskip("resource")
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, ({n_bytes},) * 2)"
    script = f"{limit}; from statloom.cli.main import run; run()"
    command = [sys.executable, "-B", "-c", script, *arguments, "--json"]
    return subprocess.run(command, capture_output=True)


def test_a_full_disk_keeps_the_last_result_whole(tmp_path):
    out = tmp_path / "out"
    statloom.study("outcome", repeats=1, model="lasso", out=out)
    before = {path: path.read_bytes() for path in out.rglob("*.*")}

    # The files of data fit, and the report does not.
    done = with_room_for(200_000, "study", out / "study.toml", "--seed", "7", "--out", out)

    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, "system")
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == before


def test_a_study_sees_one_edition_while_a_cube_is_replaced():
    editions = {seed: noise(seed) for seed in (3, 4)}
    done = threading.Event()

    def keep_replacing():
        for turn in range(200):
            if not done.is_set():
                put("cause", rows(editions[3 + turn % 2], period=str(2019 + turn % 2)))

    put("cause", rows(editions[3], period="2019"))
    writer = threading.Thread(target=keep_replacing)
    writer.start()
    try:
        frames = [statloom.features("outcome").frame for _ in range(15)]
    finally:
        done.set()
        writer.join()

    for frame in frames:
        seed = 3 if frame.columns[2] == "cause, 2019" else 4
        assert frame.to_series(2).to_list() == editions[seed].tolist()


def test_commands_and_a_server_that_is_killed_share_one_workspace(tmp_path):
    def table(name):
        path = tmp_path / "workspace" / f"{name}.csv"
        rows(noise(len(name))).write_csv(path)
        return path

    def start(*arguments):
        command = [sys.executable, "-m", "statloom", *arguments, "--json"]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    with start("serve", "--port", "0") as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            client = httpx2.Client(base_url=url, timeout=120, trust_env=False)
            commands = [start("add", table("one")), start("add", table("three"))]
            added = client.post("/api/jobs/add?wait=100", json={"sources": [table("by-web").name]})
            client.post("/api/jobs/study?wait=0.5", json={"cube": "outcome", "repeats": 10_000})
        finally:
            server.kill()

    assert added.json()["state"] == "done"
    assert all(json.loads(command.communicate()[0])["cubes"] for command in commands)
    listed = statloom.list_cubes().to_dict()["cubes"]
    assert {each["id"]: each["n_observations"] for each in listed} == dict.fromkeys(
        ["by-web", "cause", "one", "outcome", "three"], 120
    )
    assert "by-web" in statloom.features("outcome").built.cubes_used


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx", "ttl"])
def test_a_full_disk_is_a_clear_error_in_each_format(tmp_path, suffix):
    out = tmp_path / "exported" / f"outcome.{suffix}"

    done = with_room_for(500, "export", "outcome", "--out", out)

    assert (done.returncode, done.stderr, list(out.parent.iterdir())) == (1, b"", [])
    assert "no room on the disk" in json.loads(done.stdout)["error"]["message"]
