import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import statloom
from statloom.errors import BadOption, NotFound, Unsuitable


def homes(n_rows=240, seed=0):
    random = np.random.default_rng(seed)
    area = np.exp(random.normal(4.4, 0.5, n_rows)).round(1)
    town = random.choice(["Ayr", "Oban", "Perth"], n_rows)
    price = 2000 * area * np.where(town == "Perth", 1.5, 1) * np.exp(random.normal(0, 0.2, n_rows))
    columns = {"area": area, "town": town, "floor": random.integers(6, size=n_rows)}
    return pl.DataFrame(columns | {"price": price.round()})


def test_the_equation_recovers_a_known_line():
    size = np.linspace(20, 120, 200)
    rent = 300 + 8 * size + np.random.default_rng(0).normal(0, 5, 200)

    result = statloom.fit(pl.DataFrame({"size": size, "rent": rent}), target="rent", model="linear")

    (equation,) = result.to_dict()["equations"]
    assert equation["constant"] == pytest.approx(300, abs=3)
    assert equation["terms"] == pytest.approx({"size": 8}, abs=0.05)
    assert result.predict(pl.DataFrame({"size": [150]}))["predicted"][0] == pytest.approx(
        1500, 0.01
    )
    assert "The fitted line" in result.html()


def test_the_command_writes_a_report_and_a_model(cli, tmp_path):
    homes().write_csv(tmp_path / "homes.csv")

    found = cli(
        "fit", tmp_path / "homes.csv", "--target", "Price", "--out", tmp_path, "--json"
    ).json

    assert (found["task"], found["predicts"]) == ("regression", "typical")
    assert found["scores"]["rmse_log"]["model"] == pytest.approx(0.2, abs=0.025)
    assert [driver["column"] for driver in found["drivers"][:2]] == ["area", "town"]
    assert 0.87 <= found["coverage"] <= 0.93
    assert json.loads((tmp_path / "model/model.json").read_text("utf-8"))["kind"] == "table"
    assert "Higher values go with a rise in price" in (tmp_path / "report.html").read_text("utf-8")


def test_cores_do_not_change_the_result():
    one, two = (statloom.fit(homes(80), target="price", jobs=jobs) for jobs in (1, 2))

    assert_frame_equal(one.held_out, two.held_out, check_exact=True)


def test_repeated_rows_and_many_categories_do_not_make_noise_predictable():
    random = np.random.default_rng(1)
    noise = {"x": random.normal(size=150), "y": random.normal(size=150)}
    table = pl.DataFrame(noise | {"shop": [f"shop {k}" for k in random.integers(70, size=150)]})

    result = statloom.fit(pl.concat([table] * 3), target="y")

    assert result.scores["r2"]["model"] < 0.03
    assert result.summary().startswith("Nothing here predicts y")


def test_groups_and_times_are_held_out_whole():
    random = np.random.default_rng(0)
    person, day = np.repeat(np.arange(30), 8), np.arange(240)
    height = random.normal(size=30)[person] + random.normal(0, 0.001, 240)
    score = random.normal(size=30)[person] + random.normal(0, 0.1, 240)
    table = pl.DataFrame({"person": person, "height": height, "day": day, "score": score})

    def fitted(**options):
        return statloom.fit(table, target="score", model="trees", **options)

    assert fitted(include=["person"]).scores["r2"]["model"] > 0.8
    assert fitted(group="person").scores["r2"]["model"] < 0.3
    assert fitted(time="day").held_out["row"].min() > 120


