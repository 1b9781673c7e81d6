import errno
import os

import pytest

from statloom.errors import NewerFormat, NotFound
from statloom.workspace.runs import Runs


def test_another_process_sees_a_held_run_as_going_and_a_dropped_one_as_interrupted(tmp_path):
    owner, onlooker = Runs(tmp_path), Runs(tmp_path)
    run = owner.create("fit", {"target": "price"})
    assert onlooker.get(run.id).state == "waiting"
    owner._held.pop(run.id).release()
    assert onlooker.get(run.id).state == "interrupted"


def test_a_run_that_did_not_finish_offers_no_half_written_files(tmp_path):
    runs = Runs(tmp_path)
    run = runs.create("fit", {})
    (runs.outputs(run.id) / "part.csv").write_text("a")
    runs.finish(run, "cancelled")
    assert runs.files(run.id) == {}


def test_a_full_disk_starts_no_run_and_hides_no_runs_end(tmp_path, monkeypatch):
    runs = Runs(tmp_path)
    run = runs.create("fit", {})

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        runs.create("fit", {})
    runs.finish(run, "failed")
    assert [(each.id, each.state) for each in runs.all()] == [(run.id, "failed")]
    assert len(list(runs.root.iterdir())) == 1


def test_a_damaged_or_newer_record_hides_no_other_run(tmp_path):
    runs = Runs(tmp_path)
    made = [runs.create("list", {}) for _ in range(4)]
    for run in made:
        runs.finish(run, "done")
    for run, text in zip(
        made, ("{", '{"format_version": 1}', '{"format_version": 2}'), strict=False
    ):
        (runs.folder(run.id) / "run.json").write_text(text)
    assert [run.id for run in runs.all()] == [made[3].id]
    with pytest.raises(NewerFormat):
        runs.get(made[2].id)


def test_an_id_is_never_a_path(tmp_path):
    with pytest.raises(NotFound):
        Runs(tmp_path).remove("..")
