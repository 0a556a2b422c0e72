import numpy as np
import pytest
from scipy import stats

from eor_gp.checks.tau import TauSamples
from eor_gp.checks.tau_likelihood import TauLikelihood

from support.finished import LEVELS


def formula(values):
    likelihood = TauLikelihood.fit(TauSamples(values, np.ones(len(values)), len(values)))
    return np.vectorize(eval(f"lambda tau: {likelihood.expression()}", {"np": np}))


@pytest.mark.parametrize(
    "known",
    [
        stats.norm(0.05, 0.002),
        stats.lognorm(0.6, 0.05, 0.003),
        stats.skewnorm(-3, 0.06, 0.004),
        stats.t(4, 0.05, 0.001),
    ],
)
def test_formula_follows_skew_and_tails(known):
    tau = known.ppf([0.01, 0.05, 0.16, 0.5, 0.84, 0.95, 0.99])
    assert np.ptp(formula(known.ppf(LEVELS))(tau) - known.logpdf(tau)) < 0.25


def test_formula_follows_two_peaks():
    peaks = stats.norm(0.05, 0.002), stats.norm(0.065, 0.003)
    tau = np.array([0.048, 0.05, 0.053, 0.06, 0.065, 0.069])
    found = formula(np.concatenate([peak.ppf(LEVELS) for peak in peaks]))(tau)
    assert np.ptp(found - np.log(sum(peak.pdf(tau) for peak in peaks))) < 0.25
