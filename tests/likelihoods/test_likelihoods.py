"""eor_uv, eor_qhii, eor_tau, eor_saras and eor_prior."""

import numpy as np
import pytest
from scipy.stats import chi2

import eor_gp
from eor_gp import InputError, Posterior, Theory
from eor_gp.base.parameters import Parameter
from eor_gp.inference.fit import fit
from eor_gp.inference.reconstruction import model_run
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.likelihoods.qhii import IonizedFraction
from eor_gp.likelihoods.saras import GlobalSignal
from eor_gp.reionization.emulator_tables import load_volume_weighting

from support import plain_model

HELD = {"log10_rho_pivot": 26.1, "uv_a": 0.18, "uv_b": 0.68, "uv_z1": 9.2, "gp_log10_length": 0.5}
PAPER = {"eor_uv": {}, "eor_qhii": {}, "eor_tau": {}}


def constant(Q):
    return Theory({"reio_table_z": [0, 20, 21], "reio_table_Q": [Q, Q, 0]}).predict()


def test_the_posterior_is_that_of_the_model_written_plainly():
    posterior = Posterior(model_run("nodes", PAPER, HELD))
    points = posterior.box.draw(10, np.random.default_rng(0))
    data = [likelihood.data for likelihood in posterior.likelihoods.values()]
    plain = [plain_model.log_posterior(point, [*HELD.values()][:4], 10**0.5, data) for point in points]
    np.testing.assert_allclose(posterior(points), plain, rtol=2e-3)


@pytest.mark.parametrize(
    ("row", "costs"),
    [
        ("0.5,0.1,0.2,measurement", {0.3: 4, 0.5: 0, 0.9: 4}),
        ("0.6,0.1,,lower_limit", {0.4: 4, 0.6: 0, 1.0: 0}),
        ("0.3,,0.1,upper_limit", {0.0: 0, 0.3: 0, 0.6: 9}),
        ("0.25,,,upper_limit", {0.0: 0, 0.25: chi2.ppf(0.68, 1)}),
    ],
)
def test_each_side_has_its_error_and_a_limit_is_a_limit(tmp_path, row, costs):
    (tmp_path / "q.csv").write_text(f"z,Q,err_lo,err_hi,kind\n7,{row}\n")
    likelihood = IonizedFraction(dataset=str(tmp_path / "q.csv"))
    found = {Q: -2 * likelihood.loglike(constant(Q), {})[0] for Q in costs}
    assert found == pytest.approx(costs, abs=0.02)


def test_data_see_the_volume_and_tau_sees_the_mass():
    z = np.linspace(5, 12, 30)
    equal, converted = (
        Theory({"reio_model": "gp", "reio_weighting": how}).predict() for how in ("equal", "simulated")
    )
    assert equal.history.tau_reio == converted.history.tau_reio
    np.testing.assert_array_equal(equal.volume_Q(z), equal.history.Q(z))
    np.testing.assert_allclose(
        converted.volume_Q(z), load_volume_weighting(9.0, 2.0)(equal.history.Q(z)), atol=1e-4
    )
    grid = (
        Theory({"reio_model": "gp"}, ["log10_Mmin", "log2_cell"])
        .predict([[8.3, 0], [10, 2], [11, 1]])
        .volume_Q(z)
    )
    for row, (mass, cell) in enumerate([(8.3, 1.0), (10.0, 4.0)]):
        np.testing.assert_allclose(
            grid[row], load_volume_weighting(mass, cell)(equal.history.Q(z)[0]), atol=5e-4
        )
    assert np.isnan(grid[2]).all()


def test_the_prior_is_gaussian_ordered_and_takes_the_users_own():
    run = model_run("gp", {}, {}).with_options(
        "eor_prior", gaussian={"C_HII": [3, 2], "tau_reio": [0.05, 0.01]}
    )
    posterior = Posterior(run)
    point = dict(zip(posterior.names, posterior.box.start, strict=True)) | {"gp_u2": 3.0, "C_HII": 7.0}
    found = posterior.evaluate([[*point.values()], [*(point | {"uv_b": 0.1}).values()]], ("tau_reio",))
    assert found["eor_prior"][0] == pytest.approx(
        -0.5 * (9 + 4 + ((found["tau_reio"][0] - 0.05) / 0.01) ** 2)
    )
    assert found["eor_prior"][1] == -np.inf


