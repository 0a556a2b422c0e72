"""The shipped emulator and the tables beside it."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import eor_gp
import eor_gp.cli.sims
from eor_gp import InputError
from eor_gp.base.linear import LinearCosmology, LinearSpectrum, growth
from eor_gp.cli.app import app
from eor_gp.figures.emulator import draw_validation
from eor_gp.reionization.emulator import network as model
from eor_gp.reionization.emulator.ranges import PARAMETERS
from eor_gp.reionization.emulator_tables import FOLDER, load_held_out, load_mock, load_volume_weighting
from eor_gp.sims.box.collapse import cell_mass
from eor_gp.sims.training.campaign import MEASURED
from eor_gp.sims.training.scores import compare, score

EMULATOR = eor_gp.load_emulator()
POINTS = st.fixed_dictionaries({name: st.floats(*EMULATOR.ranges[name]) for name in PARAMETERS})


def test_it_meets_its_targets_on_the_held_out_simulations():
    held = load_held_out()
    measured = {name: getattr(held.true, name) for name in ("Q_HI", *MEASURED)}
    scores = score(compare(EMULATOR, held.points | measured), 1000)
    main = scores["subsets"]["0.05 < Q_HI < 0.95"]
    assert main["points"] >= 100
    assert (np.array([main["auto"], main["cross"]]) < [1, 3]).all()
    assert max(scores["subsets"]["Q_HI > 0.95"][name][1] for name in ("auto", "cross")) < 5
    assert min(scores["r2"].values()) >= 0.998
    assert scores["largest_error"]["Q_HI, zeta <= 40"] < 0.003
    shipped = json.loads((FOLDER / "scores.json").read_text())
    assert shipped["subsets"]["0.05 < Q_HI < 0.95"]["auto"] == pytest.approx(main["auto"])


@pytest.mark.parametrize(("zeta", "Q_HI"), [(10, 0.65), (15, 0.47), (20, 0.29)])
def test_it_predicts_the_mock_of_gaussian_boxes(zeta, Q_HI):
    mock = load_mock(zeta)
    predicted, boxes = EMULATOR(**mock.parameters), len(mock.realizations.Q_HI)
    assert pytest.approx(Q_HI, abs=0.015) == mock.mean.Q_HI
    assert (predicted.Q_HI, predicted.Q_HI_volume) == pytest.approx(
        (mock.mean.Q_HI, mock.mean.Q_HI_volume), abs=1e-3
    )
    for name in ("auto", "cross", "matter"):
        error = np.sqrt(np.diag(mock.covariance(name)) / boxes + predicted.error(name) ** 2)
        assert np.abs((getattr(predicted, name) - getattr(mock.mean, name)) / error).max() < 3.5


def test_the_covariance_of_the_mock_is_gaussian_on_large_scales_and_invertible():
    mock = load_mock()
    modes = np.array([18, 38, 122, 440, 1484])
    scatter = np.sqrt(np.diag(mock.covariance("matter", bins=slice(5)))) / mock.mean.matter[:5]
    np.testing.assert_allclose(scatter, np.sqrt(2 / modes), rtol=0.2)
    covariance = mock.covariance("delta2_21", "delta2_cross", "delta2_matter", bins=slice(3, 9))
    assert np.linalg.cholesky(covariance).shape == (18, 18)


@given(POINTS)
def test_its_inputs_are_those_of_the_simulation(point):
    inputs = model.features(np.array([[point[name]] for name in PARAMETERS]), 2.0)[0]
    c = LinearCosmology(*(point[name] for name in PARAMETERS[2:]))
    cell, light = LinearSpectrum(c).variance([cell_mass(c, 2.0), 10 ** point["log10_Mmin"]]) ** 0.5
    assert np.exp(inputs[model.AMPLITUDE]) == pytest.approx(
        cell * growth(point["z"], c.Omega_m, c.w0)[0], 5e-4
    )
    assert inputs[model.MASS] == pytest.approx(cell / light, 5e-4)


@given(POINTS, st.floats(0, 1000))
def test_the_whole_box_gives_possible_spectra(point, zeta):
    result = EMULATOR(zeta=[0, zeta], **point)
    assert np.isfinite([result.delta2_21, result.delta2_cross, result.bias2, result.error("bias2")]).all()
    assert (result.cross**2 <= result.auto * result.matter * (1 + 1e-12)).all()
    assert 0 <= result.Q_HI[1] <= result.Q_HI_volume[1] <= 1
    np.testing.assert_allclose([result.auto[0], result.cross[0]], [result.matter[0]] * 2)
    np.testing.assert_allclose(EMULATOR(Q_HI=result.Q_HI, **point).auto, result.auto)


def test_every_state_is_in_range_for_planck_like_cosmologies():
    z, mass, sigma8, Q_HI = np.ix_([5, 12], [8, 10], [0.77, 0.85], [0, 1e-4, 0.5, 1])
    result = EMULATOR(z=z, log10_Mmin=mass, sigma8=sigma8, Q_HI=Q_HI, Omega_m=0.315, h=0.674, n_s=0.965)
    assert result.auto.shape == (2, 2, 2, 4, 10)
    for name in ("auto", "cross", "delta2_21", "delta2_cross", "bias2", "Q_HI_volume"):
        assert not getattr(result, name)[:, :, :, 0].any()
    assert (result.auto[..., 1, :] < 1e-3 * result.auto[..., 2, :]).all()
    assert (result.cross[..., 2, 3] < 0).all() and (result.cross[..., 3, :] > 0).all()


def test_a_large_batch_is_its_points_one_by_one():
    h = np.linspace(0.6, 0.8, 2500)
    batch = EMULATOR(zeta=15, h=h)
    for i in (0, 1500, -1):
        one = EMULATOR(zeta=15, h=h[i])
        np.testing.assert_allclose([batch.auto[i], batch.error("cross")[i]], [one.auto, one.error("cross")])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"z": 4.9}, "z = 4.9 is outside the emulator's range, 5 to 12"),
        ({"h": np.nan}, "h = nan"),
        ({"Omega_m": np.inf}, "Omega_m = inf"),
        ({"zeta": -1}, "zeta = -1"),
        ({"zeta": np.inf}, "zeta = inf"),
        ({"zeta": 2000, "log10_Mmin": 11.5}, "0 to 1000 for"),
        ({"Q_HI": 1.1}, "Q_HI = 1.1"),
        ({"Q_HI": 0.5, "z": 12, "log10_Mmin": 12}, "needs a zeta above"),
    ],
)
def test_samplers_get_a_mask_and_users_an_error(change, message):
    valid = {"z": 7, "h": 0.7, "Omega_m": 0.3, "log10_Mmin": 9, "Q_HI" if "Q_HI" in change else "zeta": 1}
    batch = {name: [value, change.get(name, value)] for name, value in valid.items()}
    result = EMULATOR.evaluate(**batch)
    assert result.inside.tolist() == [True, False]
    assert np.isfinite(result.error("auto")[0]).all() and np.isnan(result.delta2_21[1]).all()
    with pytest.raises(InputError, match=f"{message}.*point 1"):
        EMULATOR(**batch)


def test_wrong_calls_are_explained(tmp_path):
    for call, message in (
        (EMULATOR, "either zeta or Q_HI"),
        (lambda: EMULATOR(zeta=1, Q_HI=1), "either zeta or Q_HI"),
        (lambda: EMULATOR(zeta=1, sigma_8=0.8), "Did you mean 'sigma8'"),
        (lambda: EMULATOR(zeta=[1, 2], h=[0.6, 0.7, 0.8]), "broadcast"),
        (lambda: eor_gp.load_emulator(FOLDER / "z7_mock.npz"), "not the weights"),
        (lambda: eor_gp.load_emulator(tmp_path), "eor-gp train"),
        (lambda: load_mock(12), "10, 15, 20"),
        (lambda: load_volume_weighting(9, 3), "1, 2, 4, 8"),
        (lambda: load_volume_weighting(11, 1), "between 8 and 10"),
    ):
        with pytest.raises(InputError, match=message):
            call()


def test_the_command_prints_the_observables_of_the_paper():
    def printed(*options):
        return CliRunner().invoke(app, ["emulate", "--h", "0.7", *options], catch_exceptions=False).output

    result = json.loads(printed("--json"))
    assert result["delta2_21"] == pytest.approx(EMULATOR(zeta=15, h=0.7).delta2_21[3:9])
    assert max(result["delta2_cross"]) < 0 < min(result["errors"]["delta2_cross"])
    assert f"{result['bias2'][0]:.4g} +- " in printed()


def test_volume_weighting_has_the_gaps_of_script_and_agrees_with_the_emulator():
    gaps = [0.527 - load_volume_weighting(9, cell)(0.527) for cell in (2, 4, 8)]
    assert gaps == pytest.approx([0.094, 0.060, 0.032], abs=0.003)  # measured with SCRIPT 1.0.5
    Q = np.linspace(0, 1, 41)
    emulated = 1 - EMULATOR(Q_HI=1 - Q, log10_Mmin=9.7).Q_HI_volume
    np.testing.assert_allclose(load_volume_weighting(9.7)(Q), emulated, atol=0.002)


def test_the_figures_of_the_paper_are_drawn(tmp_path, monkeypatch):
    drawn = {}
    monkeypatch.setattr("eor_gp.figures.style.save", lambda canvas, stem: drawn.update({stem.name: canvas}))
    draw_validation(tmp_path, held := load_held_out())
    assert [len(canvas.axes) for canvas in drawn.values()] == [6, 6, 6, 3, 1]
    np.testing.assert_array_equal(
        drawn["fig1_auto"].axes[0].lines[1].get_ydata(), held.predicted.delta2_21[:, 3]
    )
