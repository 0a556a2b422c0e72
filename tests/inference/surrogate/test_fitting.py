"""Whole fits on the surrogate, against exact CLASS."""

from dataclasses import replace

import numpy as np
import pytest

from eor_gp import Parameter, Posterior, Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.inference.surrogate import fitting
from eor_gp.inference.surrogate.fitting import fit_posterior
from eor_gp.inference.surrogate.stored import on_stored_surrogate
from eor_gp.inference.surrogate.training import stepped_surrogate

from support.surrogates import ANGLE, horizon_run

pytestmark = pytest.mark.slow


def test_it_follows_a_curved_degeneracy_from_a_poor_start():
    summary = fit_posterior(Posterior(ANGLE), Sampling(ess=100), checks=9).summary()
    assert summary["converged"]
    assert 0 < summary["surrogate"]["delta_chi2_sd"] < 0.2
    angle = summary["parameters"]["100*theta_s"]
    assert (angle["mean"], angle["sd"]) == pytest.approx((1.0418, 0.0003), abs=3e-5)
    assert summary["parameters"]["H0"]["sd"] > 5


def test_a_fit_refines_its_surrogate_stores_it_and_reweights_with_exact_class(tmp_path):
    exact = Posterior(horizon_run(sd=6.0, step=0.02))
    result = fit_posterior(exact, Sampling(ess=10), folder=tmp_path, exact=True, checks=9)
    report = result.notes["surrogate"]
    assert result.converged
    assert report["refinements"] > 0
    assert 0 < report["delta_chi2_sd"] < 0.2
    assert report["checked"] == len(result.weights) == 11

    points = result.points[:3]
    found = exact.evaluate(points, ("rs_d",))
    assert result.samples["rs_d"][:3] == pytest.approx(found["rs_d"], rel=1e-9)
    stored = on_stored_surrogate(exact, tmp_path, points)
    ratios = np.exp(found["eor_prior"] - stored(points))
    assert result.weights[:3] / result.weights[0] == pytest.approx(ratios / ratios[0], rel=1e-9)
    assert np.ptp(ratios) > 0


def test_a_surrogate_that_stays_too_coarse_fails_the_run_and_says_so(monkeypatch):
    monkeypatch.setattr(fitting, "MAX_REFINEMENTS", 0)
    summary = fit_posterior(Posterior(horizon_run(sd=6.0, step=0.02)), Sampling(ess=50), checks=9).summary()
    assert not summary["converged"]
    assert "still too far from exact CLASS" in summary["diagnosis"][0]["message"]


@pytest.fixture
def untrained(monkeypatch):
    """A posterior whose surrogate holds over a third of a standard deviation, and misses its first pilot."""
    trainings = iter([lambda posterior, parallel: posterior, fitting.on_trained_surrogate])
    monkeypatch.setattr(fitting, "on_trained_surrogate", lambda *arguments: next(trainings)(*arguments))
    posterior = Posterior(horizon_run(sd=0.3, step=1e-4))
    return posterior.with_solver(stepped_surrogate(posterior, posterior.box.start))


def test_a_posterior_that_the_region_cuts_off_is_sampled_again_in_a_wider_one(untrained):
    summary = fit_posterior(untrained, Sampling(ess=500), checks=6).summary()
    horizon = summary["parameters"]["rs_d"]
    assert summary["converged"]
    assert (horizon["mean"], horizon["sd"]) == pytest.approx((147, 0.3), abs=0.03)


def test_a_posterior_that_stays_cut_off_fails_the_run_and_says_so(untrained, monkeypatch):
    monkeypatch.setattr(fitting, "_MAX_CHAINS", 1)
    summary = fit_posterior(untrained, Sampling(max_steps=1), checks=3).summary()
    assert "reaches the edge of the region" in summary["diagnosis"][0]["message"]


def test_a_mode_at_a_history_far_from_the_start_is_found(tmp_path):
    """Half ionized at both z = 6 and z = 10. The prior on rs_d only puts the surrogate in the loop."""
    (tmp_path / "q.csv").write_text("z,Q,err\n6,0.5,0.05\n10,0.5,0.05\n")
    run = Run(
        {"z_reio": Parameter(6.0, lower=4, upper=20, step=0.05)},
        {"reio_model": "tanh", "reio_weighting": "equal", "reionization_width": 0.3},
        {"eor_qhii": {"dataset": str(tmp_path / "q.csv")}, "eor_prior": {"gaussian": {"rs_d": [147.0, 1.0]}}},
    )
    posterior = Posterior(run)
    result = fit_posterior(posterior, Sampling(ess=1000), checks=3)
    without_class = Posterior(replace(run, likelihoods={"eor_qhii": run.likelihoods["eor_qhii"]}))
    z = np.linspace(4, 20, 4001)
    density = np.exp(without_class(z[:, None]))
    assert result.converged
    assert np.average(result.samples["z_reio"] > 8, weights=result.weights) == pytest.approx(
        np.average(z > 8, weights=density), abs=0.06
    )
