"""Initial conditions, displacements, gridding and spectra."""

import itertools

import numpy as np
import pytest

from eor_gp.base.errors import InputError
from eor_gp.base.linear import LinearCosmology, LinearSpectrum, growth
from eor_gp.sims import Box, Realization
from eor_gp.sims.box import gridding, lpt, spectra

SPECTRUM = LinearSpectrum(LinearCosmology())


def lengths(n):
    k = np.fft.fftfreq(n, 1 / n).round()
    return np.sqrt(k[:, None, None] ** 2 + k[:, None] ** 2 + k**2)


def binned(values):
    n = len(values)
    edges = (n / 2) ** np.linspace(0, 1, 11) * (1 - 1e-9)
    return np.histogram(lengths(n), edges, weights=values)[0] / np.histogram(lengths(n), edges)[0]


@pytest.mark.parametrize("n", [16, 15])
def test_two_oblique_waves_move_as_second_order_theory_says(n):
    q = 2 * np.pi / n * np.indices((n, n, n))
    a, b = np.array([1, 2, -1]), np.array([2, -1, 3])
    room, modes = lpt.workspace(n)
    modes[:] = np.fft.rfftn(sum(np.cos(np.tensordot(k, q, 1)) for k in (a, b)), norm="forward")
    lpt.displace(room, 1)

    def infall(k):  # the displacement whose divergence is -cos(k q)
        return -k[:, None, None, None] / (k @ k) * np.sin(np.tensordot(k, q, 1))

    sine2 = 1 - (a @ b) ** 2 / ((a @ a) * (b @ b))
    np.testing.assert_allclose(room[:3, ..., :n], infall(a) + infall(b), atol=1e-6)
    np.testing.assert_allclose(room[3:, ..., :n], sine2 / 2 * (infall(a + b) + infall(a - b)), atol=1e-6)


@pytest.mark.parametrize("n", [24, 25])
@pytest.mark.parametrize("fixed", [False, True])
def test_the_initial_field_is_real_and_has_the_linear_power(n, fixed):
    _, modes = lpt.workspace(n)
    lpt.draw_modes(modes, SPECTRUM, 100.0, 3, fixed, 1)
    field = np.fft.irfftn(modes, (n, n, n), (0, 1, 2), norm="forward")
    np.testing.assert_allclose(np.fft.rfftn(field, norm="forward"), modes, atol=1e-6)
    k = lengths(n)[..., : n // 2 + 1]
    kept = (k > 0) & (k < n / 2)
    ratio = 100.0**3 * np.abs(modes[kept]) ** 2 / SPECTRUM.power(2 * np.pi / 100 * k[kept])
    assert (ratio.mean(), ratio.std()) == pytest.approx((1, 0 if fixed else 1), abs=1e-5 if fixed else 0.06)


def test_the_density_meets_linear_theory_on_large_scales():
    realization = Realization(SPECTRUM, Box(512.0, 48, 96), 1, fixed=True)
    measured = np.mean([realization.density(9.0, paired=sign).matter for sign in (False, True)], axis=0)
    window = np.sinc(np.fft.fftfreq(48)) ** 4
    linear = SPECTRUM.power(2 * np.pi / 512 * lengths(48)) * window[:, None, None] * window[:, None] * window
    np.testing.assert_allclose(measured[:7], growth(9.0, 0.308, -1.0)[0] ** 2 * binned(linear)[:7], rtol=0.01)


@pytest.mark.parametrize(("n", "cells"), [(8, 4), (9, 9), (10, 5)])
def test_gridding_is_cloud_in_cell_even_for_particles_that_circle_the_box(n, cells):
    room, _ = lpt.workspace(n)
    room[:] = np.random.default_rng(1).normal(0, 4, room.shape)
    turns = (np.indices((n, n, n)) + 0.5) / n + (0.7 * room[:3] - 0.2 * room[3:])[..., :n] / (2 * np.pi)
    corner, part = np.divmod(turns.reshape(3, -1) * cells, 1)
    expected = np.zeros((cells,) * 3)
    for step in itertools.product((0, 1), repeat=3):
        far = np.array(step)[:, None]
        np.add.at(expected, tuple((corner + far).astype(int) % cells), np.where(far, part, 1 - part).prod(0))
    found = gridding.cloud_in_cell(room, 0.7, -0.2, cells, 3)
    np.testing.assert_allclose(found, expected / expected.mean() - 1, atol=5e-4)


def test_threads_change_nothing_and_seeds_do():
    one, three, other = (
        Realization(SPECTRUM, Box(34.0, 17, 34), seed, threads=threads).density(7.0).delta
        for seed, threads in ((1, 1), (1, 3), (2, 1))
    )
    np.testing.assert_allclose(one, three, atol=1e-4)
    assert abs(np.corrcoef(one.ravel(), other.ravel())[0, 1]) < 0.3


def test_rescaled_displacements_are_those_of_the_other_cosmology():
    box, change = Box(32.0, 16, 32), {"sigma8": 0.7, "w0": -0.4}
    realization = Realization(SPECTRUM, box, 1)
    fresh = Realization(LinearSpectrum(LinearCosmology(**change)), box, 1).density(6.0)
    rescaled = realization.density(6.0, **change)
    np.testing.assert_allclose(rescaled.delta, fresh.delta, atol=2e-4)
    np.testing.assert_allclose(rescaled.collapsed_fraction(9.0), fresh.collapsed_fraction(9.0), atol=1e-4)
    with pytest.raises(InputError, match="new Realization"):
        realization.density(6.0, h=0.7)


@pytest.mark.parametrize("n", [16, 21])
def test_spectra_average_over_the_full_cube_of_modes(n):
    a, b = np.random.default_rng(n).normal(size=(2, n, n, n)).astype(np.float32)
    expected = binned((np.fft.fftn(a) * np.fft.fftn(a + b).conj()).real) * 50.0**3 / n**6
    np.testing.assert_allclose(
        spectra.power(spectra.transform(a), spectra.transform(a + b), 50.0), expected, 1e-4
    )
    np.testing.assert_allclose(spectra.wavenumbers(n, 2 * np.pi)[1], binned(lengths(n)))


def test_coarser_cells_share_each_fine_cell_between_their_nodes():
    field = np.zeros((8, 8, 8))
    field[7, 2, 4] = 8
    expected = np.zeros((4, 4, 4))
    expected[[3, 0], 1, 2] = 0.5
    np.testing.assert_allclose(gridding.coarsened(field, 2), expected)
