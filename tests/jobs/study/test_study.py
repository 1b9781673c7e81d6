import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import statloom
from statloom.errors import Cancelled, Conflict, NewerFormat, Unsuitable
from tests.small_world import DISTRICTS, ZONES, noise, put, put_districts, rows

CAUSE, DRAG = noise(1), noise(2)
PRICE = np.exp(12 + 0.5 * CAUSE - 0.3 * DRAG + 0.2 * noise(3))
QUICK = {"period": 2020, "repeats": 2}


@pytest.fixture(autouse=True)
def world():
    put("price", rows([np.nan, 0, *PRICE[2:]], measure="Mean", unit="GBP"), title="Price")
    put("cause", rows(CAUSE), rows(CAUSE + 1, period="2022"))
    put("drag", rows(DRAG))
    put("idle", rows(noise(4)))


def test_it_recovers_planted_effects_and_their_noise():
    result = statloom.study("price", **QUICK)
    coefficients = dict(result.coefficients.select("cube", "coefficient").rows())

    assert coefficients["cause"] == pytest.approx(0.5 * CAUSE.std(), abs=0.06)
    assert coefficients["drag"] == pytest.approx(-0.3 * DRAG.std(), abs=0.06)
    assert result.scores["rmse_log"]["model"] == pytest.approx(0.2, abs=0.04)
    assert "£" in result.summary()


def test_the_scores_are_those_of_the_predictions_file(tmp_path):
    statloom.study("price", **QUICK, out=tmp_path)
    frame = pl.read_csv(tmp_path / "predictions.csv")
    scores = json.loads((tmp_path / "result.json").read_text("utf-8"))["scores"]
    errors = (frame["predicted"] - frame["actual"]).drop_nulls()

    assert frame["area"].to_list() == ZONES
    assert frame["status"].to_list()[:3] == ["unpublished", "suppressed", "published"]
    assert (frame["lower"] < frame["predicted"]).all() and frame["predicted"].count() == 120
    assert scores["mae"]["model"] == pytest.approx(errors.abs().mean())


def test_an_areas_own_value_plays_no_part_in_its_prediction(tmp_path):
    put_districts(tmp_path)
    options = {**QUICK, "log": "yes", "model": "blend"}
    before = statloom.study("price", **options).predictions["predicted"]
    put("price", rows([np.nan, 0, PRICE[2] * 5, *PRICE[3:]], measure="Mean", unit="GBP"))

    after = statloom.study("price", **options).predictions["predicted"]

    assert after[2] == before[2]
    assert not after.equals(before)


def test_the_study_file_runs_again_to_the_same_result(tmp_path, cli):
    statloom.study("price", **QUICK, seed=5, exclude="idle", jobs=2, out=tmp_path / "first")
    put("newcomer", rows(noise(5)))

    outcome = cli("study", tmp_path / "first/study.toml", "--jobs", 1, "--out", tmp_path / "again")

    assert outcome.status == 0
    for name in ("predictions.csv", "result.json", "study.toml"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "first" / name).read_bytes()


def test_a_study_file_refuses_changed_data_and_a_newer_format(tmp_path):
    path = tmp_path / "study.toml"
    statloom.study("price", **QUICK, out=tmp_path)
    put("drag", rows(noise(6)))

    with pytest.raises(Conflict, match=r"drag \(changed\)"):
        statloom.study(path)
    assert statloom.study(path, use_current=True).options.repeats == 2
    path.write_text(path.read_text().replace("format_version = 1", "format_version = 2"))
    with pytest.raises(NewerFormat):
        statloom.study(path)


def test_classes_get_logistic_regression_and_a_confusion_matrix(tmp_path):
    score = CAUSE + 0.5 * noise(7)
    put("band", rows(np.select([score < -0.5, score < 0.5], ["low", "middle"], "high").tolist()))

    found = statloom.study("band", **QUICK, exclude="price", out=tmp_path).to_dict()

    assert found["classes"] == ("high", "low", "middle")
    assert found["confusion_matrix"].sum() == 120
    assert found["scores"]["auc"]["model"] > 0.75
    assert found["scores"]["accuracy"]["model"] == found["confusion_matrix"].trace() / 120


def test_focus_reports_a_place_against_the_rest(tmp_path):
    put_districts(tmp_path)

    result = statloom.study("price", **QUICK, focus="District B")
    here, rest = result.to_dict()["focus"]

    assert (here["n_areas"], rest["n_areas"]) == (10, 108)
    assert here["actual"] == pytest.approx(PRICE[10:20].mean())
    assert "District B against the rest" in result.html()


