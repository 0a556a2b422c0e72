"""eor_z7, and the emulator's place in the pipeline."""

from dataclasses import replace

import classy_reio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

import eor_gp
from eor_gp import Class, CosmoComputationError, InputError, Needs, Posterior, Theory, read_param
from eor_gp.base import formats
from eor_gp.base.parameters import Parameter
from eor_gp.base.storage import read_arrays, write_arrays
from eor_gp.inference.fit import fit
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.likelihoods.ska.instrument import Instrument
from eor_gp.likelihoods.z7.errors import ska_errors
from eor_gp.likelihoods.z7.likelihood import BoxSpectra
from eor_gp.reionization.emulator.emulator import load_emulator
from eor_gp.reionization.emulator_tables import FOLDER, load_mock
from eor_gp.theory.bubbles import Bubbles

from support.runs import starting_at

PAPER = {"Omega_m": 0.308, "Omega_b": 0.0482, "h": 0.678, "sigma8": 0.829, "n_s": 0.961}
SPECTRA = ("delta2_21", "delta2_cross", "delta2_matter")
OTHER = [0.33, 0.7, 0.8, 17.0, 9.1]


def posterior(name="z7", **options):
    return Posterior(read_param(name).with_options("eor_z7", **options))


def vector(spectra, names=SPECTRA):
    return np.hstack([getattr(spectra, name)[..., 3:9] for name in names])


def without(run, *names):
    return replace(run, parameters={name: p for name, p in run.parameters.items() if name not in names})


def adding(run, parameters):
    return replace(run, parameters={**parameters, **run.parameters})


def test_the_papers_settings_give_its_equation_9():
    data = load_mock().mean
    model = load_emulator()(
        **PAPER | dict(zip(("Omega_m", "h", "sigma8", "zeta", "log10_Mmin"), OTHER, strict=True))
    )
    true, chi2 = load_emulator()(**load_mock().parameters), 0
    for name, bins in (("delta2_21", slice(3, 9)), ("delta2_cross", slice(3, 9)), ("bias2", slice(3, 5))):
        variance = (0.05 * getattr(true, name)) ** 2 + true.error(name) ** 2
        chi2 += np.sum(((np.abs(getattr(model, name)) - np.abs(getattr(data, name))) ** 2 / variance)[bins])
    assert chi2 > 5
    assert -2 * posterior("z7_table2_fiducial")(OTHER) == pytest.approx(chi2, rel=1e-9)


def test_the_default_is_a_gaussian_around_the_simulations_whatever_the_start():
    run = starting_at(read_param("z7"), {"h": 0.75, "zeta": 30.0})
    found = Posterior(replace(run, likelihoods={"eor_z7": {}}))
    assert found.mocks["eor_z7"] == PAPER | {"zeta": 15.0, "log10_Mmin": 9.0}
    gaussian = multivariate_normal(vector(load_mock().mean), found.likelihoods["eor_z7"].covariance_matrix)
    expected = gaussian.logpdf(vector(found.predict(OTHER)[0].of(Bubbles()))) - gaussian.logpdf(gaussian.mean)
    assert found(OTHER) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("zeta", [10, 15, 20])
def test_single_boxes_scatter_as_the_covariance_says(zeta):
    """Without a fractional error, what is left over is Hartlap's factor and the emulator's error."""
    z7 = posterior(error=0, mock_zeta=zeta).likelihoods["eor_z7"]
    boxes = vector(load_mock(zeta).realizations)
    ratio = np.diag(z7.covariance_matrix) / boxes.var(axis=0, ddof=1)
    assert ratio.min() > 1.05 and ratio[[0, 6, 12]].max() < 1.7
    assert z7.covariance_matrix[0, 6] < -0.7 * np.sqrt(
        z7.covariance_matrix[0, 0] * z7.covariance_matrix[6, 6]
    )
    residuals = boxes - z7.observed
    assert 6 < np.mean(np.sum(residuals * np.linalg.solve(z7.covariance_matrix, residuals.T).T, axis=1)) < 18


@pytest.mark.parametrize(("name", "zeta"), [("z7", 15), ("z7_table2_early", 10), ("z7_table2_late", 20)])
def test_the_simulations_parameters_are_recovered_without_class_or_a_history(name, zeta, monkeypatch):
    monkeypatch.setattr(classy_reio, "Class", None)
    found = Posterior(read_param(name))
    summary = fit(found, Sampling(ess=300, max_steps=1)).summary()
    assert (
        summary["model"] is None and summary["rejected"] == 0 and "mock" in summary["data"]["eor_z7"]["name"]
    )
    for parameter, true in {"h": 0.678, "sigma8": 0.829, "Q_HI": load_mock(zeta).mean.Q_HI}.items():
        limits = summary["parameters"][parameter]
        assert limits["lo68"] < true < limits["hi68"] < limits["lo68"] + 0.07


