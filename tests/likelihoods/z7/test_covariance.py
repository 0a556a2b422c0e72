"""The covariance of eor_z7."""

import numpy as np
import pytest

import eor_gp
from eor_gp import Posterior, read_param
from eor_gp.reionization.emulator_tables import load_mock

from support.forecasts import z7_posterior, z7_vector


@pytest.mark.parametrize("zeta", [10, 15, 20])
def test_single_boxes_scatter_as_the_covariance_says(zeta):
    """Without a fractional error, what is left over is Hartlap's factor and the emulator's error."""
    z7 = z7_posterior(error=0, mock_zeta=zeta).likelihoods["eor_z7"]
    boxes = z7_vector(load_mock(zeta).realizations)
    ratio = np.diag(z7.covariance_matrix) / boxes.var(axis=0, ddof=1)
    assert ratio.min() > 1.05
    assert ratio[[0, 6, 12]].max() < 1.7
    assert z7.covariance_matrix[0, 6] < -0.7 * np.sqrt(
        z7.covariance_matrix[0, 0] * z7.covariance_matrix[6, 6]
    )
    residuals = boxes - z7.observed
    assert 6 < np.mean(np.sum(residuals * np.linalg.solve(z7.covariance_matrix, residuals.T).T, axis=1)) < 18


def test_a_longer_or_larger_survey_has_smaller_errors():
    options = ({}, {"hours": 5000}, {"hours": 5000, "boxes": 4})
    short, long, wide = (z7_posterior(error="ska", **each).likelihoods["eor_z7"] for each in options)
    assert np.all(long.errors[:12] < short.errors[:12])
    assert not long.errors[12:].any()
    np.testing.assert_allclose(wide.errors, long.errors / 2)
    assert wide.covariance_matrix[12, 12] == pytest.approx(long.covariance_matrix[12, 12] / 4, rel=0.02)


def test_noisy_mocks_have_the_right_chi2():
    found = z7_posterior(mock="emulator", fiducial={"zeta": 12.5, "h": 0.7})
    rng = np.random.default_rng(0)
    misfits = []
    for _ in range(40):
        found = found.with_mock("eor_z7", rng)
        misfits.append(-2 * found([0.308, 0.7, 0.829, 12.5, 9.0]))
    assert np.mean(misfits) == pytest.approx(18, abs=3)


def test_a_written_mock_keeps_the_covariance_of_its_observing_time(tmp_path):
    run = read_param("z7").with_options("eor_z7", error="ska", hours=100.0, mock="emulator")
    eor_gp.mock(run, tmp_path)
    assert read_param(tmp_path / "mock.param").likelihoods["eor_z7"]["hours"] == 100
    made, read = (
        Posterior(each).likelihoods["eor_z7"] for each in (run, read_param(tmp_path / "mock.param"))
    )
    np.testing.assert_allclose(
        read.covariance_matrix.diagonal(6), made.covariance_matrix.diagonal(6), rtol=0.05
    )
