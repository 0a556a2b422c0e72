import pytest

from eor_gp.checks.influence import check_influence
from eor_gp.checks.tau import TauSamples

from support.finished import fractions, integrated, tanh_run


@pytest.mark.slow
@pytest.mark.parametrize("method", ["redrawn", "refit"])
def test_weights_new_draws_and_refits_match_quadrature(tmp_path, monkeypatch, method):
    if method == "refit":
        monkeypatch.setattr("eor_gp.checks.leave_out.reweighted_fit", lambda *_: None)
    rows = [(7, 0.5, 0.01, "Sharp"), (6.5, 0.8, 0.1, "Early"), (7.5, 0.45, 0.1, "Late")]
    run = tanh_run(fractions(tmp_path / "q.csv", rows), reionization_width=1.5)
    found = check_influence(integrated(run, ess=500.0))
    assert [each.method for each in found.measurements] == [method, "weights", "weights"]
    for index, omission in enumerate(found.measurements):
        exact = TauSamples.of(integrated(run.with_options("eor_qhii", drop=[index]))).statistics
        assert omission.tau["median"] == pytest.approx(exact["median"], abs=0.1 * exact["sd"])
        assert omission.tau["sd"] == pytest.approx(exact["sd"], rel=0.1)
    assert "depends most on Sharp Q_HII(7)" in found.remarks[0]


def test_a_measurement_pulls_tau_towards_itself(tmp_path):
    rows = [(7, value, 0.1, f"At {value}") for value in (0.4, 0.45, 0.55, 0.6)]
    found = check_influence(integrated(tanh_run(fractions(tmp_path / "q.csv", rows), reionization_width=1.5)))
    assert [each.shift > 0 for each in found.measurements] == [True, True, False, False]
    # The other three have the mean 0.533, with the error 0.1 / sqrt(3).
    assert found.measurements[0].sigma == pytest.approx(0.1333 / (0.1 * (4 / 3) ** 0.5), abs=0.03)
