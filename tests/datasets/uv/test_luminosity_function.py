import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import gamma, gammaincc

from eor_gp.datasets.uv.luminosity_function import LuminosityFunction, conversion_error, fit_bins, interval

MAGNITUDES = np.arange(-22.0, -16.9, 0.5)
TRUTH = LuminosityFunction(-3.3, -20.9, -1.9)
PHI = np.exp(TRUTH.ln_phi(MAGNITUDES))


def luminosity(magnitude):
    return 4 * np.pi * 3.0857e19**2 * 10 ** (-0.4 * (magnitude + 48.6))  # the AB system, at 10 pc


@given(st.floats(-21.5, -18), st.floats(-1.95, -1), st.floats(-20, -8))
def test_schechter_density_is_an_incomplete_gamma_function(m_star, alpha, m_trunc):
    tail = gamma(alpha + 2) * gammaincc(alpha + 2, 10 ** (0.4 * (m_star - m_trunc)))
    found = LuminosityFunction(-3.0, m_star, alpha).log10_density(m_trunc)
    assert found == pytest.approx(np.log10(1e-3 * luminosity(m_star) * tail), abs=2e-4)


@given(st.floats(-22, -18), st.floats(-2.8, -1), st.floats(-6, -3), st.floats(-20, -8))
def test_double_power_law_density_matches_quadrature(m_star, alpha, beta, m_trunc):
    def light(m):
        return luminosity(m) / (
            10 ** (0.4 * (alpha + 1) * (m - m_star)) + 10 ** (0.4 * (beta + 1) * (m - m_star))
        )

    found = LuminosityFunction(-4.0, m_star, alpha, beta).log10_density(m_trunc)
    assert found == pytest.approx(np.log10(1e-4 * quad(light, -25, m_trunc)[0]), abs=1e-3)


def test_posterior_matches_a_grid():
    bins, phi = MAGNITUDES[2::2], PHI[2::2]
    axes = np.linspace(-5.2, -1.8, 140), np.linspace(-23, -18, 50), np.linspace(-3, -0.5, 50)
    grid = LuminosityFunction(*(axis.ravel() for axis in np.meshgrid(*axes)))
    weights = np.exp(-0.5 * np.sum((np.exp(grid.ln_phi(bins)) / phi - 1) ** 2 / 0.25**2, axis=1))
    kept = weights > 1e-8
    grid = LuminosityFunction(grid.log10_phi_star[kept], grid.m_star[kept], grid.alpha[kept])
    levels = [0.158655, 0.5, 0.841345]
    low, median, high = np.quantile(
        grid.log10_density(-15), levels, weights=weights[kept], method="inverted_cdf"
    )
    found = interval(fit_bins(bins, phi, 0.25 * phi, 0.25 * phi).draws.log10_density(-15))
    np.testing.assert_allclose(found, [median, median - low, high - median], atol=0.01)


@pytest.mark.parametrize("truth", [TRUTH, LuminosityFunction(-3.5, -20.5, -2.0, -4.5)])
@pytest.mark.parametrize("precision", [1e-2, 1e-5])
def test_precise_bins_return_their_function(truth, precision):
    phi = np.exp(truth.ln_phi(MAGNITUDES))
    fit = fit_bins(MAGNITUDES, phi, precision * phi, precision * phi, "dpl" if truth.beta else "schechter")
    assert np.median(fit.draws.log10_density(-13)) == pytest.approx(
        truth.log10_density(-13), abs=precision / 2
    )
    assert fit.chi2 < 0.2


def test_upper_limits_act_from_one_side():
    def density(limit):
        bins, centre, sigma = np.append(MAGNITUDES[:6], -16), np.append(PHI[:6], limit), 0.2 * PHI[:6]
        fit = fit_bins(bins, centre, np.append(sigma, np.inf), np.append(sigma, limit / 10))
        return np.median(fit.draws.log10_density(-15))

    free = np.median(fit_bins(MAGNITUDES[:6], PHI[:6], 0.2 * PHI[:6], 0.2 * PHI[:6]).draws.log10_density(-15))
    assert density(10.0) == pytest.approx(free, abs=0.02)
    assert density(3e-3) < free - 0.1


def test_conversion_error_restores_the_error_of_the_fit():
    draws = fit_bins(MAGNITUDES, PHI, 0.2 * PHI, 0.2 * PHI).draws
    carried = np.hypot(np.std(draws.log10_density(-17)), conversion_error(draws, -17, -13))
    assert carried == pytest.approx(np.std(draws.log10_density(-13)), rel=0.05)
