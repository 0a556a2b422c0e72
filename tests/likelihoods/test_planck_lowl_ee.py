"""The edges and steps of the tables for low-l EE."""

import numpy as np
import pytest

from support.cmb import chi2_of, likelihood_of, stored_cl

CELL = 1e-4  # muK^2


def chi2_at_quadrupoles(powers, **options):
    """With the stored spectrum, but for each of these D_2."""
    ee = np.repeat(stored_cl()["ee"], len(powers), axis=0)
    ee[:, 2] = np.multiply(powers, 2 * np.pi / 6)
    return chi2_of(likelihood_of("eor_planck_lowl_ee", **options), {"ee": ee})


@pytest.mark.parametrize("interpolate", [True, False])
def test_a_point_off_the_table_is_rejected_and_not_clipped(interpolate):
    chi2 = chi2_at_quadrupoles([0.0, 0.29999, -1e-6, 0.30001, 5.0, np.nan, np.inf], interpolate=interpolate)
    assert np.isfinite(chi2).tolist() == [True, True, False, False, False, False, False]


def test_by_default_ln_L_joins_the_centres_of_the_steps():
    centres = CELL * (np.arange(300, 310) + 0.5)
    between = np.random.default_rng(0).uniform(centres[0], centres[-1], 20)
    steps = chi2_at_quadrupoles(centres, interpolate=False)
    smooth = chi2_at_quadrupoles([centres[0], *between])
    expected = np.interp(between, centres, steps - steps[0])
    np.testing.assert_allclose(smooth[1:] - smooth[0], expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("dataset", ["simall", "sroll2"])
def test_interpolation_stays_close_to_the_steps(dataset):
    ee = {"ee": np.linspace(0.7, 1.4, 50)[:, None] * stored_cl()["ee"]}
    smooth, steps = (
        chi2_of(likelihood_of("eor_planck_lowl_ee", dataset=dataset, interpolate=choice), ee)
        for choice in (True, False)
    )
    assert 0 < np.sqrt(np.mean((smooth - steps) ** 2)) < 0.05
