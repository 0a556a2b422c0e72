import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from eor_gp.likelihoods.qhii import IonizedFraction

from support.forecasts import chi2, constant_Q

VALUES = np.array([0.3, 0.5, 0.45, 0.7, 0.6, 0.4])
ERRORS = np.array([0.1, 0.05, 0.2, 0.1, 0.15, 0.1])
GROUPS = np.array(["a", "b", "a", "", "b", "a"])
OFFSETS = np.array([0.1, 0.2, 0.05, 0, 0.2, 0.1])
TABLE = {"z": [7] * 6, "Q": VALUES, "err": ERRORS, "modelling": GROUPS, "modelling_offset": OFFSETS}
COVARIANCE = np.diag(ERRORS**2) + np.outer(OFFSETS, OFFSETS) * np.equal.outer(GROUPS, GROUPS)


def test_equal_errors_give_a_multivariate_gaussian():
    gaussian = multivariate_normal(VALUES, COVARIANCE)
    expected = 2 * (gaussian.logpdf(VALUES) - gaussian.logpdf(np.full(6, 0.62)))
    assert chi2(IonizedFraction(dataset=TABLE), constant_Q(0.62)) == pytest.approx(expected)


def test_unequal_errors_give_nearly_the_posterior_of_an_integral_over_the_offset():
    cells = ["0.41+0.15-0.11", "0.51+-0.11", "0.67+0.27-0.18", "0.6+0.08-0.1"]
    table = {"z": [7] * 4, "Q": cells, "modelling": ["a"] * 4, "modelling_offset": [0.1] * 4}
    plain = IonizedFraction(dataset=table, plain=True)

    offsets = np.linspace(-0.5, 0.5, 201)

    def integrand(Q):
        pulls = plain.pulls((Q + offsets)[:, None])
        return norm.pdf(offsets, scale=0.1) * np.exp(-np.sum(pulls**2, axis=1) / 2)

    grid = np.linspace(0.05, 0.99, 25)
    exact = [integrand(Q).sum() for Q in grid]
    shared = IonizedFraction(dataset=table)
    found = [np.exp(-chi2(shared, constant_Q(Q)) / 2) for Q in grid]
    sd = np.sqrt(np.cov(grid, aweights=exact))
    assert np.average(grid, weights=found) == pytest.approx(np.average(grid, weights=exact), abs=0.01 * sd)
    assert np.sqrt(np.cov(grid, aweights=found)) == pytest.approx(sd, rel=0.01)


def test_a_limit_moves_with_the_offset_that_the_other_rows_measure():
    table = {
        "z": [7, 7],
        "Q": [">0.5-0.03", "0.6+-1e-6"],
        "modelling": ["a"] * 2,
        "modelling_offset": [0.1] * 2,
    }
    assert IonizedFraction(dataset=table).pulls(np.array([[0.4, 0.4]]))[0, 0] == 0
    assert IonizedFraction(dataset=table).pulls(np.array([[0.4, 0.56]]))[0, 0] == pytest.approx(-2)


def test_scatter_has_the_covariance_of_errors_and_offsets():
    draws = IonizedFraction(dataset=TABLE).scatter(40_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(draws.T), COVARIANCE, atol=1.5e-3)


def test_pulls_of_repeated_measurements_have_the_stated_correlation_and_unit_variance():
    likelihood = IonizedFraction(dataset=TABLE)
    models = multivariate_normal(VALUES, COVARIANCE).rvs(40_000, random_state=0)
    np.testing.assert_allclose(np.cov(likelihood.pulls(models).T), likelihood.pull_correlation, atol=0.025)
