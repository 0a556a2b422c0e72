import numpy as np
import pytest

from eor_gp import InputError, Needs, Theory
from eor_gp.base.linear import growth, lagrangian_radius
from eor_gp.reionization.haloes.variance import LinearField

from support.halo_peers import PEERS, ZEUS

pytestmark = pytest.mark.slow

MASSES = np.logspace(8, 13, 6)
NEUTRINOS = {"N_ncdm": 1, "deg_ncdm": 3, "N_ur": 0.00441}


def field_of(settings, varied=(), points=((),)):
    prediction = Theory({"reio_model": "halo", **settings}, varied).predict(points)
    return LinearField(prediction.cosmology, prediction.background)


def sigma(field, z, masses=MASSES):
    return np.exp(field.ln_sigma_and_slope(masses)[0] + field.ln_growth(z))


def test_sigma_is_that_which_zeus21_takes_from_class():
    peer = PEERS["zeus21_haloes"]
    np.testing.assert_allclose(
        sigma(field_of(ZEUS), peer["z"], np.array(peer["M"]))[0], peer["sigma"], rtol=1e-3
    )


def test_sigma_is_class_s_far_from_the_fitted_cosmologies_whichever_amplitude_is_given():
    settings = {**NEUTRINOS, "M_tot": 0.3, "omega_cdm": 0.13, "h": 0.72, "alpha_s": 0.02, "Omega_k": 0.01}
    engine = Theory(settings, needs=Needs(k_max=8.0, z_max=8.0)).predict().classy()
    masses = np.logspace(11.5, 13, 4)
    from_A_s = field_of(settings)
    radii = lagrangian_radius(masses, from_A_s.omega_cb[0], 1.0)
    expected = [engine.sigma_cb(radius, 7.0) for radius in radii]
    S8 = engine.sigma8() * np.sqrt(engine.Omega_m() / 0.3)
    for amplitude in ({}, {"sigma8": engine.sigma8()}, {"S8": S8}, {"ln_A_s_1e10": 3.0447}):
        np.testing.assert_allclose(sigma(field_of(settings | amplitude), 7.0, masses)[0], expected, rtol=6e-3)


@pytest.mark.parametrize("w0", [-1.0, -0.8])
def test_growth_is_that_of_the_differential_equation(w0):
    field = field_of({"Omega_m": 0.3, "w0_fld": w0, "Omega_Lambda": 0})
    expected = [growth(z, 0.3, w0)[0] for z in (1.0, 6.0)]
    np.testing.assert_allclose(np.exp(field.ln_growth([1.0, 6.0]))[0], expected, rtol=4e-3)


def test_the_slope_is_the_derivative():
    field = field_of({})
    above, _ = field.ln_sigma_and_slope(MASSES * np.exp(1e-4))
    here, slope = field.ln_sigma_and_slope(MASSES)
    np.testing.assert_allclose(slope, (above - here) / 1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "values"),
    [("A_s", (2e-9, 2.3e-9)), ("n_s", (0.9, 1.0)), ("h", (0.6, 0.7)), ("M_tot", (0.0, 0.5))],
)
def test_a_batch_of_cosmologies_is_each_of_them_alone(name, values):
    fixed = NEUTRINOS if name == "M_tot" else {}
    batch = Theory({"reio_model": "halo", **fixed}, [name]).predict(np.array(values)[:, None])
    alone = [Theory({"reio_model": "halo", **fixed, name: value}).predict() for value in values]
    expected = [each.sources.log10_emissivity[0] for each in alone]
    np.testing.assert_allclose(batch.sources.log10_emissivity, expected, rtol=1e-9)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"omega_idm": 0.01}, "omega_idm"),
        ({"N_ncdm": 2, "m_ncdm": "0.01, 0.05"}, "N_ncdm"),
        ({"N_ncdm": 1, "omega_ncdm": 0.001}, "omega_ncdm"),
        ({"N_ncdm": 1, "m_ncdm": 3000.0, "T_ncdm": 0.1}, "T_ncdm"),
        ({"T_cmb": 2.9}, "T_cmb"),
        ({"ic": "ad&cdi"}, "ic"),
        ({"Pk_ini_type": "external_Pk"}, "Pk_ini_type"),
    ],
)
def test_physics_that_changes_the_spectrum_is_refused(settings, name):
    with pytest.raises(InputError, match=f"cannot follow '{name}'"):
        Theory({"reio_model": "halo", **settings})


def test_a_heavy_neutrino_is_refused_if_fixed_and_rejected_if_varied():
    with pytest.raises(InputError, match=r"up to 0\.7 eV each, not 3"):
        Theory({"reio_model": "halo", "N_ncdm": 1, "M_tot": 3.0})
    prediction = Theory({"reio_model": "halo", "N_ncdm": 1}, ["m_ncdm"]).predict([[0.5], [3.0]])
    assert prediction.possible().tolist() == [True, False]


def test_a_setting_is_refused_if_it_varies_and_accepted_at_its_usual_value():
    usual = {"T_cmb": 2.7255, "Omega_scf": 0, "N_ncdm": 1, "m_ncdm": 0.06, "T_ncdm": 0.71611, "l_max_idr": 17}
    assert Theory({"reio_model": "halo", **usual}).model.name == "halo"
    with pytest.raises(InputError, match="cannot follow 'T_cmb'"):
        Theory({"reio_model": "halo"}, ["T_cmb"])
