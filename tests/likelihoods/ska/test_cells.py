"""The cells of eor_ska."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eor_gp.likelihoods.interferometer import Instrument
from eor_gp.likelihoods.ska.cells import survey_grid


@given(st.floats(0, 90), st.floats(0, 0.1), st.floats(0, 0.2), st.floats(650, 3000))
def test_modes_are_those_of_a_box_that_survive_the_cuts(angle, buffer, k_parallel, baseline):
    instrument = Instrument(
        wedge_deg=angle, wedge_buffer=buffer, k_parallel_min=k_parallel, max_baseline_m=baseline
    )
    across, along = np.meshgrid(*[(np.arange(400) + 0.5) * 0.6 / 400] * 2)
    shortest, longest = (2 * np.pi * metres / (1.8996 * 9127) for metres in (42, baseline))
    kept = (across > shortest) & (across < longest) & (np.hypot(across, along) < 0.6) & (along > k_parallel)
    kept &= along > buffer + across * np.sin(np.radians(angle)) * 9127 / (16.75 * 157.8)
    volume = 100 * (np.pi / 180 * 9127) ** 2 * 16.75 * 1420.4 * (1 / 8.9 - 1 / 9.1)
    counted = volume * np.sum(2 * np.pi * across[kept]) * (0.6 / 400) ** 2 / (2 * np.pi) ** 3
    grid = survey_grid(instrument, z_min=7.9, z_max=8.1, k_max=0.6, z_bins=1)
    assert grid.mode_counts.sum() == pytest.approx(counted, rel=0.015)
