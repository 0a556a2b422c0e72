import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.theory.surrogate.interpolation import LENGTH, TOLERANCE, Interpolator, RunTable, whitening


def table_of(function, origin, transform, points):
    """A table that has learnt `function` at `points`."""
    central = {"y": function(origin[None])}
    return covering(RunTable.at_origin(origin, transform, central, central), function, points)


def covering(table, function, points):
    return table.covering(points, lambda rows: [{"y": function(points[[row]])} for row in rows])


def interpolated(table, points):
    return table.weighted("y", table.interpolator.predict(points)[0])[:, 0]


@given(st.integers(1, 6), st.integers(0, 1000))
def test_it_meets_its_tolerance_where_it_was_trained_and_knows_where_it_does_not(size, seed):
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(size, size)) * 10 ** rng.uniform(-9, 2, size)
    mixing += 3 * np.diag(np.abs(mixing).max(axis=0))
    origin = rng.normal(size=size) * np.abs(mixing).max(axis=0)
    cloud, fresh = (origin + rng.normal(size=(count, size)) @ mixing for count in (2000, 200))
    direction = np.linalg.solve(mixing, np.ones(size) / np.sqrt(size))

    def function(points):
        return 7 + LENGTH * np.expm1((points - origin) @ direction / LENGTH)

    table = table_of(function, origin, whitening(cloud), cloud)
    assert len(table) <= 1.5 * (size + 1) * (size + 2) / 2
    assert table.interpolator.errors(cloud).max() <= TOLERANCE
    assert interpolated(table, origin[None]) == pytest.approx(7, abs=1e-9)
    assert np.abs(interpolated(table, fresh) - function(fresh)).max() < TOLERANCE
    assert table.interpolator.errors(origin + 30 * mixing).min() > 1


def test_parameters_that_move_together_need_no_more_nodes_than_one():
    line = np.random.default_rng(0).normal(size=(500, 1)) * [1.0, -2.0]
    interpolator = Interpolator(np.zeros(2), whitening(line), nodes=np.empty((0, 2)))
    assert len(interpolator.next_nodes(line, most=50)) <= 3


def test_a_bias_that_the_reference_shares_drops_out():
    points = np.linspace(-3, 3, 50)[:, None]
    empty = RunTable.at_origin(np.zeros(1), np.eye(1), {"y": np.zeros(1)}, reference={"y": np.full(1, 5.0)})
    table = covering(empty, lambda x: x[:, 0] + 5, points)
    assert interpolated(table, points) == pytest.approx(points[:, 0], abs=0.01)
    assert len(empty) == 1


def test_a_far_cluster_where_class_fails_does_not_use_up_the_training():
    def function(points):
        return np.where(points[:, 0] < 50, points[:, 0] ** 2, np.nan)

    rng = np.random.default_rng(0)
    near = rng.normal(size=(300, 2))
    far = rng.normal([100, 0], 0.5, (300, 2))
    table = table_of(function, np.zeros(2), np.eye(2), np.vstack([near, far]))
    assert 0 < table.failures < 10
    table = covering(table, function, 3 * near)
    assert table.interpolator.errors(3 * near).max() <= TOLERANCE
    assert table.interpolator.errors(far).min() > 1
