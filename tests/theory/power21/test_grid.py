"""The response of the simulation's grid."""

import numpy as np

from eor_gp.base.linear import LinearCosmology, LinearSpectrum, growth
from eor_gp.reionization.emulator.emulator import load_emulator
from eor_gp.theory.power21.grid import grid_response


def test_the_grids_response_is_what_the_simulations_show_where_they_are_linear():
    emulator = load_emulator()
    linear = LinearSpectrum(LinearCosmology()).power(emulator.k_mean) * growth(12.0, 0.308, -1.0)[0] ** 2
    ratio = emulator(z=12, Q_HI=1).matter / (linear * grid_response(emulator))
    np.testing.assert_allclose(ratio[:8], 1.01, atol=0.025)
