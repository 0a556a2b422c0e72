import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern, RationalQuadratic

from eor_gp import InputError, Theory
from eor_gp.datasets.uv.densities import load_uv
from eor_gp.reionization import gp
from eor_gp.reionization.ionization import Z_GRID, grid_interpolator

from support import plain_model

MEAN = {"log10_rho_pivot": 26.1, "uv_a": 0.15, "uv_b": 0.8, "uv_z1": 8.5}


DATA = (Z_GRID >= 2) & (Z_GRID <= 14)


@pytest.mark.parametrize("length", [1.0, 1.017, 1.35, 2.1, 3.0, 9.7])
def test_whitened_modes_have_the_rbf_covariance(length):
    modes = gp.RBF.process(np.eye(gp.RBF.modes), np.log10([length]))
    found, exact = modes.T @ modes, RBF(length)(Z_GRID[:, None])
    assert np.abs(found - exact)[DATA][:, DATA].max() < 0.006
    # Beyond the data wiggles are lost, but hardly any variance of the tail's mean level, which tau feels.
    tail = np.exp(-0.5 * ((Z_GRID - 18) / 2) ** 2)
    assert tail @ found @ tail == pytest.approx(tail @ exact @ tail, rel=0.025)


PEERS = {
    "matern52": lambda length: Matern(length, nu=2.5),
    "matern32": lambda length: Matern(length, nu=1.5),
    "rational_quadratic": lambda length: RationalQuadratic(length, alpha=1.0),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PEERS)
def test_each_kernel_has_modes_enough_for_scikit_learns_covariance_between_the_tabulated_lengths(name):
    chosen = gp.KERNELS[name]
    between = np.sqrt(gp.TABULATED_LENGTHS[1:] * gp.TABULATED_LENGTHS[:-1])
    for length in [1.0, *between]:
        modes = chosen.process(np.eye(chosen.modes), np.log10([length]))[:, DATA]
        assert np.abs(modes.T @ modes - PEERS[name](length)(Z_GRID[DATA, None])).max() < 0.01, length


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{}, {"reio_model": "sinks"}], ids=["implied", "named"])
def test_a_run_chooses_the_kernel_and_gets_its_coefficients(settings):
    rough = Theory({**settings, "reio_kernel": "matern32"}, ["gp_u1", "gp_u50"]).predict([[0, 0], [0, 1]])
    assert np.ptp(rough.sources.log10_rho, axis=0).max() > 1e-5
    with pytest.raises(InputError, match="Did you mean 'matern32'"):
        Theory({**settings, "reio_kernel": "matern_32"}, ["gp_u1"])


@pytest.mark.parametrize("length", [1.5, 3.0, 8.0])
def test_conditioning_the_modes_on_data_gives_scikit_learns_posterior(length):
    data, amplitude = load_uv("uv17_b"), 0.2
    residuals = data.value - plain_model.mean_curve(data.z, *MEAN.values())
    peer = GaussianProcessRegressor(
        ConstantKernel(amplitude**2) * RBF(length), alpha=data.err_hi**2, optimizer=None
    )
    mean, sd = peer.fit(data.z[:, None], residuals).predict(Z_GRID[DATA, None], return_std=True)

    modes = amplitude * gp.RBF.process(np.eye(gp.RBF.modes), np.log10([length]))
    design = modes @ grid_interpolator(data.z) / data.err_hi
    modes, covariance = modes[:, DATA], np.linalg.inv(np.eye(gp.RBF.modes) + design @ design.T)
    np.testing.assert_allclose(covariance @ design @ (residuals / data.err_hi) @ modes, mean, atol=1e-3)
    np.testing.assert_allclose(np.sqrt(np.sum(modes * (covariance @ modes), axis=0)), sd, atol=1e-3)


def test_nodes_follow_scikit_learns_conditional_mean():
    nodes = np.array([26.5, 26.0, 25.8, 24.5])
    values = {f"log10_rho_{index + 1}": value for index, value in enumerate(nodes)}
    curves = Theory(MEAN | values, ["gp_log10_length"]).predict(np.log10([[3.0], [1.5]])).sources.log10_rho
    for curve, length in zip(curves, (3.0, 1.5), strict=True):
        peer = GaussianProcessRegressor(RBF(length), optimizer=None)
        peer.fit(
            plain_model.NODES[:, None], nodes - plain_model.mean_curve(plain_model.NODES, *MEAN.values())
        )
        expected = plain_model.mean_curve(Z_GRID, *MEAN.values()) + peer.predict(Z_GRID[:, None])
        np.testing.assert_allclose(curve, expected, atol=1e-7)


def test_the_mean_is_equation_15():
    prediction = Theory({"reio_model": "gp", **MEAN}).predict()
    amplitude, x = 10 ** prediction.derived("log10_rho_z1")[0], Z_GRID - MEAN["uv_z1"]
    expected = 2 * amplitude / (10 ** (MEAN["uv_a"] * x) + 10 ** (MEAN["uv_b"] * x))
    np.testing.assert_allclose(10 ** prediction.sources.log10_rho[0], expected, rtol=1e-10)
