from pathlib import Path

import numpy as np
import pytest
from cobaya import run as cobaya_run
from cobaya.log import LoggedError
from cobaya.model import get_model
from cobaya.yaml import yaml_load_file

import eor_gp
from eor_gp import Posterior, Theory
from eor_gp.base.parameters import Parameter
from eor_gp.inference.fit import fit
from eor_gp.inference.run import Run

THEORY = "eor_gp.adapters.cobaya.eor_class"
PHOTONS = {"prior": {"min": 24, "max": 26}, "ref": 25.1, "proposal": 0.03}


def model(likelihood, extra_args=None, **params):
    theory = {THEORY: {"extra_args": extra_args}}
    return get_model(
        {"theory": theory, "likelihood": likelihood, "params": {"log10_fesc_xi": PHOTONS, **params}}
    )


def test_the_example_samples_the_posterior_of_the_built_in_engine():
    info = yaml_load_file(str(Path(__file__).parents[2] / "docs/cobaya.yaml"))
    info["sampler"]["mcmc"]["seed"] = 1
    samples = cobaya_run(info, no_mpi=True)[1].products()["sample"]
    varied = {
        "log10_fesc_xi": Parameter(25.1, lower=23.5, upper=27.5, step=0.1),
        "C_HII": Parameter(5, lower=1, upper=10, step=2),
    }
    likelihoods = {"eor_qhii": {}, "eor_tau": {"dataset": "planck18"}}
    expected = fit(Posterior(Run({**varied, "tau_reio": Parameter(role="derived")}, {}, likelihoods))).samples
    for name in ("log10_fesc_xi", "tau_reio"):
        mean = np.average(samples[name], weights=samples["weight"])
        assert mean == pytest.approx(expected[name].mean(), abs=0.3 * expected[name].std())


def test_a_translated_run_loads_and_never_replaces_another(tmp_path):
    eor_gp.cobaya_input("gp_table1_a_saras", tmp_path / "x.yaml")
    posterior = Posterior(eor_gp.read_param("gp_table1_a_saras"))
    loglike = get_model(str(tmp_path / "x.yaml")).loglike(posterior.box.start, return_derived=False)
    assert loglike == pytest.approx(posterior(posterior.box.start)[0], abs=1e-6)
    with pytest.raises(eor_gp.InputError, match="holds something else"):
        eor_gp.cobaya_input("saras", tmp_path / "x.yaml")


def test_another_likelihood_gets_spectra_that_follow_the_sources():
    bump = {"external": lambda _self: _self.provider.get_Cl()["ee"][5], "requires": {"Cl": {"ee": 100}}}
    cmb = model({"bump": bump}, {"non_linear": "none"})
    low, high = (cmb.loglike([photons], return_derived=False) for photons in (25.0, 25.4))
    assert high > 1.3 * low > 0


def test_a_mock_is_made_at_the_reference_point_through_cobayas_own_names():
    saras = model(
        {"eor_gp.adapters.cobaya.eor_saras": {"band": "saras"}},
        ombh2={"value": 0.03, "drop": True},
        omega_b={"value": lambda ombh2: ombh2},
        tau=None,
    )
    loglike, (*_, tau) = saras.loglike([25.1])
    assert loglike == pytest.approx(0, abs=1e-6)
    assert tau == pytest.approx(
        Theory({"log10_fesc_xi": 25.1, "omega_b": 0.03}).predict().history.tau_reio[0]
    )
    assert saras.loglike([25.5], return_derived=False) < -1


def test_an_impossible_point_is_rejected():
    tau = model(
        {"eor_gp.adapters.cobaya.eor_tau": None}, omega_cdm={"prior": {"min": -1, "max": 1}, "ref": 0.12}
    )
    assert tau.loglike([25.1, -0.1], return_derived=False) == -np.inf
    assert tau.loglike([25.1, 0.12], return_derived=False) > -1


@pytest.mark.parametrize(
    ("options", "params", "words"),
    [({"dataset": "plank18"}, {}, "planck18"), (None, {"gp_u1": {"prior": [-5, 5]}}, "Add 'eor_prior'")],
)
def test_a_wrong_set_up_stops_before_sampling(options, params, words):
    with pytest.raises(LoggedError, match=words):
        model({"eor_gp.adapters.cobaya.eor_tau": options}, **params)


def test_a_likelihood_that_is_listed_twice_is_refused():
    kind = "eor_gp.adapters.cobaya.eor_qhii"
    with pytest.raises(LoggedError, match="eor_qhii is listed 2 times"):
        model({name: {"class": kind, "dataset": name} for name in ("qhii_paper", "qhii_modern")})
