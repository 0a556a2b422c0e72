"""The likelihoods of tables: eor_uv, eor_qhii and eor_tau."""

import numpy as np
import pytest
from scipy import stats

from eor_gp import Posterior, Theory
from eor_gp.inference.reconstruction import model_run
from eor_gp.likelihoods.qhii import IonizedFraction
from eor_gp.reionization.emulator_tables import load_volume_weighting

from support import plain_model
from support.forecasts import HELD_UV, PAPER_DATA, constant_Q


def test_the_posterior_is_that_of_the_model_written_plainly():
    posterior = Posterior(model_run("nodes", PAPER_DATA, HELD_UV))
    points = posterior.box.draw(10, np.random.default_rng(0))
    data = [likelihood.data for likelihood in posterior.likelihoods.values()]
    plain = [plain_model.log_posterior(point, [*HELD_UV.values()][:4], 10**0.5, data) for point in points]
    np.testing.assert_allclose(posterior(points), plain, rtol=2e-3)


@pytest.mark.parametrize(
    ("row", "costs"),
    [
        ("0.5,0.1,0.2,measurement", {0.3: 4, 0.5: 0, 0.9: 4}),
        ("0.6,0.1,,lower_limit", {0.4: 4, 0.6: 0, 1.0: 0}),
        ("0.3,,0.1,upper_limit", {0.0: 0, 0.3: 0, 0.6: 9}),
        ("0.25,,,upper_limit", {0.0: 0, 0.25: stats.chi2.ppf(0.68, 1)}),
    ],
)
def test_each_side_has_its_error_and_a_limit_is_a_limit(tmp_path, row, costs):
    (tmp_path / "q.csv").write_text(f"z,Q,err_lo,err_hi,kind\n7,{row}\n")
    likelihood = IonizedFraction(dataset=str(tmp_path / "q.csv"))
    found = {Q: -2 * likelihood.loglike(constant_Q(Q), {})[0] for Q in costs}
    assert found == pytest.approx(costs, abs=0.02)


def test_data_see_the_volume_and_tau_sees_the_mass():
    z = np.linspace(5, 12, 30)
    equal, converted = (
        Theory({"reio_model": "gp", "reio_weighting": how}).predict() for how in ("equal", "simulated")
    )
    assert equal.history.tau_reio == converted.history.tau_reio
    np.testing.assert_allclose(equal.volume_Q(z), equal.history.Q(z), rtol=1e-15)
    np.testing.assert_allclose(
        converted.volume_Q(z), load_volume_weighting(9.0, 2.0)(equal.history.Q(z)), atol=1e-4
    )
    grid = (
        Theory({"reio_model": "gp"}, ["log10_Mmin", "log2_cell"])
        .predict([[8.3, 0], [10, 2], [11, 1]])
        .volume_Q(z)
    )
    for row, (mass, cell) in enumerate([(8.3, 1.0), (10.0, 4.0)]):
        np.testing.assert_allclose(
            grid[row], load_volume_weighting(mass, cell)(equal.history.Q(z)[0]), atol=5e-4
        )
    assert np.isnan(grid[2]).all()


def test_mocks_scatter_by_each_sides_error_and_a_limit_by_its_only_one(tmp_path):
    rows = "z,Q,err_lo,err_hi,kind\n7,0.5,0.1,0.3,measurement\n8,0.6,0.2,,lower_limit\n"
    (tmp_path / "q.csv").write_text(rows)
    likelihood = IonizedFraction(dataset=str(tmp_path / "q.csv"))
    measurement, limit = likelihood.scatter(40_000, np.random.default_rng(0)).T
    assert np.mean(measurement < 0) == pytest.approx(0.25, abs=0.01)
    assert np.sqrt(np.mean(measurement[measurement > 0] ** 2)) == pytest.approx(0.3, rel=0.02)
    assert limit.std() == pytest.approx(0.2, rel=0.02)
