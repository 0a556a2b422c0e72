import numpy as np
import pytest

from eor_gp import Parameter, Posterior, Run
from eor_gp.inference.fit import fit, statistics
from eor_gp.inference.reconstruction import uv_curve_run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.reionization.ionization import grid_interpolator

from support.finished import depth_run, fractions, tanh_run

pytestmark = pytest.mark.slow


def test_statistics_of_a_weighted_grid_are_the_normal_distributions():
    grid = np.linspace(-8, 8, 100_001)
    expected = {"mean": 0, "sd": 1, "median": 0, "lo68": -1, "hi68": 1, "lo95": -1.96, "hi95": 1.96}
    expected |= {"lower95": -1.645, "upper95": 1.645}
    assert statistics(grid, np.exp(-0.5 * grid**2)) == pytest.approx(expected, abs=1e-3)


def test_the_kept_values_are_those_of_the_points():
    result = fit(Posterior(tanh_run()))
    again = result.posterior.evaluate(result.points[:50], result.posterior.run.derived)
    for name, values in again.items():
        np.testing.assert_allclose({**result.samples, **result.loglikes}[name][:50], values, rtol=1e-12)


def test_an_unconverged_summary_names_the_parameter_and_the_cause():
    posterior = Posterior(depth_run(eor_tau={"dataset": "0.06+-0.01"}))
    summary = fit(posterior, Sampling(ess=1e6, max_steps=1)).summary()
    assert not summary["converged"]
    assert summary["diagnosis"][0]["cause"] == "too_few_samples"
    assert summary["diagnosis"][0]["parameter"] in ("tau_reio", "ln posterior")


def test_a_start_in_one_of_two_modes_gives_both_their_weights(tmp_path):
    table = fractions(tmp_path / "q.csv", [(6, 0.5, 0.05, "a"), (10, 0.5, 0.05, "b")])
    parameters = {
        "z_reio": Parameter(6.5, lower=4, upper=20, step=0.3),
        "reionization_width": Parameter(0.3),
    }
    settings = {"reio_model": "tanh", "reio_weighting": "equal"}
    posterior = Posterior(Run(parameters, settings, {"eor_qhii": {"dataset": str(table)}}))
    grid = np.linspace(4, 20, 1601)
    ln_posterior = posterior(grid[:, None])
    assert posterior([8.0])[0] < ln_posterior.max() - 30
    result = fit(posterior)
    found = np.average(result.samples["z_reio"] > 8, weights=result.weights)
    assert found == pytest.approx(np.average(grid > 8, weights=np.exp(ln_posterior)), abs=0.03)


def test_the_gp_posterior_is_that_of_its_marginal_likelihood(tmp_path):
    """With symmetric errors the coefficients integrate out, and george gives the posterior of the rest."""
    import george

    from support import plain_model

    z, values = np.array([4, 5, 6, 7, 8, 9, 10.0]), np.array([26.5, 26.2, 26.15, 25.8, 25.75, 25.2, 25.0])
    np.savetxt(tmp_path / "uv.txt", np.column_stack([z, values, 0.05 + 0 * z]), header="z log10_rho err")
    run = uv_curve_run({"dataset": str(tmp_path / "uv.txt")})
    for name, value in {"uv_a": 0.15, "uv_b": 0.6, "uv_z1": 9.0}.items():
        run = run.with_parameter(name, default=value, step=0)
    result = fit(Posterior(run), Sampling(ess=4000))

    residuals = values - plain_model.mean_curve(z, 26, 0.15, 0.6, 9.0)
    edges = np.linspace(0, 1, 21), np.linspace(-2, np.log10(0.5), 31)
    length, amplitude = (
        axis.ravel() for axis in np.meshgrid(*((edge[1:] + edge[:-1]) / 2 for edge in edges))
    )
    evidence, at_12 = [], []
    for log_l, log_a in zip(length, amplitude, strict=True):
        gp = george.GP(100**log_a * george.kernels.ExpSquaredKernel(100**log_l) + 100.0)  # any constant
        gp.compute(z, 0.05)
        evidence.append(np.exp(gp.log_likelihood(residuals)))
        at_12.append(gp.predict(residuals, [12.0], return_var=True))
    for name, grid in {"gp_log10_length": length, "gp_log10_amplitude": amplitude}.items():
        found = statistics(result.samples[name], result.weights)
        assert found["mean"] == pytest.approx(np.average(grid, weights=evidence), abs=0.06 * found["sd"])
    means, variances = np.squeeze(at_12).T
    tail = result.posterior.predict(result.draws(4000))[0].sources.log10_rho @ grid_interpolator(12.0)
    variance = np.average(variances + means**2, weights=evidence) - np.average(means, weights=evidence) ** 2
    assert tail.std() == pytest.approx(np.sqrt(variance), rel=0.08)
