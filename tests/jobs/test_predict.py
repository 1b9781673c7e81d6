import json

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import statloom
from statloom.errors import Conflict, NewerFormat, NotFound, Unreadable
from tests.jobs.test_fit import homes

STREET = pl.format("{} Road {}", "town", pl.int_range(pl.len()) % 37).alias("street")


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    named = homes(800).with_columns(STREET)
    return statloom.fit(named, target="price", model="blend", out=folder), folder, named


def test_a_reloaded_model_predicts_exactly_the_same_whatever_the_batch(fitted):
    result, folder, table = fitted

    reloaded = statloom.predict(folder / "model", table).predictions

    assert_frame_equal(reloaded, result.predict(table), check_exact=True)
    assert_frame_equal(reloaded[7], result.predict(table[7]), check_exact=True)


def test_every_row_comes_back_whatever_it_holds(fitted, cli, tmp_path):
    (tmp_path / "new.csv").write_text(
        "predicted,Town,floor,street,area,price\n"
        "a,Perth,1,Perth Road 3,100,300000\n"
        "b, PERTH,1,Perth Road 3,100,90000\n"
        "c,Wick,1,Ayr Road 3,100,900000\n"
        ",,,,,\n"
        "e,Ayr,inf,Ayr Road 3,big,\n"
        "f,Ayr,1,Ayr Road 3,1e300,\n"
    )

    outcome = cli("predict", fitted[1], tmp_path / "new.csv", "--out", tmp_path / "out.csv")

    rows = pl.read_csv(tmp_path / "out.csv")
    assert "the new one is 'predicted_2'" in outcome.err
    assert rows["predicted"].to_list() == ["a", "b", "c", None, "e", "f"]
    assert rows["predicted_2"][0] == rows["predicted_2"][1] == pytest.approx(300_000, rel=0.1)
    assert rows["predicted_2"].is_between(rows["lower"], rows["upper"]).all()
    assert rows["upper"].is_finite().all()
    assert rows["verdict"].to_list() == ["fair", "low", "high", None, None, None]
    assert "town is Perth (+" in rows["reasons"][0]
    expected = ["town has a value not seen", "every input", "area could not be", "area is far"]
    assert rows["caution"][:2].is_null().all()
    assert all(
        words in caution for words, caution in zip(expected, rows["caution"][2:], strict=True)
    )


def test_intervals_hold_their_share_of_new_rows(fitted):
    new = homes(2000, seed=5).with_columns(STREET)

    for confidence in (0.5, 0.9):
        rows = statloom.predict(fitted[1], new, confidence=confidence).predictions
        assert (rows["verdict"] == "fair").mean() == pytest.approx(confidence, abs=0.04)


def test_rows_that_the_model_does_not_suit_are_not_just_called_high(fitted):
    dearer = fitted[2].with_columns(pl.col("price") * 1.5)

    assert "does not suit these rows" in statloom.predict(fitted[1], dearer).summary()
    assert "does not suit" not in statloom.predict(fitted[1], fitted[2]).summary()


def test_a_missing_column_is_named(fitted):
    with pytest.raises(NotFound, match="lacks the column 'area'"):
        statloom.predict(fitted[1], fitted[2].drop("area"))


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"format_version": 99}, NewerFormat),
        ({"learner": {}}, Unreadable),
        ({"learner": {}, "sha256": None}, Unreadable),
        ({"columns": ["area"], "sha256": None}, Unreadable),
        ({"informative": False}, Unreadable),
        ({"kind": 1}, Unreadable),
    ],
)
def test_a_damaged_or_newer_model_is_refused(fitted, tmp_path, change, error):
    stored = json.loads((fitted[1] / "model/model.json").read_text("utf-8"))
    (tmp_path / "model.json").write_text(json.dumps(stored | change))

    with pytest.raises(error):
        statloom.predict(tmp_path, fitted[2])


def test_an_indented_model_still_opens(fitted, tmp_path):
    stored = json.loads((fitted[1] / "model/model.json").read_text("utf-8"))
    (tmp_path / "model.json").write_text(json.dumps(stored, indent=4, sort_keys=True))

    assert statloom.predict(tmp_path, fitted[2]).added.height == 800


def test_blocks_and_cores_change_no_prediction(fitted, monkeypatch):
    whole = statloom.predict(fitted[1], fitted[2]).predictions
    monkeypatch.setattr("statloom.jobs.predict.table.CELLS_AT_ONCE", 1)

    assert_frame_equal(statloom.predict(fitted[1], fitted[2], jobs=2).predictions, whole)


def test_the_output_cannot_overwrite_the_model(fitted):
    with pytest.raises(Conflict):
        statloom.predict(fitted[1], fitted[2], out=fitted[1] / "model/model.json")


def test_the_report_shows_cells_as_text(fitted):
    hostile = fitted[2].head(2).with_columns(town=pl.lit("</script><b>"))

    assert "</script><b>" not in statloom.predict(fitted[1], hostile).html()
