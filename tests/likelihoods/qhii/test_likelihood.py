import numpy as np
import pytest
from scipy.stats import chi2 as chi_square
from scipy.stats import kstest

from eor_gp import Theory
from eor_gp.likelihoods.qhii import IonizedFraction

from support.forecasts import chi2, mocked

MODERN = "qhii_modern"


@pytest.fixture(scope="module")
def late():
    """A history that has x_HI = 0.002 at z = 5.4, near the edge."""
    table = {"reio_table_z": [0, 5.2, 5.5, 6, 8, 12], "reio_table_Q": [1, 1, 0.997, 0.85, 0.3, 0]}
    return Theory({**table, "reio_weighting": "equal"}).predict()


@pytest.mark.parametrize("row", range(13))
def test_the_square_of_a_pull_is_what_dropping_its_row_takes_from_chi2(late, row):
    whole = IonizedFraction(dataset=MODERN)
    loss = chi2(whole, late) - chi2(IonizedFraction(dataset=MODERN, drop=[row]), late)
    assert whole.pulls(whole.model(late))[0, row] ** 2 == pytest.approx(loss, abs=1e-10)


def test_the_forest_excludes_an_end_before_z_6_which_plain_gaussians_allow():
    early = Theory({"reio_table_z": [0, 6.1, 9], "reio_table_Q": [1, 1, 0]}).predict()
    options = {"dataset": MODERN, "drop": list(range(4, 13))}
    assert chi2(IonizedFraction(**options, plain=True), early) < 11
    assert chi2(IonizedFraction(**options), early) > 50


def test_the_papers_set_keeps_its_plain_gaussians():
    prediction = Theory({}, ["z_reio"]).predict(np.linspace(4, 14, 50)[:, None])
    default = IonizedFraction(dataset="qhii_paper").loglike(prediction, {})
    plain = IonizedFraction(dataset="qhii_paper", plain=True).loglike(prediction, {})
    np.testing.assert_array_equal(default, plain)


@pytest.mark.parametrize("plain", [False, True])
def test_a_mock_without_noise_fits_its_own_model(late, plain):
    assert chi2(mocked(IonizedFraction(dataset=MODERN, mock=True, plain=plain), late), late) == 0


@pytest.mark.slow
def test_noisy_mocks_have_the_chi_square_of_their_number_of_rows(late):
    likelihood = IonizedFraction(dataset=MODERN, drop=[6])  # a limit has no sampling distribution
    values = [chi2(mocked(likelihood, late, seed), late) for seed in range(400)]
    assert kstest(values, chi_square(12).cdf).pvalue > 0.05


def test_noise_beside_an_edge_gives_the_truth_the_pull_that_was_drawn(late):
    table = {"z": [5.4], "x_HI": ["0.0035+0.015-0.0025"]}
    seeds = range(20)
    bent = [chi2(mocked(IonizedFraction(dataset=table), late, seed), late) for seed in seeds]
    plain = [chi2(mocked(IonizedFraction(dataset=table, plain=True), late, seed), late) for seed in seeds]
    np.testing.assert_allclose(bent, plain, rtol=1e-8)


def test_a_written_mock_keeps_its_ranges_and_offsets(late, tmp_path):
    mock = mocked(IonizedFraction(dataset=MODERN, mock=True), late)
    written = IonizedFraction(dataset=str(tmp_path / mock.write(tmp_path)["dataset"]))
    other = Theory({"z_reio": 7.0}).predict()
    assert chi2(written, other) == pytest.approx(chi2(mock, other), rel=1e-6)
