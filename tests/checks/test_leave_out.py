import pytest

from eor_gp import Posterior
from eor_gp.checks.leave_out import run_without, without_likelihood
from eor_gp.checks.residuals import Row
from eor_gp.checks.tau import TauSamples

from support.finished import depth_run, integrated, paper_fit, tanh_run


def test_rows_are_counted_past_those_already_dropped():
    posterior = Posterior(tanh_run(tau="planck18").with_options("eor_qhii", drop=[0, 2]))
    assert run_without(posterior, Row("eor_qhii", 1, "")).likelihoods["eor_qhii"]["drop"] == [0, 2, 3]
    assert list(run_without(posterior, Row("eor_tau", 0, "")).likelihoods) == ["eor_qhii"]


def test_a_weak_likelihood_is_taken_out_by_weights():
    exact = TauSamples.of(integrated(tanh_run())).statistics
    found = without_likelihood(paper_fit(), "eor_tau").statistics
    assert found["median"] == pytest.approx(exact["median"], abs=0.05 * exact["sd"])


def test_the_likelihood_that_decides_the_fit_is_not():
    assert without_likelihood(integrated(depth_run(eor_tau={"dataset": "0.06+-0.002"})), "eor_tau") is None