def test_no_point_of_the_papers_prior_is_rejected():
    found = posterior()
    points = np.random.default_rng(0).uniform(found.box.lower, found.box.upper, (20_000, 5))
    assert np.isfinite(found(np.vstack([points, found.box.lower, found.box.upper]))).all()


@given(st.floats(0.21, 0.39), st.floats(61, 79), st.floats(0, 40), st.floats(7, 12), st.floats(-1.5, -0.5))
def test_any_names_for_the_cosmology_reach_the_emulator(Omega_m, H0, zeta, log10_Mmin, w0):
    h, sources = H0 / 100, {"zeta": zeta, "log10_Mmin": log10_Mmin}
    cosmology = {
        "H0": H0,
        "omega_b": 0.05 * h**2,
        "omega_cdm": (Omega_m - 0.05) * h**2,
        "sigma8": 0.8,
        "n_s": 0.95,
    }
    prediction = Theory(cosmology | sources | {"w0_fld": w0, "Omega_Lambda": 0}).predict()
    expected = load_emulator()(Omega_m=Omega_m, Omega_b=0.05, h=h, sigma8=0.8, n_s=0.95, w0=w0, **sources)
    assert prediction.derived("Q_HI")[0] == pytest.approx(expected.Q_HI, abs=1e-9)
    np.testing.assert_allclose(
        prediction.of(Bubbles()).delta2_21[0], expected.delta2_21, rtol=1e-6, atol=1e-9
    )


def test_sigma8_comes_from_class_if_it_is_no_input():
    prediction = Theory({"zeta": 15.0, "A_s": 2.3e-9}).predict()
    cosmo = prediction.classy()
    given = {
        "Omega_m": cosmo.Omega_m(),
        "Omega_b": cosmo.Omega_b(),
        "sigma8": cosmo.sigma8(),
        "n_s": cosmo.n_s(),
    }
    assert prediction.derived("Q_HI")[0] == pytest.approx(load_emulator()(zeta=15, **given).Q_HI, abs=1e-8)


def test_a_history_sets_the_neutral_fraction_unless_the_run_has_zeta():
    step = Theory(PAPER | {"z_reio": 7.0}, (), Needs(observables=(Bubbles(),))).predict()
    assert pytest.approx(0.5) == step.of(Bubbles()).Q_HI == step.derived("Q_HI")
    both = Theory(PAPER | {"z_reio": 7.0, "zeta": 10}, (), Needs(observables=(Bubbles(),))).predict()
    assert both.derived("Q_HI") == pytest.approx(load_mock(10).mean.Q_HI, abs=0.003)
    assert both.derived("z_reio") == pytest.approx(7.0)


def test_class_rejects_a_point_outside_the_emulator_and_computes_the_next():
    cosmo = Class(needs=Needs(observables=(Bubbles(),)))
    cosmo.set(PAPER | {"zeta": 15.0, "sigma8": 0.95})
    with pytest.raises(CosmoComputationError):
        cosmo.compute()
    cosmo.set(sigma8=0.829)
    assert cosmo.get_derived_parameter("Q_HI") == pytest.approx(load_mock().mean.Q_HI, abs=0.003)


def test_without_noise_auto_and_cross_are_correlated_as_in_a_gaussian_field():
    emulator = load_emulator()
    model = emulator(zeta=15.0)
    found = ska_errors(Instrument(hours=1e16, max_baseline_m=1e5), emulator, model, whole=True)["correlation"]
    expected = model.cross / np.sqrt((model.auto * model.matter + model.cross**2) / 2)
    np.testing.assert_allclose(found[4:8], expected[4:8], atol=0.01)


