import numpy as np
import pytest

from eor_gp.sims.box import spectra

from support.boxes import bin_means, mode_lengths

pytestmark = pytest.mark.slow  # they compile kernels


@pytest.mark.parametrize("n", [16, 21])
def test_spectra_average_over_the_full_cube_of_modes(n):
    a, b = np.random.default_rng(n).normal(size=(2, n, n, n)).astype(np.float32)
    expected = bin_means((np.fft.fftn(a) * np.fft.fftn(a + b).conj()).real) * 50.0**3 / n**6
    np.testing.assert_allclose(
        spectra.cross_power(spectra.transform(a), spectra.transform(a + b), 50.0), expected, 1e-4
    )
    np.testing.assert_allclose(spectra.wavenumbers(n, 2 * np.pi)[1], bin_means(mode_lengths(n)))
