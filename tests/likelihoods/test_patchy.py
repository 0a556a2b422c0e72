"""The patchy signal of eor_ska."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp import InputError, Needs, Posterior, Theory
from eor_gp.base.linear import LinearCosmology, LinearSpectrum, growth
from eor_gp.base.parameters import Parameter
from eor_gp.inference.run import Run
from eor_gp.likelihoods.registry import build_likelihood
from eor_gp.likelihoods.ska.likelihood import PowerSpectrum
from eor_gp.likelihoods.ska.patchy import PatchySignal, grid_response
from eor_gp.reionization.emulator.emulator import load_emulator
from eor_gp.reionization.emulator_tables import load_mock
from eor_gp.theory.bubbles import EvolvingBubbles
from eor_gp.theory.exact import ExactClass

from support.forecasts import chi2, mocked, nuisance, predict

NEEDS = Needs(history=True, k_max=1.0, z_max=12.0, observables=(EvolvingBubbles(z=(7.0,)),))
PAPER = {"omega_b": 0.0482 * 0.678**2, "omega_cdm": 0.2598 * 0.678**2, "A_s": 2.1365e-9, "n_s": 0.961}
SEVEN = np.array([7.0])


def at_seven(prediction, k, mu):
    k, mu = (np.array(part, dtype=float, ndmin=3) for part in np.broadcast_arrays(k, mu))
    return PatchySignal(SEVEN, np.zeros(1)).power(prediction, {}, SEVEN, np.log(k), mu**2)[0, 0]


@pytest.fixture(scope="module")
def central():
    return predict(NEEDS, reio_model="gp")


@pytest.fixture(scope="module")
def boxed():
    """The cosmology and neutral fraction of the shipped simulations."""
    table = {"reio_table_z": [0, 5, 7, 9], "reio_table_Q": [1, 1, 1 - load_mock().mean.Q_HI, 0]}
    return predict(NEEDS, **PAPER, **table)


def test_neutral_gas_gives_the_linear_signal_with_unit_bias_and_ionized_gas_none():
    prediction = predict(NEEDS, reio_table_z=[0, 7, 8], reio_table_Q=[1, 1, 0], h=0.7)
    patchy, linear = PowerSpectrum(), PowerSpectrum(signal="linear", bias_exponent=0.0)
    assert patchy.nuisance.keys() == {"sigma_nl"}
    power = patchy.power(prediction, nuisance(patchy))[0]
    np.testing.assert_allclose(
        power[patchy.z > 8],
        linear.power(prediction, nuisance(linear, beta0_HI=1 / 1.039))[0, patchy.z > 8],
        rtol=1e-6,
    )
    assert not power[patchy.z < 7].any() and power[patchy.z > 7].all()


def test_across_the_line_of_sight_it_is_the_simulations_power_without_the_window(boxed):
    """Baryon wiggles and the non-linear growth of the last bins make up the difference."""
    boxes = load_mock().mean
    assert boxed.derived("sigma8") == pytest.approx(0.829, abs=0.004)
    simulated = boxes.brightness**2 * boxes.auto * np.exp((2 * boxes.k_mean) ** 2 / 6) / 0.678**3
    ratio = (at_seven(boxed, 0.678 * boxes.k_mean, 0.0) / simulated)[3:9]
    np.testing.assert_allclose(ratio, 0.97, atol=0.07)


def test_the_angular_terms_are_the_cross_and_matter_spectra(boxed):
    boxes, mu = load_mock().mean, np.linspace(0, 1, 5)
    rate, Q = boxed.spectra.power.growth_rate(SEVEN).item(), boxes.Q_HI
    for index in range(3, 9):
        k = 0.678 * boxes.k_mean[index]
        _, second, fourth = np.polynomial.polynomial.polyfit(mu**2, at_seven(boxed, k, mu), 2)
        linear = np.exp(boxed.spectra.power.ln_power(np.log([[[k]]]), SEVEN)).item()
        assert fourth == pytest.approx((boxes.brightness * Q * rate) ** 2 * linear, rel=1e-3)
        assert second / fourth == pytest.approx(
            2 * boxes.cross[index] / boxes.matter[index] / (Q * rate), rel=0.05
        )


@given(st.floats(0.005, 0.02))
def test_bias_and_scatter_are_constant_below_the_box(boxed, k):
    model = boxed.of(EvolvingBubbles(z=(7.0,)))
    bias = (model.cross / model.matter)[0, 0, 0]
    linear = np.exp(boxed.spectra.power.ln_power(np.log([[[k]]]), SEVEN)).item()
    scatter = (model.auto - bias**2 * model.matter)[0, 0, 0] / 0.678**3
    assert at_seven(boxed, k, 0.0) == pytest.approx(
        model.brightness.item() ** 2 * (bias**2 * linear + scatter), rel=2e-3
    )


def test_the_grids_response_is_what_the_simulations_show_where_they_are_linear():
    emulator = load_emulator()
    linear = LinearSpectrum(LinearCosmology()).power(emulator.k_mean) * growth(12.0, 0.308, -1.0)[0] ** 2
    ratio = emulator(z=12, Q_HI=1).matter / (linear * grid_response(emulator))
    np.testing.assert_allclose(ratio[:8], 1.01, atol=0.025)


def test_chi2_responds_to_the_halo_mass_and_has_converged_in_each_grid(central):
    """The response to the history does not converge in z, since the signal ends within one bin."""
    heavier, earlier = (
        predict(NEEDS, reio_model="gp", **change)
        for change in ({"log10_Mmin": 9.2}, {"log10_fesc_xi": 25.105})
    )
    default = mocked(PowerSpectrum(), central)
    assert chi2(default, central) == 0 and chi2(default, heavier) > 1 and chi2(default, earlier) > 1
    for option, bins in zip(("z_bins", "k_bins", "mu_bins"), default.cells.modes.shape, strict=True):
        finer = mocked(PowerSpectrum(**{option: 4 * bins}), central)
        for other in (heavier,) if option == "z_bins" else (heavier, earlier):
            assert chi2(default, other) == pytest.approx(chi2(finer, other), rel=0.02)


def test_a_batch_is_its_samples_and_one_outside_the_emulator_is_rejected(central):
    ska = mocked(PowerSpectrum(), central)
    theory = Theory({"reio_model": "gp"}, ["n_s", "log10_Mmin"], NEEDS | ska.needs)
    theory = theory.with_solver(ExactClass(cached=True))
    points = [[0.9659, 9.0], [0.9659, 9.5], [1.02, 9.0]]
    batch = theory.predict(points)
    singly = [ska.loglike(theory.predict(point), nuisance(ska)).item() for point in points]
    np.testing.assert_allclose(ska.loglike(batch, nuisance(ska)), singly, rtol=1e-9, atol=1e-9)
    assert batch.possible().tolist() == [True, True, False] and np.isnan(singly[2]) and singly[1] < -1


def test_bounds_that_the_emulator_would_cut_are_refused_unless_the_cmb_holds_them():
    with pytest.raises(InputError, match="'H0' must lie between 60 and 80, not 50"):
        Posterior(Run({"H0": Parameter(67.8, lower=50, upper=100, step=0.5)}, {}, {"eor_ska": {}}))
    cmb = NEEDS | Needs(l_max=100)
    assert Theory({}, ["H0"], cmb).declared.domains["H0"] == (-np.inf, np.inf)
    assert Theory({"Omega_Lambda": 0}, ["H0", "w0_fld"], cmb).declared.domains["H0"] == (60, 80)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"z_max": 15}, "covers z = 5 to 12"),
        ({"k_max": 1.5}, "k up to 0.91"),
        ({"bias_exponent": 1.7}, "no effect"),
    ],
)
def test_what_the_patchy_signal_lacks_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        build_likelihood(PowerSpectrum, options)
