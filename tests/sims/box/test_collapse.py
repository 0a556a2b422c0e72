import numpy as np
import pytest
from scipy.integrate import quad
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import binom

from eor_gp.sims.box.collapse import CollapsedFraction, linear_contrast

from support.boxes import SCRIPT, SPECTRUM

pytestmark = pytest.mark.slow  # they compile kernels
SCRIPT_GROWTH = 0.1595447  # 0.11% above the exact factor at z = 7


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