def test_ska_errors_are_those_of_counting_modes_in_a_box():
    emulator, instrument = load_emulator(), Instrument(hours=100, wedge_deg=10, k_parallel_min=0.02)
    model, h = emulator(zeta=15), 0.678
    x, y, z = np.meshgrid(*[np.arange(-44, 45) * 2 * np.pi / 256] * 3, sparse=True)
    across, along = (h * part for part in np.broadcast_arrays(np.hypot(x, y), np.abs(z)))
    k = np.hypot(across, along)
    seen = (along > np.maximum(0.02, instrument.wedge_slope(7) * across)) & (
        across > instrument.k_perpendicular(42, 7)
    )
    seen &= across < instrument.k_perpendicular(1000, 7)
    errors = ska_errors(instrument, emulator, model, whole=True)
    for index in range(4, 9):
        kept = seen & (np.abs(np.log(np.maximum(k, 1e-9) / h / emulator.k[index])) < np.log(64) / 20)
        window = np.exp(-((2 * k[kept] / h) ** 2) / 6)
        noise = (
            instrument.noise_power(7)
            * h**3
            * window
            / instrument.resolution(k[kept], along[kept] / k[kept], 7)
        )
        auto, scale = model.brightness**2 * model.auto[index], emulator.k[index] ** 3 / (2 * np.pi**2)
        assert errors["delta2_21"][index] == pytest.approx(
            scale * np.sum(0.5 / (auto + noise) ** 2) ** -0.5, rel=0.08
        )
        cross, matter = model.brightness * model.cross[index], model.matter[index]
        error = np.sum(1 / ((auto + noise) * matter + cross**2)) ** -0.5 / (model.brightness * model.Q_HI)
        assert errors["delta2_cross"][index] == pytest.approx(scale * error, rel=0.08)


def test_a_longer_or_larger_survey_has_smaller_errors():
    options = ({}, {"hours": 5000}, {"hours": 5000, "boxes": 4})
    short, long, wide = (posterior(error="ska", **each).likelihoods["eor_z7"] for each in options)
    assert np.all(long.errors[:12] < short.errors[:12]) and not long.errors[12:].any()
    np.testing.assert_allclose(wide.errors, long.errors / 2)
    assert wide.covariance_matrix[12, 12] == pytest.approx(long.covariance_matrix[12, 12] / 4, rel=0.02)


@pytest.mark.parametrize("name", ["z7", "z7_table2_fiducial"])
def test_a_written_mock_is_fitted_as_the_mock_was(name, tmp_path):
    eor_gp.mock(name, tmp_path)
    read, mocked = Posterior(read_param(tmp_path / "mock.param")), posterior(name)
    assert not read.mocks and read.likelihoods["eor_z7"].source.points == len(
        mocked.likelihoods["eor_z7"].observed
    )
    assert read(OTHER) == pytest.approx(mocked(OTHER), rel=0.02)


def test_noisy_mocks_have_the_right_chi2():
    found, rng, chi2 = (
        posterior(mock="emulator", fiducial={"zeta": 12.5, "h": 0.7}),
        np.random.default_rng(0),
        [],
    )
    for _ in range(40):
        found = found.with_mock("eor_z7", rng)
        chi2.append(-2 * found([0.308, 0.7, 0.829, 12.5, 9.0]))
    assert np.mean(chi2) == pytest.approx(18, abs=3)


def test_a_table_may_have_gaps_other_titles_and_any_order(tmp_path):
    model = load_emulator()(Q_HI=0.92, log10_Mmin=10.0)
    rows = [f"{model.k[i]:.3f};{model.delta2_cross[i]};{model.delta2_21[i]};0.01" for i in (7, 2, 5, 4)]
    rows[2] = f"{model.k[5]:.3f};{model.delta2_cross[5]};;"
    (tmp_path / "p.csv").write_text(
        "\n".join(["k [h/Mpc];Delta2_cross;Delta^2_21 [mK^2];Delta2_21_err", *rows])
    )
    z7 = BoxSpectra(data_file=str(tmp_path / "p.csv"), observables=["delta2_21", "delta2_cross"], error=0.1)
    np.testing.assert_allclose(z7.observed, [*model.delta2_21[[2, 4, 7]], *model.delta2_cross[[2, 4, 5, 7]]])
    np.testing.assert_allclose(z7.errors, [0.01] * 3 + [*(0.1 * np.abs(z7.observed[3:]))], rtol=0.1)
    assert "rough" in z7.source.remarks[-1]


