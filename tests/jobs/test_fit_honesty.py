"""Tables on which shuffled folds would flatter a model."""

import numpy as np
import polars as pl
import pytest

import statloom
from tests.jobs.test_fit import homes


def visits():
    """Six visits by each of 80 patients, whose result has nothing to do with their build."""
    random, patient = np.random.default_rng(0), np.repeat(np.arange(80), 6)
    return pl.DataFrame(
        {
            "patient_id": 1000 + patient,
            "height": random.normal(170, 9, 80).round(2)[patient],
            "pulse": random.normal(70, 9, 480),
            "result": random.normal(size=80)[patient] + random.normal(0, 0.2, 480),
        }
    )


@pytest.mark.parametrize(
    ("table", "options", "group"),
    [
        (visits(), {}, "patient_id"),
        (visits(), {"ignore": ["patient_id"]}, "patient_id"),
        (visits().drop("patient_id"), {}, "height"),
        (
            visits().select(
                pl.format("P{}", "patient_id").alias("who"),
                "pulse",
                pl.col("result").mean().over("patient_id") > 0,
            ),
            {},
            "who",
        ),
    ],
)
def test_recognising_a_person_does_not_pass_for_predicting(table, options, group):
    result = statloom.fit(table, target="result", model="trees", **options)

    assert result.to_dict()["group"] == group
    assert not result.evaluation.informative


def test_an_honest_cause_with_repeated_values_is_no_person():
    table = homes(600).with_columns(pl.col("area").round())

    assert statloom.fit(table, target="price", model="linear").to_dict()["group"] is None


def test_later_rows_get_their_own_test_and_wider_intervals(tmp_path):
    random, day = np.random.default_rng(0), np.arange(400)
    sales = 500 + random.normal(0, 5, 400).cumsum() + random.normal(0, 3, 400)
    table = pl.DataFrame({"date": np.datetime64("2020-01-01") + day, "sales": sales})

    result = statloom.fit(table[:320], target="sales", model="trees", out=tmp_path)

    past, future = (statloom.predict(tmp_path, t).predictions for t in (table[:320], table[320:]))
    assert "only within the table's own span of date" in result.summary()
    assert result.later_scores["mae"]["model"] > 1.5 * result.scores["mae"]["model"]
    assert (future["verdict"] == "fair").mean() > 0.8
    assert future["caution"].str.contains("later than the training data").all()
    assert past["caution"].is_null().all()


RANDOM = np.random.default_rng(1)
WIDE = homes().with_columns(**{name: RANDOM.gamma(3, 20, 240).round() for name in "abc"})
LEFT, RARE = pl.col("a") > 70, pl.int_range(pl.len()) % 30 == 0
CHURN = WIDE.with_columns(price=LEFT).drop("a")


@pytest.mark.parametrize(
    ("table", "leaks"),
    [
        (WIDE.with_columns(price=pl.sum_horizontal("a", "b", "c")), ["a", "b", "c"]),
        (homes(20).with_columns(euros=pl.col("price") * 1.17), ["euros"]),
        (WIDE.with_columns(ad=pl.format("Nice flat at £{}", pl.col("price").cast(int))), ["ad"]),
        (WIDE.with_columns(price=RARE, why=pl.when(RARE).then(pl.lit("moved"))), ["why"]),
        (CHURN.with_columns(why=pl.when("price").then(pl.format("left on day {}", "b"))), ["why"]),
        (CHURN.with_columns(log=pl.format("case {} is {} now", "area", "price")), ["log"]),
    ],
)
def test_parts_texts_and_small_tables_leak_too(table, leaks):
    assert statloom.fit(table, target="price", model="linear").to_dict()["leaks"] == leaks


def test_ways_of_writing_yes_are_one_class():
    dear = homes()["price"].to_numpy() > 200_000
    yes, no = (
        RANDOM.choice(words, 240) for words in (["Yes"] * 3 + ["Y", "TRUE"], ["No", "No", "n"])
    )

    result = statloom.fit(
        homes().with_columns(price=np.where(dear, yes, no)),
        target="price",
        task="auto",
        model="linear",
    )

    assert result.to_dict()["classes"] == ("No", "Yes")
