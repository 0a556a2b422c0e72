import numpy as np
import pytest

from eor_gp import InputError, Needs, Theory
from eor_gp.theory.surrogate.interpolation import TOLERANCE
from eor_gp.theory.surrogate.training import at_full_precision, covering, new_surrogate

from support.surrogates import LATE, cmb_theory, late_surrogate

pytestmark = pytest.mark.slow


def test_it_follows_the_expansion_down_to_massless_neutrinos():
    """Light neutrinos are still radiation at high z, so that H(z) is far from linear in their mass."""
    theory = Theory(
        {"N_ncdm": 1, "deg_ncdm": 3, "N_ur": 0.00441}, ["M_tot"], Needs(derived=frozenset({"rs_d"}))
    )
    masses = np.abs(np.random.default_rng(0).normal(0.06, 0.15, (500, 1)))
    surrogate = covering(new_surrogate(theory, np.array([0.06]), masses), theory, masses)
    trial = [[0.0], [0.02], [0.15], [0.4]]
    exact = theory.predict(trial).background.hubble(20.0)
    on_surrogate = theory.with_solver(surrogate)
    errors = on_surrogate.predict(trial).background.hubble(20.0) - exact
    assert np.abs(errors).max() < TOLERANCE * on_surrogate.predict(masses).background.hubble(20.0).std()


def test_quick_runs_give_the_difference_that_full_ones_do():
    full = covering(at_full_precision(late_surrogate()), cmb_theory(), LATE)
    quick_cl, full_cl = (
        cmb_theory().with_solver(each).predict(LATE).spectra.cl for each in (late_surrogate(), full)
    )
    errors = quick_cl["tt"][0, 2:] / full_cl["tt"][0, 2:] - 1
    assert 0 < np.sqrt(errors**2 @ (np.arange(2, 151) + 0.5)) < TOLERANCE  # in units of cosmic variance


def test_a_centre_at_which_class_fails_is_refused_with_its_reason():
    theory = Theory({}, ["omega_b"], Needs(derived=frozenset({"rs_d"})))
    with pytest.raises(InputError, match=r"at the central values.*omega_b"):
        new_surrogate(theory, np.array([0.1]), scatter=np.array([[0.09], [0.11]]))
