"""What the first release stored opens whole. Each `predicted.csv` is what that release gave."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import statloom
from statloom.errors import NewerFormat
from statloom.workspace.areas import boundaries_for, geography_of
from statloom.workspace.store import Workspace

STORED = Path(__file__).with_name("format_1")


@pytest.fixture
def workspace(tmp_path):
    return shutil.copytree(STORED / "workspace", tmp_path / "workspace")


def test_lookups_boundaries_and_catalogues_open(workspace):
    opened = Workspace.open(workspace)

    assert geography_of(opened).name("D2") == "East"
    assert boundaries_for(opened, ["Z002"])["Z002"].area == 0.5
    assert statloom.catalog_lattice("farm").to_dict()["n_concepts"] == 4


def test_the_study_file_runs(workspace):
    result = statloom.study(STORED / "study/study.toml")

    assert result.to_dict()["cubes_used"] == ["rain"]
    assert (result.options.repeats, result.options.model) == (2, "trees")


@pytest.mark.parametrize("name", ["study", "fit", "fit-trees", "cluster"])
def test_a_saved_model_predicts_as_it_did(name, workspace, tmp_path):
    given = {"period": "2020"} if name == "study" else {"table": STORED / "fields.csv"}

    statloom.predict(STORED / name, **given, out=tmp_path / "now.csv")

    then, now = (pl.read_csv(p) for p in (STORED / name / "predicted.csv", tmp_path / "now.csv"))
    numbers = pl.selectors.numeric()
    assert_frame_equal(now.select(numbers), then.select(numbers))


def test_a_model_from_a_later_release_is_refused(tmp_path):
    text = (STORED / "fit/model/model.json").read_text("utf-8")
    (tmp_path / "model.json").write_text(
        text.replace('"format_version": 1', '"format_version": 2'), "utf-8"
    )

    with pytest.raises(NewerFormat, match="Upgrade"):
        statloom.predict(tmp_path, STORED / "fields.csv")
