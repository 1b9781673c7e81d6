import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_samples
from sklearn.mixture import GaussianMixture

from statloom.files import to_json
from statloom.learn.clustering.partitions import METHODS, Divider, Partition, kmeans, mixture
from statloom.learn.clustering.reference import without_groups
from statloom.learn.clustering.validity import (
    adjusted_rand,
    all_apart,
    crossed,
    distances,
    recovery,
    silhouettes,
)

RNG = np.random.default_rng(0)
POINTS = RNG.normal(size=(200, 3))
LABELS = np.r_[RNG.integers(3, size=199), 3]


def test_silhouettes_and_rand_index_match_scikit_learn():
    other = (POINTS[:, 0] > 0) + LABELS // 2

    assert_allclose(silhouettes(distances(POINTS), LABELS), silhouette_samples(POINTS, LABELS))
    assert adjusted_rand(crossed(LABELS, other)) == pytest.approx(
        adjusted_rand_score(LABELS, other)
    )


def test_recovery_on_paper():
    # {0, 1, 2} is best matched by {0, 1}, and {3} by {2, 3}.
    assert_allclose(
        recovery(crossed(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 1]))), [2 / 3, 1 / 2]
    )


def test_the_hierarchy_is_wards():
    expected = AgglomerativeClustering(5).fit_predict(POINTS)

    assert (
        adjusted_rand_score(expected, Divider(POINTS, 0).divide("hierarchical", 5).assign(POINTS))
        == 1
    )


def test_kmeans_matches_scikit_learn():
    expected = KMeans(5, init=POINTS[:5], n_init=1).fit(POINTS).cluster_centers_
    found = kmeans(POINTS, 5, 0, tries=10)

    assert_allclose(kmeans(POINTS, POINTS[:5], 0).centres, expected)
    left = np.square(POINTS - found.centres[found.assign(POINTS)]).sum()
    assert left < 1.02 * KMeans(5, n_init=10, random_state=0).fit(POINTS).inertia_


def test_the_mixture_matches_scikit_learn():
    side = np.arange(4000) % 3 == 0
    points = np.random.default_rng(1).normal(size=(4000, 2)) @ [[1, 0.6], [0, 0.8]]
    points += np.outer(side, [3, -2])
    start = np.array([[-1.0, 0], [2, 0]])
    expected = GaussianMixture(2, reg_covar=0.01, means_init=start, random_state=0).fit(points)

    found = mixture(points, start)

    assert_allclose(found.centres, expected.means_, atol=0.02)
    assert_allclose(found.shapes, expected.precisions_cholesky_, atol=0.05)
    assert (found.assign(points) == expected.predict(points)).mean() > 0.998


def test_a_mixture_follows_unequal_spreads_where_kmeans_cannot():
    truth = np.arange(600) % 2
    points = RNG.normal(size=(600, 2)) * np.where(truth, 1.5, 0.2)[:, None] + 2.5 * truth[:, None]
    found = {m: Divider(points, 0).divide(m, 2).assign(points) for m in ("kmeans", "mixture")}

    assert adjusted_rand_score(truth, found["mixture"]) > 0.95
    assert adjusted_rand_score(truth, found["kmeans"]) < 0.85


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_partition_assigns_alike(method):
    partition = Divider(POINTS, 0).divide(method, 4)
    restored = Partition.from_dict(json.loads(to_json(partition.to_dict())))

    assert (restored.assign(POINTS * 1.1) == partition.assign(POINTS * 1.1)).all()


def test_the_reference_keeps_spread_and_correlation_but_fills_the_valley():
    side = np.arange(1000) % 2
    points = RNG.normal(size=(1000, 2)) + 8 * side[:, None]
    made = next(without_groups(points, [], RNG))

    assert_allclose(made.std(axis=0), points.std(axis=0), rtol=0.1)
    assert np.corrcoef(made.T)[0, 1] > 0.5
    assert all_apart(points, side)
    assert not all_apart(made, (made.sum(axis=1) > 8).astype(int))
