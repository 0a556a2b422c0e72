import numpy as np
import pytest

from eor_gp import InputError, Posterior
from eor_gp.checks.tau import TauSamples, cmb_likelihoods, prior_on_tau

from support.finished import depth_run, gaussian_tau, integrated, tanh_run


def test_tilting_a_gaussian_moves_its_mean_and_costs_the_known_share_of_samples():
    samples = gaussian_tau(0.05, 0.002)
    tilted = samples.reweighted(0.5 * samples.values / 0.002)
    assert tilted.statistics["mean"] == pytest.approx(0.051, abs=1e-5)
    assert tilted.ess == pytest.approx(samples.ess * np.exp(-0.25), rel=0.01)


def test_the_histogram_is_a_density():
    assert gaussian_tau(0.05, 0.002).histogram().density.max() == pytest.approx(199.5, rel=0.01)


def test_a_tau_that_does_not_vary_is_refused():
    fit = integrated(tanh_run(reionization_width=1.0), count=10)
    fit.samples["tau_reio"][:] = 0.05
    with pytest.raises(InputError, match=r"fixed at 0\.0500"):
        TauSamples.of(fit)


def test_every_way_of_giving_a_cmb_tau_is_seen():
    assert cmb_likelihoods(Posterior(tanh_run(tau="planck18"))) == ["eor_tau"]
    assert not cmb_likelihoods(Posterior(tanh_run()))
    assert not prior_on_tau(Posterior(tanh_run()))
    with_prior = depth_run(eor_qhii={}, eor_prior={"gaussian": {"tau_reio": [0.05, 0.01]}})
    assert prior_on_tau(Posterior(with_prior)) == "eor_prior.gaussian"
