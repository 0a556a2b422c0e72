import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from eor_gp.checks.predictive import predictive_check, significance

from support.finished import depth_run, fractions, modern_fit, sampled, tanh_run


def checked(run):
    entries, remarks = predictive_check(sampled(run))
    return entries["predictive"], remarks


@given(st.floats(-4, 4), st.floats(0, 1))
def test_significance_of_gaussian_pulls(mean, spread):
    pulls = mean + spread * norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    assert significance(pulls) == pytest.approx(mean / np.hypot(1, spread), abs=0.01)


def test_one_measurement_of_one_parameter_has_p_one_half():
    assert checked(depth_run(eor_tau={"dataset": "0.06+0.008-0.004"}))[0]["p"] == pytest.approx(0.5, abs=0.02)


def test_p_value_matches_simulated_replicas():
    result = modern_fit()
    likelihood, rng = result.posterior.likelihoods["eor_qhii"], np.random.default_rng(0)
    model = likelihood.model(result.posterior.predict(result.draws(20_000))[0])
    real, counted = (
        likelihood.pulls(model),
        np.isfinite(likelihood.data.sigma_hi) | (model < likelihood.data.centre),
    )
    replicas = np.sum(rng.standard_normal(model.shape) ** 2 * counted, axis=1)
    expected = np.mean(replicas > np.sum(real**2, axis=1))
    assert predictive_check(result)[0]["predictive"]["p"] == pytest.approx(expected, abs=0.015)


def test_contradictory_measurements_are_named(tmp_path):
    rows = [(6, 0.95, 0.1, "Early"), (7, 0.3, 0.04, "Low"), (7, 0.6, 0.08, "High"), (9, 0.02, 0.1, "Late")]
    found, remarks = checked(tanh_run(fractions(tmp_path / "q.csv", rows)))
    assert [conflict["pair"] for conflict in found["conflicts"]] == [["Low Q_HII(7)", "High Q_HII(7)"]]
    assert found["conflicts"][0]["sigma"] == pytest.approx(0.3 / np.hypot(0.04, 0.08), abs=1e-6)
    assert not found["acceptable"] and "POOR" in remarks[0]
    assert any(
        "Low Q_HII(7) cannot be fitted together with High Q_HII(7) (3.4 sigma)" in text for text in remarks
    )


def test_conflict_between_data_sets_is_named(tmp_path):
    table = fractions(tmp_path / "q.csv", [(7, 0.5, 0.1, "Quasars")])
    found, _ = checked(tanh_run(table, "0.075+-0.004", reionization_width=2.0))
    assert found["conflicts"][0]["pair"] == ["Quasars Q_HII(7)", "0.075+-0.004 tau"]


def test_consistent_data_raise_no_alarm():
    found, remarks = checked(tanh_run("qhii_paper", "planck18"))
    assert found["acceptable"] and not found["conflicts"] and len(remarks) == 1


def test_obeyed_limits_do_not_improve_a_fit(tmp_path):
    rows, header = [(7, 0.4, 0.05, "measurement"), (7, 0.6, 0.05, "measurement")], "z,Q,err,kind"
    limits = [(z, 0.2, 0.05, "lower_limit") for z in np.linspace(3, 4, 10)]
    runs = [
        tanh_run(fractions(tmp_path / f"{len(each)}.csv", each, header), reionization_width=0.5)
        for each in (rows, rows + limits)
    ]
    bare, padded = (checked(run)[0]["p"] for run in runs)
    assert padded == pytest.approx(bare, rel=0.05)


def test_mocks_are_not_judged():
    assert predictive_check(sampled(tanh_run().with_options("eor_qhii", mock=True))) == ({}, [])
