import numpy as np
import pytest

from eor_gp import Posterior
from eor_gp.checks.reweighting import reweighted_fit
from eor_gp.checks.tau import TauSamples

from support.finished import QUICK, depth_run, integrated, paper_fit, tanh_run


def measured(tau):
    return depth_run(eor_tau={"dataset": tau})


@pytest.mark.slow
def test_a_fit_moves_to_a_posterior_that_its_own_samples_do_not_reach():
    moved = reweighted_fit(integrated(measured("0.05+-0.002")), Posterior(measured("0.065+-0.006")), QUICK)
    found = TauSamples.of(moved).statistics
    assert [found["lo95"], found["median"], found["hi95"]] == pytest.approx(
        [0.0532, 0.065, 0.0768], abs=0.001
    )
    assert moved.ln_integral.value == pytest.approx(np.log(np.sqrt(2 * np.pi) * 0.006), abs=0.05)


@pytest.mark.slow
def test_rounds_that_are_still_moving_are_not_accepted(monkeypatch):
    monkeypatch.setattr("eor_gp.checks.reweighting._MAX_ROUNDS", 2)
    assert (
        reweighted_fit(integrated(measured("0.03+-0.0002")), Posterior(measured("0.1+-0.001")), QUICK) is None
    )


def test_a_posterior_with_a_new_parameter_is_left_to_the_sampler():
    assert reweighted_fit(integrated(tanh_run(reionization_width=1.0)), paper_fit().posterior, QUICK) is None
