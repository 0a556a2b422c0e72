from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp import InputError, Needs
from eor_gp.likelihoods.registry import build_likelihood
from eor_gp.likelihoods.ska.instrument import Instrument, depth_per_MHz, distance, observed_cells
from eor_gp.likelihoods.ska.likelihood import PowerSpectrum

from support.forecasts import chi2, mocked, nuisance, predict

NEEDS = Needs(history=True, k_max=1.0, z_max=12.0)
PAPER = {"theory_error": "sprenger", "wedge_deg": 0, "k_parallel_min": 0.02}


def linear(**options):
    return PowerSpectrum(signal="linear", **options)


@pytest.fixture(scope="module")
def central():
    return predict(NEEDS, reio_model="gp")


@pytest.fixture(scope="module")
def others():
    """An earlier history, another geometry, and other baryon wiggles."""
    changes = ({"log10_fesc_xi": 25.105}, {"h": 0.70, "Omega_k": 0.01}, {"omega_b": 0.0227})
    return [predict(NEEDS, reio_model="gp", **change) for change in changes]


@pytest.mark.parametrize(
    ("options", "cover", "noise", "k_max"),
    [
        ({}, 0.313, 3010, 0.36),
        ({"array": "AA*"}, 0.277, 3845, 0.36),
        ({"stations": 332, "max_baseline_m": 6000}, 0.0133, 46300, 2.17),
    ],
)
def test_noise_has_the_values_worked_out_from_the_layout(options, cover, noise, k_max):
    instrument = linear(**options).instrument
    assert instrument.covering_fraction == pytest.approx(cover, rel=2e-3)
    assert instrument.noise_power(8.0) == pytest.approx(noise, rel=4e-3)
    assert instrument.k_perpendicular(instrument.max_baseline_m, 8.0) == pytest.approx(k_max, rel=1e-2)
    assert instrument.system_temperature(8.0) == pytest.approx(253.4e3, rel=1e-3)
    assert (distance(8.0), depth_per_MHz(8.0)) == pytest.approx((9127, 17.55 / 1.047), rel=3e-3)


@given(st.floats(0, 90), st.floats(0, 0.1), st.floats(0, 0.2), st.floats(650, 3000))
def test_modes_are_those_of_a_box_that_survive_the_cuts(angle, buffer, k_parallel, baseline):
    instrument = Instrument(
        wedge_deg=angle, wedge_buffer=buffer, k_parallel_min=k_parallel, max_baseline_m=baseline
    )
    edges = np.array([7.9, 8.1])
    across, along = np.meshgrid(*[(np.arange(400) + 0.5) * 0.6 / 400] * 2)
    shortest, longest = (2 * np.pi * metres / (1.8996 * 9127) for metres in (42, baseline))
    kept = (across > shortest) & (across < longest) & (np.hypot(across, along) < 0.6) & (along > k_parallel)
    kept &= along > buffer + across * np.sin(np.radians(angle)) * 9127 / (16.75 * 157.8)
    volume = 100 * (np.pi / 180 * 9127) ** 2 * 16.75 * 1420.4 * (1 / 8.9 - 1 / 9.1)
    counted = volume * np.sum(2 * np.pi * across[kept]) * (0.6 / 400) ** 2 / (2 * np.pi) ** 3
    assert observed_cells(instrument, edges, 0.6).modes.sum() == pytest.approx(counted, rel=0.015)


def test_power_is_equation_14_evaluated_with_classy(others):
    prediction, ska = others[1], linear(**PAPER)
    cosmo, model = prediction.classy(), ska.power(prediction, nuisance(ska, beta0_HI=1.1, sigma_nl=2.0))[0]
    for row, cell in ((8, 7), (12, 40), (23, 100)):
        z, k, mu = ska.z[row], ska.k[row, cell], ska.mu[row, cell]
        hubble = (1 + z) ** 2 / (1420.4058 * depth_per_MHz(z))
        along, across = cosmo.Hubble(z) / hubble, distance(z) / ((1 + z) * cosmo.angular_distance(z))
        k_true = k * np.hypot(mu * along, np.sqrt(1 - mu**2) * across)
        mu_true = k * mu * along / k_true
        neutral = 1 - prediction.history.Q(z).item()
        temperature = 27 * neutral * np.sqrt((1 + z) / 10 * 0.15 / 0.14247) * 0.02237 / 0.023
        bias = 1.1 * (0.904 + 0.135 * (1 + z) ** 0.198)
        growth = np.diff(np.log([cosmo.get_pk_all(0.2, z + dz) for dz in (0.0, -1e-3)])) * (1 + z) / 2e-3
        widths = np.array([distance(z) * 0.21106 * (1 + z) / 1000, 0.1 * depth_per_MHz(z)]) / 2.3548
        beam = np.exp(-(k**2) * widths**2 @ [1 - mu**2, mu**2] - (2.0 * k_true * mu_true) ** 2)
        signal = (temperature * bias * (1 + growth * mu_true**2)) ** 2 * cosmo.get_pk_all(k_true, z)
        assert model[row, cell] == pytest.approx(signal * beam * across**2 * along, rel=1e-3)