@pytest.mark.parametrize(
    "leak",
    [
        (pl.col("price") * 1.2).alias("with_tax"),
        (pl.col("price") / pl.col("area")).round().alias("price_per_m2"),
        pl.format("band {}", (pl.col("price") // 100_000).clip(0, 3)).alias("price_band"),
    ],
)
def test_a_column_that_gives_the_target_away_is_left_out_and_named(leak):
    table, name = homes().with_columns(leak), leak.meta.output_name()

    result = statloom.fit(table, target="price", model="lasso")
    kept = statloom.fit(table, target="price", model="lasso", include=[name])

    assert result.to_dict()["leaks"] == [name]
    assert name in result.summary()
    assert result.scores["rmse_log"]["model"] > 0.18
    assert name in kept.fitted.columns


def test_the_mean_of_a_skewed_claim_matches_the_total(shared):
    table = shared / "tables/classification/insurancedata-autobi.csv.gz"

    result = statloom.fit(table, target="LOSS", ignore=["rownames", "CASENUM"]).to_dict()

    assert result["predicts"] == "mean"
    assert result["total_ratio"] == pytest.approx(1, abs=0.1)


def test_exposure_scales_a_predicted_count():
    random = np.random.default_rng(0)
    years, age = random.uniform(0.1, 3, 900), random.uniform(18, 80, 900)
    claims = random.poisson(years * np.exp(1 - age / 40))
    table = pl.DataFrame({"years": years, "age": age, "claims": claims})

    result = statloom.fit(table, target="claims", exposure="years")

    one, two = result.predict(pl.DataFrame({"years": [1, 2], "age": [40, 40]}))["predicted"]
    assert result.to_dict()["loss"] == "poisson"
    assert (one, two) == pytest.approx((1, 2 * one), rel=0.12)


def test_a_rare_outcome_is_judged_by_its_ranking(shared):
    table = shared / "tables/classification/islr-caravan.csv.gz"

    result = statloom.fit(table, target="Purchase", model="lasso", miss_cost=10)

    assert result.scores["accuracy"]["baseline"] == pytest.approx(5474 / 5822)
    assert result.scores["auc"]["model"] > 0.72
    assert result.scores["recall"]["model"] > 0.4
    assert "says little" in result.summary()
    assert "Cost saved" in result.html()


@pytest.mark.parametrize("model", ["auto", "logistic", "naive-bayes", "ibk", "j48", "part"])
def test_each_classifier_copes_with_a_one_row_class_and_reloads_exactly(model, tmp_path):
    size = pl.when(pl.int_range(120) == 0).then(pl.lit("castle"))
    size = size.when(pl.col("price") > 190_000).then(pl.lit("dear")).otherwise(pl.lit("cheap"))
    table = homes(120).with_columns(price=size)

    result = statloom.fit(table, target="price", model=model, out=tmp_path)

    reloaded = statloom.predict(tmp_path, table).predictions
    assert result.scores["accuracy"]["model"] > 0.7
    assert_frame_equal(reloaded, result.predict(table), check_exact=True)
    assert reloaded.select(pl.sum_horizontal("^probability_.*$")).to_numpy() == pytest.approx(1)


def test_words_and_dates_are_learned_from():
    random = np.random.default_rng(0)
    words = random.choice([f"word{letter}" for letter in "abcdefghijklmnopqrst"], (400, 4))
    day = random.integers(700, size=400)
    value = 3 * (words == "worda").any(axis=1) + day / 200 + random.normal(0, 0.3, 400)
    advert, listed = [" ".join(row) for row in words], np.datetime64("2020-01-01") + day

    table = pl.DataFrame({"advert": advert, "listed": listed, "value": value})

    assert statloom.fit(table, target="value", model="lasso").scores["rmse"]["model"] < 0.35


def test_rows_without_a_target_are_named():
    table = homes().with_columns(pl.col("price").cast(pl.String))
    table[4, "price"] = "Ask For Price"

    result = statloom.fit(table, target="price", model="lasso")

    assert "Left out 1 row with no usable price (row 5)." in result.remarks()


@pytest.mark.parametrize(
    ("table", "options", "error", "words"),
    [
        (homes(), {"target": "prize"}, NotFound, "Did you mean 'price'"),
        (homes(6), {}, Unsuitable, "at least 10"),
        (homes().with_columns(price=7), {}, Unsuitable, "nothing to predict"),
        (homes().select("price"), {}, Unsuitable, "No column is left"),
        (homes(), {"model": "j48"}, BadOption, "is for classification"),
        (homes(), {"target": "town", "task": "regression"}, Unsuitable, "holds text"),
        (homes(), {"task": "classification"}, Unsuitable, "too many"),
        (homes(), {"time": "town"}, Unsuitable, "dates or numbers"),
        (homes(), {"area": "town"}, BadOption, "go together"),
    ],
)
def test_mistakes_are_explained(table, options, error, words):
    with pytest.raises(error, match=words):
        statloom.fit(table, **{"target": "price", **options})
