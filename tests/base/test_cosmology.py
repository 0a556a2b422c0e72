import classy
import numpy as np
import pytest

from eor_gp import InputError, Needs, Theory
from eor_gp.theory.names import class_arguments

Z = np.array([0.0, 0.3, 2.0, 7.0, 15.0, 30.0, 50.0])


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"omega_b": 0.018, "omega_cdm": 0.16, "H0": 60},
        {"Omega_b": 0.0482, "Omega_m": 0.25, "h": 0.78},
        {"Omega_k": 0.05, "N_ur": 4.0},
        {"N_ur": 2.2},
        {"Omega_Lambda": 0, "w0_fld": -0.7, "wa_fld": -0.8},
        {"N_ur": 2.0308, "N_ncdm": 1, "m_ncdm": 0.06},
        {"N_ur": 0.00441, "N_ncdm": 1, "deg_ncdm": 3, "M_tot": 0.3, "Omega_m": 0.32},
    ],
)
def test_the_analytic_background_is_that_of_class(changes):
    theory = Theory(changes)
    assert not theory.uses_class
    ours, peer = theory.predict().background, classy.Class()
    peer.set(class_arguments(changes))
    np.testing.assert_allclose(ours.hubble(Z)[0], peer.Hubble(Z) * 299792.458, rtol=5e-5)
    np.testing.assert_allclose(ours.comoving_distance(Z[1:])[0], peer.comoving_distance(Z[1:]), rtol=5e-5)
    np.testing.assert_allclose(ours.residual_electrons(Z[4:])[0], peer.ionization_fraction(Z[4:]), rtol=0.05)
    derived = peer.get_current_derived_parameters(["YHe", "omega_m", "n_e"])
    assert ours.Y_He[0] == pytest.approx(derived["YHe"], abs=1e-4)
    assert ours.omega_m[0] == pytest.approx(derived["omega_m"], rel=1e-4)
    assert ours.n_H[0] * 1e6 == pytest.approx(derived["n_e"], rel=2e-4)


@pytest.mark.parametrize(
    "changes", [{"T_cmb": 2.8}, {"100*theta_s": 1.042}, {"Omega_fld": 0.3, "w0_fld": -0.9}, {"output": "mPk"}]
)
def test_what_the_analytic_background_does_not_know_goes_to_class(changes):
    assert Theory(changes).uses_class


def test_tau_is_the_same_on_either_background():
    analytic = Theory({"reio_model": "gp"}).predict()
    exact = Theory({"reio_model": "gp"}, needs=Needs(derived=frozenset({"age"}))).predict()
    assert exact.theory.uses_class
    assert exact.history.tau_reio == pytest.approx(analytic.history.tau_reio, abs=1e-6)


def test_montepythons_names_become_those_of_class():
    given = {"ln10^{10}A_s": np.log([21.0, 22.0]), "Omega_m": 0.3, "omega_b": 0.0245, "H0": 70}
    arguments = class_arguments(given)
    np.testing.assert_allclose(arguments["A_s"], [2.1e-9, 2.2e-9])
    assert arguments["Omega_cdm"] == pytest.approx(0.25)
    assert arguments.keys() == {"A_s", "Omega_cdm", "omega_b", "H0", "n_s"}
    assert class_arguments({"S_8": 0.8, "Omega_m": 0.3})["sigma8"] == pytest.approx(0.8)


def test_two_names_for_one_thing_are_refused():
    with pytest.raises(InputError, match="'h' and 'H0' set the same thing"):
        Theory({"h": 0.7}, ["H0"])


def test_an_impossible_cosmology_spares_the_others():
    with np.errstate(all="ignore"):
        prediction = Theory({"Omega_b": 0.05}, ["Omega_m", "h"]).predict(
            [[0.3, 0.7], [0.04, 0.7], [0.3, -0.1]]
        )
        assert prediction.possible().tolist() == [True, False, False]
