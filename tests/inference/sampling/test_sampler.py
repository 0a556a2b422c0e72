import numpy as np
import pytest
from emcee.autocorr import integrated_time
from scipy import stats

from eor_gp import InputError, Posterior
from eor_gp.inference.fit import fit
from eor_gp.inference.reconstruction import uv_curve_run
from eor_gp.inference.sampling import sampler
from eor_gp.inference.sampling.box import Box
from eor_gp.inference.sampling.conditioning import Conditioned
from eor_gp.inference.sampling.convergence import autocorrelation_times, halves_agree
from eor_gp.inference.sampling.optimize import maximize
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.inference.sampling.target import Target
from eor_gp.reionization.ionization import grid_interpolator


def box(start, step, lower=-np.inf, upper=np.inf):
    return Box(*(np.array(side, float) for side in np.broadcast_arrays(start, step, lower, upper)))


def sample(density, limits, *, checkpoint=None, enough=None, approximate=False, **settings):
    target = Target(density, limits, on_surrogate=approximate)
    return sampler.sample(target, Sampling(**settings), checkpoint=checkpoint, enough=enough)


def flat(chain):
    return chain.points.reshape(-1, chain.points.shape[2])


def banana(x):
    return -0.5 * x[:, 0] ** 2 - 0.5 * ((x[:, 1] - x[:, 0] ** 2) / 0.3) ** 2


def test_a_narrow_correlated_gaussian_far_from_the_start():
    root = np.random.default_rng(0).normal(size=(8, 8)) * np.geomspace(1e-9, 1, 8)[:, None]
    mean, sd = 30 * np.linalg.norm(root, axis=1), np.linalg.norm(root, axis=1)
    chain = sample(
        lambda x: -0.5 * np.sum(np.linalg.solve(root, (x - mean).T) ** 2, axis=0), box(0 * sd, 3 * sd), seed=1
    )
    assert chain.converged
    np.testing.assert_allclose((flat(chain).mean(axis=0) - mean) / sd, 0, atol=0.08)
    np.testing.assert_allclose(np.cov((flat(chain) / sd).T), root @ root.T / np.outer(sd, sd), atol=0.1)


def test_a_banana():
    x, y = flat(sample(banana, box([0, 0], 1), seed=2, ess=6000)).T
    assert stats.kstest(x, "norm").statistic < 0.02
    assert np.mean(np.abs(x) > 2.5) == pytest.approx(2 * stats.norm.sf(2.5), rel=0.35)
    assert stats.kstest((y - x**2) / 0.3, "norm").statistic < 0.02


def test_bounds_a_wall_and_two_modes():
    def density(x):
        modes = np.logaddexp(np.log(3) - 50 * (x[:, 2] - 1) ** 2, -50 * (x[:, 2] + 1) ** 2)
        return np.where(x[:, 1] > 0, -x[:, 1] + modes, -np.inf)

    uniform, exponential, modes = flat(
        sample(density, box([1, 1, 0], 1, [1, 0, -5], [10, np.inf, 5]), seed=3)
    ).T
    assert stats.kstest(uniform, "uniform", (1, 9)).statistic < 0.03
    assert stats.kstest(exponential, "expon").statistic < 0.03
    assert np.mean(modes > 0) == pytest.approx(0.75, abs=0.03)


def test_a_short_chain_and_an_improper_posterior_are_not_blessed():
    assert not sample(banana, box([0, 0], 1), seed=0, max_steps=10).converged
    assert not sample(lambda x: -0.5 * x[:, 0] ** 2, box([0, 0], 1), seed=0, max_steps=600).converged


def test_sampling_goes_on_until_the_last_test_is_passed():
    verdicts = [True, False]
    chain = sample(lambda x: -0.5 * x[:, 0] ** 2, box([0], 1), seed=0, enough=lambda _: verdicts.pop())
    assert chain.converged and not verdicts


