"""Nothing stored is lost or half-written, whatever happens to the command that writes."""

import errno
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import statloom
from statloom.errors import Cancelled, Conflict, NewerFormat, Unreadable
from statloom.workspace.store import Workspace, describe
from tests.support import require

# Forked before Polars starts any thread, each child dies just before its nth step on the disk.
KILLED_AT_EACH_STEP = """
import itertools, os, shutil, signal, sys
import statloom.formats.dispatch, statloom.jobs.cubes.add, statloom.workspace.summaries
source, original = sys.argv[1:]
for step in itertools.count():
    shutil.copytree(original, copy := f"{original}-{step}")
    if not os.fork():
        steps = itertools.count()
        def kill(event, arguments):
            if event in ("os.rename", "os.utime", "shutil.rmtree") and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(kill)
        statloom.add_cubes(source, replace=True, workspace=copy)
        os._exit(0)
    if not os.WIFSIGNALED(os.wait()[1]):
        break
"""


def table(path, value, rows=3):
    path.parent.mkdir(exist_ok=True)
    areas = [f"Z{n}" for n in range(rows)]
    pl.DataFrame({"zone": areas, "year": 2020, "value": value}).write_csv(path)
    return path


def values(id, workspace=None):
    return statloom.export_cube(id, workspace=workspace).frame["value"].to_list()


def leftovers(root):
    return [*root.rglob("*.partial*"), *root.glob("scratch/*")]


def test_a_kill_at_any_step_leaves_the_old_cube_or_the_new(tmp_path):
    require(hasattr(os, "fork"), "fork")
    statloom.add_cubes(table(tmp_path / "t.csv", 1.0), workspace=tmp_path / "w")
    source = table(tmp_path / "t.csv", 2.0)
    subprocess.run(
        [sys.executable, "-c", KILLED_AT_EACH_STEP, source, tmp_path / "w"], check=True, timeout=300
    )
    copies = sorted(tmp_path.glob("w-*"))

    assert len(copies) > 5
    assert {tuple(values("t", copy)) for copy in copies} == {(1, 1, 1), (2, 2, 2)}
    for copy in copies:
        statloom.add_cubes(source, replace=True, workspace=copy)
        assert (values("t", copy), leftovers(copy)) == ([2, 2, 2], [])


def test_a_full_disk_gives_a_message_and_loses_nothing(tmp_path):
    resource = pytest.importorskip("resource")
    statloom.add_cubes(table(tmp_path / "t.csv", 1.0))
    source = table(tmp_path / "t.csv", pl.int_range(20_000, eager=True) / 7, 20_000)
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (20_000, 20_000))"
    script = f"{limit}; from statloom.cli.main import main; raise SystemExit(main())"
    done = subprocess.run(
        [sys.executable, "-B", "-c", script, "add", source, "--replace", "--json"],
        capture_output=True,
    )

    assert (done.returncode, json.loads(done.stdout)["error"]["code"]) == (1, "system")
    assert (values("t"), leftovers(tmp_path / "workspace")) == ([1, 1, 1], [])


def test_a_full_disk_stops_a_folder_instead_of_skipping_its_files(tmp_path, monkeypatch):
    table(tmp_path / "in/a.csv", 1.0), table(tmp_path / "in/b.csv", 2.0)
    Workspace.open(create=True)

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(OSError, match="No space"):
        patched.setattr(os, "fsync", full)
        statloom.add_cubes(tmp_path / "in")

    assert not statloom.list_cubes().cubes
    assert len(statloom.add_cubes(tmp_path / "in").cubes) == 2


def test_commands_at_once_lose_none_of_each_others_cubes(tmp_path):
    paths = [table(tmp_path / f"from{n}" / "t.csv", float(n)) for n in range(6)]
    commands = [subprocess.Popen([sys.executable, "-m", "statloom", "add", p]) for p in paths[:2]]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(statloom.add_cubes, paths[2:]))

    assert [command.wait() for command in commands] == [0, 0]
    assert sorted(values(id)[0] for id in Workspace.open().cube_ids()) == [0, 1, 2, 3, 4, 5]


def test_a_reader_keeps_the_cube_that_it_opened(tmp_path):
    statloom.add_cubes(table(tmp_path / "t.csv", 1.0))
    opened = Workspace.open().cube("t")
    statloom.add_cubes(table(tmp_path / "t.csv", 2.0), replace=True)
    statloom.add_cubes(table(tmp_path / "u.csv", 3.0))

    assert opened.observations.collect()["value"].to_list() == [1, 1, 1]


def test_cancelling_keeps_the_cubes_that_were_finished(tmp_path):
    table(tmp_path / "in/a.csv", 1.0), table(tmp_path / "in/b.csv", 2.0)

    def stop(stage, done, total):
        if done == 1:
            raise Cancelled

    with pytest.raises(Cancelled):
        statloom.add_cubes(tmp_path / "in", progress=stop)

    assert Workspace.open().cube_ids() == ["a"]


def test_a_newer_workspace_is_refused_and_untouched(tmp_path):
    (tmp_path / "workspace").mkdir()
    (tmp_path / "workspace/workspace.json").write_text('{"format_version": 2}')

    with pytest.raises(NewerFormat, match="Upgrade"):
        statloom.add_cubes(table(tmp_path / "t.csv", 1.0))
    assert len(list((tmp_path / "workspace").iterdir())) == 1


def test_someone_elses_folders_are_never_taken_over(tmp_path):
    (tmp_path / "workspace/contents/thesis.v2").mkdir(parents=True)

    with pytest.raises(Conflict, match="not a workspace"):
        Workspace.open(create=True)


def test_damage_is_named_and_adding_again_mends_it(tmp_path):
    statloom.add_cubes([table(tmp_path / "t.csv", 1.0), table(tmp_path / "u.csv", 2.0)])
    next((tmp_path / "workspace/contents").glob("t.*/observations.parquet")).write_bytes(b"PAR")
    (tmp_path / "workspace/cubes/u.json").write_text("{")

    with pytest.raises(Unreadable, match="--replace"):
        values("t")
    assert statloom.list_cubes().damaged == ("u",)
    statloom.add_cubes([tmp_path / "t.csv", tmp_path / "u.csv"], replace=True)
    assert (values("t")[0], values("u")[0]) == (1, 2)


def test_one_changed_byte_among_the_observations_is_noticed(tmp_path):
    statloom.add_cubes(table(tmp_path / "t.csv", 1.0))
    stored = next((tmp_path / "workspace/contents").glob("t.*/observations.parquet"))
    content = bytearray(stored.read_bytes())
    content[40] ^= 1
    stored.write_bytes(content)
    os.utime(stored, (0, 0))  # The clock may not have ticked since it was stored.

    with pytest.raises(Unreadable, match="damaged"):
        values("t")


def test_a_workspace_of_format_1_opens_whole():
    workspace = Workspace.open(Path(__file__).with_name("format_1"))
    record, cube = workspace.record("example"), workspace.cube("example")

    assert cube.observations.select(
        "area", "period", "sex", "unit", "value", "flag"
    ).collect().rows() == [
        ("S12000041", "2019/20", "Female", "kg", 2.0, None),
        ("S12000047", "2019/20", "Female", "kg", 1.5, "e"),
        ("S12000047", "2020/21", "Female", "kg", None, "c"),
    ]
    assert (cube.metadata.title, cube.labels["area"]["S12000047"]) == ("An example", "Fife")
    assert str(cube.periods["2019/20"].end) == "2020-03-31"
    assert describe(cube, record.origin).content_hash == record.content_hash
