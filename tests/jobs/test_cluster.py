import numpy as np
import polars as pl
import pytest

import statloom
from statloom.errors import Unsuitable
from tests.browsing import HOSTILE, serious_findings, watched_page


def customers(n=240, seed=0):
    """Three planted kinds, with heavy-tailed spending, gaps and an unrelated category."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, n, p=[0.5, 0.3, 0.2])
    return pl.DataFrame(
        {
            "id": [f"{row:05}" for row in range(n)],
            "spend": np.exp(rng.normal(np.array([3, 6, 9])[kind], 0.4)),
            "age": np.where(
                rng.random(n) < 0.03, np.nan, rng.normal(np.array([25, 65, 40])[kind], 3)
            ),
            "visits": rng.normal(np.array([20, 25, 60])[kind], 3),
            "shop": np.array(["web", "store", "store"])[kind],
            "coin": rng.choice(["heads", "tails"], n),
            "kind": np.array(["young", "old", "rich"])[kind],
        }
    ).fill_nan(None)


def test_planted_segments_are_found_described_and_written(cli, tmp_path):
    customers().write_csv(tmp_path / "in.csv")

    found = cli(
        "cluster", tmp_path / "in.csv", "--compare", "kind", "--out", tmp_path / "o", "--json"
    )

    assert (found.json["n_clusters"], found.json["structure"]) == (3, "clear")
    assert found.json["comparison"]["adjusted_rand"] > 0.97
    assert found.json["columns"] == ["spend", "age", "visits", "shop", "coin"]
    assert "very high spend" in found.json["segments"][2]["description"]
    assert "shop mostly web" in found.json["segments"][0]["description"]
    written = pl.read_csv(tmp_path / "o" / "clusters.csv", infer_schema=False)
    assert written.drop("cluster").equals(pl.read_csv(tmp_path / "in.csv", infer_schema=False))


@pytest.mark.parametrize("shape", ["normal", "uniform", "skewed and correlated"])
def test_noise_has_no_structure(shape):
    rng = np.random.default_rng(1)
    values = rng.random((300, 2)) if shape == "uniform" else rng.normal(size=(300, 3))
    if shape.startswith("skewed"):
        values = np.exp(values + 2 * rng.normal(size=(300, 1)))
    table = pl.DataFrame(values, schema=list("abc")[: values.shape[1]])

    result = statloom.cluster(table.with_columns(coin=rng.choice(["h", "t"], 300)), max_clusters=5)

    assert result.structure == "none"
    assert result.summary().startswith("No real structure")


def test_columns_that_are_often_zero_are_not_structure_by_themselves():
    rng = np.random.default_rng(0)
    spend = rng.lognormal(size=(300, 2)) * (rng.random((300, 2)) < 0.5)

    assert statloom.cluster(pl.DataFrame(spend, schema=["a", "b"])).structure == "none"


def test_a_small_far_group_is_one_segment_and_leaves_the_rest_whole():
    values = np.random.default_rng(0).normal(size=(500, 3)) + 12 * (np.arange(500) < 10)[:, None]

    result = statloom.cluster(pl.DataFrame(values, schema=["a", "b", "c"]))

    assert result.segments["n_rows"].to_list() == [490, 10]


def test_close_neighbours_with_space_between_them_are_not_merged():
    rng = np.random.default_rng(0)
    centres = np.array([[0, 0], [6, 6], [50, 50]])[np.arange(300) % 3]
    table = pl.DataFrame(centres + rng.normal(size=(300, 2)), schema=["a", "b"])

    assert statloom.cluster(table, max_clusters=5).n_clusters == 3


@pytest.mark.parametrize(
    ("model", "n"), [("kmeans", 2500), ("mixture", 240), ("hierarchical", 240)]
)
def test_predict_repeats_the_segments_and_takes_any_new_row(model, n, tmp_path):
    table = customers(n).drop("kind")
    result = statloom.cluster(table, model=model, clusters=3, out=tmp_path)
    odd = pl.DataFrame(
        {
            "coin": ["edge", None, "heads"],
            "shop": ["WEB", None, "store"],
            "visits": ["20", None, "1e9"],
            "age": ["inf", None, "40"],
            "spend": ["20", None, "8,000.5"],
        }
    )

    again = statloom.predict(tmp_path, table).predictions
    assert again["cluster"].equals(result.clusters["cluster"])
    assert not again["unusual"].any()
    new = statloom.predict(tmp_path, odd).predictions
    assert new.select("cluster", "unusual").rows() == [(1, False), (None, False), (3, True)]


def test_units_and_a_wild_value_do_not_change_the_segments():
    table = customers().drop("kind")
    wild = table.with_columns(pl.col("age") * 365, table["visits"].clone().scatter(0, 1e7))
    first, second = (statloom.cluster(t, max_clusters=4).clusters["cluster"] for t in (table, wild))

    assert (first != second).sum() <= 1


def test_a_log_of_events_is_segmented_by_customer(tmp_path):
    log = pl.concat([customers(90).with_columns(pl.col("spend") * f) for f in (0.9, 1, 1.2)])
    log = log.with_columns(cluster=pl.lit("mine"))

    result = statloom.cluster(log, one_row_per="id", compare="kind", clusters=3, out=tmp_path)

    assert result.summed.height == 90
    assert result.agreement.purity > 0.97
    assert result.clusters.drop("cluster_2").equals(log)
    assigned = statloom.predict(tmp_path, log.drop("kind")).predictions
    assert assigned["cluster_2"].equals(result.clusters["cluster_2"])


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (pl.DataFrame({"a": [1.5, 2, 7]}), {}, "at least 10"),
        (pl.DataFrame({"id": range(40), "same": 1}), {}, "an id"),
        (pl.DataFrame({"a": ["x", "y"] * 10}), {"clusters": 3}, "at most 2"),
    ],
)
def test_a_table_that_cannot_be_segmented_says_why(table, options, cause):
    with pytest.raises(Unsuitable, match=cause):
        statloom.cluster(table, **options)


def test_penguins_divide_by_species(shared):
    path = shared / "tables" / "clustering" / "penguins.csv.gz"
    result = statloom.cluster(path, compare="species", ignore="sex", clusters=3)

    assert result.agreement.adjusted_rand > 0.85


def test_the_report_draws_its_candidates_and_keeps_text_as_text(browser, tmp_path):
    table = customers(90).rename({"spend": HOSTILE}).with_columns(pl.col("kind") + HOSTILE)
    statloom.cluster(table, compare="kind", max_clusters=3, out=tmp_path)

    with watched_page(browser, tmp_path.as_uri()) as page:
        page.goto((tmp_path / "report.html").as_uri())
        text = page.inner_text("main")
        assert "K-means, 3 segments (chosen)" in text
        assert "Hierarchical clustering, 3 segments" in text
        assert not serious_findings(page)


def test_cores_do_not_change_the_segments():
    one, two = (statloom.cluster(customers(), jobs=jobs) for jobs in (1, 2))

    assert one.to_json() == two.to_json()


@pytest.mark.parametrize("owner", [None, "customer_id", "council"])
def test_repeated_cases_are_not_structure(owner):
    rng, case = np.random.default_rng(0), np.arange(320) % 40
    table = pl.DataFrame(
        rng.normal(size=(40, 4))[case] + bool(owner) * rng.normal(0, 0.05, (320, 4))
    )
    if owner:
        table = table.with_columns(pl.format("C{}x", pl.Series(case)).alias(owner))

    result = statloom.cluster(table)

    assert result.structure == "none"
    assert result.clusters["cluster"].count() == 320
    assert (owner or "repeat another") in " ".join(result.remarks())
