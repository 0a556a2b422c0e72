"""The emulator's place in the pipeline."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp import Class, CosmoComputationError, Needs, Theory
from eor_gp.reionization.emulator.emulator import load_emulator
from eor_gp.reionization.emulator_tables import load_mock
from eor_gp.theory.bubbles import Bubbles

from support.forecasts import BOX_COSMOLOGY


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


@pytest.mark.slow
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
    step = Theory(BOX_COSMOLOGY | {"z_reio": 7.0}, (), Needs(observables=(Bubbles(),))).predict()
    assert pytest.approx(0.5) == step.of(Bubbles()).Q_HI
    assert step.derived("Q_HI") == pytest.approx(0.5)
    both = Theory(BOX_COSMOLOGY | {"z_reio": 7.0, "zeta": 10}, (), Needs(observables=(Bubbles(),))).predict()
    assert both.derived("Q_HI") == pytest.approx(load_mock(10).mean.Q_HI, abs=0.003)
    assert both.derived("z_reio") == pytest.approx(7.0)


def test_class_rejects_a_point_outside_the_emulator_and_computes_the_next():
    cosmo = Class(needs=Needs(observables=(Bubbles(),)))
    cosmo.set(BOX_COSMOLOGY | {"zeta": 15.0, "sigma8": 0.95})
    with pytest.raises(CosmoComputationError):
        cosmo.compute()
    cosmo.set(sigma8=0.829)
    assert cosmo.get_derived_parameter("Q_HI") == pytest.approx(load_mock().mean.Q_HI, abs=0.003)
