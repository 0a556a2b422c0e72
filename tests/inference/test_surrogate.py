"""The surrogate against exact CLASS, on runs that are small enough for a test."""

import json
import pickle

import numpy as np
import pytest

import eor_gp
from eor_gp import Needs, Posterior, Theory
from eor_gp.base import cache
from eor_gp.base.parameters import Parameter
from eor_gp.inference.run import Run
from eor_gp.inference.sampling.settings import Sampling
from eor_gp.inference.surrogate import checked_fit as checking
from eor_gp.reports.summary import format_summary
from eor_gp.theory.surrogate.interpolation import Kernel
from eor_gp.theory.surrogate.surrogate import Surrogate, _Part

# These two need only CLASS's thermodynamics, which is quick. The second is far from linear.
ANGLE = Run(
    {
        "H0": Parameter(75.0, lower=55, upper=90, step=0.5),
        "w0_fld": Parameter(-1.0, lower=-1.5, upper=-0.7, step=0.05),
        "100*theta_s": Parameter(role="derived"),
    },
    {"Omega_Lambda": 0},
    {"eor_prior": {"gaussian": {"100*theta_s": [1.0418, 0.0003]}}},
)
HORIZON = Run(
    {"omega_cdm": Parameter(0.12, lower=0.03, upper=0.4, step=0.005), "rs_d": Parameter(role="derived")},
    {},
    {"eor_prior": {"gaussian": {"rs_d": [147.0, 10.0]}}},
)


@pytest.fixture
def class_runs(monkeypatch):
    """The runs of CLASS that were not found in the cache."""
    runs, write = [], cache.write_arrays
    monkeypatch.setattr(cache, "write_arrays", lambda *args: runs.append(write(*args)))
    return runs


def test_a_point_outside_the_region_is_learnt_and_never_extrapolated(class_runs):
    needs = Needs(l_max=150)
    theory, exact = (Theory({"reio_model": "nodes"}, ["log10_fesc_xi", "omega_b"], needs) for _ in range(2))
    surrogate = Surrogate(theory, np.array([25.1, 0.02237]))
    theory = theory.with_solver(surrogate)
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
    assert surrogate.serves(ours.cosmology | {"output": ""})
    assert not surrogate.serves(ours.cosmology | {"n_s": 0.9})


def test_it_follows_a_curved_degeneracy_from_a_poor_start():
    summary = checking.checked_fit(Posterior(ANGLE), Sampling(ess=100), checks=10).summary()
    assert summary["converged"] and 0 < summary["surrogate"]["delta_chi2_sd"] < 0.2
    angle = summary["parameters"]["100*theta_s"]
    assert (angle["mean"], angle["sd"]) == pytest.approx((1.0418, 0.0003), abs=3e-5)
    assert summary["parameters"]["H0"]["sd"] > 5


def test_run_refines_its_surrogate_and_reweights_with_exact_class(tmp_path, class_runs, monkeypatch):
    summary = eor_gp.run(HORIZON, tmp_path, ess=50, exact=True, workers=1)
    stored, chain = (
        json.loads((tmp_path / "summary.json").read_text())["surrogate"],
        np.loadtxt(tmp_path / "chain.txt"),
    )
    assert summary["converged"] and stored["refinements"] > 0
    assert 0 < stored["delta_chi2_sd"] < 0.2 and 0.98 < stored["efficiency"] < 1
    assert stored["checked"] == len(chain) == 64 and np.ptp(chain[:, 0]) > 0
    assert chain[:2, 3] == pytest.approx(
        Posterior(HORIZON).evaluate(chain[:2, 2:3], ("rs_d",))["rs_d"], rel=1e-6
    )

    trained = len(class_runs)
    monkeypatch.setattr(checking, "MAX_REFINEMENTS", 0)
    coarse = checking.checked_fit(Posterior(HORIZON), Sampling(ess=50), folder=tmp_path).summary()
    assert coarse["surrogate"]["delta_chi2_sd"] > 0.2 and not coarse["converged"]
    assert "trust only reweighted" in format_summary(coarse)
    assert len(class_runs) == trained


def test_error_statistics_of_a_known_scatter():
    ln_weights = np.append(np.random.default_rng(0).normal(-1, 0.3, 20_000), np.nan)
    found = checking.error_statistics(ln_weights)
    expected = {"delta_chi2_sd": 0.6, "delta_chi2_mean": 2, "efficiency": np.exp(-0.09), "class_failures": 1}
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=0.02)


def test_a_far_cluster_where_class_fails_does_not_use_up_the_training():
    def run(arguments):
        return [{"y": np.array([each["x"][0] ** 2 if each["x"][0] < 50 else np.nan])} for each in arguments]

    rng = np.random.default_rng(0)
    near, far = rng.normal(size=(300, 2)), rng.normal([100, 0], 0.5, (300, 2))
    part, points = _Part(Kernel(np.zeros(2), np.eye(2)), run, {"y": np.zeros(1)}), np.vstack([near, far])
    part.learn(points, lambda row: {"x": points[row]})
    assert 0 < part.failures < 10
    part.learn(3 * near, lambda row: {"x": 3 * near[row]})
    assert part.kernel.holds(3 * near).all() and not part.kernel.holds(far).any()
