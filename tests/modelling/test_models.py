import builtins
import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import scale

from statloom.errors import Unavailable, Unreadable
from statloom.learn.lasso import LassoCV
from statloom.modelling import ridge
from statloom.modelling.blend import Trial, choose
from statloom.modelling.drift import Ranges
from statloom.modelling.explain import effect_curve, importance, similar_groups
from statloom.modelling.intervals import Intervals, held_out_bounds
from statloom.modelling.linear import LinearModel
from statloom.modelling.objective import SQUARED, Objective
from statloom.modelling.saved import restoring
from statloom.modelling.splits import make_folds
from statloom.modelling.stored import model_from_dict
from statloom.modelling.trees import TreeModel, fit_trees, lightgbm

random = np.random.default_rng(0)
X = random.normal(size=(400, 6))
Y = X[:, :4] @ [2, 1, 1, 1] + 2 * (X[:, 4] > 0.5) + 0.3 * random.normal(size=400)
SPLITS = make_folds(400, 3)


@pytest.mark.parametrize(
    ("objective", "y"),
    [
        (SQUARED, Y + 1e9),
        (Objective("gamma"), np.exp(Y / 3) * 1e6),
        (Objective("classes", 2), (Y > 2).astype(int)),
        (Objective("classes", 3), np.digitize(Y, [-1, 2])),
    ],
)
def test_trees_learn_and_their_contributions_add_up(objective, y):
    trial = fit_trees(X, y, objective, SPLITS)
    raw, parts = trial.model.raw(X), trial.model.contributions(X)

    naive = objective.loss(y, np.broadcast_to(objective.constant(y), raw.shape))
    assert objective.loss(y, raw) < objective.loss(y, trial.held_out) < 0.6 * naive
    assert np.ptp(raw - parts.sum(axis=-1), axis=0).max() < 1e-5
    assert importance(parts).argmax() == 0


@pytest.mark.parametrize("objective", [SQUARED, Objective("classes", 3)])
def test_trees_score_exactly_as_lightgbm_does(objective):
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.1, np.nan, X)
    seen = np.column_stack([gappy[:, :3], X[:, 3:]])
    model = fit_trees(seen, np.digitize(Y, [-1, 2]), objective, SPLITS).model
    new = np.tile(gappy, (12, 1)).astype(np.float32)

    expected = lightgbm().Booster(model_str=model.text).predict(new, raw_score=True)

    assert_array_equal(model.raw(new), expected + model.base)


@pytest.mark.parametrize("field", ["left_child", "split_feature", "num_leaves"])
def test_trees_that_point_outside_themselves_are_refused(field):
    text = fit_trees(X, Y, settings={"num_iterations": 2}).model.text
    text = re.sub(rf"(?m)^{field}=-?\d+", f"{field}=999", text)
    stored = TreeModel(text, np.zeros(())).to_dict()

    with pytest.raises(Unreadable), restoring():
        model_from_dict(stored)


def test_trees_with_nothing_to_split_predict_the_mean():
    trial = fit_trees(np.ones((400, 2)), Y, SQUARED, SPLITS)

    assert_allclose(trial.model.raw(X), Y.mean(), atol=1e-5)
    assert not trial.model.contributions(X).any()


def test_a_blend_beats_its_members_and_survives_storage():
    lasso = LassoCV(SPLITS).fit(X[:, :5], Y)
    linear = Trial(LinearModel.of(lasso, X[:, :5]), lasso.oof_prediction_)
    choice = choose({"lasso": linear, "trees": fit_trees(X, Y, splits=SPLITS, jobs=2)}, Y)
    stored = json.loads(json.dumps(choice.model.to_dict()))

    assert choice.name == "blend"
    assert_array_equal(model_from_dict(stored).raw(X), choice.model.raw(X))
    assert_allclose(linear.model.raw(X), lasso.predict(X[:, :5]))
    stored["members"][1]["text"] = stored["members"][1]["text"][:900]
    with pytest.raises(Unreadable, match="damaged"):
        model_from_dict(stored)


@pytest.mark.parametrize("rows", [400, 5])
def test_ridge_agrees_with_scikit_learn(rows, monkeypatch):
    monkeypatch.setattr(ridge, "PENALTIES", (2.0,))
    Z, y, splits = scale(X[:rows]), Y[:rows], make_folds(rows, 2)
    codes = (y > np.median(y)).astype(int)

    line = ridge.fit_ridge(Z, y, SQUARED, splits).model
    odds = ridge.fit_ridge(Z, codes, Objective("classes", 2), splits).model

    assert_allclose(line.raw(Z), Ridge(2).fit(Z, y).predict(Z))
    assert_allclose(odds.coef, LogisticRegression(alpha=2).fit(Z, codes).coef_[0], atol=0.02)


def test_a_missing_openmp_library_is_explained(monkeypatch):
    def refuse(*_, **__):
        raise OSError("libomp.dylib not found")

    with pytest.raises(Unavailable, match="brew install libomp"), monkeypatch.context() as patch:
        patch.setattr(builtins, "__import__", refuse)
        lightgbm()


def test_intervals_cover_thin_values_and_noisy_groups_alike():
    cases, groups = random.integers(1, 60, 8000), random.choice(list("abcdefgh"), 8000)
    errors = random.normal(size=8000) * np.sqrt(0.1 + 1 / cases) * np.where(groups == "a", 2, 1)

    lower, upper = held_out_bounds(np.zeros(8000), errors, np.arange(8000) % 5, 0.9, cases, groups)

    inside = (lower <= errors) & (errors <= upper)
    for rows in (cases > 0, cases < 5, groups == "a"):
        assert 0.87 < inside[rows].mean() < 0.93


def test_nineteen_residuals_give_their_extremes_as_the_90_percent_limits():
    intervals = Intervals.from_dict(Intervals.calibrate(np.arange(-9.0, 10)).to_dict())

    assert_allclose(intervals.bounds(np.array([100.0])), [[91], [109]])


def test_near_copies_share_a_group():
    copies = np.column_stack([X[:, :2], -X[:, 0] + 0.1 * X[:, 2], np.ones(400)])

    assert similar_groups(copies).tolist() == [0, 1, 0, 2]


def test_a_linear_effect_gives_a_straight_curve():
    curve = effect_curve(X[:, 0], 2 * X[:, 0])

    assert_allclose(curve["effect"], 2 * curve["value"], atol=0.25)


def test_ranges_mark_only_values_far_outside():
    ranges = Ranges.of(np.array([[0.0], [2.0]]))

    new = np.array([[2.5], [3.5], [np.nan]])
    assert ranges.outside(new).ravel().tolist() == [False, True, False]
    assert ranges.shift(new).tolist() == [2]


def test_a_handful_of_residuals_gives_students_limits():
    lower, upper = Intervals.calibrate(np.array([-1.0, 1.0] * 5)).bounds(np.zeros(1))

    # Tables of Student's t give 1.812 for ten degrees of freedom.
    assert (lower[0], upper[0]) == pytest.approx((-1.812, 1.812), abs=1e-3)
