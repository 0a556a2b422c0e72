import numpy as np
import pytest

from eor_gp.checks.profile import Profile, check_profile

from support.finished import fractions, gaussian_tau, integrated, tanh_run


@pytest.mark.slow
@pytest.mark.parametrize("by_squares", [True, False])
def test_profile_of_a_measured_tau_is_its_chi_square(by_squares, monkeypatch):
    monkeypatch.setattr("eor_gp.checks.profile.is_sum_of_squares", lambda *_: by_squares)
    found = check_profile(integrated(tanh_run(None, "0.06+0.008-0.004")))
    expected = ((found.tau - 0.06) / np.where(found.tau < 0.06, 0.004, 0.008)) ** 2
    assert found.delta_chi2 == pytest.approx(expected, abs=1e-3)
    limits = [found.lo95, found.lo68, found.hi68, found.hi95]
    assert limits == pytest.approx([0.05216, 0.056, 0.068, 0.07568], abs=2e-5)


@pytest.mark.slow
def test_profile_is_the_lower_edge_of_a_grid(tmp_path):
    fit = integrated(tanh_run(fractions(tmp_path / "q.csv")))
    found = check_profile(fit)
    grid = np.stack(np.meshgrid(np.linspace(6.3, 7.7, 300), np.linspace(0.3, 3.0, 55)), axis=-1)
    values = fit.posterior.evaluate(grid.reshape(-1, 2), ("tau_reio",))
    allowed = values["tau_reio"][2 * (values["eor_qhii"].max() - values["eor_qhii"]) < 3.841]
    assert [found.lo95, found.hi95] == pytest.approx([allowed.min(), allowed.max()], abs=7e-5)


def test_open_profile_has_no_limit_and_says_so():
    posterior = gaussian_tau(0.05, 0.005).histogram()
    found = Profile.through(np.array([0.04, 0.05, 0.06]), np.array([4.0, 0.0, 2.0]), posterior)
    assert found.hi95 is None
    assert found.lo68 == pytest.approx(0.045)
    assert [remark[:46] for remark in found.remarks[2:]] == ["The posterior's upper limit rests on the prior"]
