"""The cosmology that real CMB data bring with them."""

import pytest

from eor_gp import InputError, Needs, Theory
from eor_gp.theory.class_run import THERMODYNAMICS

from support.cmb import NEUTRINO, likelihood_of

THREE_MASSES = {"N_ncdm": 1, "deg_ncdm": 3, "N_ur": 0.00441}
CMB_LIKELIHOODS = ["planck_highl", "planck_lowl_tt", "planck_lowl_ee", "planck_lensing", "act", "act_lensing"]


def predicted(fixed, name="planck_lowl_ee"):
    return Theory(fixed, needs=likelihood_of(f"eor_{name}").needs).predict()


@pytest.mark.parametrize("name", CMB_LIKELIHOODS)
def test_lensing_is_non_linear_and_one_neutrino_is_massive(name):
    assert predicted({}, name).cosmology.items() >= (NEUTRINO | {"non_linear": "halofit"}).items()


def test_other_runs_have_neither():
    assert not Theory({}, needs=Needs(l_max=2500)).predict().cosmology.keys() & {*NEUTRINO, "non_linear"}


@pytest.mark.parametrize(
    ("fixed", "name", "expected"),
    [
        ({"N_ncdm": 0}, "m_ncdm", None),
        ({"N_ncdm": 0}, "N_ur", None),
        (THREE_MASSES | {"M_tot": 0.3}, "m_ncdm", pytest.approx(0.1)),
        ({"non_linear": "none"}, "non_linear", "none"),
        ({"non linear": "hmcode"}, "non_linear", None),
    ],
)
def test_the_run_has_the_last_word(fixed, name, expected):
    assert predicted(fixed).cosmology.get(name) == expected


@pytest.mark.parametrize(("fixed", "total"), [({}, 3.044), ({"Neff": 3.5}, 3.5)])
def test_the_massive_neutrino_is_not_an_extra_one(fixed, total):
    assert predicted(fixed).classy(THERMODYNAMICS).Neff() == pytest.approx(total, abs=1e-3)


@pytest.mark.parametrize(
    ("fixed", "words"),
    [
        ({"N_ur": 3.044}, "'N_ur' needs N_ncdm"),
        ({"M_tot": 0.1}, "'M_tot' needs N_ncdm"),
        ({"N_ncdm": 1, "m_ncdm": 0.06}, "N_ncdm needs N_ur"),
    ],
)
def test_neutrinos_that_are_half_described_are_refused(fixed, words):
    with pytest.raises(InputError, match=words):
        predicted(fixed)
