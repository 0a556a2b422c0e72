"""What a posterior takes from its likelihoods' declarations, and that it does not change."""

import sys
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.stats import norm

from eor_gp import Derived, InputError, Likelihood, Needs, Nuisance, Parameter, Posterior, Run
from eor_gp.inference.fit import Fit
from eor_gp.inference.validation import refuse_idle_parameters
from eor_gp.likelihoods.overlap import CMB_TAU

MIDPOINT = {"z_reio": Parameter(7.5, lower=6.0, upper=10.0, step=0.5)}
OFFSET = {"offset": Parameter(0.0, lower=-1.0, upper=1.0, step=0.1, role="nuisance")}
SEEN = {"z_seen": Parameter(role="derived_lkl")}


def z_seen(prediction, nuisance):
    return prediction.history.z_reio + nuisance["offset"]


@dataclass(kw_only=True, eq=False)
class Normalised(Likelihood):
    name = "eor_normalised"
    needs = Needs(history=True, volume=False)
    uses = frozenset({CMB_TAU})
    ln_normalisation = norm.logpdf(0.0, scale=0.01)

    @property
    def nuisance(self):
        return {"offset": Nuisance(0.0, sd=0.2, label=r"\epsilon")}

    @property
    def derived(self):
        return {"z_seen": Derived(z_seen, label="z'")}

    def loglike(self, prediction, nuisance):
        return norm.logpdf(z_seen(prediction, nuisance), loc=7.5, scale=0.01)


@pytest.fixture(autouse=True)
def own_module(monkeypatch, tmp_path):
    (tmp_path / "eor_normalised.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    module = __import__("eor_normalised")
    module.Normalised = Normalised
    yield
    del sys.modules["eor_normalised"]


def posterior(parameters, *others):
    return Posterior(Run(parameters, {}, {name: {} for name in ("eor_normalised", "eor_prior", *others)}))


def test_a_likelihood_derives_and_labels_its_own_values():
    found = posterior(MIDPOINT | OFFSET | SEEN)
    assert found.evaluate([[7.0, 0.25]], ("z_seen",))["z_seen"] == pytest.approx(7.25)
    assert [found.label(name) for name in ("offset", "z_seen", "z_reio")] == [
        r"\epsilon",
        "z'",
        r"z_{\rm reio}",
    ]


def test_chi2_leaves_out_the_normalisation():
    found = posterior(MIDPOINT)
    z = np.array([7.51, 7.53])
    loglikes = found.evaluate(z[:, None])
    assert loglikes["eor_normalised"][0] > 3
    summary = Fit(found, {"z_reio": z}, np.ones(2), loglikes, z[:1], True, 2.0).summary()
    assert summary["chi2"]["eor_normalised"] == pytest.approx(1.0, abs=1e-3)
    assert summary["chi2_mean"]["eor_normalised"] == pytest.approx(5.0, abs=1e-3)


@pytest.mark.parametrize("other", ["eor_tau", "eor_planck_mock"])
def test_a_likelihood_that_declares_the_cmb_s_tau_is_refused_beside_another(other):
    with pytest.raises(InputError, match=f"eor_normalised cannot be run with {other}.*count twice"):
        posterior(MIDPOINT, other)


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"z_seen": Parameter(role="derived")}, "must be 'derived_lkl'"),
        ({"z_sen": Parameter(role="derived_lkl")}, "Did you mean 'z_seen'"),
        ({"offset": Parameter(0.0)}, "must be 'nuisance'"),
        ({"h": Parameter(0.7, step=0.01, sd=0.02)}, "eor_prior.gaussian"),
    ],
)
def test_a_parameter_in_the_wrong_place_is_refused(parameters, words):
    with pytest.raises(InputError, match=words):
        posterior(MIDPOINT | parameters)


def test_a_varied_parameter_that_nothing_reads_is_refused():
    mass = {"log10_Mmin": Parameter(9.0, lower=8.0, upper=10.0, step=0.3)}
    refuse_idle_parameters(posterior(MIDPOINT | mass, "eor_qhii"))
    with pytest.raises(InputError, match="'log10_Mmin' is varied, but no likelihood"):
        refuse_idle_parameters(posterior(MIDPOINT | mass))


def test_a_mock_gives_a_new_posterior_and_leaves_the_old_one():
    real = Posterior(Run(MIDPOINT, {}, {"eor_qhii": {}}))
    before = real([7.5])
    mock = real.with_mock("eor_qhii")
    assert mock([7.5]) == pytest.approx(0.0)
    assert mock.mocks == {"eor_qhii": {"z_reio": 7.5}}
    assert real([7.5]) == before < -1
    assert real.mocks == {}


def test_the_user_s_gaussian_replaces_a_declared_one_and_may_be_on_a_derived_parameter():
    gaussians = {"offset": [0.1, 0.05], "tau_reio": [0.05, 0.01]}
    run = Run(MIDPOINT | OFFSET, {}, {"eor_normalised": {}, "eor_prior": {"gaussian": gaussians}})
    found = Posterior(run).evaluate([7.5, 0.2], ("tau_reio",))
    assert found["eor_prior"] == pytest.approx(-2.0 - 0.5 * ((found["tau_reio"] - 0.05) / 0.01) ** 2)
