import json

import numpy as np
import polars as pl
import pytest

import statloom
from statloom.errors import TooLarge
from statloom.jobs.registry import JOBS
from statloom.learn.classifiers.estimators import Logistic
from statloom.prepare.transformations.pipeline import Preparation, PreparedClassifier
from statloom.web.arguments import offered


def doses(n=200, seed=0):
    """Only a middling dose works, which a straight line cannot learn."""
    random = np.random.default_rng(seed)
    dose = random.uniform(0, 10, n).round(2)
    return pl.DataFrame(
        {
            "patient id": np.arange(n),
            "dose": dose,
            "age": random.integers(20, 80, n),
            "<b>ward</b>": random.choice(list("abc"), n),
            "cured": np.where(abs(dose - 5) < 2, "yes", "no"),
        }
    )


@pytest.fixture
def table(tmp_path):
    frame = doses().with_columns(cured=pl.when(pl.col("patient id") != 3).then("cured"))
    frame.write_csv(tmp_path / "doses.csv")
    return tmp_path / "doses.csv"


def test_advice_gives_a_report_a_table_and_a_pipeline(cli, table, tmp_path):
    out = tmp_path / "advice"
    found = cli("advise", table, "--target=Cured", "--model=logistic", "--out", out, "--json").json
    ranks = [each["predicted_rank"] for each in found["candidates"]]
    tried = [each["measured_gain"] is not None for each in found["candidates"]]
    assert ranks == list(range(1, len(ranks) + 1))
    assert tried == [True] * 5 + [False] * (len(ranks) - 5)
    assert found["verdict"] == "helps"
    assert found["baseline"] < 0.7 < 0.95 < found["best"]["after"]["accuracy"]
    assert "1 row without a value for cured played no part." in found["notes"]

    written = pl.read_csv(out / "transformed.csv")
    assert written.columns == doses().columns
    assert written["patient id"].to_list() == list(range(200))
    assert written["dose"][int(doses()["dose"].arg_min())].startswith("up to")
    assert "<b>ward" not in (out / "report.html").read_text()

    X, new = doses().drop("cured", "patient id"), doses(seed=1)
    model = PreparedClassifier(Preparation.load(out), Logistic()).fit(X, doses()["cured"])
    assert model.score(new, new["cured"]) > 0.95
    fitted = statloom.fit(table, target="cured", model="logistic", pipeline=out / "pipeline.json")
    assert fitted.to_dict()["scores"]["accuracy"]["model"] > 0.95


@pytest.mark.parametrize("model", ["naive-bayes", "j48"])
def test_nothing_helps_on_noise(model):
    noise = doses().with_columns(cured=pl.col("patient id") % 2)
    result = statloom.advise(noise, target="cured", model=model, verify="all")
    assert result.verdict == "nothing helps"
    assert result.candidates["measured_gain"].null_count() == 0
    assert result.pipeline.steps == []
    assert "leave the table as it is" in result.summary()


@pytest.mark.parametrize("model", ["ibk", "part", "forest", "boosted"])
def test_results_do_not_depend_on_cores(model):
    options = {"target": "cured", "model": model, "metric": "auc", "verify": 1, "repeats": 1}
    one, two = (statloom.advise(doses(60), jobs=jobs, **options).to_json() for jobs in (1, 2))
    assert one == two
    assert json.loads(one)["baseline"] > 0.6


def test_an_untried_ranking_recommends_nothing():
    result = statloom.advise(doses(), target="cured", model="logistic", verify=0)
    assert (result.verdict, result.pipeline.steps) == ("not tried", [])
    assert result.candidates["columns"][0].to_list()[0] == "dose"


def test_search_combines_different_steps():
    random = np.random.default_rng(0)
    band, size = random.uniform(-1, 1, 400), random.normal(size=400)
    frame = pl.DataFrame(
        {"band": band, "size": np.exp(3 * size), "y": size + 2 * (abs(band) < 0.4) > 0.8}
    )
    result = statloom.advise(frame, target="y", model="logistic", search=True, budget=600, jobs=1)
    assert len(result.pipeline.steps) > 1
    assert result.advice.winner_gain > max(result.advice.gains.values())


def test_the_papers_example(shared):
    columns = "normalized-losses,wheel-base,length,width,height,curb-weight"
    best = statloom.advise(
        shared / "tables/classification/autos.arff.gz",
        target="symboling",
        model="logistic",
        apply=f"unsupervised-discretisation:{columns}",
        repeats=2,
    ).to_dict()["best"]
    assert best["before"]["accuracy"] == pytest.approx(0.71, abs=0.035)
    assert best["after"]["accuracy"] == pytest.approx(0.80, abs=0.035)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--target=cure"], "Did you mean 'cured'"),
        (["--target=dose"], "no set of classes"),
        (["--target=cured", "--ignore=cured"], "is the target"),
        (["--target=cured", "--verify=some"], "whole number or 'all'"),
        (["--target=cured", "--apply=log"], "could matter"),
        (["--target=cured", "--apply=target-encoding:age"], "does not suit 'age'"),
        (["--target=cured", "--adviser=nowhere"], "does not exist"),
        (["--target=cured", "--transformation=nowhere:Thing"], "Cannot import"),
    ],
)
def test_mistakes_are_named(cli, table, arguments, words):
    outcome = cli("advise", table, "--model=j48", "--json", *arguments)
    assert outcome.status in (1, 2)
    assert words in outcome.json["error"]["message"]


def test_a_web_request_cannot_name_code_to_import():
    entries = [entry for entry in JOBS if entry.module.startswith("advise.")]
    assert len(entries) == 2
    assert all(spec.name != "transformation" for entry in entries for spec in offered(entry))


def test_too_many_rows_for_nearest_neighbour_are_refused():
    table = pl.DataFrame({"x": np.arange(100_001) % 7, "y": np.arange(100_001) % 2})
    with pytest.raises(TooLarge, match="100,000 rows"):
        statloom.advise(table, target="y", model="ibk")


def test_a_file_as_people_save_it_gets_the_same_advice(tmp_path):
    text = doses().write_csv(separator=";", decimal_comma=True).replace(";yes", ";Yes ", 3)
    (tmp_path / "saved.csv").write_text(f"Trial results\n\n{text}\n;;;;\n", encoding="utf-16")
    saved, clean = (
        statloom.advise(each, target="cured", model="j48", verify=2).to_dict()
        for each in (tmp_path / "saved.csv", doses())
    )
    assert saved == clean


@pytest.mark.parametrize(
    ("metric", "step"), [("accuracy", "supervised-discretisation"), ("recall", "undersampling")]
)
def test_a_gain_from_merely_favouring_one_class_is_no_help(metric, step):
    noise = pl.DataFrame(np.random.default_rng(0).lognormal(size=(300, 12)))
    noise = noise.with_columns(y=np.arange(300) % 5 == 0)
    model = "ibk" if metric == "recall" else "naive-bayes"
    result = statloom.advise(noise, target="y", model=model, metric=metric, apply=step)
    assert result.advice.confirmation.gains
    assert result.verdict == "nothing helps"
    assert "no better than chance" in result.summary()


def test_copies_of_a_row_do_not_vouch_for_each_other():
    noise = doses(100).with_columns(cured=pl.col("patient id") % 2).drop("patient id")
    result = statloom.advise(pl.concat([noise] * 2), target="cured", model="ibk", apply="log")
    assert max(result.to_dict()["best"]["after"]["accuracy"], result.baseline) < 0.65
    assert "100 rows repeat" in " ".join(result.remarks())
