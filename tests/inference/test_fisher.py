import numpy as np
import pytest

import eor_gp
from eor_gp import InputError, Posterior
from eor_gp.inference.fisher import fisher_forecast, mocked_posterior
from eor_gp.inference.run import Parameter, Run


def test_errors_are_those_of_the_textbook_sum_over_derivatives(tmp_path):
    parameters = (
        Parameter("omega_cdm", 0.12, step=0.002),
        Parameter("z_reio", 7.7, step=0.03),
        Parameter("beta0_HI", 1.0, step=0.02, role="nuisance"),
        Parameter("tau_reio", role="derived"),
    )
    run = Run(parameters, {}, {"eor_ska": {"signal": "linear"}, "eor_lya": {}, "eor_prior": {}})
    result = eor_gp.fisher(run, tmp_path)

    posterior, steps = Posterior(run), np.array([1e-3, 1e-3, 1e-3])
    ska, lya = (posterior.likelihoods[name] for name in ("eor_ska", "eor_lya"))
    sides = [posterior.predict(posterior.box.start + sign * np.diag(steps)) for sign in (1, -1)]
    rows = [
        np.column_stack(
            [(ska.power(*side) / ska.sigma).reshape(3, -1), lya.model(side[0]), side[0].history.tau_reio]
        )
        for side in sides
    ]
    cells, forest, tau = np.split((rows[0] - rows[1]) / (2 * steps[:, None]), [-3, -1], axis=1)
    errors = np.outer([0.032, 0.019], [0.032, 0.019]) * [[1, -0.1738], [-0.1738, 1]]
    covariance = np.linalg.inv(
        cells @ cells.T + forest @ np.linalg.solve(errors, forest.T) + np.diag([0, 0, 1600])
    )
    expected = np.sqrt([*np.diag(covariance), (tau.T @ covariance @ tau).item()])
    assert [each["sd"] for each in result["parameters"].values()] == pytest.approx(expected, rel=0.02)
    assert np.loadtxt(tmp_path / "fisher.covmat") == pytest.approx(covariance, rel=0.06)
    assert (tmp_path / "ska_power.png").stat().st_size > 10_000


@pytest.mark.parametrize("step", [1e-6, 0.007, 1.0])
def test_result_does_not_depend_on_the_steps_and_flat_priors_count(step):
    parameters = (
        Parameter("tau_reio", 0.06, step=step),
        Parameter("reionization_width", 1.0, 0.4, 1.6, step),
    )
    sd = fisher_forecast(Run(parameters, {}, {"eor_tau": {}})).sd
    assert [*sd.values()] == pytest.approx([0.007, 1.2 / np.sqrt(12)], rel=1e-3)


def test_parameter_that_nothing_constrains_is_named():
    parameters = (Parameter("tau_reio", 0.06, step=0.01), Parameter("n_s", 0.96, step=0.01))
    with pytest.raises(InputError, match="Nothing constrains 'n_s'"):
        fisher_forecast(Run(parameters, {}, {"eor_tau": {}}))


def test_the_z7_forecast_follows_its_starting_values():
    moved = eor_gp.read_param("z7").starting_at({"zeta": 11.0, "h": 0.72})
    posterior = mocked_posterior(moved)
    assert posterior(posterior.box.start)[0] == pytest.approx(0, abs=1e-9)
