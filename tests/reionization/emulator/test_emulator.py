import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eor_gp
from eor_gp import InputError
from eor_gp.base.linear import LinearCosmology, LinearSpectrum, growth
from eor_gp.reionization.emulator.features import AMPLITUDE, HALO_SIGMA_RATIO, features_of
from eor_gp.reionization.emulator.ranges import PARAMETERS
from eor_gp.reionization.emulator_tables import FOLDER, load_mock
from eor_gp.sims.box.collapse import cell_mass

pytestmark = pytest.mark.slow  # they compile kernels
EMULATOR = eor_gp.load_emulator()
POINTS = st.fixed_dictionaries({name: st.floats(*EMULATOR.ranges[name]) for name in PARAMETERS})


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


@given(POINTS)
def test_its_features_are_those_of_the_simulation(point):
    (features,) = features_of({name: np.array([value]) for name, value in point.items()}, cell=2.0)
    cosmology = LinearCosmology(**{name: point[name] for name in vars(LinearCosmology())})
    masses = [cell_mass(cosmology, 2.0), 10 ** point["log10_Mmin"]]
    cell_sigma, halo_sigma = LinearSpectrum(cosmology).variance(masses) ** 0.5
    linear_growth, _ = growth(point["z"], cosmology.Omega_m, cosmology.w0)
    assert np.exp(features[AMPLITUDE]) == pytest.approx(cell_sigma * linear_growth, rel=5e-4)
    assert features[HALO_SIGMA_RATIO] == pytest.approx(cell_sigma / halo_sigma, rel=5e-4)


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
    assert (result.cross[..., 2, 3] < 0).all()
    assert (result.cross[..., 3, :] > 0).all()


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_large_batch_is_its_points_one_by_one(name):
    values = np.linspace(*EMULATOR.ranges[name], 1100)
    batch = EMULATOR(zeta=1, **{name: values})
    for i in (0, 500, -1):
        one = EMULATOR(zeta=1, **{name: values[i]})
        np.testing.assert_allclose([batch.auto[i], batch.error("cross")[i]], [one.auto, one.error("cross")])


def test_an_empty_batch_has_empty_results():
    assert EMULATOR(zeta=[]).error("delta2_21").shape == (0, 10)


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
    assert np.isfinite(result.error("auto")[0]).all()
    assert np.isnan(result.delta2_21[1]).all()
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
        (lambda: eor_gp.load_emulator(3), "must be a path"),
        (lambda: EMULATOR(zeta=1, z=[7, None]), "z = nan"),
        (lambda: EMULATOR(zeta=1, h="high"), "numbers for h"),
        (lambda: EMULATOR(zeta=1).error("delta_21"), "Did you mean 'delta2_21'"),
    ):
        with pytest.raises(InputError, match=message):
            call()
