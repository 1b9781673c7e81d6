"""`fit` with area statistics, a log of events and the adviser's pre-processing."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import statloom
from statloom.errors import Unsuitable
from statloom.prepare.transformations.pipeline import Preparation
from tests.jobs.test_fit import homes

ZONES = [f"S0100{number}" for number in range(1801, 2001)]
GREENERY = np.random.default_rng(0).uniform(10, 60, len(ZONES)).round(1)


@pytest.fixture
def sales(tmp_path):
    """Two sales in each of 150 zones, whose price follows a published statistic."""
    for name, year in (("greenery", 2012), ("later", 2015)):
        cube = {"area": ZONES, "period": year, "unit": "Percent", "value": GREENERY}
        pl.DataFrame(cube).write_csv(tmp_path / f"{name}.csv")
        statloom.add_cubes(tmp_path / f"{name}.csv")
    zone = np.arange(300) % 150
    return homes(300).with_columns(
        pl.col("price") * np.exp(GREENERY[zone] / 40), zone=pl.Series(ZONES).gather(zone)
    )


def test_area_statistics_are_joined_judged_and_looked_up_for_new_areas(sales, tmp_path):
    result = statloom.fit(
        sales, target="price", area="zone", period="2012", model="lasso", out=tmp_path
    )

    enrichment = result.to_dict()["enrichment"]
    assert (enrichment["helped"], enrichment["cubes_used"]) == (True, ["greenery"])
    assert "The area statistics helped" in (tmp_path / "report.html").read_text("utf-8")
    unseen = [150 + GREENERY[150:].argmin(), 150 + GREENERY[150:].argmax()]
    new = sales[[0, 0]].with_columns(zone=pl.Series(ZONES).gather(unseen))
    bare, green = statloom.predict(tmp_path, new).predictions["predicted"]
    assert green / bare == pytest.approx(np.exp(np.ptp(GREENERY[150:]) / 40), rel=0.15)
    alone = statloom.predict(tmp_path, new, workspace=tmp_path / "none")
    assert "get no statistics" in " ".join(alone.remarks())


def test_a_statistic_that_is_the_target_is_left_out(sales, tmp_path):
    cube = {"area": ZONES, "period": 2012, "unit": "Percent", "value": np.roll(GREENERY, 1)}
    pl.DataFrame(cube).write_csv(tmp_path / "other.csv")
    statloom.add_cubes(tmp_path / "other.csv")
    table = pl.DataFrame({"zone": ZONES, "y": GREENERY})

    result = statloom.fit(table, target="y", area="zone", period="2012", model="lasso")

    assert "greenery" in result.to_dict()["leaks"][0]
    assert not result.evaluation.informative


@pytest.mark.parametrize(
    ("cube", "measure", "target"),
    [
        ("paid", "Mean", pl.col("price")),
        ("paid", "value", pl.col("price")),
        ("prices", "per square metre", pl.col("price") / pl.col("area") / 77),
    ],
)
def test_an_average_that_holds_the_rows_is_used_only_from_before_them(
    sales, tmp_path, cube, measure, target
):
    means = sales.group_by(area="zone").agg(value=target.mean())
    editions = [means.with_columns(period=2012)] + [
        means.with_columns(pl.col("value").shuffle(year), period=year) for year in (2010, 2011)
    ]
    pl.concat(editions).with_columns(measure=pl.lit(measure)).write_csv(tmp_path / f"{cube}.csv")
    statloom.add_cubes(tmp_path / f"{cube}.csv")

    def editions_used(table):
        result = statloom.fit(table, target="price", area="zone", period="2012", model="lasso")
        assert "from these very rows" in " ".join(result.remarks())
        assert "greenery, 2012" in result.fitted.columns
        return sorted(name[-4:] for name in result.fitted.columns if name.startswith(cube))

    assert editions_used(sales) == ["2010", "2011"]
    assert editions_used(sales.with_columns(year=2011 + np.arange(300) % 2)) == ["2010"]


def test_statistics_from_after_the_period_are_refused(sales):
    with pytest.raises(Unsuitable, match="No cube in the workspace fits"):
        statloom.fit(sales, target="price", area="zone", period="2010")


def test_a_log_is_learned_by_customer_and_predicted_for_each_event(tmp_path):
    random = np.random.default_rng(0)
    customer = random.integers(120, size=700)
    owner = customer % 2 == 0
    viewed = random.normal(200 + 100 * owner, 80).round()
    log = pl.DataFrame({"customer": customer, "viewed": viewed, "owner": owner})

    result = statloom.fit(log, target="owner", one_row_per="customer", model="lasso", out=tmp_path)

    rows = statloom.predict(tmp_path, log.drop("owner")).predictions
    assert result.to_dict()["n_rows"] == len(set(customer))
    assert result.scores["accuracy"]["model"] > 0.85
    assert rows["customer"].to_list() == customer.tolist()
    assert rows.unique(["customer", "probability_true"]).height == len(set(customer))


@pytest.mark.parametrize("model", ["naive-bayes", "lasso"])
def test_the_advisers_pipeline_is_fitted_and_saved(model, tmp_path):
    (tmp_path / "pipeline.json").write_text(Preparation([("log", ["area"])]).to_json())
    table = homes(150).with_columns(pl.col("price") > 190_000)

    result = statloom.fit(table, target="price", model=model, pipeline=tmp_path, out=tmp_path)

    assert result.scores["auc"]["model"] > 0.85
    assert result.explanation.drivers[0].column == "area"
    assert "were first prepared" in result.html()
    assert_frame_equal(statloom.predict(tmp_path, table).predictions, result.predict(table))
