import numpy as np
import pytest
from cobaya import run as cobaya_run
from cobaya.log import LoggedError
from cobaya.model import get_model
from cobaya.yaml import yaml_load_file

import eor_gp
from eor_gp import Theory

THEORY = "eor_gp.adapters.cobaya.eor_class"
PHOTONS = {"prior": {"min": 24, "max": 26}, "ref": 25.1, "proposal": 0.03}


def model(likelihood, extra_args=None, **params):
    theory = {THEORY: {"extra_args": extra_args}}
    return get_model(
        {"theory": theory, "likelihood": likelihood, "params": {"log10_fesc_xi": PHOTONS, **params}}
    )


def test_a_chain_agrees_with_the_built_in_engine(tmp_path):
    (tmp_path / "x.param").write_text(
        "data.experiments = ['eor_qhii', 'eor_tau']\n"
        "data.parameters['log10_fesc_xi'] = [25.1, 24, 26, 0.05, 1, 'cosmo']\n"
        "data.parameters['ln10^{10}A_s'] = [3.0, None, None, 0, 1, 'cosmo']\n"
        "data.parameters['tau_reio'] = [0, None, None, 0, 1, 'derived']\n"
    )
    eor_gp.cobaya_input(tmp_path / "x.param", tmp_path / "x.yaml")
    info = yaml_load_file(str(tmp_path / "x.yaml"))
    info["sampler"]["mcmc"] |= {"seed": 1, "max_samples": 1500, "Rminus1_stop": 1e-9}
    samples = cobaya_run(info, no_mpi=True)[1].products()["sample"]
    expected = eor_gp.run(tmp_path / "x.param", tmp_path / "out")["parameters"]["tau_reio"]
    mean = np.average(samples["tau_reio"], weights=samples["weight"])
    assert mean == pytest.approx(expected["mean"], abs=0.2 * expected["sd"])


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
