import lightgbm
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.metrics import mutual_info_score

from statloom.advice.adviser import SHIPPED, Adviser
from statloom.advice.advising import rank
from statloom.advice.candidates import candidates, key_of
from statloom.advice.classifiers import METHODS
from statloom.advice.dcg import normalised_dcg
from statloom.advice.features import features
from statloom.advice.meta_features import meta_features
from statloom.advice.names import CLASSIFIERS, MEASURES
from statloom.advice.ranker import SETTINGS
from statloom.advice.trials import Problem, held_out
from statloom.learn.classifiers.coded import Layout
from statloom.modelling.trees import TreeModel
from statloom.prepare.transformations.base import Target
from statloom.prepare.transformations.catalogue import BUILT_IN
from statloom.prepare.transformations.steps import Step, fit_steps

ALL = list(BUILT_IN.values())


def problem_of(frame, y):
    classes, codes = np.unique(y, return_inverse=True)
    return Problem(Layout.of(frame).code(frame), Target(codes, len(classes)))


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(0)
    y = random.random(120) < 0.35
    gappy = np.where(random.random(120) < 0.1, np.nan, random.normal(y))
    colour = np.array(list("rgb"))[(y + random.integers(2, size=120))]
    return problem_of(pl.DataFrame({"size": random.lognormal(y), "gappy": gappy, "c": colour}), y)


def test_local_transformations_give_one_candidate_a_column_and_one_for_all(mixed):
    keys = {key_of(step) for step in candidates(*mixed, "naive-bayes", ALL)}
    assert {key for key in keys if key.startswith("log")} == {"log:0", "log:1", "log:0,1"}
    assert {key for key in keys if key.startswith("normal")} == {"normalisation:0,1"}
    assert {key for key in keys if "imput" in key} == {"mean-imputation:1"}


@pytest.mark.parametrize("classifier", ["logistic", "ibk", "j48", "part"])
def test_what_is_pruned_leaves_the_predictions_alone(mixed, classifier):
    kept = set(candidates(*mixed, classifier, ALL))
    pruned = [step for step in candidates(*mixed, "naive-bayes", ALL) if step not in kept]
    splits = mixed.splits(0, 0, 3)
    expected = held_out(mixed, [], [classifier], splits)
    assert len(pruned) >= 2
    for step in pruned:
        # A tree's threshold can still move within the gap between two neighbouring values.
        assert (abs(held_out(mixed, [step], [classifier], splits) - expected) > 0.01).mean() < 0.01


def test_meta_features_agree_with_scipy_and_scikit_learn(mixed):
    found, (size, gappy, colour) = meta_features(mixed), mixed.table.values
    gappy = gappy[~np.isnan(gappy)]
    assert len(found) == 63
    assert found["skewness_max"] == pytest.approx(stats.skew(size))
    assert found["kurtosis_min"] == pytest.approx(stats.kurtosis(gappy))
    assert found["deviation_q1"] == pytest.approx(
        np.quantile([size.std(ddof=1), gappy.std(ddof=1)], 0.25)
    )
    assert found["missing_cells"] == found["incomplete_rows"] == pytest.approx(120 - len(gappy))
    alone = meta_features(Problem(mixed.table.columns([2]), mixed.target))
    information = mutual_info_score(colour.astype(int), mixed.target.y) / np.log(2)
    class_entropy = stats.entropy(np.bincount(mixed.target.y), base=2)
    assert alone["equivalent_columns"] == pytest.approx(class_entropy / information)


def test_updated_meta_features_are_those_of_the_transformed_table(mixed):
    steps = [step for step in candidates(*mixed, "naive-bayes", ALL) if step.columns]
    found = features(mixed, steps, "naive-bayes")
    for at, step in enumerate(steps):
        expected = meta_features(Problem(fit_steps([step], *mixed)[1], mixed.target))
        updated = {name: found[name][at] + found[f"change_{name}"][at] for name in expected}
        assert updated == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("classifier", ["naive-bayes", "logistic", "ibk"])
