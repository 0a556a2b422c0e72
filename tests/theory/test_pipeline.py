"""Theory merges what its parts declare, does not change, and says what a caller got wrong."""

import pickle
from dataclasses import dataclass

import numpy as np
import pytest

from eor_gp import Derived, InputError, Needs, Observable, Parameter, Theory
from eor_gp.base.cosmology import FIDUCIAL
from eor_gp.theory import analytic
from eor_gp.theory.bubbles import Bubbles, EvolvingBubbles
from eor_gp.theory.class_run import ClassRun

SCALE = Parameter(2.0, lower=0.0, upper=10.0, step=1.0)


@dataclass(frozen=True)
class Scaled(Observable):
    z: float = 7.0
    scale: Parameter = SCALE
    domain: tuple = (-np.inf, np.inf)

    needs = Needs(history=True)

    @property
    def parameters(self):
        return {"scale": self.scale}

    def domains(self, setup):
        return {"scale": self.domain}

    def compute(self, prediction):
        return prediction.values["scale"] * prediction.history.Q(self.z)[:, 0]


@dataclass(frozen=True)
class Doubled(Observable):
    needs = Needs(observables=(Scaled(),))

    @property
    def derived(self):
        return {"doubled": Derived(lambda prediction: prediction.of(self))}

    def compute(self, prediction):
        return 2 * prediction.of(Scaled())


def needing(*observables):
    return Needs(observables=observables)


def test_an_observable_brings_its_parameters_needs_and_derived_values_and_those_of_its_own_needs():
    theory = Theory({"z_reio": 7.0}, ["scale"], needing(Doubled()) | Needs(derived=frozenset({"doubled"})))
    assert theory.predict([[1.0], [3.0]]).derived("doubled") == pytest.approx([1.0, 3.0])
    assert theory.varied_cosmology == ()
    assert not theory.uses_class


def test_equal_observables_are_computed_once():
    prediction = Theory({}, needs=needing(Scaled(), Scaled())).predict()
    assert prediction.of(Scaled()) is prediction.of(Scaled())


@pytest.mark.parametrize("order", [1, -1])
def test_a_shared_parameter_gets_the_domain_that_all_its_owners_cover(order):
    owners = (Scaled(6.0, domain=(1.0, 20.0)), Scaled(8.0, domain=(0.5, 4.0)))[::order]
    scale = Theory({}, needs=needing(*owners)).declared.parameters["scale"]
    assert scale.domain == (1.0, 4.0)
    assert scale.bounds == (1.0, 4.0)


def test_one_name_with_two_meanings_is_refused():
    with pytest.raises(InputError, match="both declare 'scale', and differently"):
        Theory({}, needs=needing(Scaled(), Scaled(scale=Parameter(1.0))))


@pytest.mark.parametrize(
    ("needs", "domain", "is_idle"),
    [
        (Needs(history=True), (8.0, 10.0), False),
        (Needs(history=True, volume=False), (-np.inf, np.inf), True),
        (needing(EvolvingBubbles(z=(7.0,))), (7.0, 12.0), False),
        (needing(Bubbles()) | Needs(history=True), (8.0, 10.0), False),
    ],
)
def test_the_smallest_halo_is_limited_only_by_what_uses_it(needs, domain, is_idle):
    declared = Theory({"reio_model": "tanh", "sigma8": 0.8}, needs=needs).declared
    assert declared.domains["log10_Mmin"] == domain
    assert ("log10_Mmin" in declared.idle) == is_idle


class Stretched:
    """A solver whose universe has another h."""

    is_exact = False

    def background(self, cosmology, request):
        return analytic.background(cosmology | {"h": 0.9})


def test_a_solver_gives_a_new_theory_and_leaves_the_old_one():
    theory = Theory({"recombination": "HyRec"})
    assert theory.predict().background.h == pytest.approx(FIDUCIAL["h"])
    assert theory.with_solver(Stretched()).predict().background.h == pytest.approx(0.9)
    assert theory.predict().background.h == pytest.approx(FIDUCIAL["h"])


def test_a_theory_survives_plain_pickle_as_mpi_needs():
    theory = Theory({"reio_model": "evolving_gp"}, ["uv_a"])
    copied = pickle.loads(pickle.dumps(theory))
    assert copied.predict([0.1]).derived("log10_rho_z1") == theory.predict([0.1]).derived("log10_rho_z1")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Theory({}, ["z_reio", "h"]).predict([[7.0]]), r"shape \(samples, 2\).*not \(1, 1\)"),
        (lambda: Theory({}, ["z_reio"]).predict([["seven"]]), "array of numbers"),
        (lambda: Theory({}, "z_reio"), r"such as \['z_reio'\]"),
        (lambda: Theory({}, ["h", "h"]), "listed twice"),
        (lambda: Theory({"reio_model": "gpp"}), "Did you mean 'gp'"),
        (lambda: Theory({"reio_model": "eor_absent"}), "eor_absent.py whose folder is on PYTHONPATH"),
        (lambda: Theory({}).predict().sources, "tanh model has no galaxies"),
        (lambda: Theory({}).predict().derived("z_rei"), "Did you mean 'z_reio'"),
        (lambda: Theory({}).predict().derived("sigma8"), r"Needs\(derived"),
        (lambda: Theory({}).predict().of(Scaled()), r"Needs\(observables"),
        (lambda: Theory({}).predict().spectra.cl["tt"], r"Needs\(l_max"),
        (lambda: Theory({}).predict().spectra.power, r"Needs\(k_max"),
        (lambda: Theory({"reio_parametrization": "reio_none"}).predict().history, "no model of eor-gp"),
        (lambda: Theory({}, ["z_reio"]).predict([[7.0], [8.0]]).classy(), "this one has 2"),
    ],
)
def test_a_caller_is_told_what_is_wrong(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_class_tells_an_impossible_value_from_a_wrong_setting_without_remembering_earlier_runs():
    impossible = ClassRun({"N_ur": -1.0}, varied=["N_ur"])
    assert impossible.engine(["background"]) is None
    assert impossible.failure
    with pytest.raises(InputError, match="CLASS refuses"):
        ClassRun({"h": 0.7, "recombination": "quick"}, varied=["h"]).engine(["background"])


@pytest.mark.parametrize("Omega_k", [-0.05, 0.05])
@pytest.mark.parametrize("settings", [{}, {"recombination": "HyRec"}], ids=["analytic", "CLASS"])
def test_the_transverse_distance_is_class_s(Omega_k, settings):
    prediction = Theory({"Omega_k": Omega_k, **settings}).predict()
    expected = 8 * prediction.classy(["background"]).angular_distance(7.0)
    assert prediction.background.transverse_distance(7.0).item() == pytest.approx(expected, rel=1e-5)