def test_an_interrupted_run_resumes_to_the_same_chain(tmp_path, monkeypatch):
    monkeypatch.setattr(sampler, "_SAVE_INTERVAL", 0.0)
    calls = []

    def counted(x):
        calls.append(1)
        if len(calls) == stop:
            raise KeyboardInterrupt
        return banana(x)

    stop = 0
    whole = sample(counted, box([0, 0], 1), seed=4)
    needed, stop = len(calls), len(calls) + len(calls) * 3 // 4
    with pytest.raises(KeyboardInterrupt):
        sample(counted, box([0, 0], 1), seed=4, checkpoint=tmp_path / "c.npz")
    resumed = sample(counted, box([0, 0], 1), seed=4, checkpoint=tmp_path / "c.npz")
    np.testing.assert_array_equal(resumed.points, whole.points)
    assert len(calls) - stop < needed / 2
    assert not np.array_equal(sample(banana, box([0, 0], 1), seed=5).points[-1], whole.points[-1])


def test_a_start_with_no_possible_point_is_refused():
    with pytest.raises(InputError, match="starting values"):
        sample(lambda x: np.full(len(x), -np.inf), box([0], 1), seed=0)


def test_autocorrelation_of_a_known_process_a_stuck_walker_and_a_drift():
    chain = np.random.default_rng(0).normal(size=(600, 100, 3))
    for step in range(1, len(chain)):
        chain[step] = 0.8 * chain[step - 1] + 0.6 * chain[step]
    chain[:, 0, 1], chain[..., 2] = 8.0, 1.0
    plain, stuck, constant = autocorrelation_times(chain)
    assert plain == pytest.approx(1.8 / 0.2, rel=0.1) and stuck > 100 and constant == 1
    joined = chain.transpose(1, 0, 2).reshape(-1, 1, 3)[..., :2]
    assert [plain, stuck] == pytest.approx(integrated_time(joined, tol=0))
    assert halves_agree(chain[..., :1], np.array([plain]))
    assert not halves_agree(chain[..., :1] + np.linspace(0, 0.5, 600)[:, None, None], np.array([plain]))


def test_the_best_fit_is_found_inside_and_on_a_bound():
    limits = box([0.5, 2], 0.3, [0, 1], [1, 10])
    samples = limits.draw(500, np.random.default_rng(0))
    best = maximize(lambda x: -50 * (x[:, 0] - 0.3) ** 2 - x[:, 1], limits, samples, samples[0])
    np.testing.assert_allclose(best, [0.3, 1], atol=2e-3)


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
        found = result.samples[name]
        assert found.mean() == pytest.approx(np.average(grid, weights=evidence), abs=0.06 * found.std())
    means, variances = np.squeeze(at_12).T
    tail = result.posterior.predict(result.points)[0].sources.log10_rho @ grid_interpolator(12.0)
    variance = np.average(variances + means**2, weights=evidence) - np.average(means, weights=evidence) ** 2
    assert tail.std() == pytest.approx(np.sqrt(variance), rel=0.08)


def test_the_change_of_variables_has_the_jacobian_that_it_claims():
    target = Conditioned(Posterior(uv_curve_run({"dataset": "uv17_b"})))
    point = target.box.draw(1, np.random.default_rng(0))
    moved, jacobian = target.points(point + np.vstack([np.zeros(point.size), 1e-7 * np.eye(point.size)]))
    assert jacobian[0] < -0.1
    assert np.linalg.slogdet((moved[1:] - moved[0]) / 1e-7)[1] == pytest.approx(jacobian[0], abs=1e-4)
    np.testing.assert_allclose(target.variables(moved[:1]), point, atol=1e-9)


def test_a_checkpoint_of_another_posterior_is_not_continued(tmp_path):
    options = {"seed": 0, "max_steps": 10, "checkpoint": tmp_path / "c.npz"}
    first = sample(banana, box([0, 0], 1), **options)
    with pytest.raises(InputError, match=r"c\.npz was sampled with other data"):
        sample(lambda x: banana(x) + 0.3 * x[:, 0], box([0, 0], 1), **options)
    np.testing.assert_array_equal(sample(banana, box([0, 0], 1), **options).points, first.points)
    tilted = sample(lambda x: banana(x) + 0.5 * x[:, 0], box([0, 0], 1), approximate=True, **options)
    assert tilted.points[-20:, :, 0].mean() == pytest.approx(0.5, abs=0.15)
