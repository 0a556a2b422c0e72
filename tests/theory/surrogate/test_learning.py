import numpy as np
import pytest

from eor_gp import Needs, Theory
from eor_gp.theory.surrogate.learning import LearningSolver
from eor_gp.theory.surrogate.training import new_surrogate

from support.surrogates import LATE, central_surrogate, class_runs, cmb_theory, late_surrogate

pytestmark = pytest.mark.slow


def test_a_point_outside_the_region_is_learnt_once():
    expected = cmb_theory().with_solver(late_surrogate()).predict(LATE).spectra.cl["ee"]
    solver = LearningSolver(central_surrogate())
    theory = cmb_theory().with_solver(solver)
    assert theory.predict(LATE).spectra.cl["ee"] == pytest.approx(expected, rel=1e-9)
    with class_runs() as runs:
        assert theory.predict(LATE + np.array([1e-3, 1e-6])).possible().all()
    assert not runs


def test_exact_class_answers_for_a_setting_that_it_was_not_trained_with():
    needs = Needs(derived=frozenset({"rs_d"}))
    surrogate = new_surrogate(Theory({}, ["omega_cdm"], needs), np.array([0.12]), np.array([[0.11], [0.13]]))
    other = Theory({"omega_b": 0.03}, ["omega_cdm"], needs)
    found = other.with_solver(LearningSolver(surrogate)).predict([0.12]).derived("rs_d")
    assert found == other.predict([0.12]).derived("rs_d")
    assert found < 145
