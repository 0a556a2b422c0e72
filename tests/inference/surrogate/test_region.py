import numpy as np
import pytest

from eor_gp import InputError, Posterior
from eor_gp.inference.surrogate.region import (
    extended,
    outside,
    search_and_extend,
    share_at_edge,
    starting_inside,
)
from eor_gp.inference.surrogate.training import stepped_surrogate

from support.surrogates import horizon_run

pytestmark = pytest.mark.slow
FAR = np.array([[0.135]])
GRID = np.linspace(0.1, 0.14, 401)[:, None]


@pytest.fixture(scope="module")
def exact():
    return Posterior(horizon_run(sd=0.3, step=0.001))


@pytest.fixture(scope="module")
def stepped(exact):
    return exact.with_solver(stepped_surrogate(exact, exact.box.start))


def test_a_far_point_is_rejected_until_the_surrogate_is_extended(exact, stepped):
    wider = extended(stepped, FAR)
    assert outside(stepped, FAR).all()
    assert stepped(FAR) == -np.inf
    assert not outside(wider, FAR).any()
    assert wider(FAR) == pytest.approx(exact(FAR), abs=0.05)


def test_samples_that_fill_the_region_are_at_its_edge_and_central_ones_are_not(stepped):
    assert share_at_edge(stepped, GRID[~outside(stepped, GRID)]) > 0.15
    assert share_at_edge(stepped, np.array([[0.119], [0.121]])) == 0


def test_the_start_is_kept_if_it_suits_the_samples_and_else_spans_both_their_modes(stepped):
    near = np.random.default_rng(0).normal(0.12, 0.001, (200, 1))
    assert starting_inside(stepped, near).box is stepped.box
    both = np.vstack([near, near + 0.015])
    draws = starting_inside(extended(stepped, both), both).box.draw(1000, np.random.default_rng(0))
    assert np.mean(np.abs(draws - 0.12) < 0.003) > 0.05
    assert np.mean(np.abs(draws - 0.135) < 0.003) > 0.05


def test_a_search_that_leaves_the_region_ends_where_exact_class_would(exact, stepped):
    def where_the_horizon_is_143(posterior):
        found = GRID[[np.nanargmin(np.abs(posterior.evaluate(GRID, ("rs_d",))["rs_d"] - 143))]]
        return found, found

    point, wider = search_and_extend(stepped, where_the_horizon_is_143)
    assert outside(stepped, point).all()
    assert not outside(wider, point).any()
    assert exact.evaluate(point, ("rs_d",))["rs_d"] == pytest.approx(143, abs=0.03)


def test_a_search_that_ends_where_class_fails_is_refused(stepped):
    with pytest.raises(InputError, match="still does not hold"):
        search_and_extend(stepped, lambda _: (None, np.array([[-0.1]])))