def test_saras_has_the_radiometer_noise_and_the_signal_of_neutral_gas():
    saras = GlobalSignal()
    assert np.interp(150, saras.nu, saras.sigma) == pytest.approx(
        289.2e3 / np.sqrt(122e3 * 63 * 3600), rel=1e-3
    )
    at_z9 = np.interp(142.04, saras.nu, saras.signal(constant(0.25))[0])
    assert at_z9 == pytest.approx(0.75 * 27 * np.sqrt(0.15 / 0.14247) * 0.02237 / 0.023, rel=1e-4)
    assert GlobalSignal(band="saras").nu[[0, -1]] == pytest.approx([87.5, 175], abs=0.1)
    assert len(GlobalSignal(band=[100, 150], channel_MHz=0.5).nu) == 100


def test_the_foreground_is_marginalised_as_by_least_squares():
    saras, truth, other = GlobalSignal(), Theory({"z_reio": 7.5}).predict(), Theory({"z_reio": 8.0}).predict()
    saras = saras.mocked(truth, {}, np.random.default_rng(0))
    x = np.log(saras.nu / 150)
    shapes = np.vander(x, 5) * (np.exp(-2.6 * x) / saras.sigma)[:, None]
    for prediction in (truth, other):
        misfit = np.linalg.lstsq(shapes, (saras.temperature - saras.signal(prediction)[0]) / saras.sigma)[1][
            0
        ]
        assert -2 * saras.loglike(prediction, {})[0] == pytest.approx(misfit, rel=1e-6)
    before = saras.loglike(truth, {})[0]
    assert chi2.sf(-2 * before, len(x) - 5) == pytest.approx(0.5, abs=0.49)
    saras.temperature = saras.temperature + 1e5 * np.exp(-2.5 * x - 0.02 * x**2)
    assert saras.loglike(truth, {})[0] == pytest.approx(before, abs=0.1)


@pytest.mark.parametrize("terms", [0, 5])
@pytest.mark.parametrize("band", ["saras", "saras2"])
def test_a_saras_mock_returns_what_was_injected(band, terms):
    injected = {"log10_fesc_xi": 25.12, "C_HII": 5.5, "log10_rho_3": 25.65}
    options = {"band": band, "foreground_terms": terms, "fiducial": injected | {"log10_rho_4": 24.7}}
    result = fit(Posterior(model_run("nodes", PAPER | {"eor_saras": options}, HELD)), Sampling(ess=1000))
    assert result.converged
    for name, value in injected.items():
        assert result.samples[name].mean() == pytest.approx(value, abs=result.samples[name].std())


@pytest.mark.parametrize("noise", [False, True])
def test_written_mocks_are_fitted_as_the_mocks_were(tmp_path, noise):
    mocked = {name: {"mock": True} for name in PAPER} | {"eor_saras": {}}
    run = model_run("nodes", mocked, HELD)
    files = eor_gp.mock(run, tmp_path / "a", noise=noise, seed=3)
    assert files.keys() == mocked.keys()
    again = Posterior(eor_gp.read_param(tmp_path / "a/mock.param"))
    assert not again.mocks
    points = np.vstack([again.box.start, again.box.draw(3, np.random.default_rng(0))])
    if noise:
        assert chi2.sf(-2 * again.evaluate(points)["eor_saras"][0], 732) == pytest.approx(0.5, abs=0.49)
        same = eor_gp.mock(run, tmp_path / "b", noise=True, seed=3)
        assert all(files[name].read_text() == same[name].read_text() for name in files)
    else:
        np.testing.assert_allclose(again(points), Posterior(run)(points), rtol=1e-6, atol=1e-6)
        assert again(points)[0] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"band": "SARAS 2"}, "Did you mean 'saras2'"),
        ({"band": [200, 110]}, "lowest, highest"),
        ({"band": [1e8, 2e8]}, "channels"),
        ({"band": [10, 40]}, "between 45.8"),
        ({"hours": 0}, "positive"),
        ({"foreground_terms": 2.5}, "whole number"),
        ({"fiducial": {"z_re": 7}}, "Did you mean 'z_reio'"),
        ({"fiducial": {"z_reio": -3}}, "must lie between 0"),
    ],
)
def test_wrong_saras_options_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        Posterior(Run({"z_reio": Parameter(7, step=1)}, {}, {"eor_saras": options}))
