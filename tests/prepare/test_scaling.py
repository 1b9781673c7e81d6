import numpy as np
import pytest
from numpy.testing import assert_allclose

from statloom.prepare.scaling import Scaling


# On paper: 2, 4 and 9 have mean 5, range 7 and sample variance (9 + 1 + 16) / 2 = 13.
@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("min-max", np.array([0, 2, 7]) / 7),
        ("mean", np.array([-3, -1, 4]) / 7),
        ("z-score", np.array([-3, -1, 4]) / 13**0.5),
    ],
)
def test_scalings_with_a_gap_and_a_constant(method, expected):
    values = np.array([[2, 0.1], [4, 0.1], [9, 0.1], [np.nan, np.nan]])
    scaled = Scaling.fit(method, values).apply(values)

    assert_allclose(scaled, [*zip(expected, [0, 0, 0], strict=True), (np.nan, np.nan)])
