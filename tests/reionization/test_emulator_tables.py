import numpy as np
import pytest

import eor_gp
from eor_gp import InputError
from eor_gp.reionization.emulator_tables import load_mock, load_volume_weighting


def test_the_covariance_of_the_mock_is_gaussian_on_large_scales_and_invertible():
    mock = load_mock()
    modes = np.array([18, 38, 122, 440, 1484])
    scatter = np.sqrt(np.diag(mock.covariance("matter", bins=slice(5)))) / mock.mean.matter[:5]
    np.testing.assert_allclose(scatter, np.sqrt(2 / modes), rtol=0.2)
    covariance = mock.covariance("delta2_21", "delta2_cross", "delta2_matter", bins=slice(3, 9))
    assert np.linalg.cholesky(covariance).shape == (18, 18)


@pytest.mark.slow
def test_volume_weighting_has_the_gaps_of_script_and_agrees_with_the_emulator():
    gaps = [0.527 - load_volume_weighting(9, cell)(0.527) for cell in (2, 4, 8)]
    assert gaps == pytest.approx([0.094, 0.060, 0.032], abs=0.003)  # measured with SCRIPT 1.0.5
    Q = np.linspace(0, 1, 41)
    emulated = 1 - eor_gp.load_emulator()(Q_HI=1 - Q, log10_Mmin=9.7).Q_HI_volume
    np.testing.assert_allclose(load_volume_weighting(9.7)(Q), emulated, atol=0.002)


@pytest.mark.parametrize(
    ("load", "arguments", "message"),
    [
        (load_mock, (12,), "10, 15, 20"),
        (load_volume_weighting, (9, 3), "1, 2, 4, 8"),
        (load_volume_weighting, (11, 1), "between 8 and 10"),
    ],
)
def test_what_is_not_tabulated_is_refused(load, arguments, message):
    with pytest.raises(InputError, match=message):
        load(*arguments)
