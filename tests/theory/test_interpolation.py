import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.theory.surrogate.interpolation import LENGTH, TOLERANCE, Kernel, whitening


@given(st.integers(1, 6), st.integers(0, 1000))
def test_it_meets_its_tolerance_where_it_holds_and_knows_where_it_does_not(size, seed):
    rng = np.random.default_rng(seed)
    origin, mixing = rng.normal(size=size), rng.normal(size=(size, size)) * 10 ** rng.uniform(-9, 2, size)
    mixing += 3 * np.diag(np.abs(mixing).max(axis=0))
    origin = origin * np.abs(mixing).max(axis=0)
    cloud, fresh = (origin + rng.normal(size=(count, size)) @ mixing for count in (2000, 200))
    direction = np.linalg.solve(mixing, np.ones(size) / np.sqrt(size))

    def function(points):
        return 7 + LENGTH * np.expm1((points - origin) @ direction / LENGTH)

    kernel = Kernel(origin, whitening(cloud))
    kernel.add(cloud[kernel.wanted(cloud, 200)])
    values = np.append(7, function(kernel.points) - 7)
    assert len(values) <= 1.5 * (size + 1) * (size + 2) / 2
    assert kernel.holds(cloud).all()
    assert kernel.weights(origin[None]) @ values == pytest.approx(7, abs=1e-9)
    assert np.abs(kernel.weights(fresh) @ values - function(fresh)).max() < TOLERANCE
    assert not kernel.holds(origin + 30 * mixing).any()


def test_parameters_that_move_together_need_no_more_points_than_one():
    line = np.random.default_rng(0).normal(size=(500, 1)) * [1.0, -2.0]
    assert len(Kernel(np.zeros(2), whitening(line)).wanted(line, 50)) <= 3