def test_a_saved_model_predicts_a_later_edition_and_reports_drift(tmp_path):
    statloom.study("price", **QUICK, model="lasso", out=tmp_path)

    same = statloom.predict(tmp_path / "model", period="2020").predictions
    later = statloom.predict(tmp_path / "model", period="2022")

    assert same["predicted"][0] == pytest.approx(
        pl.read_csv(tmp_path / "predictions.csv")["predicted"][0]
    )
    assert later.drift.row(0)[:3] == ("cause", "2020", "2022")
    assert later.drift["shift"][0] == pytest.approx(1 / CAUSE[2:].std(), abs=0.05)
    # The planted effect of one more unit is e^0.5.
    assert (later.predictions["predicted"] / same["predicted"]).median() == pytest.approx(
        1.65, abs=0.1
    )


def test_exports_hold_the_predictions_and_the_data_cube_reads_back(tmp_path):
    result = statloom.study("price", **QUICK, export=["ttl", "parquet", "xlsx"], out=tmp_path)
    statloom.add_cubes(tmp_path / "predictions.ttl", id="again")
    statloom.export_cube("again", out=tmp_path / "again.csv")
    again = pl.read_csv(tmp_path / "again.csv").filter(measure="predicted").sort("area")

    assert_allclose(again["value"], result.predictions["predicted"])
    assert pl.read_parquet(tmp_path / "predictions.parquet").equals(result.predictions)
    assert pl.read_excel(tmp_path / "predictions.xlsx").height == 120
    assert "wasDerivedFrom" in (tmp_path / "predictions.ttl").read_text("utf-8")


def test_publishers_text_stays_text_in_the_report():
    put("cause", rows(CAUSE, kind="</script><img src=x>"), title="<b>Cause</b>")

    page = statloom.study("price", **QUICK).html()

    assert "<img src=x>" not in page and "<b>Cause" not in page
    assert "&lt;b&gt;Cause" in page


def test_too_few_areas_are_refused_and_few_get_a_caution():
    put("tiny", rows(PRICE[:9]))
    put("small", rows(PRICE[:25] * np.exp(0.3 * noise(8, 25))))

    with pytest.raises(Unsuitable, match="needs 10"):
        statloom.study("tiny")
    assert "little can be concluded" in statloom.study("small", repeats=2).summary()


def test_the_callback_can_cancel_and_nothing_is_written(tmp_path):
    def stop(stage, done, total):
        if stage == "Cross-validating" and done:
            raise Cancelled("Stopped.")

    with pytest.raises(Cancelled):
        statloom.study("price", **QUICK, out=tmp_path / "out", progress=stop)
    assert not (tmp_path / "out").exists()


def test_an_option_beside_a_study_file_wins_even_at_its_default(tmp_path, cli):
    statloom.study("price", **QUICK, seed=5, model="lasso", out=tmp_path)

    assert cli("study", tmp_path / "study.toml", "--json").json["seed"] == 5
    assert cli("study", tmp_path / "study.toml", "--seed", 0, "--json").json["seed"] == 0


def test_noise_about_larger_areas_is_not_named_as_mattering(tmp_path):
    put_districts(tmp_path)
    put("worth", rows(CAUSE + np.repeat(noise(5, 12), 10) + 0.2 * noise(6)))
    for seed in range(20, 30):
        put(f"dice-{seed}", rows(noise(seed, 12), DISTRICTS))

    explanation = statloom.study("worth", **QUICK, model="lasso").explanation

    assert explanation.drivers[0].lead.summary.id == "cause"
    assert not any(each.lead.handed_down for each in explanation.drivers)
    assert explanation.stand_ins


def test_an_almost_perfect_fit_carries_a_caution():
    put("index", rows(0.4 * CAUSE + 0.3 * DRAG + 0.3 * noise(4)))

    cautions = statloom.study("index", **QUICK, model="lasso", exclude="price").cautions

    assert any("almost perfect" in each for each in cautions)


def test_a_later_period_is_found_in_files_of_one_year_each(tmp_path):
    for year, driver in (("2020", noise(5)), ("2021", noise(6))):
        put(f"jobs-{year}", rows(driver, period=year))
        put(f"rents-{year}", rows(3 * driver + noise(int(year)), period=year))
    statloom.study("rents-2020", **QUICK, model="lasso", out=tmp_path)

    later = statloom.predict(tmp_path / "model", period="2021")

    assert later.drift.filter(feature="jobs-2020")["now"].item() == "2021"
    # The mean absolute value of a standard normal error is 0.8.
    assert later.against_published["mae"] == pytest.approx(0.8, abs=0.15)
