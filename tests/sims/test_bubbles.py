"""Sources and the ionization map. script_20.npz is SCRIPT 1.0.5's output: see benchmarks/simulation.py."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import binom

from eor_gp.base.linear import LinearCosmology, LinearSpectrum
from eor_gp.sims import Density, ionize
from eor_gp.sims.box.collapse import CollapsedFraction, linear_contrast

SCRIPT = {
    name: np.array(array, order="C")
    for name, array in np.load(Path(__file__).parents[1] / "data" / "script_20.npz").items()
}
SCRIPT_GROWTH = 0.1595447  # 0.11% above the exact factor at z = 7
SPECTRUM = LinearSpectrum(LinearCosmology())


@pytest.mark.parametrize("state", range(4))
def test_maps_and_spectra_are_those_of_script(state):
    x_hii = ionize(SCRIPT["delta"], SCRIPT["fcoll"], SCRIPT["zeta"][state])
    assert np.sqrt(np.mean((x_hii - SCRIPT["x_hii"][state]) ** 2)) < 1e-5
    found = Density(SCRIPT["delta"], 40.0, 7.0, SPECTRUM).measure(x_hii)
    np.testing.assert_allclose([found.auto, found.cross, found.matter], SCRIPT["spectra"][state], rtol=1e-4)


def test_an_odd_grid_gives_the_map_of_script():
    odd = (slice(15),) * 3
    np.testing.assert_allclose(
        ionize(SCRIPT["delta"][odd], SCRIPT["fcoll"][odd], 15), SCRIPT["x_hii_odd"], atol=1e-5
    )


@pytest.mark.parametrize("log10_Mmin", [8.0, 9.0, 10.0])
def test_the_collapsed_fraction_is_that_of_script(log10_Mmin):
    theirs = dict(zip((9, 8, 10), (SCRIPT["fcoll"], *SCRIPT["fcoll_8_10"]), strict=True))[log10_Mmin]
    ours, common = CollapsedFraction(SPECTRUM, 2.0, SCRIPT_GROWTH), theirs > 1e-4
    np.testing.assert_allclose(
        ours(SCRIPT["delta"], log10_Mmin)[common], theirs[common], rtol=1e-3, atol=1e-7
    )
    # The smallest fractions show the error of SCRIPT's spline through 50 points of the spherical solution.
    angle = np.pi * (np.arange(1, 51) / 13 - 2)
    angle = np.where(angle > 0, angle, 1j * angle)[angle != 0]
    nodes = np.insert(np.abs(4.5 * (angle - np.sin(angle)) ** 2 / (1 - np.cos(angle)) ** 3) - 1, 25, 0)
    splined = CubicSpline(nodes, ours(nodes.astype(np.float32), log10_Mmin))(SCRIPT["delta"])
    np.testing.assert_allclose(splined[common], theirs[common], rtol=5e-4)


@pytest.mark.parametrize(
    ("delta", "log10_Mmin"), [(-0.7, 7.0), (0.0, 7.0), (0.5, 11.0), (1.5, 11.5), (2.0, 12.0), (12.0, 12.0)]
)
def test_the_collapsed_fraction_is_the_first_crossing_integral(delta, log10_Mmin):
    cell = 2.7755e11 * 0.308 * 8 / 0.678 * (1 + delta)
    s0, w, d0 = SPECTRUM.variance(cell), 0.67**0.5 * 1.686 / 0.16, linear_contrast()(np.log1p(delta)) / 0.16

    def crossing(s):
        rise = w * 0.4 * (s / w**2) ** 0.7
        taylor = w - d0 + rise * sum(binom(0.7, n) * (s0 / s - 1) ** n for n in range(6))
        return (
            abs(taylor)
            * np.exp(-((w + rise - d0) ** 2) / (2 * (s - s0)))
            / np.sqrt(2 * np.pi * (s - s0) ** 3)
        )

    expected = quad(crossing, *SPECTRUM.variance([min(cell, 1e13), 10**log10_Mmin]), epsabs=0)[0]
    found = CollapsedFraction(SPECTRUM, 2.0, 0.16)(np.float32([delta]), log10_Mmin)
    assert found[0] == pytest.approx(expected, rel=5e-4, abs=0)


def test_cells_lighter_than_a_halo_hold_none():
    assert not CollapsedFraction(SPECTRUM, 2.0, 0.16)(np.float32([-1, -0.5, -0.02]), 12.0).any()


def test_the_linear_contrast_has_its_known_values():
    assert linear_contrast()(np.log([1, 1.001, 9 * np.pi**2 / 16])) == pytest.approx(
        [0, 1e-3, 1.0624], abs=2e-5
    )
    assert np.exp(brentq(lambda x: linear_contrast()(x) + 2.717, -3, 0)) == pytest.approx(0.2, rel=0.03)


@given(st.integers(1, 14), st.floats(0, 0.999), st.floats(0, 3), st.floats(0, 0.6), st.integers(0, 2**32))
def test_photons_are_conserved(n, Q_HII, rarity, empty, seed):
    random = np.random.default_rng(seed)
    gas = random.lognormal(0, 0.7, (n, n, n)) * (random.random((n, n, n)) > empty)
    gas[0, 0, 0] += 1
    gas, fcoll = gas / gas.mean(), random.lognormal(0, rarity, gas.shape)
    x_hii = ionize(gas - 1, fcoll, Q_HII / np.mean(gas * fcoll))
    assert x_hii.min() >= 0 and x_hii.max() <= 1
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
