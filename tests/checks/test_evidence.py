import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import logsumexp

from eor_gp import InputError, Posterior
from eor_gp.checks.evidence import Evidences, check_evidence
from eor_gp.checks.integration import Evidence, evidence
from eor_gp.checks.uv_prior import uv_prior
from eor_gp.inference.fit import fit
from eor_gp.inference.priors import RunPrior
from eor_gp.inference.reconstruction import model_run

from support.finished import QUICK, depth_run, integrated, tanh_run
from support.gp_evidence import gp_evidence, gp_run, symmetric_uv


@pytest.mark.slow
def test_gp_evidence_matches_its_closed_form(tmp_path):
    """28 dimensions, with the amplitude's funnel, and a cut that removes half of the slopes' prior."""
    run = gp_run(symmetric_uv(tmp_path), uv_z1=9.0, gp_log10_length=0.5)
    result = fit(Posterior(run.with_parameter("uv_b", default=0.25, upper=0.3, step=0.05)))
    exact = gp_evidence(result.posterior, 13)
    found = evidence(result)
    assert found.ln_z == pytest.approx(exact, abs=0.1)
    assert found.bridge == pytest.approx(exact, abs=0.1)
    assert found.error < 0.05


@pytest.mark.slow
def test_gaussian_prior_is_normalised_within_its_bounds():
    prior = {"gaussian": {"tau_reio": [0.03, 0.02]}}
    found = evidence(integrated(depth_run(eor_tau={"dataset": "0.06+-0.005"}, eor_prior=prior)))

    def integral(power):
        return quad(
            lambda t: np.exp(-0.5 * ((t - 0.03) / 0.02) ** 2 - 0.5 * power * ((t - 0.06) / 0.005) ** 2),
            0.02,
            0.12,
        )[0]

    assert found.ln_z == pytest.approx(np.log(integral(1) / integral(0)), abs=0.03)


@pytest.mark.slow
def test_prior_on_a_derived_parameter_is_normalised():
    run = tanh_run(reionization_width=1.0).with_options("eor_prior", gaussian={"tau_reio": [0.06, 0.01]})
    grid = Posterior(run).evaluate(np.linspace(4, 20, 4001)[:, None])
    exact = logsumexp(grid["eor_qhii"] + grid["eor_prior"]) - logsumexp(grid["eor_prior"])
    assert evidence(integrated(run)).ln_z == pytest.approx(exact, abs=0.03)


@pytest.mark.slow
def test_evidence_given_uv_is_the_mean_likelihood_of_the_other_data():
    held = {"uv_a": 0.18, "uv_b": 0.68, "uv_z1": 9.2, "log10_rho_pivot": 26.1, "gp_log10_length": 0.5}
    run = model_run("nodes", {"eor_uv": {"dataset": "uv17_a"}, "eor_qhii": {"dataset": "qhii_paper"}}, held)
    result = fit(Posterior(run), QUICK)
    given = uv_prior(result)
    informed = [given.posterior.names[column] for column in given.informed]
    assert informed == [f"log10_rho_{node}" for node in (1, 2, 3, 4)]
    plain = result.posterior.evaluate(given.draw(60_000, np.random.default_rng(0)))["eor_qhii"]
    assert check_evidence(result).given_uv.ln_z == pytest.approx(logsumexp(plain) - np.log(60_000), abs=0.1)


def test_unbounded_flat_prior_is_refused():
    with pytest.raises(InputError, match=r"'z_reio'.*cannot be normalised"):
        RunPrior(Posterior(tanh_run().with_parameter("z_reio", upper=np.inf)))


def test_estimates_that_differ_are_flagged():
    doubtful = Evidence(ln_z=-3.0, error=0.02, bridge=-3.3, bridge_error=0.02)
    assert "DISAGREE" in Evidences(doubtful, doubtful, doubtful.consistent).remarks[-1]