def test_probes_come_close_to_leaving_each_row_out(mixed, classifier):
    steps = [Step(BUILT_IN["log"], (0,)), Step(BUILT_IN["unsupervised-discretisation"], (0, 1))]
    splits = mixed.splits(0, 0, 120)
    base, *scores = (
        mixed.scores(held_out(mixed, plan, [classifier], splits)[0])["accuracy"]
        for plan in ([], steps[:1], steps[1:])
    )
    found = features(mixed, steps, classifier)
    assert_allclose(found["swap_base"] + [0, 0], base, atol=0.02)
    assert_allclose(found["swap_base"] + found["swap_accuracy"], scores, atol=0.035)


def test_supervised_steps_find_nothing_in_noise():
    random = np.random.default_rng(1)
    labels = {f"c{j}": random.integers(60, size=200).astype(str) for j in range(10)}
    noise = problem_of(pl.DataFrame(labels), np.arange(200) % 2)
    step = Step(BUILT_IN["supervised-nominal-to-binary"], tuple(range(10)))
    leaked = Problem(fit_steps([step], *noise)[1], noise.target)
    splits = noise.splits(0, 0)
    assert noise.scores(held_out(leaked, [], ["naive-bayes"], splits)[0])["accuracy"] > 0.8
    assert noise.scores(held_out(noise, [step], ["naive-bayes"], splits)[0])["accuracy"] < 0.6


cell = st.none() | st.sampled_from([0.0, 1.0, -7.5, 1e12])
row = st.tuples(cell, cell, st.none() | st.sampled_from("abcd"), st.sampled_from("xyz"))


@given(st.lists(row, min_size=4, max_size=25), st.sampled_from(list(CLASSIFIERS)))
def test_every_table_has_meta_features_and_a_ranking(rows, classifier):
    schema = {"a": pl.Float64, "b": pl.Float64, "label": pl.String, "y": pl.String}
    frame = pl.DataFrame([*rows, (0, 0, "a", "x"), (0, 0, "a", "y")], schema, orient="row")
    problem = problem_of(frame.drop("y"), frame["y"])
    assert np.isfinite(list(meta_features(problem).values())).all()
    ranked = rank(problem, classifier, "accuracy", Adviser(), ALL)
    assert set(ranked) == set(candidates(*problem, classifier, ALL))


def test_dcg_worked_out_on_paper():
    gains, third = np.array([3.0, 1.0, -1.0]), 1 / np.log2(3)
    best, worst, found = 3 + third - 0.5, -1 + third + 1.5, 1 + 3 * third - 0.5
    assert normalised_dcg(gains, np.array([2, 3, 1])) == pytest.approx(
        (found - worst) / (best - worst)
    )
    assert (normalised_dcg(gains, gains), normalised_dcg(gains, -gains)) == (1, 0)
    assert np.isnan(normalised_dcg(np.zeros(3), gains))


def test_the_shipped_adviser_is_small_and_whole():
    assert SHIPPED.stat().st_size < 10_000_000
    trained = Adviser().manifest["rankers"]
    assert list(trained) == list(METHODS) == list(CLASSIFIERS)
    assert all(list(records) == list(MEASURES) for records in trained.values())


@pytest.mark.parametrize("n_rows", [10, 500])
def test_trees_are_added_up_as_lightgbm_does(n_rows):
    random = np.random.default_rng(0)
    X, asked = random.normal(size=(2, n_rows, 4))
    y = X.sum(axis=1)
    X[X[:, 0] > 0.5, 0] = X[X[:, 1] < -0.5, 1] = asked[random.random(asked.shape) < 0.2] = np.nan
    booster = lightgbm.train(SETTINGS, lightgbm.Dataset(X, y), 40)
    trees = TreeModel(booster.model_to_string(), np.zeros(()))
    assert_allclose(trees.raw(asked), booster.predict(asked))
