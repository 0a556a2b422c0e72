import pickle

import numpy as np
import pytest

from eor_gp import InputError, Needs, Theory

from support.surrogates import CENTRE, LATE, central_surrogate, class_runs, cmb_theory, late_surrogate

pytestmark = pytest.mark.slow


def test_it_agrees_with_class_where_it_was_trained():
    ours = cmb_theory().with_solver(late_surrogate()).predict(LATE)
    truth = cmb_theory().predict(LATE)
    assert truth.history.z_end < 4.5
    for name in ("tt", "ee", "pp"):
        errors = ours.spectra.cl[name][0, 2:] / truth.spectra.cl[name][0, 2:] - 1
        assert errors**2 @ (np.arange(2, 151) + 0.5) < 0.02  # chi-square, with cosmic variance alone


@pytest.mark.parametrize(
    "far", [[25.1, 0.03], [26.5, 0.02237], [25.1, 0.1]], ids=["near", "history", "remote"]
)
def test_outside_its_region_it_gives_nan_and_runs_no_class(far):
    theory = cmb_theory().with_solver(late_surrogate())
    with class_runs() as runs, np.errstate(all="ignore"):
        prediction = theory.predict([CENTRE, far, LATE[0]])
        assert prediction.possible().tolist() == [True, False, True]
    assert not runs
    for cl in prediction.spectra.cl.values():
        assert np.isnan(cl[1]).all()


def test_a_rough_surrogate_reaches_further_but_not_to_where_it_would_give_the_centre_again():
    theory = cmb_theory().with_solver(late_surrogate().rough())
    with np.errstate(all="ignore"):
        assert theory.predict([[25.1, 0.024], [25.1, 0.1]]).possible().tolist() == [True, False]


def test_training_leaves_the_old_surrogate_as_it_was():
    assert (len(late_surrogate().cosmologies), len(late_surrogate().histories)) == (2, 2)
    with np.errstate(all="ignore"):
        assert not cmb_theory().with_solver(central_surrogate()).predict(LATE).possible().any()


def test_a_pickled_copy_gives_the_same_spectra():
    theory = cmb_theory().with_solver(late_surrogate())
    copy = pickle.loads(pickle.dumps(theory))
    np.testing.assert_array_equal(copy.predict(LATE).spectra.cl["ee"], theory.predict(LATE).spectra.cl["ee"])


@pytest.mark.parametrize(("fixed", "l_max", "name"), [({"n_s": 0.9}, 150, "n_s"), ({}, 200, "l_max")])
def test_a_theory_that_it_was_not_trained_for_is_refused(fixed, l_max, name):
    theory = Theory(
        {"reio_model": "nodes", **fixed}, cmb_theory().varied, Needs(l_max=l_max), late_surrogate()
    )
    with pytest.raises(InputError, match=f"trained with another '{name}'"):
        theory.predict(CENTRE).possible()