@pytest.mark.parametrize(("options", "tolerance"), [({}, 0.03), (PAPER | {"z_bins": 48}, 0.02)])
def test_chi2_has_converged_in_each_grid(central, others, options, tolerance):
    default = mocked(linear(**options), central)
    for option, bins in zip(("z_bins", "k_bins", "mu_bins"), default.cells.modes.shape, strict=True):
        finer = mocked(linear(**options | {option: 4 * bins}), central)
        for other in others:
            assert chi2(default, other) == pytest.approx(chi2(finer, other), rel=tolerance)


def test_chi2_responds_to_the_history(central, others):
    ska = mocked(linear(), central)
    assert chi2(ska, central) == 0
    assert abs(others[0].history.z_reio - central.history.z_reio) < 0.02
    assert chi2(ska, others[0]) > 1


def test_theory_error_is_that_of_each_correlation_cell_when_the_survey_is_perfect():
    neutral = predict(NEEDS, z_reio=4.5, reionization_width=0.1)
    ska = mocked(linear(hours=1e9, area_deg2=4e7, theory_error=0.2, theory_error_dz=0.5), neutral)
    cells = np.sum(ska.k_max - ska.instrument.k_min(ska.z)) / ska.theory_error_dk * 0.25 / 0.5
    assert chi2(ska, neutral, beta0_HI=1.01) == pytest.approx(cells * (0.0201 / 0.2) ** 2, rel=0.03)


def test_noisy_mock_has_the_right_chi2_and_survives_its_file(central, others, tmp_path):
    ska = mocked(linear(), central, seed=1)
    assert chi2(ska, central) == pytest.approx(ska.source.points, abs=4 * np.sqrt(2 * ska.source.points))
    path = tmp_path / ska.write(tmp_path)["data_file"]
    assert chi2(linear(data_file=str(path)), others[1]) == pytest.approx(chi2(ska, others[1]), rel=1e-8)

    rows = np.loadtxt(path)[5:][::-1]  # fewer at one redshift, in another order, under other titles
    titles = "redshift,k [1/Mpc],mu,P [mK^2 Mpc^3],error"
    np.savetxt(path, rows, delimiter=",", header=titles, comments="")
    ska.sigma[0, :5] = np.inf
    assert chi2(linear(data_file=str(path)), others[1]) == pytest.approx(chi2(ska, others[1]), rel=1e-8)


def test_cosmology_that_stretches_k_past_the_table_is_rejected(central):
    power = replace(central.spectra.power, table=central.spectra.power.table[..., :50])
    assert np.isnan(power.ln_power(np.log([[[0.5]]]), [8.0])).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"array": "AA5"}, "Did you mean"),
        ({"hours": 0}, "eor_ska.hours must be positive"),
        ({"max_baseline_m": 1.0}, "in metres"),
        ({"min_baseline_m": 2000}, "below max_baseline_m"),
        ({"k_parallel_min": 0.7}, "measures no mode"),
        ({"theory_error": 10}, "fraction from 0 to 1"),
        ({"z_min": 13}, "below z_max"),
        ({"z_bins": 10**9}, "at most 200"),
        ({"z_bins": 200, "k_bins": 200, "mu_bins": 5}, "limit is 100,000"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        build_likelihood(PowerSpectrum, {"signal": "linear", **options})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z k mu P_21 sigma\n8 0.1 0.9 1e4 10\n8 0.2 0.9 1e4 0\n", "line 3: sigma"),
        ("z k mu P_21\n8 0.1 0.9 1e4\n", "no column for sigma"),
        ("z,k [h/Mpc],mu,P_21,sigma\n8,0.1,0.9,1e4,10\n", "1/Mpc"),
    ],
)
def test_wrong_data_are_refused(tmp_path, text, message):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        linear(data_file=str(tmp_path / "p.txt"))
