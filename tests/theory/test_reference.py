"""The reference cosmology."""

import numpy as np
import pytest

from eor_gp.theory.reference import depth_per_MHz, reference_distance


def test_distances_at_z_8_are_those_of_flat_lcdm():
    def hubble(z):
        return 67.8 * np.sqrt(0.31 * (1 + z) ** 3 + 0.69)

    z = np.linspace(0, 8, 2001)
    assert reference_distance(8.0) == pytest.approx(np.trapezoid(299792.458 / hubble(z), z), rel=1e-3)
    assert depth_per_MHz(8.0) == pytest.approx(299792.458 * 81 / (hubble(8.0) * 1420.406), rel=2e-3)
