"""The prior on tau, its profile likelihood, and its tension with the CMB."""

import numpy as np
import pytest
from scipy.stats import norm

from eor_gp import Posterior
from eor_gp.checks.profile import Profile, profile
from eor_gp.checks.tau import TauPrior, TauSamples, cmb_sources, tensions
from eor_gp.checks.uv_prior import uv_prior
from eor_gp.datasets.tau import load_tau

from support.finished import depth_run, modern_fit, sampled, tanh_run


def test_flat_prior_gives_back_the_likelihood():
    """Flat in z_reio, the density of tau falls as its cube root, which drags a broad posterior down."""
    result = sampled(tanh_run(None, "0.12+-0.03", reionization_width=0.5))
    prior, samples = TauPrior.implied(uv_prior(result)), TauSamples.of(result)
    assert np.polyfit(np.log(prior.tau), np.log(prior.density), 1)[0] == pytest.approx(-1 / 3, abs=0.03)
    shift = prior.flatten(samples).statistics["mean"] - samples.statistics["mean"]
    assert shift == pytest.approx(0.03**2 / (3 * 0.12), rel=0.2)


def test_profile_of_a_measured_tau_is_its_chi_square():
    found = profile(sampled(tanh_run(None, "0.06+0.008-0.004")))
    expected = ((found.tau - 0.06) / np.where(found.tau < 0.06, 0.004, 0.008)) ** 2
    assert found.delta_chi2 == pytest.approx(expected, abs=1e-3)
    assert found.limits() == pytest.approx(
        {"lo68": 0.056, "hi68": 0.068, "lo95": 0.05216, "hi95": 0.07568}, abs=2e-5
    )


def test_profile_is_the_lower_edge_of_a_grid():
    found = profile(result := modern_fit())
    grid = np.stack(np.meshgrid(np.linspace(6.4, 7.6, 240), np.linspace(0.4, 1.8, 70)), axis=-1).reshape(
        -1, 2
    )
    values = result.posterior.evaluate(grid, ("tau_reio",))
    chi2 = 2 * (values["eor_qhii"].max() - values["eor_qhii"])
    inside = values["tau_reio"][chi2 < 3.841]
    assert [found.limits()[key] for key in ("lo95", "hi95")] == pytest.approx(
        [inside.min(), inside.max()], abs=7e-5
    )


def test_open_profile_has_no_limit():
    limits = Profile(np.array([0.04, 0.05, 0.06]), np.array([4.0, 0.0, 2.0])).limits()
    assert limits["hi95"] is None and limits["lo68"] == pytest.approx(0.045)


@pytest.mark.parametrize(
    ("cmb", "sigma"), [("0.09+0.02-0.012", 0.04 / 0.013), ("0.04+0.012-0.002", -0.01 / 0.013)]
)
def test_tension_of_two_gaussians(cmb, sigma):
    values = 0.05 + 0.005 * norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    (found,) = tensions(TauSamples(values, np.ones(len(values)), len(values)), [load_tau(cmb)])
    assert found["sigma"] == pytest.approx(sigma, abs=0.03)


def test_every_way_of_giving_a_cmb_tau_is_seen():
    run = depth_run(
        eor_qhii={}, eor_planck_mock={"l_max": 20}, eor_prior={"gaussian": {"tau_reio": [0.05, 0.01]}}
    )
    assert cmb_sources(Posterior(run)) == ["eor_planck_mock", "eor_prior.gaussian"]
    assert cmb_sources(Posterior(tanh_run(tau="planck18"))) == ["eor_tau"]
    assert not cmb_sources(Posterior(tanh_run()))
