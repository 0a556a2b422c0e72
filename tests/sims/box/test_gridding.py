import itertools

import numpy as np
import pytest

from eor_gp.sims.box import gridding, lpt


@pytest.mark.slow
@pytest.mark.parametrize(("n", "cells"), [(8, 4), (9, 9), (10, 5)])
def test_gridding_is_cloud_in_cell_even_for_particles_that_circle_the_box(n, cells):
    shifts, _ = lpt.new_workspace(n)
    shifts[:] = np.random.default_rng(1).normal(0, 4, shifts.shape)
    turns = (np.indices((n, n, n)) + 0.5) / n + (0.7 * shifts[:3] - 0.2 * shifts[3:])[..., :n] / (2 * np.pi)
    corner, part = np.divmod(turns.reshape(3, -1) * cells, 1)
    expected = np.zeros((cells,) * 3)
    for step in itertools.product((0, 1), repeat=3):
        far = np.array(step)[:, None]
        np.add.at(expected, tuple((corner + far).astype(int) % cells), np.where(far, part, 1 - part).prod(0))
    found = gridding.cloud_in_cell(shifts, 0.7, -0.2, cells, 3)
    np.testing.assert_allclose(found, expected / expected.mean() - 1, atol=5e-4)


def test_coarser_cells_share_each_fine_cell_between_their_nodes():
    field = np.zeros((8, 8, 8))
    field[7, 2, 4] = 8
    expected = np.zeros((4, 4, 4))
    expected[[3, 0], 1, 2] = 0.5
    np.testing.assert_allclose(gridding.coarsened(field, 2), expected)
