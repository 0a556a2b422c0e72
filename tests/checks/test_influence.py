import numpy as np
import pytest

from eor_gp import Posterior
from eor_gp.base.parallel import SERIAL
from eor_gp.checks.influence import influence, run_without
from eor_gp.checks.predictive import Row
from eor_gp.inference.fit import statistics

from support.finished import fractions, modern_fit, sampled, tanh_run


def on_a_grid(run):
    """The statistics of tau, for a run that varies only z_reio."""
    values = Posterior(run).evaluate(np.linspace(5, 12, 4000)[:, None], ("tau_reio",))
    return statistics(values["tau_reio"], np.exp(values["eor_qhii"]))


def test_weights_and_refits_match_quadrature(tmp_path):
    rows = [(7, 0.5, 0.01, "Sharp"), (6.5, 0.8, 0.1, "Early"), (7.5, 0.45, 0.1, "Late")]
    run = tanh_run(fractions(tmp_path / "q.csv", rows), reionization_width=1.5)
    found = influence(sampled(run), SERIAL)
    assert [row["method"] for row in found] == ["refit", "weights", "weights"]
    for index, row in enumerate(found):
        exact = on_a_grid(run.with_options("eor_qhii", drop=[index]))
        assert row["tau"]["median"] == pytest.approx(exact["median"], abs=0.1 * exact["sd"])
        assert row["tau"]["sd"] == pytest.approx(exact["sd"], rel=0.1)
    assert found[0]["shift"] > 0 and found[0]["sigma"] > 0


def test_a_measurement_pulls_tau_towards_itself():
    rows = [row for row in influence(modern_fit(), SERIAL) if abs(row["shift"]) > 1e-4]
    assert len(rows) > 3 and all(row["shift"] * row["sigma"] > 0 for row in rows)


def test_rows_are_counted_past_those_already_dropped():
    posterior = Posterior(tanh_run(tau="planck18").with_options("eor_qhii", drop=[0, 2]))
    assert run_without(posterior, Row("eor_qhii", 1, "")).likelihoods["eor_qhii"]["drop"] == [0, 2, 3]
    assert [*run_without(posterior, Row("eor_tau", 0, "")).likelihoods] == ["eor_qhii"]
