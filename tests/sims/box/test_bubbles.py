import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.sims import ionize

from support.boxes import SCRIPT

pytestmark = pytest.mark.slow  # they compile kernels


@pytest.mark.parametrize("state", range(4))
def test_maps_are_those_of_script(state):
    x_hii = ionize(SCRIPT["delta"], SCRIPT["fcoll"], SCRIPT["zeta"][state])
    assert np.sqrt(np.mean((x_hii - SCRIPT["x_hii"][state]) ** 2)) < 1e-5


def test_an_odd_grid_gives_the_map_of_script():
    odd = (slice(15),) * 3
    np.testing.assert_allclose(
        ionize(SCRIPT["delta"][odd], SCRIPT["fcoll"][odd], 15), SCRIPT["x_hii_odd"], atol=1e-5
    )


@given(st.integers(1, 14), st.floats(0, 0.999), st.floats(0, 3), st.floats(0, 0.6), st.integers(0, 2**32))
def test_photons_are_conserved(n, Q_HII, rarity, empty, seed):
    random = np.random.default_rng(seed)
    gas = random.lognormal(0, 0.7, (n, n, n)) * (random.random((n, n, n)) > empty)
    gas[0, 0, 0] += 1
    gas, fcoll = gas / gas.mean(), random.lognormal(0, rarity, gas.shape)
    x_hii = ionize(gas - 1, fcoll, Q_HII / np.mean(gas * fcoll))
    assert x_hii.min() >= 0
    assert x_hii.max() <= 1
    assert np.mean(x_hii * gas) == pytest.approx(Q_HII, abs=1e-6)


@given(st.tuples(*[st.integers(0, 19)] * 3), st.permutations(range(3)))
def test_the_map_moves_with_the_box(shift, axes):
    def moved(cube):
        return np.roll(cube, shift, (0, 1, 2)).transpose(axes)

    found = ionize(moved(SCRIPT["delta"]), moved(SCRIPT["fcoll"]), SCRIPT["zeta"][1])
    np.testing.assert_allclose(found, moved(SCRIPT["x_hii"][1]), atol=1e-4)


def test_one_source_fills_whole_shells_and_shares_the_last():
    fcoll = np.zeros((9, 9, 9))
    fcoll[0, 4, 4] = 1
    x_hii = np.roll(ionize(np.zeros_like(fcoll), fcoll, 1 + 6 + 12 + 2), 4, 0)
    squares = ((np.indices(fcoll.shape) - 4) ** 2).sum(0)
    np.testing.assert_allclose(x_hii, np.select([squares < 3, squares == 3], [1, 2 / 8]), atol=1e-6)


def test_an_empty_cell_passes_photons_on_and_is_ionized_only_if_they_reach_it():
    delta, fcoll = np.zeros((2, 8, 8, 8))
    delta[0, 0, 1] = delta[4, 4, 4] = -1
    fcoll[0, 0, 0] = 1
    x_hii = ionize(delta, fcoll, 4)
    assert (x_hii[0, 0, 1], x_hii[4, 4, 4], np.sum(x_hii * (1 + delta))) == pytest.approx((1, 0, 4))


@pytest.mark.parametrize(("Q_HII", "least"), [(0, 0), (1 - 1e-7, 0.99999), (1, 0.99999), (1.001, 1)])
def test_the_ends_of_reionization(Q_HII, least):
    x_hii = ionize(SCRIPT["delta"], SCRIPT["fcoll"], Q_HII * SCRIPT["zeta"][0] / 0.35)
    assert least <= x_hii.mean() <= Q_HII + 1e-6