def test_another_emulator_is_used_if_it_is_named(tmp_path):
    arrays, provenance = read_arrays(FOLDER / "weights.npz", formats.EMULATOR_WEIGHTS)
    last = max(name for name in arrays if name.startswith("matter_layer"))
    arrays[last][-1] += np.log(2)
    write_arrays(tmp_path / "weights.npz", formats.EMULATOR_WEIGHTS, arrays, provenance)
    own, shipped = (
        each.predict(OTHER)[0].of(each.likelihoods["eor_z7"].bubbles)
        for each in (posterior(emulator_file=str(tmp_path)), posterior())
    )
    np.testing.assert_allclose(own.matter, 2 * shipped.matter)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k delta2_21\n0.105 7\n0.167 12\n", "line 3: k = '0.167' is no bin's centre"),
        ("k delta2_21\n0.105 7\n0.106 12\n", "line 3: .* repeats"),
        ("k [1/Mpc],delta2_21\n0.105,7\n", "not in h/Mpc"),
        ("k,delta2_21 [K]\n0.105,7e-6\n", r"not in mK\^2"),
        ("k bias2\n0.105 7\n", "no column for delta2_21"),
        ("k delta2_21\n0.105 nan\n", "has no value"),
        ("k delta2_21 delta2_21_err\n0.105 7 1\n0.159 12 -1\n", "line 3: delta2_21_err"),
    ],
)
def test_wrong_data_are_refused(tmp_path, text, message):
    (tmp_path / "p.txt").write_text(text)
    with pytest.raises(InputError, match=message):
        posterior(data_file=str(tmp_path / "p.txt"), observables=["delta2_21"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observables": ["delta2_mater"]}, "line 5: .*Did you mean 'delta2_matter'"),
        ({"observables": []}, "distinct names"),
        ({"observables": ["delta2_cross", "bias2", "delta2_matter"]}, "without bias2"),
        ({"bins": [3, 10]}, "from 0 to 9"),
        ({"error": 5}, "a fraction from 0 to 1"),
        ({"covariance": "diagonl"}, "Did you mean 'diagonal'"),
        ({"error": "ska", "bins": [1, 5]}, "no mode in bin 1"),
        ({"mock_zeta": 12}, "10, 15 or 20"),
        ({"mock_zeta": 10, "mock": "emulator"}, "no effect unless mock is"),
        ({"hours": 2000}, "no effect unless error is 'ska'"),
        ({"fiducial": {"zeta": 12}}, "have zeta = 15, not 12"),
        ({"fiducial": {"h": 0.7}}, "have h = 0.678, not 0.7"),
        ({"mock": "emulator", "fiducial": {"h": 0.9}}, "h = 0.9 is outside the emulator's range"),
        ({"mock": "emulator", "fiducial": {"zeta": 40}}, "fully ionized"),
    ],
)
def test_wrong_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        posterior(**options)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda run: run.with_parameter("h", upper=0.9),
            "line 12: 'h' must lie between 0.6 and 0.8, not 0.9",
        ),
        (lambda run: run.with_parameter("n_s", default=1.1), "'n_s' must lie between 0.9 and 1"),
        (lambda run: run.with_parameter("log10_Mmin", lower=6), "'log10_Mmin' must lie between 7 and 12"),
        (lambda run: adding(run, {"Omega_k": Parameter(0.01)}), "cannot follow 'Omega_k'"),
        (lambda run: adding(run, {"N_ur": Parameter(3, lower=2, upper=4, step=0.1)}), "cannot follow 'N_ur'"),
        (lambda run: replace(run, settings={"N_ncdm": 1, "m_ncdm": 0.3}), "cannot follow 'N_ncdm'"),
        (
            lambda run: adding(without(run, "h"), {"H0": Parameter(67, lower=60, upper=80, step=1)}),
            "eor_z7.mock = 'emulator'",
        ),
    ],
)
def test_a_run_that_the_emulator_cannot_follow_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        Posterior(change(read_param("z7")))


def test_an_emulated_mock_takes_any_names_and_a_history():
    parameters = {
        "H0": Parameter(70, lower=60, upper=80, step=1),
        "sigma8": Parameter(0.8),
        "z_reio": Parameter(7.2, lower=6, upper=9, step=0.1),
    }
    found = Posterior(Run(parameters, {}, {"eor_z7": {"mock": "emulator"}}))
    assert found([70, 7.2]) == pytest.approx(0, abs=1e-9) and found([70, 7.3]) < -1


def test_a_written_mock_keeps_the_covariance_of_its_observing_time(tmp_path):
    run = read_param("z7").with_options("eor_z7", error="ska", hours=100.0, mock="emulator")
    eor_gp.mock(run, tmp_path)
    assert read_param(tmp_path / "mock.param").likelihoods["eor_z7"]["hours"] == 100
    made, read = (
        Posterior(each).likelihoods["eor_z7"] for each in (run, read_param(tmp_path / "mock.param"))
    )
    np.testing.assert_allclose(
        read.covariance_matrix.diagonal(6), made.covariance_matrix.diagonal(6), rtol=0.05
    )
