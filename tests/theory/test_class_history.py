"""Histories that only CLASS knows."""

import classy
import numpy as np
import pytest

import eor_gp
from eor_gp import InputError, Needs, Parameter, Run, Theory

HISTORY = Needs(history=True)
DECAY = {"DM_decay_fraction": 1, "DM_decay_Gamma": 1e-26}


def test_a_setting_at_its_default_changes_nothing():
    ours, from_class = (
        Theory(fixed, ["z_reio"], HISTORY).predict([[7.0], [9.0]])
        for fixed in ({}, {"helium_fullreio_redshift": 3.5})
    )
    z = np.linspace(0, 12, 25)
    np.testing.assert_allclose(from_class.history.tau_reio, ours.history.tau_reio, atol=1e-4)
    np.testing.assert_allclose(from_class.history.xe(z), ours.history.xe(z), atol=5e-4)
    np.testing.assert_allclose(from_class.volume_Q(z), ours.volume_Q(z), atol=5e-4)


def test_half_a_tanh_has_no_helium_and_an_impossible_sample_spoils_no_other():
    fixed = {"reio_parametrization": "reio_half_tanh", "h": 0.7, "omega_b": 0.022, "omega_cdm": 0.12}
    prediction = Theory(fixed, ["z_reio"], HISTORY).predict([[8.0], [100.0]])
    stock = classy.Class()
    stock.set(fixed, z_reio=8.0)
    assert prediction.possible().tolist() == [True, False]
    assert prediction.history.tau_reio[0] == stock.tau_reio
    assert prediction.history.Q(2.0)[0] == pytest.approx(1, abs=1e-6)


@pytest.mark.slow
def test_the_built_in_engine_says_why_it_cannot_sample_one(tmp_path):
    photons = Parameter(25.1, lower=24.0, upper=26.0, step=0.1)
    with pytest.raises(InputError, match="'DM_decay_Gamma' only exact CLASS knows the history"):
        eor_gp.run(Run({"log10_fesc_xi": photons}, DECAY, {"eor_tau": {}}), tmp_path, workers=1, max_steps=1)


def test_the_bubbles_do_not_fall_back_on_their_own_efficiency():
    with pytest.raises(InputError, match="cannot follow a history that is left to CLASS"):
        eor_gp.Posterior(Run({}, {"z_reio": 7.0, "helium_fullreio_redshift": 3.0}, {"eor_z7": {}}))
