import numpy as np
import pytest

from eor_gp.sims.linear_spectrum import linear_spectrum

from support.boxes import SPECTRUM


@pytest.mark.slow
def test_class_has_the_same_spectrum_but_for_the_wiggles():
    k = np.geomspace(0.01, 100, 60)
    ratio = linear_spectrum(SPECTRUM.cosmology, "CLASS").power(k) / SPECTRUM.power(k)
    assert 0.02 < np.abs(ratio - 1).max() < 0.1
