"""The surrogate against exact CLASS, on runs that are small enough for a test."""

import json
import pickle

import numpy as np
import pytest

import eor_gp
from eor_gp import Needs, Posterior, Theory
from eor_gp.inference import checked_fit as checking
from eor_gp.inference.run import Parameter, Run
from eor_gp.theory import surrogate_runs
from eor_gp.theory.surrogate import Surrogate


def derived(*names):
    return tuple(Parameter(name, role="derived") for name in names)


def angle_run(*varied, start=67.8, settings=None):
    """CLASS's background and thermodynamics alone, which are quick: a prior on the CMB's angle, and on tau."""
    gaussians = {"100*theta_s": [1.0418, 0.0003], "omega_cdm": [0.12, 0.002]}
    parameters = (Parameter("H0", start, 55, 90, 0.5), Parameter("omega_cdm", 0.12, step=0.002), *varied)
    likelihoods = {"eor_tau": {}, "eor_prior": {"gaussian": gaussians}}
    return Run((*parameters, *derived("100*theta_s", "tau_reio")), settings or {}, likelihoods)


@pytest.fixture
def class_runs(monkeypatch):
    """The runs of CLASS that were not found in the cache."""
    runs, write = [], surrogate_runs.write_arrays
    monkeypatch.setattr(surrogate_runs, "write_arrays", lambda *args: runs.append(write(*args)))
    return runs


def test_a_point_outside_the_region_is_learnt_and_never_extrapolated(class_runs):
    needs = Needs(l_max=150)
    theory, exact = (Theory({"reio_model": "nodes"}, ["log10_fesc_xi", "omega_b"], needs) for _ in range(2))
    surrogate = Surrogate(theory, np.array([25.1, 0.02237]))
    surrogate.focus(np.array([[25.1, 0.0222], [25.1, 0.0225]]))
    late = np.array([[24.35, 0.0227]])
    surrogate.extrapolates = True
    assert not surrogate.holds(late).any()
    surrogate.release()

    before, ours, truth = len(class_runs), theory.predict(late), exact.predict(late)
    assert truth.history.z_end < 4.5
    for name in ("tt", "ee", "pp"):
        errors = ours.spectra.cl[name][0, 2:] / truth.spectra.cl[name][0, 2:] - 1
        assert errors**2 @ (np.arange(2, 151) + 0.5) < 0.02  # chi-square, with cosmic variance alone
    assert len(class_runs) == before + 2
    assert pickle.loads(pickle.dumps(surrogate)).holds(late).all()
    assert not surrogate.serves(ours.cosmology | {"n_s": 0.9})


def test_run_follows_a_curved_degeneracy_from_a_poor_start_and_checks_itself(tmp_path, class_runs):
    run = angle_run(Parameter("w0_fld", -1.0, -1.5, -0.7, 0.05), start=75.0, settings={"Omega_Lambda": 0})
    summary = eor_gp.run(run, tmp_path / "run", ess=100)
    stored = json.loads((tmp_path / "run/summary.json").read_text())["surrogate"]
    assert summary["converged"]
    assert stored["checked"] == 64 and 0 < stored["delta_chi2_sd"] < 0.2 and stored["efficiency"] > 0.98
    angle = summary["parameters"]["100*theta_s"]
    assert (angle["mean"], angle["sd"]) == pytest.approx((1.0418, 0.0003), abs=3e-5)
    assert summary["parameters"]["H0"]["sd"] > 5

    trained = len(class_runs)
    again = eor_gp.run(run, tmp_path / "run", ess=60, exact=True)
    assert len(class_runs) == trained
    chain = np.loadtxt(tmp_path / "run/chain.txt")
    assert again["surrogate"]["checked"] == len(chain) >= 60 and np.ptp(chain[:, 0]) > 0
    exact = Posterior(run).evaluate(chain[:2, 2:5], ("100*theta_s",))
    assert chain[:2, 5] == pytest.approx(exact["100*theta_s"], abs=2e-7)


def test_surrogate_that_is_too_coarse_refines_itself_or_is_not_called_converged(monkeypatch):
    prior = {"eor_prior": {"gaussian": {"rs_d": [147.0, 10.0]}}}
    run = Run((Parameter("omega_cdm", 0.12, 0.03, 0.4, 0.005),), {}, prior)
    refined = checking.checked_fit(Posterior(run), ess=100, checks=10)
    assert refined.converged and refined.notes["surrogate"]["refinements"] > 0
    assert refined.notes["surrogate"]["delta_chi2_sd"] < 0.2

    monkeypatch.setattr(checking, "MAX_REFINEMENTS", 0)
    coarse = checking.checked_fit(Posterior(run), ess=100, checks=10)
    assert coarse.notes["surrogate"]["delta_chi2_sd"] > 0.2 and not coarse.converged


def test_error_statistics_of_a_known_scatter():
    ln_weights = np.append(np.random.default_rng(0).normal(-1, 0.3, 20_000), np.nan)
    found = checking.error_statistics(ln_weights)
    expected = {"delta_chi2_sd": 0.6, "delta_chi2_mean": 2, "efficiency": np.exp(-0.09), "class_failures": 1}
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=0.02)
