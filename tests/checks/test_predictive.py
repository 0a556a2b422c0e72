from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy.stats import chi2

from eor_gp import InputError, Likelihood
from eor_gp.checks.predictive import check_predictive
from eor_gp.likelihoods.base import DataSource

from support.finished import depth_run, fractions, integrated, paper_fit, tanh_run


def checked(run):
    return check_predictive(integrated(run))


def test_one_measurement_of_one_parameter_has_p_one_half():
    assert checked(depth_run(eor_tau={"dataset": "0.06+0.008-0.004"})).p == pytest.approx(0.5, abs=0.01)


def test_p_value_matches_simulated_replicas(tmp_path):
    rows = [(6, 0.8, 0.1, "lower_limit"), (7, 0.4, 0.1, "measurement"), (7.5, 0.5, 0.1, "measurement")]
    fit = integrated(tanh_run(fractions(tmp_path / "q.csv", rows, "z,Q,err,kind"), reionization_width=1.5))
    likelihood = fit.posterior.likelihoods["eor_qhii"]
    model = np.tile(likelihood.model(fit.posterior.predict(fit.points)[0]), (10, 1))
    counted = (model < 0.8) | np.array([False, True, True])
    replicas = np.sum(np.random.default_rng(0).standard_normal(model.shape) ** 2 * counted, axis=1)
    expected = np.mean(replicas > np.sum(likelihood.pulls(model) ** 2, axis=1))
    assert check_predictive(fit).p == pytest.approx(expected, abs=0.008)


def test_contradictory_measurements_are_named(tmp_path):
    rows = [(6, 0.95, 0.1, "Early"), (7, 0.3, 0.04, "Low"), (7, 0.6, 0.08, "High"), (9, 0.02, 0.1, "Late")]
    found = checked(tanh_run(fractions(tmp_path / "q.csv", rows)))
    (conflict,) = found.conflicts
    assert conflict.pair == ("Low Q_HII(7)", "High Q_HII(7)")
    assert conflict.sigma == pytest.approx(0.3 / np.hypot(0.04, 0.08), abs=1e-6)
    assert not found.acceptable
    assert "POOR" in found.remarks[0]
    assert "Low Q_HII(7) cannot be fitted together with High Q_HII(7) (3.4 sigma)." in found.remarks


def test_an_offset_that_two_measurements_share_does_not_change_their_conflict(tmp_path):
    rows = [(7, 0.3, 0.04, "wings", 0.1), (7, 0.6, 0.08, "wings", 0.1)]
    table = fractions(tmp_path / "q.csv", rows, "z,Q,err,modelling,modelling_offset")
    (conflict,) = checked(tanh_run(table)).conflicts
    assert conflict.sigma == pytest.approx(0.3 / np.hypot(0.04, 0.08), abs=1e-3)


def test_conflict_between_data_sets_is_named(tmp_path):
    table = fractions(tmp_path / "q.csv", [(7, 0.5, 0.1, "Quasars")])
    found = checked(tanh_run(table, "0.075+-0.004", reionization_width=2.0))
    assert found.conflicts[0].pair == ("Quasars Q_HII(7)", "0.075+-0.004 tau")


def test_consistent_data_raise_no_alarm():
    (remark,) = check_predictive(paper_fit()).remarks
    assert remark.startswith("The fit is acceptable")


def test_obeyed_limits_do_not_improve_a_fit(tmp_path):
    rows = [(7, 0.4, 0.05, "measurement"), (7, 0.6, 0.05, "measurement")]
    limits = [(z, 0.2, 0.05, "lower_limit") for z in np.linspace(3, 4, 10)]
    bare = tanh_run(fractions(tmp_path / "bare.csv", rows, "z,Q,err,kind"), reionization_width=0.5)
    padded = tanh_run(
        fractions(tmp_path / "padded.csv", rows + limits, "z,Q,err,kind"), reionization_width=0.5
    )
    assert checked(padded).p == pytest.approx(checked(bare).p, rel=0.01)


@dataclass(kw_only=True, eq=False)
class Spectrum(Likelihood):
    """A normalised likelihood that has no single measurements, and the same chi-square everywhere."""

    name = "eor_spectrum"
    ln_normalisation = 7.0
    source = DataSource("a spectrum", points=123)
    chi2: float

    def loglike(self, prediction, nuisance):
        return self.loglike_from(np.array([self.chi2]))


@pytest.mark.parametrize(("value", "acceptable"), [(130.0, True), (1533.0, False)])
def test_any_likelihood_is_judged_by_its_chi_square_and_points(value, acceptable):
    fit = paper_fit()
    spectrum = Spectrum(chi2=value)
    loglikes = {**fit.loglikes, spectrum.name: np.full(len(fit.weights), 7.0 - value / 2)}
    found = check_predictive(
        replace(fit, posterior=fit.posterior.with_likelihood(spectrum), loglikes=loglikes)
    )
    assert found.sets[spectrum.name].p == pytest.approx(chi2.sf(value, 123))
    assert found.acceptable is acceptable


def test_mocks_are_not_judged():
    with pytest.raises(InputError, match="no real data"):
        checked(depth_run(eor_tau={"mock": True}))
